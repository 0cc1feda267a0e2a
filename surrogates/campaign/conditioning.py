"""Teach the literature's models the lab's results, each as bounds on one quantity."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glasschem.schema.items import RIBBON_MM
from glasschem.systems import MaterialSystem
from surrogates.campaign.latent import Latent
from surrogates.features.points import Points
from surrogates.literature.fitting import LiteratureModel
from surrogates.literature.own_prior import fit_own_prior, is_logged
from surrogates.literature.prior import Prior, PropertyPrior
from surrogates.quantities import FORMING, QUANTITIES, column_of, own_properties

# A Tx that is not above its Tg says that the supercooled range is narrower than this.
_UNSEEN_GAP_K = 10
# A screen that is only a rule of thumb is soon overruled.
_RULE_OF_THUMB_TRUST_SD = 0.7


def condition(
    literature: LiteratureModel, evidence: pd.DataFrame, system: MaterialSystem
) -> dict[str, Latent]:
    """Each quantity that has a prior or any evidence, given the lab's evidence."""
    priors, latents = dict(literature.priors), dict[str, Latent]()
    leeways = {name: quantity.leeway for name, quantity in QUANTITIES.items()}
    if literature.screen and not literature.screen.calibrated:
        leeways[FORMING] = replace(leeways[FORMING], trust_sd=_RULE_OF_THUMB_TRUST_SD)

    def learn(name: str, *parts: pd.DataFrame, logged: bool = True) -> None:
        """Each part bounds the quantity's property by `low` and `high`, in the property's own unit."""
        if name in priors:
            seen = pd.concat(parts).sort_index(kind="stable").reindex(columns=[*evidence, "extra"])
            sides = seen[["low", "high"]].astype(float)
            seen[["low", "high"]] = np.log(sides.where(sides > 0)) if logged else sides
            seen = seen.fillna({"low": -np.inf, "high": np.inf, "extra": 0})
            prior = priors[name]
            leeway = prior.leeway if isinstance(prior, PropertyPrior) else leeways[name]
            latents[name] = Latent(prior, leeway, system, column_of(name), seen)

    glass, rods, tg, tx, tl = (
        evidence[evidence["property"] == name] for name in ("glass", "dmax_mm", "tg_k", "tx_k", "tl_k")
    )
    # The quickest cooling is the thinnest rod. One that a wider rod of the same entry implies counts once.
    ribbons = glass[~glass["entry"].isin(rods["entry"][rods["low"].notna()])]
    size_mm, passed = pd.Series(RIBBON_MM, ribbons.index), ribbons["low"] == 1
    learn(
        FORMING,
        rods.assign(extra=rods["doubt"] ** 2),
        ribbons.assign(low=size_mm.where(passed), high=size_mm.mask(passed)),
    )

    paired = tx["entry"].isin(tg["entry"])
    learn("ln_tg", tg, _tg_from_tx(tx[~paired], priors.get("ln_tx_gap"), system))
    if "ln_tg" in latents:
        paired &= ~tx["entry"].isin(latents["ln_tg"].surprises.query("wild")["entry"])
    gap_k = (tx["low"] - tx["entry"].map(tg.groupby("entry")["low"].first()))[paired]
    learn(
        "ln_tx_gap", tx[paired].assign(low=gap_k.where(gap_k > 0), high=gap_k.where(gap_k > 0, _UNSEEN_GAP_K))
    )
    learn("ln_tl", tl)

    for name in own_properties(system.schema):
        seen, prior = evidence[evidence["property"] == name], priors.get(name)
        if not isinstance(prior, PropertyPrior):
            # A few published values count as the lab's do, but are not the lab's to check.
            few = literature.own[literature.own["property"] == name].assign(confirmed=True)
            seen = pd.concat([few, seen], ignore_index=True) if len(few) else seen
            if seen.empty:
                continue
            prior = fit_own_prior(seen, name, system, is_logged(system.schema[name], seen), published=False)
        priors[name] = prior
        learn(name, seen, logged=prior.logged)
    return latents


def _tg_from_tx(tx: pd.DataFrame, gap: Prior | None, system: MaterialSystem) -> pd.DataFrame:
    """A Tx with no Tg beside it counts as a less certain Tg, through the gap that the literature expects."""
    if gap is None or tx.empty:
        return tx[:0]
    belief = gap.at(Points(system.blends(tx["formula"])))
    tg_k = tx["low"] - np.exp(belief.mean)
    extra = (np.exp(belief.mean) / tg_k) ** 2 * (belief.variance + belief.doubt**2 + gap.noise)
    return tx.assign(low=tg_k, high=tg_k, extra=extra)[tg_k > 0]
