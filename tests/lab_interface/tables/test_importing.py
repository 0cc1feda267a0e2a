import json

import pandas as pd
import pytest
from click.testing import CliRunner

from db.rounds import Proposal
from glasschem.errors import GlassloopError
from glassloop import Campaign
from glassloop.cli.main import main
from lab_interface.tables.exporting import export_bytes
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from lab_interface.tables.sheets import Upload
from tests.lab_interface.tables.books import LAB_BOOK, as_csv, lab_book, logged, results, text

BOOK = lab_book()


def counts(campaign, rows):
    report = import_table(campaign, text(rows) if isinstance(rows, str) else as_csv(rows))
    return report.added, report.updated, report.already_known


def with_cell(rows, row, column, value):
    rows = [list(cells) for cells in rows]
    rows[row][rows[0].index(column)] = value
    return rows


def test_the_lab_book_is_imported_as_it_is_written(campaign):
    import_table(campaign, LAB_BOOK)
    first, *_, last = found = results(campaign)
    assert [row["structure"] or "" for row in found] == [row[4] for row in BOOK[1:]]
    assert (first["diameter_mm"], first["tl_k"], first["date"], first["notes"]) == (
        3,
        1163,
        "2026-03-14",
        "shiny surface",
    )
    assert (last["dmax_low_mm"], last["dmax_high_mm"], last["process"]) == (5, None, None)


def test_all_errors_are_reported_by_row_and_nothing_is_imported(campaign):
    rows = with_cell(with_cell(BOOK, 1, "tg_k", "hot"), 1, "structure", "shiny")
    rows = with_cell(with_cell(rows, 4, "formula", "Cu50Zr50"), 5, "formula", "Zr55Cu30Al10")
    rows = with_cell(with_cell(rows, 6, "diameter_mm", "-2"), 8, "tx_k", "600")
    with pytest.raises(GlassloopError) as refusal:
        import_table(campaign, as_csv([["A title"], *rows]))
    expected = [
        (3, "shiny"),
        (3, "hot"),
        (6, "A-02 is"),
        (7, "add up to 95"),
        (8, "-2 mm"),
        (10, "--confirm"),
    ]
    problems = refusal.value.problems
    assert [problem.row for problem in problems] == [row for row, _ in expected]
    assert all(words in problem.message for problem, (_, words) in zip(problems, expected, strict=True))
    assert logged(campaign) == []


def test_implausible_values_are_recorded_only_once_confirmed(campaign):
    cold = text("formula,tg_k\nCu50Zr50,40\n")
    with pytest.raises(GlassloopError, match=r"40 K.*--confirm"):
        import_table(campaign, cold)
    assert import_table(campaign, cold, TableOptions(confirm=True)).added == 1
    assert import_table(campaign, cold).already_known == 1


def test_an_id_that_is_bound_to_another_alloy_is_refused(campaign):
    import_table(campaign, LAB_BOOK)
    with pytest.raises(GlassloopError, match="A-01 is Zr55Cu30Al10Ni5, not Cu50Zr50"):
        import_table(campaign, text("sample,formula,tg_k\nA-01,Cu50Zr50,670\n"))


def test_a_known_sample_and_one_result_are_enough(campaign):
    with campaign.log() as log:
        proposal = Proposal("Cu50Zr50", "cast", 2.0, (), "a test", {})
        (sample,) = log.add_round(
            revision=0, settings="", seed=0, versions={}, summary={}, proposals=[proposal]
        )
    assert counts(campaign, f"sample,dmax_mm\n{sample},2\n") == (1, 0, 0)
    with pytest.raises(GlassloopError, match="no sample or specimen 'Q-9'"):
        counts(campaign, "sample,dmax_mm\nQ-9,2\n")


