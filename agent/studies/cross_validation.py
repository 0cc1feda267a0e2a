"""What a cross-validation judges: a campaign's own results, or a table of literature."""

from collections.abc import Sequence

import pandas as pd

from agent.evidence import read_evidence, results_of
from agent.settings.model import Settings
from agent.training import design_of
from agent.workspace import Workspace
from glasschem.errors import GlassloopError
from surrogates.quantities import own_properties
from surrogates.validation import SCREEN, SPLITS, Fold, lab_folds, literature_folds

_LITERATURE_TARGETS = ("dmax_mm", "tg_k", SCREEN)


def folds_of_results(workspace: Workspace, targets: Sequence[str], count: int) -> list[Fold]:
    settings, literature = workspace.settings, workspace.literature()
    system, design = settings.system, design_of(settings)
    with workspace.log() as log:
        evidence = read_evidence(results_of(log), log.material)
    wanted = _checked(targets, settings, count) or (SCREEN, *system.properties)
    folds = (lab_folds(evidence, literature, system, design, wanted, split, count) for split in SPLITS)
    return _some([fold for each in folds for fold in each], "this campaign's log")


def folds_of_table(
    rows: pd.DataFrame, settings: Settings, targets: Sequence[str], count: int, name: str
) -> list[Fold]:
    system, design = settings.system, design_of(settings)
    wanted = _checked(targets, settings, count) or (*_LITERATURE_TARGETS, *own_properties(system.schema))
    # One fit of a literature that has a viscosity curve gives every property.
    together = [wanted] if system.schema.curve else [(each,) for each in wanted]
    folds = (
        literature_folds(rows, system, design, names, split, count) for names in together for split in SPLITS
    )
    return _some([fold for each in folds for fold in each], name)


def _checked(targets: Sequence[str], settings: Settings, count: int) -> tuple[str, ...]:
    known = (*settings.system.properties, SCREEN)
    if not (set(targets) <= set(known) and count in range(2, 51)):
        raise GlassloopError(f"Give from 2 to 50 folds, and targets among {', '.join(known)}.")
    return tuple(dict.fromkeys(targets))


def _some(folds: list[Fold], judged: str) -> list[Fold]:
    if not folds:
        raise GlassloopError(f"There are too few results in {judged} to hold any out.")
    return folds
