"""A row's composition: from its formula or its columns of amounts, in whichever percent the table is in."""

import re
from contextlib import suppress
from functools import cache
from itertools import islice

from glasschem.composition import Composition
from glasschem.errors import GlassloopError, Unsettled, shown
from glasschem.schema.numbers import read_number
from glasschem.schema.spelling import Cell, plain, squash
from lab_interface.tables.columns import Column
from lab_interface.tables.headers import KEPT
from lab_interface.tables.layout import Layout
from lab_interface.tables.text import has_no_value

SUMMARY = re.compile(r"(?i)(?:totals?|sum|summe|σ|mean|average|median|mittelwert|合计|平均值?):?")
_PERCENT = r"[. _-]*(?:%|per ?cent|pct|fraction)"
_WEIGHT = re.compile(rf"(?i)(?<![a-z])(?:wt|weight|mass|gew){_PERCENT}|% ?wt|by (?:weight|mass)|w/w|质量分数")
_MOLES = re.compile(rf"(?i)(?<![a-z])(?:at|mole?){_PERCENT}")
# "Fined with 0.5 wt% Sb2O3" says nothing of the table's unit.
_OF_A_PART = re.compile(r"(?<![\d.,])\d\d?(?:[.,]\d+)? ?(?:[wm]|%)")
# What an analysis says of a component that it did not find.
_UNDETECTED = re.compile(r"(?i)[<≤].*|b\.? ?d\.?(?: ?l\.?)?|lod|tr\.?|traces?|below .*|not detected")


class CompositionReader:
    def __init__(self, layout: Layout, basis: str | None) -> None:
        """`basis` is at, mol or wt, for a table that states none."""
        self.system, self.parse, columns = layout.system, cache(layout.system.parse), layout.columns
        self._amounts = [one for one in columns if one.component]
        kept = [one for one in columns if not one.field]
        self._beside = [one for one in kept if one.added]
        self._again = [one for one in kept if one.header in self.system.components]
        self._totals = [one for one in kept if is_total(one)]
        # The corner of the table, or its column of totals, may state the unit for all.
        said = " ".join(one.header for one in [*columns[:1], *self._totals] if not (one.item or one.added))
        self._bases = {one.unit for one in columns if one.field in ("formula", "component") and one.unit}
        self._bases = self._bases or {
            k for k, text in (("wt", _WEIGHT), ("mol", _MOLES)) if text.search(said)
        }
        # A sheet's name is too short to spell out the percent.
        around = [layout.name, f"{layout.sheet.name}%", *map(plain, layout.grid.captions)]
        if self._amounts:
            around += [one.header for one in columns if not one.item]
            worded = [one.index for one in columns if one.field in (None, "notes")]
            texts = [plain(row[index]) for row in islice(layout.body.values(), 200) for index in worded]
            around += [
                text for text in (*texts, *layout.grid.references.values()) if not _OF_A_PART.search(text)
            ]
        self._given, self._hint = basis, next(filter(_WEIGHT.search, around), None)

    def formula(self, row: list[Cell], written: str | None, basis: str | None) -> str | None:
        """In at% or mol%: as it was written, where it was written in those."""
        if not (amounts := self._read_amounts(row)) and not written:
            return None
        weight = self._is_weight({basis} if basis else self._bases)
        composition = self.parse(written, weight) if written else self.system.from_amounts(amounts, weight)
        self._check_beside(row, composition)
        stands = written and not _WEIGHT.search(written) and composition == self.parse(written)
        return written if stands else self.system.format(composition)

    def disagrees(self, row: list[Cell], formula: str) -> bool:
        """Whether columns of amounts that stand beside a formula give another composition."""
        amounts = {one.header: amount for one, amount in _numbers(row, self._again).items()}
        return len(amounts) > 1 and Composition.from_amounts(amounts).distance(self.parse(formula)) > 1

    def _is_weight(self, stated: set[str]) -> bool:
        unit = self.system.unit
        if "wt" in stated and len(stated) > 1:
            raise Unsettled(f"the headers mix wt% and {unit}. Keep the columns of one.", "columns")
        if self._hint and not (stated or self._given):
            raise Unsettled(
                f"{shown(self._hint)} speaks of wt%, but no header of the composition does. "
                f"Put (wt%) or ({unit}) in the header, or give --amounts.",
                "amounts",
            )
        return "wt" in stated if stated else self._given == "wt"

    def _read_amounts(self, row: list[Cell]) -> dict[str, float]:
        amounts: dict[str, float] = {}
        headers: dict[str, str] = {}
        balance = []
        for column in self._amounts:
            cell, name = row[column.index], column.component or ""
            if cell in (0, "0") or has_no_value(cell) or _UNDETECTED.fullmatch(text := plain(cell)):
                continue
            if headers.setdefault(name, column.header) != column.header or name in amounts:
                raise GlassloopError(f"both {headers[name]} and {column.header} give the amount of {name}.")
            balance += [name] * (squash(text) in ("bal", "balance", "rest", "rem", "余量"))
            try:
                amounts[name] = 0 if name in balance else read_number(cell, "%", ceiling=100)
            except GlassloopError as error:
                raise GlassloopError(f"in {shown(column.header)}, {error}") from None
        if len(balance) > 1:
            raise GlassloopError(f"{' and '.join(balance)} cannot both be the balance.")
        amounts |= dict.fromkeys(balance, 100 - sum(amounts.values()))
        total, stated = sum(amounts.values()), _numbers(row, self._totals).values()
        # An analysis may fall a little short, and say so. Any other total means that a column was missed.
        scale = 100 / total if any(95 <= each <= 105 and abs(each - total) < 0.1 for each in stated) else 1
        if any(amounts.values()) and abs(total * scale - 100) > 1.0001 and abs(total - 1) > 0.010001:
            raise GlassloopError(
                f"the amounts of {', '.join(headers.values())} add up to {total:.6g}, not 100."
            )
        return {name: amount * scale for name, amount in amounts.items() if amount}

    def _check_beside(self, row: list[Cell], composition: Composition) -> None:
        """An amount in a column that is not read must not be missing from the composition."""
        added = {one.header: one.added for one in _numbers(row, self._beside) if one.added}
        # Columns that have the main component too are an analysis, or the composition over again.
        is_whole = composition.components[0] in (name for name, _ in added.values())
        for header, (name, is_on_top) in added.items():
            if is_on_top or not (is_whole or name in composition.components):
                raise GlassloopError(
                    f"{shown(header)} gives {name}, which the composition would lack. Count it in, "
                    f"so that all add up to 100; or put '{KEPT}' before the header to leave it unused."
                )


def is_total(column: Column) -> bool:
    return bool(SUMMARY.fullmatch(_MOLES.sub("", _WEIGHT.sub("", column.header)).strip(" ()[],%/")))


def _numbers(row: list[Cell], columns: list[Column]) -> dict[Column, float]:
    """Those above zero."""
    numbers = {}
    for column in columns:
        with suppress(GlassloopError):
            numbers[column] = read_number(row[column.index], "%", ceiling=200)
    return {column: number for column, number in numbers.items() if number > 0}
