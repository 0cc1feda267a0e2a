"""What the lab's results say. A cast gives a bound on Dmax, not a number."""

import numpy as np
import pandas as pd

from db.fields import DMAX_FIELDS
from db.log import Log
from db.results import ALL, STOOD_BY
from glasschem.evidence import BOUNDS, as_evidence, contradicted, findings
from glasschem.literature.declared import in_declared_units
from glasschem.schema import viscosities
from glasschem.schema.items import AT
from glasschem.schema.schema import Schema
from glasschem.systems import ALLOY, MaterialSystem, shown_formula
from glasschem.viscosity import LEVEL

_UNSETTLED = (
    " Entry {} cannot be the best until you correct or void the wrong result, or stand by the right one."
)


def results_of(log: Log) -> pd.DataFrame:
    """`Log.results()`, in which a condition that was not written down is the one that was proposed."""
    results, schema = log.results(STOOD_BY), log.material.schema
    proposed = pd.DataFrame.from_dict(log.predicted(), orient="index")
    for name in proposed.columns.intersection(list(schema.conditions)):
        fits = [not schema.is_foreign(name, process) for process in results["process"]]
        assumed = results["sample"].map(proposed[name]).where(np.array(fits, bool))
        results[name] = results[name].where(results[name].notna(), assumed) if name in results else assumed
    return results


