"""Any table gives the same values as a book and as a literature, however it is laid out and saved."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent.evidence import read_evidence
from agent.settings.model import parse_settings
from db.log import Log
from glasschem.literature.declared import as_declared
from glasschem.literature.reports import checked_reports, reports_of
from glasschem.systems import ALLOY, OXIDE
from lab_interface.literature.reading import read_published
from lab_interface.tables.importing import import_into
from lab_interface.tables.options import TableOptions
from tests.declaring import HARDNESS, SPACE
from tests.lab_interface.tables.books import as_csv

ANNEAL = '[conditions.anneal]\nunit = "K"\n'
DECLARED = parse_settings(HARDNESS + ANNEAL + SPACE).declared
# By column: its headers, each with the scale and the offset that bring its cells to the column's unit.
TG = {"Tg (K)": (1, 0), "Tg [°C]": (1, 273.15), "Tg": (1, 273.15)}
KINDS = {
    "alloy": (ALLOY, ["Zr", "Cu", "Al"], {"tg_k": TG, "dmax_mm": {"Dmax": (1, 0), "Dc (cm)": (10, 0)}}),
    "oxide": (
        OXIDE,
        ["SiO2", "Na2O", "PbO"],
        {"tg_k": TG, "density_g_cm3": {"Density (g/cm3)": (1, 0), "ρ (kg/m3)": (0.001, 0)}},
    ),
    "declared": (
        ALLOY.declaring(DECLARED),
        ["Fe", "B", "Si"],
        {
            "hardness_hv": {"Hardness": (1, 0), "HV": (1, 0), "Hardness / GPa": (1000 / 9.80665, 0)},
            "anneal_k": {"Anneal (K)": (1, 0), "Anneal": (1, 273.15)},
        },
    ),
}
VALUES = {
    "tg_k": st.integers(600, 800),
    "dmax_mm": st.integers(1, 20),
    "density_g_cm3": st.integers(230, 390).map(lambda value: value / 100),
    "hardness_hv": st.integers(400, 990),
    "anneal_k": st.integers(500, 800),
}


@st.composite
def tables(draw, kind):
    """A file, and for each of its rows the composition and the values that it means."""
    system, components, columns = KINDS[kind]
    weight, apart, comma = (draw(st.booleans()) for _ in range(3))
    headers = {name: draw(st.sampled_from(list(choices))) for name, choices in columns.items()}
    unit = " (wt%)" * weight
    rows, meant = (
        [
            [
                "Sample",
                *(name + unit for name in (components if apart else ["Composition"])),
                *headers.values(),
                "Date",
            ]
        ],
        [],
    )
    for number, second in enumerate(
        draw(st.lists(st.integers(100, 300), min_size=1, max_size=4, unique=True))
    ):
        amounts = dict(zip(components, ((900 - second) / 10, second / 10, 10), strict=True))
        values = {name: draw(VALUES[name]) for name in columns}
        numbers = [(values[k] - columns[k][h][1]) / columns[k][h][0] for k, h in headers.items()]
        cells = [f"{each:.9g}".replace(".", "," if comma else ".") for each in (*amounts.values(), *numbers)]
        cells[3] += draw(st.sampled_from(["", "", "*", " ± 1"]))
        date = draw(st.sampled_from(["2026-03-14", "14 Mar 2026", "14.03.2026"]))
        rows.append(
            [f"G{number}", *(cells[:3] if apart else [system.format_amounts(amounts)]), *cells[3:], date]
        )
        meant.append((system.from_amounts(amounts, weight), values))
    rows[0] = list(map(draw(st.sampled_from([str, str.lower, str.upper])), rows[0]))
    if apart and draw(st.booleans()):
        rows = list(map(list, zip(*rows, strict=True)))
    rows = [
        *draw(st.sampled_from([[], [["Table 1. Results"], []]])),
        *rows,
        *draw(st.sampled_from([[], [[]]])),
    ]
    return as_csv(rows, draw(st.sampled_from(",;\t"))), meant


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_book_and_a_literature_agree_with_what_the_table_means(kind, data, new_campaign):
    (source, meant), system = data.draw(tables(kind)), KINDS[kind][0]
    options = TableOptions(temperature_unit="C", confirm=True)
    with Log.open(new_campaign(system.name).log_path) as log:
        log.declare(DECLARED if kind == "declared" else [])
        import_into(log, source, options)
        book = as_declared(
            checked_reports(reports_of(read_evidence(log.results(), system), system), system), system
        )
    for table in (book, read_published(source, system, options).table(each_report=True)):
        for row, (composition, values) in zip(table.to_dict("records"), meant, strict=True):
            assert system.parse(row["formula"]).same_as(composition)
            assert {name: row[name] for name in values} == pytest.approx(values)