def test_unknown_columns_and_rows_without_a_result_are_listed(campaign):
    report = import_table(campaign, text("formula,structure,Hardness\nCu50Zr50,AM,510\nCu60Zr40,,\n"))
    assert (report.unknown_columns, report.skipped_rows) == (["Hardness"], [3])
    assert "no rod diameter" in str(report)
    assert logged(campaign)[0].extras == {"Hardness": "510"}


def test_a_book_that_has_grown_adds_its_new_rows_and_keeps_replicates(campaign):
    assert counts(campaign, BOOK[:5]) == (4, 0, 0)
    assert counts(campaign, [*BOOK, BOOK[2]]) == (5, 0, 4)
    assert counts(campaign, [BOOK[0], BOOK[2], *BOOK[:0:-1]]) == (0, 0, 9)


def test_cells_that_are_filled_in_later_do_not_double_the_cast(campaign):
    counts(campaign, with_cell(BOOK, 2, "structure", ""))
    assert counts(campaign, BOOK) == (0, 1, 7)
    later = with_cell(with_cell(BOOK, 2, "tg_k", "684"), 1, "notes", "very shiny")
    assert counts(campaign, later) == (0, 2, 6)
    assert counts(campaign, later) == (0, 0, 8)
    first, second, *others = results(campaign)
    assert (first["notes"], second["structure"], second["tg_k"], len(others)) == (
        "very shiny",
        "amorphous",
        684,
        6,
    )


def test_an_undated_book_is_known_by_its_name_when_all_its_rows_are_filled_in(campaign):
    header = "sample,formula,diameter_mm,structure\n"
    counts(campaign, header + "A,Cu50Zr50,2,\nB,Cu60Zr40,2,\n")
    assert counts(campaign, header + "A,Cu50Zr50,2,AM\nB,Cu60Zr40,2,CR\n") == (0, 2, 0)


def test_a_second_rod_can_be_entered_after_the_first_was_filled_in(campaign):
    header, waiting, done = (
        "sample,formula,diameter_mm,structure,date\n",
        "A,Cu50Zr50,2,,2026-03-14\n",
        "A,Cu50Zr50,2,AM,2026-03-14\n",
    )
    for rows in (waiting, done, done + waiting):
        counts(campaign, header + rows)
    assert [row["structure"] for row in results(campaign)] == ["amorphous", None]


def test_a_value_that_is_filled_in_later_is_queried_too(campaign):
    counts(campaign, BOOK)
    with pytest.raises(GlassloopError, match=r"Row 3: Tg is 40 K"):
        counts(campaign, with_cell(BOOK, 2, "tg_k", "40"))


@pytest.mark.parametrize("column", ["operator", "notes", "tx_k"])
def test_adding_or_deleting_a_column_makes_no_row_new(column, campaign):
    index = BOOK[0].index(column)
    without = [row[:index] + row[index + 1 :] for row in BOOK]
    counts(campaign, without)
    assert counts(campaign, BOOK)[0] == 0
    assert counts(campaign, without) == (0, 0, 8)
    assert [bool(row[column]) for row in results(campaign)] == [bool(row[index]) for row in BOOK[1:]]


def test_unknown_columns_are_the_same_however_they_are_written_or_sorted(campaign):
    counts(
        campaign,
        "#,formula,tg_k,Trg,Sent\n1,Cu50Zr50,670,0.55833333,2026-03-14\n2,Cu60Zr40,740,0.6166667,2026-03-15\n",
    )
    assert counts(
        campaign, "#;formula;tg_k;Trg;Sent\n1;Cu60Zr40;740;0,62;15.03.2026\n2;Cu50Zr50;670;0,56;14.03.2026\n"
    ) == (0, 0, 2)
    assert counts(campaign, "formula,tg_k,Hv\nCu50Zr50,670,510\n") == (0, 1, 0)
    assert logged(campaign)[0].extras.keys() == {"#", "Trg", "Sent", "Hv"}


def test_ids_that_lost_their_zeros_in_a_spreadsheet_are_the_same_samples(campaign):
    counts(campaign, "sample,formula,tg_k\n007,Cu50Zr50,670\n")
    assert counts(campaign, "sample,formula,tg_k\n7,Cu50Zr50,670\n") == (0, 0, 1)


