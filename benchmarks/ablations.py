"""The defaults against their alternatives, on grouped folds, in the replay and in the simulated lab."""

from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from agent import policy
from agent.settings.model import parse_settings
from agent.studies.replay import replay
from agent.studies.replay_protocol import Family
from agent.studies.simulated_lab import SHELVES, SimulatedLab
from agent.studies.simulation import Simulation, simulate
from benchmarks import simulation
from benchmarks.prediction import cross_validate
from benchmarks.replay import draw_of, families
from benchmarks.store import Store, Tables
from glasschem.literature import bundled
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
# Each changes constants of the policy, or adds to the simulated campaign's settings.
_CHANGES: dict[str, tuple[dict[str, float], str]] = {
    "`LEARNING` 0.2, for 2": ({"LEARNING": 0.2}, ""),
    "`INCUMBENTS` 0, for 3": ({"INCUMBENTS": 0}, ""),
    "`OUTCOMES` 0, for 5": ({"OUTCOMES": 0}, ""),
    "`greedy`": ({}, '[model]\nacquisition = "greedy"'),
}


def _made(family: Family, settings: str) -> list[int]:
    return [replay(draw_of(family, number, settings=settings)).made for number in REPLAY_DRAWS]


def _simulated(constants: dict[str, float], text: str, lab: SimulatedLab, draw: int) -> pd.DataFrame:
    with patch.dict(vars(policy), constants):
        return simulate(
            Simulation(lab, bundled.literature(ALLOY, 0), parse_settings(lab.settings_text(draw) + text))
        )


def _shares(tests: pd.DataFrame) -> pd.Series:
    """For each campaign: the widest rod's share of the record, as a mean from 30 experiments to 60."""
    return tests[tests["made"].isin(range(30, 61, 6))].groupby(["shelf", "draw"])["share"].mean()


def in_simulation(store: Store) -> list[list[str]]:
    labs = [lab for lab in simulation.labs(store.data, SHELVES) if lab.shape == "cones"]
    default = _shares(simulation.measured(store, "ours", simulation.ours, labs, SIMULATION_DRAWS))
    rows = [["", "Share of the record", "Change ± SE"], ["**The default**", f"{default.mean():.2f}", ""]]
    for index, (name, change) in enumerate(_CHANGES.items()):
        runs = simulation.measured(
            store, f"change{index}", partial(_simulated, *change), labs, SIMULATION_DRAWS
        )
        shares, changes = _shares(runs), _shares(runs) - default
        rows.append([name, f"{shares.mean():.2f}", f"{changes.mean():+.2f} ± {changes.sem():.2f}"])
    return rows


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
    return {
        "ablation-folds": folds,
        "ablation-replay": [["", "Alloys made", "Change ± SE"], *replays],
        "ablation-simulation": in_simulation(store),
    }
