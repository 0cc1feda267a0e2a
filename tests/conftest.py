import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from glasschem.literature import bundled
from glasschem.systems import ALLOY

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
# Tests share fitted literature models with each other, but not with the user's own cache.
os.environ.setdefault("GLASSLOOP_CACHE", str(ROOT / ".pytest_cache" / "models"))
os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(100_000)  # as the commands do


def pytest_collection_modifyitems(items):
    """The tests of the whole product are long. Left until last, they would keep one core idle."""
    items.sort(key=lambda item: item.path.parent != ROOT / "tests")


@pytest.fixture(scope="session")
def shared_data():
    """The optional folder of real data, which the project may not bundle."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the optional real data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def small_literature():
    """A few hundred published alloys of Zr, Cu, Al, Ni, Ti and Ag, which fit in a few seconds."""
    table = bundled.literature(ALLOY, 0)
    shelf = {"Zr", "Cu", "Al", "Ni", "Ti", "Ag"}
    table = table[[set(ALLOY.parse(text).components) <= shelf for text in table["formula"]]]
    return table[table["dmax_mm"].notna() | (table.index % 4 == 0)]
