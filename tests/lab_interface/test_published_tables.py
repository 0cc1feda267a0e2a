import re

import numpy as np
import pandas as pd
import pytest

import glassloop
from agent.workspace import Workspace
from glasschem.errors import GlassloopError
from glasschem.literature import bundled
from glasschem.literature.merging import tidy_literature
from glasschem.systems import ALLOY, OXIDE
from glassloop import Campaign
from lab_interface.literature.reading import read_published
from tests.lab_interface.tables.books import LAB_BOOK, text


def read(content, system=ALLOY):
    """Each composition's filled cells."""
    table = reading(content, system).table()
    return {formula: row.dropna().to_dict() for formula, row in table.set_index("formula").iterrows()}


def reading(content, system=ALLOY):
    return read_published(text(content) if isinstance(content, str) else content, system)


def notes(content):
    return "\n".join(reading(content).notes)


@pytest.mark.parametrize("system", [ALLOY, OXIDE])
@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ",", "index": False}])
def test_a_saved_copy_of_the_bundled_table_comes_back(system, dialect):
    part = bundled.literature(system).iloc[::100]
    found = reading(part.to_csv(**dialect), system).table()
    pd.testing.assert_frame_equal(found, tidy_literature(part, system), check_dtype=False)


@pytest.mark.parametrize(
    "content",
    [
        "Alloy;Dmax [mm];Tg (°C);Date\nZr60Cu40;1,5;400;2004\n",
        "From a review\n\nZr (at%),Cu (at%),Dc (cm),Tg / K\n60,40,0.15,673.15\n",
        "Formula,Glass,Bulk,Critical diameter,Tg (°C)\nCu40Zr60,yes,yes,1.5,400\n",
        "Zr,Cu,glass,bulk,GFA (mm),tg_k\n0.6,0.4,1.0,,1.5,673.15\n",
        pd.DataFrame({"formula": ["Zr60Cu40"], "dmax_mm": [1.5], "Tg (°C)": [400]}),
    ],
)
def test_untidy_tables_are_read_as_an_import_reads_them(content):
    assert read(content) == {"Zr60Cu40": {"glass": 1, "bulk": 1, "dmax_mm": 1.5, "tg_k": 673.15}}


@pytest.mark.parametrize("header", ["structure", "Phase", "Class", "GFA", "Type"])
def test_am_ac_and_cr_are_the_classes_of_ribbons(header):
    assert read(f"Alloy,{header}\nZr60Cu40,AM\nZr80Cu20,AC\nZr90Cu10,CR\n") == {
        "Zr60Cu40": {"glass": 1},
        "Zr80Cu20": {"glass": 0, "bulk": 0},
        "Zr90Cu10": {"glass": 0, "bulk": 0},
    }


def test_a_crystalline_rod_says_nothing_against_a_ribbon():
    content = "Alloy,Diameter,Structure\nZr60Cu40,1,CR\nZr70Cu30,,CR\nZr80Cu20,3,CR\n"
    assert read(content) == {
        "Zr60Cu40": {"bulk": 0, "dmax_at_most_mm": 1},
        "Zr80Cu20": {"dmax_at_most_mm": 3},
    }
    assert "nothing to learn from: 3." in notes(content)


def test_placeholders_never_become_diameters():
    content = "composition,Dmax,GFA,Ref\nCu60Zr40,2,BMG,[1]\nZr70Cu30,0.15,Ribbon,\nZr90Cu10,0,None,\n"
    assert read(content) == {
        "Cu60Zr40": {"glass": 1, "bulk": 1, "dmax_mm": 2, "source": "[1]"},
        "Zr70Cu30": {"glass": 1, "bulk": 0},
        "Zr90Cu10": {"glass": 0, "bulk": 0},
    }
    assert "placeholder, and left out: 3, 4." in notes(content)
    assert read("formula,gfa\nZr70Cu30,1\n") == {"Zr70Cu30": {"glass": 1}}


@pytest.mark.parametrize(
    ("sizes", "measured", "glasses"),
    [
        ([3, 0.1, 0, 0.8], [3, 0.8], 3),
        ([3, 0.2, 0.2, 0.2, 0.8], [3, 0.8], 5),
        ([3, 0.2, 0.8, 5], [3, 0.2, 0.8, 5], 4),
        ([0.5, 0.5, 0.5, 2], [0.5, 0.5, 0.5, 2], 4),
    ],
)
def test_with_no_class_a_placeholder_gives_it(sizes, measured, glasses):
    table = reading(
        "Alloy,Dmax_[mm]\n" + "".join(f"Zr{50 + n}Cu{50 - n},{mm}\n" for n, mm in enumerate(sizes))
    ).table()
    assert (len(table), table["dmax_mm"].dropna().tolist(), table["glass"].sum()) == (
        len(sizes),
        measured,
        glasses,
    )


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("gfa_type", "BMG CRA"),
        ("Class", "MG CA"),
        ("Is_Amorphous?", "yes no"),
        ("Verdict", "amorphous crystalline"),
        ("Glass-forming ability", "1 0"),
    ],
)
def test_a_class_is_found_under_any_header(header, words):
    glass, crystal = words.split()
    found = read(f"Alloy,{header}\nZr60Cu40,{glass}\nZr90Cu10,{crystal}\n")
    assert [row["glass"] for row in found.values()] == [1, 0]


