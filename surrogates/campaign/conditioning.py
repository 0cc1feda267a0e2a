"""Teach the literature's models the lab's results, each as bounds on one quantity."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.schema.items import RIBBON_MM
from glasschem.systems import MaterialSystem
from surrogates.campaign.curve import inferred_points
from surrogates.features.points import Points
from surrogates.posterior import DSC_SDS, EXTRA_SD, QuantityModel
from surrogates.priors.base import Prior
from surrogates.priors.declared import Guess, declared_prior, quantity_of
from surrogates.priors.dsc import gamma
from surrogates.priors.fitting import LiteratureModel
from surrogates.priors.liquidus import LiquidusPrior
from surrogates.quantities import FORMING, QUANTITIES, TEMPERATURES, Quantity, column_of, own_properties

# A Tx that is not above its Tg says that the supercooled range is narrower than this.
_UNSEEN_GAP_K = 10


def condition(
    literature: LiteratureModel, evidence: pd.DataFrame, system: MaterialSystem, glasses: Sequence[Blends]
) -> dict[str, QuantityModel]:
    """Each quantity that has a prior or any evidence, given the lab's evidence."""
    priors, models, used = dict(literature.priors), dict[str, QuantityModel](), dict[str, pd.DataFrame]()
    # An outlier is reported as it was recorded.
    evidence = evidence.assign(**{"as recorded": evidence["low"]})

    def learn(
        name: str, *parts: pd.DataFrame, readings: pd.DataFrame | None = None, **more: Sequence[Blends]
    ) -> None:
        """Each part bounds the quantity's property by `low` and `high`, in the property's own unit."""
        if name in priors:
            seen = Quantity(name, priors[name].logged).bounds(pd.concat(parts).sort_index(kind="stable"))
            models[name] = QuantityModel(
                priors[name], system, column_of(name), pd.concat([readings, seen]), **more
            )
            outliers = models[name].outliers.query("use == 'none'")
            used[name] = seen[~seen["entry"].isin(outliers["entry"])]

    glass, rods, tg, tx, tl = (
        evidence[evidence["property"] == name] for name in ("glass", "dmax_mm", "tg_k", "tx_k", "tl_k")
    )
    paired = tx["entry"].isin(tg["entry"])
    learn("ln_tg", tg, _tg_from_tx(tx[~paired], priors.get("ln_tx_gap"), system))
    if "ln_tg" in used and not (kept := tx["entry"].isin(used["ln_tg"]["entry"]) & paired).equals(paired):
        # A Tx stands though the Tg beside it is an outlier, so its gap is taken from the Tg that is expected.
        lone = tx[paired & ~kept]
        expected_k = np.exp(models["ln_tg"].marginals(Points.of(lone, system)).mean)
        tg = pd.concat([lone.assign(low=expected_k), tg])
    gap_k = (tx["low"] - tx["entry"].map(tg.groupby("entry")["low"].first()))[paired]
    learn(
        "ln_tx_gap", tx[paired].assign(low=gap_k.where(gap_k > 0), high=gap_k.where(gap_k > 0, _UNSEEN_GAP_K))
    )
    learn("ln_tl", tl)

    # The quickest cooling is the thinnest rod. One that a wider rod of the same entry implies counts once.
    ribbons = glass[~glass["entry"].isin(rods["entry"][rods["low"].notna()])]
    size_mm, passed = pd.Series(RIBBON_MM, ribbons.index), ribbons["low"] == 1
    learn(
        FORMING,
        rods.assign(**{EXTRA_SD: rods["shape_sd"]}),
        ribbons.assign(low=size_mm.where(passed), high=size_mm.mask(passed)),
        readings=_dsc_readings(literature, used, system),
        glasses=glasses,
    )

    # A misprinted fixed point must not bend the rest of its curve, so each is first judged alone.
    sound = evidence
    for name in system.schema.curve.keys() & priors.keys() & {*evidence["property"]}:
        learn(name, evidence[evidence["property"] == name])
        sound = sound[(sound["property"] != name) | sound["entry"].isin(used[name]["entry"])]
    inferred = inferred_points(sound, priors, system)
    for name in own_properties(system.schema):
        seen = evidence[evidence["property"] == name]
        seen = pd.concat([seen, inferred[name]]) if name in inferred else seen
        if name not in priors:
            # A few published values count as the lab's do, but are not the lab's to check.
            few = literature.own[literature.own["property"] == name].assign(confirmed=True)
            seen = pd.concat([few, seen], ignore_index=True) if len(few) else seen
            guess = Guess.of(name, system, literature.priors)
            if guess or len(seen):
                quantity = quantity_of(name, seen, system.schema, guess)
                priors[name] = declared_prior(quantity, seen, system, guess, published=False)
        if name in inferred or name not in models:
            learn(name, seen)
    return {name: models[name] for name in (*QUANTITIES, *own_properties(system.schema)) if name in models}


def _tg_from_tx(tx: pd.DataFrame, gap: Prior | None, system: MaterialSystem) -> pd.DataFrame:
    """A Tx with no Tg beside it counts as a less certain Tg, through the gap that the literature expects."""
    if gap is None or tx.empty:
        return tx[:0]
    moments = gap.at(Points(system.blends(tx["formula"])))
    tg_k = tx["low"] - np.exp(moments.mean)
    sd = np.exp(moments.mean) / tg_k * np.sqrt(moments.variance + moments.local_sd**2 + gap.noise)
    return tx.assign(low=tg_k, high=tg_k, **{EXTRA_SD: sd})[tg_k > 0]


def _dsc_readings(
    literature: LiteratureModel, used: Mapping[str, pd.DataFrame], system: MaterialSystem
) -> pd.DataFrame | None:
    """One for each alloy that has a supercooled range or a liquidus. What it lacks is taken as expected."""
    if not (link := literature.dsc):
        return None
    measured = pd.DataFrame(
        {name: used[name].query("low == high").groupby("formula")["low"].median() for name in TEMPERATURES}
    ).dropna(subset=TEMPERATURES[1:], how="all")
    if measured.empty:
        return None
    # The link was learnt from the published liquidus alone, without the calculated one.
    priors, points = literature.priors.items(), Points(system.blends(measured.index))
    fitted = {name: prior.gp if isinstance(prior, LiquidusPrior) else prior for name, prior in priors}
    expected = pd.DataFrame({name: fitted[name].at(points).mean for name in measured}, measured.index)
    readings = link.readings(gamma(measured.fillna(expected)) - gamma(expected))
    errors = dict(zip(DSC_SDS, (link.family_sd, link.local_sd), strict=True))
    return pd.DataFrame({"low": readings, "high": readings, "confirmed": True, **errors}).reset_index(
        names="formula"
    )
