"""The models of a campaign as they stand: the literature, and what the lab has added to it."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtri

from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.evidence import BOUNDS, NO_EVIDENCE, as_evidence, findings
from glasschem.literature import BULK_MM, RIBBON_MM
from glasschem.progress import Progress, silent
from glasschem.properties import interval_columns
from glasschem.systems import MaterialSystem
from surrogates.cache import cached
from surrogates.campaign.casting import Casting
from surrogates.campaign.conditioning import condition
from surrogates.campaign.latent import Estimate
from surrogates.features.points import Points
from surrogates.literature.fitting import DESIGNS, Design, LiteratureModel, fit_literature
from surrogates.literature.screen import surest
from surrogates.quantities import FORMING, PROPERTIES, QUANTITIES

# No known composition within this distance, in percent, and a prediction is called an extrapolation.
NEAR = 10.0
_SCREENS_MM = {"p_glass": RIBBON_MM, "p_bulk": BULK_MM}
_QUANTILES = [0.5, 0.05, 0.95]


class Surrogate:
    def __init__(
        self, system: MaterialSystem, literature: LiteratureModel, evidence: pd.DataFrame = NO_EVIDENCE
    ) -> None:
        """`evidence` is the lab's own."""
        self.system, self.literature, self.evidence = system, literature, evidence.reset_index(drop=True)
        self.latents = condition(literature, self.evidence, system)

    @property
    def screen_name(self) -> str:
        """What the pre-screen goes by, in words."""
        lab, name = findings(self.evidence), self.literature.screen.name if self.literature.screen else ""
        if ((lab["glass"] == 0) | lab["dmax_high_mm"].notna()).any():
            return f"learnt from this lab's results, on top of {name}"
        return name

    @property
    def wild_entries(self) -> list[int]:
        """The log's entries that are set aside, until a result bears them out or a person stands by them."""
        return [
            int(row.entry)
            for each in self.latents.values()
            for row in each.surprises.itertuples()
            if row.wild
        ]

    @cached_property
    def known(self) -> pd.DataFrame:
        """The `findings` of the lab's entries, then the literature's, whose bounds are only its classes."""
        published = self.literature.found.drop(columns=[*BOUNDS, "failed_mm"])
        # What was published with a Tg is a glass, though its table may not say so.
        glass = published["glass"].mask(published["glass"].isna() & published["tg_k"].notna(), 1)
        published = published.assign(
            glass=glass, source=published["source"].astype(object).fillna("literature")
        )
        return pd.concat([findings(self.evidence), published], ignore_index=True)

    @cached_property
    def known_blends(self) -> Blends:
        """The compositions of `known`, row for row."""
        return self.system.blends(findings(self.evidence)["formula"]).join(self.literature.blends)

    def pass_chances(self, blends: Blends, sizes_mm: np.ndarray) -> np.ndarray:
        """As `Casting.chances`. The quickest cooling, a ribbon or a quench, has the size `RIBBON_MM`."""
        return self._chances(self.latents[FORMING].estimate(Points(blends)), blends, sizes_mm)

    def estimate(self, blends: Blends, names: Sequence[str] | None = None) -> pd.DataFrame:
        """`p_glass` and `p_bulk`, and each property's median and 90% interval for a new measurement.

        `names` may ask for some of those, or for `delta_tx_k` or `trg`.
        """
        names = ["p_glass", *self.system.properties] if names is None else names
        if not len(blends):
            return pd.DataFrame(columns=list(names))
        distinct, which = blends.distinct()
        table = pd.concat(self._estimate(Points(part), names) for part in distinct.chunks())
        return table.iloc[which].reset_index(drop=True)

    def predict(
        self, compositions: Sequence[Composition], names: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """`estimate`, with each formula, its nearest known neighbours, and a `note` where none is near."""
        blends = Blends.of(compositions)
        table = self.estimate(blends, names)
        table.insert(0, "formula", [self.system.format(composition) for composition in compositions])
        nearest = [row for part in blends.chunks() for row in self._nearest(part)]
        return table.join(pd.DataFrame(nearest, columns=["nearest", "nearest_distance", "note"]))

    def predict_written(self, texts: Sequence[str]) -> pd.DataFrame:
        """`predict`, with each `formula` as it was written, and what it was `read_as`."""
        table = self.predict(self.system.parse_all(texts))
        return table.assign(formula=texts, read_as=table["formula"])

    def _chances(self, forming: Estimate, blends: Blends, sizes_mm: np.ndarray) -> np.ndarray:
        """However well the lab's results have gone, they make nothing sure that is far from them."""
        glasses = self.known_blends[(self.known["glass"] == 1).to_numpy()]
        return np.minimum(Casting(forming).chances(sizes_mm), surest(blends, glasses))

    def _estimate(self, points: Points, names: Sequence[str]) -> pd.DataFrame:
        wanted = [name for name in names if name in PROPERTIES]
        screened = bool(_SCREENS_MM.keys() & set(names))
        needed = {each for name in wanted for each in PROPERTIES[name].quantities} | (
            {FORMING} if screened else set()
        )
        estimates = {name: self.latents[name].estimate(points) for name in needed}
        columns: dict[str, np.ndarray] = {}
        if screened:
            screens = [f"p_{name}" for name in screens_of(self.system)]
            chances = self._chances(
                estimates[FORMING], points.blends, np.array([_SCREENS_MM[name] for name in screens])
            )
            columns |= dict(zip(screens, chances.T, strict=True))
        medians = {name: torch.tensor(each.mean) for name, each in estimates.items()}
        draws = {
            name: torch.tensor(each.mean[:, None] + each.sd[:, None] * _normal_draws()[name])
            for name, each in estimates.items()
            if name != FORMING
        }
        for name in wanted:
            if name == "dmax_mm":
                quantiles = list(Casting(estimates[FORMING]).dmax_mm(_QUANTILES).T)
            else:
                of = PROPERTIES[name].of
                quantiles = [of(medians).numpy(), *np.quantile(of(draws).numpy(), _QUANTILES[1:], axis=1)]
            columns |= dict(zip((name, *interval_columns(name)), quantiles, strict=True))
        return pd.DataFrame(columns)

    def _nearest(self, blends: Blends) -> Iterator[tuple[str, float, str]]:
        system, formulas = self.system, self.known["formula"].to_numpy()
        far = f"No known {system.noun} is within {NEAR:g} {system.unit}, so this is an extrapolation."
        for distances in blends.distances(self.known_blends):
            order = np.argsort(distances.round(6), kind="stable")[:12]
            order = order[distances[order] < 99.99]  # sharing nothing is not being near
            least = float(distances[order[0]].round(3)) if len(order) else np.nan
            yield ", ".join(list(dict.fromkeys(formulas[order]))[:3]), least, "" if least <= NEAR else far


def screens_of(system: MaterialSystem) -> list[str]:
    return ["glass", "bulk"] if "dmax_mm" in system.properties else ["glass"]


def models_of(
    system: MaterialSystem,
    literature: pd.DataFrame | None = None,
    evidence: pd.DataFrame = NO_EVIDENCE,
    design: Design | None = None,
    progress: Progress = silent,
    only: Sequence[str] | None = None,
) -> Surrogate:
    """The models of a literature table, by default the bundled one, given a lab's evidence.

    A study's fit of `only` some quantities is kept in memory alone, so that it pushes out no campaign's.
    """
    table, chosen = system.literature() if literature is None else literature, design or DESIGNS[system.name]
    inputs = system.name, chosen, only, table.reset_index(drop=True)
    fitted = cached(
        lambda: fit_literature(as_evidence(table), system, chosen, only, progress),
        *inputs,
        on_disk=not (table.empty or only),
    )

    def learn() -> Surrogate:
        if len(evidence):
            progress(f"Learning from this lab's {evidence['sample'].nunique():,} samples")
        return Surrogate(system, fitted, evidence)

    return cached(learn, id(fitted), evidence)  # it holds `fitted`, so that id cannot be given out again


@cache
def _normal_draws() -> dict[str, np.ndarray]:
    """Fixed draws for each quantity: exactly the normal's quantiles, in a Sobol order."""
    count = 1024
    ranks = (
        torch.quasirandom.SobolEngine(len(QUANTITIES), scramble=True, seed=0)
        .draw(count)
        .argsort(0)
        .argsort(0)
    )
    return dict(zip(QUANTITIES, ndtri((ranks.numpy() + 0.5) / count).T, strict=True))
