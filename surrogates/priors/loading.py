"""A literature's models, from the cache where they have been fitted before."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from glasschem.evidence import findings
from glasschem.literature.reports import other_columns
from glasschem.progress import Progress
from glasschem.systems import MaterialSystem
from surrogates.cache import cached
from surrogates.priors.base import Prior
from surrogates.priors.declared import Guess, declared_prior, quantity_of
from surrogates.priors.fitting import LEAST_ROWS, Design, LiteratureModel, fit_literature, published_evidence
from surrogates.quantities import own_properties


def literature_model(
    table: pd.DataFrame,
    system: MaterialSystem,
    design: Design,
    lab: pd.DataFrame,
    only: Sequence[str] | None,
    progress: Progress,
) -> LiteratureModel:
    """The `lab`'s evidence settles only whether a property can be taken in logarithms."""
    schema, on_disk = system.schema, not (table.empty or only)
    # What a campaign declares makes no difference to the special cases, which are slow to fit.
    special = table.drop(columns=other_columns(table, system))
    fitted = cached(
        lambda: fit_literature(special, system.built_in, design, only, progress),
        *(system.name, design, only, special),
        on_disk=on_disk,
    )
    left = (name for name in own_properties(schema) if name not in fitted.priors and name in (only or [name]))
    names = [name for name in left if table.filter([name, *schema[name].bounds]).notna().any(axis=None)]
    if not names:
        return fitted
    published = published_evidence(table, schema)
    own, found = published[published["property"].isin(names)], findings(published, schema=schema)
    guesses = {name: Guess.of(name, system, fitted.priors) for name in names}
    quantities = {name: quantity_of(name, pd.concat([own, lab]), schema, guesses[name]) for name in names}

    def fit() -> dict[str, Prior]:
        priors: dict[str, Prior] = {}
        for name, quantity in quantities.items():
            if len(rows := own[own["property"] == name]) >= LEAST_ROWS:
                progress(f"Learning {schema[name].label} from {len(rows):,} published values")
                priors[name] = declared_prior(quantity, rows, system, guesses[name], published=True)
        return priors

    # A guess may rest on the literature's other models.
    rests_on = special if any(each and each.priors for each in guesses.values()) else None
    priors = fitted.priors | cached(fit, schema.key, quantities, own, rests_on, on_disk=on_disk)
    blends = system.blends(found["formula"])
    return replace(fitted, found=found.reset_index(drop=True), blends=blends, priors=priors, own=own)
