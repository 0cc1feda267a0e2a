"""`glassloop explain`: why the models predict what they do."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from glassloop.cli.common import at_option, folder_option, json_option, print_json, print_table, progress
from glassloop.cli.plotting import plot_option
from lab_interface.reports.pages import write_page

if TYPE_CHECKING:
    from surrogates.explain.explanation import Explanation


@click.command()
@folder_option
@click.argument("formula")
@click.option(
    "--property",
    "name",
    metavar="NAME",
    help="What to explain, such as tg_k (default: the campaign's aim, or else Dmax or an oxide's Tg).",
)
@plot_option("Where to save the plots (default: explain-FORMULA.html; with --json, nowhere).")
@at_option
@json_option
def explain(
    folder: Path, formula: str, name: str | None, at: dict[str, str], plot: Path | None, as_json: bool
) -> None:
    """Show why a prediction is what it is. Outside a campaign it uses the literature alone.

    \b
    glassloop explain Zr55Cu30Al10Ni5
    """
    from agent.workspace import Workspace
    from glasschem.slips import formula_doubts
    from glasschem.systems import system_of
    from lab_interface.entries.entry_text import read_conditions

    workspace = Workspace.find(folder)
    system = workspace.system if workspace else system_of(formula)
    composition = system.parse(formula)
    for doubt in formula_doubts(system, formula):
        click.echo(doubt, err=True)
    conditions = read_conditions(at, system.schema)
    with progress() as say:
        from agent.training import current_models
        from lab_interface.plots.explain import explanation_panels
        from lab_interface.reports.analyses import explanation_of
        from lab_interface.reports.report import explanation_html
        from surrogates.model import models_of

        surrogate = current_models(workspace, say) if workspace else models_of(system, progress=say)
        explanation = explanation_of(workspace, surrogate.at(conditions), formula, name)
        summary = explanation.summary()
    if as_json:
        print_json(summary)
    else:
        _show(explanation)
    if plot or not as_json:
        page = explanation_html(system, explanation, explanation_panels(explanation))
        plot = write_page(page, plot or f"explain-{system.format(composition)[:100]}.html")
        click.echo(f"\nThe plots are in {plot}", err=as_json)


def _show(explanation: "Explanation") -> None:
    import pandas as pd

    from glassloop.cli.showing import show_predictions
    from lab_interface.plots.explain import effect_text, start_text
    from lab_interface.plots.labels import prediction_text

    system, outputs, effects = explanation.surrogate.system, explanation.outputs, explanation.shap[0]
    show_predictions(pd.DataFrame([explanation.prediction | {"nearest": ""}]), explanation.surrogate)
    if len(effects):
        reached = prediction_text(explanation.prediction, explanation.item)
        click.echo(f"\nSHAP values, from {start_text(explanation)} to {reached}:\n")
        print_table(
            [system.component_noun.capitalize(), system.shown_unit, "Peers", "Effect", *outputs[1:]],
            [
                [row["component"], f"{row['amount']:.3g}", "{peers_least:.0f}-{peers_most:.0f}".format(**row)]
                + [effect_text(row[name], name, explanation.item) for name in outputs]
                for row in effects.to_dict("records")
            ],
        )
    if len(explanation.crystals):
        click.echo("\nThe crystals most likely to form, as calculated:\n")
        print_table(
            ["Crystal", "Driving force (kJ/mol)", "Away (at%)", "Share at equilibrium (%)"],
            [
                [row.crystal, f"{row.driving_force_kj_mol:.1f}", f"{row.distance:.0f}", f"{row.share:.0f}"]
                for row in explanation.crystals.itertuples()
            ],
        )
    if len(explanation.nearest):
        click.echo(f"\nThe nearest known {system.plural}, as measured:\n")
        print_table(
            [
                "Formula",
                f"Away ({system.unit})",
                "Outcome",
                *(system.schema[name].title() for name in explanation.measured),
                *["Source"] * system.cites,
            ],
            [
                [system.shown(row["formula"]), f"{row['distance']:.1f}", row["outcome"]]
                + [
                    f"{system.schema[name].shown(row[name]):.4g}" if pd.notna(row[name]) else ""
                    for name in explanation.measured
                ]
                + [row["source"]] * system.cites
                for row in explanation.nearest.to_dict("records")
            ],
        )
