"""Cross-validate a model on a table of features, such as the one that `glassloop sites` writes."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor, VotingRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from glasschem.errors import GlassloopError, did_you_mean
from papers.sites.center_environment import FEATURES

_LEAST_ROWS = 10
# Trees work in single precision.
_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class TableValidation:
    """`predictions` has `row`, `group`, `fold`, `measured`, `predicted`, and the `baseline` of a mean."""

    features: tuple[str, ...]
    predictions: pd.DataFrame

    def scores(self) -> dict[str, float]:
        measured, predicted = self.predictions["measured"], self.predictions["predicted"]
        return {
            "n": len(measured),
            "mae": float(mean_absolute_error(measured, predicted)),
            "rmse": float(root_mean_squared_error(measured, predicted)),
            "r2": float(r2_score(measured, predicted)),
            "baseline_mae": float(mean_absolute_error(measured, self.predictions["baseline"])),
        }


def default_model(rows: int, features: int, seed: int) -> BaseEstimator:
    """The mean of extra trees, which tell kinds of site apart, and kernel ridge, which adds up trends."""
    kernel = Nystroem(gamma=0.25 / features, n_components=min(rows, 600), random_state=seed)
    ridge = make_pipeline(StandardScaler(), kernel, RidgeCV(np.logspace(-4, 2, 13)))
    trees = ExtraTreesRegressor(100, max_features=0.33, random_state=seed)
    return VotingRegressor([("trees", trees), ("ridge", ridge)])


def validate_table(
    table: pd.DataFrame,
    target: str,
    group: str | None = None,
    folds: int = 5,
    seed: int = 0,
    model: BaseEstimator | None = None,
) -> TableValidation:
    """Predict each row's `target` from the other folds, by `default_model` unless a `model` is given.

    Rows with the same `group` share a fold; with no `group`, rows with the same features do. Only the
    Center-Environment columns are features, so that no other result in the table can give the answer away.
    Rows with no target are left out.
    """
    table = table.set_axis(range(1, len(table) + 1)).replace(r"^\s*$", np.nan, regex=True)
    target = _column(table, target)
    table = table[table[target].notna()]
    if len(table) < _LEAST_ROWS:
        raise GlassloopError(
            f"{len(table)} rows have a value for {target}; at least {_LEAST_ROWS} are needed."
        )
    names = [name for name in table if re.sub(r"_\d+$", "", _plain(name)) in FEATURES and name != target]
    inputs, measured = _numbers(table[names]).dropna(axis=1), _numbers(table[[target]])[target]
    if inputs.empty:
        raise GlassloopError("The table has no whole column of features. Write it with `glassloop sites`.")

    groups = _groups(table, group) if group else inputs.round(6).groupby(list(inputs)).ngroup()
    if not 2 <= folds <= groups.nunique():
        raise GlassloopError(
            f"{folds} folds were asked of {groups.nunique()} groups. Use 2 or more, with a group for each."
        )
    splits = list(GroupKFold(folds, shuffle=True, random_state=seed).split(inputs, groups=groups))
    predictions = pd.DataFrame({"row": table.index, "group": groups, "fold": 0, "measured": measured})
    for fold, (_, test) in enumerate(splits, start=1):
        predictions.loc[table.index[test], "fold"] = fold
    if model is None:
        model = default_model(min(len(train) for train, _ in splits), inputs.shape[1], seed)
    for name, estimator in {"predicted": model, "baseline": DummyRegressor()}.items():
        predictions[name] = cross_val_predict(estimator, inputs, measured, cv=splits)
    return TableValidation(tuple(inputs), predictions.reset_index(drop=True))


def _plain(header: object) -> str:
    return "_".join(str(header).lower().split())


def _column(table: pd.DataFrame, name: str) -> str:
    found = [column for column in table if _plain(column) == _plain(name)]
    if len(found) != 1:
        hint = did_you_mean(name, map(str, table))
        raise GlassloopError(f"The table has {len(found) or 'no'} columns called '{name}'.{hint}")
    return found[0]


def _numbers(cells: pd.DataFrame) -> pd.DataFrame:
    numbers = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    for row, column in np.argwhere(cells.notna() & ~(numbers.abs() < _LARGEST))[:1]:
        where = f"Data row {cells.index[row]}, column {cells.columns[column]}"
        raise GlassloopError(f"{where}: '{cells.iat[row, column]}' is not a usable number.")
    return numbers


def _groups(table: pd.DataFrame, group: str) -> pd.Series:
    groups = table[_column(table, group)]
    if groups.isna().any():
        raise GlassloopError(f"Data row {groups.isna().idxmax()} has no {group}. Give every row a group.")
    return groups.map(_plain)
