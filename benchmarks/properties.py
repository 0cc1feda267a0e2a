"""A property of the user's own: real hardnesses through a campaign, and what more properties cost in time."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

from agent.workspace import Workspace
from benchmarks.commands import SHELF, timed
from benchmarks.size import simulated_book
from benchmarks.store import Store, Tables
from glasschem.blends import Blends
from glasschem.systems import ALLOY
from glassloop import Campaign
from surrogates.features import alloy_features
from surrogates.features.points import element_sets

_DECLARED = '\n[properties.hardness]\nunit = "HV"\n\n[conditions.load]\nunit = "N"\naffects = ["hardness"]\n'
# The model was chosen on the folds of other seeds.
_SEEDS = (4, 5, 6)
_FIRST_FEW, _DRAWS = (3, 6, 12, 24), 8
_FAMILIES = ("Zr", "Cu", "Fe", "Ni", "Ti")


def hardnesses(data: Path) -> pd.DataFrame:
    table = pd.read_csv(data / "alloys" / "hardness.csv")
    amounts = table.drop(columns=["Load", "HV"])
    blends = Blends(tuple(amounts), amounts.div(amounts.sum(axis=1), axis=0).to_numpy())
    formulas = [ALLOY.format(each) for each in blends.compositions()]
    return pd.DataFrame({"formula": formulas, "load_n": table["Load"], "hardness_hv": table["HV"]})


def predicted(known: pd.DataFrame, unseen: pd.DataFrame, route: str) -> pd.DataFrame:
    """The median and the interval of each unseen row at its own load, from a campaign that has the known."""
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign.create(folder, ["Zr", "Cu"], literature=known if route == "literature" else None)
        with (campaign.folder / "campaign.toml").open("a", encoding="utf-8") as settings:
            settings.write(_DECLARED)
        if route == "import":
            campaign.import_table(known, confirm=True)
        parts = [
            campaign.predict(rows["formula"], at={"load": load}).set_index(rows.index)
            for load, rows in unseen.groupby("load_n")
        ]
    return pd.concat(parts)[["hardness_hv", "hardness_low_hv", "hardness_high_hv"]].loc[unseen.index]


def by_trees(known: pd.DataFrame, unseen: pd.DataFrame, _: str) -> pd.DataFrame:
    def features(rows: pd.DataFrame) -> np.ndarray:
        blends = ALLOY.blends(rows["formula"])
        simple = alloy_features(blends.fractions, blends.components, ("means", "spreads", "fractions"))
        return np.column_stack([simple, np.log(rows["load_n"])])

    trees = ExtraTreesRegressor(300, random_state=0).fit(features(known), np.log(known["hardness_hv"]))
    return pd.DataFrame({"hardness_hv": np.exp(trees.predict(features(unseen)))}, unseen.index)


def _scores(found: pd.DataFrame, table: pd.DataFrame) -> list[float]:
    """The mean error as a share of the value, and the share within the intervals."""
    measured = table["hardness_hv"].loc[found.index].to_numpy()
    value, low, high = (
        found.reindex(columns=["hardness_hv", "hardness_low_hv", "hardness_high_hv"]).to_numpy().T
    )
    return [np.abs(value / measured - 1).mean(), ((low <= measured) & (measured <= high)).mean()]


def cross_validated(table: pd.DataFrame, route: str, seed: int) -> list[float]:
    folds = GroupKFold(5, shuffle=True, random_state=seed).split(
        table, groups=element_sets(ALLOY.blends(table["formula"]))
    )
    predict = by_trees if route == "trees" else predicted
    return _scores(pd.concat(predict(table.iloc[a], table.iloc[b], route) for a, b in folds), table)


def from_first_few(table: pd.DataFrame, count: int) -> list[float]:
    """Within each family: a few rows drawn at random are imported, and 20 others predicted."""
    rng, found, means = np.random.default_rng(count), [], []
    leaders = table["formula"].map(lambda text: ALLOY.parse(text).components[0])
    for family in _FAMILIES * _DRAWS:
        rows = table[leaders == family].sample(frac=1, random_state=rng)
        known, unseen = rows[:count], rows[count:][:20]
        if len(unseen):
            found.append(predicted(known, unseen, "import"))
            means.append(unseen.assign(hardness_hv=np.exp(np.log(known["hardness_hv"]).mean())))
    return [*_scores(pd.concat(found), table), _scores(pd.concat(means), table)[0]]


def seconds_to_propose(count: int) -> float:
    """With 300 simulated rods, each with made-up values of this many properties: an aim, and limits."""
    with tempfile.TemporaryDirectory() as temporary:
        workspace = Workspace.create(Path(temporary, "campaign"), SHELF.split(","))
        book = simulated_book(workspace, 300).assign(structure="amorphous")
        rng, fractions = np.random.default_rng(0), ALLOY.blends(book["formula"]).fractions
        text = workspace.settings_text().replace('maximise = "dmax_mm"', 'maximise = "own0"')
        for name in (f"own{number}" for number in range(count)):
            book[name] = np.exp(
                fractions @ rng.normal(size=fractions.shape[1]) + rng.normal(0, 0.03, len(book))
            ).round(4)
            limit = f"{name} = {{ min = {book[name].quantile(0.2)} }}\n" * (name != "own0")
            text = text.replace("[limits]\n", f"[limits]\n{limit}") + f"\n[properties.{name}]\n"
        workspace.save_settings(text)
        Campaign(workspace).import_table(book, confirm=True)
        copies = (shutil.copytree(workspace.folder, Path(temporary, str(run))) for run in range(3))
        return float(np.median([timed("-C", copy, "propose")["seconds"] for copy in copies]))


def tables(store: Store) -> Tables:
    table = hardnesses(store.data)
    routes = {
        "import": "glassloop, as the lab's results",
        "literature": "glassloop, as a literature",
        "trees": "Extra trees",
    }
    folds = [["", "Mean error", "Over the three splits", "In 90% interval"]]
    for route, name in routes.items():
        errors, held = np.array(
            [store.kept(f"hardness-{route}-{seed}", cross_validated, table, route, seed) for seed in _SEEDS]
        ).T
        folds.append(
            [
                name,
                f"{errors.mean():.1%}",
                f"{errors.min():.1%} to {errors.max():.1%}",
                f"{held.mean():.0%}" * (route != "trees"),
            ]
        )
    few = [["Results", "Mean error", "In 90% interval", "Error of their mean"]]
    for count in _FIRST_FEW:
        error, held, plain = store.kept(f"hardness-few-{count}", from_first_few, table, count)
        few.append([str(count), f"{error:.1%}", f"{held:.0%}", f"{plain:.1%}"])
    one, five = (store.kept(f"properties-{count}", seconds_to_propose, count) for count in (1, 5))
    time = [
        ["Properties", "`propose`", "Times that of one"],
        ["1", f"{one:.1f} s", ""],
        ["5", f"{five:.1f} s", f"{five / one:.2f}"],
    ]
    return {"hardness": folds, "first-few": few, "properties-time": time}
