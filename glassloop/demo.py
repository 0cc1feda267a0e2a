"""A campaign with a stand-in for the lab: a simulation for alloys, and published results for oxides."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from agent.objective import Objective
from agent.settings.model import parse_settings
from agent.studies.replay_protocol import random_best, split_family
from agent.studies.simulated_lab import SimulatedLab
from agent.studies.simulation import Simulation, simulate
from agent.workspace import Workspace
from flows.round import run_round
from flows.server import prefect_session
from glasschem.literature import bundled
from glasschem.progress import Progress
from glasschem.systems import ALLOY, OXIDE, MaterialSystem
from glassloop.campaign import Campaign

REPLAYED = "Replayed: a published result, not measured in this lab"


@dataclass(frozen=True)
class Standing:
    """After a round: the best so far, and what random choice typically has by then."""

    round: int
    made: int
    formula: str | None
    best: float
    best_at_random: float


class StandIn(Protocol):
    system: MaterialSystem
    # How its results came about, in a word and then in full.
    kind: str
    story: str
    # The settings and the literature of its campaign.
    settings_text: str
    literature: pd.DataFrame
    # For the real batch that follows.
    real_shelf: tuple[str, ...]
    real_objective: str

    def pool(self, made: list[str]) -> list[str] | None: ...

    def results(self, batch: pd.DataFrame) -> pd.DataFrame: ...

    def at_random(self, made: int) -> float: ...


class Simulated:
    system, kind = ALLOY, "simulated"
    real_shelf: tuple[str, ...] = ("Zr", "Cu", "Al", "Ni", "Ti", "Co", "Hf", "Fe")
    real_objective = ""

    def __init__(self, rounds: int, wedge: bool = False) -> None:
        self._lab = lab = SimulatedLab.of(
            ("Mg", "Cu", "Ag", "Gd", "Y"), "cones", bundled.literature(ALLOY, 0)
        )
        self.story = (
            f"This is a simulation. The lab's truth is built from the published glasses of {lab.name},\n"
            f"whose record is {lab.record_mm:g} mm. The models start with every alloy of {lab.shelf[0]} "
            "hidden, may propose any\ncomposition, and learn only whether each rod or ribbon was amorphous"
            f"{', and where the glass ends in each wedge' * wedge}."
        )
        self.settings_text = lab.settings_text(0, wedge) + f"\n[objective]\nbudget = {6 * rounds}\n"
        self.literature, self._rng = lab.hide(bundled.literature(ALLOY, 0)), lab.rng(0)

    def pool(self, made: list[str]) -> None:
        return None

    def results(self, batch: pd.DataFrame) -> pd.DataFrame:
        return self._lab.report(batch, self._rng)

    def at_random(self, made: int) -> float:
        return float(self._random_mm[made])

    @cached_property
    def _random_mm(self) -> pd.Series:
        draws = (parse_settings(self.settings_text).model_copy(update={"seed": seed}) for seed in range(3))
        runs = [simulate(Simulation(self._lab, self.literature, each, at_random=True)) for each in draws]
        return pd.concat(runs).groupby("made")["shown_mm"].median()


class Replayed:
    system, kind = OXIDE, "replayed"
    real_shelf: tuple[str, ...] = ("SiO2", "B2O3", "Na2O")
    real_objective = "target = { tg_k = 800 }"

    def __init__(self) -> None:
        # The first edition, of seven oxides, is learnt in seconds.
        family = split_family(
            "SiO2-B2O3", OXIDE, "tg_k", bundled.literature(OXIDE, 0), bundled.literature(OXIDE, 0)
        )
        on_shelf = np.isclose(OXIDE.blends(family.members["formula"]).over(self.real_shelf).sum(1), 1)
        self._tg_k, self.literature = family.members[on_shelf].set_index("formula")["tg_k"], family.others
        self.settings_text = (
            'title = "Demo, replayed from published results"\n\n'
            f"[space]\noxides = {list(self.real_shelf)}\n\n[objective]\n{self.real_objective}\n"
        )
        aim = Objective.of(parse_settings(self.settings_text)).aims[0]
        self._ranked_k = self._tg_k.iloc[np.argsort(-aim.merit(self._tg_k), kind="stable")]
        self.story = (
            "This is a replay: published results stand in for the lab.\nThe models start with every glass "
            f"that contains both SiO2 and B2O3 hidden,\nand choose among {len(self._tg_k)} of those, "
            f"looking for {aim}."
        )

    def pool(self, made: list[str]) -> list[str]:
        return list(self._tg_k.index.drop(made))

    def results(self, batch: pd.DataFrame) -> pd.DataFrame:
        return batch[["sample", "formula"]].join(self._tg_k, on="formula").assign(notes=REPLAYED)

    def at_random(self, made: int) -> float:
        return float(self._ranked_k.iloc[random_best(len(self._ranked_k), made)])


def play(lab: StandIn, folder: Path, rounds: int, progress: Progress) -> Iterator[Standing]:
    """Start a campaign, run each round as a Prefect flow, and let the stand-in answer its batch."""
    workspace = _create(folder, lab.system, parse_settings(lab.settings_text).components, lab.literature)
    workspace.save_settings(lab.settings_text)
    campaign, made = Campaign(workspace), list[str]()
    progress("Starting Prefect")
    with prefect_session():
        for number in range(1, rounds + 1):
            say = partial(_say_in_round, progress, f"Round {number} of {rounds}")
            batch = run_round(folder, lab.pool(made), progress=say).batch
            assert batch is not None  # every earlier proposal has its result
            campaign.import_table(lab.results(batch), confirm=True)
            made += list(batch["formula"])
            status = campaign.status()
            formula, best = (
                status.best.formula if status.best else None,
                status.progress["best_so_far"].iloc[-1],
            )
            yield Standing(number, len(made), formula, best, lab.at_random(len(made)))


def _say_in_round(progress: Progress, where: str, step: str) -> None:
    progress(f"{where}: {step}")


def start_real(lab: StandIn, folder: Path) -> Workspace:
    """A campaign on the whole literature, with nothing hidden."""
    workspace = _create(folder, lab.system, lab.real_shelf, "bundled")
    text = re.sub(r"(?m)^maximise = .*$", lab.real_objective or r"\g<0>", workspace.settings_text())
    title = f"New {lab.system.plural} from {', '.join(lab.real_shelf)}"
    workspace.save_settings(text.replace('title = ""', f'title = "{title}"'))
    return workspace


def _create(folder: Path, system: MaterialSystem, shelf: tuple[str, ...], literature: Any) -> Workspace:
    named: dict[str, Any] = {f"{system.component_noun}s": shelf}
    return Workspace.create(folder, literature=literature, **named)
