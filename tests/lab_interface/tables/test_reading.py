import pytest

from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY, OXIDE
from lab_interface.tables.reading import read_formulas, read_grid
from tests.lab_interface.tables.books import as_xlsx, text

TWO = ["(Cu50Zr50)92Al8", "Zr52,5 Cu47,5"]


@pytest.mark.parametrize("system", [ALLOY, None])
@pytest.mark.parametrize(
    "content",
    [
        "{}\n\n# later\n{}\n",
        "formula\n{}\n{}",
        "Candidates for May\n\nNo;Alloy;Tg\n1;{};400\n2;{};\n",
        'note,formula\nfirst,{}\nsecond,"{}"\n',
        "A-1;{}\nA-2;{}\n",
        "{}\tfirst\n{}\tsecond\n",
    ],
)
def test_formulas_come_as_written_with_or_without_a_header(content, system):
    assert read_formulas(text(content.format(*TWO)), system) == TWO


@pytest.mark.parametrize("system", [OXIDE, None])
@pytest.mark.parametrize("content", ["SiO2,Na2O\n70,30\n", "glass\n70SiO2-30Na2O\n", "70SiO2-30Na2O"])
def test_oxide_formulas(content, system):
    assert read_formulas(text(content), system) == ["70SiO2-30Na2O"]


@pytest.mark.parametrize("header", ["", "Alloy\n"])
def test_a_bad_formula_is_never_dropped_from_a_list(header):
    with pytest.raises(GlassloopError, match=r"(?s)2 problems.*add up to 95.*Xx"):
        read_formulas(text(f"{header}Zr55Cu30Al10\nCu50Zr50\nXx50Zr50\n"), ALLOY)
    with pytest.raises(GlassloopError, match="no formulas"):
        read_formulas(text(header), ALLOY)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        *[(f"Zr60Cu40{gap}Cu50Ti50\n", "several formulas") for gap in (",", ", ", " ", "\t", ";")],
        ("Name\nCu50Zr50\nZr55Cu30Al10\n", "Row 3: it has no formula"),
    ],
)
def test_no_formula_is_merged_with_another_or_lost(content, words):
    with pytest.raises(GlassloopError, match=words):
        read_formulas(text(content), ALLOY)


def test_a_list_is_offered_no_option_that_its_command_lacks():
    with pytest.raises(GlassloopError, match=r"Put \(wt%\) or \(at%\) in the header\.$"):
        read_formulas(text("Candidates in wt%\nformula\nCu50Zr50\n"), ALLOY)


def test_any_table_is_read_under_its_own_headers():
    rows = [["Sites"], ["site", "energy", "group"], ["Nb1", "-1,125", "1"], [], ["Si2", "", "2"]]
    for source in (text("\n".join(";".join(row) for row in rows)), as_xlsx(rows)):
        assert read_grid(source).fillna(0).to_dict("list") == {
            "site": ["Nb1", "Si2"],
            "energy": [-1.125, 0],
            "group": [1, 2],
        }
