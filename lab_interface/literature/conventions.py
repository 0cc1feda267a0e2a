"""What a compilation leaves unsaid: which diameters are placeholders, and the unit of its temperatures."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from glasschem.display import ZERO_CELSIUS_K
from glasschem.errors import GlassloopError
from glasschem.schema.numbers import read_number
from glasschem.schema.spelling import Cell
from glasschem.schema.units import unit_name
from glasschem.systems import MaterialSystem
from lab_interface.entries.celsius import published_values
from lab_interface.tables.columns import Column
from lab_interface.tables.rows import RowReader

# No placeholder for a ribbon is wider than this. It is one if this share of the diameters have it.
_WIDEST_PLACEHOLDER_MM, _REPEATED, _LEAST_REPEATS = 0.25, 0.1, 3
# A unit is settled if, of at least this many values near published ones, this share are within this of them.
_LEAST_COMPARED, _AGREEING, _CLOSE_K = 5, 0.8, 110
_MOST_COMPARED, _NEAR = 300, 15


def clear_placeholders(reader: RowReader, classes: dict[int, dict[str, int]], worded: set[int]) -> list[int]:
    """Blank each placeholder, and add the class that it stands for. Returns their rows.

    0 marks a crystal. A nominal thickness marks a ribbon, as does any beside the class ribbon or crystal,
    which the `worded` rows have.
    """
    cleared = []
    for column in (column for column in reader.columns if column.field == "dmax_mm"):
        sizes = _numbers({n: row[column.index] for n, row in reader.layout.body.items()}, "mm", column.unit)
        counts = Counter(sizes.values())
        nominal = {
            size
            for size, count in counts.items()
            if 0 < size <= _WIDEST_PLACEHOLDER_MM
            and (
                (count >= _LEAST_REPEATS and count >= _REPEATED * len(sizes)) or (0 in counts and not worded)
            )
        }
        for number, size in sizes.items():
            stated = classes.get(number, {})
            if size == 0 or (stated.get("bulk") == 0 if number in worded else size in nominal):
                reader.layout.body[number][column.index] = ""
                implied = {"glass": int(size > 0), "bulk": 0} if not _is_described(reader, number) else {}
                classes[number] = stated if stated.get("bulk") else implied | stated
                cleared.append(number)
    return cleared


def _is_described(reader: RowReader, number: int) -> bool:
    """Whether the row has a structure, beside which a Dmax of 0 only says that no rod was made."""
    row = reader.layout.body[number]
    return any(one.field == "structure" and row[one.index] != "" for one in reader.columns)


def settle_temperatures(reader: RowReader) -> list[str]:
    """Give those with no unit the one in which they plainly agree with the bundled ones, and say so."""
    system = reader.system.built_in
    bare = [
        c
        for c in reader.columns
        if c.item and c.item.is_temperature and not c.unit and c.field in system.properties
    ]
    differences = np.concatenate([[], *(_beside_published(reader, column, system) for column in bare)])
    for unit, offset in (("K", 0), ("°C", ZERO_CELSIUS_K)):
        if len(differences) >= _LEAST_COMPARED and np.mean(abs(differences + offset) < _CLOSE_K) >= _AGREEING:
            reader.columns = [replace(c, unit=unit_name(unit)) if c in bare else c for c in reader.columns]
            return [f"The temperatures state no unit. They agree with the bundled ones as {unit}."]
    return []


def _beside_published(reader: RowReader, column: Column, system: MaterialSystem) -> np.ndarray:
    given = _numbers({n: row[column.index] for n, row in reader.layout.body.items()}, "", None)
    formulas = {}
    for number in list(given)[:: 1 + len(given) // _MOST_COMPARED]:
        with suppress(GlassloopError):
            if formula := reader.read_formula(number, reader.layout.body[number]):
                formulas[number] = formula
    if not formulas:
        return np.zeros(0)
    known, values = published_values(system, column.field or "")
    distances, rows = (each[:, 0] for each in system.blends(formulas.values()).neighbours(known, 1))
    return (np.array([given[number] for number in formulas]) - values[rows])[distances <= _NEAR]


def _numbers(cells: Mapping[int, Cell], unit: str, given_in: str | None) -> dict[int, float]:
    numbers = {}
    for number, cell in cells.items():
        with suppress(GlassloopError):
            numbers[number] = read_number(cell, unit, given_in, 5000 if not unit else 100)
    return numbers
