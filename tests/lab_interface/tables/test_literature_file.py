import pandas as pd
import pytest

from agent.workspace import Workspace
from glasschem.errors import GlassloopError
from glasschem.literature import tidy_literature
from glasschem.systems import ALLOY, OXIDE
from glassloop import Campaign
from lab_interface.literature_file import read_literature
from tests.lab_interface.tables.books import LAB_BOOK, text


def read(content, system=ALLOY):
    """Each composition's filled cells."""
    table = read_literature(text(content) if isinstance(content, str) else content, system)
    return {formula: row.dropna().to_dict() for formula, row in table.set_index("formula").iterrows()}


@pytest.mark.parametrize("system", [ALLOY, OXIDE])
@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ",", "index": False}])
def test_a_saved_copy_of_the_bundled_table_comes_back(system, dialect):
    part = system.literature().iloc[::100]
    found = read_literature(text(part.to_csv(**dialect)), system)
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


def test_a_crystalline_rod_says_nothing_against_a_ribbon(caplog):
    found = read("Alloy,Diameter,Structure\nZr60Cu40,1,CR\nZr70Cu30,,CR\nZr80Cu20,3,CR\n")
    assert found == {"Zr60Cu40": {"bulk": 0}}
    assert "nothing to learn from: 3, 4." in caplog.text


def test_placeholders_never_become_diameters(caplog):
    found = read("composition,Dmax,GFA,Ref\nCu60Zr40,2,BMG,[1]\nZr70Cu30,0.15,Ribbon,\nZr90Cu10,0,None,\n")
    assert found == {
        "Cu60Zr40": {"glass": 1, "bulk": 1, "dmax_mm": 2, "source": "[1]"},
        "Zr70Cu30": {"glass": 1, "bulk": 0},
        "Zr90Cu10": {"glass": 0, "bulk": 0},
    }
    assert "placeholder, and left out: 3, 4." in caplog.text
    assert read("formula,gfa\nZr70Cu30,1\n") == {"Zr70Cu30": {"glass": 1}}


def test_a_shape_or_a_grade_is_no_class(caplog):
    found = read("Alloy,Type,Class,tg_k\nZr60Cu40,ribbon,C,670\n")
    assert found == {"Zr60Cu40": {"glass": 1, "tg_k": 670}}
    assert "not used: Class." in caplog.text


def test_only_a_narrow_bracket_stands_in_for_a_value(caplog):
    found = read("Alloy,Dmax\nZr60Cu40,2-4\nZr70Cu30,1-20\nZr80Cu20,>5\nCu60Zr40,2\nCu60Zr40,<3\n")
    assert {formula: row.get("dmax_mm") for formula, row in found.items()} == {
        "Zr60Cu40": pytest.approx(8**0.5),
        "Zr70Cu30": None,
        "Zr80Cu20": None,
        "Cu60Zr40": 2,
    }
    assert all(row["bulk"] == 1 for row in found.values())
    assert "only if they are imported: 3, 4." in caplog.text


def test_what_is_not_used_is_named(caplog):
    read("Alloy,D (mm),Tg (K),Tx peak\nZr60Cu40,2,670,730\nZr70Cu30,,150,\n")
    for words in ("declares them: Tx peak.", "call the column Dmax): 2.", "used as they stand: 3."):
        assert words in caplog.text


def test_oxides_by_weight():
    ((formula, row),) = read("SiO2 (wt%),Na2O (wt%),Tg (°C)\n69.343,30.657,470\n", OXIDE).items()
    assert OXIDE.parse(formula).same_as(OXIDE.parse("70SiO2-30Na2O")) and row["tg_k"] == 743.15


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Alloy,bulk,Tg\nZr60Cu40,1,400\n", r"no unit\. Put \(K\) or \(°C\) in the header\.$"),
        ("Alloy,D (mm)\nZr60Cu40,2\n", "(?s)no result that a literature can use.*call the column Dmax"),
        ("Alloy,Dmax\n", "no result that a literature can use"),
        ("Alloy,Colour\nZr60Cu40,grey\n", "(?s)no result that a literature can use.*not used: Colour"),
        ("Alloy,bulk\nZr60Cu40,2\nZr60Cu30,1\n,0\n", "(?s)Row 2.*'2' is not.*Row 3.*90.*Row 4.*no formula"),
        ("formula,glass\nZr60Cu40,1\nZr70Cu30,0\nZr80Cu20,-1\n", "Row 4.*'-1' is not"),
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
