import numpy as np
import pandas as pd
import pytest

from agent.settings.model import parse_settings
from agent.studies.simulated_lab import SimulatedLab, outcomes
from agent.studies.simulation import Simulation, odds_by_fifth, simulate
from glasschem.lab_tests import LabTest
from glasschem.literature import bundled
from glasschem.systems import ALLOY
from glassloop import Campaign

PUBLISHED = pd.DataFrame(
    {"formula": ["Zr50Cu40Al10", "Zr70Cu20Al10", "Cu90Al10", "Zr50Cu40Ti10"], "dmax_mm": [10, 2, 50, 50]}
)


@pytest.mark.parametrize(("shape", "away"), [("cones", 7), ("hills", np.sqrt(25 + 49) - 5)])
def test_the_truth_falls_away_from_the_shelfs_glasses_of_the_first_element(shape, away):
    lab = SimulatedLab.of(["Zr", "Cu", "Al"], shape, PUBLISHED)
    true_mm = lab.true_dmax_mm(ALLOY.blends(["Zr50Cu40Al10", "Zr43Cu47Al10", "Zr70Cu20Al10"]))
    assert true_mm == pytest.approx([10, 10 * np.exp(-away / 7), 2])
    assert lab.record_mm == 10
    assert list(lab.hide(PUBLISHED)["formula"]) == ["Cu90Al10"]


def test_a_test_passes_with_the_stated_scatter_and_a_ribbon_is_thin():
    lab = SimulatedLab.of(["Zr", "Cu", "Al"], "cones", PUBLISHED)

    def share(formula, mould_mm):
        batch = pd.DataFrame({"formula": [formula] * 2000, "mould_mm": mould_mm})
        batch["process"] = "cast" if mould_mm > 0 else "melt_spin"
        return (lab.report(batch, lab.rng(0))["structure"] == "amorphous").mean()

    assert share("Zr50Cu40Al10", 10 * np.exp(0.15)) == pytest.approx(0.159, abs=0.03)
    assert (share("Zr20Cu70Al10", np.nan), share("Zr3Cu87Al10", np.nan)) == (1, 0)


def test_a_wedge_shows_a_thickness_or_that_it_is_all_glass_or_none():
    wedge = LabTest("wedge", wedge_mm=(0.3, 33))
    shown = outcomes(pd.DataFrame([wedge.columns] * 3), [0.4, 15.3, 60])
    assert list(shown["glass_thickness_mm"]) == [0.3, 10, 33]
    assert list(shown["structure"]) == ["crystalline", "partial", "amorphous"]


@pytest.mark.parametrize("wedge", [False, True])
def test_a_simulation_makes_what_a_real_campaign_would(small_literature, tmp_path, wedge):
    lab = SimulatedLab.of(["Ag", "Zr", "Cu", "Al"], "hills", small_literature)
    text = f"{lab.settings_text(3, wedge)}[objective]\nbudget = 18"
    campaign, rng = Campaign.create(tmp_path, lab.shelf, literature=lab.hide(small_literature)), lab.rng(3)
    (tmp_path / "campaign.toml").write_text(text)
    for _ in range(3):
        campaign.import_table(lab.report(campaign.propose(), rng))
    tests, results = simulate(Simulation(lab, small_literature, parse_settings(text))), campaign.results()
    assert list(tests["formula"]) == list(results["formula"])
    assert list(tests["passed"]) == list(campaign.status().tests["passed"])
    assert ("wedge" in set(tests["process"])) == wedge
    # A wedge's value is no longer the best once a narrower rod of it has failed.
    best_mm = campaign.status().progress["best_so_far"].iloc[-1]
    assert tests["widest_mm"].iloc[-1] <= best_mm <= tests["shown_mm"].iloc[-1] + 1e-6


def test_it_finds_the_glass_on_a_shelf_where_the_literature_is_wrong():
    lab = SimulatedLab.of(["Mg", "Cu", "Ag", "Gd", "Y"], "hills", bundled.literature(ALLOY))
    ours, random = (
        simulate(Simulation(lab, bundled.literature(ALLOY), lab.settings(0), each)) for each in (False, True)
    )
    assert ours["widest_mm"].iloc[-1] >= max(15, 2 * random["widest_mm"].iloc[-1])
    assert ours["passed"].mean() == pytest.approx(ours["p_pass"].mean(), abs=0.15)


def test_odds_are_judged_by_fifths_after_the_first_round():
    tests = pd.DataFrame(
        {"round": [1] + [2] * 10, "p_pass": np.arange(11)[::-1] / 10, "passed": np.arange(11) < 4}
    )
    fifths = odds_by_fifth(tests)
    assert list(fifths["expected"]) == pytest.approx([0.05, 0.25, 0.45, 0.65, 0.85])
    assert list(fifths["passed"]) == [0, 0, 0, 0.5, 1]
