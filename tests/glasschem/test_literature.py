import hashlib

import pandas as pd
import pytest

import glassloop
from glasschem.elements import DATA, element_table
from glasschem.errors import GlassloopError
from glasschem.literature.merging import merged, tidy_literature, together
from glasschem.literature.reports import checked_reports
from glasschem.systems import ALLOY, OXIDE


def test_the_bundled_alloys_are_distinct_and_hold_no_placeholder():
    table = glassloop.literature()
    assert len({ALLOY.parse(text).key for text in table["formula"]}) == len(table) > 6500
    assert table["dmax_mm"].min() >= 0.2
    assert (table.dropna(subset="dmax_mm")["glass"] == 1).all()


def test_crystalline_castings_say_nothing_of_ribbons():
    castings = glassloop.literature().query("source == 'Borg et al. 2020'")
    assert len(castings) > 300
    assert (castings["bulk"] == 0).all()
    assert castings["glass"].isna().all()


def test_reports_of_one_composition_are_merged():
    reports = pd.DataFrame(
        {"formula": ["Zr50Cu50", "CuZr", "Cu0.5Zr0.5"], "glass": [0, 1, 1], "dmax_mm": [None, 1, 2]}
    )
    (row,) = tidy_literature(reports, ALLOY).to_dict("records")
    assert (row["formula"], row["glass"], row["bulk"], row["dmax_mm"]) == ("Cu50Zr50", 1, 1, 2)


@pytest.mark.parametrize("value", [float("inf"), -1, "thick"])
def test_an_impossible_value_is_refused(value):
    with pytest.raises(GlassloopError, match="dmax_mm of Zr50Cu50"):
        tidy_literature(pd.DataFrame({"formula": ["Zr50Cu50"], "dmax_mm": [value]}), ALLOY)


@pytest.mark.parametrize("system", [ALLOY, OXIDE])
def test_no_edition_has_changed_since_campaigns_began_with_it(system):
    assert {
        file: hashlib.sha256((DATA / file).read_bytes()).hexdigest() for file in system.editions
    } == system.editions


def test_the_same_report_in_two_sources_counts_once():
    def tg_k(*sources):
        tables = [
            checked_reports(pd.DataFrame({"formula": name, "tg_k": values}), ALLOY)
            for name, values in sources
        ]
        return merged(together(tables, ALLOY), ALLOY)["tg_k"].item()

    assert tg_k(("Zr50Cu50", [660, 699]), ("CuZr", [699.15])) == 679.5
    assert tg_k(("Zr50Cu50", [660, 699, 699])) == tg_k(("Zr50Cu50", [660, 699]), ("CuZr", [699, 699])) == 699


def test_the_element_table_has_its_misprints_mended():
    table = element_table()
    assert list(table.index[table["boiling_k"] <= table["melting_k"]]) == ["As"]  # which sublimes
    assert table.loc["P", "boiling_k"] == pytest.approx(554, abs=1)
    assert table.loc["Rb", "mass"] == pytest.approx(85.468, abs=0.001)
