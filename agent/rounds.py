"""One round: retrain, choose a batch, give each member its odds and its reason, and log it."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from agent import policy
from agent.choosing import moulds, odds
from agent.choosing.addition import best_addition
from agent.choosing.batch import Batch, BatchSelection
from agent.choosing.history import History
from agent.choosing.reasons import Reasons
from agent.settings.checks import hopeless_settings
from agent.settings.model import Settings, parse_settings
from agent.space.grid import SearchSpace, too_hot
from agent.standing.advice import may_stall
from agent.training import Knowledge, train_on
from agent.workspace import Workspace
from db.library import literature_change, read_text
from db.past import before_round
from db.rounds import Proposal, predicted_for
from db.sources import keep_text
from glasschem.blends import Blends
from glasschem.display import OTHERS, STANDARD, showing
from glasschem.errors import GlassloopError
from glasschem.limits import MAX_BATCH_SIZE, MAX_TABLE_ROWS
from glasschem.progress import Progress, silent
from glasschem.systems import MaterialSystem
from surrogates.model import Surrogate

_LIBRARIES = ("glassloop", "botorch", "gpytorch", "torch", "scikit-learn", "numpy", "scipy")


def propose(
    workspace: Workspace, n: int | None = None, pool: Sequence[str] | None = None, progress: Progress = silent
) -> pd.DataFrame:
    """Log the next batch and return it. It is shorter than `n` only where the pool or the space runs out."""
    system, text = workspace.system, workspace.settings_text()
    settings = parse_settings(text, system)
    count = settings.batch_size if n is None else n
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_BATCH_SIZE:
        raise GlassloopError(f"A batch of {count} was asked for; it must be from 1 to {MAX_BATCH_SIZE}.")
    if problems := list(hopeless_settings(settings)):
        raise GlassloopError("campaign.toml: " + "\n".join(problems))
    source = SearchSpace(settings) if pool is None else _read_pool(pool, system)

    with workspace.round_lock():
        with workspace.log() as log, log.snapshot():
            known, earlier = Knowledge.of(log), log.proposals()
        surrogate = train_on(workspace, known, settings, progress)
        table, summary = _choose(surrogate, settings, known.results, earlier, source, count, progress)
        with workspace.log() as log, log.transaction():
            pooled = (
                {} if isinstance(source, SearchSpace) else {"pool": keep_text(log.db, json.dumps(source))}
            )
            samples = log.add_round(
                revision=known.revision,
                settings=text,
                seed=settings.seed,
                versions={name: version(name) for name in _LIBRARIES},
                summary=summary | {"literature": known.library.change, "asked": count} | pooled,
                proposals=[_proposal(row) for row in table.to_dict("records")],
                sources=known.library.sources,
            )
    table.insert(0, "sample", samples)
    return table


def reproduce(workspace: Workspace, number: int, progress: Progress = silent) -> pd.DataFrame:
    """Choose a round's batch again from the log as it stood, and write nothing.

    `same` says whether each row is what was proposed, as it is with the same versions of the software.
    """
    with workspace.log() as log, log.snapshot():
        rounds, proposals = log.rounds().set_index("round"), log.proposals()
        if number not in rounds.index:
            raise GlassloopError(f"There is no round {number}; the campaign has had {len(rounds)}.")
        stored, change = rounds.loc[number], literature_change(log, number)
        pool = read_text(log, stored["summary"].get("pool", ""))
        past = before_round(log, number, int(stored["revision"]))
    with past:
        settings = parse_settings(stored["settings"], past.material.built_in)
        past.declare(settings.declared)
        known, earlier = Knowledge.of(past, change), past.proposals()
    source = json.loads(pool) if pool else SearchSpace(settings)
    count = stored["summary"].get("asked", int(stored["batch_size"]))
    table, _ = _choose(
        known.models(settings, progress), settings, known.results, earlier, source, count, progress
    )
    made = proposals[proposals["round"] == number].reset_index(drop=True).reindex(table.index)
    same = (table["formula"] == made["proposed"]) & (table["process"] == made["process"])
    same &= table["mould_mm"].fillna(0) == made["mould_mm"].fillna(0)
    table.insert(0, "sample", made["sample"])
    return table.assign(same=same)


@showing(STANDARD)
def _choose(
    surrogate: Surrogate,
    settings: Settings,
    results: pd.DataFrame,
    earlier: pd.DataFrame,
    source: SearchSpace | list[str],
    count: int,
    progress: Progress,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A batch from a space or a pool, and a summary of its prospects."""
    system = surrogate.system
    history = History.of(results, earlier, surrogate.evidence, settings.settable)
    progress(f"Choosing {count} {system.plural if count > 1 else system.noun}")
    if not isinstance(source, SearchSpace):
        source = _meltable(source, surrogate, settings.furnace_max_k)
    # The odds are always those of the settings' own objective, whatever the batch is `ranked` by.
    selection = ranked = BatchSelection(surrogate, settings, history)
    batch, formulas = _batch(ranked, source, count, settings)
    summary: dict[str, Any] = {"objective": str(selection.wish), "screen": surrogate.screen_name}
    if surrogate.literature.has_networks:
        summary["networks"] = True
    if outgrown := moulds.outgrown(selection, batch):
        ranked = BatchSelection(surrogate, settings, history, selection.wish.beyond(outgrown["mm"]))
        batch, formulas = _batch(ranked, source, count, settings)
        summary["outgrown"] = outgrown | {"ranked_by": str(ranked.wish)}
    elif out_of_reach := moulds.out_of_reach(selection, batch):
        summary["out_of_reach"] = out_of_reach

    wins = odds.wins(selection, batch.picks, batch.tests)
    if not selection.spreads and (len(selection.achieved) or not selection.objective.aims):
        summary |= {"chance_to_beat": float(wins.any(1).mean()), "room": odds.room_left(selection, batch)}
    # Advice names an element to add. That takes a while to find, so only where it may be wanted.
    due = may_stall(selection.wish, surrogate.evidence, selection.achieved, earlier, count)
    due |= summary.get("room", 1) < policy.LITTLE_ROOM
    due = (due or "out_of_reach" in summary) and not (outgrown or selection.unknown)
    if due and isinstance(source, SearchSpace):
        summary["addition"] = best_addition(selection, source, batch, settings.components)
    if "cast" in system.processes:
        summary["chances"] = surrogate.curves(batch.picks, settings.moulds_mm)
    table = _describe(ranked, batch, wins.mean(0))
    reasons, summary["reasons"] = Reasons(ranked, batch, table), {}
    for units in OTHERS:  # a page may be asked for them long after these models have gone
        with showing(units):
            summary["reasons"][units.name] = list(reasons)
    return table.assign(
        reason=list(reasons), formula=formulas, needs=[ranked.wish.needs] * len(table)
    ), summary


