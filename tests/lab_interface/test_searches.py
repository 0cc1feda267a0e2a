"""Look-ups as people type them, in the literature and among a lab's samples."""

import pandas as pd
import pytest

from agent.workspace import Workspace
from glassloop import Campaign
from tests.lab_interface.web.people import Person

FORMULAS = ["Zr55Cu30Al10Ni5", "Zr52.5Cu17.9Ni14.6Al10Ti5", "Zr41.2Be22.5Ti13.8Cu12.5Ni10", "Fe80B20"]
DOIS = [f"10.1000/a({number})" + "b" for number in range(4)]


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("Zr-Cu-Al", [0, 1]),
        ("Zr55Cu30", [0]),
        ("Al10", [0, 1]),
        ("Vitreloy", [1, 2]),
        ("https://doi.org/10.1000/a%283%29b", [3]),
        ("doi: 10.1000/A(2)b.", [2]),
    ],
)
def test_both_searches_find_it(tmp_path, query, rows):
    table = pd.DataFrame({"formula": FORMULAS, "dmax_mm": [30, 18, 25, 0.1]})
    campaign = Campaign.create(tmp_path, ["Zr", "Cu"], literature=table.assign(glass=1, source=DOIS))
    assert campaign.find_literature(query)["formula"].tolist() == [FORMULAS[row] for row in rows]
    campaign.import_table(table.assign(sample=[f"S-{row}" for row in range(4)], notes=DOIS))
    text = Person(Workspace.open(tmp_path)).open("/samples", q=query).text
    assert [row for row in range(4) if f"S-{row}" in text] == rows
