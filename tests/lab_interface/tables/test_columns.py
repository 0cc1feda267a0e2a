import pytest

from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY, OXIDE
from tests.lab_interface.tables.books import as_xlsx, entries, lab_book, saved, workbook


def one(text, system=ALLOY, **options):
    (entry,) = entries(text, system, **options)
    return entry


@pytest.mark.parametrize(
    "header",
    [
        "Tg (°C)",
        "Tg [ºC]",
        "Tg/℃",
        "tg_c",
        "TG degC",
        "Tg°C",
        '"Tg\n(°C)"',
        "$T_g$ (°C)",
        "Tg onset (°C)",
        "DSC Tg (C)",
    ],
)
def test_headers_of_a_temperature(header):
    assert one(f"Alloy,{header}\nCu50Zr50,400\n").tg_k == 673.15


def test_an_option_never_overrules_a_header():
    assert one("formula,Tg (K)\nCu50Zr50,670\n", temperature_unit="C").tg_k == 670
    assert one("formula (at%),Tg (K)\nCu50Zr50,670\n", amounts="wt").formula == "Cu50Zr50"


def test_headers_that_only_look_like_known_ones_are_kept():
    entry = one(
        "formula,tg_k,Tg/Tl,Tx-Tg (K),Tg (error),Type,Size,H\nCu50Zr50,670,0.55,50,2,binary,large,5.1\n"
    )
    assert entry.tg_k == 670
    assert list(entry.extras) == ["Tg/Tl", "Tx-Tg (K)", "Tg (error)", "Type", "Size", "H"]


@pytest.mark.parametrize("header", ["Diameter (kg)", "tg_k (°C)"])
def test_a_result_in_a_unit_that_does_not_fit_is_not_passed_over(header):
    with pytest.raises(GlassloopError, match="not in a unit that fits"):
        entries(f"formula,structure,{header}\nCu50Zr50,AM,3\n")


def test_two_columns_for_one_field_must_agree():
    assert one("formula,Tg (K),Tg (°C)\nCu50Zr50,673,400\n").tg_k == 673
    with pytest.raises(GlassloopError, match="disagrees"):
        entries("formula,Tg (K),Tg (°C)\nCu50Zr50,673,450\n")


def test_predictions_in_a_batch_never_pass_for_measurements():
    entry = one(
        "sample,mould_mm,p_bulk,dmax_mm,tg_k,tg_low_k,structure,Measured Tx (K)\n"
        "R1-01,3,0.9,7,680,650,CR,750\n"
    )
    assert (entry.diameter_mm, entry.structure, entry.tx_k) == (3, "crystalline", 750)
    assert (entry.dmax_mm, entry.tg_k) == (None, None)


@pytest.mark.parametrize(
    ("text", "sample", "formula"),
    [
        ("Alloy,Composition,tg_k\nVit 105,Cu50Zr50,670", "Vit 105", "Cu50Zr50"),
        ("Alloy,tg_k\nR1-01,670", "R1-01", None),
        ("Sample,tg_k\nCu50Zr50,670", "Cu50Zr50", "Cu50Zr50"),
        ("Sample,tg_k\nB1C2,670", "B1C2", None),
        ("No,Zr,Cu,Tl (K)\n1,50,50,1200", None, "Cu50Zr50"),
        ("x_Zr,x_Cu,tg_k\n0.6,0.4,670", None, "Zr60Cu40"),
        ("Zr at.%,Cu at.%,Tm at.%,Ni at.%,tg_k\nbal.,30,5,0,670", None, "Zr65Cu30Tm5"),
        ("formula,unit,tg_k\nCu50Zr50,wt%,670", None, "Cu58.942Zr41.058"),
        ("formula   tg_k\nCu50Zr50  670", None, "Cu50Zr50"),
        ("| formula | tg_k |\n|---|---|\n| Cu50Zr50 | 670 |", None, "Cu50Zr50"),
    ],
)
def test_ways_to_name_the_alloy(text, sample, formula):
    entry = one(text)
    assert (entry.sample, entry.formula) == (sample, formula)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Zirc,Cu,Al,tg_k\n60,30,10,670\n", "Cu, Al add up to 40"),
        ("Zr,Cu,Pu,tg_k\n60,39.5,0.5,670\n", "Pu"),
        ("Zr (wt%),Cu (at%),tg_k\n60,40,670\n", "mix wt% and at%"),
        ("formula,hardness\nCu50Zr50,500\n", "no column for a result"),
        ("tg_k;tx_k\n670;720\n", "no column for the alloy"),
        ("formula,tg_k\nCu50Zr50,670,5\n", "3 cells, but the header has 2"),
        ("formula tg_k tx_k\nCu50Zr50 720\n", "Spaces cannot show"),
        ('formula,tg_k,notes\nCu50Zr50,670,"oops\nCu60Zr40,700,\n', "Row 2.*quotation mark"),
        ("formula,tg_k,tx_k\nCu50Zr50,670,720\nCu60Zr40,7", "cut short"),
        ("formula,structure\nCu50Zr50,amorphous?\n", "not one of amorphous, partial"),
        ("formula,tg_k\nCu50Zr50,\n", "no result"),
        ("formula,tg_k\nCu50Zr50,670\n,680\n", "Row 3.*no alloy"),
        ("", "empty"),
    ],
)
def test_refusals_name_their_cause(text, words):
    with pytest.raises(GlassloopError, match=words):
        entries(text)


