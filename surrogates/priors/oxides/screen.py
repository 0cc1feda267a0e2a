"""The pre-screen for oxide glasses: what published melts did, and how near the literature's glasses are."""

from dataclasses import dataclass, field, replace

import numpy as np

from glasschem.blends import Blends
from surrogates.features.points import Points
from surrogates.priors.oxides.melts import MeltModel, bundled_model

# That nothing like a melt was published counts against it only in a literature of this many glasses.
_BROAD = 50_000


@dataclass(frozen=True, eq=False)
class OxideScreen:
    glasses: Blends
    model: MeltModel = field(default_factory=bundled_model)
    name: str = "a classifier trained on published glasses and failures, with their two-liquid gaps"
    calibrated: bool = True
    is_rough: bool = False

    @property
    def rough(self) -> "OxideScreen":
        return replace(self, is_rough=True)

    def chances(self, points: Points) -> np.ndarray:
        """There is no casting of rods here, so the chance of a bulk glass is left at zero."""
        farthest = 100 if len(self.glasses) >= _BROAD else self.model.usual_distance
        chance = self.model.chances(
            points.blends, points.nearest(self.glasses, self.is_rough).clip(max=farthest)
        )
        return np.column_stack([chance, np.zeros(len(chance))])
