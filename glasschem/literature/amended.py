"""A literature as a bundled edition and the few rows in which it differs, which is quick to tell apart."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from glasschem.literature import bundled
from glasschem.systems import MaterialSystem


@dataclass(frozen=True, eq=False)
class Literature:
    """The `rows` take the place of the edition's own for the formulas that are `replaced`."""

    # With none, the rows are all that there is.
    edition: int | None
    rows: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"formula": pd.Series(dtype=str)}))
    replaced: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[object, ...]:
        return self.edition, self.rows, self.replaced

    def table(self, system: MaterialSystem) -> pd.DataFrame:
        """A row for each composition, in the edition's order."""
        if self.edition is None:
            return self.rows.copy()
        table, formulas = bundled.literature(system, self.edition), self.rows["formula"]
        if not self.replaced:
            return table
        places = pd.Index(table["formula"]).get_indexer(formulas)
        rows = self.rows.set_axis(np.where((places < 0) | formulas.duplicated(), len(table), places))
        both = pd.concat([table[~table["formula"].isin(self.replaced)], rows])
        return both.sort_index(kind="stable", ignore_index=True)
