"""What published tables do that lab books do not: odd headers, amounts apart from elements, and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from glasschem.schema.numbers import number_readings
from glasschem.schema.spelling import Cell, as_text, plain, squash
from glasschem.systems import ALLOY, OXIDE, MaterialSystem
from lab_interface.literature.classes import names_class
from lab_interface.tables.columns import is_whole_formula, lists_components, mostly
from lab_interface.tables.headers import KEPT, rank_any, read_header
from lab_interface.tables.sheets import Sheet

_OF_COMPOSITION = re.compile(
    r"alloy|composition|formula|element|glass(?:es)?$|bmgs?$|material|system|published"
)
_FOOTNOTE = re.compile(r"\[(\d+)\]\s*(\S.*)|(\d+)\.\s+(\S.*\b(?:19|20)\d\d\b.*)", re.S)


def rank(row: Sequence[Cell], system: MaterialSystem) -> int:
    """A class counts as a result, and any header that speaks of a composition as the formula's."""
    return rank_any([_understood(cell, system) for cell in row], system)


def _understood(cell: Cell, system: MaterialSystem) -> Cell:
    if names_class(cell):
        return "structure"
    is_vague = isinstance(cell, str) and len(cell) <= 40 and not read_header(cell, system)
    return (
        "formula" if is_vague and _OF_COMPOSITION.search(squash(str(cell))) and "," not in str(cell) else cell
    )


def system_in(sheet: Sheet) -> MaterialSystem:
    """Oxide glasses, if the first rows name several oxides."""
    words = {
        word
        for row in sheet.rows[:60]
        for cell in row
        for word in re.findall(r"[A-Z][a-z]?\d?O\d?", plain(cell)[:200])
    }
    return OXIDE if len(words & {*OXIDE.components}) > 1 else ALLOY


def shaped(sheet: Sheet, system: MaterialSystem) -> tuple[Sheet, int, dict[str, str]]:
    """With its formulas in a column that says so, and without its list of references.

    Also the index of its header, and those references by their numbers.
    """
    top = sheet.header(lambda row: rank(row, system))[1]
    rows, references = _without_references(sheet.rows, top)
    headers = [as_text(cell) for cell in rows[top]] if rows else []
    cells = [
        list(islice((row[index] for row in rows[top + 1 :] if row[index : index + 1] not in ([], [""])), 50))
        for index in range(len(headers))
    ]
    meanings = [read_header(header, system) for header in headers]
    naming = [index for index, one in enumerate(meanings) if one and one.field in ("formula", "alloy")]
    formulas = [
        index for index, has in enumerate(cells) if mostly(has, lambda cell: is_whole_formula(cell, system))
    ]
    lists = [
        index for index, has in enumerate(cells) if mostly(has, lambda cell: lists_components(cell, system))
    ]
    amounts = [index for index, has in enumerate(cells) if mostly(has, lambda cell: len(_amounts(cell)) > 1)]
    if lists and amounts and not {*naming} & {*formulas}:
        rows = [*rows[: top + 1], *(_joined(row, lists[0], amounts[0], system) for row in rows[top + 1 :])]
        chosen = amounts[0]
    elif formulas and not {*naming} & {*formulas} and sum(1 for one in meanings if one and one.component) < 2:
        chosen = formulas[0]
    else:
        return replace(sheet, rows=rows), top, references
    unit = " (wt%)" * bool(re.search(r"wt|weight|mass", headers[chosen], re.I))
    rows[top] = [
        f"formula{unit}" if index == chosen else KEPT + header if index in naming else header
        for index, header in enumerate(headers)
    ]
    return replace(sheet, rows=rows), top, references


def _amounts(cell: Cell) -> list[str]:
    words = re.split(r"[\s;/]+|,\s+|-", plain(cell).strip("[]() "))
    words = words[0].split(",") if len(words) == 1 and words[0].count(",") > 1 else words
    return words if all(map(number_readings, words)) else []


def _joined(row: list[Cell], names: int, amounts: int, system: MaterialSystem) -> list[Cell]:
    """Zr Cu beside 60 40, as one formula. Lists that do not match are left to be refused."""
    if len(row) <= max(names, amounts):
        return row
    listed, numbers = lists_components(row[names], system) or [plain(row[names])], _amounts(row[amounts])
    terms = "; ".join(f"{name} {number}" for name, number in zip(listed, numbers, strict=False))
    formula = terms if len(listed) == len(numbers) else f"{row[names]}: {row[amounts]}".strip(": ")
    return [formula if index == amounts else cell for index, cell in enumerate(row)]


def _without_references(rows: list[list[Cell]], top: int) -> tuple[list[list[Cell]], dict[str, str]]:
    """They stand alone in the last rows, and each may run on over several."""
    references: dict[str, str] = {}
    end = len(rows)
    while end > top + 1 and sum(cell != "" for cell in rows[end - 1]) <= 1:
        end -= 1
    number = ""
    for text in (" ".join(as_text(cell) for cell in row if cell != "") for row in rows[end:]):
        if found := _FOOTNOTE.fullmatch(text):
            number = found[1] or found[3]
            references[number] = plain(found[2] or found[4])
        elif number and text:
            references[number] += f" {plain(text)}"
    return rows[: end if references else None], references


def cited(text: str, references: dict[str, str]) -> str:
    """[7] or [3, 8], written out where the table lists them."""
    numbers = re.findall(r"\d+", text) if re.fullmatch(r"[\d\[\], ;]+", text) else []
    known = numbers and all(number in references for number in numbers)
    return "; ".join(references[number] for number in numbers) if known else text
