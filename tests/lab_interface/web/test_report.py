from types import SimpleNamespace

from click.testing import CliRunner

from glassloop.cli.main import main
from tests.lab_interface.web.people import Page, Person


def report(workspace, *file):
    return CliRunner().invoke(main, ["report", "-C", str(workspace.folder), *map(str, file)])


def read(path):
    return Page(SimpleNamespace(status_code=200, text=path.read_text(encoding="utf-8")))


def test_the_report_is_the_overview_and_the_batch_in_one_file(person, workspace):
    person.record("R1-01", "cast", structure="amorphous")
    assert report(workspace).exit_code == 0
    page = read(workspace.folder / "report.html")
    assert "Dmax at least 3 mm" in page.text
    assert "R1-02 To melt Zr50Cu40Al10 3 mm rod 90% 73% 4.2" in page.text
    assert page.plots == person.open("/").plots
    assert not page.links
    assert not page.forms


def test_an_oxide_report_speaks_of_tg_alone(oxide_workspace, tmp_path):
    person = Person(oxide_workspace)
    person.record("R1-01", "quench", structure="amorphous")
    person.record("R1-01", "dsc", tg_k=845)
    report(oxide_workspace, tmp_path / "glass.html")
    text = read(tmp_path / "glass.html").text
    assert "70SiO2-15B2O3-15Na2O Tg 845 K" in text
    assert "0 of 1 agree" in text
    assert "Dmax" not in text


def test_the_report_overwrites_only_a_web_page_and_names_a_bad_place(workspace, tmp_path):
    before = workspace.log_path.read_bytes()
    for path, cause in [
        (workspace.log_path, "ends in .html"),
        (tmp_path / "no/r.html", "folder that exists"),
    ]:
        result = report(workspace, path)
        assert result.exit_code == 1
        assert cause in result.stderr
    assert workspace.log_path.read_bytes() == before
