"""How far the lab has got with a proposal. It is done once its question is answered."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from db.entries import Logged
from db.fields import QUANTITIES
from db.results import Row, in_order

CLOSED = ("done", "failed", "cancelled")
_PIECES = {"melt_spin": "a ribbon", "quench": "a quench"}
_WAITS = {
    "to_melt": "melting",
    "to_xrd": "XRD",
    "to_accept": "someone to accept an XRD or DSC analysis",
    "to_settle": "someone to settle results that contradict each other",
}


def state_of(proposal: Mapping[str, Any], entries: Sequence[Logged], rows: Sequence[Row]) -> str:
    """By its results alone. `rows` are its `entries`, merged."""
    sound = [row for row in rows if not row["failed"]]
    passed, failed = _outcomes(proposal["mould_mm"], sound)
    if passed and failed and _stood_by(passed) == _stood_by(failed):
        return "to_settle"
    if passed or failed:
        glassy = any(map(_shows_glass, sound))
        return "to_dsc" if glassy and missing(proposal, rows) else "done"
    scanned = {row.get("specimen") for row in sound if "structure" in row}
    if any(row.get("specimen") not in (None, *scanned) for row in sound):
        return "to_xrd"
    spoilt = {row["entry"] for row in rows if row["failed"]}
    attempts = [entry for _, entry in in_order(entries) if entry.is_melt or entry.process or entry.went_wrong]
    if attempts and (attempts[-1].went_wrong or attempts[-1].number in spoilt):
        return "failed"
    return "to_make" if attempts or sound else "to_melt"


def missing(proposal: Mapping[str, Any], rows: Sequence[Row]) -> list[str]:
    """The properties that its aims and limits need, and that have not been measured."""
    return [name for name in proposal["needs"] if not any(name in row and not row["failed"] for row in rows)]


def waiting_for(proposal: Mapping[str, Any], rows: Sequence[Row]) -> str:
    """What a proposal waits for, in words: nothing, once it is closed."""
    if proposal["state"] == "to_dsc":
        return f"DSC ({', '.join(QUANTITIES[name].label for name in missing(proposal, rows))})"
    if proposal["state"] == "to_make":
        return _PIECES.get(proposal["process"]) or f"a {proposal['mould_mm']:g} mm rod"
    return _WAITS.get(proposal["state"], "")


def _outcomes(mould_mm: float | None, rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The results which show that the test would be passed, and those which show that it would not."""
    passed, failed = [], []
    for row in rows:
        crystals = row.get("structure", "amorphous") != "amorphous"
        quickest = row.get("process") in _PIECES or (mould_mm is None and not row.get("process"))
        rod_mm, low_mm, high_mm = (row.get(name) for name in ("diameter_mm", "dmax_low_mm", "dmax_high_mm"))
        if mould_mm is None:
            passes, fails = _shows_glass(row), crystals and quickest
        else:
            passes = max(low_mm or 0, (row.get("structure") == "amorphous" and rod_mm) or 0) >= mould_mm
            too_thin = min(high_mm or inf, (crystals and rod_mm) or inf) <= mould_mm
            fails = (too_thin and low_mm != mould_mm) or (crystals and quickest)
        passed += [row] * passes
        failed += [row] * fails
    return passed, failed


def _shows_glass(row: Row) -> bool:
    return "dmax_low_mm" in row or row.get("structure", "amorphous" * ("tg_k" in row)) == "amorphous"


def _stood_by(rows: Sequence[Row]) -> bool:
    return any(row["confirmed"] for row in rows)
