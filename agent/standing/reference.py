"""A well-known glass to measure the lab by: which to make, and what it has shown."""

import re
from fractions import Fraction

import numpy as np
import pandas as pd

from agent import policy
from agent.lab import Lab
from agent.settings.model import Settings
from glasschem.blends import Blends
from glasschem.composition import ROUNDING_DISTANCE
from glasschem.evidence import BOUNDS, findings
from glasschem.schema.items import BULK_MM

_SHARES = {
    Fraction(1, 10): "a tenth of the",
    Fraction(1, 6): "a sixth of the",
    Fraction(1, 4): "a quarter of the",
    Fraction(1, 3): "a third of the",
    Fraction(1, 2): "half the",
    Fraction(2, 3): "two thirds of the",
    Fraction(3, 4): "three quarters of the",
    Fraction(1): "the",
    Fraction(3, 2): "one and a half times the",
    Fraction(2): "twice the",
}


def suggestion(settings: Settings, literature: pd.DataFrame) -> str:
    """The widest published rod of the shelf whose half the lab could show: records are the best known."""
    glasses, blends = _bulk_glasses(settings, literature)
    fits = glasses["dmax_mm"].to_numpy() <= 2 * Lab.of(settings).most_mm(blends)
    if not fits.any():
        return ""
    # Of two alike, the one with the rounder amounts.
    glasses = glasses[fits].assign(length=glasses["formula"][fits].str.len())
    glass = glasses.sort_values(["dmax_mm", "length"], ascending=[False, True]).iloc[0]
    return (
        "To measure how this lab compares with the literature, "
        f"make {settings.system.shown(glass['formula'])}, "
        f"published at {glass['dmax_mm']:g} mm. To have it proposed, "
        "give it as lab.reference in the settings."
    )


def comparison(settings: Settings, literature: pd.DataFrame, evidence: pd.DataFrame) -> str:
    """Of the lab's reference alloy with its published Dmax."""
    system, (glasses, blends) = settings.system, _bulk_glasses(settings, literature)
    assert settings.reference
    name, reference = system.shown(settings.reference), Blends.of([settings.reference])
    distances = reference.distances(blends)[0]
    if not (distances <= policy.NEW_DISTANCE).any():
        return f"The literature has no Dmax for the reference, {name}, to compare with. " + suggestion(
            settings, literature
        )
    published_mm = glasses["dmax_mm"].iloc[int(distances.argmin())]
    found = findings(evidence, "formula")
    found = found[reference.distances(system.blends(found.index))[0] < ROUNDING_DISTANCE]
    low_mm, high_mm, value_mm = found[BOUNDS[0]].max(), found[BOUNDS[1]].min(), found["dmax_mm"].median()
    if value_mm > 0:
        size, shown = f"about {_share(value_mm / published_mm)}", f"has a Dmax of {value_mm:.2g} mm here"
    elif low_mm > 0 and high_mm > 0:
        size = f"about {_share(np.sqrt(low_mm * high_mm) / published_mm)}"
        shown = f"was a glass at {low_mm:.3g} mm and not at {high_mm:.3g} mm"
    elif low_mm > 0:
        size = f"no less than {_share(low_mm / published_mm)}"
        shown = f"was a glass at {low_mm:.3g} mm, the widest tried"
    elif high_mm > 0:
        size = f"less than {_share(high_mm / published_mm)}"
        shown = f"was no glass at {high_mm:.3g} mm, the narrowest tried"
    else:
        return f"The reference, {name}, has yet to be cast. It is published at {published_mm:g} mm."
    return f"Your rods come out at {size} published size: {name} {shown}, against {published_mm:g} mm."


def _share(ratio: float) -> str:
    """In words, if some are within an eighth of it."""
    share = min(_SHARES, key=lambda each: abs(np.log(ratio / each)))
    return _SHARES[share] if abs(ratio / share - 1) <= 1 / 8 else f"{ratio:.0%} of the"


def _bulk_glasses(settings: Settings, literature: pd.DataFrame) -> tuple[pd.DataFrame, Blends]:
    """Those that are published with a Dmax, and hold nothing but the shelf's elements."""
    glasses, shelf = literature[literature["dmax_mm"] >= BULK_MM], set(settings.components)
    glasses = glasses.loc[[set(re.findall("[A-Z][a-z]?", text)) <= shelf for text in glasses["formula"]]]
    return glasses, settings.system.blends(glasses["formula"])