def test_the_python_names(campaign, new_campaign, tmp_path):
    ours = Campaign(campaign)
    ours.import_table(str(LAB_BOOK))
    assert ours.import_table(pd.DataFrame({"formula": ["Cu64Zr36"] * 2, "dmax_mm": [2, 2.0]})).added == 2
    assert ours.import_table(pd.DataFrame({"sample": ["a-01"], "dmax_mm": [">5"]})).added == 1
    table = ours.results()
    ours.export(tmp_path / "export.csv")
    table.to_csv(tmp_path / "results.csv")
    for source in (table, table[BOOK[0]], tmp_path / "export.csv", tmp_path / "results.csv"):
        other = new_campaign()
        assert (ours.import_table(source).added, Campaign(other).import_table(source).added) == (0, 11)
        assert results(other) == results(campaign)


def test_the_commands(campaign, tmp_path):
    def run(*words):
        return CliRunner().invoke(main, ["-C", str(campaign.folder), *map(str, words)])

    preview = run("import", LAB_BOOK, "--dry-run")
    assert "would add 8 rows" in preview.stdout and "Dmax >5 mm" in preview.stdout
    assert logged(campaign) == []
    assert json.loads(run("import", LAB_BOOK, "--json").stdout)["added"] == 8
    bare = tmp_path / "bare.csv"
    bare.write_text("Alloy,Tg\nCu50Zr50,400\n", encoding="utf-8")
    refused = run("import", bare)
    assert refused.exit_code == 1 and "--temperature-unit" in refused.stderr
    assert "added 1 row." in run("import", bare, "--temperature-unit", "c").stdout
    assert "9 rows" in run("export", tmp_path / "out.csv").stdout
    assert "Cannot read" in run("import", tmp_path / "missing.csv").stderr


def test_a_confirmed_row_is_not_queried_again_in_a_copy(campaign, new_campaign):
    table = text("sample,formula,tg_k\nA,Cu50Zr50,40\nB,Ti6Al4V,700\nC,Cu60Zr40,740\n")
    import_table(campaign, table, TableOptions(confirm=True))
    import_table(copy := new_campaign(), Upload("export.csv", export_bytes(campaign)))
    assert [row["confirmed"] for row in results(copy)] == [True, True, False]


@pytest.mark.parametrize(
    ("system", "formula", "cause"),
    [
        ("alloy", "Zr412Ti13.8Cu12.5Ni10Be22.5", "adds up to 470.8"),
        ("alloy", "Mg6Cu25Y10", "adds up to 41"),
        ("alloy", "Mg6Cu25Y10 wt%", "adds up to 41"),
        ("alloy", "Ti6Al4V", "name by weight"),
        ("oxide", "7SiO2-15B2O3-15Na2O", "adds up to 37"),
    ],
)
def test_a_slip_in_a_formula_is_queried_by_its_row(system, formula, cause, new_campaign):
    with pytest.raises(GlassloopError, match=f"Row 2: .*{cause}.*--confirm"):
        import_table(new_campaign(system), text(f"formula,tg_k\n{formula},700\n"))


@pytest.mark.parametrize("header", ["Method", "Casting method"])
def test_the_way_of_casting_is_kept(header, campaign, new_campaign):
    rods = "Cu50Zr50,Suction casting,2,AM\nCu60Zr40,tilt,3,CR\nCu64Zr36,ribbon,,AM\n"
    counts(campaign, f"Alloy,{header},Diameter,XRD\n{rods}")
    import_table(copy := new_campaign(), Upload("export.csv", export_bytes(campaign)))
    for one in (campaign, copy):
        found = [(row["process"], row["casting_method"]) for row in results(one)]
        assert found == [("cast", "suction"), ("cast", "tilt"), ("melt_spin", None)]
