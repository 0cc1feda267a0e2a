"""What plates, wedges and films say of Dmax."""

import numpy as np
import pandas as pd
import pytest

from agent.evidence import read_evidence
from glasschem.systems import ALLOY
from tests.db.logs import ZR, propose
from tests.declaring import campaign_with, imported

GLASS = ("glass", 1, 1)


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("plate,2,amorphous", [GLASS, ("dmax_mm", 3.06, None)]),
        ("plate,2,partial", [("dmax_mm", None, 3.06)]),
        ("wedge,2,", [GLASS, ("dmax_mm", 3.06, 3.06)]),
        ("wedge,4,amorphous", [GLASS, ("dmax_mm", 6.12, None)]),
        ("wedge,0.2,crystalline", [("dmax_mm", None, 0.306)]),
        ("sputtered,0.001,amorphous", [("dmax_mm", 0.015, None)]),
        ("film,,crystalline", [("dmax_mm", None, 0.015)]),
    ],
)
def test_what_each_shape_says(tmp_path, row, said):
    campaign = campaign_with(tmp_path, "")
    imported(campaign, f"formula,process,Thickness (mm),structure\n{ZR},{row}")
    rows = read_evidence(campaign.results(), ALLOY)[["property", "low", "high"]].replace(np.nan, None)
    assert list(rows.itertuples(index=False, name=None)) == said


@pytest.mark.parametrize(
    ("row", "state"),
    [
        ("plate,2,amorphous", "done"),
        ("plate,1,amorphous", "to_make"),
        ("wedge,1,", "done"),
        ("film,,amorphous", "to_make"),
    ],
)
def test_another_shape_answers_a_proposed_rod_if_it_settles_it(tmp_path, row, state):
    campaign = campaign_with(tmp_path, "")
    with campaign._workspace.log() as log:
        propose(log)
        imported(campaign, f"sample,process,Thickness (mm),structure\nR1-01,{row}")
        assert log.proposals()["state"].tolist() == [state]


@pytest.mark.parametrize(("structure", "sense"), [("amorphous", 1), ("crystalline", -1)])
def test_a_film_is_weaker_evidence_than_a_ribbon(tmp_path, structure, sense):
    chances = []
    for process in ("", "film", "ribbon"):
        campaign = campaign_with(tmp_path / f"by-{process}", "")
        if process:
            imported(campaign, f"formula,process,structure\n{ZR},{process},{structure}")
        chances.append(sense * campaign.predict(ZR)["p_glass"][0])
    assert chances[0] < chances[1] < chances[2]


def test_a_film_library_is_one_table(tmp_path):
    campaign = campaign_with(tmp_path, "")
    points = pd.DataFrame(
        [(zr, cu, 100 - zr - cu) for zr in range(5, 90, 3) for cu in range(5, 95 - zr, 4)],
        columns=["Zr", "Cu", "Al"],
    )
    table = points.assign(
        sample="Wafer 3", x_mm=points["Zr"] / 2, XRD=np.where(points["Zr"] > 40, "amorphous", "crystalline")
    )
    assert campaign.import_table(table, process="film").added == len(table) > 300
    assert campaign.import_table(table, process="film").already_known == len(table)
    glassy, crystalline = campaign.predict(["Zr60Cu25Al15", "Zr15Cu45Al40"])["p_glass"]
    assert crystalline < 0.1 < 0.6 < glassy < 0.99
    assert campaign.status().best is None
    assert all(ALLOY.parse(text).as_dict()["Zr"] > 40 for text in campaign.propose(3)["formula"])