def test_melts_and_mishaps():
    melt, rod = entries(
        "Sample,Alloy,Process,Mass loss (%),Diameter,Result\n"
        "A,Cu50Zr50,arc melting,0.2,,\nA,,cast,,5,did not fill\n"
    )
    assert (melt.kind, melt.melt_method, melt.mass_loss_percent) == ("melt", "arc", 0.2)
    assert (rod.outcome, rod.structure) == ("not_filled", None)


@pytest.mark.parametrize(
    "text",
    [
        "Glass,Outcome,Tg (°C)\n70SiO2-15B2O3-15Na2O,glass,570\n",
        "SiO₂ (mol%);B₂O₃ (mol%);Na₂O (mol%);CaO (mol%);Result;Tg (K)\n70;15;15;;Glass;843,15\n",
        "sio2 wt%,b2o3 wt%,na2o wt%,structure,tg_k\n68.057,16.899,15.044,amorphous,843.15\n",
    ],
)
def test_oxide_tables(text):
    entry = one(text, OXIDE)
    assert OXIDE.parse(entry.formula).same_as(OXIDE.parse("70SiO2-15B2O3-15Na2O"))
    assert (entry.process, entry.structure, entry.tg_k) == ("quench", "amorphous", 843.15)


def test_a_column_called_glass_holds_names_or_answers():
    def read(*cells):
        rows = "".join(f"{cell},70,30,740\n" for cell in cells)
        return [entry.sample or entry.structure for entry in entries(f"Glass,SiO2,Na2O,tg_k\n{rows}", OXIDE)]

    assert (read(0, 1, 2), read("N")) == (["0", "1", "2"], ["N"])
    assert read("yes", "no") == read("1.0", "0.0") == ["amorphous", "crystalline"]


def test_a_unit_may_stand_both_in_a_header_and_below_it():
    entry = one("SiO2 (mol%),Na2O,Time (h),Tg\nmol%,mol%,h,[°C]\n70,30,2,470\n", OXIDE)
    assert (entry.formula, entry.hold_time_min, entry.tg_k) == ("70SiO2-30Na2O", 120, 743.15)


def test_quenches():
    clouded, crystal = entries(
        "Glass,SiO2,Na2O,Temperature (°C),Time (h),Crucible,Outcome\n"
        "G1,85,15,1500,2,Pt,phase-separated\nG2,50,50,1200,0.5,Pt,crystallised\n",
        OXIDE,
    )
    assert (clouded.sample, clouded.melt_temperature_k, clouded.hold_time_min) == ("G1", 1773.15, 120)
    assert (clouded.crucible, clouded.structure, crystal.structure) == (
        "Pt",
        "phase_separated",
        "crystalline",
    )


def test_the_one_sheet_with_a_table_is_found_and_several_are_asked_about():
    book = lab_book()
    assert len(entries(saved(workbook(About=[["Read me"]], Casts=book), "book.xlsx"))) == 8
    two = saved(workbook(Spring=book, Summer=book[:3]), "book.xlsx")
    with pytest.raises(GlassloopError, match=r"'Spring', 'Summer'.*--sheet"):
        entries(two)
    assert len(entries(two, sheet="summer")) == 2


def test_merged_cells_name_each_of_their_rows_but_do_not_repeat_a_result():
    book = workbook(Casts=[["Alloy", "Tg (K)", "Diameter"], ["Cu50Zr50", "670", "2"], ["", "", "3"]])
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("B2:B3")
    found = entries(saved(book, "book.xlsx"))
    assert [(entry.formula, entry.tg_k) for entry in found] == [("Cu50Zr50", 670), ("Cu50Zr50", None)]


def test_a_spreadsheet_error_is_not_taken_for_an_empty_cell():
    with pytest.raises(GlassloopError, match="#REF!"):
        entries(as_xlsx([["formula", "tg_k", "tx_k"], ["Cu50Zr50", "#REF!", "720"]]))
