"""The oxide screen on published melts, in folds of oxide sets."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import GroupKFold

from benchmarks.store import Store, Tables
from glasschem.literature import bundled
from glasschem.systems import OXIDE
from surrogates.features.points import Points, element_sets
from surrogates.priors.oxides.melts import MeltModel
from surrogates.priors.oxides.screen import OxideScreen


def out_of_fold(data: Path) -> dict[str, list[float]]:
    """Whether each melt gave a glass, and its chance by a screen that saw no melt of the same oxides."""
    table = pd.read_csv(data / "oxide/melts.csv")
    melts, outcomes = OXIDE.blends(table["formula"]), table["outcome"].to_numpy()
    glasses = OXIDE.blends(bundled.literature(OXIDE).query("glass == 1")["formula"])
    distances = np.concatenate([part.nearest(glasses) for part in melts.chunks()])
    found = pd.DataFrame({"glass": 1.0 * (outcomes == "glass")})
    for train, test in GroupKFold(5, shuffle=True, random_state=1).split(table, groups=element_sets(melts)):
        model = MeltModel.fit(melts[train], outcomes[train], distances[train])
        found.loc[test, "The base rate"] = found["glass"][train].mean()
        for name, known in (("With no literature", glasses[:0]), ("With the bundled literature", glasses)):
            found.loc[test, name] = OxideScreen(known, model).chances(Points(melts[test]))[:, 0]
    return {str(name): values.tolist() for name, values in found.items()}


def tables(store: Store) -> Tables:
    found = pd.DataFrame(store.kept("melts", out_of_fold, store.data))
    glass, chances = found.pop("glass"), found["With the bundled literature"]
    bins = glass.groupby(pd.cut(chances, np.linspace(0, 1, 6)), observed=True)
    return {
        "oxide-screen": [
            ["`p_glass`", "AUC", "Brier score", "Failures given better than even odds"],
            *(
                [
                    str(name),
                    f"{roc_auc_score(glass, each):.2f}",
                    f"{brier_score_loss(glass, each):.3f}",
                    f"{(each[glass == 0] > 0.5).mean():.0%}",
                ]
                for name, each in found.items()
            ),
        ],
        "oxide-calibration": [
            ["Melts", "Mean `p_glass`", "Gave a glass"],
            *(
                [f"{len(each):,}", f"{chances[each.index].mean():.0%}", f"{each.mean():.0%}"]
                for _, each in bins
            ),
        ],
    }
