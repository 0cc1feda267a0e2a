"""Reproduce the scores of Zhou et al. (2021) on the paper's own data, for docs/zhou-2021.md."""

from collections.abc import Iterable
from pathlib import Path

import click
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score, roc_curve, root_mean_squared_error
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks.zhou_data import PublishedAlloys, published_elements
from benchmarks.zhou_paths import data_argument, images_option, save
from glassloop.cli.common import print_table
from papers.zhou.classifiers import CLASSIFIERS, oversample
from papers.zhou.network import OPTIMISERS, fit_network
from papers.zhou.regressors import REGRESSORS
from papers.zhou.rule import passes_rule
from surrogates.features.descriptors import DESCRIPTORS, ElementData, descriptors
from surrogates.features.points import element_sets

SEED, FOLDS, NETWORK_SPLITS = 0, 10, 10
# Thinner than this, a "diameter" in the paper's table is mostly the thickness of a ribbon.
ROD_MM = 0.5
OVERSAMPLING = ("before the folds", "inside the folds")
PAPERS_GP = "Rational-quadratic GP"


def classify(name: str, rows: np.ndarray, labels: np.ndarray, oversampling: str, folds: int) -> pd.DataFrame:
    """Out-of-fold `score` and `passed` beside `glass`, for the real alloys and then any synthetic ones."""
    if oversampling == "before the folds":
        rows, labels = oversample(StandardScaler().fit_transform(rows), labels, SEED)
    scores, passed = np.zeros(len(rows)), np.zeros(len(rows), int)
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=SEED).split(rows, labels):
        scaled = StandardScaler().fit(rows[train]).transform(rows)
        training = (scaled[train], labels[train])
        if oversampling == "inside the folds":
            training = oversample(*training, SEED)
        model = CLASSIFIERS[name](SEED).fit(*training)
        passed[test] = model.predict(scaled[test])
        if hasattr(model, "decision_function"):
            scores[test] = model.decision_function(scaled[test])
        else:
            scores[test] = model.predict_proba(scaled[test])[:, 1]
    return pd.DataFrame({"glass": labels, "passed": passed, "score": scores})


def class_scores(judged: pd.DataFrame) -> list[str]:
    """Accuracy, the shares of glasses and of crystals that were called right, and AUC where it exists."""
    right = judged["passed"] == judged["glass"]
    shares = [right.mean(), right[judged["glass"] == 1].mean(), right[judged["glass"] == 0].mean()]
    auc = f"{roc_auc_score(judged['glass'], judged['score']):.3f}" if "score" in judged else ""
    return [*(f"{share:.1%}" for share in shares), auc]


def report_classifiers(alloys: PublishedAlloys, elements: ElementData, images: Path) -> None:
    labels, rows = alloys.table["glass"].to_numpy(), []
    figure, panels = plt.subplots(1, len(CLASSIFIERS), figsize=(9, 3.2), sharey=True, layout="constrained")
    for name, panel in zip(CLASSIFIERS, panels, strict=True):
        for oversampling in OVERSAMPLING:
            judged = classify(name, alloys.descriptors, labels, oversampling, FOLDS)
            rows.append([name, oversampling, *class_scores(judged)])
            if len(judged) > len(labels):
                rows.append([name, f"{oversampling}, real alloys only", *class_scores(judged[: len(labels)])])
            panel.plot(*roc_curve(judged["glass"], judged["score"])[:2], label=oversampling)
        panel.set(title=name, xlabel="Crystals passed", xlim=(0, 1), ylim=(0, 1))
    panels[0].set_ylabel("Glasses passed")
    panels[0].legend(title="Oversampling", frameon=False)
    save(figure, images / "zhou-roc.png")
    ruled = passes_rule(alloys.blends.over(elements.elements), elements)
    rows.append(["δ-ΔHmix rule", "", *class_scores(pd.DataFrame({"glass": labels, "passed": ruled}))])
    print_table(["Classifier", "Oversampling", "Accuracy", "Glasses right", "Crystals right", "AUC"], rows)


