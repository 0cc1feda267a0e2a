import os
from pathlib import Path

import pytest

from glassloop.cli.paths import matches


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a[1].xy", "b.xy"):
        Path(name).touch()


def test_only_a_tilde_that_stands_for_the_home_is_expanded():
    assert Path(matches("~/scan.xy")[0]) == Path.home() / "scan.xy"
    assert matches("~2 mm.xy") == ["~2 mm.xy"]


@pytest.mark.skipif(os.name != "nt", reason="other shells expand patterns themselves")
def test_windows_patterns_and_variables_are_expanded(monkeypatch):
    monkeypatch.setenv("SCAN", "b")
    assert matches("*.xy") == ["a[1].xy", "b.xy"]
    assert matches("a[1].*") == ["a[1].xy"]
    assert matches("%SCAN%.xy") == ["b.xy"]
    assert matches("*.ras") == ["*.ras"]
