"""A campaign, for Python programs."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from agent.workspace import Workspace, read_shelf
from db.library import read_library
from db.sources import Source
from glasschem.errors import GlassloopError
from glasschem.slips import formula_doubts
from glasschem.systems import MaterialSystem
from lab_interface.tables.options import TableOptions

if TYPE_CHECKING:
    import pandas as pd

    from agent.standing.status import Status
    from lab_interface.books.report import ImportReport
    from surrogates.model import Surrogate

AnyPath = str | os.PathLike[str]


class Campaign:
    """A folder that holds `campaign.toml` and `campaign.db`. Every call reads both afresh."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @classmethod
    def create(
        cls,
        folder: AnyPath,
        elements: Sequence[str] | None = None,
        *,
        oxides: Sequence[str] | None = None,
        seed: int = 0,
        literature: "pd.DataFrame | AnyPath | Literal['bundled'] | None" = "bundled",
        **options: Any,
    ) -> Self:
        """Start a campaign on a shelf of `elements`, or of `oxides`.

        `literature` is the bundled table, or a table or file of your own, or None to start from nothing.
        `options` are those of `read_literature`.
        """
        if literature is None or (isinstance(literature, str) and literature == "bundled"):
            return cls(Workspace.create(folder, elements, oxides, seed, literature))
        source = _source(literature, read_shelf(elements, oxides)[0], options)
        return cls(Workspace.create(folder, elements, oxides, seed, source))

    @classmethod
    def open(cls, folder: AnyPath = ".") -> Self:
        return cls(Workspace.open(folder))

    @property
    def folder(self) -> Path:
        return self._workspace.folder

    def propose(self, n: int | None = None, pool: Sequence[str] | None = None) -> "pd.DataFrame":
        """Log and return the next batch. With a `pool` of formulas, choose among just those."""
        from agent.rounds import propose

        return propose(self._workspace, n, pool)

    def predict(
        self, formulas: str | Iterable[str], at: Mapping[str, float | str] | None = None
    ) -> "pd.DataFrame":
        """Predictions with 90% intervals, for any compositions, in or out of the space.

        `at` states conditions, such as `{"load": 5}`.
        """
        from agent.predicting import predictions

        return predictions(*self._asked(formulas, at), self._workspace.settings)

    def viscosity(
        self,
        formulas: str | Iterable[str],
        temperatures_k: float | Iterable[float],
        side: Literal["median", "low", "high"] = "median",
    ) -> "pd.DataFrame":
        """Of oxide glasses, in log10 of Pa·s: a row for each formula, and a column for each temperature.

        `side` may ask for an end of the 90% interval.
        """
        import pandas as pd

        sides, given = ("median", "low", "high"), temperatures_k
        asked_k = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if side not in sides or not all(
            isinstance(each, Real) and 250 <= float(each) <= 5000 for each in asked_k
        ):
            raise GlassloopError("Give temperatures from 250 to 5,000 K, and a side of median, low or high.")
        texts, surrogate = self._asked(formulas, None)
        values = surrogate.viscosity(surrogate.system.blends(texts), asked_k)[sides.index(side)]
        return pd.DataFrame(values, pd.Index(texts, name="formula"), asked_k)

    def chances(
        self,
        formulas: str | Iterable[str],
        diameters_mm: float | Iterable[float] | None = None,
        at: Mapping[str, float | str] | None = None,
    ) -> "pd.DataFrame":
        """The chance of an amorphous rod: a row for each formula, and a column for each diameter.

        The diameters are by default those of the lab's moulds. `at` states conditions, as for `predict`.
        """
        from agent.chances import moulds_of, read_diameters

        system = self._workspace.system
        diameters = read_diameters(
            moulds_of(self._workspace, system) if diameters_mm is None else diameters_mm, system
        )
        texts, surrogate = self._asked(formulas, at)
        log_notes(doubt for text in texts for doubt in formula_doubts(system, text))
        return surrogate.rod_chances(texts, diameters)

    def import_table(
        self, table: "AnyPath | pd.DataFrame", dry_run: bool = False, **options: Any
    ) -> "ImportReport":
        """Import results, all or nothing. `options` are those of `glassloop import`, such as `date_order`."""
        from lab_interface.tables.importing import import_table

        source = Path(table) if isinstance(table, str | os.PathLike) else table
        return import_table(self._workspace, source, TableOptions(**options), dry_run=dry_run)

    def undo_import(self, number: int | None = None, who: str = "", why: str = "") -> None:
        """Take back the last import, or the one whose report has this `number`, as corrections."""
        with self._workspace.log() as log:
            log.undo_import(number, who, why)

    def results(self) -> "pd.DataFrame":
        """The results as they stand after corrections, with a row for each specimen."""
        with self._workspace.log() as log:
            return log.results()

    def export(self, path: AnyPath, overwrite: bool = False) -> None:
        """Write every result to a CSV, TSV or xlsx file that imports again; or a write-up to an .eln."""
        from lab_interface.tables.exporting import export_table

        export_table(self._workspace, Path(path), overwrite=overwrite)

    def literature(self) -> "pd.DataFrame":
        """What its sources and rulings come to: a row for each composition."""
        return self._workspace.literature()

    def sources(self) -> "pd.DataFrame":
        """The literature's sources: `name`, `from`, `reports`, `sha256` and `notes`."""
        import pandas as pd

        with self._workspace.log() as log:
            rows = [
                {"name": one.name, "sha256": one.sha256, **one.about} for one in read_library(log).sources
            ]
        return pd.DataFrame(rows, columns=["name", "from", "reports", "sha256", "notes"])

    def add_literature(
        self, table: "AnyPath | pd.DataFrame", name: str | None = None, **options: Any
    ) -> None:
        """Add a source: a table, a file, another campaign's folder, or "bundled"."""
        from lab_interface.literature import sources

        log_notes(filter(None, [self._workspace.settings_fault]))
        log_notes(sources.add(self._workspace, table, name, TableOptions(**options)).about.get("notes", ()))

    def remove_literature(self, name: str) -> None:
        from lab_interface.literature import sources

        sources.remove(self._workspace, name)

    def update_literature(self) -> bool:
        """Move on to the newest bundled literature, and say if that was a change."""
        from lab_interface.literature import sources

        return bool(sources.update(self._workspace))

    def find_literature(self, query: str, within: float | None = None) -> "pd.DataFrame":
        """Every report of a formula and its neighbours, of some elements, or of a name or a reference."""
        from lab_interface.literature.finding import find

        return find(*self._workspace.library(), query, within).reports

    def strike(
        self, formula: str, name: str, value: float | str | None = None, *, who: str, why: str
    ) -> None:
        """Strike out a published value of a property or, with no `value`, all of them."""
        from lab_interface.literature import ruling

        ruling.rule(self._workspace, "strike", formula, name, value, who, why)

    def overrule(
        self, formula: str, name: str, value: float | str, *, who: str, why: str, confirm: bool = False
    ) -> None:
        """Put a value in the place of all that are published. One that looks implausible needs `confirm`."""
        from lab_interface.literature import ruling

        ruling.rule(self._workspace, "overrule", formula, name, value, who, why, confirm)

    def reproduce(self, round: int) -> "pd.DataFrame":
        """Choose an earlier batch again, from the log as it stood. `same` says if each row agrees."""
        from agent.rounds import reproduce

        return reproduce(self._workspace, round)

    def status(self) -> "Status":
        """The best so far, progress, what is waiting, and anything flagged."""
        from agent.standing.status import status

        return status(self._workspace)

    def _asked(
        self, formulas: str | Iterable[str], at: Mapping[str, float | str] | None
    ) -> tuple[list[str], "Surrogate"]:
        from agent.training import current_models
        from lab_interface.entry_text import read_conditions

        texts = [formulas] if isinstance(formulas, str) else list(formulas)
        self._workspace.system.parse_all(texts)  # before the models, which take a while
        conditions = read_conditions(at or {}, self._workspace.system.schema)
        return texts, current_models(self._workspace).at(conditions)

    def __repr__(self) -> str:
        return f"Campaign.open({str(self.folder)!r})"


def _source(given: "AnyPath | pd.DataFrame", system: MaterialSystem, options: Mapping[str, Any]) -> Source:
    from lab_interface.literature.sources import make_source

    source = make_source(given, system, options=TableOptions(**options))
    log_notes(source.about.get("notes", ()))
    return source


def log_notes(notes: Iterable[str]) -> None:
    """What a table's reading left out, as warnings, which Python prints unless told otherwise."""
    for note in notes:
        logging.getLogger("glassloop").warning("%s", note)
