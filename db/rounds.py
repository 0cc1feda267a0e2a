"""Rounds, their proposals, and what people have decided about those."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from db.fields import TEMPERATURES
from db.ids import proposal_ids
from db.ledger import Ledger, Recipe
from db.progress import CLOSED, state_of, verdict, waiting_for
from db.store import Store, as_json
from db.suggestions import read_suggestions
from glasschem.errors import GlassloopError
from glasschem.schema.schema import Schema
from glasschem.systems import MaterialSystem

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["round", "sample", "formula", "process", "mould_mm", "reason", "needs_dsc"]
_LAST_COLUMNS = ["needs", "proposed", "state", "open", "waiting_for"]
_DECIDED = {"cancelled": "cancelled", "closed": "done"}


@dataclass(frozen=True)
class Proposal:
    """An alloy or glass to make, the test to put it to, and what the models expected beforehand."""

    formula: str
    process: str
    mould_mm: float | None
    # The properties to measure, if it is a glass.
    needs: Sequence[str]
    reason: str
    predictions: Mapping[str, Any]


def predicted_for(condition: str) -> str:
    """Among a proposal's predictions, the name of a condition that they hold at, but that was not chosen."""
    return f"at_{condition}"


def write_proposals(
    store: Store, ledger: Ledger, system: MaterialSystem, number: int, proposals: Sequence[Proposal]
) -> list[str]:
    free = (name for name in proposal_ids(number, ledger.series) if not ledger.was_used(name))
    samples = []
    for proposal, sample in zip(proposals, free, strict=False):
        recipe = Recipe.of(proposal.formula, system.parse(proposal.formula))
        store.append("samples", [{"sample": sample, "formula": recipe.formula, "amounts": recipe.amounts}])
        row = {
            "round": number,
            "sample": sample,
            "process": proposal.process,
            # SQLite stores NaN as NULL.
            "mould_mm": None if proposal.mould_mm is None else float(proposal.mould_mm),
            "needs_dsc": not set(proposal.needs).isdisjoint(TEMPERATURES),
            "reason": proposal.reason,
            "predictions": as_json(dict(proposal.predictions)),
        }
        store.append("proposals", [row])
        store.append(
            "needs", [{"sample": sample, "property": system.schema[name].name} for name in proposal.needs]
        )
        samples.append(sample)
    return samples


def read_proposals(store: Store, ledger: Ledger, schema: Schema) -> list[dict[str, Any]]:
    """Every proposal under its id and formula of today, with its `state` and what it is `waiting_for`.

    `given` is the id that it was given, `proposed` the formula, `decision` a person's latest, and `passed`
    the verdict of its test.
    """
    rows = store.query(
        "SELECT proposals.*, sample AS given, formula AS proposed "
        "FROM proposals JOIN samples USING (sample) ORDER BY id"
    )
    needs: dict[str, list[str]] = defaultdict(list)
    goals = {schema[column].name: column for column in schema.predicted}
    for need in store.query("SELECT * FROM needs ORDER BY rowid"):
        # By name, so that it outlasts a change of unit. One that is no longer declared is not waited for.
        needs[need["sample"]] += filter(None, [goals.get(need["property"])])
    decisions = {row["sample"]: row for row in read_decisions(store)}
    waiting = {one.sample for one in read_suggestions(store, ledger) if one.state == "waiting"}
    for row in rows:
        sample = ledger.current("sample", row["given"]) or row["given"]
        decision, results = decisions.get(row["given"]), ledger.results.get(sample, [])
        row |= {"sample": sample, "formula": ledger.formula(sample), "needs": needs[row["given"]]}
        row["passed"] = verdict(row, results)
        state = state_of(row, ledger.by_sample[sample], results, schema)
        if decision and state != "done":
            state = _DECIDED.get(decision["decision"], state)
        if sample in waiting and state not in CLOSED:
            state = "to_accept"
        row |= {"state": state, "open": state not in CLOSED, "decision": decision and decision["decision"]}
        row["waiting_for"] = waiting_for(row, results, schema)
    return rows


def read_decisions(store: Store) -> list[dict[str, Any]]:
    """In order: the `sample` as it was given, the `decision`, `recorded_at`, `who` and `why`."""
    return store.query(
        "SELECT * FROM (SELECT 0 AS id, sample, revision, 'cancelled' AS decision, who, why "
        "FROM cancellations UNION ALL SELECT * FROM decisions) JOIN revisions USING (revision) ORDER BY id"
    )


def write_decision(
    store: Store, proposal: Mapping[str, Any], decision: str, signed: Mapping[str, Any]
) -> None:
    """Cancel or close an open proposal, or reopen one. `signed` has the revision, who and why."""
    sample, state = proposal["sample"], proposal["state"]
    if decision != "reopened" and not proposal["open"]:
        raise GlassloopError(f"{sample} is not open: it is already {state}.")
    if decision == "reopened" and proposal["decision"] not in _DECIDED:
        raise GlassloopError(f"Nobody has cancelled or closed {sample}.")
    row = {"sample": proposal["given"], **signed}
    if decision == "cancelled" and not proposal["decision"]:
        store.append("cancellations", [row])
    else:
        store.append("decisions", [row | {"decision": decision}])


def proposals_table(rows: Sequence[dict[str, Any]], schema: Schema) -> "pd.DataFrame":
    """What was predicted in a unit that has since been changed is there in the new one too."""
    import pandas as pd

    from glasschem.literature.declared import in_declared_units

    types = {"round": "int64", "mould_mm": "float64", "needs_dsc": "bool", "open": "bool"}
    table = pd.DataFrame(rows, columns=[*_COLUMNS, *_LAST_COLUMNS]).astype(types)
    predictions = pd.DataFrame([json.loads(row["predictions"]) for row in rows], index=table.index)
    # A prediction that is missing throughout is still a column of numbers.
    predictions = predictions.astype(
        {name: "float64" for name in predictions if predictions[name].isna().all()}
    )
    for prefix in ("", predicted_for("")):
        predictions = in_declared_units(predictions, schema, prefix)
    own = predictions.drop(columns=table.columns, errors="ignore")
    return pd.concat([table[_COLUMNS], own, table[_LAST_COLUMNS]], axis=1)
