"""A public table in the words that the reader knows, and the properties that it needs declared."""

import io
from typing import Any

import pandas as pd

from glasschem.errors import GlassloopError
from glasschem.schema.headers import find
from glasschem.schema.schema import Schema
from glasschem.schema.units import conversions, unit_name
from glasschem.systems import ALLOY, MaterialSystem
from lab_interface.literature.catalogue import PublicTable
from lab_interface.tables.sheets import Upload


def prepared(
    table: PublicTable, file: Upload, system: MaterialSystem
) -> tuple[Upload, dict[str, Any], list[str]]:
    """The table to read, the settings that declare what the campaign lacks of it, and notes."""
    if system.name != table.system:
        raise GlassloopError(
            f"{table.name} is a table of {table.system}s, and this campaign is of {system.plural}."
        )
    if not table.read:
        return file, {}, []
    published = pd.read_csv(io.BytesIO(file.data), dtype=str).rename(columns=str.strip)
    headers, names = dict(table.read), []
    settings: dict[str, Any] = {"properties": {}, "conditions": {}}
    for section, declarations in (("properties", table.properties), ("conditions", table.conditions)):
        for usual, entry in declarations.items():
            keys = dict(entry)
            column, (name, is_new) = keys.pop("column"), _name_in(system.schema, usual, keys)
            headers[column] = f"{name} ({keys['unit']})" if "unit" in keys else name
            if section == "properties":
                names.append(name)
            if is_new:
                keys = keys if name == usual else {key: keys[key] for key in keys if key != "label"}
                settings[section][name] = keys | ({"affects": names} if section == "conditions" else {})
    rows, notes = (
        published[[one for one in published if one in headers or one in ALLOY.components]],
        list[str](),
    )
    rows = rows.rename(columns=headers)
    if table.name == "mdf":
        rows, notes = _with_mdf_classes(rows, published)
    if declared := [*settings["properties"], *settings["conditions"]]:
        notes.append(f"Declared in the settings: {', '.join(declared)}.")
    return Upload(file.name, rows.to_csv(index=False).encode()), settings, notes


def _name_in(schema: Schema, name: str, keys: dict[str, Any]) -> tuple[str, bool]:
    """The campaign's own name for it, if it has it in a unit that fits; and whether it is new."""
    matches = (find(word, schema) for word in (name, keys.get("label", name)))
    item = next((one.item for one in matches if one and not one.item.retired), None)
    if item and unit_name(keys.get("unit", "")) not in conversions(item.unit):
        return _name_in(schema, f"published_{name}", {"unit": keys.get("unit", "")})
    return (item.name, False) if item else (name, True)


def _with_mdf_classes(rows: pd.DataFrame, published: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Its AM, AC and CR are of a specimen, and say something of the alloy only with how that was made."""
    made = published["Casting"].fillna("") + " " + published["Type"].fillna("")
    found = published["Is_Amorphous?"].fillna("")
    is_glass, is_cast = (
        found.str.contains("AM"),
        made.str.contains("Cast|Rod|Wedge|Bulk|Plate") & ~made.str.contains("Spinning"),
    )
    failed = found.str.contains("AC|CR") & ~is_glass
    thickness_mm = pd.to_numeric(published["Zmax_[mm]"], errors="coerce")
    as_rod_mm = (thickness_mm * ALLOY.schema.processes["wedge"].rod_per_size).round(2).dropna().astype(str)
    rows = rows.fillna({"Dmax (mm)": as_rod_mm})
    rows["class"] = pd.Series("", rows.index).mask(is_glass, "AM").mask(failed & ~is_cast, "CR")
    rows["bulk"] = pd.Series("", rows.index).mask(failed & is_cast & rows["Dmax (mm)"].isna(), "no")
    not_melted = made.str.contains("Deposition|Mechanical|Film|Powder")
    notes = [
        f"{not_melted.sum():,} rows are of films or powders. They were not cooled from a melt, "
        "so are not used.",
        "A critical thickness counts as the diameter of a rod that would cool as fast.",
    ]
    return rows.mask(not_melted, axis=0), notes
