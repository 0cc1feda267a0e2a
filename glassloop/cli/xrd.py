"""`glassloop xrd`: judge diffraction scans, in a campaign or outside one."""

from pathlib import Path
from typing import Any

import click

from glassloop.cli.analysing import Summary, analyse_files, files_argument, plots_option
from glassloop.cli.common import json_option, print_json, print_table


def _print_verdicts(rows: list[Summary]) -> None:
    print_table(
        ["File", "Points", "Structure", "Why"],
        [(r["file"], r["n_points"], r["structure"], " ".join([r["reason"], *r["notes"]])) for r in rows],
    )


@click.command()
@files_argument
@click.option(
    "--axis",
    type=click.Choice(["2theta", "q", "q_nm"], case_sensitive=False),
    help="What unnamed columns hold: 2θ in degrees, Q in 1/Å, or Q in 1/nm.",
)
@click.option(
    "--anode", metavar="METAL", help="Cu, Co, Mo, Cr, Fe, Ag or Ga, where a file names none (default: Cu)."
)
@click.option(
    "--wavelength",
    "wavelength_angstrom",
    type=float,
    metavar="ANGSTROM",
    help="The wavelength, in place of an anode.",
)
@click.option(
    "--scan", "scan_number", type=int, metavar="N", help="Which scan, of a file that holds several."
)
@plots_option
@json_option
def xrd(files: tuple[str, ...], plot: Path | None, as_json: bool, **options: Any) -> None:
    """Say whether XRD scans are amorphous, partial, crystalline or unknown. Nothing is recorded.

    \b
    Example:
      glassloop xrd R1-01.xrdml R1-02.ras --plot scans.html
    """
    from lab_interface.xrd.analysis import analyse_scan
    from lab_interface.xrd.plot import overlay_scans, plot_scan
    from lab_interface.xrd.reading import read_scan

    analyse_files(
        files,
        lambda data, name: analyse_scan(read_scan(data, name, **options)),
        print_json if as_json else _print_verdicts,
        plot,
        plot_scan,
        lambda analyses: overlay_scans([(each.scan.name, each.scan) for each in analyses]),
    )
