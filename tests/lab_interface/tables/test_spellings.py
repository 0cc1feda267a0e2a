"""The lab book, saved in each way that labs save it, gives the same log or a message that names the cause."""

import csv
import datetime
import unicodedata

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from tests.lab_interface.tables.books import (
    LAB_BOOK,
    as_csv,
    as_ods,
    as_xls,
    as_xlsx,
    changed,
    entries,
    lab_book,
    results,
)

BOOK = lab_book()
HEADERS = [
    *("Sample ID", "Alloy", "Method", "Diameter [mm]", "XRD", "Dmax / mm", "T_g (K)", "Tx in K", "TL, K"),
    *("DATE", "Operator", "Comments"),
]
CHINESE = [
    "样品编号",
    "合金",
    "工艺",
    "直径（mm）",
    "结构",
    "临界直径/mm",
    "Tg/K",
    "Tx/K",
    "Tl/K",
    "日期",
    "操作人",
    "备注",
]
CODES = {"amorphous": "AM", "partial": "AC", "crystalline": "CR"}


def celsius(rows=BOOK, unit=" (°C)", point="."):
    for name in ("tg", "tx", "tl"):
        rows = changed(
            rows, f"{name}_k", lambda k: f"{int(k) - 273.15:.2f}".replace(".", point), name.title() + unit
        )
    return rows


def dated(form):
    return changed(BOOK, "date", lambda day: datetime.date.fromisoformat(day).strftime(form))


def by_element(header, amounts):
    found = [amounts(ALLOY.parse(row[1])) for row in BOOK[1:]]
    names = sorted({name for row in found for name in row})
    cells = [
        [header.format(name) for name in names],
        *([row.get(name, "") for name in names] for row in found),
    ]
    return [[row[0], *more, *row[2:]] for row, more in zip(BOOK, cells, strict=True)]


def in_weight(formula):
    return "".join(f"{name}{part:.6f}" for name, part in ALLOY.weight_percent(ALLOY.parse(formula)).items())