def read_evidence(results: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """The evidence in `Log.results()`."""
    schema = system.schema
    results = in_declared_units(results[~results["failed"]], schema)
    for name, other in schema.counted_as.items():
        results = results.assign(**{other: results[other].where(results[other].notna(), results[name])})
    results = results.rename(columns=dict(zip(DMAX_FIELDS, BOUNDS, strict=True)))
    pieces = _pieces(results, system)
    from_melt = pieces["from_melt"]
    glassy = results["structure"] == "amorphous"
    not_glassy = results["structure"].notna() & ~glassy
    # Only the quickest cooling can show that something is no glass former at all.
    quickest = (results["process"] == system.quickest) | (len(system.processes) == 1)
    had_glass = glassy | (results["tg_k"].notna() & ~not_glassy) | pieces["dmax_at_least_mm"].notna()
    is_of_another = {
        "glass": _of_specimens(not_glassy, results),
        # What glass is left in a specimen that crystallised or unmixed even so has another composition.
        "remnant": not_glassy & quickest & (results["structure"] != "partial"),
        "any": pd.Series(False, results.index),
    }
    formulas = [system.format(system.parse(text)) for text in results["formula"]]
    named = results.filter(["entry", "sample", "confirmed", *schema.influences])
    named = named.assign(formula=formulas, source="this lab")
    observed = named.assign(
        glass=np.select([had_glass & from_melt, not_glassy & quickest], [1, 0], np.nan),
        **pieces[[*BOUNDS, "shape_sd"]],
        **{
            name: results[name].mask(is_of_another[schema[name].holds_in])
            for name in schema.predicted
            if name in results and name != "dmax_mm"
        },
    )
    implied = (results["dmax_at_least_mm"] > 0) & (observed["glass"] != 1)  # it counts once
    stated = named.assign(glass=np.where(implied, 1, np.nan), **results[BOUNDS])
    evidence = as_evidence(pd.concat([observed, stated]).sort_index(kind="stable"), schema)
    if schema.takes_viscosities and AT in results and results[AT].notna().any():
        evidence = pd.concat([evidence, _viscosities(results, named, schema)], ignore_index=True)
    return _confirmed_by_value(evidence, results, schema) if STOOD_BY in results else evidence


def _viscosities(results: pd.DataFrame, named: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Each as a temperature, with the `LEVEL` of viscosity there."""
    points = [
        (index, level, at_k, at_k)
        for index, row in results.dropna(subset=AT).filter(viscosities.COLUMNS).iterrows()
        for level, at_k in viscosities.measured_points(row.dropna().to_dict(), schema)
    ]
    found = pd.DataFrame(points, columns=["row", LEVEL, "low", "high"]).set_index("row").astype(float)
    rows = named.filter(["entry", "sample", "formula", "confirmed", "source"])
    return found.join(rows).assign(property=AT, shape_sd=0.0)


def _confirmed_by_value(evidence: pd.DataFrame, results: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """A person who has answered a query stands by the values that were queried, and by no others."""
    stood_by = results.set_index("entry")[STOOD_BY]
    names = {column: {ALL, item.name} for column, item in schema.properties.items()} | {
        "glass": {ALL, "dmax"}
    }
    for column, other in schema.counted_as.items():
        names[other] |= names[column]
    rows = evidence[evidence["confirmed"]]
    pairs = zip(rows["property"], stood_by[rows["entry"]], strict=True)
    evidence.loc[rows.index, "confirmed"] = np.array([bool(names[k] & said) for k, said in pairs], bool)
    return evidence


def _pieces(results: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """What each row's piece says of Dmax, with its `shape_sd`, and whether it was cooled `from_melt`."""
    schema = system.schema
    pieces = pd.DataFrame(
        {**dict.fromkeys(BOUNDS, np.nan), "shape_sd": 0.0, "from_melt": True}, results.index
    )
    for name, rows in results.groupby("process"):
        process = schema.processes[str(name)]
        shapes = rows.reindex(columns=["structure", schema.size_of(process.name) or ""])
        known = shapes.astype(object).where(shapes.notna(), None).to_numpy()
        if process.tapers:  # a further row of the same wedge says nothing new
            known[rows["specimen"].duplicated() & rows["structure"].isna()] = None
        pieces.loc[rows.index, BOUNDS] = np.array([process.dmax_bounds(*each) for each in known], float)
        pieces.loc[rows.index, ["shape_sd", "from_melt"]] = process.shape_sd, not process.rod_mm
    return pieces


def _of_specimens(flags: pd.Series, results: pd.DataFrame) -> pd.Series:
    """For each row: whether it, or any other row of its specimen, is flagged."""
    return flags | results["specimen"].isin(results["specimen"][flags].dropna())


def evidence_of_tests(tests: pd.DataFrame, system: MaterialSystem = ALLOY) -> pd.DataFrame:
    """From a stand-in lab, which reports one piece of each `formula`, and nothing but its `structure`."""
    numbers, absent = np.arange(len(tests)), [*DMAX_FIELDS, "tg_k"]
    results = tests.reset_index(drop=True).assign(
        entry=numbers, sample=numbers, specimen=numbers, failed=False
    )
    return read_evidence(results.assign(**dict.fromkeys(absent, np.nan)), system)


def contradictions(evidence: pd.DataFrame) -> list[str]:
    """Results of one composition that cannot both be right. The models keep both, as noisy evidence."""
    found = findings(evidence, "formula")
    diameters = (found["dmax_at_least_mm"] > found["dmax_at_most_mm"]) | (
        found["dmax_at_least_mm"] == found["failed_mm"]
    )
    classes = found["glass"] > found["always_glass"]
    clashing = evidence[evidence["formula"].isin(found.index[diameters | classes])]
    doubted = clashing[contradicted(clashing) & (clashing["low"] > 0)].groupby("formula")["entry"].unique()
    return [
        f"Results for {shown_formula(str(formula))} ({', '.join(ids.unique())}) contradict each other: "
        + (
            "one puts Dmax at {dmax_at_least_mm:g} mm or more, another no higher than {dmax_at_most_mm:g} mm."
            if diameters[formula]
            else "one says that it forms a glass, another that it does not."
        ).format(**found.loc[formula])
        + " Both are kept."
        + (_UNSETTLED.format(", ".join(map(str, doubted[formula]))) if formula in doubted else "")
        for formula, ids in clashing.groupby("formula")["sample"]
    ]


def unusable(results: pd.DataFrame, system: MaterialSystem) -> list[str]:
    """Results that teach nothing, and what would put that right."""
    schema, results = system.schema, results[~results["failed"]]
    crystalline = results["structure"].notna() & (results["structure"] != "amorphous")
    unsized = (results["process"] != system.quickest) & _pieces(results, system)[BOUNDS].isna().all(axis=1)
    flags = [
        f"{row.sample} is {row.structure}, but teaches the models nothing without its "
        f"{schema[schema.size_of(row.process) or 'diameter_mm'].label.lower()}. Correct entry {row.entry}."
        for row in results[crystalline & unsized & (len(system.processes) > 1)].itertuples()
    ]
    names = {item.name: item for item in schema.items.values() if not item.retired}
    for column, item in schema.items.items():
        if (
            item.retired
            and item.name in names
            and not schema.successor(item)
            and results[column].notna().any()
        ):
            flags.append(
                f"{results[column].notna().sum()} values of {item.label} are in {item.unit or 'no unit'}, "
                f"which cannot be converted to {names[item.name].unit or 'no unit'}. They are kept, "
                f"as {column}, but the models do not use them."
            )
    return flags
