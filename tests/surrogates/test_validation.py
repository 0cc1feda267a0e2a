import numpy as np
import pandas as pd
import pytest

from glasschem.evidence import as_evidence
from glasschem.systems import ALLOY
from surrogates.priors.fitting import AlloyDesign
from surrogates.validation import lab_folds, literature_folds, predict_fold, scores


def systems(table):
    return {frozenset(ALLOY.parse(text).components) for text in table["formula"]}


def scored(table, split):
    folds = literature_folds(table, ALLOY, AlloyDesign(), ["dmax_mm"], split, 3)
    return scores(pd.concat(map(predict_fold, folds))).iloc[0]


def test_grouped_folds_share_no_element_set_and_judge_each_row_once(small_literature):
    folds = literature_folds(small_literature, ALLOY, AlloyDesign(), ["tg_k"], "grouped", 4)
    assert not any(systems(fold.literature) & systems(fold.held_out) for fold in folds)
    judged = pd.concat(fold.held_out for fold in folds)
    assert sorted(judged["formula"]) == sorted(small_literature.dropna(subset="tg_k")["formula"])


def test_real_diameters_are_predicted_and_shuffled_ones_are_not(small_literature):
    table = small_literature.dropna(subset="dmax_mm")
    assert scored(table, "random")["r2"] > 0.4
    assert (
        scored(table.assign(dmax_mm=np.random.default_rng(0).permutation(table["dmax_mm"])), "random")["r2"]
        < 0.1
    )


def test_a_labs_rods_are_judged_as_passes_and_failures_with_repeats_kept_together(small_literature):
    formulas = np.repeat([f"Zr{zr}Cu{90 - zr}Al10" for zr in range(40, 52, 2)], 2)
    evidence = pd.DataFrame(
        {"formula": formulas, "dmax_at_least_mm": [1, np.nan] * 6, "dmax_at_most_mm": [np.nan, 20] * 6}
    )
    folds = lab_folds(as_evidence(evidence), small_literature, ALLOY, AlloyDesign(), ["dmax_mm"], "random", 3)
    assert not any(set(fold.evidence["formula"]) & set(fold.held_out["formula"]) for fold in folds)
    (row,) = scores(pd.concat(map(predict_fold, folds))).to_dict("records")
    assert (row["target"], row["n"], row["auc"]) == ("rod", 12, pytest.approx(1))
