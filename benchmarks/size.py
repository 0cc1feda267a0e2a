"""Time and memory at the usual size and at ten times that, on simulated results."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from fastapi.testclient import TestClient

from agent.space.grid import SearchSpace
from agent.workspace import Workspace
from benchmarks.commands import SHELF, shown, timed
from benchmarks.store import Store, Tables
from glasschem.systems import ALLOY
from lab_interface.web.app import create_app
from surrogates.model import models_of

_SIZES = {"Usual": (300, SHELF, 6), "Large": (3000, f"{SHELF},Ag,Nb,Y,La,Mg,Ca,Zn,Pd,Si,B,Sn,Mo", 60)}
_ALLOY = "formula=Zr55Cu30Al10Ni5"
_PAGES = (
    *("/", "/batch", "/weigh-out", "/samples", "/sample?id=R1-01", "/entries/1", "/tables", "/settings"),
    *(f"/predict?{_ALLOY}", "/maps", f"/explain?{_ALLOY}"),
)
# These pages show at once, and then fetch what the models work out.
_PARTS = {
    "A prediction, within its page": f"/predict/part?{_ALLOY}",
    "The maps, within their page": "/maps/part?left=Zr&right=Cu&top=Al",
    "An explanation, within its page": f"/explain/part?{_ALLOY}",
}


def simulated_book(workspace: Workspace, count: int) -> pd.DataFrame:
    """One rod of each alloy, with DSC on the glassy ones, drawn about the literature's own predictions."""
    rng, space = np.random.default_rng(0), SearchSpace(workspace.settings)
    blends = space.blends(space.sample(4 * count, rng))
    expected = models_of(ALLOY).predict(blends.compositions()).nlargest(count, "p_bulk")
    rod_mm = rng.choice([1, 2, 3, 5], count)
    glassy = expected["dmax_mm"] * rng.lognormal(0, 0.4, count) >= rod_mm
    temperatures = expected[["tg_k", "tx_k", "tl_k"]].add(rng.normal(0, 4, count), axis=0).round()
    book = expected[["formula"]].assign(
        process="cast", diameter_mm=rod_mm, structure=np.where(glassy, "amorphous", "crystalline")
    )
    return book.join(temperatures[glassy]).assign(sample=[f"S{number}" for number in range(count)])


def measure(count: int, shelf: str, batch: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as temporary:
        folder, book = Path(temporary, "campaign"), Path(temporary, "book.csv")
        workspace = Workspace.create(folder, shelf.split(","))
        workspace.save_settings(workspace.settings_text().replace("batch_size = 6", f"batch_size = {batch}"))
        simulated_book(workspace, count).to_csv(book, index=False)
        costs = {
            "`import`": shown(timed("-C", folder, "import", book, "--confirm")),
            "Retrain (`predict`)": shown(timed("-C", folder, "predict", "Zr55Cu30Al10Ni5")),
            "A whole round (`run`)": shown(timed("-C", folder, "run")),
            "Retrain and `propose`": shown(timed("-C", folder, "propose")),
        }
        client = TestClient(create_app(folder, start_round=lambda: None), base_url="http://127.0.0.1")

        def seconds(url: str) -> float:
            client.get(url)
            began = time.perf_counter()
            client.get(url).raise_for_status()
            return time.perf_counter() - began

        costs[f"The slowest of {len(_PAGES)} pages"] = f"{max(map(seconds, _PAGES)):.2f} s"
        return costs | {name: f"{seconds(url):.2f} s" for name, url in _PARTS.items()}


def tables(store: Store) -> Tables:
    costs = {name: store.kept(f"size-{name}", measure, *size) for name, size in _SIZES.items()}
    headers = [
        f"{count:,} results, {len(shelf.split(','))} elements, batches of {batch}"
        for count, shelf, batch in _SIZES.values()
    ]
    return {
        "size": [
            ["", *headers],
            *([step, *(each[step] for each in costs.values())] for step in costs["Usual"]),
        ]
    }
