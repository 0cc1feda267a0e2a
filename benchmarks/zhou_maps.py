"""Redraw the ternary maps of Zhou et al. (2021), for docs/zhou-2021.md.

The GP learns from the paper's table. Every alloy that is drawn comes from the bundled literature.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm
from scipy.stats import spearmanr

from benchmarks.zhou_data import PublishedAlloys, bundled_alloys, published_elements
from benchmarks.zhou_paths import data_argument, images_option, save
from glasschem.blends import Blends
from glassloop.cli.common import print_table
from lab_interface.plots.ternary import triangle_grid
from papers.zhou.recipe import fit_gp
from surrogates.features.descriptors import ElementData, as_written_descriptors

# Each system's elements in the order they are written, with their shares of the left, right and top corners.
# The paper's text gives no ratio of Ag to Al; most known alloys of the four have equal parts.
SYSTEMS: dict[str, Mapping[str, tuple[float, float, float]]] = {
    "Zr-Cu-Al": {"Zr": (1, 0, 0), "Cu": (0, 1, 0), "Al": (0, 0, 1)},
    "Zr-Co-Al": {"Zr": (1, 0, 0), "Co": (0, 1, 0), "Al": (0, 0, 1)},
    "Zr-Cu-(Ag,Al)": {"Zr": (1, 0, 0), "Cu": (0, 1, 0), "Ag": (0, 0, 0.5), "Al": (0, 0, 0.5)},
}
_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
_LEVELS_MM = [0.1, 0.5, 1, 2, 3, 5, 8, 12, 20]
_COLOURS: dict[str, Any] = {"cmap": "viridis", "norm": BoundaryNorm(_LEVELS_MM, 256, extend="both")}


def draw_frame(panel: Axes, corners: list[str]) -> None:
    """Grid lines every 20 at%, and the corners' names."""
    grid = triangle_grid(5) @ _CORNERS
    panel.triplot(*grid.T, color="w", linewidth=0.4, alpha=0.4)
    for corner, (x, y) in zip(corners, _CORNERS, strict=True):
        panel.text(x, y + (0.02 if y else -0.07), corner, ha="center", weight="bold")
    panel.set(aspect="equal", xlim=(-0.04, 1.04), ylim=(-0.08, 0.94))
    panel.axis("off")


def made_only_of(blends: Blends, elements: list[str]) -> np.ndarray:
    return np.isclose(blends.over(elements).sum(1), 1)


def draw_map(
    panel: Axes, name: str, training: PublishedAlloys, data: ElementData, known: pd.DataFrame, blends: Blends
) -> list[object]:
    """Draw one system, with none of its alloys, nor its edges', in training. Returns its row of scores."""
    elements, recipe = list(SYSTEMS[name]), np.array(list(SYSTEMS[name].values()))
    held_out = made_only_of(training.blends, elements)
    model = fit_gp(training.descriptors[~held_out], training.ln_dmax[~held_out])

    def predict_mm(fractions: np.ndarray) -> np.ndarray:
        written = as_written_descriptors([elements] * len(fractions), fractions.tolist(), data)
        return np.exp(model.mean(written))

    # The descriptors as written need their first two elements, so the grid stops short of the edges.
    grid = 0.005 + 0.985 * triangle_grid(60)
    mapped_mm = predict_mm(grid @ recipe.T)
    x, y = (grid @ _CORNERS).T
    panel.tricontourf(x, y, mapped_mm, _LEVELS_MM, extend="both", **_COLOURS)

    fractions = blends.over(elements)
    shares = fractions @ (recipe > 0)
    inside = made_only_of(blends, elements) & (fractions > 0).all(1)
    inside &= np.abs(shares @ recipe.T - fractions).max(1) < 0.005
    cast = inside & known["dmax_mm"].notna().to_numpy()
    measured_mm = known["dmax_mm"].to_numpy()[cast]
    draw_frame(panel, name.split("-"))
    for rows, marker in [
        (inside & (known["glass"] == 0), "x"),
        (inside & (known["glass"] == 1) & ~cast, "."),
    ]:
        panel.plot(*(shares[rows] @ _CORNERS).T, marker, color="#ff6b3d", markersize=5)
    x, y = (shares[cast] @ _CORNERS).T
    panel.scatter(x, y, 30, measured_mm, edgecolors="k", lw=0.5, zorder=3, **_COLOURS)

    predicted_mm = predict_mm(fractions[cast])
    peak = dict(zip(elements, np.round(100 * grid[mapped_mm.argmax()] @ recipe.T), strict=True))
    return [
        name,
        f"{held_out.sum()} ({(held_out & (training.blends.over(elements) > 0).all(1)).sum()})",
        cast.sum(),
        f"{spearmanr(predicted_mm, measured_mm).statistic:.2f}",
        f"{np.abs(np.log(predicted_mm / measured_mm)).mean():.2f}",
        "".join(f"{element}{amount:g}" for element, amount in peak.items()) + f", {mapped_mm.max():.0f} mm",
        f"{known['formula'][cast].iloc[measured_mm.argmax()]}, {measured_mm.max():g} mm",
    ]


def report_maps(
    training: PublishedAlloys, data: ElementData, known: pd.DataFrame, blends: Blends, images: Path
) -> None:
    figure, panels = plt.subplots(1, len(SYSTEMS), figsize=(13, 4), layout="constrained")
    rows = [
        draw_map(panel, name, training, data, known, blends)
        for name, panel in zip(SYSTEMS, panels, strict=True)
    ]
    scale = "Dmax (mm)"
    figure.colorbar(panels[0].collections[0], ax=panels, label=scale, format="%g", shrink=0.95, pad=0.01)
    save(figure, images / "zhou-maps.png")
    print_table(
        ["System", "Held out (with every element)", "Cast", "Spearman", "MAE", "Peak", "Best known"], rows
    )


@click.command()
@data_argument
@images_option
def main(data: Path, images: Path) -> None:
    """Draw the maps from DATA, the paper's tables. Example: python -m benchmarks.zhou_maps DATA"""
    report_maps(
        PublishedAlloys.read(data / "regression.csv"), published_elements(data), *bundled_alloys(), images
    )


if __name__ == "__main__":
    main()
