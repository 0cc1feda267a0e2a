"""Columns of a published table that class the alloy itself, and not one specimen of it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from glasschem.errors import GlassloopError, shown
from glasschem.schema.spelling import Cell, as_text
from lab_interface.tables.columns import Column
from lab_interface.tables.layout import Layout
from lab_interface.tables.text import has_no_value, is_blank
from lab_interface.tables.vocabulary import WORDS, YES_NO, as_word

_HEADERS = ("class", "classification", "category", "type", "label")
# Under a header such as Type, A may be a grade, Mg a base and ribbon only a shape. These leave no doubt.
_TELLING = {"bmg", "rmg", "am", "cr", "cra", "amorphous", "crystalline"}
_ONLY_IN_CAPITALS = {"MG", "CA"}
_BULK, _RIBBON, _NO_GLASS = ({"glass": glass, "bulk": bulk} for glass, bulk in ((1, 1), (1, 0), (0, 0)))
_GLASS = {"glass": 1}
_CLASSES = {
    **{word: _GLASS if yes else _NO_GLASS for word, yes in YES_NO.items()},
    **{
        word: _GLASS if meaning == "amorphous" else _NO_GLASS
        for word, (field, meaning) in WORDS["structure"].items()
        if field == "structure"
    },
    **dict.fromkeys(("bmg", "bulk", "bulkmetallicglass", "bulkglass"), _BULK),
    **dict.fromkeys(("ribbon", "rmg"), _RIBBON),
    **dict.fromkeys(("cra", "ca", "crystallinealloy", "none", "nonamorphous", "nonglass"), _NO_GLASS),
    **dict.fromkeys(("mg", "metallicglass"), _GLASS),
}


def _is_of_forming(header: Cell) -> bool:
    """GFA (mm) is a diameter."""
    return bool(re.match("gfa|glassform", as_word(header))) and not as_word(header).endswith("mm")


def class_columns(layout: Layout) -> list[Column]:
    """`bulk`, and a column of BMG, ribbon or crystal unless the rows are about specimens."""
    found = []
    for column in layout.columns:
        header, others = as_word(column.header), {c.field for c in layout.columns if c is not column}
        if header == "bulk":
            found.append(column)
        elif (header in _HEADERS or not column.field) and not others & {
            "structure",
            "process",
            "diameter_mm",
        }:
            cells = Counter(row[column.index] for row in layout.body.values() if row[column.index] != "")
            words = [as_word(cell) for cell in islice(cells.elements(), 5000)]
            # Cr, like Mg and Ca, may be an element.
            plain_words = {as_word(cell) for cell in islice(cells, 50) if cell != "Cr"}
            telling = _is_of_forming(column.header) or _TELLING & plain_words or _ONLY_IN_CAPITALS & {*cells}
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
