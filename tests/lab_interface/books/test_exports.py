"""Tables that glassloop wrote, when they come back."""

import openpyxl
import pandas as pd
import pytest

from db.checking import check_log
from db.entries import Entry
from glasschem.errors import GlassloopError
from lab_interface.tables.exporting import export_bytes, export_table
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from lab_interface.tables.sheets import Upload
from tests.db.logs import add, propose
from tests.lab_interface.tables.books import LAB_BOOK, logged, results


def export(campaign, old=b"", new=b""):
    return Upload("export.csv", export_bytes(campaign).replace(old, new))


def test_an_export_that_is_mended_is_followed_and_can_be_put_back(campaign):
    import_table(campaign, LAB_BOOK)
    plain, mended = export(campaign), export(campaign, b",685,", b",688,")
    for table, tg_k in ((mended, 688), (plain, 685), (mended, 688)):
        assert (import_table(campaign, table).updated, results(campaign)[0]["tg_k"]) == (1, tg_k)
    assert (import_table(campaign, LAB_BOOK).updated, len(results(campaign))) == (0, 8)


def test_neither_an_old_export_nor_a_new_one_costs_a_correction(campaign):
    import_table(campaign, LAB_BOOK)
    old = export(campaign)
    with campaign.log() as log:
        log.correct(1, {"tg_k": 690}, "AB", "misread")
        log.void(2, "AB", "never cast")
        log.replace_composition("A-04", "Zr41Ti39Nb20", "AB", "EDX")
        log.rename("A-03", "Vial 3", "AB")
    before = results(campaign)
    for table in (old, export(campaign), LAB_BOOK, old, LAB_BOOK):
        import_table(campaign, table)
        assert results(campaign) == before


def cast_batch(campaign, *formulas, structure="amorphous"):
    with campaign.log() as log:
        *made, _ = propose(log, *formulas, "Cu64Zr36")
        add(log, [Entry(sample=sample, diameter_mm=3, structure=structure) for sample in made])


def test_two_campaigns_merge_and_their_two_samples_of_one_id_stay_two(campaign, new_campaign):
    cast_batch(campaign, "Cu50Zr50", "Cu60Zr40")
    cast_batch(other := new_campaign(), "Ni60Nb40", "Ni62Nb38")
    ours = results(campaign)
    assert "R1-01 is R1-01 (2)" in str(import_table(campaign, export(other)))
    with other.log() as log:
        add(log, [Entry(sample="R1-01", diameter_mm=5, structure="partial")])
        log.correct(2, {"structure": "partial"}, "AB", "slower scan")
    report = import_table(campaign, export(other))
    assert (report.added, report.updated, results(campaign)[:2]) == (1, 1, ours)
    assert [(e.specimen, e.formula, e.structure) for e in logged(campaign)[2:]] == [
        ("R1-01 (2)-a", "Ni60Nb40", "amorphous"),
        ("R1-02 (2)-a", "Ni62Nb38", "partial"),
        ("R1-01 (2)-b", "Ni60Nb40", "partial"),
    ]
    assert import_table(campaign, export(campaign)).already_known == 5
    with campaign.log() as log:
        assert check_log(log) == []


def test_two_melts_of_one_alloy_under_one_id_are_told_apart_by_asking(campaign, new_campaign):
    cast_batch(campaign, "Cu50Zr50")
    cast_batch(other := new_campaign(), "Cu50Zr50", structure="crystalline")
    with pytest.raises(GlassloopError, match="--changed new"):
        import_table(campaign, export(other))
    import_table(campaign, export(other), TableOptions(changed="new"))
    assert [entry.sample for entry in logged(campaign)] == ["R1-01", "R1-01 (2)"]


def test_an_export_has_the_samples_with_no_entry(campaign, new_campaign):
    with campaign.log() as log:
        propose(log, "Cu50Zr50")
    assert import_table(copy := new_campaign(), export(campaign)).bare_samples == ["R1-01"]
    assert export_bytes(copy) == export_bytes(campaign)
    filled_in = export(campaign, b"Cu50Zr50,,,", b"Cu50Zr50,cast,3,amorphous")
    assert import_table(campaign, filled_in).new[2].specimen == "R1-01-a"


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_export_never_destroys_a_sheet_that_was_added_to_it(overwrite, campaign, tmp_path):
    import_table(campaign, LAB_BOOK)
    export_table(campaign, path := tmp_path / "results.xlsx")
    export_table(campaign, path)
    book = openpyxl.load_workbook(path)
    book.create_sheet("My analysis")["A1"] = "weeks of work"
    book.save(path)
    before = path.read_bytes()
    with pytest.raises(GlassloopError, match="would destroy: 'My analysis'"):
        export_table(campaign, path, overwrite)
    assert path.read_bytes() == before


def batch_of(campaign):
    rows = []
    with campaign.log() as log:
        for n in range(6):
            formula = f"Cu{50 + n}Zr{50 - n}"
            predicted = {
                "p_bulk": 0.7,
                "dmax_mm": 3.14159 + n,
                "tg_k": 671.8281 + 7 * n,
                "tx_k": 731.4142 + n,
            }
            predicted |= {
                "dmax_low_mm": 1.73205,
                "dmax_high_mm": 12.2360,
                "tg_low_k": 650.1234,
                "tg_high_k": 750.1234,
            }
            (sample,) = propose(log, formula, predictions=predicted)
            rows.append({"sample": sample, "formula": formula, "diameter_mm": 3, "XRD": "AM", **predicted})
    return pd.DataFrame(rows)


@pytest.mark.parametrize("decimals", [6, 1])
@pytest.mark.parametrize(
    "deleted",
    [
        [],
        ["p_bulk"],
        ["p_bulk", "dmax_mm", "tg_low_k"],
        ["p_bulk", "dmax_low_mm", "dmax_high_mm", "tg_low_k", "tg_high_k"],
        ["p_bulk", "dmax_low_mm", "dmax_high_mm", "tg_low_k", "tg_high_k", "sample"],
    ],
)
def test_predictions_never_come_back_as_measurements(deleted, decimals, campaign):
    import_table(campaign, batch_of(campaign).drop(columns=deleted).round(decimals))
    assert {(row["dmax_mm"], row["tg_k"], row["tx_k"], row["diameter_mm"]) for row in results(campaign)} == {
        (None, None, None, 3)
    }


def test_measurements_that_are_typed_over_predictions_count_though_one_agrees(campaign):
    table = batch_of(campaign)[["sample", "tg_k"]]
    table.loc[:3, "tg_k"] = [672, 690, 675, 701]
    assert import_table(campaign, table).skipped_rows == [6, 7]
    assert [row["tg_k"] for row in results(campaign)] == [672, 690, 675, 701]


def test_a_table_of_predictions_is_known_by_any_column_that_only_the_models_write(campaign):
    with pytest.raises(GlassloopError, match="glassloop's own predictions"):
        import_table(
            campaign, pd.DataFrame([{"formula": "Cu50Zr50", "tg_k": 671.828182, "nearest": "Cu51Zr49"}])
        )
