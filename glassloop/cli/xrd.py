"""`glassloop xrd`: judge diffraction scans, in a campaign or outside one."""

from pathlib import Path
from typing import Any

import click

from glasschem.errors import GlassloopError
from glassloop.cli.common import json_option, print_json, print_table


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--axis",
    type=click.Choice(["2theta", "q", "q_nm"], case_sensitive=False),
    help="What unnamed columns hold: 2θ in degrees, Q in 1/Å, or Q in 1/nm.",
)
@click.option(
    "--anode", metavar="METAL", help="Cu, Co, Mo, Cr, Fe, Ag or Ga, where a file names none (default: Cu)."
)
@click.option("--wavelength", type=float, metavar="ANGSTROM", help="The wavelength, in place of an anode.")
@click.option(
    "--scan", "scan_number", type=int, metavar="N", help="Which scan, of a file that holds several."
)
@click.option(
    "--plot",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE.html",
    help="Save the plots as one page that opens offline.",
)
@json_option
def xrd(
    files: tuple[Path, ...],
    axis: str | None,
    anode: str | None,
    wavelength: float | None,
    scan_number: int | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Say whether XRD scans are amorphous, partial, crystalline or unknown. Nothing is recorded.

    \b
    Example:
      glassloop xrd R1-01.xrdml R1-02.ras --plot scans.html
    """
    from lab_interface.files import read_bytes
    from lab_interface.plot_page import plot_page
    from lab_interface.xrd.analysis import analyse_scan
    from lab_interface.xrd.plot import plot_scan
    from lab_interface.xrd.reading import read_scan

    if plot and plot.suffix.lower() not in (".html", ".htm"):  # `--plot *.xy` must not overwrite a scan
        raise GlassloopError(f"--plot needs a name that ends in .html, not {plot.name}.")
    rows: list[dict[str, Any]] = []
    analyses, errors = [], []
    for path in files:
        try:
            scan = read_scan(
                read_bytes(path),
                path.name,
                axis,
                anode=anode,
                wavelength_angstrom=wavelength,
                scan_number=scan_number,
            )
        except GlassloopError as error:
            errors.append(str(error))
            continue
        analyses.append(analyse_scan(scan))
        rows.append({"file": str(path), **analyses[-1].summary()})

    if rows and as_json:
        print_json(rows)
    elif rows:
        print_table(
            ["File", "Points", "Structure", "Why"],
            [(r["file"], r["n_points"], r["structure"], " ".join([r["reason"], *r["notes"]])) for r in rows],
        )
    if plot and analyses:
        plots = [(plot_scan(each.scan, each), [each.reason, *each.notes]) for each in analyses]
        plot.write_text(plot_page("XRD", plots), encoding="utf-8")
        click.echo(f"Saved {plot}", err=True)
    if errors:
        raise GlassloopError("\n".join(dict.fromkeys(errors)))
