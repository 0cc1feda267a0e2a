"""A campaign's literature as tables: each report, and what they come to together."""

import io
from functools import lru_cache

import pandas as pd

from db.library import Library
from db.sources import Source
from glasschem.cache import cached
from glasschem.errors import GlassloopError, shown
from glasschem.literature import bundled
from glasschem.literature.amended import Literature
from glasschem.literature.declared import as_declared, is_bare
from glasschem.literature.merging import merged, together
from glasschem.literature.reports import checked_reports, other_columns
from glasschem.literature.rulings import Ruling, concerned, ruled
from glasschem.schema.headers import find
from glasschem.systems import MaterialSystem


def source_of(
    table: pd.DataFrame,
    system: MaterialSystem,
    name: str,
    origin: str,
    notes: list[str] | None = None,
    temperature_unit: str | None = None,
) -> Source:
    reports = checked_reports(table, system)
    text = reports.dropna(axis=1, how="all").to_csv(index=False, lineterminator="\n", float_format="%.10g")
    about = {"from": origin, "reports": len(reports), "notes": notes or []}
    if others := other_columns(reports, system):
        about |= {"other_columns": others, "temperature_unit": temperature_unit}
    return Source.of(name, text, about)


def unused_temperatures(library: Library, system: MaterialSystem) -> list[str]:
    """Columns that have been declared as temperatures since their source was added, and state no unit."""
    return [
        f"In the source {one.name}, {shown(header)} has no unit, so it is not used. Remove the source, and "
        "add it again with --temperature-unit K or C."
        for one in library.sources
        for header in one.about.get("other_columns", ())
        if not one.about["temperature_unit"] and (found := find(header, system.schema)) and is_bare(found)
    ]


def literature_of(library: Library, system: MaterialSystem) -> pd.DataFrame:
    """A row for each composition."""
    return literature_in(library, system).table(system)


def literature_in(library: Library, system: MaterialSystem) -> Literature:
    """What the models learn from."""
    editions = [source.edition(system) for source in library.sources]
    edition = editions[0] if editions else None
    if edition is not None and len(editions) == 1 and not library.rulings:
        return Literature(edition)

    def merge() -> Literature:
        reports, rulings = reports_in(library, system), rulings_in(library)
        if edition is not None:
            changed = reports["formula"][(reports["origin"] > 0) | concerned(reports, rulings, system)]
            reports = reports[reports["formula"].isin(changed)].reset_index(drop=True)
        reports = ruled(reports, rulings, system)
        replaced = () if edition is None else tuple(reports["formula"].unique())
        return Literature(edition, merged(reports, system), replaced)

    inputs = library.sources, library.rulings, system.name, system.schema.key
    return cached("merged", merge, *inputs, on_disk=bool(editions))


def reports_in(library: Library, system: MaterialSystem) -> pd.DataFrame:
    """As they were published. `origin` is the place of each one's source."""
    return _reports(library.sources, system)


def rulings_in(library: Library) -> list[Ruling]:
    return [Ruling(*each) for each in library.rulings]


def class_rulings(library: Library) -> list[tuple[str, str, bool]]:
    """What people have ruled to be a "glass" or "bulk", or not to be, in order."""
    return [(each.formula, *verdict) for each in rulings_in(library) if (verdict := each.verdict())]


@lru_cache(maxsize=1)
def _reports(sources: tuple[Source, ...], system: MaterialSystem) -> pd.DataFrame:
    return together([_read(source, system) for source in sources], system)


def _read(source: Source, system: MaterialSystem) -> pd.DataFrame:
    if (edition := source.edition(system)) is not None:
        return bundled.reports(system, edition).drop(columns="n_reports", errors="ignore")
    if source.text is None:
        raise GlassloopError(
            f"The source '{source.name}' comes with a newer release of glassloop. Upgrade to that."
        )
    kinds = {"formula": str, "name": "string", "source": "string"}
    table = pd.read_csv(io.StringIO(source.text), dtype=kinds, keep_default_na=False, na_values=[""])
    return as_declared(table, system, source.about.get("temperature_unit", ""))
