"""Batches as a group leader would judge them, on the whole literature. Results here are made up."""

import re

import numpy as np
import pandas as pd
import pytest

from agent.settings.model import parse_settings
from agent.space.grid import SearchSpace
from glasschem.errors import GlassloopError
from glasschem.estimates import estimate
from glasschem.systems import ALLOY
from glassloop import Campaign
from lab_interface.reports.report import report_html
from tests.declaring import campaign_with, settle
from tests.lab_interface.web.people import Person

ZR = '[space]\nelements = ["Zr", "Cu", "Al", "Ni"]\n'
MAGNET = """
[space]
elements = ["Fe", "Si", "B", "P", "C", "Mo", "Nb"]
ranges = { Fe = [70, 86] }
[objective]
maximise = "saturation_t"
[limits]
dmax_mm = { min = 1 }
[properties.saturation]
unit = "T"
"""


@pytest.fixture
def lab(tmp_path):
    return lambda text, literature="bundled": campaign_with(
        tmp_path / str(len(list(tmp_path.iterdir()))), text, literature
    )


def amounts(batch, *names):
    return 100 * ALLOY.blends(batch["formula"]).over(names).sum(1)


def metal_g(batch):
    """Of a rod 50 mm long, without its sprue."""
    return np.pi / 4 * batch["mould_mm"] ** 2 * 0.05 * estimate("density", ALLOY.blends(batch["formula"]))


def passed(campaign, batch, **more):
    campaign.import_table(
        batch[["sample", "process"]].assign(diameter_mm=batch["mould_mm"], structure="amorphous", **more)
    )


def test_outgrown_moulds_are_said_so_before_any_melt_and_the_batch_looks_for_what_can_be_measured(lab):
    campaign = lab(f"{ZR}[lab]\nmoulds_mm = [2, 3, 5]")
    first = campaign.propose()
    [advice] = campaign.status().advice
    assert all(words in advice for words in ("outgrown", "wedge", "cheaper", "lighter", "supercooled range"))
    assert "The moulds are outgrown" in Person(campaign._workspace).open("/batch").text
    assert set(first["mould_mm"]) == {5}
    assert list(first["needs"]) == [["tg_k", "tx_k"]] * 6
    widest = lab(ZR).propose()
    assert first["delta_tx_k"].mean() > (widest["tx_k"] - widest["tg_k"]).mean() + 5

    passed(
        campaign,
        first,
        tg_k=first["tg_k"].round() + 1,
        tx_k=first["tg_k"].round() + np.array([60] * 5 + [95]),
    )
    second, standing = campaign.propose(), campaign.status()
    assert set(second["mould_mm"]) == {5}
    assert ALLOY.blends(second["formula"]).distances(ALLOY.blends(first["formula"])).min(0).argmin() == 5
    assert "outgrown" in standing.advice[0]
    assert "Consider stopping" not in standing.prospect


def test_a_first_batch_does_not_stake_large_ingots_on_published_records(lab):
    batch = lab(ZR).propose()
    assert (metal_g(batch) > 100).sum() <= 1
    assert metal_g(batch).median() < 70
    assert batch["mould_mm"].nunique() > 1
    assert batch["p_pass"].between(0.3, 0.95).all()
    assert batch["reason"].str.split(". Its").str[0].is_unique


def test_where_rods_are_hopeless_the_batch_is_ribbons_and_the_lab_is_told(lab):
    campaign = lab(
        '[space]\nelements = ["Al", "Ni", "Y", "Co", "La"]\nranges = { Al = [80, 92] }\n'
        "[lab]\nmoulds_mm = [1, 2, 3]"
    )
    batch, advice = campaign.propose(), campaign.status().advice
    assert batch["p_pass"].between(0.05, 0.95).all()
    assert (batch["process"] == "melt_spin").sum() >= 5
    assert "likely to be a glass at 1 mm" in advice[0]
    assert all(
        ALLOY.parse(text).as_dict()["Al"] >= 80 for text in re.findall(r"as in (\w+)", " ".join(advice))
    )


def test_with_no_guess_and_no_data_a_batch_spreads_over_the_likely_glasses(lab):
    batch = lab(MAGNET).propose()
    iron = amounts(batch, "Fe")
    assert np.ptp(iron) >= 8
    assert len(set(iron)) >= 5
    assert 1 <= (amounts(batch, "Mo", "Nb") == 0).sum() <= 4
    assert batch["p_pass"].min() > 0.3
    assert batch["reason"].nunique() == 6


def test_a_guess_at_the_saturation_sends_the_batch_to_much_iron(lab):
    batch = lab(MAGNET + 'guess = "saturation"').propose()
    assert amounts(batch, "Fe").min() >= 78
    assert batch["saturation_t"].between(1.55, 1.8).all()
    assert set(batch["mould_mm"]) == {1}
    assert batch["reason"].str.contains("by its first guess alone").all()


