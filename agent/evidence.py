"""What the lab's results say. A cast gives a bound on Dmax, not a number."""

import numpy as np
import pandas as pd

from glasschem.evidence import BOUNDS, as_evidence, contradicted, findings
from glasschem.systems import MaterialSystem

_UNSETTLED = (
    " Entry {} cannot be the best until you correct or void the wrong result, or stand by the right one."
)


def read_evidence(results: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """The evidence in `Log.results()`."""
    results = results[~results["failed"]]
    glassy = results["structure"] == "amorphous"
    not_glassy = results["structure"].notna() & ~glassy
    rod_mm = results["diameter_mm"].where(results["process"] == "cast")
    # Only the quickest cooling can show that something is no glass former at all.
    quickest = (results["process"] == system.processes[-1]) | (len(system.processes) == 1)
    # What glass is left in a specimen that crystallised or unmixed even so has another composition.
    other_glass = not_glassy & quickest & (results["structure"] != "partial")
    had_tg = results["tg_k"].notna() & ~not_glassy
    formulas = [system.format(system.parse(text)) for text in results["formula"]]
    named = results[["entry", "sample", "confirmed"]].assign(formula=formulas, source="this lab")
    observed = named.assign(
        glass=np.select([glassy | had_tg, not_glassy & quickest], [1, 0], np.nan),
        dmax_low_mm=rod_mm.where(glassy),
        dmax_high_mm=rod_mm.where(not_glassy),
        tg_k=results["tg_k"].mask(other_glass),
        tx_k=results["tx_k"].mask(other_glass),
        tl_k=results["tl_k"],
    )
    implied = (results["dmax_low_mm"] > 0) & (observed["glass"] != 1)  # it counts once
    stated = named.assign(glass=np.where(implied, 1, np.nan), **results[BOUNDS])
    return as_evidence(pd.concat([observed, stated]).sort_index(kind="stable"))


def evidence_of_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """From a stand-in lab: whether each `formula` has `passed`, in its `mould_mm` or as a ribbon."""
    tests = tests.reset_index(drop=True)
    mould_mm, passed = tests["mould_mm"], tests["passed"]
    glass = np.select([passed, mould_mm.isna()], [1, 0], np.nan)
    bounds = dict(zip(BOUNDS, (mould_mm.where(passed), mould_mm.mask(passed)), strict=True))
    return as_evidence(tests[["formula"]].assign(sample=tests.index, glass=glass, **bounds))


def contradictions(evidence: pd.DataFrame) -> list[str]:
    """Results of one composition that cannot both be right. The models keep both, as noisy evidence."""
    found = findings(evidence, "formula")
    diameters = (found["dmax_low_mm"] > found["dmax_high_mm"]) | (found["dmax_low_mm"] == found["failed_mm"])
    classes = found["glass"] > found["always_glass"]
    clashing = evidence[evidence["formula"].isin(found.index[diameters | classes])]
    doubted = clashing[contradicted(clashing) & (clashing["low"] > 0)].groupby("formula")["entry"].unique()
    return [
        f"Results for {formula} ({', '.join(ids.unique())}) contradict each other: "
        + (
            "one puts Dmax at {dmax_low_mm:g} mm or more, another no higher than {dmax_high_mm:g} mm."
            if diameters[formula]
            else "one says that it forms a glass, another that it does not."
        ).format(**found.loc[formula])
        + " Both are kept."
        + (_UNSETTLED.format(", ".join(map(str, doubted[formula]))) if formula in doubted else "")
        for formula, ids in clashing.groupby("formula")["sample"]
    ]


def unusable(results: pd.DataFrame, system: MaterialSystem) -> list[str]:
    """Crystalline specimens that teach nothing, since the log does not say how fast they were cooled."""
    crystalline = results["structure"].notna() & (results["structure"] != "amorphous") & ~results["failed"]
    unsized = (results["process"] != system.processes[-1]) & results["diameter_mm"].isna()
    return [
        f"{row.sample} is {row.structure}, but teaches the models nothing without its rod's diameter. "
        f"Correct entry {row.entry}."
        for row in results[crystalline & unsized & (len(system.processes) > 1)].itertuples()
    ]
