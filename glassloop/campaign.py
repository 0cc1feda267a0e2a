"""A campaign, for Python programs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from agent.workspace import Workspace, read_shelf

if TYPE_CHECKING:
    import pandas as pd

    from agent.standing.status import Status
    from lab_interface.books.report import ImportReport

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
    ) -> Self:
        """Start a campaign on a shelf of `elements`, or of `oxides`.

        `literature` is the bundled table, or a table or file of your own, or None to start from nothing.
        """
        if literature is None or (isinstance(literature, str) and literature == "bundled"):
            return cls(Workspace.create(folder, elements, oxides, seed, literature))
        from lab_interface.literature_file import read_literature

        system = read_shelf(elements, oxides)[0]
        table = Path(literature) if isinstance(literature, str | os.PathLike) else literature
        if isinstance(table, Path) or not set(table) <= set(system.literature()):
            table = read_literature(table, system)
        return cls(Workspace.create(folder, elements, oxides, seed, table))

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
        from agent.training import current_models
        from lab_interface.entry_text import read_conditions

        texts = [formulas] if isinstance(formulas, str) else list(formulas)
        self._workspace.system.parse_all(texts)  # before the models, which take a while
        conditions = read_conditions(at or {}, self._workspace.system.schema)
        return current_models(self._workspace).at(conditions).predict_written(texts)

    def import_table(
        self, table: "AnyPath | pd.DataFrame", dry_run: bool = False, **options: Any
    ) -> "ImportReport":
        """Import results, all or nothing. `options` are those of `glassloop import`, such as `date_order`."""
        from lab_interface.tables.importing import import_table
        from lab_interface.tables.options import TableOptions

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
        """Write every result to a CSV, TSV or xlsx file that imports again with nothing lost."""
        from lab_interface.tables.exporting import export_table

        export_table(self._workspace, Path(path), overwrite=overwrite)

    def update_literature(self) -> bool:
        """Move on to the newest bundled literature, and say if that was a change."""
        with self._workspace.log() as log:
            return log.update_literature()

    def status(self) -> "Status":
        """The best so far, progress, what is waiting, and anything flagged."""
        from agent.standing.status import status

        return status(self._workspace)

    def __repr__(self) -> str:
        return f"Campaign.open({str(self.folder)!r})"
