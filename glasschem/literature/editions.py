"""The bundled files, and the compositions in them. Each takes seconds to read, so is cached."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.cache import cached
from glasschem.elements import DATA
from glasschem.systems import MaterialSystem

# Fewer formulas than this are quicker to read than to look up.
_MANY = 20_000


def stored(system: MaterialSystem, edition: int) -> pd.DataFrame:
    files = list(system.editions)[: edition % len(system.editions) + 1]
    return cached("reports", lambda: _with_sources(_read(files)), files, on_disk=files[-1].endswith(".xz"))


def blends_of(formulas: pd.Series | pd.Index | Sequence[str], system: MaterialSystem) -> Blends:
    """As `system.blends`, and far quicker for a large literature that is mostly the bundled one."""
    if len(formulas) < _MANY:
        return system.blends(formulas)
    (known, blends), asked = _bundled_blends(system.built_in), np.asarray(formulas, object)
    rows = known.get_indexer(pd.Index(asked, dtype=object))
    if (new := rows < 0).any():
        blends, rows[new] = blends.join(system.blends(asked[new])), len(known) + np.arange(new.sum())
    return blends[rows]


@lru_cache(maxsize=2)
def _bundled_blends(system: MaterialSystem) -> tuple[pd.Index, Blends]:
    """The newest edition's distinct formulas, and their compositions."""
    distinct = pd.Index(pd.unique(np.asarray(stored(system, -1)["formula"], object)), dtype=object)
    return distinct, cached("blends", lambda: system.blends(distinct), system.name, on_disk=True)


def _read(files: list[str]) -> pd.DataFrame:
    """A file with a column `report` adds values to those rows of the edition before, and rows of its own."""
    table = pd.read_csv(DATA / files[-1], dtype={"name": "string", "source": "string"})
    if "report" not in table:
        return table
    earlier, added = _read(files[:-1]), table.dropna(subset="report").astype({"report": int})
    added = added.set_index("report").dropna(axis=1, how="all")
    filled = earlier.assign(**{name: added[name] for name in added if name not in earlier}).fillna(added)
    both = pd.concat([filled, table[table.pop("report").isna()].astype({"year": int})])
    return both.sort_values("year", kind="stable", ignore_index=True)


def _with_sources(table: pd.DataFrame) -> pd.DataFrame:
    if "author" not in table:
        return table
    # Each reference is held once, however many reports it has.
    which, sources = pd.factorize(table["author"] + " " + table["year"].astype(str), use_na_sentinel=False)
    return table.assign(source=sources.take(which))
