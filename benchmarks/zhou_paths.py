"""Where the reproductions of Zhou et al. (2021) read their data and write their figures."""

from pathlib import Path

import click
import matplotlib.pyplot as plt
from matplotlib.figure import Figure

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
data_argument = click.argument("data", type=_FOLDER)
images_option = click.option(
    "--images",
    type=_FOLDER,
    default="docs/images",
    show_default=True,
    help="Where the figures go.",
)


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=90)
    plt.close(figure)
