"""Tables as papers and labs lay them out. Each gives the same values as a book and as a literature."""

import pandas as pd
import pytest
from click.testing import CliRunner
from openpyxl.styles import Font

import glassloop
from agent.space.ranges import Range
from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY, OXIDE
from glassloop import Campaign
from glassloop.cli.main import main
from lab_interface.literature.reading import read_published
from lab_interface.tables.options import TableOptions
from tests.db.logs import DATA
from tests.declaring import campaign_with, imported, settle
from tests.lab_interface.tables.books import as_csv, entries, saved, text, workbook

CASES = DATA / "cases" / "tables"
MAGNETS = (CASES / "settings.toml").read_text(encoding="utf-8")
ANNEAL = MAGNETS + 'also_called = ["TA"]\n[conditions.anneal_time]\nunit = "s"\nalso_called = ["tA"]\n'
LEAD_GLASS = "70.96SiO2-15.28PbO-13.76Na2O"


def both_ways(source, column="tg_k", system=OXIDE, **options):
    """Each row's composition and its value in a column, which must be the same both ways."""
    source = text(source) if isinstance(source, str) else source
    book = [(system.parse(one.formula), one.filled.get(column)) for one in entries(source, system, **options)]
    reports = read_published(source, system, TableOptions(**options)).reports
    assert [value for _, value in book] == pytest.approx(reports[column].tolist())
    assert all(system.parse(a).same_as(b) for a, (b, _) in zip(reports["formula"], book, strict=True))
    return book


def first_is(found, formula):
    return found[0][0].same_as(OXIDE.parse(formula))


def refused_both_ways(source, words, system=OXIDE):
    source = text(source) if isinstance(source, str) else source
    for read in (entries, read_published):
        with pytest.raises(GlassloopError, match=words):
            read(source, system)


@pytest.mark.parametrize(
    "source",
    [
        CASES / "a-wt-in-corner.csv",
        CASES / "i-two-row-header.xlsx",
        "Glass (wt%),SiO 2,Na 2 O,PbO*,Tg (°C)\nL1,50,10,40,432\n",
        "Glass,Batch (wt%),,,Batch (mol%),,,Tg (°C)\n,SiO2,Na2O,PbO,SiO2,Na2O,PbO,\n"
        "L1,50,10,40,70.96,13.76,15.28,432\n",
        "wt.%,SiO2,Na2O,PbO,Tg (°C)\nL1,50,10,40,432\n",
        "Glass,SiO2,Na2O,PbO,Total (wt%),Tg (°C)\nL1,50,10,40,100,432\n",
        "Table 2\nGlass;Composition, wt%;;;Tg\n;SiO2;Na2O;PbO;(°C)\nL1;50;10;40;432\n",
        "Glass,Oxides (wt%),,,Temperatures (°C),\n,SiO2,Na2O,PbO,Tg,Tl\nL1,50,10,40,432,900\n",
        "Oxide (wt%),L1,L2\nSiO2,50,55\nNa2O,10,15\nPbO,40,30\nTotal,100,100\nTg (°C),432,441\n",
        "Lead glasses\n\n;;L1\nSiO2;wt%;50\nNa2O;wt%;10\nPbO;wt%;40\nTg;°C;432\n",
        "SiO2 (wt%)\t50\nNa2O (wt%)\t10\nPbO (wt%)\t40\nTg (°C)\t432\n",
    ],
)
def test_wt_percent_is_read_wherever_the_headers_state_it(source):
    found = both_ways(source)
    assert first_is(found, LEAD_GLASS) and found[0][1] == 705.15


ROWS = [["Glass", "SiO2", "Na2O", "PbO", "Tg (°C)"], ["L1", "50", "10", "40", "432"]]


@pytest.mark.parametrize(
    "source",
    [
        *(saved(workbook(**{name: ROWS}), "book.xlsx") for name in ("wt%", "Batch wt", "Weight percent")),
        as_csv(ROWS, name="glasses-wt%.csv"),
        as_csv([[*ROWS[0], "LOI (wt%)"], [*ROWS[1], "0.2"]]),
        as_csv([[*ROWS[0], "Total"], [*ROWS[1], "100 wt%"]]),
        as_csv([[*ROWS[0], "Notes"], [*ROWS[1], "amounts by weight"]]),
        as_csv([*ROWS, ["Note:", "in wt%"]]),
        as_csv([*ROWS, ["[1] In wt%, from a thesis (2001)."]]),
        "Oxide,L1 (wt%)\nSiO2,50\nNa2O,10\nPbO,40\nTg (°C),432\n",
        "Oxide,L1\nComposition in mass fractions\nSiO2,.5\nNa2O,.1\nPbO,.4\nTg (°C),432\n",
    ],
)
def test_wt_percent_anywhere_else_is_asked_about(source):
    refused_both_ways(source, "speaks of wt%.*--amounts")
    assert first_is(both_ways(source, amounts="wt"), LEAD_GLASS)
    assert first_is(both_ways(source, amounts="mol"), "50SiO2-40PbO-10Na2O")