EQUAL = [
    'elements = ["Zr", "Cu", "Al", "Ni"]\nranges = { Ni = [1, 70] }',
    'elements = ["Zr", "Cu", "Al", "Ni"]\nconstraints = ["1 <= Ni <= 70"]',
    'elements = ["Ni", "Al", "Ti", "Cu", "Zr"]\nconstraints = ["30 <= Zr + Cu + Al < 100", "Cu <= 99"]\n'
    "ranges = { Ti = [0, 0] }",
]


def test_equal_spaces_give_equal_batches(lab, small_literature):
    first, *others = (lab(f"[space]\n{text}", small_literature).propose(3) for text in EQUAL)
    for other in others:
        assert other[["formula", "mould_mm"]].equals(first[["formula", "mould_mm"]])
    assert amounts(first, "Ni").mean() < 15


def test_a_limit_on_a_linear_formula_is_the_same_space_as_a_constraint():
    texts = (
        '[properties.late]\nformula = "Cu + Ni"\n[limits]\nlate = { max = 30 }',
        'constraints = ["Cu + Ni <= 30"]',
    )
    one, other = (
        SearchSpace(parse_settings(ZR + text)).sample(200, np.random.default_rng(0)) for text in texts
    )
    assert (one == other).all()


def test_batches_of_one_work_along_the_whole_trade_off(lab, small_literature):
    campaign = lab(
        f'{ZR}grid = 5\nmin_amount = 5\n[objective]\nmaximise = ["dmax_mm", "tg_k"]', small_literature
    )
    picks = []
    for _ in range(6):
        picks.append(campaign.propose(1).iloc[0])
    table = pd.DataFrame(picks)
    assert np.ptp(table["tg_k"]) > 60
    assert table["dmax_mm"].max() > 2 * table["dmax_mm"].min()


def test_only_tests_that_the_lab_can_do_are_proposed(lab):
    assert set(
        lab('[space]\nelements = ["Co", "Cr", "Ni"]\n[lab]\nspinner = false').propose(2)["mould_mm"]
    ) == {1}
    assert 0 < 1.25 * metal_g(lab(f"{ZR}[lab]\nmax_ingot_g = 12").propose(3)).max() <= 12


def test_a_least_dmax_keeps_to_alloys_light_enough_to_cast_that_wide(lab):
    text = (
        '[space]\nelements = ["Zr", "Hf", "Cu", "Al"]\n[objective]\nmaximise = "density_g_cm3"\n'
        "[limits]\ndmax_mm = { min = 5 }\n[lab]\nmax_ingot_g = %g"
    )
    batch = lab(text % 10).propose(2)
    assert set(batch["mould_mm"]) == {5}
    assert 1.25 * metal_g(batch).max() == pytest.approx(9.6, abs=0.4)
    with pytest.raises(GlassloopError, match="max_ingot_g"):
        lab(text % 2).propose(2)


def test_a_wedge_is_cast_where_it_tells_more_and_a_rod_confirms_the_record(lab, small_literature):
    text = f"{ZR}[lab]\nwedge_mm = [0.5, 20]\n"
    campaign = lab(text, small_literature)
    assert set(lab(text, small_literature).propose(4)["process"]) == {"wedge"}
    pool = ["Zr49Cu36Al10Ni5", "Zr68Cu14Ni10Al8", "Cu58Zr36Al6", "Zr56Ni26Al18"]
    first = campaign.propose(4, pool).set_index("formula").loc[pool].reset_index()
    assert set(first["process"]) == {"wedge"}
    assert first["mould_mm"].isna().all()
    ends = {"glass_thickness_mm": [9, 3, 2, 0.5], "structure": ["", "", "", "crystalline"]}
    campaign.import_table(first[["sample", "process"]].assign(**ends))
    standing = campaign.status()
    assert standing.waiting.empty
    assert list(standing.tests.set_index("sample")["passed"][first["sample"]]) == [True, True, True, False]
    settle(campaign, f"{text}[objective]\nbudget = 8")
    second = campaign.propose(4).set_index("formula")
    confirming = second.loc[first["formula"][0]]
    assert (confirming["process"], confirming["purpose"]) == ("cast", "record")
    assert confirming["mould_mm"] in (8, 10)
    assert "shown a Dmax of 14 mm" in confirming["reason"]


def test_a_wedge_that_would_be_glass_throughout_gives_way_to_rods(lab):
    assert set(
        lab(f"{ZR}[lab]\nwedge_mm = [0.2, 2]").propose(2, ["Zr52Cu38Al10", "Zr54Cu31Al10Ni5"])["process"]
    ) == {"cast"}


