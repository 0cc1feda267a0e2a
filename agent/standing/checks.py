"""What was predicted before each experiment, beside what came of it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from db.rounds import predicted_for
from glasschem.evidence import findings, known_range
from glasschem.schema.schema import Schema

_COLUMNS = ["round", "sample", "formula", "proposed", "property", "predicted", "low", "high", "p_bulk"]
# Passes that are this many standard deviations from what was expected are more than bad or good luck.
_BEYOND_LUCK = 2.5


def intervals(evidence: pd.DataFrame, proposals: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Of what was measured under the conditions predicted for. A bound `agrees` if it meets the interval."""
    for name in schema.influences:
        stated = (
            proposals.set_index("sample").filter([name, predicted_for(name)]).stack().dropna().droplevel(1)
        )
        proposed = evidence["sample"].map(stated.map(schema[name].code)).astype(float)
        affected = evidence["property"].isin(
            [one for one in schema.predicted if name in schema.bearing_on(one)]
        )
        evidence = evidence[~(affected & (abs(evidence[name] - proposed) > 0.02 * abs(proposed)))]
    found, parts = findings(evidence, "sample", schema), []
    for name in schema.predicted:
        measured = pd.concat(known_range(found, name, schema), axis=1)
        measured = measured.set_axis(["measured_low", "measured_high"], axis=1).dropna(how="all")
        named = dict(zip((name, *schema[name].interval), ("predicted", "low", "high"), strict=True))
        part = proposals.rename(columns=named).reindex(columns=_COLUMNS).assign(property=name)
        parts.append(part.join(measured, on="sample", how="inner"))
    checks = pd.concat(parts, ignore_index=True).dropna(subset="predicted")
    outside = (checks["measured_low"] > checks["high"]) | (checks["measured_high"] < checks["low"])
    return checks.assign(agrees=np.logical_not(outside))


def agreement(checks: pd.DataFrame) -> str:
    """How many measured values fell in their intervals. Bounds are not counted, as nearly any would agree."""
    values = checks[checks["measured_low"] == checks["measured_high"]]
    if values.empty:
        return ""
    return (
        f"Of the measured values, {values['agrees'].sum()} of {len(values)} agree with their 90% intervals."
    )


def tests(verdicts: Mapping[str, bool], proposals: pd.DataFrame) -> pd.DataFrame:
    """Each proposed test whose outcome the results settle: `round`, `sample`, `p_pass` and `passed`."""
    rows = proposals.reindex(columns=["round", "sample", "p_pass"])
    settled = rows[rows["sample"].isin(list(verdicts)) & rows["p_pass"].notna()]
    return settled.assign(passed=settled["sample"].map(verdicts).astype(bool))


def passes(tested: pd.DataFrame) -> str:
    """The passes got, beside the passes expected."""
    if tested.empty:
        return ""
    chances, got = tested["p_pass"], tested["passed"].sum()
    off = (got - chances.sum()) / np.sqrt((chances * (1 - chances)).sum() + 0.25)
    verdict = f" The odds have been too {'gloomy' if off > 0 else 'hopeful'}." * bool(abs(off) > _BEYOND_LUCK)
    return f"{got} of {len(tested)} tests passed, where {chances.sum():.1f} were expected.{verdict}"
