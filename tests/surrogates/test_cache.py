import subprocess
import sys

import pytest

from glasschem.systems import ALLOY
from surrogates import cache


@pytest.fixture
def fits(tmp_path, monkeypatch, small_literature):
    """Fits a table as a new process would, and says whether that took any learning."""
    monkeypatch.setenv("GLASSLOOP_CACHE", str(tmp_path / "cache"))

    def fit(table=small_literature[-25:]):
        monkeypatch.setattr(cache, "_loaded", {})
        said = []
        assert len(cache.cached_fit(table, ALLOY, progress=said.append).table) == len(table)
        return bool(said)

    return fit


def test_a_table_is_fitted_once_and_a_changed_one_again(fits, small_literature):
    assert [fits(), fits(), fits(small_literature[-24:])] == [True, False, True]


def test_a_damaged_cache_is_rebuilt(fits, tmp_path):
    fits()
    (entry,) = (tmp_path / "cache" / "literature").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert [fits(), fits()] == [True, False]


def test_a_cache_that_cannot_be_written_is_done_without(fits, tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert [fits(), fits()] == [True, True]


def test_the_key_covers_every_module_of_a_fit():
    code = "import sys, surrogates.fitting, surrogates.zhou_campaign; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {
        name.removeprefix("surrogates.").replace(".", "/")
        for name in imported
        if name.startswith("surrogates.")
    }
    assert ours - {"zhou"} <= set(cache.SOURCES)
