import json

import pandas as pd
import pytest
from ase.build import bulk
from click.testing import CliRunner

from glassloop.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study").mkdir()
    bulk("NiAl", "cesiumchloride", a=2.88).write("study/NiAl.cif")
    bulk("Nb", cubic=True).write("study/POSCAR")
    return lambda *arguments: CliRunner().invoke(main, ["sites", *arguments])


def test_every_site_is_written_and_no_file_is_replaced_unasked(run):
    assert run("study/NiAl.cif", "study/POSCAR", "-o", "out.csv").exit_code == 0
    assert "exists" in run("study/POSCAR", "-o", "out.csv").stderr
    assert pd.read_csv("out.csv")["element"].tolist() == ["Ni", "Al", "Nb", "Nb"]
    assert json.loads(run("study/POSCAR", "--cutoff", "4.8", "--json").stdout)[0]["neighbours"] == 26


def test_a_list_keeps_its_columns_and_gains_each_site(run, tmp_path):
    (tmp_path / "study/list.csv").write_text("File;Site;Site 2;energy;note\nNiAl.cif;2;1;-0,5;=A1\n")
    assert run("--list", "study/list.csv", "-o", "out.csv").exit_code == 0
    row = pd.read_csv("out.csv").loc[0, ["energy", "note", "center_number", "center_number_2"]]
    assert row.tolist() == [-0.5, "'=A1", 13, 28]


@pytest.mark.parametrize(
    ("listing", "cause"),
    [
        ("file,site\nPOSCAR,0\n", "is 0; its sites are 1 to 2"),
        ("file,site\nPOSCAR,Nb1\n", "is Nb1"),
        ("file,energy\nPOSCAR,1\n", "one called site"),
        ("file,site\nlost.cif,1\n", "Cannot read"),
        ("file,site,element\nPOSCAR,1,Nb\n", "Rename it"),
    ],
)
def test_a_bad_list_is_explained(run, tmp_path, listing, cause):
    (tmp_path / "study/list.csv").write_text(listing)
    assert cause in run("--list", "study/list.csv").stderr
