"""The failures that nobody publishes.

Most alloys are no glass, yet most published ones are. So the screen also learns from random alloys and from
stable compounds, as crystals. They keep away from published glasses, and so decide only where none is near.
"""

import numpy as np

from glasschem.blends import Blends
from glasschem.elements import compounds

# How many of each there are for one published alloy, and the weight of each: half a published crystal's.
_RANDOM_SHARE, _COMPOUND_SHARE, WEIGHT = 0.06, 0.09, 1
# They keep this far from every published glass, in percent.
_CLEAR = 15


def presumed_crystals(published: Blends, glasses: Blends) -> Blends:
    """Of the elements that the literature has."""
    rng, elements = np.random.default_rng(0), np.array(published.present)
    shape = (round(_RANDOM_SHARE * len(published)), len(elements))
    present = rng.random(shape).argsort(1) < rng.choice([2, 2, 3, 3, 4, 5], (shape[0], 1))
    random = present * rng.exponential(size=shape)

    table = compounds()
    table = table[table[["first", "second"]].isin(elements).all(axis=1)]
    table = table.iloc[rng.permutation(len(table))[: round(_COMPOUND_SHARE * len(published))]]
    first, second = (table[[name]].to_numpy(str) == elements for name in ("first", "second"))
    share = table[["share_of_second"]].to_numpy()
    amounts = np.vstack([random, first * (1 - share) + second * share])
    crystals = Blends(published.present, amounts / amounts.sum(1, keepdims=True))
    return crystals[crystals.nearest(glasses) > _CLEAR]