def test_a_table_with_a_column_for_each_glass_keeps_their_names_and_says_how_it_counts():
    table = "Oxide,G1,G2\nSiO2,70,{}\nNa2O,30,25\nDensity (g/cm3),2.46,2.43\n"
    assert len(entries("Oxide,G1,G2\nSiO2,70,75\nNa2O,30,25\nResult,glass,glass\n", OXIDE)) == 2
    assert [one.sample for one in entries(table.format(75), OXIDE)] == ["G1", "G2"]
    with pytest.raises(GlassloopError, match=r"(?s)columns are counted as rows.*Row 3.*add up to 90"):
        entries(table.format(65), OXIDE)


@pytest.mark.parametrize("iron", ["FeOT", "FeO*", "FeO(T)", "FeO tot", "TFeO", "FeOt (mol%)"])
def test_total_iron_is_part_of_the_composition(iron):
    found = both_ways(f"SiO2,Na2O,{iron},Tg (K)\n74.5,25,0.5,750\n")
    assert first_is(found, "74.5SiO2-25Na2O-0.5FeO")


@pytest.mark.parametrize(
    ("system", "header", "base"),
    [
        (OXIDE, "SiO2,Na2O,Er2O3 (excess mol%)", "75,25"),
        (OXIDE, "SiO2,Na2O,+Er2O3", "75,25"),
        (OXIDE, "SiO2,Na2O,Er3+ (mol%)", "75,25"),
        (OXIDE, "SiO2,Na2O,Er2O3 doping", "75,25"),
        (OXIDE, "SiO2,Na2O,Extra Na2O (mol%)", "75,25"),
        (OXIDE, "Base glass,formula,Er2O3 (mol%)", "NS,75SiO2-25Na2O"),
        (ALLOY, "Sample,formula,Y (at%)", ",Cu50Zr50"),
    ],
)
def test_an_addition_is_never_left_out_of_the_composition(system, header, base):
    table = f"{header},Tg (K)\n{base},0,750\n{base},2,760\n"
    with pytest.raises(GlassloopError, match=r"Row 3: .* gives \w+, which the composition would lack"):
        entries(table, system)
    reading = read_published(text(table), system)
    assert reading.reports["tg_k"].tolist() == [750] and "Left out: Row 3" in reading.notes[0]


def test_an_analysis_or_an_impurity_beside_the_composition_is_only_kept():
    table = "formula,SiO2 (EPMA),Al2O3 (EPMA),H2O (wt%),Na2O/SiO2,Tg (K)\n75SiO2-25Na2O,74,0.4,0.1,0.33,750\n"
    assert first_is(both_ways(table), "75SiO2-25Na2O")
    assert both_ways("formula,O (wt%),V (%),Tg (K)\nCu50Zr50,0.05,12,670\n", system=ALLOY)[0][1] == 670


def test_what_an_analysis_did_not_detect_is_none_and_its_own_total_may_fall_short():
    found = both_ways(CASES / "o-below-detection.csv")
    assert [(len(glass.components), tg_k) for glass, tg_k in found] == [(3, 823), (4, 822), (3, 829)]
    table = "SiO2,Na2O,K2O,Total,Tg (K)\n73.5,24.5,tr.,{},750\n"
    assert first_is(both_ways(table.format(98)), "75SiO2-25Na2O")
    refused_both_ways(table.format(100), "add up to 98")


@pytest.mark.parametrize(
    ("source", "column", "values"),
    [
        (CASES / "c-cte-per-kelvin.csv", "cte_ppm_k", [9.2, 10.4]),
        ("formula,α (10⁻⁷/K)\n75SiO2-25Na2O,95\n70SiO2-30Na2O,1.04E-05\n", "cte_ppm_k", [9.5, 10.4]),
        (CASES / "k-symbols.csv", "young_gpa", [71, 69]),
        (CASES / "k-symbols.csv", "softening_point_k", [990, 955]),
        ("formula,nd,HV\n75SiO2-25Na2O,1.498,500\n", "refractive_index", [1.498]),
        ("formula,nd,HV\n75SiO2-25Na2O,1.498,500\n", "hardness_gpa", [4.903325]),
        (CASES / "m-lower-case.csv", "tg_k", [823, 804]),
        ("formula,Tg (°C)\n75SiO2-25Na2O,468*\n70SiO2-30Na2O,455 [12]\n", "tg_k", [741.15, 728.15]),
        ("formula,Tg (K)\n75SiO2-25Na2O,741ᶜ\n", "tg_k", [741]),
        ("SiO2,Na2O,Tg (K),Notes\n75,25,741,fined with 0.5 wt% Sb2O3\n", "tg_k", [741]),
    ],
)
def test_usual_headers_and_cells(source, column, values):
    assert [value for _, value in both_ways(source, column)] == pytest.approx(values)


