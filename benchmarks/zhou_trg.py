"""Redraw the Tg against Tl plot of Zhou et al. (2021) with the bundled literature, for docs/zhou-2021.md."""

from collections.abc import Mapping
from pathlib import Path

import click
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from benchmarks.zhou_data import bundled_alloys
from benchmarks.zhou_paths import data_argument, images_option, save
from glasschem.blends import Blends
from glassloop.cli.common import print_table

# The paper's band: Tg = (0.63 ± 0.05) Tl.
TRG, TRG_MARGIN = 0.63, 0.05


def draw_tg_against_tl(known: pd.DataFrame, blends: Blends, images: Path) -> None:
    family = np.array(blends.components)[blends.fractions.argmax(1)]
    glasses = known.assign(family=family).dropna(subset=["tg_k", "tl_k"])
    common = glasses["family"].value_counts().index[:7]
    figure, panel = plt.subplots(figsize=(6, 4.4), layout="constrained")
    ends = np.array([glasses["tl_k"].min() - 50, glasses["tl_k"].max() + 50])
    band = f"Tg = ({TRG} ± {TRG_MARGIN}) Tl"
    panel.fill_between(ends, (TRG - TRG_MARGIN) * ends, (TRG + TRG_MARGIN) * ends, color="0.88", label=band)
    for name, rows in glasses.groupby(glasses["family"].where(glasses["family"].isin(common), "other")):
        panel.plot(rows["tl_k"], rows["tg_k"], ".", markersize=4, label=name)
    panel.set(xlabel="Tl (K)", ylabel="Tg (K)", xlim=ends)
    panel.legend(frameon=False, markerscale=2)
    save(figure, images / "zhou-tg-tl.png")


def report_trg(tables: Mapping[str, pd.DataFrame]) -> None:
    rows = []
    for name, table in tables.items():
        ratios = (table["tg_k"] / table["tl_k"]).dropna()
        within = ((ratios - TRG).abs() <= TRG_MARGIN).mean()
        rows.append([name, len(ratios), f"{ratios.mean():.3f}", f"{ratios.std():.3f}", f"{within:.0%}"])
    print_table(["Table", "Glasses", "Mean Tg/Tl", "SD", "In the paper's band"], rows)


@click.command()
@data_argument
@images_option
def main(data: Path, images: Path) -> None:
    """Compare with DATA, the paper's tables. Example: python -m benchmarks.zhou_trg DATA"""
    known, blends = bundled_alloys()
    draw_tg_against_tl(known, blends, images)
    report_trg({"bundled": known, "the paper's": pd.read_csv(data / "regression.csv")})


if __name__ == "__main__":
    main()
