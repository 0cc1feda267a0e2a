"""The defaults against their alternatives, on grouped folds, in the replay and in the simulated lab."""

from functools import partial

import numpy as np
import pandas as pd

from agent.settings import parse_settings
from agent.studies.replay import replay
from agent.studies.replay_protocol import Family
from agent.studies.simulated_lab import SHELVES, SimulatedLab
from agent.studies.simulation import Simulation, simulate
from benchmarks import simulation
from benchmarks.prediction import cross_validate
from benchmarks.replay import draw_of, families
from benchmarks.store import Store, Tables
from glasschem.systems import ALLOY
from surrogates.features.alloys import DEFAULT_FEATURES
from surrogates.priors.fitting import AlloyDesign

REPLAY_DRAWS, SIMULATION_DRAWS = range(100, 105), simulation.DRAWS


def _without(*sets: str) -> AlloyDesign:
    return AlloyDesign(features=tuple(name for name in DEFAULT_FEATURES if name not in sets))


_DESIGNS = {
    "**The default**": AlloyDesign(),
    "The eight descriptors alone": AlloyDesign(features=("zhou",)),
    "Without the eight descriptors": _without("zhou"),
    "Without the spectra of sizes and size ratios": _without("sizes", "ratios"),
    "Without thermodynamics": _without("thermodynamics"),
    "Without the fractions": _without("fractions"),
    "With lattice-free Center-Environment features": AlloyDesign(features=(*DEFAULT_FEATURES, "environment")),
}
_ACQUISITIONS = {"**The default**": ""} | {
    f"`{name}`": f'[model]\nacquisition = "{name}"'
    for name in ("greedy", "log_ei", "ucb", "thompson", "uncertain")
}
# Each is an edit to the simulated campaign's settings. The same limits, as constraints, have no middle.
_EDITS = {
    "No lean to the middle of the range": (
        "ranges = {{ {0} = [20, 90] }}",
        'constraints = ["20 <= {0} <= 90"]',
    ),
    "`greedy`": ("[lab]", '[model]\nacquisition = "greedy"\n[lab]'),
}


def _made(family: Family, settings: str) -> list[int]:
    return [replay(draw_of(family, number, settings=settings)).made for number in REPLAY_DRAWS]


def _simulated(edit: tuple[str, str], lab: SimulatedLab, draw: int) -> pd.DataFrame:
    old, new = (part.format(lab.shelf[0]) for part in edit)
    text = lab.settings_text(draw).replace(old, new)
    return simulate(Simulation(lab, ALLOY.literature(0), parse_settings(text)))


def tables(store: Store) -> Tables:
    folds = [["", "ln Dmax R²", "Tg MAE (K)"]]
    for index, (name, design) in enumerate(_DESIGNS.items()):
        dmax, tg = (
            store.kept(f"ablation-design{index}-{target}", cross_validate, design, target, "grouped", 5)[
                target
            ]
            for target in ("dmax_mm", "tg_k")
        )
        folds.append([name, f"{dmax['r2']:.3f}", f"{tg['mae']:.1f}"])

    sums = pd.DataFrame(0, REPLAY_DRAWS, list(_ACQUISITIONS))
    for family in families():
        for index, (name, settings) in enumerate(_ACQUISITIONS.items()):
            sums[name] += store.kept(f"ablation-replay{index}-{family.name}", _made, family, settings)
    changes = sums.sub(sums.iloc[:, 0], axis=0)
    replays = [
        [
            name,
            f"{sums[name].mean():.1f}",
            f"{change.mean():+.1f} ± {change.sem():.1f}" if np.any(change) else "",
        ]
        for name, change in changes.items()
    ]
    labs = simulation.labs(store.data, SHELVES)
    default = simulation.measured(store, "ours", simulation.ours, labs, SIMULATION_DRAWS)
    campaigns = [
        [
            name,
            *simulation.cells(
                simulation.measured(store, f"edit{index}", partial(_simulated, edit), labs, SIMULATION_DRAWS)
            ),
        ]
        for index, (name, edit) in enumerate(_EDITS.items())
    ]
    return {
        "ablation-folds": folds,
        "ablation-replay": [["", "Alloys made", "Change ± SE"], *replays],
        "ablation-simulation": [
            ["", *simulation.HEADERS],
            ["**The default**", *simulation.cells(default)],
            *campaigns,
        ],
    }
