"""The catalogue's tables, from a server on loopback."""

import hashlib
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from agent.literature import reports_in
from agent.workspace import Workspace
from glasschem.errors import GlassloopError
from glassloop import Campaign
from glassloop.cli.main import main
from lab_interface.literature.catalogue import CATALOGUE
from tests.flows.commands import wait_for
from tests.lab_interface.web.people import Person

# Made up, in the columns of the real one.
MDF = b"""Composition,Reference,Is_Amorphous?,Casting,Type,DOI,Dmax_[mm],Zmax_[mm],Tg_[K],E_[GPA]
Cu50Zr50,A paper,AM,Melt Casting,Rod,10.1000/a,2,,670,85
Ca65Mg15Zn20,A paper,AM,Melt Casting,Wedge,,,6,,
Cu90Zr10,A paper,CR,Melt Spinning,Ribbon,,,,,
Cu80Zr20,A paper,CR,Melt Casting,Bulk,,,,,
Cu70Zr30,A paper,['CR' 'AM'],Melt Spinning,Ribbon,,,,,
Cu95Zr5,A paper,AM,Deposition,Thin Film,,,,,
"""


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serves some bytes as a table of the catalogue, and returns the paths that are then asked for."""
    (folder := tmp_path / "site").mkdir()
    asked = []
    monkeypatch.setattr("lab_interface.literature.catalogue.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    def serve(name, data, own_hash=True):
        (folder / (file := CATALOGUE[name].url.rpartition("/")[2])).write_bytes(data)
        own = {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)} if own_hash else {}
        url = f"http://127.0.0.1:{server.server_port}/{file}"
        monkeypatch.setitem(CATALOGUE, name, replace(CATALOGUE[name], url=url, **own))
        return asked

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield serve
        server.shutdown()


@pytest.fixture
def campaign(tmp_path):
    return Campaign.create(tmp_path / "rods", ["Zr", "Cu"], literature=None)


def test_the_command_shows_the_licence_and_each_class_counts_by_how_it_was_made(campaign, publish):
    asked = publish("mdf", MDF)
    said = CliRunner().invoke(main, ["-C", str(campaign.folder), "literature", "add", "mdf"]).stdout
    assert said.index("licence: none stated") < said.index("has mdf, with 5 reports") and len(asked) == 1
    table = campaign.literature().set_index("formula").fillna({"glass": -1, "bulk": -1})
    assert table[["glass", "bulk"]].to_numpy().tolist() == [[1, 1], [1, 1], [0, 0], [-1, 0], [1, -1]]
    assert table["dmax_mm"][:2].tolist() == pytest.approx([2, 6 * 1.53], abs=0.01)
    assert table.iloc[0][["modulus_gpa", "source"]].tolist() == [85, "10.1000/a"]


def test_a_page_downloads_nothing_until_its_button_is_pressed(campaign, publish):
    asked, person = publish("mdf", MDF), Person(Workspace.open(campaign.folder))
    page = person.open("/literature")
    assert page.text.count("Licence: none stated") == len(CATALOGUE) and not asked
    person.send(next(form for form in page.forms if "public" in form.optional), public="mdf")
    wait_for(lambda: not person.client.get("/literature/adding").json()["running"])
    assert campaign.sources()["name"].tolist() == ["mdf"] and "modulus" in campaign.settings.properties


@pytest.mark.parametrize(
    ("declared", "column", "value"),
    [
        ({"stiffness": {"label": "Young's modulus", "unit": "MPa"}}, "stiffness_mpa", 85_000),
        ({"modulus": {"unit": "ksi"}}, "published_modulus_gpa", 85),
    ],
)
def test_a_property_that_the_campaign_has_is_left_as_it_is(campaign, publish, declared, column, value):
    publish("mdf", MDF)
    campaign.configure(properties=declared)
    campaign.add_literature("mdf")
    assert (
        declared.items() <= campaign.settings.properties.items() and campaign.literature()[column][0] == value
    )


def test_another_file_at_the_address_is_refused(campaign, publish):
    publish("mdf", MDF, own_hash=False)
    with pytest.raises(GlassloopError, match="SHA-256 differs"):
        campaign.add_literature("mdf")
    assert campaign.sources().empty and not campaign.settings.properties


def test_with_no_network_the_file_can_be_fetched_by_hand(campaign, publish, tmp_path, monkeypatch):
    publish("mdf", MDF)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v5.csv"
        monkeypatch.setitem(CATALOGUE, "mdf", replace(CATALOGUE["mdf"], url=url))
        with pytest.raises(GlassloopError, match=f"save {url} and add that file"):
            campaign.add_literature("mdf")
    (tmp_path / "saved.csv").write_bytes(MDF)
    campaign.add_literature(tmp_path / "saved.csv")
    assert campaign.literature()["modulus_gpa"][0] == 85


def test_a_path_that_exists_wins(campaign, publish, tmp_path, monkeypatch):
    asked = publish("mdf", MDF)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mdf").write_text("formula,Dmax (mm)\nZr60Cu40,3\n", encoding="utf-8")
    campaign.add_literature("mdf")
    assert campaign.literature()["formula"].tolist() == ["Zr60Cu40"] and not asked


@pytest.mark.parametrize(
    ("name", "file", "least", "counts"),
    [
        ("mdf", "public/mdf-excerpt.csv", 280, {"modulus_gpa": 13, "tg_k": 117, "poisson_ratio": 3}),
        ("fe-rods", "alloys/bobadilla-fe.xlsx", 521, {"dmax_mm": 521}),
        (
            "fe-magnets",
            "public/fe-magnets.csv",
            1294,
            {"saturation_t": 294, "coercivity_a_m": 741, "anneal_k": 1294},
        ),
    ],
)
def test_each_real_table_loads_whole(shared_data, publish, tmp_path, name, file, least, counts):
    publish(name, (shared_data / file).read_bytes(), own_hash=name == "mdf")
    campaign = Campaign.create(tmp_path / "magnet", template="soft-magnet", literature=name)
    reports = reports_in(*Workspace.open(campaign.folder).library())
    assert len(reports) >= least and reports[list(counts)].count().to_dict() == counts
    assert reports["source"].notna().mean() > 0.8