def test_a_symbol_with_no_unit_is_not_taken_for_a_property():
    table = read_published(text("formula,Tg (K),E,H\n75SiO2-25Na2O,750,12,6\n"), OXIDE).table()
    assert table[["young_gpa", "hardness_gpa"]].isna().all(axis=None) and table["E"].tolist() == [12]


def test_a_table_says_which_system_it_is_of_in_any_case():
    assert glassloop.read_literature(CASES / "m-lower-case.csv")["formula"][0] == "74SiO2-16Na2O-10CaO"


def test_a_doi_is_the_reference_and_any_other_stands_in_where_there_is_none():
    table = glassloop.read_literature(CASES / "n-reference-doi.csv")
    assert table["source"].tolist() == ["10.0000/example.1", "10.0000/example.2"]
    both = text("Alloy,Dmax,Ref.,DOI link\nCu50Zr50,2,A thesis,\nCu60Zr40,1,A paper,10.0000/x\n")
    assert read_published(both, ALLOY).reports["source"].tolist() == ["A thesis", "10.0000/x"]


def test_one_impossible_liquidus_loses_only_its_row():
    table = glassloop.read_literature(CASES / "j-tl-zero.csv")
    assert table["liquidus_k"].tolist() == [1368.15, 1283.15]
    assert table.attrs["notes"][0].startswith("Left out: Row 2: liquidus_k")


def test_a_name_by_weight_is_not_learnt_as_a_formula():
    reading = read_published(text("Alloy,Tl (K)\nTi6Al4V,1928\nCu50Zr50,1220\n"), ALLOY)
    assert reading.reports["formula"].tolist() == ["Cu50Zr50"] and "name by weight" in reading.notes[0]


def literature_of(folder, source, settings=MAGNETS, **options):
    campaign = campaign_with(folder, settings)
    campaign.add_literature(source, **options)
    return campaign.literature(), "\n".join(campaign.sources()["notes"][0])


def test_a_declared_temperature_takes_the_unit_that_is_given_and_else_is_asked(tmp_path):
    table, _ = literature_of(tmp_path / "a", CASES / "b-anneal-no-unit.csv", temperature_unit="C")
    assert table["anneal_k"].tolist() == [593.15, 653.15]
    with pytest.raises(GlassloopError, match="'Anneal', the temperatures have no unit"):
        literature_of(tmp_path / "b", text("formula,Anneal,Hc\nFe80B20,320,4\n"))


@pytest.mark.parametrize(("unit", "anneal_k"), [("C", [593.15]), (None, [])])
def test_a_column_that_is_declared_later_is_held_to_the_same(tmp_path, unit, anneal_k):
    campaign = campaign_with(tmp_path, "")
    campaign.add_literature(text("formula,Anneal,Bs (T),Hc\nFe80B20,320,156,4\n"), temperature_unit=unit)
    settle(campaign, MAGNETS)
    table = campaign.literature().reindex(columns=["anneal_k", "saturation_t"])
    assert (table["anneal_k"].dropna().tolist(), table["saturation_t"].count()) == (anneal_k, 0)
    assert ("'Anneal' has no unit, so it is not used" in "".join(campaign.status().flags)) == (unit is None)


def test_a_word_or_an_impossible_value_in_a_declared_column_loses_only_its_row(tmp_path):
    table, notes = literature_of(tmp_path / "e", CASES / "e-as-cast.csv")
    assert table[["anneal_k", "coercivity_a_m"]].to_numpy().tolist() == [[653.15, 3], [823.15, 900]]
    assert "Row 2: in 'Anneal (°C)', 'as-cast'" in notes
    table, notes = literature_of(tmp_path / "f", CASES / "f-impossible.csv")
    assert table["saturation_t"].tolist() == [1.6, 1.58] and "Row 2: saturation is 156 T" in notes
    with pytest.raises(GlassloopError, match="Row 2: saturation is 156 T"):
        Campaign.open(tmp_path / "f").import_table(CASES / "f-impossible.csv")


