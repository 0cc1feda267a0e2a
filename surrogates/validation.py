"""Cross-validation of the campaign's own models. Every fit sees its training fold and nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, r2_score, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold

from glasschem.evidence import findings
from glasschem.literature.reports import CLASSES
from glasschem.systems import MaterialSystem
from surrogates.features.points import Points, element_sets
from surrogates.model import Surrogate, models_of, screens_of
from surrogates.priors.fitting import Design
from surrogates.priors.oxides.ensemble import publications_of
from surrogates.quantities import FORMING, quantities_of

Split = Literal["random", "grouped"]
SPLITS: tuple[Split, ...] = ("random", "grouped")
# The outcomes that are yes or no, and how each is named for the user.
CHANCES = {"glass": "Glass or crystal", "bulk": "Bulk or not", "rod": "Rod amorphous or not"}
SCREEN = "screen"
_COLUMNS = ["target", "formula", "measured", "predicted", "low", "high"]


@dataclass(frozen=True, eq=False)
class Fold:
    """One fit, and the rows that judge it. A target is a property, or `screen`."""

    system: MaterialSystem
    design: Design
    split: Split
    targets: Sequence[str]
    literature: pd.DataFrame
    # The lab's results to learn from, where it is they that are being judged.
    evidence: pd.DataFrame | None
    held_out: pd.DataFrame


def literature_folds(
    table: pd.DataFrame,
    system: MaterialSystem,
    design: Design,
    targets: Sequence[str],
    split: Split,
    count: int,
) -> list[Fold]:
    """Folds of the published rows that have any of these targets; none where there are too few."""
    columns = {name: screens_of(system) if name == SCREEN else [name] for name in targets}
    targets = [name for name in targets if table.reindex(columns=columns[name]).nunique().max() > 1]
    judged = table.reindex(columns=[each for name in targets for each in columns[name]]).dropna(how="all")
    if not targets:
        return []
    groups = _groups(table, system, split)
    rows = table.index.get_indexer(judged.index)
    return [
        Fold(
            system,
            design,
            split,
            targets,
            table[~np.isin(groups, groups[rows[test]])],
            None,
            table.iloc[rows[test]],
        )
        for test in _tests(groups[rows], split, count)
    ]


def lab_folds(
    evidence: pd.DataFrame,
    table: pd.DataFrame,
    system: MaterialSystem,
    design: Design,
    targets: Sequence[str],
    split: Split,
    count: int,
) -> list[Fold]:
    """Folds of the lab's results, each predicted from the literature `table` and the lab's other results."""
    return [
        Fold(
            system,
            design,
            split,
            targets,
            table,
            evidence.drop(evidence.index[test]),
            findings(evidence.iloc[test], schema=system.schema),
        )
        for test in _tests(_groups(evidence, system, split), split, count)
    ]


def predict_fold(fold: Fold) -> pd.DataFrame:
    """The held-out rows: `split`, `target`, `formula`, `measured`, `predicted`, `low` and `high`."""
    screens = screens_of(fold.system) if SCREEN in fold.targets else []
    properties = [name for name in fold.targets if name != SCREEN]
    if fold.evidence is None:
        only = [
            *[FORMING] * bool(screens),
            *(each for name in properties for each in quantities_of(name, fold.system.schema)),
        ]
        # Of the properties, only the liquidus leans on the screen, which is slow to fit.
        table = (
            fold.literature
            if screens or "ln_tl" in only
            else fold.literature.drop(columns=list(CLASSES), errors="ignore")
        )
        surrogate = models_of(fold.system, table, design=fold.design, only=only)
    else:
        surrogate = models_of(fold.system, fold.literature, fold.evidence, fold.design)
    return judge(surrogate, fold.held_out, [*properties, *screens]).assign(split=fold.split)


def judge(surrogate: Surrogate, table: pd.DataFrame, targets: Sequence[str]) -> pd.DataFrame:
    """Predictions beside what a table of literature or of `findings` has for these targets."""
    table = table.reset_index(drop=True)
    schema, points = surrogate.system.schema, Points.of(table, surrogate.system)
    estimates = surrogate.estimate(points, [f"p_{name}" if name in CHANCES else name for name in targets])
    parts = []
    if "dmax_mm" in targets and "dmax_at_least_mm" in table:
        low, high = table["dmax_at_least_mm"], table["dmax_at_most_mm"]
        rods = table[low.isna() != high.isna()].assign(target="rod", measured=low.notna() * 1.0)
        chances = surrogate.pass_chances(points, low.fillna(high).to_numpy()[:, None])
        parts.append(rods.assign(predicted=chances[rods.index, 0]))
    for name in targets:
        columns = [f"p_{name}"] if name in CHANCES else [name, *schema[name].interval]
        predicted = estimates[columns].set_axis(_COLUMNS[3 : 3 + len(columns)], axis=1)
        parts.append(
            predicted.assign(target=name, formula=table["formula"], measured=table.get(name, np.nan))
        )
    return pd.concat(part.reindex(columns=_COLUMNS) for part in parts).dropna(
        subset=["measured", "predicted"]
    )


def scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each target and split. Dmax is scored as ln Dmax.

    `relative` is the mean error as a share of the value, and `covered` the share within the 90% intervals.
    """
    rows = []
    for (target, split), part in predictions.groupby(["target", "split"], sort=False):
        measured, predicted = part["measured"], part["predicted"]
        row = {"target": target, "split": split, "n": len(part)}
        if target in CHANCES:
            row["auc"] = roc_auc_score(measured, predicted) if measured.nunique() > 1 else np.nan
            row["brier"] = brier_score_loss(measured, predicted, pos_label=1)
        else:
            row["relative"] = (predicted / measured - 1).abs().mean() if (measured > 0).all() else np.nan
            row["covered"] = measured.between(part["low"], part["high"]).mean()
            if target == "dmax_mm":
                measured, predicted = np.log(measured), np.log(predicted)
            row["mae"] = (measured - predicted).abs().mean()
            row["r2"] = r2_score(measured, predicted) if measured.nunique() > 1 else np.nan
        rows.append(row)
    return pd.DataFrame(
        rows, columns=["target", "split", "n", "r2", "mae", "relative", "covered", "auc", "brier"]
    )


def is_by_publication(table: pd.DataFrame, system: MaterialSystem) -> bool:
    return system.cites and "source" in table and table["source"].nunique() > 1


def _groups(table: pd.DataFrame, system: MaterialSystem, split: Split) -> np.ndarray:
    """What must share a fold: one composition's repeats, or all with the same components or publication."""
    if split == "random" or table.empty:
        return pd.factorize(table["formula"])[0]
    blends = system.blends(table["formula"])
    return publications_of(table, blends) if is_by_publication(table, system) else element_sets(blends)


def _tests(groups: np.ndarray, split: Split, count: int) -> Iterator[np.ndarray]:
    distinct = np.unique(groups)
    if (count := min(count, len(distinct))) < 2:
        return
    if split == "grouped":
        yield from (test for _, test in GroupKFold(count).split(groups, groups=groups))
    else:
        for _, test in KFold(count, shuffle=True, random_state=0).split(distinct):
            yield np.flatnonzero(np.isin(groups, distinct[test]))