def regress(name: str, rows: np.ndarray, ln_dmax: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """Out-of-fold predictions, in random folds or in folds that hold out whole groups."""
    splitter = (KFold if groups is None else GroupKFold)(FOLDS, shuffle=True, random_state=SEED)
    predicted = np.zeros(len(rows))
    for train, test in splitter.split(rows, groups=groups):
        predicted[test] = REGRESSORS[name](rows[train], ln_dmax[train])(rows[test])
    return predicted


def report_regressors(alloys: PublishedAlloys, elements: ElementData) -> None:
    truth, rods = alloys.ln_dmax, alloys.ln_dmax >= np.log(ROD_MM)
    order_free = descriptors(alloys.blends.over(elements.elements), elements)
    runs = [(name, name, alloys.descriptors) for name in REGRESSORS]
    table = []
    for label, name, rows in [*runs, (f"{PAPERS_GP}, order-free descriptors", PAPERS_GP, order_free)]:
        random, grouped = regress(name, rows, truth), regress(name, rows, truth, element_sets(alloys.blends))
        scores = [
            root_mean_squared_error(truth, random),
            r2_score(truth, random),
            r2_score(truth[rods], random[rods]),
            r2_score(truth, grouped),
        ]
        table.append([label, *(f"{score:.2f}" for score in scores)])
    print_table(["Regressor", "RMSE", "R²", f"R², the {rods.sum()} rods", "R², grouped folds"], table)


def report_networks(alloys: PublishedAlloys) -> None:
    rows, truth, table = alloys.descriptors, alloys.ln_dmax, []
    for optimiser in OPTIMISERS:
        on_test, on_all = [], []
        for seed in range(NETWORK_SPLITS):
            train, test = train_test_split(np.arange(len(rows)), test_size=0.15, random_state=seed)
            predicted = fit_network(rows[train], truth[train], optimiser, seed)(rows)
            on_test.append(r2_score(truth[test], predicted[test]))
            on_all.append(r2_score(truth, predicted))
        table.append([optimiser, _spread(on_test), _spread(on_all)])
    print_table(["Network trained by", "R², test alloys", "R², all alloys"], table)


def _spread(scores: Iterable[float]) -> str:
    return "{1:.2f} ({0:.2f} to {2:.2f})".format(*np.percentile(list(scores), [0, 50, 100]))


def report_ablation(classed: PublishedAlloys, measured: PublishedAlloys, folds: int) -> None:
    """Drop each descriptor in turn. Each change is paired by alloy, which gives its standard error."""

    def errors(kept: list[int]) -> tuple[np.ndarray, np.ndarray]:
        labels = classed.table["glass"].to_numpy()
        judged = classify("AdaBoost", classed.descriptors[:, kept], labels, "inside the folds", folds)
        predicted = regress(PAPERS_GP, measured.descriptors[:, kept], measured.ln_dmax)
        return 100.0 * (judged["passed"] != labels).to_numpy(), (predicted - measured.ln_dmax) ** 2

    def change(rises: np.ndarray, digits: int) -> str:
        return f"{rises.mean():+.{digits}f} ± {rises.std() / np.sqrt(len(rises)):.{digits}f}"

    columns = range(len(DESCRIPTORS))
    wrong, squared = errors(list(columns))
    table = [["nothing", f"{wrong.mean():.1f}", f"{squared.mean():.3f}"]]
    for dropped, name in enumerate(DESCRIPTORS):
        now_wrong, now_squared = errors([column for column in columns if column != dropped])
        table.append([name, change(now_wrong - wrong, 1), change(now_squared - squared, 3)])
    print_table(["Dropped", "AdaBoost, % wrong", "GP, mean squared error"], table)


PARTS = ("classifiers", "regressors", "networks", "ablation")


@click.command()
@data_argument
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--ablation-folds", default=2, show_default=True, help="For AdaBoost, which is slow.")
@images_option
def main(data: Path, parts: tuple[str, ...], ablation_folds: int, images: Path) -> None:
    """Score the paper's models on DATA, the folder of its tables. Example: python -m benchmarks.zhou DATA"""
    classed, measured = (
        PublishedAlloys.read(data / f"{name}.csv") for name in ("classification", "regression")
    )
    elements = published_elements(data)
    if "classifiers" in parts:
        report_classifiers(classed, elements, images)
    if "regressors" in parts:
        report_regressors(measured, elements)
    if "networks" in parts:
        report_networks(measured)
    if "ablation" in parts:
        report_ablation(classed, measured, ablation_folds)


if __name__ == "__main__":
    main()
