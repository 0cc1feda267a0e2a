"""A literature's models, from the cache where they have been fitted before."""

from collections.abc import Mapping, Sequence

import pandas as pd

from glasschem.evidence import as_evidence, findings
from glasschem.literature.reports import other_columns
from glasschem.progress import Progress
from glasschem.systems import MaterialSystem
from surrogates.cache import cached
from surrogates.literature.fitting import LEAST_ROWS, Design, LiteratureModel, fit_literature
from surrogates.literature.own_prior import fit_own_prior, is_logged
from surrogates.literature.prior import Prior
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
    special, built_in = table.drop(columns=other_columns(table, system)), system.built_in
    fitted = cached(
        lambda: fit_literature(as_evidence(special, built_in.schema), built_in, design, only, progress),
        *(system.name, design, only, special),
        on_disk=on_disk,
    )
    left = (name for name in own_properties(schema) if name not in fitted.priors and name in (only or [name]))
    names = [name for name in left if table.filter([name, *schema[name].bounds]).notna().any(axis=None)]
    if not names:
        return fitted
    published = as_evidence(table, schema)
    own, found = published[published["property"].isin(names)], findings(published, schema=schema)
    every = pd.concat([own, lab])
    logged = {name: is_logged(schema[name], every[every["property"] == name]) for name in names}
    priors = cached(
        lambda: _own_priors(own, system, logged, progress), schema.key, logged, own, on_disk=on_disk
    )
    blends = system.blends(found["formula"])
    return LiteratureModel(found.reset_index(drop=True), blends, fitted.priors | priors, fitted.screen, own)


def _own_priors(
    published: pd.DataFrame, system: MaterialSystem, logged: Mapping[str, bool], progress: Progress
) -> dict[str, Prior]:
    priors: dict[str, Prior] = {}
    for name in logged:
        if len(rows := published[published["property"] == name]) >= LEAST_ROWS:
            progress(f"Learning {system.schema[name].label} from {len(rows):,} published values")
            priors[name] = fit_own_prior(rows, name, system, logged[name], published=True)
    return priors
