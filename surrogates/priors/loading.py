"""A literature's models, from the cache where they have been fitted before."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from glasschem.cache import cached
from glasschem.evidence import findings
from glasschem.literature.amended import Literature
from glasschem.literature.editions import blends_of
from glasschem.literature.reports import other_columns
from glasschem.progress import Progress
from glasschem.systems import MaterialSystem
from surrogates.priors.base import Prior
from surrogates.priors.declared import Guess, declared_prior, quantity_of
from surrogates.priors.fitting import (
    LEAST_ROWS,
    Design,
    LiteratureModel,
    fit_literature,
    published_evidence,
)
from surrogates.quantities import own_properties


def literature_model(
    literature: Literature,
    system: MaterialSystem,
    design: Design,
    lab: pd.DataFrame,
    only: Sequence[str] | None,
    progress: Progress,
) -> LiteratureModel:
    """The `lab`'s evidence settles only whether a property can be taken in logarithms."""
    schema, table = system.schema, literature.rows
    on_disk = not (only or (literature.edition is None and table.empty))

    def fitted_to(whole: Literature) -> LiteratureModel:
        # What a campaign declares makes no difference to the special cases, which are slow to fit.
        special = replace(whole, rows=whole.rows.drop(columns=other_columns(whole.rows, system)))
        return cached(
            "fitted" if len(whole.rows) or only else "bundled",
            lambda: fit_literature(special.table(system), system.built_in, design, only, progress),
            *(system.name, system.built_in.schema.key, design, only, *special.key),
            on_disk=on_disk,
        )

    is_small = 0 < len(literature.replaced) <= design.most_amended
    if is_amended := is_small and (unchanged := fitted_to(Literature(literature.edition))).has_networks:
        amend = partial(unchanged.amended, literature.replaced, table, system)
        fitted = cached("amended", amend, schema.key, design, only, *literature.key)
    else:
        fitted = fitted_to(literature)
    left = (name for name in own_properties(schema) if name not in fitted.priors and name in (only or [name]))
    names = [name for name in left if table.filter([name, *schema[name].bounds]).notna().any(axis=None)]
    if not names:
        return fitted
    published = published_evidence(table if is_amended else literature.table(system), schema)
    own = published[published["property"].isin(names)]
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
    rests_on = literature.key if any(each and each.priors for each in guesses.values()) else ()
    priors = fitted.priors | cached("declared", fit, schema.key, quantities, own, *rests_on, on_disk=on_disk)
    if not is_amended:
        found = findings(published, schema=schema).reset_index(drop=True)
        fitted = replace(fitted, found=found, blends=blends_of(found["formula"], system))
    return replace(fitted, priors=priors, own=own)
