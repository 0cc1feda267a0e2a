"""From a sheet as people lay it out, to one row of headers over rows of cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, repeat, zip_longest

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TABLE_COLUMNS
from glasschem.schema.numbers import number_readings
from glasschem.schema.spelling import Cell, as_text, plain, squash
from glasschem.schema.units import ALL_UNITS, unit_name
from glasschem.systems import MaterialSystem
from lab_interface.tables.headers import KEPT, fields_in, is_of_results, names_alloy, read_header
from lab_interface.tables.sheets import SURE, Rank, Rows, Sheet, best_row, filled
from lab_interface.tables.vocabulary import BASES

_OF_COMPOSITION = re.compile(
    r"alloy|composition|formula|element|glass(?:es)?$|bmgs?$|material|system|published"
)
_NOT_NOMINAL = re.compile(r"master|ed[xs]|icp|measured|analy|actual|nearest")
_FOOTNOTE = re.compile(r"\[(\d+)\]\s*(\S.*)|(\d+)\.\s+(\S.*\b(?:19|20)\d\d\b.*)", re.S)


@dataclass(frozen=True)
class Grid:
    headers: list[str]
    # The number of the last row of headers.
    start: int
    # The rows below the header by their number, each as long as it was.
    body: dict[int, list[Cell]]
    # What is written around them, and the numbered references that are listed below them.
    captions: list[Cell]
    references: dict[str, str] = field(default_factory=dict)
    # Whether the sheet has a column for each glass, so that these rows were its columns.
    is_turned: bool = False


def rank(row: Sequence[Cell], system: MaterialSystem) -> int:
    """How much a row looks like a header. Any short text about a composition may be the formula's."""
    fields = fields_in(row, system)
    is_vague = any(
        _OF_COMPOSITION.search(squash(cell)) for cell in row if isinstance(cell, str) and len(cell) <= 40
    )
    if len(filled(row)) < 2 or not (names_alloy(fields) or is_vague):
        return 0
    return SURE * is_of_results(row, system) + 2 * (len({*fields}) + fields.count("component")) + 1


def fit(rows: Rows, system: MaterialSystem) -> int:
    """How much some rows look like a table, either way up."""
    return max(best_row(rows, lambda row: rank(row, system))[0], rank_of_labels(rows, system))


def shaped(sheet: Sheet, system: MaterialSystem, ranking: Rank) -> Grid:
    rows, captions = sheet.rows, []
    if is_turned := rank_of_labels(rows, system) > best_row(rows, ranking)[0]:
        captions = [cell for row in rows if len(filled(row)) == 1 for cell in row]
        rows = _turned(rows, system)
        captions += [row[0] for row in rows[1:]]
    top = best_row(rows, ranking)[1]
    first = rows[top] if rows else []
    headers, start = _headers(rows, top, system, ranking) if rows else ([], 0)
    end, references = _references(rows, start)
    body = {
        n: row for n, row in enumerate(rows[start:end], start + 1) if _is_data(row, first, rows[start - 1])
    }
    remarks = [
        row
        for row in body.values()
        if len(filled(row)) < 3 and not any(map(_is_value, filled(row), repeat(system)))
    ]
    captions += [cell for row in [*rows[:top], *remarks] for cell in row]
    return _with_formulas_named(Grid(headers, start, body, filled(captions), references, is_turned), system)


def is_formula(cell: Cell, system: MaterialSystem) -> bool:
    """Whether a cell is a formula of several components, which an id such as S1 or B12 is not."""
    try:
        return len(system.parse(as_text(cell)).components) > 1
    except GlassloopError:
        return False


def is_whole_formula(cell: Cell, system: MaterialSystem) -> bool:
    """Whether it also states its unit or adds up to 100, which an id such as B1C2 does not."""
    text = plain(cell)
    return is_formula(text, system) and (
        "%" in text or abs(sum(system.read_amounts(text).values()) - 100) <= 1
    )


