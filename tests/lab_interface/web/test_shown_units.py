"""With wt% and °C, every page, plot and command shows those, and what is stored or exported does not."""

import json
import re

import pytest
from click.testing import CliRunner

from agent.workspace import Workspace
from glasschem.literature import bundled
from glasschem.systems import OXIDE
from glassloop import Campaign
from glassloop.cli.main import main
from tests.lab_interface.dsc.synthetic import glass_file
from tests.lab_interface.web.people import Person, entries

GLASS, BY_WEIGHT = "70SiO2-20Na2O-10CaO", "70.03SiO2-20.64Na2O-9.34CaO wt%"
UNITS = {"temperature": "C", "amounts": "wt%"}
KELVIN = re.compile(r"\d K\b(?!/)|\(K\)")
IN_MOLES = re.compile(r"\dSiO2(?:-[\d.]+[A-Z]\w*)++(?! (?:wt|mol)%)")


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """Its batch is from before the units were chosen. The results are made up."""
    known = bundled.literature(OXIDE)
    known = known[known["formula"].str.fullmatch(r"([\d.]+(SiO2|Na2O|CaO)-?){3}")][::8]
    made = Campaign.create(
        tmp_path_factory.mktemp("units"),
        oxides=["SiO2", "Na2O", "CaO"],
        literature=known,
        around=GLASS,
        target={"tg_k": 780},
        minimise="t2_k",
        limits={"liquidus_k": {"max": 1400}},
    )
    batch = made.propose(2)
    made.import_table(
        batch[["sample"]][:1].assign(structure="amorphous", tg_k=783.15, t2_k=1623.15, liquidus_k=1200)
    )
    made.configure(units=UNITS)
    return made


def run(campaign, *arguments):
    return CliRunner().invoke(main, ["-C", str(campaign.folder), *arguments]).output


def assert_in_the_users_units(text):
    assert not KELVIN.findall(text) and not IN_MOLES.findall(text)
    assert "°C" in text or "wt%" in text


@pytest.mark.parametrize(
    ("path", "query"),
    [
        *(
            (path, {})
            for path in (
                "/",
                "/batch",
                "/samples",
                "/weigh-out",
                "/report",
                "/settings",
                "/maps/part?left=SiO2&right=Na2O&top=CaO",
            )
        ),
        ("/sample", {"id": "R1-01", "form": "measurement"}),
        ("/predict/part", {"formula": GLASS}),
        ("/explain/part", {"formula": GLASS}),
        ("/literature", {"q": GLASS}),
    ],
)
def test_pages_and_their_plots(campaign, path, query):
    page = Person(Workspace.open(campaign.folder)).open(path, **query)
    assert page.status == 200
    assert_in_the_users_units(page.text + json.dumps(page.plots, ensure_ascii=False))


def test_plots_have_their_numbers_in_those_units_too(campaign):
    workspace = Workspace.open(campaign.folder)
    assert "Tg 510 °C, T2 1350 °C" in Person(workspace).open("/").text.replace(
        "T2 1350 °C, Tg 510 °C", "Tg 510 °C, T2 1350 °C"
    )
    plots = (
        Person(workspace)
        .open("/maps/part", left="SiO2", right="Na2O", top="CaO", show="tg_k", around=GLASS)
        .plots
    )
    assert 300 < plots[0]["data"][0]["zmin"] < plots[0]["data"][0]["zmax"] < 900
    assert {"← SiO2 (wt%)", "Na2O (wt%) →", "← CaO (wt%)"} <= {
        one["text"] for one in plots[0]["layout"]["annotations"]
    }
    # Half way along an edge is half of each by weight.
    assert any(
        text.startswith("50") and "50SiO2" in text and "50CaO" in text
        for one in plots[0]["data"]
        for text in one.get("text") or ()
    )


@pytest.mark.parametrize(
    "command", [["status"], ["predict", GLASS], ["history", "R1-01"], ["literature", "find", GLASS]]
)
def test_commands(campaign, command):
    assert_in_the_users_units(run(campaign, *command))


def test_what_is_stored_exported_or_given_to_a_program_stays_as_it_is(campaign, tmp_path):
    assert BY_WEIGHT in run(campaign, "predict", GLASS)
    assert json.loads(run(campaign, "predict", GLASS, "--json"))[0]["tg_k"] > 700
    assert (
        "780 K" in json.loads(run(campaign, "status", "--json"))["objective"] == campaign.status().objective
    )
    assert_in_the_users_units(run(campaign, "propose", "-n", "1"))
    with Workspace.open(campaign.folder).log() as log:
        stored = " ".join(
            [*log.proposals()["reason"], *(each["objective"] for each in log.rounds()["summary"])]
        )
    run(campaign, "export", str(tmp_path / "all.csv"))
    stored += (tmp_path / "all.csv").read_text(encoding="utf-8")
    assert "783.15" in stored and "°C" not in stored and "wt%" not in stored


def test_nothing_typed_is_taken_for_a_unit_that_is_not_shown(workspace):
    workspace.configure({"units": UNITS})
    person, campaign = Person(workspace), Campaign(workspace)
    assert "Write it like 412C or 685K" in run(campaign, "record", "dsc", "R1-01", "--tg", "412")
    assert "Tg 412 °C" in person.record("R1-01", "dsc", tg_k="412").text
    assert "Tg 416.85 °C" in person.record("R1-02", "dsc", tg_k="690", temperatures_in="K").text
    assert [entry.tg_k for entry in entries(workspace)] == [685.15, 690]
    adding = person.open("/samples").forms[1]
    assert "end the formula with wt% or at%" in person.send(adding, id="A", formula="Zr60Cu40").text
    assert "Zr60Cu40 wt%" in person.send(adding, id="A", formula="Zr60Cu40 wt%").text


def test_a_dsc_file_is_shown_and_accepted_in_celsius(workspace):
    workspace.configure({"units": UNITS})
    person = Person(workspace)
    page = person.upload("R1-01", "dsc", "run.csv", glass_file())
    trace, form = person.open(page.parts[0]), page.form("/files/1")
    assert_in_the_users_units(page.text + trace.text + json.dumps(trace.plots, ensure_ascii=False))
    assert f"Tg {float(form.values['tg_k']):.1f} °C" in trace.text
    person.send(form, action="accept")
    with workspace.log() as log:
        assert entries(workspace)[0].tg_k == log.suggestion(1).suggested["tg_k"]
