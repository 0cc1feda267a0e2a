"""Real maps with failures: three dense ternaries of sputtered films."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import glassloop
from benchmarks.store import Store, Tables
from glasschem.systems import ALLOY

DRAWS, GIVEN, _BATCHES = range(10), 30, 4
# The ternary that holds no glass.
_BARREN = "Fe-Ti-Nb"


def films(data: Path) -> dict[str, pd.DataFrame]:
    """Each map's films, as ribbons."""
    table = pd.read_csv(data / "alloys/sputtered-maps.csv").assign(process="melt_spin")
    return {str(name): rows.drop(columns="system") for name, rows in table.groupby("system", sort=False)}


def brier(shelf: str, table: pd.DataFrame, draw: int) -> float:
    """Of `p_glass` on the whole map, given a few of its films."""
    with tempfile.TemporaryDirectory() as name:
        campaign = glassloop.Campaign.create(name, shelf.split("-"))
        campaign.import_table(table.sample(GIVEN, random_state=draw))
        p_glass = campaign.predict(list(table["formula"]))["p_glass"].to_numpy()
    return float(np.mean((p_glass - (table["structure"] == "amorphous")) ** 2))


def barren_search(table: pd.DataFrame) -> list[str]:
    """The advice after each batch of a search for any glass. The nearest film answers for each proposal."""
    advice, measured = [], ALLOY.blends(table["formula"])
    with tempfile.TemporaryDirectory() as name:
        campaign = glassloop.Campaign.create(name, _BARREN.split("-"), any_glass=True)
        for _ in range(_BATCHES):
            batch = campaign.propose()
            nearest = ALLOY.blends(batch["formula"]).distances(measured).argmin(1)
            campaign.import_table(
                batch[["sample", "process"]].assign(structure=table["structure"].to_numpy()[nearest])
            )
            advice.append(" ".join(campaign.status().advice))
    return advice


def tables(store: Store) -> Tables:
    maps = films(store.data)
    scores = [
        np.mean([store.kept(f"maps-{shelf}-{draw}", brier, shelf, table, draw) for draw in DRAWS])
        for shelf, table in maps.items()
    ]
    rows = [["", *maps, "Mean"], ["Brier score", *(f"{score:.4f}" for score in (*scores, np.mean(scores)))]]
    advice = store.kept("maps-barren", barren_search, maps[_BARREN])
    first = [[str(number), text] for number, text in enumerate(advice, 1) if "no glass" in text][:1]
    return {"maps": rows, "barren": [["After batch", f"Advice on {_BARREN}"], *first]}
