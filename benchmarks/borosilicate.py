"""Tg of sodium borosilicate glasses: the paper's models, its three-step form, and the campaign's GP."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.base import BaseEstimator
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, RepeatedKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

from glasschem.blends import Blends
from glassloop.cli.common import print_table
from surrogates.features.points import Points
from surrogates.priors.oxides.tg import Features, charge_balance, fit_oxide_tg
from surrogates.structural_units import structural_units
from surrogates.three_step import ThreeStep, papers_forest

OXIDES = ["SiO2", "B2O3", "Na2O"]
# A GP's features may not depend on Tg, so its units are worked out at one typical Tg.
TYPICAL_TG_K = 750.0
# A study yields each model's name and its predictions for the held-out rows, and perhaps 90% intervals.
Prediction = tuple[str, np.ndarray, np.ndarray | None]
Study = Callable[[Blends, np.ndarray, np.ndarray, np.ndarray], Iterator[Prediction]]


def papers_models(features: str) -> dict[str, BaseEstimator]:
    """The best parameters that the paper lists for each of its feature sets."""
    plain = features == "composition"
    # Left in percent. Standardised, a unit that the training rows all but lack throws this model far out.
    linear = SVR(kernel="linear", C=0.1 if features == "units" else 1)
    return {
        "RF": papers_forest(100 if plain else 200),
        "XGBoost": XGBRegressor(
            learning_rate=0.1 if plain else 0.2, n_estimators=50 if plain else 200, n_jobs=1
        ),
        "SVM": make_pipeline(StandardScaler(), SVR(C=10)) if plain else linear,
        "KNN": make_pipeline(StandardScaler(), KNeighborsRegressor(7, weights="distance")),
    }


def paper(blends: Blends, tg_k: np.ndarray, train: np.ndarray, test: np.ndarray) -> Iterator[Prediction]:
    """Each model is scored three ways, by the Tg at which the training and the held-out units are found."""
    steps = ThreeStep.fit(blends[train], tg_k[train])
    guess_k = np.empty(len(tg_k))
    guess_k[train], guess_k[test] = steps.fictive_k, steps.first_guess(blends[test])
    for name, model in papers_models("composition").items():
        model.fit(blends.fractions[train], tg_k[train])
        yield f"{name}, composition", model.predict(blends.fractions[test]), None

    units = [structural_units(blends, temperature_k).to_numpy() for temperature_k in (tg_k, guess_k)]
    both = [np.hstack([100 * blends.over(steps.oxides), each]) for each in units]
    for features, (measured, guessed) in {"units": units, "both": both}.items():
        for name, model in papers_models(features).items():
            model.fit(measured[train], tg_k[train])
            yield f"{name}, {features}, at the measured Tg (leaks)", model.predict(measured[test]), None
            yield f"{name}, {features}, three-step as published", model.predict(guessed[test]), None
            if (name, features) == ("RF", "both"):
                predicted_k = steps.predict(blends[test])
            else:
                predicted_k = model.fit(guessed[train], tg_k[train]).predict(guessed[test])
            yield f"{name}, {features}, three-step with no leak", predicted_k, None


def _units(blends: Blends) -> np.ndarray:
    return structural_units(blends, TYPICAL_TG_K).to_numpy() / 100


GP_FEATURES: dict[str, Features] = {
    "GP, composition": lambda blends: np.empty((len(blends), 0)),
    "GP, composition and units": _units,
    "GP, composition and charge balance (the default)": charge_balance,
}


def gps(blends: Blends, tg_k: np.ndarray, train: np.ndarray, test: np.ndarray) -> Iterator[Prediction]:
    for name, features in GP_FEATURES.items():
        yield name, *predict_tg_k(blends[train], tg_k[train], blends[test], features)


def predict_tg_k(
    known: Blends, tg_k: np.ndarray, new: Blends, features: Features = charge_balance
) -> tuple[np.ndarray, np.ndarray]:
    """The GP's medians, and its 90% intervals as a row of low ends and a row of high ends."""
    model = fit_oxide_tg(known, tg_k, features=features)
    moments = model.at(Points(new))
    reach = norm.ppf(0.95) * np.sqrt(moments.variance + model.noise)
    return np.exp(moments.mean), np.exp([moments.mean - reach, moments.mean + reach])


def splits(publications: pd.Series, repeats: int) -> dict[str, list[tuple[np.ndarray, np.ndarray]]]:
    grouped = [GroupKFold(5, shuffle=True, random_state=seed) for seed in range(repeats)]
    return {
        "Random": list(RepeatedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(publications)),
        "By publication": [
            split for each in grouped for split in each.split(publications, groups=publications)
        ],
    }


def scores(tg_k: np.ndarray, predicted_k: np.ndarray, interval_k: np.ndarray | None) -> list[str]:
    """MAE, R², and the share of glasses within their interval."""
    within = "" if interval_k is None else f"{np.mean((interval_k[0] <= tg_k) & (tg_k <= interval_k[1])):.0%}"
    return [f"{np.abs(tg_k - predicted_k).mean():.1f}", f"{r2_score(tg_k, predicted_k):.2f}", within]


def cross_validate(study: Study, blends: Blends, tg_k: np.ndarray, folds: list) -> dict[str, list[str]]:
    predicted = defaultdict(list)
    intervals: dict[str, list[np.ndarray]] = defaultdict(list)
    for train, test in folds:
        for name, predicted_k, interval_k in study(blends, tg_k, train, test):
            predicted[name].append(predicted_k)
            intervals[name] += [] if interval_k is None else [interval_k]
    measured_k = np.concatenate([tg_k[test] for _, test in folds])
    return {
        name: scores(measured_k, np.hstack(parts), np.hstack(intervals[name]) if intervals[name] else None)
        for name, parts in predicted.items()
    }


def report(study: Study, blends: Blends, tg_k: np.ndarray, publications: pd.Series, repeats: int) -> None:
    results = [cross_validate(study, blends, tg_k, folds) for folds in splits(publications, repeats).values()]
    headers = ["Model", "Random: MAE (K)", "R²", "In 90%", "By publication: MAE (K)", "R²", "In 90%"]
    print_table(headers, [[name, *results[0][name], *results[1][name]] for name in results[0]])


def published_glasses(data: Path) -> tuple[Blends, np.ndarray, pd.Series]:
    """With their Tg and publication. A glass that several report goes with the first that is listed."""
    sources = pd.read_csv(data / "nbs_tg_reports.csv").groupby(OXIDES)["source_id"].first()
    glasses = pd.read_csv(data / "nbs_tg.csv").join(sources, on=OXIDES)
    amounts = glasses[OXIDES].to_numpy()
    return (
        Blends(tuple(OXIDES), amounts / amounts.sum(1, keepdims=True)),
        glasses["Tg_K"].to_numpy(),
        glasses["source_id"],
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["paper", "gp"]), help="Run just one of the two studies.")
@click.option("--repeats", default=3, show_default=True, help="Draws of the five folds.")
def main(data: Path, only: str | None, repeats: int) -> None:
    blends, tg_k, publications = published_glasses(data)
    for name, study in {"paper": paper, "gp": gps}.items():
        if only in (None, name):
            report(study, blends, tg_k, publications, repeats)


if __name__ == "__main__":
    main()
