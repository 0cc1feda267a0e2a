"""A campaign, for Python programs."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from html import escape
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from agent.settings.editing import configured
from agent.settings.model import Settings, parse_settings
from agent.settings.starting import starting_text
from agent.workspace import Workspace
from db.library import read_library
from db.sources import Source
from glasschem.errors import GlassloopError
from glasschem.slips import formula_doubts
from glasschem.systems import MaterialSystem
from glassloop.notebook import Analysis
from lab_interface.tables.options import TableOptions

if TYPE_CHECKING:
    import pandas as pd
    from botorch.models.model import Model

    from agent.standing.status import Status
    from lab_interface.books.report import ImportReport
    from surrogates.model import Surrogate

    Formulas: TypeAlias = str | Iterable[str] | pd.DataFrame

AnyPath = str | os.PathLike[str]
Conditions = Mapping[str, float | str]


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
        template: str | None = None,
        literature: "pd.DataFrame | AnyPath | Literal['bundled'] | None" = "bundled",
        **settings: Any,
    ) -> Self:
        """Start a campaign on a shelf of `elements` or of `oxides`, or from a `template`.

        `literature` is the bundled table, or a table or file of your own, or None to start from nothing.
        `settings` are as for `configure`. For a table of your own, they may include the options of
        `read_literature`.
        """
        is_own = literature is not None and not (isinstance(literature, str) and literature == "bundled")
        options = {one.name: settings.pop(one.name) for one in fields(TableOptions) if one.name in settings}
        if not is_own and (idle := [name for name, value in options.items() if value]):
            raise GlassloopError(f"{idle[0]} says how to read a literature of your own, but none was given.")
        text = starting_text(elements, oxides, template, settings)
        if not is_own:
            return cls(Workspace.start(folder, text, literature))
        source = _source(literature, parse_settings(text).system, options)
        return cls(Workspace.start(folder, configured(text, source.about.get("declares", {})), source))

    @classmethod
    def open(cls, folder: AnyPath = ".") -> Self:
        """Open the campaign in this folder."""
        return cls(Workspace.open(folder))

    @property
    def folder(self) -> Path:
        return self._workspace.folder

    @property
    def settings(self) -> Settings:
        """As the file has them now, such as `settings.space.elements`. `configure` changes them."""
        return Settings.model_validate(self._workspace.settings.model_dump(exclude_unset=True))

    def configure(self, **settings: Any) -> None:
        """Change some settings, if they can all hold. The file keeps its comments.

        Name a setting by itself, as in `batch_size=4` or `moulds_mm=[3, 5]`, or in its section, as in
        `units={"temperature": "C"}`. None puts back the default. A table such as `limits` or `ranges` changes
        only in the names that you give, but aims replace all the old aims.
        """
        self._workspace.configure(settings)

    def propose(self, n: int | None = None, pool: "Formulas | None" = None) -> "pd.DataFrame":
        """Log and return the next batch. With a `pool` of formulas, choose among just those."""
        from agent.rounds import propose

        return propose(self._workspace, n, None if pool is None else self._formulas(pool))

    def predict(self, formulas: "Formulas", at: Conditions | None = None) -> "pd.DataFrame":
        """Predictions with 90% intervals, for any compositions, in or out of the space.

        `formulas` may be a DataFrame with a row for each, and a column of formulas or one for each component.
        `at` states conditions, such as `{"load": 5}`.
        """
        from agent.predicting import predictions

        table = predictions(*self._asked(formulas, at), self._workspace.settings)
        return table.set_axis(formulas.index) if isinstance(formulas, type(table)) else table

    def model(self, column: str, at: Conditions | None = None) -> "Model":
        """The BoTorch model of one column, in the column's own unit.

        It takes fractions, which add up to 1, in the order of the shelf: see `fractions`. It has no
        gradients, so use it to choose among candidates. Its Dmax is under 1 mm for an alloy that is not bulk.
        """
        from surrogates.column import column_model

        return column_model(self._asked([], at)[1], column, self._workspace.settings.components)

    def fractions(self, formulas: "Formulas") -> "pd.DataFrame":
        """The inputs of `model`: a row for each formula, and a column for each component of the shelf."""
        import pandas as pd

        texts, settings = self._formulas(formulas), self._workspace.settings
        blends, shelf = settings.system.blends(texts), list(settings.components)
        if lacking := [name for name in blends.present if name not in shelf]:
            raise GlassloopError(f"The shelf lacks {', '.join(lacking)}.")
        return pd.DataFrame(blends.over(shelf), pd.Index(texts, name="formula"), shelf)

    def explain(self, formula: str, column: str | None = None, at: Conditions | None = None) -> Analysis:
        """Why a prediction is what it is: by default, that of the first aim.

        The tables are `prediction`, `shap`, `nearest` and, for an alloy, `crystals`.
        """
        import pandas as pd

        from lab_interface.plots.explain import explanation_panels
        from lab_interface.reports.analyses import explanation_of

        found = explanation_of(self._workspace, self._asked([formula], at)[1], formula, column)
        tables = {
            "prediction": pd.DataFrame([found.prediction]),
            "shap": found.shap[0],
            "nearest": found.nearest,
        }
        return Analysis(
            explanation_panels(found),
            **tables,
            **({"crystals": found.crystals} if len(found.crystals) else {}),
        )

    def map(
        self, corners: Sequence[str], column: str | None = None, at: Conditions | None = None
    ) -> Analysis:
        """Maps of a prediction over a ternary section, whose `corners` are components or formulas."""
        from lab_interface.reports.analyses import map_of, read_corners

        read_corners(corners, self._workspace.system)  # before the models, which take a while
        return Analysis(map_of(self._workspace, self._asked([], at)[1], corners, column))

    def plots(self) -> Analysis:
        """The overview's figures: progress, trade-offs, and predictions beside what was then measured."""
        from lab_interface.reports.report import plots_of

        return Analysis(plots_of(self._workspace, self.status()))

    def validate(
        self, targets: str | Sequence[str] = (), folds: int = 5, literature: bool = False
    ) -> Analysis:
        """Cross-validate on this campaign's results, or on its `literature`.

        `targets` are columns, or "screen". The tables are `scores` and `predictions`.
        """
        import pandas as pd

        from agent.studies.cross_validation import folds_of_results, folds_of_table
        from lab_interface.plots.studies import validation_panels
        from surrogates.validation import predict_fold, scores

        workspace, targets = self._workspace, [targets] if isinstance(targets, str) else targets
        jobs = (
            folds_of_table(workspace.literature(), workspace.settings, targets, folds, "the literature")
            if literature
            else folds_of_results(workspace, targets, folds)
        )
        predictions = pd.concat([predict_fold(job) for job in jobs], ignore_index=True)
        panels = validation_panels(predictions, workspace.system.schema)
        return Analysis(panels, scores=scores(predictions), predictions=predictions)

    def viscosity(
        self,
        formulas: "Formulas",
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
        formulas: "Formulas",
        diameters_mm: float | Iterable[float] | None = None,
        at: Conditions | None = None,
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
        """Add a source: a table, a file, another campaign's folder, "bundled", or a public table's name."""
        from lab_interface.literature import sources

        _show_terms(table)
        log_notes(filter(None, [self._workspace.settings_fault]))
        log_notes(sources.add(self._workspace, table, name, TableOptions(**options)).about.get("notes", ()))

    def remove_literature(self, name: str) -> None:
        """Take a source out of the literature. The log keeps its copy."""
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
        """Replace a glass's published values of a property. An implausible value needs `confirm`."""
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

    def _asked(self, formulas: "Formulas", at: Conditions | None) -> tuple[list[str], "Surrogate"]:
        from agent.training import current_models
        from lab_interface.entries.entry_text import read_conditions

        texts = self._formulas(formulas)  # before the models, which take a while
        conditions = read_conditions(at or {}, self._workspace.system.schema)
        return texts, current_models(self._workspace).at(conditions)

    def _formulas(self, given: "Formulas") -> list[str]:
        from lab_interface.tables.reading import formulas_given

        system = self._workspace.system
        system.parse_all(texts := formulas_given(given, system))
        return texts

    def _repr_html_(self) -> str:
        shelf = ", ".join(self._workspace.settings.components)
        return (
            f"<p>The campaign <b>{escape(self.folder.name)}</b>, on {shelf}</p>{self.status()._repr_html_()}"
        )

    def __repr__(self) -> str:
        return f"Campaign.open({str(self.folder)!r})"


def _source(given: "AnyPath | pd.DataFrame", system: MaterialSystem, options: Mapping[str, Any]) -> Source:
    from lab_interface.literature.sources import make_source

    _show_terms(given)
    source = make_source(given, system, options=TableOptions(**options))
    log_notes(source.about.get("notes", ()))
    return source


def _show_terms(given: object) -> None:
    from lab_interface.literature.catalogue import table_named

    if table := table_named(given):
        log_notes([table.terms])


def log_notes(notes: Iterable[str]) -> None:
    """What a table's reading left out, as warnings, which Python prints unless told otherwise."""
    for note in notes:
        logging.getLogger("glassloop").warning("%s", note)