def _batch(
    selection: BatchSelection, source: SearchSpace | list[str], count: int, settings: Settings
) -> tuple[Batch, list[str]]:
    """With its formulas: those of a pool as they were written."""
    system = selection.surrogate.system
    if isinstance(source, SearchSpace):
        batch = selection.from_space(source, count, Blends.of([*filter(None, [settings.reference])]))
        return batch, [system.format(composition) for composition in batch.blends.compositions()]
    batch, rows = selection.from_pool(system.blends(source), count)
    return batch, [source[row] for row in rows]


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


def _describe(selection: BatchSelection, batch: Batch, chances_to_beat: np.ndarray) -> pd.DataFrame:
    """The batch with its tests and predictions."""
    system, objective, blends = selection.surrogate.system, selection.objective, batch.blends
    # Of the estimates, the first is always given.
    names = dict.fromkeys(
        ["p_glass", *system.schema.reported, *selection.wish.names, *system.schema.estimated[:1]]
    )
    table = selection.surrogate.predict(blends.compositions(), list(names), batch.picks.codes)
    contender = (chances_to_beat >= policy.CONTENDER) & bool(len(selection.achieved) and objective.aims)
    tests = pd.DataFrame([test.columns for test in batch.tests])
    table = pd.concat([table[["formula"]], tests, table.drop(columns="formula")], axis=1)
    for name in table.columns.intersection(list(system.schema.conditions)):
        table[name] = table[name].mask([system.schema.is_foreign(name, each) for each in table["process"]])
        # What was only predicted for is no instruction, and must not be taken for what the lab did.
        table = table.rename(columns={name: name if name in batch.picks.codes else predicted_for(name)})
    table.insert(3, "p_pass", batch.p_pass)
    table.insert(
        4, "purpose", np.where(contender & np.equal(batch.purposes, "explore"), "record", batch.purposes)
    )
    return table


def _proposal(row: dict) -> Proposal:
    formula, process, mould_mm, needs, reason = map(
        row.pop, ("formula", "process", "mould_mm", "needs", "reason")
    )
    return Proposal(formula, process, None if np.isnan(mould_mm) else mould_mm, needs, reason, row)
