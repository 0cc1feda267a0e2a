"""BayBE 0.15 with its defaults, as a peer. It needs the extra: `pip install ".[baybe]"`."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from agent.lab import Lab
from agent.space.grid import SearchSpace
from agent.studies.replay_protocol import BATCH, play
from agent.studies.simulated_lab import SimulatedLab, outcomes
from glasschem.systems import ALLOY, MaterialSystem

# BayBE lists its space, so it is given this many legal alloys, drawn at random.
POOL = 20_000


def fractions_of(formulas: pd.Series, system: MaterialSystem = ALLOY) -> pd.DataFrame:
    blends = system.blends(formulas)
    table = pd.DataFrame(blends.fractions, columns=list(blends.components))
    return table.loc[:, table.nunique() > 1]


def campaign_over(choices: pd.DataFrame, seed: int, window: dict[str, list[float]] | None = None) -> Any:
    """A campaign over rows of fractions. It maximises ln Dmax, or seeks the middle of a `window`."""
    from baybe import Campaign, active_settings, searchspace
    from baybe.objectives import DesirabilityObjective
    from baybe.parameters import NumericalDiscreteParameter
    from baybe.targets import NumericalTarget

    warnings.simplefilter("ignore")
    active_settings.random_seed = seed
    parameters = [NumericalDiscreteParameter(name, choices[name].unique(), tolerance=0) for name in choices]
    bells = [
        NumericalTarget.match_bell(name, (low + high) / 2, high - low)
        for name, (low, high) in (window or {}).items()
    ]
    return Campaign(
        searchspace.SearchSpace.from_dataframe(choices, parameters),
        DesirabilityObjective(bells) if bells else NumericalTarget("ln_dmax").to_objective(),
        allow_recommending_already_measured=False,
    )


def replay(pool: pd.DataFrame, seed: int) -> list[int]:
    """The rows that BayBE makes, knowing the fractions and no literature."""
    choices, ln_dmax = fractions_of(pool["formula"]), np.log(pool["dmax_mm"].to_numpy())
    campaign = campaign_over(choices, seed)

    def choose(made: list[int]) -> list[int]:
        if last := made[-BATCH:]:
            campaign.add_measurements(choices.iloc[last].assign(ln_dmax=ln_dmax[last]))
        return list(campaign.recommend(min(BATCH, len(pool) - len(made))).index)

    return play(ln_dmax, choose)


def simulated(lab: SimulatedLab, seed: int) -> pd.DataFrame:
    """A campaign of wedges in the simulated lab. One that is all glass, or none, counts as that end."""
    settings, rng = lab.settings(seed, wedge=True), lab.rng(seed)
    space, wedge = SearchSpace(settings), next(test for test in Lab.of(settings).tests if test.wedge_mm)
    pool = space.blends(space.sample(POOL, np.random.default_rng(seed)))
    formulas = pd.Series([ALLOY.format(each) for each in pool.compositions()])
    campaign, made = campaign_over(fractions_of(formulas), seed), []
    for _ in range(settings.objective.budget // settings.batch_size):
        chosen = campaign.recommend(settings.batch_size)
        dmax_mm = lab.castings_mm(formulas[chosen.index], rng)
        campaign.add_measurements(chosen.assign(ln_dmax=np.log(dmax_mm.clip(*wedge.reach_mm))))
        made.append(outcomes(formulas[chosen.index].to_frame("formula").assign(**wedge.columns), dmax_mm))
    return pd.concat(made)


def whole_grid(elements: list[str]) -> Any:
    """The space of four to six of these elements, at least 3 at% each, on a 1 at% grid."""
    from baybe.parameters import NumericalDiscreteParameter
    from baybe.searchspace import SubspaceDiscrete

    amounts = [NumericalDiscreteParameter(name, [0, *range(3, 92)]) for name in elements]
    return SubspaceDiscrete.from_simplex(100, amounts, min_nonzero=4, max_nonzero=6, boundary_only=True)
