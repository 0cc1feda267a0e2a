"""Bring a campaign's models up to date with its log."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from agent.evidence import read_evidence, results_of
from agent.settings.model import Settings
from agent.workspace import Workspace
from db.library import Library, read_library, with_texts
from db.log import Log
from glasschem.progress import Progress, silent
from glasschem.systems import MaterialSystem

if TYPE_CHECKING:
    import pandas as pd

    from surrogates.model import Surrogate
    from surrogates.priors.fitting import Design


def needs_training(workspace: Workspace) -> bool:
    """Whether the log, or the choice of models, has changed since the last training."""
    with workspace.log() as log:
        return _is_stale(log, log.revision(), workspace.settings.model.recipe)


@dataclass(frozen=True, eq=False)
class Knowledge:
    """All that the models are made from, as one reading of the log found it."""

    system: MaterialSystem
    revision: int
    results: "pd.DataFrame"
    library: Library

    @classmethod
    def of(cls, log: Log, change: int | None = None) -> "Knowledge":
        """With the literature as it stands, or as it stood after that `change`."""
        with log.snapshot():
            return cls(
                log.material, log.revision(), results_of(log), with_texts(log, read_library(log, change))
            )

    def models(self, settings: Settings, progress: Progress) -> "Surrogate":
        if "surrogates.model" not in sys.modules:
            progress("Loading the models")
        from agent.literature import class_rulings, literature_in
        from surrogates.model import models_of

        literature, evidence = (
            literature_in(self.library, self.system),
            read_evidence(self.results, self.system),
        )
        rulings = class_rulings(self.library)
        return models_of(self.system, literature, evidence, design_of(settings), progress, rulings=rulings)


def train(workspace: Workspace, progress: Progress = silent) -> "Surrogate":
    """`current_models`, noting the training and its flags in the log if it is a new one."""
    with workspace.log() as log:
        known = Knowledge.of(log)
    return train_on(workspace, known, workspace.settings, progress)


def current_models(workspace: Workspace, progress: Progress = silent) -> "Surrogate":
    """The models given every result so far. It writes nothing, so it works on a read-only campaign."""
    with workspace.log() as log:
        known = Knowledge.of(log)
    return known.models(workspace.settings, progress)


def train_on(workspace: Workspace, known: Knowledge, settings: Settings, progress: Progress) -> "Surrogate":
    """`train`, on what has been read already."""
    surrogate, recipe = known.models(settings, progress), settings.model.recipe
    with workspace.log() as log:
        if _is_stale(log, known.revision, recipe):
            basis = {"recipe": recipe, "declared": _declared(log), "change": known.library.change}
            log.note_training(known.revision, _summary(surrogate) | basis)
    return surrogate


def design_of(settings: Settings) -> "Design":
    """The models that the `recipe` setting names."""
    if settings.model.recipe == "zhou2021":
        from papers.zhou.campaign import PaperDesign

        return PaperDesign()
    from surrogates.priors.fitting import DESIGNS

    return DESIGNS[settings.system.name]


def _is_stale(log: Log, revision: int, recipe: str) -> bool:
    last = log.last_training()
    if last is None or last.revision < revision or "outliers" not in last.summary:
        return True
    basis = last.summary.get("recipe"), last.summary.get("declared", 0), last.summary.get("change")
    return basis != (recipe, _declared(log), read_library(log).change)


def _declared(log: Log) -> int:
    """Rises with every change to the campaign's own properties and conditions."""
    return log.value("SELECT count(*) FROM definitions")


def _summary(surrogate: "Surrogate") -> dict[str, Any]:
    from surrogates.quantities import FORMING

    return {
        "literature": len(surrogate.literature.found),
        "results": surrogate.evidence["entry"].nunique(),
        "screen": surrogate.screen_name,
        "trust": surrogate.models[FORMING].trust if len(surrogate.literature.found) else None,
        "outliers": surrogate.outliers,
    }
