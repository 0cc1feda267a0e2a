"""Columns of a published table that class the alloy itself, and not one specimen of it."""

from collections.abc import Sequence

from glasschem.errors import GlassloopError, shown
from glasschem.schema.spelling import Cell, as_text
from lab_interface.tables.columns import Column, Layout
from lab_interface.tables.text import has_no_value, is_blank
from lab_interface.tables.vocabulary import WORDS, YES_NO, as_word

_HEADERS = ("gfa", "gfaclass", "class", "classification", "category", "type")
# Under a header such as Type, A may be a grade and ribbon only a shape. These words leave no doubt.
_TELLING = {"bmg", "rmg", "am", "cr", "amorphous", "crystalline"}
_BULK, _RIBBON, _NO_GLASS = ({"glass": glass, "bulk": bulk} for glass, bulk in ((1, 1), (1, 0), (0, 0)))
_GLASS = {"glass": 1}
_CLASSES = {
    **{word: _GLASS if yes else _NO_GLASS for word, yes in YES_NO.items()},
    **{
        word: _GLASS if meaning == "amorphous" else _NO_GLASS
        for word, (field, meaning) in WORDS["structure"].items()
        if field == "structure"
    },
    **dict.fromkeys(("bmg", "bulk"), _BULK),
    **dict.fromkeys(("ribbon", "rmg"), _RIBBON),
    **dict.fromkeys(("cra", "none"), _NO_GLASS),
}


def names_class(header: Cell) -> bool:
    return as_word(header) in (*_HEADERS, "bulk")


def class_columns(layout: Layout) -> list[Column]:
    """`bulk`, and a column of BMG, ribbon or crystal unless the rows are about specimens."""
    found = []
    for column in layout.columns:
        header, others = as_word(column.header), {c.field for c in layout.columns if c is not column}
        if header == "bulk":
            found.append(column)
        elif header in _HEADERS and not others & {"structure", "process", "diameter_mm"}:
            words = [as_word(row[column.index]) for row in layout.body.values() if row[column.index] != ""]
            telling = header.startswith("gfa") or _TELLING.intersection(words)
            if telling and 2 * sum(word in _CLASSES for word in words) > len(words):
                found.append(column)
    return found


def read_classes(row: Sequence[Cell], columns: Sequence[Column]) -> dict[str, int]:
    """A row's `glass` and `bulk`, each 1 or 0, where it gives them."""
    classes: dict[str, int] = {}
    for column in columns:
        cell = row[column.index]
        word, is_bulk = as_word(cell), as_word(column.header) == "bulk"
        if is_blank(cell) or (has_no_value(cell) and (is_bulk or word not in _CLASSES)):
            continue
        if word not in (YES_NO if is_bulk else _CLASSES) or "?" in as_text(cell):
            choices = "yes, no" if is_bulk else "BMG, ribbon, crystal, AM, AC, CR"
            raise GlassloopError(f"in {shown(column.header)}, {shown(cell)} is not one of {choices}.")
        classes |= {"bulk": int(YES_NO[word])} if is_bulk else _CLASSES[word]
    return classes
