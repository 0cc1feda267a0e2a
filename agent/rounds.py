"""One round: retrain, choose a batch, give each member its odds and its reason, and log it."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from agent.choosing import odds, reasons
from agent.choosing.addition import best_addition
from agent.choosing.batch import Batch, Chooser, History
from agent.evidence import results_of
from agent.objective import Objective
from agent.settings import parse_settings
from agent.space.grid import SearchSpace, too_hot
from agent.standing.advice import BARREN, LITTLE_ROOM
from agent.training import train_on
from agent.workspace import Workspace
from db.rounds import Proposal, predicted_for
from glasschem.errors import GlassloopError
from glasschem.limits import MAX_BATCH_SIZE, MAX_TABLE_ROWS
from glasschem.progress import Progress, silent
from glasschem.systems import MaterialSystem
from surrogates.model import Surrogate

_LIBRARIES = ("glassloop", "botorch", "gpytorch", "torch", "scikit-learn", "numpy", "scipy")
# A place that explores is said to go for the record too, if it has this chance of taking it.
_CONTENDER = 0.2


def propose(
    workspace: Workspace, n: int | None = None, pool: Sequence[str] | None = None, progress: Progress = silent
) -> pd.DataFrame:
    """Log the next batch and return it. It is shorter than `n` only where the pool or the space runs out."""
    system, text = workspace.system, workspace.settings_text()
    settings = parse_settings(text, system)
    count = settings.batch_size if n is None else n
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_BATCH_SIZE:
        raise GlassloopError(f"A batch of {count} was asked for; it must be from 1 to {MAX_BATCH_SIZE}.")
    source = SearchSpace(settings) if pool is None else _read_pool(pool, system)

    with workspace.round_lock():
        with workspace.log() as log, log.snapshot():
            revision, results, earlier = log.revision(), results_of(log), log.proposals()
        surrogate = train_on(workspace, revision, results, progress)
        chooser = Chooser(
            surrogate, settings, _history(results, earlier, surrogate.evidence, settings.settable)
        )
        progress(f"Choosing {count} {system.plural if count > 1 else system.noun}")
        summary: dict[str, Any] = {"objective": str(chooser.wish), "screen": surrogate.screen_name}
        if isinstance(source, SearchSpace):
            batch = chooser.from_space(source, count)
            formulas = [system.format(composition) for composition in batch.blends.compositions()]
        else:
            source = _meltable(source, surrogate, settings.furnace_max_k)
            batch, rows = chooser.from_pool(system.blends(source), count)
            formulas = [source[row] for row in rows]

        wins = odds.wins(chooser, batch.picks, batch.size_mm, batch.p_pass)
        if not (chooser.blind or chooser.unknown) and (len(chooser.achieved) or not chooser.objective.aims):
            summary |= {"chance_to_beat": float(wins.any(1).mean()), "room": odds.room_left(chooser, batch)}
        # Advice names an element to add. It can be due only once there are enough results, or little room.
        due = results["sample"].nunique() + count >= BARREN or summary.get("room", 1) < LITTLE_ROOM
        if due and not chooser.unknown and isinstance(source, SearchSpace):
            summary["addition"] = best_addition(chooser, source, batch)
        table = _describe(chooser, batch, wins.mean(0)).assign(formula=formulas)
        with workspace.log() as log:
            samples = log.add_round(
                revision=revision,
                settings=text,
                seed=settings.seed,
                versions={name: version(name) for name in _LIBRARIES},
                summary=summary,
                proposals=[_proposal(row, chooser.wish) for row in table.to_dict("records")],
            )
    table.insert(0, "sample", samples)
    return table.assign(needs=[chooser.wish.needs] * len(table))


def _read_pool(pool: Sequence[str], system: MaterialSystem) -> list[str]:
    """The pool as it was written, with each composition once."""
    texts = [pool] if isinstance(pool, str) else list(pool)
    if not 1 <= len(texts) <= MAX_TABLE_ROWS:
        raise GlassloopError(f"The pool has {len(texts):,} formulas; it takes from 1 to {MAX_TABLE_ROWS:,}.")
    distinct: dict[str, str] = {}
    for text in texts:
        distinct.setdefault(system.parse(text).key, text)
    return list(distinct.values())


def _meltable(pool: list[str], surrogate: Surrogate, furnace_max_k: float | None) -> list[str]:
    if not furnace_max_k:
        return pool
    needed_k = surrogate.melting_k(surrogate.system.blends(pool))
    if needed_k.min() > furnace_max_k:
        raise too_hot("pool", needed_k, furnace_max_k)
    return list(compress(pool, needed_k <= furnace_max_k))


def _history(
    results: pd.DataFrame, earlier: pd.DataFrame, evidence: pd.DataFrame, conditions: Iterable[str]
) -> History:
    # A cast whose diameter was not written down was in the mould that was proposed.
    proposed_mm = results["sample"].map(earlier.set_index("sample")["mould_mm"])
    made = results.assign(mould_mm=results["diameter_mm"].fillna(proposed_mm))
    # Made but not yet measured counts as pending, whether or not it was proposed.
    unmeasured = made[~made["failed"] & ~made["sample"].isin(evidence["sample"])]
    columns = ["sample", "formula", "mould_mm", *conditions]
    pending = pd.concat([each.filter(columns) for each in (unmeasured, earlier[earlier["open"]])])
    cancelled = earlier["state"] == "cancelled"
    return History(
        rounds=earlier["round"].nunique(),
        spent=int((~cancelled).sum()),
        pending=pending.drop_duplicates("sample"),
        unfilled=made[made["outcome"] == "not_filled"],
        cancelled=list(earlier["formula"][cancelled]),
    )


def _describe(chooser: Chooser, batch: Batch, chances_to_beat: np.ndarray) -> pd.DataFrame:
    """The batch with its tests, predictions and reasons."""
    system, objective, blends = chooser.surrogate.system, chooser.objective, batch.blends
    # Of the estimates, the first is always given.
    names = dict.fromkeys(
        ["p_glass", *system.schema.reported, *chooser.wish.names, *system.schema.estimated[:1]]
    )
    table = chooser.surrogate.predict(blends.compositions(), list(names), batch.picks.codes)
    contender = (chances_to_beat >= _CONTENDER) & bool(len(chooser.achieved))
    for_record = (batch.for_record | contender) & (chances_to_beat > 0) & bool(objective.aims)
    table.insert(1, "mould_mm", batch.mould_mm)
    table.insert(2, "process", np.where(np.isfinite(batch.mould_mm), "cast", system.quickest))
    for name in table.columns.intersection(list(system.schema.conditions)):
        table[name] = table[name].mask([system.schema.is_foreign(name, each) for each in table["process"]])
        # What was only predicted for is no instruction, and must not be taken for what the lab did.
        table = table.rename(columns={name: name if name in batch.picks.codes else predicted_for(name)})
    table.insert(3, "p_pass", batch.p_pass)
    table.insert(4, "purpose", np.where(for_record, "record", "explore"))
    table["reason"] = [
        reasons.BLIND if chooser.blind else reasons.reason(row, objective, chooser.unknown, passed_mm)
        for row, passed_mm in zip(table.to_dict("records"), chooser.trials.bracket_mm(blends)[0], strict=True)
    ]
    return table


def _proposal(row: dict, objective: Objective) -> Proposal:
    formula, process, mould_mm, reason = (
        row.pop(name) for name in ("formula", "process", "mould_mm", "reason")
    )
    return Proposal(formula, process, None if np.isnan(mould_mm) else mould_mm, objective.needs, reason, row)
