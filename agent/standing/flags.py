"""The values that the last training did not expect, as far as they still stand."""

import pandas as pd

from db.log import Log
from glasschem.evidence import Outlier

_CHECK = "check the number and its unit."
_UNTIL = (
    "until a nearby result agrees, or you stand by it, "
    "on its page or with `glassloop correct {entry} --confirm`."
)
_USES = {
    "none": f"is far from what was expected: {_CHECK} The models leave that value out {_UNTIL}",
    "at least": f"is far above what was expected: {_CHECK} It counts as at least that, {_UNTIL}",
    "alone": f"is far from what was expected: {_CHECK} The models use it.",
    "supported": "is far from what was expected, but a nearby result agrees, so it is used. Check both.",
}


def outliers_in(log: Log) -> list[Outlier]:
    training = log.last_training()
    return [Outlier(*each) for each in training.summary.get("outliers", ())] if training else []


def outlier_flags(log: Log, evidence: pd.DataFrame) -> list[str]:
    """Each names the entry that holds the value, which may be a later one than its specimen's first."""
    flags = []
    for outlier in outliers_in(log):
        for sample in evidence["sample"][outlier.rows(evidence)]:
            item = log.material.schema[outlier.property]
            entry = log.holder(outlier.entry, item)
            flags.append(
                f"The {item.label} of {sample} (entry {entry}) {_USES[outlier.use].format(entry=entry)}"
            )
    return flags