UNTIDY = [
    ["Casting log, spring 2026"],
    [],
    BOOK[0],
    *BOOK[1:4],
    [""] * 12,
    BOOK[0],
    *BOOK[4:],
    [],
    ["End of page"],
]
SPELLINGS = {
    "tabs": lambda: as_csv(BOOK, "\t"),
    "bars": lambda: as_csv(BOOK, "|"),
    "semicolons and decimal commas": lambda: as_csv(
        changed(celsius(point=","), "formula", lambda text: text.replace(".", ",")), ";", "cp1252"
    ),
    "decimal commas in quotes": lambda: as_csv(celsius(point=",")),
    "all in quotes": lambda: as_csv(BOOK, quoting=csv.QUOTE_ALL),
    "old Mac line ends": lambda: as_csv(BOOK, lineterminator="\r"),
    "byte-order mark": lambda: as_csv(celsius(), encoding="utf-8-sig"),
    "UTF-16": lambda: as_csv(celsius(), "\t", "utf-16"),
    "Chinese": lambda: as_csv([CHINESE, *BOOK[1:]], encoding="gbk"),
    "title, empty rows and a footer": lambda: as_csv(UNTIDY, ";"),
    "a row of totals": lambda: as_csv([*BOOK, ["Total", "", "", "18"]]),
    "a row of units": lambda: as_csv(
        [celsius(unit="")[0], ["", "", "", "mm", "", "", *["°C"] * 3], *celsius()[1:]]
    ),
    "other headers": lambda: as_csv([HEADERS, *BOOK[1:]]),
    "other order": lambda: as_csv([row[::-1] for row in BOOK]),
    "codes": lambda: as_csv(changed(BOOK, "structure", CODES.get)),
    "other words": lambda: as_csv(
        changed(BOOK, "process", {"cast": "Copper mould casting", "melt_spin": "ribbon"}.get)
    ),
    "units in cells": lambda: as_csv(
        changed(changed(BOOK, "tg_k", "{} K".format, "Tg"), "diameter_mm", "Ø{}mm".format)
    ),
    "centimetres": lambda: as_csv(changed(BOOK, "diameter_mm", lambda mm: int(mm) / 10, "Diameter (cm)")),
    "thousands": lambda: as_csv(changed(BOOK, "tl_k", lambda k: f"{int(k):,}")),
    "dashes for gaps": lambda: as_csv([[cell or "–" for cell in row] for row in BOOK]),
    "formula given once": lambda: as_csv([BOOK[0], BOOK[1], ["A-01", "", *BOOK[2][2:]], *BOOK[3:]]),
    "a column for each element": lambda: as_csv(by_element("{}", lambda alloy: alloy.as_dict())),
    "elements in wt%": lambda: as_csv(by_element("{} (wt.%)", ALLOY.weight_percent)),
    "formulas in wt%": lambda: as_csv(changed(BOOK, "formula", in_weight, "Composition (wt%)")),
    **{
        f"dates as {form}": lambda form=form: as_csv(dated(form))
        for form in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d", "%d-%b-%y", "%B %d, %Y", "%Y%m%d")
    },
    "dates with times": lambda: as_csv(dated("%Y/%m/%d 14:30")),
    "xlsx": lambda: as_xlsx(UNTIDY),
    "xls": lambda: as_xls(BOOK),
    "ods": lambda: as_ods(BOOK),
    "DataFrame": lambda: pd.read_csv(LAB_BOOK),
    "DataFrame, indexed and typed": lambda: pd.read_csv(
        LAB_BOOK, index_col="sample", parse_dates=["date"]
    ).convert_dtypes(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_log_and_adds_nothing_to_it(spelling, new_campaign):
    clean, other, source = new_campaign(), new_campaign(), SPELLINGS[spelling]()
    import_table(clean, LAB_BOOK)
    report = import_table(other, source)
    assert (report.added, report.unknown_columns) == (8, [])
    assert results(other) == results(clean)
    again = import_table(other, LAB_BOOK)
    assert (again.added, again.updated, again.already_known) == (0, 0, 8)


@pytest.mark.parametrize(
    ("rows", "words", "options"),
    [
        (celsius(unit=""), "no unit.*--temperature-unit", {"temperature_unit": "C"}),
        (
            [["Compositions in wt%"], *changed(BOOK, "formula", in_weight)],
            "wt%.*--amounts",
            {"amounts": "wt"},
        ),
        (
            [*changed(BOOK, "formula", in_weight), ["All by weight"]],
            "All by weight.*--amounts",
            {"amounts": "wt"},
        ),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(rows, words, options, new_campaign):
    clean, other = new_campaign(), new_campaign()
    import_table(clean, LAB_BOOK)
    with pytest.raises(GlassloopError, match=words) as refusal:
        import_table(other, as_csv(rows))
    assert {problem.option for problem in refusal.value.problems} == set(options)
    assert len(refusal.value.problems) <= 3  # once for each column, not for each row
    import_table(other, as_csv(rows), TableOptions(**options))
    assert results(other) == results(clean)


@settings(max_examples=25)
@given(
    rows=st.lists(
        st.tuples(
            st.integers(10, 990), st.integers(3000, 14_000), st.integers(5, 400), st.sampled_from([*CODES])
        ),
        min_size=1,
        max_size=4,
    ),
    order=st.permutations(range(5)),
    separator=st.sampled_from(",;\t|"),
    point=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    above=st.lists(st.sampled_from([[], ["Casts, spring 2026"], ["Printed", "14.03.2026"]]), max_size=3),
)
def test_any_table_in_any_mix_of_spellings_gives_its_values(rows, order, separator, point, encoding, above):
    table = [["Zr", "Cu", "Tg (°C)", "Diameter [mm]", "XRD"]] + [
        [*(f"{tenths / 10}".replace(".", point) for tenths in (zr, 1000 - zr, tg, mm)), CODES[structure]]
        for zr, tg, mm, structure in rows
    ]
    found = entries(
        as_csv([*above, *([row[index] for index in order] for row in table)], separator, encoding)
    )
    for entry, (zr, tg, mm, structure) in zip(found, rows, strict=True):
        read = (ALLOY.parse(entry.formula).as_dict()["Zr"], entry.tg_k, entry.diameter_mm, entry.structure)
        assert read == pytest.approx((zr / 10, tg / 10 + 273.15, mm / 10, structure))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_notes_keep_their_letters(encoding):
    rows = [["formula", "tg_k", "notes"], ["Cu50Zr50", "670", "表面光亮，有少量气孔"]]
    assert entries(as_csv(rows, encoding=encoding))[0].notes == rows[1][2]


def test_accents_are_the_same_from_windows_and_from_a_mac():
    rows = [["formula", "tg_k", "operator"], ["Cu50Zr50", "670", "Müller, café"]]
    apart = changed(rows, "operator", lambda name: unicodedata.normalize("NFD", name))
    assert entries(as_csv(rows, encoding="cp1252")) == entries(as_csv(apart)) == entries(as_csv(rows))
