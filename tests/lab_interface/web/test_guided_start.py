"""The app of a folder: its list, the guided start, and its guards."""

import os
import threading
from pathlib import Path

import pytest

from agent.workspace import Workspace
from tests.lab_interface.web.people import Person, add_batch, entries

BOOK = ("book.csv", b"formula,Tg\nZr55Cu30Al10Ni5,410\n")


def second_step(person, start="alloy", name="rods", **typed):
    return person.send(person.open("/new").form("/new/settings"), start=start, name=name, **typed)


def test_nothing_is_made_until_the_last_step_and_nothing_typed_is_lost(tmp_path):
    started = threading.Event()
    person = Person.in_folder(tmp_path, started.set)
    page = person.send(second_step(person, temperature="C").form("/new/check"), BOOK)
    assert page.status == 422 and "“Shelf” is empty" in page.text
    shelf = {f"space.elements.{name}": "1" for name in ("Zr", "Cu", "Al", "Be")}
    page = person.send(page.form("/new/check"), **shelf, **{"lab.moulds_mm": "2, 3"})
    assert "book.csv is still here" in page.text and "temperatures have no unit" in page.text
    page = person.send(page.form("/new/check"), temperature_unit="C")
    for said in ("would add 1 row", "Hazard, Be", "your lab shows no more than 3 mm", "Zr50Cu40Al10"):
        assert said in page.text
    back = person.send(page.form("/new/check"), action="back").form("/new/check")
    assert shelf.items() <= back.values.items() and back.values["temperature_unit"] == "C"
    assert not [*tmp_path.iterdir()]

    made = person.send(last := person.send(back).form("/new/check"), action="make")
    workspace = Workspace.open(tmp_path / "rods")
    assert started.wait(60) and "All campaigns" in made.text and [*tmp_path.iterdir()] == [workspace.folder]
    assert (workspace.settings.shelf, workspace.settings.moulds_mm) == (["Be", "Al", "Cu", "Zr"], [2, 3])
    assert workspace.units.celsius and [entry.tg_k for entry in entries(workspace)] == [683.15]
    assert "called 'rods' already" in person.send(last, action="make").text


@pytest.mark.parametrize(
    "name", ["../out", "a/b", "a\\b", "..", ".hidden", "", "nul", "C:x", "dot.", "x" * 61, "TAKEN"]
)
def test_a_name_that_is_no_new_folder_here_is_refused(tmp_path, name):
    (tmp_path / "in" / "taken").mkdir(parents=True)
    person = Person.in_folder(tmp_path / "in")
    assert second_step(person, name=name).status == 422
    form = second_step(person, "alloy:widest-rod").form("/new/check")
    form.optional.add("action")
    assert person.send(form, name=name, action="make").status == 422
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["in", "taken"]


def test_every_link_and_form_stays_with_its_own_campaign(tmp_path):
    person = Person.in_folder(tmp_path)
    for name in ("first", "Zr & Cu #2 (ü)"):
        add_batch(Workspace.create(tmp_path / name, ["Zr", "Cu", "Al"], literature=None), ["Zr50Cu40Al10"])
    root = next(link for link in person.open("/").links if "Zr" in link)
    waiting, seen = [root], {root}
    while waiting:
        page = person.open(waiting.pop())
        assert page.status == 200
        addresses = [*page.links, *page.parts, *(form.action for form in page.forms)]
        assert not [
            each
            for each in addresses
            if not each.startswith((root, "/static", "/plotly", "https:")) and each != "/"
        ]
        waiting += (
            fresh := {each for each in page.links if each.startswith(root) and "export" not in each}
            - seen
            - {f"{root}report"}
        )
        seen |= fresh
    assert len(seen) > 15
    form = person.open(f"{root}sample", id="R1-01", form="melt").form(f"{root}sample/record")
    assert "Recorded" in person.send(form).text
    assert [len(entries(Workspace.open(folder))) for folder in sorted(tmp_path.iterdir(), key=str)] == [1, 0]


@pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")
def test_no_page_opens_a_campaign_outside_the_folder(tmp_path):
    outside = Workspace.create(tmp_path, ["Zr", "Cu"], literature=None)
    (folder := tmp_path / "in" / "linked log").mkdir(parents=True)
    (folder / "campaign.db").symlink_to(outside.log_path)
    (folder.parent / "link").symlink_to(tmp_path)
    person = Person.in_folder(folder.parent)
    assert not [link for link in person.open("/").links if link.startswith("/campaigns")]
    for name in ("%2E%2E", "..%2F", "link", "linked%20log", "-", str(tmp_path).replace("/", "%2F")):
        assert person.open(f"/campaigns/{name}/settings").status == 404
    assert Person.in_folder(tmp_path).open("/campaigns/-/settings").status == 200


def test_it_keeps_the_apps_guards(tmp_path):
    client = Person.in_folder(tmp_path).client
    assert client.get("/", headers={"Host": "example.org"}).status_code == 400
    for path in ("/new/check", "/launcher"):
        assert client.post(path, data={"a": "b"}, headers={"Origin": "http://example.org"}).status_code == 403
    assert Person.in_folder(tmp_path, password="sesame").open("/new").status == 401


def test_the_list_offers_a_launcher(tmp_path, monkeypatch):
    monkeypatch.setattr("lab_interface.web.launcher.user_desktop_path", lambda: tmp_path / "Desktop")
    person = Person.in_folder(tmp_path)
    said = person.send(person.open("/").form("/launcher")).text
    assert Path(said.partition("on your desktop: ")[2].partition(" Campaigns")[0]).is_file()
