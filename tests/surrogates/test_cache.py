import shutil

import pytest

from benchmarks.store import Store
from glasschem import cache
from glasschem.systems import ALLOY
from surrogates.model import models_of


@pytest.fixture
def fits(tmp_path, monkeypatch, small_literature):
    """Fits a table as a new process would, and says whether that took any learning."""
    monkeypatch.setenv("GLASSLOOP_CACHE", str(tmp_path / "cache"))

    def fit(table=small_literature[-25:]):
        monkeypatch.setattr(cache, "_loaded", {})
        said = []
        assert len(models_of(ALLOY, table, progress=said.append).literature.found) == len(table)
        return bool(said)

    return fit


def test_a_table_is_fitted_once_and_a_changed_one_again(fits, small_literature):
    assert [fits(), fits(), fits(small_literature[-24:])] == [True, False, True]


def test_a_damaged_cache_is_rebuilt(fits, tmp_path):
    fits()
    (entry,) = (tmp_path / "cache" / "literature").glob("*.fitted")
    entry.write_bytes(entry.read_bytes()[:-100])
    assert [fits(), fits()] == [True, False]


def test_small_entries_do_not_push_out_a_large_one_until_the_cache_is_full(tmp_path, monkeypatch):
    monkeypatch.setenv("GLASSLOOP_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_BYTES_ON_DISK", 20_000)
    monkeypatch.setattr(cache, "_loaded", {})
    cache.cached("large", lambda: bytes(10_000), on_disk=True)
    for number in range(30):
        cache.cached("small", lambda: "small", number, on_disk=True)
    assert len(list(tmp_path.rglob("*.large"))) == 1
    cache.cached("larger", lambda: bytes(15_000), on_disk=True)
    assert not list(tmp_path.rglob("*.large"))


def test_a_cache_that_cannot_be_written_has_a_stand_in(fits, tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert [fits(), fits()] == [True, False]  # a folder of this process stands in


@pytest.mark.parametrize(
    "changed",
    ["glasschem/formula.py", "glasschem/data/compounds.csv", "surrogates/gp/model.py", "papers/zhou/gp.py"],
)
def test_a_change_to_any_code_or_data_of_a_fit_makes_a_new_fit(fits, tmp_path, monkeypatch, changed):
    copies = [shutil.copytree(package, tmp_path / package.name) for package in cache._PACKAGES]
    monkeypatch.setattr(cache, "_PACKAGES", copies)
    monkeypatch.setattr(cache, "_code", cache._code.__wrapped__)
    assert [fits(), fits()] == [True, False]
    with (tmp_path / changed).open("a") as file:
        file.write("\n")
    assert fits()


def test_a_benchmark_is_measured_again_once_its_inputs_change(tmp_path):
    def measured(value):
        return Store(tmp_path / "kept", tmp_path).kept("name", lambda: value)

    assert [measured(1), measured(2)] == [1, 1]
    (tmp_path / "alloys.csv").write_text("formula")
    assert measured(3) == 3
