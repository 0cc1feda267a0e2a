"""One round: retrain, choose a batch, give each member its test and its reason, and log it."""

from collections.abc import Callable, Sequence
from importlib.metadata import version

import numpy as np
import pandas as pd

from agent import moulds, reasons
from agent.acquisition import Policy
from agent.choosing import Chooser
from agent.evidence import by_composition
from agent.objective import COST, Objective
from agent.settings import Settings, parse_settings
from agent.space import SearchSpace
from agent.training import train_on, wild_entries
from agent.workspace import Workspace
from db.rounds import Proposal
from glasschem.blends import Blends
from glasschem.cost import cost_usd_kg
from glasschem.errors import GlassloopError
from glasschem.limits import MAX_BATCH_SIZE, MAX_TABLE_ROWS
from glasschem.systems import MaterialSystem

_LIBRARIES = ("glassloop", "botorch", "gpytorch", "torch", "scikit-learn", "numpy", "scipy")


def propose(
    workspace: Workspace,
    n: int | None = None,
    pool: Sequence[str] | None = None,
    progress: Callable[[str], None] = lambda _: None,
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
            revision, results, earlier = log.revision(), log.results(), log.proposals()
        surrogate = train_on(workspace, revision, results, progress)
        objective, evidence = Objective.of(settings), surrogate.evidence
        # Made but not yet measured counts as pending, whether or not it was proposed.
        unmeasured = results[~results["failed"] & ~results["sample"].isin(evidence["sample"])]
        chooser = Chooser(
            surrogate,
            objective,
            Policy(settings.model.acquisition),
            objective.achieved(evidence, system, wild_entries(surrogate)),
            system.blends([*unmeasured["formula"], *earlier["formula"][earlier["open"]]]),
            np.random.default_rng([settings.seed, earlier["round"].nunique()]),
        )
        progress(f"Choosing {count} {system.plural if count > 1 else system.noun}")
        if isinstance(source, SearchSpace):
            cancelled = earlier["formula"][earlier["state"] == "cancelled"]
            formulas = _search(chooser, source, settings, count, list(cancelled))
        else:
            formulas = [source[row] for row in chooser.from_pool(system.blends(source), count)]

        batch = _describe(chooser, formulas, settings)
        chance = None if chooser.blind else chooser.chance_to_beat(system.blends(formulas))
        with workspace.log() as log:
            samples = log.add_round(
                revision=revision,
                settings=text,
                seed=settings.seed,
                versions={name: version(name) for name in _LIBRARIES},
                summary={
                    "objective": str(objective),
                    "chance_to_beat": chance,
                    "screen": surrogate.screen_name,
                },
                proposals=[_proposal(row, objective) for row in batch.to_dict("records")],
            )
    batch.insert(0, "sample", samples)
    return batch


def _read_pool(pool: Sequence[str], system: MaterialSystem) -> list[str]:
    """The pool as it was written, with each composition once."""
    texts = [pool] if isinstance(pool, str) else list(pool)
    if not 1 <= len(texts) <= MAX_TABLE_ROWS:
        raise GlassloopError(f"The pool has {len(texts):,} formulas; it takes from 1 to {MAX_TABLE_ROWS:,}.")
    distinct: dict[str, str] = {}
    for text in texts:
        distinct.setdefault(system.parse(text).key, text)
    return list(distinct.values())


def _search(
    chooser: Chooser, space: SearchSpace, settings: Settings, count: int, cancelled: list[str]
) -> list[str]:
    system, surrogate = settings.system, chooser.surrogate
    tried = system.blends([*surrogate.evidence["formula"].unique(), *cancelled])
    again = _due_harder_test(chooser, space, settings, cancelled)
    batch = chooser.from_space(space, count, settings.space.spacing, tried, again)
    if not len(batch):
        raise GlassloopError(
            f"Every {system.noun} in the space is published, or within {settings.space.spacing:g} "
            f"{system.unit} of one that is made, pending or cancelled. Widen [space] in campaign.toml, "
            "or lower its spacing."
        )
    return [system.format(composition) for composition in batch.compositions()]


def _moulds_mm(settings: Settings) -> np.ndarray:
    return np.unique(settings.lab.moulds_mm if "cast" in settings.system.processes else [])


def _due_harder_test(
    chooser: Chooser, space: SearchSpace, settings: Settings, cancelled: list[str]
) -> Blends:
    """The legal alloys that have passed every test so far, and might pass in a wider mould."""
    found, moulds_mm = by_composition(chooser.surrogate.evidence), _moulds_mm(settings)
    unbeaten = found[(found["always_glass"] == 1) & found["ceiling_mm"].isna() & ~found.index.isin(cancelled)]
    blends = settings.system.blends(list(unbeaten.index))
    if chooser.objective.screen != "bulk" or not len(moulds_mm) or not len(blends):
        return blends[:0]
    chances = chooser.surrogate.pass_chances(blends, moulds_mm)
    harder = moulds.most_telling(chances, moulds_mm, unbeaten["passed_mm"].fillna(0).to_numpy())
    return blends[np.isfinite(harder) & space.holds(blends)]


def _describe(chooser: Chooser, formulas: list[str], settings: Settings) -> pd.DataFrame:
    """The batch with its tests, predictions and reasons."""
    system, surrogate, objective = settings.system, chooser.surrogate, chooser.objective
    blends, moulds_mm = system.blends(formulas), _moulds_mm(settings)
    names = dict.fromkeys(["p_glass", *system.properties, *objective.names])
    batch = surrogate.predict(blends.compositions(), list(names))
    if COST in system.goals:
        batch[COST] = cost_usd_kg(blends)
    before = by_composition(surrogate.evidence).reindex(batch["formula"])
    passed_mm = before["passed_mm"].fillna(0).to_numpy()

    mould_mm = np.full(len(blends), np.nan)
    if len(moulds_mm) and objective.aims:
        chances = surrogate.pass_chances(blends, moulds_mm)
        bulk = objective.screen == "bulk"
        mould_mm = (
            moulds.most_telling(chances, moulds_mm, passed_mm) if bulk else moulds.surest(chances, moulds_mm)
        )
    retested = np.isfinite(mould_mm) & (before["ever_glass"] == 1).to_numpy() & (objective.screen == "bulk")
    passed = [
        (f"a {mm:g} mm rod" if mm else "a glass") if again else None
        for mm, again in zip(passed_mm, retested, strict=True)
    ]
    batch["reason"] = [
        reasons.BLIND if chooser.blind else reasons.reason(row, objective, system, test)
        for row, test in zip(batch.to_dict("records"), passed, strict=True)
    ]
    batch["formula"] = formulas
    batch.insert(1, "mould_mm", mould_mm)
    batch.insert(2, "process", np.where(np.isfinite(mould_mm), "cast", system.processes[-1]))
    return batch


def _proposal(row: dict, objective: Objective) -> Proposal:
    formula, process, mould_mm, reason = (
        row.pop(name) for name in ("formula", "process", "mould_mm", "reason")
    )
    return Proposal(
        formula, process, None if np.isnan(mould_mm) else mould_mm, objective.needs_dsc, reason, row
    )
