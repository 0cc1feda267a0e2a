"""What the lab's results say. A cast gives a bound on Dmax, not a number."""

import numpy as np
import pandas as pd

from glasschem.systems import MaterialSystem

TEMPERATURES = ["tg_k", "tx_k", "tl_k"]
BOUNDS = ["dmax_low_mm", "dmax_high_mm"]
FINDINGS = ["glass", *BOUNDS, *TEMPERATURES]


def read_evidence(results: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """A row for each finding in `Log.results()`: `entry`, `sample`, `formula`, and the `FINDINGS`.

    `glass` is 1, 0 or NaN. Dmax lies from `dmax_low_mm` to `dmax_high_mm`, with NaN on an open side.
    """
    results = results[~results["failed"]]
    glassy = results["structure"] == "amorphous"
    not_glassy = results["structure"].notna() & ~glassy
    rod_mm = results["diameter_mm"].where(results["process"] == "cast")
    # Only the quickest cooling can show that something is no glass former at all.
    quickest = (results["process"] == system.processes[-1]) | (len(system.processes) == 1)
    # What glass is left in a specimen that crystallised or unmixed even so has another composition.
    other_glass = not_glassy & quickest & (results["structure"] != "partial")
    had_tg = results["tg_k"].notna() & ~not_glassy
    named = results[["entry", "sample", "formula"]]
    observed = named.assign(
        glass=np.select([glassy | had_tg, not_glassy & quickest], [1, 0], np.nan),
        dmax_low_mm=rod_mm.where(glassy),
        dmax_high_mm=rod_mm.where(not_glassy),
        tg_k=results["tg_k"].mask(other_glass),
        tx_k=results["tx_k"].mask(other_glass),
        tl_k=results["tl_k"],
    )
    stated = named.assign(glass=np.where(results["dmax_low_mm"] > 0, 1, np.nan), **results[BOUNDS])
    observed["glass"] = observed["glass"].mask(observed["glass"] == stated["glass"])  # it counts once
    evidence = pd.concat([observed, stated]).dropna(subset=FINDINGS, how="all").sort_index(kind="stable")
    formulas = [system.format(system.parse(text)) for text in evidence["formula"]]
    return evidence.assign(formula=formulas).reset_index(drop=True)


def by_composition(evidence: pd.DataFrame) -> pd.DataFrame:
    """For each formula: the widest rod that was a glass, the thinnest that was not, and the verdicts."""
    exact = evidence["dmax_low_mm"] == evidence["dmax_high_mm"]
    return (
        evidence.assign(failed_mm=evidence["dmax_high_mm"].mask(exact))
        .groupby("formula", sort=False)
        .agg(
            passed_mm=("dmax_low_mm", "max"),
            ceiling_mm=("dmax_high_mm", "min"),
            failed_mm=("failed_mm", "min"),
            ever_glass=("glass", "max"),
            always_glass=("glass", "min"),
        )
    )


def contradictions(evidence: pd.DataFrame) -> list[str]:
    """Results of one composition that cannot both be right. The models keep both, as noisy evidence."""
    found = by_composition(evidence)
    diameters = (found["passed_mm"] > found["ceiling_mm"]) | (found["passed_mm"] == found["failed_mm"])
    classes = found["ever_glass"] > found["always_glass"]
    samples = evidence[evidence["formula"].isin(found.index[diameters | classes])].groupby("formula")[
        "sample"
    ]
    return [
        f"Results for {formula} ({', '.join(ids.unique())}) contradict each other: "
        + (
            "one puts Dmax at {passed_mm:g} mm or more, another no higher than {ceiling_mm:g} mm."
            if diameters[formula]
            else "one says that it forms a glass, another that it does not."
        ).format(**found.loc[formula])
        + " Both are kept."
        for formula, ids in samples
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