def test_a_header_that_only_looks_like_tantalum_is_none(tmp_path):
    table, notes = literature_of(tmp_path / "undeclared", CASES / "h-TA-tA.csv")
    assert table["formula"].tolist() == ["Fe78B13Si9", "Fe80B14Si6"] and "declare them: TA, tA" in notes
    source = text("Fe,B,Ta,TA,tA,Bs (T)\n79,20,1,90,1,1.5\n")
    table, _ = literature_of(tmp_path / "declared", source, ANNEAL, temperature_unit="C")
    (entry,) = entries(source, Campaign.open(tmp_path / "declared")._workspace.system, temperature_unit="C")
    assert (entry.formula, entry.conditions) == ("Fe79B20Ta1", {"anneal_k": 363.15, "anneal_time_s": 1})
    assert table.loc[0, ["formula", "anneal_k", "anneal_time_s"]].tolist() == ["Fe79B20Ta1", 363.15, 1]


def test_tantalum_stays_tantalum_beside_a_condition_called_so(tmp_path):
    space = '[space]\nelements = ["Fe", "B", "Ta"]\nranges = { Ta = [3, 6], TA = [500, 700] }\n'
    campaign = campaign_with(tmp_path, '[properties.hc]\n[conditions.TA]\nunit = "K"\n' + space)
    settings = campaign._workspace.settings
    assert (settings.ranges, list(settings.settable)) == ({"Ta": Range(3, 6)}, ["ta_k"])
    (entry,) = imported(campaign, "Fe,B,Ta,TA (K),hc\n79,20,1,600,3\n").new.values()
    assert (entry.formula, entry.conditions) == ("Fe79B20Ta1", {"ta_k": 600})


def test_published_saturations_load_with_their_anneals(tmp_path, shared_data):
    settings = ANNEAL.replace('["Bs"]', '["magnetic saturation"]')
    table, _ = literature_of(
        tmp_path, shared_data / "alloys" / "fe-saturation.csv", settings, temperature_unit="K"
    )
    published = pd.read_csv(shared_data / "alloys" / "fe-saturation.csv").drop_duplicates().round(6)
    columns = ["anneal_k", "anneal_time_s", "saturation_t"]
    assert sorted(table[columns].to_numpy().tolist()) == sorted(published.iloc[:, -3:].to_numpy().tolist())


def test_a_row_that_is_struck_out_is_left_out_and_named(tmp_path):
    report = campaign_with(tmp_path, "").import_table(CASES / "g-struck-out.xlsx")
    assert [entry.sample for entry in report.new.values()] == ["A1", "A3"]
    table = glassloop.read_literature(CASES / "g-struck-out.xlsx")
    assert report.warnings == table.attrs["notes"] == ["Rows that are struck out, and so left out: 3."]


def test_a_hidden_row_is_read_and_a_struck_cell_is_not_and_both_are_named(tmp_path):
    book = workbook(
        Sheet1=[["Alloy", "Tg (K)", "Tx (K)"], ["Cu50Zr50", "670", "720"], ["Cu60Zr40", "730", "760"]]
    )
    book.active["B2"].font, book.active.row_dimensions[3].hidden = Font(strike=True), True
    book.save(tmp_path / "book.xlsx")
    report = campaign_with(tmp_path / "c", "").import_table(tmp_path / "book.xlsx")
    assert [(entry.tg_k, entry.tx_k) for entry in report.new.values()] == [(None, 720), (730, 760)]
    assert report.warnings == [
        "Rows with a cell that is struck out, which is taken for empty: 2.",
        "Rows that are hidden, and read all the same: 3.",
    ]


def test_a_ditto_mark_repeats_the_cell_above_it():
    rows = [["Sample", "Alloy", "Diameter", "XRD", "Date"], ["D1", "Cu50Zr50", "2", "AM", "2026-03-14"]]
    found = entries(as_csv([*rows, ['"', "〃", "3", "ditto", "do."], ['"', '"', '"', "CR", '"']]))
    assert [(one.sample, one.diameter_mm, one.structure, one.date) for one in found] == [
        ("D1", size, structure, "2026-03-14")
        for size, structure in ((2, "amorphous"), (3, "amorphous"), (3, "crystalline"))
    ]


@pytest.mark.parametrize("command", [["import"], ["literature", "add"]])
def test_a_broken_settings_file_is_named_by_what_goes_on_without_it(tmp_path, command):
    campaign = campaign_with(tmp_path, "")
    with campaign._workspace.settings_path.open("a", encoding="utf-8") as file:
        file.write('[properties.coercivity]\nunits = "A/m"\n')
    done = CliRunner().invoke(main, ["-C", str(tmp_path), *command, str(CASES / "l-broken-settings.csv")])
    assert done.exit_code == 0 and "There is no setting 'properties.coercivity.units'" in done.output
    with pytest.raises(GlassloopError, match=r"(?s)no column for a result.*coercivity\.units"):
        imported(campaign, "formula,Coercivity (A/m)\nFe80B20,3\n")
