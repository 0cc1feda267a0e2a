"""Check the eight descriptors against the values published by Zhou et al. (2021), for docs/zhou-2021.md."""

from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.zhou_data import published_elements
from benchmarks.zhou_paths import data_argument
from glassloop.cli.common import print_table
from surrogates.features.descriptors import DESCRIPTORS, ElementData, as_written_descriptors


def matching_rows(table: pd.DataFrame, data: ElementData) -> np.ndarray:
    """Which alloys have all eight descriptors, worked out as written, equal to the published ones."""
    amounts = [[float(amount) for amount in text.split()] for text in table["amounts"]]
    ours = as_written_descriptors(table["elements"].str.split().tolist(), amounts, data)
    return np.isclose(ours, table[list(DESCRIPTORS)], rtol=1e-4).all(1)


def report_order(data: ElementData) -> None:
    """The descriptor by which the paper tells its ribbon from its bulk glass, with both rewritten."""
    alloys = {
        "Zr54Ni16Cu14Ti10Al6": (["Zr", "Ni", "Cu", "Ti", "Al"], [54, 16, 14, 10, 6]),
        "Zr25Hf25Al25Co25": (["Zr", "Hf", "Al", "Co"], [25] * 4),
        "Zr25Co25Hf25Al25": (["Zr", "Co", "Hf", "Al"], [25] * 4),
        "Zr54Ti10Ni16Cu14Al6": (["Zr", "Ti", "Ni", "Cu", "Al"], [54, 10, 16, 14, 6]),
    }
    elements, amounts = zip(*alloys.values(), strict=True)
    values = as_written_descriptors(elements, amounts, data)[:, DESCRIPTORS.index("dc_rms")]
    print_table(["Written as", "dc_rms"], zip(alloys, values.round(4), strict=True))


@click.command()
@data_argument
def main(data: Path) -> None:
    """Check against DATA, the paper's tables. Example: python -m benchmarks.zhou_descriptors DATA"""
    table, elements = pd.read_csv(data / "classification.csv"), published_elements(data)
    matching = matching_rows(table, elements)
    click.echo(f"{matching.sum():,} of {len(table):,} alloys match. The rest:")
    click.echo("\n".join(table["as_published"][~matching]) + "\n")
    report_order(elements)


if __name__ == "__main__":
    main()
