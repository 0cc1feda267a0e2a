"""A campaign in which published results, hidden from the models, stand in for the lab."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from agent.objective import Objective
from agent.replay_protocol import best_tenth, random_best, split_family
from agent.workspace import Workspace
from flows.round import run_round
from flows.server import prefect_session
from glasschem.systems import ALLOY, OXIDE, MaterialSystem
from glassloop.campaign import Campaign

REPLAYED = "Replayed: a published result, not measured in this lab"


@dataclass(frozen=True)
class Story:
    system: MaterialSystem
    # The family that is hidden, and those of its members that may be chosen, in words.
    family: str
    hidden: str
    # The pool keeps to the shelf only if this is set.
    on_shelf: bool
    shelf: tuple[str, ...]
    objective: str

    def start(self, folder: Path, title: str, literature: pd.DataFrame | None = None) -> Workspace:
        """A campaign with this shelf and objective, on the bundled literature unless one is given."""
        shelf: dict[str, Any] = {f"{self.system.component_noun}s": self.shelf}
        workspace = Workspace.create(
            folder, literature="bundled" if literature is None else literature, **shelf
        )
        text = re.sub(r"(?m)^maximise = .*$", self.objective, workspace.settings_text())
        workspace.save_settings(text.replace('title = ""', f'title = "{title}"'))
        return workspace


ALLOYS = Story(
    ALLOY,
    "Zr",
    "every alloy that contains Zr",
    False,
    ("Zr", "Cu", "Al", "Ni", "Ti", "Co", "Hf", "Fe"),
    'maximise = "dmax_mm"',
)
OXIDES = Story(
    OXIDE,
    "SiO2-B2O3",
    "every glass that contains both SiO2 and B2O3",
    True,
    ("SiO2", "B2O3", "Na2O"),
    "target = { tg_k = 800 }",
)


@dataclass(frozen=True)
class Standing:
    """After a round: the best so far and the count of the pool's best tenth, each beside random choice's."""

    round: int
    made: int
    formula: str
    best: float
    # The median over random orders of the pool.
    best_at_random: float
    top_found: int
    top_found_at_random: float


class ReplayedCampaign:
    def __init__(self, story: Story, folder: Path) -> None:
        system, self.measured = story.system, story.system.goals[0]
        literature = system.literature()
        family = split_family(story.family, system, self.measured, literature, literature)
        on_shelf = [
            set(system.parse(text).components) <= set(story.shelf) for text in family.members["formula"]
        ]
        self.pool = (family.members[on_shelf] if story.on_shelf else family.members).set_index("formula")
        self.workspace = story.start(
            folder, f"Demo, replayed from published results, with {story.hidden} hidden", family.others
        )
        self.aim = Objective.of(self.workspace.settings).aims[0]

    def play(self, rounds: int, progress: Callable[[str], None]) -> Iterator[Standing]:
        """Run each round as a Prefect flow, and answer its batch from the pool."""
        values, made = self.pool[self.measured], list[str]()
        merit = self.aim.merit(values)
        top, ranked = best_tenth(merit), values.iloc[np.argsort(-merit, kind="stable")]
        progress("Starting Prefect")
        with prefect_session():
            for number in range(1, rounds + 1):
                batch = run_round(
                    self.workspace.folder, list(self.pool.index.drop(made)), progress=progress
                ).batch
                assert batch is not None  # every earlier proposal has its result
                results = batch[["sample", "formula"]].join(
                    self.pool[list(self.workspace.system.properties)], on="formula"
                )
                Campaign(self.workspace).import_table(results.assign(notes=REPLAYED), confirm=True)
                made += list(batch["formula"])
                best = merit[made].idxmax()
                at_random = ranked.iloc[random_best(len(ranked), len(made))]
                yield Standing(
                    number,
                    len(made),
                    best,
                    values[best],
                    at_random,
                    int(top[made].sum()),
                    top.mean() * len(made),
                )
