"""The predictions that a person asks for, with what their campaign aims at."""

from collections.abc import Sequence

import pandas as pd

from agent.changes import changes, starting_point
from agent.objective import Objective
from agent.settings.model import Settings
from surrogates.model import Surrogate


def predictions(
    texts: Sequence[str], surrogate: Surrogate, settings: Settings | None, moulds_mm: Sequence[float] = ()
) -> pd.DataFrame:
    """`predict_written`. A campaign that improves a composition gets the `changes` from it too."""
    table = surrogate.predict_written(texts, moulds_mm, Objective.of(settings).names if settings else ())
    if settings and settings.around:
        table["changes"] = changes(table, table["read_as"], starting_point(surrogate, settings), settings)
    return table