def test_a_batch_of_wedges_can_be_saved_filled_in_and_imported(lab, small_literature, tmp_path):
    campaign = lab(f"{ZR}[lab]\nwedge_mm = [0.5, 20]", small_literature)
    campaign.propose(2).assign(glass_thickness_mm=[4, 2]).to_csv(tmp_path / "batch.csv", index=False)
    campaign.import_table(tmp_path / "batch.csv")
    assert list(campaign.results()["glass_thickness_mm"]) == [4, 2]
    assert campaign.status().best.shown == "Dmax 6.12 mm"


def test_a_reference_is_suggested_and_comes_first_once(lab):
    campaign = lab(ZR)
    assert "make Zr55Cu30Al10Ni5, published at 30 mm" in campaign.status().reference
    settle(campaign, f'{ZR}[lab]\nreference = "Zr55Cu30Al10Ni5"')
    first = campaign.propose(2)
    assert (first["formula"][0], *first["purpose"]) == ("Zr55Cu30Al10Ni5", "reference", "explore")
    assert 0.3 < first["p_pass"][0] < 0.85
    assert "reference" not in set(campaign.propose(1)["purpose"])


@pytest.mark.parametrize(
    ("dmax_mm", "said"),
    [
        (["15"], "about half the published size"),
        ([">8", "<12"], "about a third of the published size"),
        (["31"], "about the published size"),
        ([">20"], "no less than two thirds of the published size"),
        (["<3"], "less than a tenth of the published size"),
    ],
)
def test_the_overview_compares_the_reference_with_the_literature(lab, dmax_mm, said):
    campaign = lab(f'{ZR}[lab]\nreference = "Zr55Cu30Al10Ni5"')
    campaign.import_table(pd.DataFrame({"formula": "Zr55Cu30Al10Ni5", "dmax_mm": dmax_mm}))
    assert f"Your rods come out at {said}" in campaign.status().reference


def test_advice_never_suggests_beryllium(lab):
    campaign = lab('[space]\nelements = ["Ti", "Zr", "Ni"]')
    batch = campaign.propose(12)
    campaign.import_table(batch[["sample"]].assign(process="melt_spin", structure="crystalline"))
    [added] = re.findall(r"adding (\w+) to", " ".join(campaign.status().advice))
    assert added != "Be"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[lab]\nmoulds_mm = [2, 5]\n[limits]\ndmax_mm = { min = 8 }", "can show at most 5 mm"),
        ("[objective]\ntarget = { tg_k = 700 }\n[limits]\ntg_k = { max = 650 }", "outside limits.tg_k"),
        ("[lab]\nmoulds_mm = []\nspinner = false", "no test to propose"),
        ("ranges = { wheel_speed = [10, 40] }\n[lab]\nspinner = false", "needs a spinner"),
    ],
)
def test_settings_that_cannot_work_are_refused_but_the_campaign_still_opens(lab, text, said):
    campaign = lab(ZR, None)
    with pytest.raises(GlassloopError, match=said):
        settle(campaign, ZR + text)
    (campaign.folder / "campaign.toml").write_text(ZR + text)
    assert said in Campaign.open(campaign.folder).status().flags[0]
    with pytest.raises(GlassloopError, match=said):
        campaign.propose()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("wedge_mm = [3]", "thickness at each end"),
        ("wedge_mm = [3, 3]", "thickness at each end"),
        ('reference = "Vit 1"', "holds Be, Ti, which the shelf does not"),
        ('reference = "Zq50"', "lab.reference"),
    ],
)
def test_a_lab_that_cannot_be_read_is_refused(text, said):
    with pytest.raises(GlassloopError, match=said):
        parse_settings(f"{ZR}[lab]\n{text}")


def test_a_dmax_aim_with_no_moulds_is_explained_and_not_told_to_stop(lab, small_literature):
    campaign = lab(f"{ZR}grid = 5\nmin_amount = 5\n[lab]\nmoulds_mm = []", small_literature)
    passed(campaign, campaign.propose(2))
    campaign.propose(2)
    standing = campaign.status()
    assert "a ribbon shows no diameter" in standing.advice[0]
    assert (standing.chance_to_beat, "stopping" in standing.prospect) == (None, False)


@pytest.mark.parametrize(
    "change", ["[lab]\nmoulds_mm = [3, 20]", "[limits]\ntg_k = { min = 650, max = 800 }"]
)
def test_a_change_of_settings_drops_the_chance_and_the_report_states_the_limits(
    lab, small_literature, change
):
    space = f"{ZR}grid = 5\nmin_amount = 5\n"
    campaign = lab(space, small_literature)
    campaign.import_table(pd.DataFrame({"formula": ["Zr50Cu40Al10"], "dmax_mm": [">3"]}))
    campaign.propose(1)
    settle(campaign, f'title = "Renamed"\n{space}')
    assert campaign.status().chance_to_beat > 0
    settle(campaign, space + change)
    assert campaign.status().chance_to_beat is None
    report = report_html(campaign._workspace)
    assert "changed since the last batch" in report
    assert ("with Tg from 650 K to 800 K" in report) == ("limits" in change)
