"""Maps of the structural units of oxide glasses over a ternary section."""

from collections.abc import Sequence

import numpy as np

from glasschem.blends import Blends
from glasschem.composition import Composition
from lab_interface.plots.maps import mixtures, triangle_of
from lab_interface.plots.style import Panel, label
from lab_interface.plots.ternary import ternary_map, triangle_grid
from surrogates.model import Surrogate
from surrogates.structural_units import UNITS, has_units, structural_units

NO_UNITS = (
    "There are no maps of structural units: their model covers only SiO2 and B2O3 with Na2O or K2O, "
    "and CaO where there is no B2O3."
)
_MEANINGS = {f"Q{n}": f"Silicon with {n} of its 4 oxygens bridging" for n in range(5)}
_MEANINGS |= {f"B{n}": f"Three-fold boron with {n} of its oxygens bridging" for n in range(4)}
_MEANINGS["B4"] = "Four-fold boron"


def unit_panels(surrogate: Surrogate, corners: Sequence[Composition]) -> list[Panel]:
    """A map of each unit that occurs, at each glass's predicted Tg; or none, where the model has no units."""
    section, shares = Blends.of(corners), triangle_grid(30)
    grid = mixtures(surrogate.system, section, shares)
    if not has_units(Blends(grid.components, grid.fractions.mean(0, keepdims=True))).all():
        return []
    # A corner of pure modifier has no network to count.
    shares, grid = shares[has_units(grid)], grid[has_units(grid)]
    table = surrogate.estimate(grid, ["p_glass", "tg_k"])
    units = structural_units(grid, table["tg_k"].to_numpy())
    formulas = [surrogate.system.shown(each) for each in grid.compositions()]
    triangle = triangle_of(surrogate.system, corners, shares)
    return [
        Panel(
            f"{unit} units",
            f"{_MEANINGS[unit]}, in percent of the Si and B atoms. "
            "Calculated at the predicted Tg, not measured.",
            ternary_map(
                triangle,
                units[unit].to_numpy(),
                f"{unit} (%)",
                hover=[
                    label(text, f"{unit} {value:.1f}%")
                    for text, value in zip(formulas, units[unit], strict=True)
                ],
                limits=(0, float(np.ceil(units[unit].max()))),
            ),
        )
        for unit in UNITS
        if units[unit].max() > 0
    ]
