"""A campaign against the simulated lab, with the models and the choice of a real one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from agent.choosing.batch import BatchSelection
from agent.choosing.history import History
from agent.evidence import evidence_of_tests
from agent.settings.model import Settings
from agent.space.grid import SearchSpace
from agent.studies.simulated_lab import SimulatedLab
from agent.training import design_of
from glasschem.blends import Blends
from glasschem.evidence import NO_EVIDENCE
from glasschem.schema.schema import SHARED
from glasschem.systems import ALLOY
from surrogates.model import Surrogate, models_of
from surrogates.quantities import FORMING


@dataclass(frozen=True, eq=False)
class Simulation:
    """`at_random` picks the alloys by chance, and leaves only their tests to the models."""

    lab: SimulatedLab
    literature: pd.DataFrame
    settings: Settings
    at_random: bool = False
    # Where it stops, if that is short of the budget.
    experiments: int | None = None


def simulate(simulation: Simulation) -> pd.DataFrame:
    """Spend the budget. Gives each experiment's `round`, `formula`, test, `p_pass`, and `passed`."""
    lab, settings = simulation.lab, simulation.settings
    hidden = lab.hide(simulation.literature)
    literature = models_of(ALLOY, hidden, design=design_of(settings), only=[FORMING]).literature
    space, rng, budget = (
        SearchSpace(settings),
        lab.rng(settings.seed),
        simulation.experiments or settings.objective.budget,
    )
    made, evidence = list[pd.DataFrame](), NO_EVIDENCE
    while (spent := sum(map(len, made))) < budget:
        selection = BatchSelection(
            Surrogate(ALLOY, literature, evidence), settings, History(len(made), spent)
        )
        count = min(settings.batch_size, budget - spent)
        if simulation.at_random:
            batch = selection.from_pool(space.blends(space.sample(count, selection.rng)), count)[0]
        else:
            batch = selection.from_space(space, count)
        tests = pd.DataFrame([test.columns for test in batch.tests]).assign(formula=_formulas(batch.blends))
        made.append(lab.report(tests, rng).assign(round=len(made) + 1, p_pass=batch.p_pass))
        evidence = evidence_of_tests(pd.concat(made))
    return scored(pd.concat(made), lab).assign(
        draw=settings.seed, method="Random choice" if simulation.at_random else "glassloop"
    )


def scored(tests: pd.DataFrame, lab: SimulatedLab) -> pd.DataFrame:
    """A lab's reports in order, with the widest rod, the Dmax shown and the true Dmax made so far."""
    tests = tests.rename(columns={"diameter_mm": "mould_mm"}).drop(columns="notes", errors="ignore")
    tests = tests.reset_index(drop=True).assign(passed=tests["structure"].to_numpy() != "crystalline")
    wedge_mm = tests.get("glass_thickness_mm", np.nan) * SHARED.processes["wedge"].rod_per_size
    return tests.assign(
        shelf=lab.name,
        shape=lab.shape,
        record_mm=lab.record_mm,
        made=tests.index + 1,
        widest_mm=tests["mould_mm"].astype(float).where(tests["passed"]).fillna(0).cummax(),
        shown_mm=tests["mould_mm"].astype(float).fillna(wedge_mm).where(tests["passed"]).fillna(0).cummax(),
        truest_mm=np.maximum.accumulate(lab.true_dmax_mm(ALLOY.blends(tests["formula"]))),
    )


def summary(tests: pd.DataFrame) -> pd.DataFrame:
    """For each shelf and method: the widest rod halfway and at the end, the best alloy, and the passes."""
    last = tests.groupby("shelf")["made"].transform("max")
    stages = tests.assign(
        halfway_mm=tests["widest_mm"].where(tests["made"] == (last + 1) // 2),
        widest_mm=tests["widest_mm"].where(tests["made"] == last),
        truest_mm=tests["truest_mm"].where(tests["made"] == last),
        expected=tests["p_pass"],
    )
    figures = ["halfway_mm", "widest_mm", "truest_mm", "record_mm", "passed", "expected"]
    return stages.groupby(["shelf", "shape", "method"], sort=False, as_index=False)[figures].mean()


def odds_by_fifth(tests: pd.DataFrame) -> pd.DataFrame:
    """After the first round: the share `expected` to pass and that `passed`, by fifths of `p_pass`."""
    later = tests[tests["round"] > 1].sort_values("p_pass", kind="stable")
    fifths = later.groupby(np.arange(len(later)) * 5 // max(len(later), 1))
    return fifths.agg(tests=("passed", "size"), expected=("p_pass", "mean"), passed=("passed", "mean"))


def _formulas(blends: Blends) -> list[str]:
    return [ALLOY.format(each) for each in blends.compositions()]