def test_a_shape_a_grade_or_a_base_element_is_no_class():
    content = "Alloy,Type,Class,Base,tg_k\nMg60Cu40,ribbon,C,Mg,420\nCa60Al40,ribbon,C,Ca,520\n"
    assert [row["glass"] for row in read(content).values()] == [1, 1]
    assert "not used: Class, Base." in notes(content)


@pytest.mark.parametrize(
    "content",
    [
        "Alloy,Composition,Dmax\nZr60Cu30Al10,Zr Cu Al,2\n",
        "Composition,Alloy,Dmax\nZr-Cu-Al,Zr60Cu30Al10,2\n",
        "Formula,Nominal alloy composition (at.%),Dmax\nZrCuAl,Zr60Cu30Al10,2\n",
        "BMGs,D_max(mm)\nZr60Cu30Al10,2\n",
        "as_published,elements,amounts,dmax_mm\nZr6Cu3Al,Zr Cu Al,60 30 10,2\n",
        "Elements,Composition,Dmax\n\"['Zr', 'Cu', 'Al']\",\"[0.6, 0.3, 0.1]\",2\n",
        "System,Zr,Cu,Al,Dmax\nZr-Cu-Al,60,30,10,2\n",
    ],
)
def test_a_list_of_elements_is_never_an_equiatomic_alloy(content):
    assert read(content) == {"Zr60Cu30Al10": {"glass": 1, "bulk": 1, "dmax_mm": 2}}


def test_equiatomic_alloys_are_still_read():
    assert list(read("Alloy,Dmax\nZrCuNiTiHf,1.5\n")) == ["Cu20Hf20Ni20Ti20Zr20"]


def test_bounds_stay_bounds():
    found = read(
        "Alloy,Dmax,HV\nZr60Cu40,2-4,>500\nZr80Cu20,>5,\nCu60Zr40,2,\nCu60Zr40,<3,\nZr70Cu30,2,\nZr70Cu30,>6,\n"
    )
    assert {
        formula: {k: v for k, v in row.items() if k not in ("glass", "bulk")}
        for formula, row in found.items()
    } == {
        "Zr60Cu40": {"dmax_at_least_mm": 2, "dmax_at_most_mm": 4, "HV, at least": 500},
        "Zr80Cu20": {"dmax_at_least_mm": 5},
        "Cu60Zr40": {"dmax_mm": 2},
        "Zr70Cu30": {"dmax_at_least_mm": 6},
    }


def test_another_column_of_numbers_may_group_its_thousands():
    assert read("Alloy;Tg (K);HV\nZr60Cu40;650;1 250,5\n") == {
        "Zr60Cu40": {"glass": 1, "tg_k": 650, "HV": 1250.5}
    }


def test_bad_rows_are_left_out_and_listed():
    rows = [
        "Zr60Cu40,650,1",
        "Zr61Cu39,6502,1",
        "Zr62Cu38,3000,1",
        "Zr60Cu30,650,1",
        "Mg6Cu25Y10,420,1",
        "Zr64Cu36,650,2",
        ",650,1",
        "Zr65Cu35,hot,1",
    ]
    content = "\n".join(["Alloy,Tg(K),bulk", *rows, ""])
    assert list(read(content)) == ["Zr60Cu40"]
    assert re.findall(r"Left out: Row (\d+)", notes(content)) == list("3456789")


def test_temperatures_with_no_unit_are_settled_by_the_bundled_ones():
    known = bundled.literature(ALLOY).dropna(subset="tg_k")[::40]
    for offset, unit in ((0, "as K."), (273.15, "as °C.")):
        found = reading(pd.DataFrame({"Alloy": known["formula"], "Tg": known["tg_k"] - offset}))
        assert found.table()["tg_k"].tolist() == pytest.approx(known["tg_k"].tolist())
        assert found.notes[0].endswith(unit)
    with pytest.raises(GlassloopError, match="have no unit"):
        reading(
            pd.DataFrame(
                {"Alloy": known["formula"], "Tg": known["tg_k"] - 273.15 * (np.arange(len(known)) % 2)}
            )
        )


