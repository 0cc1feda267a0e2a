import pytest

from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY, OXIDE
from lab_interface.tables.reading import read_formulas, read_grid, read_results
from tests.lab_interface.tables.books import LAB_BOOK, as_xlsx, text

TWO = ["(Cu50Zr50)92Al8", "Zr52,5 Cu47,5"]


@pytest.mark.parametrize("system", [ALLOY, None])
@pytest.mark.parametrize(
    "content",
    [
        "{}\n\n# later\n{}\n",
        "formula\n{}\n{}",
        "Candidates for May\n\nNo;Alloy;Tg\n1;{};400\n2;{};\n",
        'note,formula\nfirst,{}\nsecond,"{}"\n',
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


def test_known_results_are_read_as_a_log_would_give_them():
    table = read_results(LAB_BOOK, ALLOY)
    assert (len(table), table["dmax_low_mm"].max(), table["failed"].any()) == (8, 5, False)


def test_any_table_is_read_under_its_own_headers():
    rows = [["Sites"], ["site", "energy", "group"], ["Nb1", "-1,125", "1"], [], ["Si2", "", "2"]]
    for source in (text("\n".join(";".join(row) for row in rows)), as_xlsx(rows)):
        assert read_grid(source).fillna(0).to_dict("list") == {
            "site": ["Nb1", "Si2"],
            "energy": [-1.125, 0],
            "group": [1, 2],
        }