def _is_value(cell: Cell, system: MaterialSystem) -> bool:
    return bool(number_readings(plain(cell))) or is_formula(cell, system)


def _labelled(rows: Rows) -> Rows:
    """The rows that have more than a label, from the first column that is used."""
    wide = [row for row in rows if len(filled(row)) > 1]
    start = min((row.index(filled(row)[0]) for row in wide), default=0)
    return [row[start:] for row in wide]


def rank_of_labels(rows: Rows, system: MaterialSystem) -> int:
    """That of the first column, if it names several components and each of them once."""
    labels = [row[0] for row in _labelled(rows)] if len(rows) <= MAX_TABLE_COLUMNS else []
    named = [cell for cell in labels if fields_in([cell], system) == ["component"]]
    return rank(labels, system) if len({*named}) == len(named) > 1 else 0


def _turned(rows: Rows, system: MaterialSystem) -> Rows:
    """What stands over the columns is the glasses' names, whatever the corner says."""
    turned = [list(column) for column in zip_longest(*_labelled(rows), fillvalue="")]
    meaning = read_header(corner := turned[0][0], system)
    if not (meaning and (meaning.component or meaning.item)):
        turned[0][0] = f"Sample ({corner})" if corner else "Sample"
    return turned


def _headers(rows: Rows, top: int, system: MaterialSystem, ranking: Rank) -> tuple[list[str], int]:
    """With a second row of headers, or a row of units, joined to them. Also the index of the row after."""
    headers, start = list(map(as_text, rows[top])), top + 1
    for upper in (index for index in (top, top - 1) if 0 <= index < len(rows) - 1):
        is_text = not any(number_readings(plain(cell)) for cell in rows[upper + 1])
        joined = _joined_headers(rows[upper], rows[upper + 1], system)
        if is_text and len(filled(rows[upper])) > 1 and ranking(joined) > ranking(headers):
            headers, start = joined, upper + 2
    units = [plain(cell).strip("()[]") for cell in rows[start]] if start < len(rows) else []
    known = ALL_UNITS.union(unit_name(item.unit) for item in system.schema.items.values())
    if any(units) and all(unit_name(unit) in known or squash(unit) in ("", *BASES) for unit in units):
        return [_with_unit(*pair, system) for pair in zip_longest(headers, units, fillvalue="")], start + 1
    return headers, start


def _joined_headers(upper: Sequence[Cell], lower: Sequence[Cell], system: MaterialSystem) -> list[str]:
    """A heading holds until the next. It gives its unit to the headers under it, or begins theirs."""
    headers, heading = [], ""
    for above, below in zip_longest(map(plain, upper), map(plain, lower), fillvalue=""):
        heading, own = above or heading, read_header(below, system)
        whole, unit = f"{heading} {below}", re.search(r"(?<=[(\[]).+(?=[)\]])|\w+\.? ?%", heading)
        if own and not (own.loose and own.item) and not read_header(whole, system):
            with_unit = f"{below} ({unit[0]})" if unit and not own.unit else below
            whole = with_unit if getattr(read_header(with_unit, system), "unit", None) else below
        headers.append(whole.strip() if below else above)
    return headers


def _with_unit(header: str, unit: str, system: MaterialSystem) -> str:
    """A header, and the unit that stands below it unless it states that already."""
    meaning = read_header(header, system)
    stated = meaning and meaning.unit and meaning.unit in (unit_name(unit), BASES.get(squash(unit)))
    return header if stated or not (squash(unit) or "%" in unit) else f"{header} ({unit})"


def _is_data(row: Sequence[Cell], *headers: Sequence[Cell]) -> bool:
    """Not an empty row, a ruled line, a comment or the header over again."""
    if row in headers or all(isinstance(cell, str) and not cell.strip("-=_:+` ") for cell in row):
        return False
    return not re.match(r"# [^\W\d]", str(row[0])) or (len(row) >= len(headers[0]) and any(row[1:]))


