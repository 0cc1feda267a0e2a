import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glasschem.errors import GlassloopError
from glasschem.schema.numbers import sides
from glasschem.schema.schema import SHARED
from lab_interface.tables.text import guarded, read_text
from tests.lab_interface.tables.books import as_csv, entries


@pytest.mark.parametrize(
    ("cell", "kelvin"),
    [
        *[
            (cell, 1163)
            for cell in ("1163", "1,163", "1.163", "1 163", "1'163", "1.163E+03", "１１６３", "1163K")
        ],
        *[(cell, 1163.5) for cell in ("1163,5", "1,163.5", "1.163,5", "1\u202f163,5")],
        *[
            (cell, 685.15)
            for cell in ("412 °C", "412℃", "412 deg C", "412 ºC", "685.150", "685,150", "773.6 °F")
        ],
    ],
)
def test_temperatures(cell, kelvin):
    assert SHARED["tg_k"].read(cell, "k") == kelvin


@pytest.mark.parametrize("cell", ["1,500", "1.500", "1,5", "0.15 cm", "1500 µm", "1,500 um"])
def test_a_rod_is_never_a_metre_and_a_half_across(cell):
    assert SHARED["diameter_mm"].read(cell) == 1.5


@pytest.mark.parametrize(
    "cell", ["inf", "1e999", "1.2.3", "68 5", "685 mm", ">685", "685-690", "1_000", "685?", "٦٨٥"]
)
def test_what_is_no_temperature_is_refused(cell):
    with pytest.raises(GlassloopError):
        SHARED["tg_k"].read(cell, "k")


@pytest.mark.parametrize(
    ("cell", "bounds"),
    [
        *[(cell, (5, None)) for cell in (">5", "> 5 mm", "≥5", ">=5", "＞5", "5+", "at least 0.5 cm")],
        *[(cell, (None, 2.5)) for cell in ("<2.5", "≤ 2,5")],
        *[(cell, (3, 5)) for cell in ("3-5", "3 – 5 mm", "3 to 5", "3mm-5mm", "0.3-0.5 cm", "3~5", "3..5")],
        *[(cell, (5, 5)) for cell in ("5", 5.0, "5 mm")],
    ],
)
def test_bounds(cell, bounds):
    assert sides(SHARED["dmax_mm"].read(cell)) == bounds


def test_a_range_that_a_spreadsheet_turned_into_a_date_is_explained():
    with pytest.raises(GlassloopError, match="is a date"):
        SHARED["dmax_mm"].read("2026-03-05")


def test_an_uncertainty_is_kept_beside_its_value():
    (entry,) = entries("formula,tg_k\nCu50Zr50,670 ± 2\n")
    assert (entry.tg_k, entry.extras) == (670, {"tg_k as written": "670 ± 2"})


def dates(*cells, header="date", **options):
    rows = [["formula", "tg_k", header], *(["Cu50Zr50", "670", cell] for cell in cells)]
    return [entry.date for entry in entries(as_csv(rows), **options)]


def test_day_and_month_are_never_guessed():
    with pytest.raises(GlassloopError, match=r"2026-04-03 \(dmy\) or 2026-03-04 \(mdy\).*--date-order"):
        dates("03/04/2026")
    assert dates("03/04/2026", date_order="mdy") == ["2026-03-04"]
    assert dates("03/04/2026", header="Date (dd/mm/yyyy)") == ["2026-04-03"]
    assert dates("03/04/2026", "14/04/2026") == ["2026-04-03", "2026-04-14"]
    with pytest.raises(GlassloopError, match="--date-order"):
        dates("03/04/2026", "14/04/2026", "04/15/2026")
    with pytest.raises(GlassloopError, match="not a date in the order mdy"):
        dates("14/04/2026", date_order="mdy")


@pytest.mark.parametrize(
    "cell",
    [
        "2026年3月14日",
        "Sat, 14th March 2026",
        "14. März 2026",
        "46095",
        "2026-03-14T09:30:00+01:00",
        "3/14/26 2:05 PM",
    ],
)
def test_other_spellings_of_a_date(cell):
    assert dates(cell) == ["2026-03-14"]


@pytest.mark.parametrize("cell", ["31/02/2026", "March 2026", "14/03", "yesterday"])
def test_what_is_no_day_is_refused(cell):
    with pytest.raises(GlassloopError, match="not a date"):
        dates(cell)


@settings(max_examples=25)
@given(
    st.lists(st.dates(datetime.date(1990, 1, 1), datetime.date(2060, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y.%m.%d"]),
)
def test_a_date_is_read_rightly_or_asked_about(days, form):
    try:
        assert dates(*(day.strftime(form) for day in days)) == [day.isoformat() for day in days]
    except GlassloopError as error:
        assert "--date-order" in str(error) and all(day.day <= 12 for day in days)


@given(st.text("'=+-@;/ a1\t", min_size=1).filter(str.strip))
def test_guarding_text_loses_nothing(text):
    assert read_text(guarded(text)) == text.strip()
