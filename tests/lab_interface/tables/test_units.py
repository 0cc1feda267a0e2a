"""Results that pass between campaigns, or outlast a change of unit, go on meaning the same."""

import pytest

from glasschem.errors import GlassloopError
from tests.db.logs import propose
from tests.declaring import HARDNESS, LOAD, campaign_with, imported, series, settle

RESISTIVITY = '[properties.resistivity]\nunit = "{}"\n'


def send(source, target):
    source.export(path := source.folder / "out.csv", overwrite=True)
    return target.import_table(path)


def test_exports_go_back_and_forth_between_other_units_and_add_nothing(tmp_path):
    ours, third = (campaign_with(tmp_path / name, HARDNESS + LOAD) for name in "ac")
    theirs = campaign_with(tmp_path / "b", HARDNESS.replace("HV", "GPa") + LOAD.replace('"N"', '"kgf"'))
    ours.import_table(
        series(30, hardness_hv=lambda copper: 400.3 + copper, load_n=lambda copper: copper % 9 + 1)
    )
    reports = [send(*pair) for pair in ((ours, theirs), (theirs, ours), (ours, theirs), (theirs, third))]
    assert [(one.added, one.updated) for one in reports] == [(30, 0), (0, 0), (0, 0), (30, 0)]
    columns = ["hardness_hv", "load_n"]
    assert third.results()[columns].equals(ours.results()[columns])


def test_a_value_with_no_unit_is_not_merged_as_one_with(tmp_path):
    ours, theirs = (
        campaign_with(tmp_path / "a", HARDNESS),
        campaign_with(tmp_path / "b", "[properties.hardness]\n"),
    )
    theirs.import_table(series(2, hardness=lambda _: 5.1))
    for table in (lambda: send(theirs, ours), lambda: ours.import_table(theirs.results())):
        with pytest.raises(GlassloopError, match="'hardness' has no unit, but here it is in HV"):
            table()
    ours.add_literature(theirs.folder)
    assert "hardness_hv" not in ours.literature()
    settle(ours, "[properties.hardness]\n")
    assert ours.literature()["hardness"].tolist() == [5.1, 5.1]


@pytest.mark.parametrize("units", [("mOhm cm", "MOhm cm"), ("MΩ cm", "mΩ cm")])
def test_milli_is_never_taken_for_mega(tmp_path, units):
    ours, theirs = (
        campaign_with(tmp_path / str(n), RESISTIVITY.format(unit)) for n, unit in enumerate(units)
    )
    for campaign, unit in zip((ours, theirs), units, strict=True):
        imported(campaign, f"formula,Resistivity ({unit})\nCu50Zr50,0.2\n")
        assert (
            send(campaign, campaign).already_known
            == campaign.import_table(campaign.results()).already_known
            == 1
        )
    for attempt in (
        lambda: send(theirs, ours),
        lambda: imported(ours, f"formula,resistivity\nCu60Zr40,0.2 {units[1]}\n"),
        lambda: settle(ours, RESISTIVITY.format(units[1])),
    ):
        with pytest.raises(GlassloopError, match=r"unit that fits|already holds values"):
            attempt()
    imported(theirs, "sample,formula,resistivity\nB,Cu64Zr36,3\n")
    ours.add_literature(theirs.folder)
    assert ours.literature().filter(like="resistivity").to_dict("list") == {f"resistivity ({units[1]})": [3]}


def test_a_prefix_can_be_mended_while_nothing_is_recorded_in_it(tmp_path):
    campaign = campaign_with(tmp_path, RESISTIVITY.format("MOhm cm"))
    campaign.results()
    settle(campaign, RESISTIVITY.format("mOhm cm"))
    assert campaign._workspace.system.schema["resistivity_mohm_cm"].unit == "mOhm cm"


@pytest.mark.parametrize("measured_first", [True, False])
def test_a_miss_stays_on_the_overview_after_a_change_of_unit(tmp_path, measured_first):
    campaign = campaign_with(tmp_path, HARDNESS)
    with campaign._workspace.log() as log:
        predicted = {"hardness_hv": 500, "hardness_low_hv": 450, "hardness_high_hv": 550}
        (sample,) = propose(log, "Cu50Zr50", predictions=predicted)
    steps = [
        lambda: imported(campaign, f"sample,Hardness (HV)\n{sample},700\n"),
        lambda: settle(campaign, HARDNESS.replace("HV", "GPa")),
    ]
    for step in steps if measured_first else steps[::-1]:
        step()
    (check,) = campaign.status().checks.to_dict("records")
    assert (check["property"], check["agrees"]) == ("hardness_gpa", False)
    assert [check[name] for name in ("predicted", "high", "measured_low")] == pytest.approx(
        [4.903, 5.394, 6.865], 1e-3
    )