def test_numbered_references_are_written_out():
    content = "Ref.,Alloy,Dmax\n[2],Zr60Cu40,2\n[9],Zr61Cu39,2\n\nReferences\n"
    content += "[1] Another (1999).\n[2] A Paper\nin two rows (2001).\n"
    assert [row["source"] for row in read(content).values()] == [
        "A Paper in two rows (2001).",
        "[9]",
    ]


def test_what_is_not_used_is_named():
    said = notes("Alloy,D (mm),Tg (K),Tx peak\nZr60Cu40,2,670,730\nZr70Cu30,,150,\n")
    for words in ("declare them: Tx peak.", "call the column Dmax): 2.", "used as they stand: 3."):
        assert words in said


@pytest.mark.parametrize(
    ("name", "alloys", "glasses", "measured", "first"),
    [
        ("cases/l-mg-ca.csv", 24, 16, 0, {"formula": "Zr62Cu20Ni10Al8"}),
        ("cases/l-gfa-type.csv", 24, 16, 0, {"formula": "Zr65Cu25Al6Ni4"}),
        # Less its films, and its wedges that are not amorphous.
        ("cases/l-is-amorphous.csv", 18, 13, 0, {"formula": "Zr67Cu24Ni5Al4"}),
        ("cases/m-placeholders-a.csv", 24, 16, 8, {"dmax_mm": 8}),
        ("cases/m-placeholders-b.csv", 24, 16, 8, {"dmax_mm": 3, "tg_k": 692}),
        ("cases/n-element-list.csv", 12, 12, 12, {"formula": "Zr64Cu20Al8Ni8"}),
        ("cases/o-thulium.csv", 12, 12, 12, {"formula": "Zr65Cu26Al9", "tl_k": 1220}),
        ("cases/p-second-sheet.xlsx", 23, 23, 23, {"tg_k": 699.15}),
        ("cases/p-named-sheet.xlsx", 23, 23, 23, {"tg_k": 699.15}),
        ("alloys/bobadilla-fe.xlsx", 503, 503, 503, {"formula": "Co36Fe36B19.2Si4.8Nb4", "dmax_mm": 5}),
        ("alloys/forrest-greer.csv", 6303, 4605, 782, {"formula": "Li100", "tl_k": 453.65}),
        ("alloys/hardness.csv", 662, 0, 0, {"formula": "Al86Cu6Y6Co2", "HV": 84.9}),
        ("zhou2021/classification.csv", 6869, 4907, 961, {"bulk": 1}),
        ("zhou2021/regression.csv", 961, 961, 961, {"formula": "Co43B31.5Fe20Ta5.5", "tx_k": 982}),
    ],
)
def test_published_tables_load_as_they_are(shared_data, name, alloys, glasses, measured, first):
    table = glassloop.read_literature(shared_data / name, "Data" if "named" in name else None)
    assert (table["formula"].nunique(), table["glass"].sum(), table["dmax_mm"].count()) == (
        alloys,
        glasses,
        measured,
    )
    assert table.iloc[0][list(first)].to_dict() == first
    assert list(table)[:9] == list(glassloop.literature())


def test_oxides_by_weight():
    ((formula, row),) = read("SiO2 (wt%),Na2O (wt%),Tg (°C)\n69.343,30.657,470\n", OXIDE).items()
    assert OXIDE.parse(formula).same_as(OXIDE.parse("70SiO2-30Na2O")) and row["tg_k"] == 743.15


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Alloy,bulk,Tg\nZr60Cu40,1,400\n", r"no unit\. Put \(K\) or \(°C\) in the header"),
        ("Alloy,D (mm)\nZr60Cu40,2\n", "(?s)no result that a literature can use.*call the column Dmax"),
        ("Alloy,Dmax\n", "no result that a literature can use"),
        ("Alloy,Colour\nZr60Cu40,grey\n", "(?s)no result that a literature can use.*not used: Colour"),
        ("Alloy,bulk\nZr60Cu40,2\nZr60Cu30,1\n,0\n", "(?s)Row 2.*'2' is not.*Row 3.*90.*Row 4.*no formula"),
        ("Composition,Dmax\nZr Cu Al,2\n", "no formula|no alloy|no column"),
    ],
)
def test_refusals_name_their_cause(content, words):
    with pytest.raises(GlassloopError, match=words):
        read(content)


def test_a_campaign_starts_from_a_lab_book(tmp_path):
    campaign = Campaign.create(tmp_path, elements=["Zr", "Cu", "Al"], literature=LAB_BOOK)
    literature = Workspace.open(campaign.folder).literature().set_index("formula")
    assert len(literature) == 5 and literature.loc["Zr55Cu30Al10Ni5", "tg_k"] == 685
    assert literature.loc["Ti40Zr40Nb20", "glass"] == 0
