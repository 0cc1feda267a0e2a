"""Published values that the models give little weight, because all the rest speak against them."""

import numpy as np
import pandas as pd

from surrogates.features.points import Points
from surrogates.priors.fitting import LiteratureModel
from surrogates.priors.liquidus import LiquidusPrior
from surrogates.priors.oxides.prior import JointPrior
from surrogates.quantities import QUANTITIES, column_of

# A value is listed if it is this many typical errors out, and this share.
_TYPICAL_ERRORS, _SHARE = 10, 0.1


def misprints(literature: LiteratureModel) -> pd.DataFrame:
    """The `formula`, `property`, `value`, `expected` and `source` of each, the farthest out first."""
    parts = [pd.DataFrame(columns=["formula", "property", "value", "expected", "source", "out"])]
    for name, prior in literature.priors.items():
        column, prior = column_of(name), prior.gp if isinstance(prior, LiquidusPrior) else prior
        if not ((name in QUANTITIES and QUANTITIES[name].has_misprints) or isinstance(prior, JointPrior)):
            continue
        found = literature.found[["formula", "source", column]].dropna(subset=column)
        if found.empty or not prior.published:
            continue
        blends = literature.blends[found.index.to_numpy()]
        mean = prior.output.fitted if isinstance(prior, JointPrior) else prior.at(Points(blends)).mean
        logged, value = prior.logged, found[column]
        errors, expected = abs((np.log(value) if logged else value) - mean), np.exp(mean) if logged else mean
        out = errors / (1.48 * errors.median())
        rows = found[["formula", "source"]].assign(property=column, value=value, expected=expected, out=out)
        # A pure element's melting point is unlike any alloy's, and is no misprint.
        mixed = blends.largest < 1
        parts.append(rows[mixed & (out > _TYPICAL_ERRORS) & (abs(value - expected) > _SHARE * abs(expected))])
    table = pd.concat(parts[1:] or parts)[list(parts[0])].sort_values("out", ascending=False, kind="stable")
    return table.drop(columns="out").reset_index(drop=True)