def _references(rows: Rows, start: int) -> tuple[int, dict[str, str]]:
    """Where the table ends, and what is listed after. Each stands alone, and may run on over several rows."""
    references: dict[str, str] = {}
    end, number = len(rows), ""
    while end > start and len(filled(rows[end - 1])) <= 1:
        end -= 1
    for text in (as_text(cell) for row in rows[end:] for cell in filled(row)):
        if found := _FOOTNOTE.fullmatch(text):
            number = found[1] or found[3]
            references[number] = plain(found[2] or found[4])
        elif number:
            references[number] += f" {plain(text)}"
    return end if references else len(rows), references


def _with_formulas_named(grid: Grid, system: MaterialSystem) -> Grid:
    """Formulas may be under any header, or be a list of elements beside a list of amounts.

    Zr Cu Al by itself names a system, and is no equiatomic alloy. Beside amounts, nor is ZrCuAl.
    """
    headers, fields = list(grid.headers), [(fields_in([one], system) or [""])[0] for one in grid.headers]
    naming = [index for index, name in enumerate(fields) if name in ("formula", "alloy")]
    free = [
        index
        for index, (name, header) in enumerate(zip(fields, headers, strict=True))
        if not (name or header.startswith(KEPT) or _NOT_NOMINAL.search(squash(header)))
    ]

    def mostly(indices: Sequence[int], test: Callable[[Cell], object]) -> list[int]:
        """The columns most of whose first cells pass a test."""
        columns = ((cell for row in grid.body.values() for cell in filled(row[i : i + 1])) for i in indices)
        passes = ([bool(test(cell)) for cell in islice(cells, 50)] for cells in columns)
        return [index for index, each in zip(indices, passes, strict=True) if sum(each) > 0.8 * len(each)]

    named = mostly(naming, lambda cell: is_whole_formula(cell, system))
    lists = mostly(sorted(naming if named else naming + free), lambda cell: _listed(cell, system))
    has_amounts = named or fields.count("component") > 1
    amounts = mostly(naming + free, lambda cell: len(_amounts(cell)) > 1) if lists and not named else []
    chosen = amounts or ([] if has_amounts else mostly(free, lambda cell: is_whole_formula(cell, system)))
    for row in grid.body.values() if amounts else ():
        if len(row) > max(lists[0], amounts[0]):
            row[amounts[0]] = _joined_formula(row[lists[0]], row[amounts[0]], system)
    unused = lists if has_amounts or chosen else mostly(lists, lambda cell: not plain(cell).isalnum())
    for index in naming:
        if index in unused or (chosen and fields[index] == "formula"):
            headers[index] = KEPT + headers[index]
    for index in chosen[:1]:
        headers[index] = "formula" + " (wt%)" * bool(re.search(r"(?i)wt|weight|mass", headers[index]))
    return replace(grid, headers=headers)


def _listed(cell: Cell, system: MaterialSystem) -> list[str]:
    """The components in a cell that has several, and no amounts."""
    text = plain(cell)[:200]
    names = re.findall(r"[A-Z][a-z]?|." if text.isalpha() else r"[^\s,;/+'\"\[\]()-]+", text)
    return names if len(names) > 1 and {*names} <= {*system.components} else []


def _amounts(cell: Cell) -> list[str]:
    words = re.split(r"[\s;/]+|,\s+|-", plain(cell).strip("[]() "))
    words = words[0].split(",") if len(words) == 1 and words[0].count(",") > 1 else words
    return words if all(map(number_readings, words)) else []


def _joined_formula(names: Cell, amounts: Cell, system: MaterialSystem) -> str:
    """Zr Cu beside 60 40, as one formula. Lists that do not match are left to be refused."""
    listed, numbers = _listed(names, system) or [plain(names)], _amounts(amounts)
    terms = "; ".join(f"{name} {number}" for name, number in zip(listed, numbers, strict=False))
    return terms if len(listed) == len(numbers) else f"{names}: {amounts}".strip(": ")
