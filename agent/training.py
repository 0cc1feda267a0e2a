"""Bring a campaign's models up to date with its log."""

import hashlib
from collections.abc import Callable
from threading import Lock
from typing import TYPE_CHECKING, Any

from agent.evidence import read_evidence
from agent.workspace import Workspace
from db.log import Log

if TYPE_CHECKING:
    import pandas as pd

    from surrogates.model import Surrogate

# The web app asks for the same models again and again, from several threads.
_latest: dict[str, "Surrogate"] = {}
_training = Lock()


def needs_training(workspace: Workspace) -> bool:
    """Whether the log, or the choice of models, has changed since the last training."""
    with workspace.log() as log:
        return _is_stale(log, log.revision(), workspace.settings.model.recipe)


def train(workspace: Workspace, progress: Callable[[str], None] = lambda _: None) -> "Surrogate":
    """`current_models`, noting the training and its flags in the log if it is a new one."""
    with workspace.log() as log, log.snapshot():
        revision, results = log.revision(), log.results()
    return train_on(workspace, revision, results, progress)


def current_models(workspace: Workspace, progress: Callable[[str], None] = lambda _: None) -> "Surrogate":
    """The models given every result so far. It writes nothing, so it works on a read-only campaign."""
    with workspace.log() as log:
        results = log.results()
    return _models_given(workspace, results, progress)


def train_on(
    workspace: Workspace, revision: int, results: "pd.DataFrame", progress: Callable[[str], None]
) -> "Surrogate":
    """`train`, on results that were read at a known revision."""
    surrogate = _models_given(workspace, results, progress)
    recipe = workspace.settings.model.recipe
    with workspace.log() as log:
        if _is_stale(log, revision, recipe):
            log.note_training(revision, _summary(surrogate) | {"recipe": recipe})
    return surrogate


def _models_given(
    workspace: Workspace, results: "pd.DataFrame", progress: Callable[[str], None]
) -> "Surrogate":
    if not _latest:
        progress("Loading the models")
    from surrogates.cache import cached_fit
    from surrogates.fitting import Design
    from surrogates.model import Surrogate

    system, design = workspace.system, Design(recipe=workspace.settings.model.recipe)
    evidence = read_evidence(results, system)
    key = hashlib.sha256(evidence.to_csv().encode()).hexdigest()
    with _training:
        literature = cached_fit(workspace.literature(), system, design, progress)
        if key not in _latest or _latest[key].literature is not literature:
            if len(evidence):
                progress(f"Learning from this lab's {evidence['sample'].nunique():,} samples")
            _latest.clear()
            _latest[key] = Surrogate(system, literature, evidence)
        return _latest[key]


def wild_entries(surrogate: "Surrogate") -> list[int]:
    """The log's entries that the models set aside, until another result bears them out."""
    return [int(surrogate.evidence["entry"][each.row]) for each in surrogate.surprises if each.discounted]


def _is_stale(log: Log, revision: int, recipe: str) -> bool:
    last = log.last_training()
    return last is None or last.revision < revision or last.summary.get("recipe") != recipe


def _summary(surrogate: "Surrogate") -> dict[str, Any]:
    flags = []
    for surprise in surrogate.surprises:
        row = surrogate.evidence.iloc[surprise.row]
        flags.append(
            f"The {surprise.measured} of {row['sample']} (entry {row['entry']}) is far from what was expected"
            + (
                ": check the number and its unit. The models leave it out until a nearby result agrees."
                if surprise.discounted
                else ", but a nearby result agrees, so the models use it. Check both."
            )
        )
    return {
        "literature": len(surrogate.literature.table),
        "results": len(surrogate.evidence),
        "screen": surrogate.screen_name,
        "flags": flags,
        "wild": wild_entries(surrogate),
    }
