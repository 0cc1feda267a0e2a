"""A campaign in a program or a notebook."""

import shutil
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import torch
from botorch import acquisition
from botorch.acquisition.logei import qLogExpectedImprovement, qLogNoisyExpectedImprovement
from botorch.acquisition.objective import ScalarizedPosteriorTransform
from botorch.optim import optimize_acqf_discrete
from nbclient import NotebookClient

from glassloop import Campaign, GlassloopError

ROOT = Path(__file__).parents[2]
POOL = [f"Zr{92 - copper}Cu{copper}Al8" for copper in range(20, 60, 3)]


@pytest.fixture
def campaign(tmp_path, small_literature):
    return Campaign.create(tmp_path / "rods", ["Zr", "Cu", "Al"], literature=small_literature)


def test_settings_given_at_the_start_take_effect(tmp_path):
    given = {"minimize": "tg_k", "lab": {"spinner": False}, "ranges": {"Zr": (np.int64(40), 60)}, "seed": 3}
    settings = Campaign.create(tmp_path, ["Zr", "Cu", "Al"], **given).settings
    assert (settings.objective.maximise, settings.objective.minimise) == ([], ["tg_k"])
    assert (settings.lab.spinner, settings.space.ranges, settings.seed) == (False, {"Zr": [40, 60]}, 3)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"maximse": "tg_k"}, "Did you mean 'objective.maximise'"),
        ({"lab": {"spiner": False}}, "Did you mean 'lab.spinner'"),
        ({"maximise": "tg"}, "Did you mean 'tg_k'"),
        ({"grid": object()}, "A setting is a number"),
        ({"limits": {"dmax_mm": {"min": 99}}}, "can show at most 20 mm"),
        ({"temperature_unit": "C"}, "none was given"),
        ({"moulds_mm": [-1] * 3000, "title": "x" * 3000}, "greater than or equal to 0.1"),
    ],
)
def test_a_setting_that_cannot_take_effect_is_a_short_error_and_makes_nothing(tmp_path, given, said):
    with pytest.raises(GlassloopError, match=said) as refused:
        Campaign.create(tmp_path / "rods", ["Zr", "Cu", "Al"], **given)
    assert not [*tmp_path.iterdir()] and len(str(refused.value)) < 500


def test_configure_changes_only_what_is_named_and_keeps_the_comments(campaign):
    path = campaign.folder / "campaign.toml"
    path.write_text(f"# Ours.\n{path.read_text(encoding='utf-8')}", encoding="utf-8")
    campaign.configure(limits={"tg_k": {"min": 650}, "tl_k": {"max": 1300}}, grid=2)
    campaign.configure(limits={"tl_k": None}, target={"tg_k": 700})
    campaign.settings.space.elements.clear()  # it is a copy
    settings, text = campaign.settings, path.read_text(encoding="utf-8")
    assert ([*settings.limits], settings.objective.maximise, settings.shelf) == (
        ["tg_k"],
        [],
        ["Zr", "Cu", "Al"],
    )
    assert text.startswith("# Ours.") and "grid = 2             # amounts are multiples" in text
    with pytest.raises(GlassloopError, match="does not divide"):
        campaign.configure(batch_size=2, grid=3)
    assert path.read_text(encoding="utf-8") == text


def test_a_table_of_amounts_is_read_by_its_rows(campaign):
    table = pd.DataFrame({"Zr": [50, 60], "Cu": [40, 40], "Al": [10, 0]}, ["a", "b"])
    expected = campaign.predict(["Zr50Cu40Al10", "Zr60Cu40"])["tg_k"].tolist()
    for given in (
        table,
        table / 100,
        table.to_dict("list"),
        pd.DataFrame({"formula": ["Zr50Cu40Al10", "Zr60Cu40"]}),
    ):
        assert campaign.predict(given)["tg_k"].tolist() == pytest.approx(expected)
    for one in (table.iloc[0], {"Zr": 50, "Cu": 40, "Al": 10}):
        assert campaign.predict(one)["tg_k"].tolist() == pytest.approx(expected[:1])
    assert campaign.predict(table).index.tolist() == ["a", "b"] and len(campaign.chances(table)) == 2
    with pytest.raises(GlassloopError, match="Only 2 of the table's 3 rows"):
        campaign.predict(table.reindex(["a", "none", "b"]))


@pytest.mark.parametrize("column", ["tg_k", "tx_k", "trg"])
def test_a_columns_model_agrees_with_its_predictions(campaign, column):
    campaign.configure(maximise=column)
    X, predicted = torch.tensor(campaign.fractions(POOL).to_numpy()), campaign.predict(POOL)
    posterior = campaign.model(column).posterior(X[:, None], observation_noise=True)
    low, high = (predicted[side] for side in campaign.settings.system.schema[column].interval)
    assert posterior.mean.flatten().tolist() == pytest.approx(predicted[column].tolist(), rel=0.01)
    assert (3.29 * posterior.variance.sqrt()).flatten().tolist() == pytest.approx(
        (high - low).tolist(), rel=0.1
    )


@pytest.mark.parametrize("column", ["dmax_mm", "trg"])
def test_a_users_own_acquisition_picks_from_a_pool(campaign, column):
    model, pool = campaign.model(column), campaign.fractions(POOL)
    X = torch.tensor(pool.to_numpy())
    best = model.posterior(X).mean.max()
    lowest = ScalarizedPosteriorTransform(torch.tensor([-1.0], dtype=X.dtype))
    assert (
        acquisition.PosteriorMean(model, lowest)(X[:, None]).argmax()
        == model.posterior(X[:, None]).mean.argmin()
    )
    assert acquisition.LogExpectedImprovement(model, best)(X[:, None]).isfinite().all()
    for function in (qLogNoisyExpectedImprovement(model, X[:3]), qLogExpectedImprovement(model, best)):
        picks, _ = optimize_acqf_discrete(function, 2, X)
    batch = campaign.propose(pool=pd.DataFrame(picks, columns=pool.columns))
    assert sorted(campaign.fractions(batch)["Cu"]) == pytest.approx(sorted(picks[:, 1].tolist()))
    assert campaign.status().spent == 2


def test_a_models_input_and_column_are_checked(campaign):
    assert campaign.model("cost_usd_kg").posterior(torch.eye(3).double()).mean.argmax() == 0
    with pytest.raises(GlassloopError, match="fractions of Zr, Cu, Al"):
        campaign.model("tg_k").posterior(torch.tensor([[50.0, 40, 10]]))
    with pytest.raises(GlassloopError, match="no prediction of 'tg'"):
        campaign.model("tg")
    with pytest.raises(GlassloopError, match="shelf lacks Ni"):
        campaign.fractions("Zr60Ni40")


def test_validation_gives_tables_and_figures_and_a_status_shows_text_as_text(campaign):
    with pytest.raises(GlassloopError, match="too few results"):
        campaign.validate()
    found = campaign.validate("tg_k", folds=2, literature=True)
    assert found["scores"]["mae"].between(1, 40).all() and [*found.figures] == ["Tg: parity", "Tg: intervals"]
    campaign.configure(title="<script>")
    assert "&lt;script&gt;" in campaign._repr_html_() and "the highest Dmax" in campaign._repr_html_()


def test_the_notebook_runs(tmp_path):
    shutil.copy(ROOT / "docs" / "lab-book.csv", tmp_path)
    notebook = nbformat.read(ROOT / "docs" / "notebook.ipynb", 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        for kind in output.get("data", ())
    ]
    assert shown.count("application/vnd.plotly.v1+json") > 5 and shown.count("text/html") > 5
    assert Campaign.open(tmp_path / "zirconium").status().rounds == 2
