"""`glassloop validate`: how well the models predict what they have not seen."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from glasschem.errors import GlassloopError
from glasschem.schema.schema import Schema
from glassloop.cli.common import print_json, print_table, progress
from glassloop.cli.plotting import save_plots
from glassloop.cli.study_options import Subject, oxide_option, study_options

if TYPE_CHECKING:
    import pandas as pd


@click.command()
@click.option("--literature", is_flag=True, help="In a campaign: judge its literature, not its own results.")
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="NAME",
    help="A column, such as tg_k, or screen; may be repeated. For a table from `sites`, its column.",
)
@click.option("--group", metavar="COLUMN", help="For a table from `sites`: rows that must share a fold.")
@click.option("--folds", default=5, show_default=True, type=click.IntRange(2, 50), help="How many folds.")
@oxide_option
@study_options(plot="validation.html")
def validate(
    literature: bool,
    targets: tuple[str, ...],
    group: str | None,
    folds: int,
    folder: Path,
    table: Path | None,
    oxide: bool,
    dask: str | None,
    plot: Path,
    as_json: bool,
) -> None:
    """Cross-validate on a campaign's results, a table, or the literature.

    \b
    glassloop validate --target dmax_mm
    glassloop validate --table sites.csv --target energy_ev --group file
    """
    subject = Subject.at(folder, oxide)
    schema = subject.settings.system.schema
    known = (*schema.predicted, "screen")
    if table and len(targets) == 1 and (group or targets[0] not in known):
        _validate_features(table, targets[0], group, folds, plot, as_json)
        return
    if group or set(targets) - set(known):
        raise GlassloopError(
            f"--target takes {', '.join(known)}. Any other, and --group, need a --table from `sites`."
        )
    with progress() as say:
        say("Loading the models")
        import pandas as pd

        from agent.studies.cross_validation import folds_of_results, folds_of_table
        from flows.studies import run_jobs
        from lab_interface.plots.studies import validation_panels
        from surrogates.validation import is_by_publication, predict_fold, scores

        if subject.workspace and not literature and not table:
            judged = "this campaign's log (--literature judges its literature)"
            jobs = folds_of_results(subject.workspace, targets, folds)
        else:
            judged, rows = (
                (table.name, subject.read(table)) if table else ("the literature", subject.literature)
            )
            jobs = folds_of_table(rows, subject.settings, targets, folds, judged)
        predictions = pd.concat(run_jobs("Folds", predict_fold, jobs, dask, say), ignore_index=True)
    if as_json:
        print_json(scores(predictions))
    else:
        cited = jobs[0].evidence is None and is_by_publication(jobs[0].literature, jobs[0].system)
        groups = "publications" if cited else "sets of components"
        click.echo(f"Cross-validation on {judged}. Grouped folds hold out whole {groups}.\n")
        _show(scores(predictions), schema)
    plots = [(one.figure, [one.title, one.caption]) for one in validation_panels(predictions, schema)]
    save_plots(plot, f"Cross-validation on {judged}", plots)


def _show(scores: "pd.DataFrame", schema: Schema) -> None:
    from surrogates.validation import CHANCES

    names = (
        CHANCES | {name: each.title() for name, each in schema.properties.items()} | {"dmax_mm": "ln Dmax"}
    )
    styles = {
        "r2": "{:.2f}",
        "mae": "{:.3g}",
        "relative": "{:.1%}",
        "covered": "{:.0%}",
        "auc": "{:.2f}",
        "brier": "{:.3f}",
    }
    cells = [scores[name].map(style.format, na_action="ignore").fillna("") for name, style in styles.items()]
    print_table(
        ["Predicting", "Folds", "Rows", "R²", "MAE", "As a share", "In 90% interval", "AUC", "Brier"],
        zip(scores["target"].map(names), scores["split"], scores["n"], *cells, strict=True),
    )


def _validate_features(
    table: Path, target: str, group: str | None, folds: int, plot: Path, as_json: bool
) -> None:
    from lab_interface.plots.studies import table_parity
    from lab_interface.tables.reading import read_grid
    from papers.sites.table_validation import validate_table

    with progress() as say:
        say(f"Fitting {folds} folds")
        validation = validate_table(read_grid(table), target, group, folds)
    scores = validation.scores()
    if as_json:
        print_json(scores)
    else:
        cells = [
            target,
            scores["n"],
            *(f"{scores[name]:.3g}" for name in ("r2", "mae", "rmse", "baseline_mae")),
        ]
        print_table(["Predicting", "Rows", "R²", "MAE", "RMSE", "MAE of the mean"], [cells])
    save_plots(plot, f"Cross-validation on {table.name}", [table_parity(validation.predictions, target)])
