"""How far the lab has got with a proposal. It is done once its question is answered."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from db.entries import Logged
from db.fields import TEMPERATURES
from db.results import ALL, STOOD_BY, Row, in_order
from glasschem.lab_tests import LabTest
from glasschem.schema.items import RIBBON_MM
from glasschem.schema.schema import SHARED, Schema

CLOSED = ("done", "failed", "cancelled")
_WAITS = {
    "to_melt": "melting",
    "to_xrd": "XRD",
    "to_accept": "someone to accept an XRD or DSC analysis",
    "to_settle": "someone to settle results that contradict each other",
}


def state_of(
    proposal: Mapping[str, Any], entries: Sequence[Logged], rows: Sequence[Row], schema: Schema
) -> str:
    """By its results alone. `rows` are its `entries`, merged."""
    sound = [row for row in rows if not row["failed"]]
    if any(_outcomes(proposal, sound)):
        if verdict(proposal, sound) is None:
            return "to_settle"
        glassy = any(map(_shows_glass, sound))
        lacking = missing(proposal, rows, schema) if glassy else []
        return "done" if not lacking else "to_dsc" if set(lacking) <= set(TEMPERATURES) else "to_measure"
    scanned = {row.get("specimen") for row in sound if "structure" in row or any(dmax_bounds(row))}
    if any(row.get("specimen") not in (None, *scanned) for row in sound):
        return "to_xrd"
    spoilt = {row["entry"] for row in rows if row["failed"]}
    attempts = [entry for _, entry in in_order(entries) if entry.is_melt or entry.process or entry.went_wrong]
    if attempts and (attempts[-1].went_wrong or attempts[-1].number in spoilt):
        return "failed"
    return "to_make" if attempts or sound else "to_melt"


def verdict(proposal: Mapping[str, Any], rows: Sequence[Row]) -> bool | None:
    """Whether its test was passed, if that is settled. A result that is stood by overrules the rest."""
    passed, failed = _outcomes(proposal, [row for row in rows if not row["failed"]])
    claims = [(_stood_by(each), bool(each)) for each in (passed, failed)]
    return None if claims[0] == claims[1] else claims[0] > claims[1]


def missing(proposal: Mapping[str, Any], rows: Sequence[Row], schema: Schema) -> list[str]:
    """The properties that its aims and limits need, and that have not been measured on what they are of."""
    crystallised = {row.get("specimen") for row in rows if row.get("structure", "amorphous") != "amorphous"}
    measured = {
        item.counts_as or item.name
        for item in schema.properties.values()
        for row in rows
        if item.column in row and not row["failed"]
        if item.holds_in != "glass" or row.get("specimen") not in crystallised
    }
    return [column for column in proposal["needs"] if schema[column].name not in measured]


def waiting_for(proposal: Mapping[str, Any], rows: Sequence[Row], schema: Schema) -> str:
    """What a proposal waits for, in words: nothing, once it is closed."""
    if proposal["state"] in ("to_dsc", "to_measure"):
        labels = ", ".join(schema[name].label for name in missing(proposal, rows, schema))
        return f"DSC ({labels})" if proposal["state"] == "to_dsc" else f"a measurement of {labels}"
    if proposal["state"] == "to_make":
        return f"a {LabTest.of(proposal).piece}"
    return _WAITS.get(proposal["state"], "")


def dmax_bounds(row: Row) -> tuple[float | None, float | None]:
    """What a row's piece says of Dmax."""
    if "process" not in row:
        return None, None
    size = row.get(SHARED.size_of(row["process"]) or "")
    return SHARED.processes[row["process"]].dmax_bounds(row.get("structure"), size)


def _outcomes(proposal: Mapping[str, Any], rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The results which show that the test would be passed, and those which show that it would not."""
    passed, failed = [], []
    proposed, mould_mm = SHARED.processes[proposal["process"]], proposal["mould_mm"]
    for row in (row for row in rows if not _is_film(row)):
        process = SHARED.processes.get(row.get("process", ""))
        quickest = not (process or proposed).size
        no_glass = quickest and row.get("structure", "amorphous") != "amorphous"
        spans = [dmax_bounds(row), (row.get("dmax_low_mm"), row.get("dmax_high_mm"))]
        if proposed.tapers:  # only a wedge, or a stated value, answers as a wedge would
            stated = spans[1] if all(spans[1]) else (None, None)
            low, high = spans[0] if process and process.tapers else stated
            passes, fails = bool(low), no_glass or bool(high and not low)
        elif mould_mm is None:
            passes, fails = _shows_glass(row), no_glass
        else:
            passes = any((low or 0) >= mould_mm for low, _ in spans)
            fails = no_glass or any((high or inf) <= mould_mm and low != mould_mm for low, high in spans)
        passed += [row] * passes
        failed += [row] * fails
    return passed, failed


def _is_film(row: Row) -> bool:
    return any(side and side < RIBBON_MM for side in dmax_bounds(row))


def _shows_glass(row: Row) -> bool:
    amorphous = row.get("structure", "amorphous" * ("tg_k" in row)) == "amorphous"
    return (amorphous or "dmax_low_mm" in row or bool(dmax_bounds(row)[0])) and not _is_film(row)


def _stood_by(rows: Sequence[Row]) -> bool:
    return any({ALL, "dmax"} & row.get(STOOD_BY, set()) for row in rows)
