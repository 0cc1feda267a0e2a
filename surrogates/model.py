"""The models of a campaign as they stand: the literature, and what the lab has added to it."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtr, ndtri
from scipy.stats import qmc

from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.literature import BULK_MM
from glasschem.properties import interval_columns
from glasschem.systems import MaterialSystem
from surrogates.cache import cached_fit
from surrogates.conditioning import condition
from surrogates.fitting import LiteratureModel, Progress, silent
from surrogates.prior import Points
from surrogates.quantities import PROPERTIES, QUANTITIES

# No known composition within this distance, in percent, and a prediction is called an extrapolation.
NEAR = 10.0
_CHUNK = 2000


class Surrogate:
    def __init__(
        self, system: MaterialSystem, literature: LiteratureModel, evidence: pd.DataFrame | None = None
    ) -> None:
        """`evidence` has a row for each of the lab's results, as `agent.evidence.read_evidence` gives."""
        self.system, self.literature = system, literature
        self.evidence = pd.DataFrame({"formula": []}) if evidence is None else evidence.reset_index(drop=True)
        self.lab_blends = system.blends(self.evidence["formula"])
        self.latents, self.surprises = condition(literature.latents, self.evidence, self.lab_blends)

    @property
    def screen_name(self) -> str:
        """What the pre-screen goes by, in words."""
        lab = self.evidence.reindex(columns=["glass", "dmax_high_mm"])
        if ((lab["glass"] == 0) | lab["dmax_high_mm"].notna()).any():
            return f"learnt from this lab's results, on top of {self.literature.screen_name}"
        return self.literature.screen_name

    @cached_property
    def known(self) -> pd.DataFrame:
        """The lab's results, then the literature, with their measured values and a `source`."""
        columns = ["formula", "glass", "bulk", *self.system.properties, "source"]
        lab = self.evidence.reindex(columns=[*columns, "sample", "dmax_low_mm", "dmax_high_mm"])
        low, high = lab["dmax_low_mm"], lab["dmax_high_mm"]
        lab = lab.assign(source="this lab", bulk=np.where(low >= BULK_MM, 1, np.nan))
        if "dmax_mm" in columns:
            lab["dmax_mm"] = low.where(low == high)
        published = self.literature.table.reindex(columns=columns)
        published["source"] = published["source"].astype(object).fillna("literature")
        return pd.concat([published[:0], lab, published], ignore_index=True)

    @cached_property
    def known_blends(self) -> Blends:
        """The compositions of `known`, row for row."""
        return self.lab_blends.join(self.literature.blends)

    def chance(self, name: str, points: Points) -> np.ndarray:
        """The probability of being a `glass`, or of being `bulk`, by that screen alone."""
        estimate = self.latents[name].at(points)
        return ndtr(estimate.mean / np.sqrt(estimate.variance + self.latents[name].noise))

    def pass_chances(self, blends: Blends, moulds_mm: np.ndarray) -> np.ndarray:
        """(alloys, moulds) chances that a rod comes out amorphous."""
        points, latent = Points(blends), self.latents["ln_dmax"]
        if not len(points):
            return np.zeros((0, moulds_mm.shape[-1]))
        estimate = latent.at(points)
        spread = np.sqrt(estimate.variance + latent.noise)
        margin = (estimate.mean[:, None] - np.log(moulds_mm)) / spread[:, None]
        return self.chance("bulk", points)[:, None] * ndtr(margin)

    def estimate(self, blends: Blends, names: Sequence[str] | None = None) -> pd.DataFrame:
        """`p_glass` and `p_bulk`, and each property's median and 90% interval for a new measurement.

        `names` may ask for some of those, or for `delta_tx_k` or `trg`.
        """
        screens = [f"p_{name}" for name in self.latents if name not in QUANTITIES]
        names = [*screens, *self.system.properties] if names is None else names
        parts = [self._estimate(Points(part), names) for part in chunks(blends)]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(names))

    def predict(
        self, compositions: Sequence[Composition], names: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """`estimate`, with each formula, its nearest known neighbours, and a `note` where none is near."""
        blends = Blends.of(compositions)
        table = self.estimate(blends, names)
        table.insert(0, "formula", [self.system.format(composition) for composition in compositions])
        nearest = [row for part in chunks(blends) for row in self._nearest(part)]
        return table.join(pd.DataFrame(nearest, columns=["nearest", "nearest_distance", "note"]))

    def _estimate(self, points: Points, names: Sequence[str]) -> pd.DataFrame:
        columns: dict[str, np.ndarray] = {}
        if {"p_glass", "p_bulk"} & set(names):
            chances = {name: self.chance(name, points) for name in self.latents if name not in QUANTITIES}
            # Whatever casts as a glass also spins as one. The lab's failed ribbons lower both.
            columns |= {f"p_{name}": p for name, p in chances.items()}
            columns["p_glass"] = np.max(list(chances.values()), axis=0)
        wanted = [name for name in names if name in PROPERTIES]
        medians, draws = {}, {}
        for name in {latent for each in wanted for latent in PROPERTIES[each].latents}:
            estimate = self.latents[name].at(points)
            spread = np.sqrt(estimate.variance + self.latents[name].noise)
            medians[name] = torch.tensor(estimate.mean)
            draws[name] = torch.tensor(estimate.mean[:, None] + spread[:, None] * _normal_draws()[name])
        for name in wanted:
            columns[name] = PROPERTIES[name].of(medians).numpy()
            low, high = np.quantile(PROPERTIES[name].of(draws).numpy(), [0.05, 0.95], axis=1)
            columns |= dict(zip(interval_columns(name), (low, high), strict=True))
        return pd.DataFrame(columns)

    def _nearest(self, blends: Blends) -> Iterator[tuple[str, float, str]]:
        system, formulas = self.system, self.known["formula"].to_numpy()
        far = f"No known {system.noun} is within {NEAR:g} {system.unit}, so this is an extrapolation."
        for distances in blends.distances(self.known_blends):
            order = np.argsort(distances.round(6), kind="stable")[:12]
            order = order[distances[order] < 99.99]  # sharing nothing is not being near
            least = float(distances[order[0]].round(3)) if len(order) else np.nan
            yield ", ".join(list(dict.fromkeys(formulas[order]))[:3]), least, "" if least <= NEAR else far


def literature_model(system: MaterialSystem, progress: Progress = silent) -> Surrogate:
    """The models of the bundled literature, for use outside a campaign."""
    return Surrogate(system, cached_fit(system.literature(), system, progress=progress))


def chunks(blends: Blends) -> Iterator[Blends]:
    """Pieces small enough that their covariances with every known composition fit in memory."""
    return (blends[start : start + _CHUNK] for start in range(0, len(blends), _CHUNK))


@cache
def _normal_draws() -> dict[str, np.ndarray]:
    """Fixed draws for each latent: exactly the normal's quantiles, in a Sobol order."""
    count = 1024
    ranks = qmc.Sobol(len(QUANTITIES), rng=0).random(count).argsort(0).argsort(0)
    return dict(zip(QUANTITIES, ndtri((ranks + 0.5) / count).T, strict=True))
