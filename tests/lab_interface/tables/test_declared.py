"""Declared properties in tables and books, and what becomes of their values as the declaration changes."""

import pytest

from agent.evidence import read_evidence
from glasschem.errors import GlassloopError
from tests.declaring import HARDNESS, LOAD, campaign_with, imported, settle

BOOK = "sample,formula,diameter,structure,{}\nA,Zr50Cu50,3,am,{}\nB,Zr50Cu40Al10,3,am,{}\n"


def learnt(campaign, column):
    evidence = read_evidence(campaign.results(), campaign._workspace.system)
    return evidence["low"][evidence["property"] == column].tolist()


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        *(
            (header, (520, 610), [520, 610])
            for header in ("hardness_hv", "Hardness", "HARDNESS [HV]", "Vickers", "HV")
        ),
        ("Hardness / GPa", (4.903325, "610 HV"), [500, 610]),
        ("hardness", ("> 2000", "500 to 600"), [">2000", "500-600"]),
        ("hardness", ('"1,163"', 850), [1163, 850]),
        ("hardness", ('"1,163"', '"0,85"'), [1.163, 0.85]),
        ("hardness", ("−5", "520 ± 12"), [-5, 520]),
        ("hardness", ("-2e-9", "-5 to 3"), [-2e-9, "-5 to 3"]),
    ],
)
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_column_is_read_and_comes_back_from_an_export(tmp_path, header, cells, values, kind):
    first, second = (
        campaign_with(tmp_path / name, HARDNESS + 'also_called = ["Vickers", "HV"]\n') for name in "ab"
    )
    imported(first, BOOK.format(header, *cells))
    first.export(tmp_path / f"out.{kind}")
    second.import_table(tmp_path / f"out.{kind}")
    assert first.results()["hardness_hv"].tolist() == second.results()["hardness_hv"].tolist() == values
    assert first.import_table(tmp_path / f"out.{kind}").already_known == 2


@pytest.mark.parametrize(
    ("header", "cell", "said"),
    [
        ("Hardness (HRC)", 52, "not in a unit that fits"),
        ("hardness", '"1,163"', "could be 1163 or 1.163"),
        ("hardness", "hard", "not a value"),
        ("hardness", 90000, "must be from 0 to 10000"),
        ("hardness", 5200, "usually from"),
    ],
)
def test_a_doubtful_cell_is_refused(tmp_path, header, cell, said):
    ranges = "" if "could be" in said else "possible = [0, 10000]\nusual = [100, 2000]\n"
    with pytest.raises(GlassloopError, match=said):
        imported(campaign_with(tmp_path, HARDNESS + ranges), BOOK.format(header, cell, ""))


def test_kept_columns_count_once_declared_and_the_book_goes_on(tmp_path):
    campaign, book = campaign_with(tmp_path, ""), BOOK.format("Hardness (HV),Load (N)", "520 ± 9,5", "{},5")
    report = imported(campaign, book.format(610))
    assert [(offer.name, offer.unit) for offer in report.offers] == [("Hardness", "HV"), ("Load", "N")]
    assert "properties.hardness, with the unit HV" in report.summary
    settle(campaign, HARDNESS + LOAD)
    assert campaign.results()[["hardness_hv", "load_n"]].to_numpy().tolist() == [[520, 5], [610, 5]]
    assert imported(campaign, book.format(610)).already_known == 2
    assert list(map(str, imported(campaign, book.format(615)).changes)) == ["hardness from 610 HV to 615 HV"]
    campaign.undo_import()
    assert learnt(campaign, "hardness_hv") == [520, 610]


def test_a_value_from_a_form_is_the_one_in_the_book(tmp_path):
    from click.testing import CliRunner

    from glassloop.cli.main import main

    campaign = campaign_with(tmp_path, HARDNESS + LOAD)
    for line in (
        "record cast A --formula Zr50Cu50 --diameter 3 --structure am",
        "record hardness A --value 520 --load 5",
    ):
        assert CliRunner().invoke(main, [*line.split(), "-C", str(tmp_path)]).exit_code == 0
    assert imported(campaign, BOOK.format("hardness,load", "520,5", "610,5")).added == 1
    done = CliRunner().invoke(
        main, ["correct", "A", "--hardness", ">530", "--why", "misread", f"-C{tmp_path}"]
    )
    assert "hardness >530 HV, load 5 N" in done.output
    assert imported(campaign, BOOK.format("hardness,load", "520,5", "610,5")).already_known == 2
    assert learnt(campaign, "hardness_hv") == [530, 610]


def test_a_new_unit_converts_and_never_reinterprets(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS)
    imported(campaign, BOOK.format("Hardness", 500, 600))
    settle(campaign, HARDNESS.replace("HV", "GPa"))
    assert learnt(campaign, "hardness_gpa") == pytest.approx([4.903325, 5.88399])
    assert campaign.results()["hardness_hv"].tolist() == [500, 600]
    with pytest.raises(GlassloopError, match="has no unit, and this campaign has had more than one"):
        imported(campaign, BOOK.format("Hardness", 500, 600))
    assert imported(campaign, BOOK.format("Hardness (HV)", 500, 600)).already_known == 2

    settle(campaign, HARDNESS.replace("HV", "HRC"))
    assert learnt(campaign, "hardness_hrc") == []
    assert "2 values of hardness are in HV, which cannot be converted to HRC" in campaign.status().flags[0]


def test_a_property_that_is_removed_keeps_its_values(tmp_path):
    campaign = campaign_with(tmp_path / "c", HARDNESS)
    imported(campaign, BOOK.format("Hardness", 500, 600))
    settle(campaign, "")
    campaign.export(tmp_path / "out.csv")
    assert "hardness_hv" in (tmp_path / "out.csv").read_text()
    assert "hardness_hv" not in campaign.predict("Zr50Cu50")
    (campaign.folder / "campaign.toml").write_text("broken [")
    assert campaign.results()["hardness_hv"].tolist() == [500, 600]
    settle(campaign, HARDNESS)
    assert learnt(campaign, "hardness_hv") == [500, 600]


def test_a_condition_that_was_declared_as_a_property_can_be_put_right(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS + LOAD.replace("conditions", "properties"))
    imported(campaign, BOOK.format("hardness,load", "520,5", "610,10"))
    settle(campaign, HARDNESS + LOAD)
    assert imported(campaign, BOOK.format("hardness,load", "520,", "610,20")).updated == 2
    assert campaign.results()["load_n"].fillna(0).tolist() == [0, 20]
