"""A campaign's literature as tables: each report, and what they come to together."""

import io
from functools import lru_cache

import pandas as pd

from db.library import Library
from db.sources import Source
from glasschem.errors import GlassloopError
from glasschem.literature import bundled
from glasschem.literature.declared import as_declared
from glasschem.literature.merging import merged, together
from glasschem.literature.reports import checked_reports
from glasschem.literature.rulings import Ruling, ruled
from glasschem.systems import MaterialSystem


def source_of(
    table: pd.DataFrame, system: MaterialSystem, name: str, origin: str, notes: list[str] | None = None
) -> Source:
    reports = checked_reports(table, system)
    text = reports.dropna(axis=1, how="all").to_csv(index=False, lineterminator="\n", float_format="%.10g")
    return Source.of(name, text, {"from": origin, "reports": len(reports), "notes": notes or []})


def literature_of(library: Library, system: MaterialSystem) -> pd.DataFrame:
    """What the models learn from: a row for each composition."""
    return _merged(library.sources, library.rulings, system).copy()


def reports_in(library: Library, system: MaterialSystem) -> pd.DataFrame:
    """As they were published. `origin` is the place of each one's source."""
    return _reports(library.sources, system)


def rulings_in(library: Library) -> list[Ruling]:
    return [Ruling(*each) for each in library.rulings]


def class_rulings(library: Library) -> list[tuple[str, str, bool]]:
    """What people have ruled to be a "glass" or "bulk", or not to be, in order."""
    return [(each.formula, *verdict) for each in rulings_in(library) if (verdict := each.verdict())]


@lru_cache(maxsize=2)
def _merged(sources: tuple[Source, ...], rulings: tuple[tuple, ...], system: MaterialSystem) -> pd.DataFrame:
    return merged(ruled(_reports(sources, system), [Ruling(*each) for each in rulings], system), system)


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
    return as_declared(table, system)
