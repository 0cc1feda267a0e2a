import json
import random
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.mutations import mutate
from glasschem.errors import GlassloopError
from glasschem.limits import MAX_FILE_BYTES, MAX_TRACE_POINTS, MAX_UNPACKED_BYTES
from lab_interface.xrd import vendors
from lab_interface.xrd.analysis import analyse_scan
from lab_interface.xrd.reading import read_scan
from lab_interface.xrd.scan import Scan
from tests.lab_interface.xrd import synthetic

X, Y = synthetic.pattern(step=0.25)


def with_unpacked_size(data, size):
    """An archive whose directory claims this size for its last member."""
    at = data.rindex(b"PK\x01\x02") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


BAD_FILES = {
    "is empty": b" \n",
    "no scan in it: expected": b"Dear all,\nthe scans follow tomorrow.\n",
    "cannot pass 180": synthetic.xy(10 * X, Y),
    "its axis is 'Temperature'": synthetic.xy(X, Y, "Temperature,Heat flow\n", ","),
    "past 1e": synthetic.xy(X, Y * 1e300),
    "not a whole archive": synthetic.brml(X, Y)[:-50],
    "cannot be unpacked": with_unpacked_size(synthetic.brml(X, Y), 100),
    "unpacks to more than": with_unpacked_size(synthetic.brml(X, Y), MAX_UNPACKED_BYTES + 1),
    "workbook": synthetic.archive({"xl/workbook.xml": "<workbook/>"}),
    "of 241 points": synthetic.asc(X, Y)[:-200],
    "ends before": synthetic.ras(X, Y)[:-200],
    "as a .raw scan": synthetic.raw(X, Y)[:-200],
    "Omega": synthetic.xrdml(X, Y).replace(b"Gonio", b"Omega"),
    "limit of 20 scans": synthetic.xrdml(X, Y, more=[(X, Y)] * 20),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_refused_by_name_with_its_cause(message):
    with pytest.raises(GlassloopError, match=f"^R1.dat.*{message}"):
        read_scan(BAD_FILES[message], "R1.dat")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axis": "theta"}, "not one of 2theta"),
        ({"anode": "Zn"}, "not one of Cu"),
        ({"anode": "Cu", "wavelength_angstrom": 1.5}, "not both"),
        ({"wavelength_angstrom": 154}, "154 Å is outside"),
        ({"wavelength_angstrom": 0}, "0 Å is outside"),
        ({"wavelength_angstrom": float("nan")}, "nan Å is outside"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(GlassloopError, match=message):
        read_scan(synthetic.xy(X, Y), "a", **options)


@pytest.mark.parametrize("writer", [synthetic.xrdml, synthetic.brml, synthetic.rasx])
def test_xml_entities_are_refused(writer):
    with pytest.raises(GlassloopError, match="XML entities"):
        read_scan(writer(X, Y, wavelength="&a;", prolog='<!DOCTYPE x [<!ENTITY a "1.54">]>'), "a")


def test_files_past_the_limits_are_refused():
    with pytest.raises(GlassloopError, match="larger than the limit"):
        read_scan(bytes(MAX_FILE_BYTES + 1), "a")
    with pytest.raises(GlassloopError, match="limit of 1,000,000 points"):
        read_scan(b"1 2\n" * 2 * MAX_TRACE_POINTS, "a")
    with pytest.raises(GlassloopError, match="limit of 1,000,000 points"):
        read_scan(synthetic.archive({"RawData0.xml": "<a/>" * (vendors.MAX_MARKS + 1)}), "a")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", synthetic.WRITERS)
def test_damaged_files_are_judged_or_refused(kind):
    whole, rng, n_refused = synthetic.WRITERS[kind](X, Y), random.Random(kind), 0
    for _ in range(12):
        try:
            json.dumps(analyse_scan(read_scan(mutate(whole, rng), "R1.dat")).summary(), allow_nan=False)
        except GlassloopError as error:
            assert "R1.dat" in str(error)
            n_refused += 1
    assert n_refused


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.floats(-1e20, 1e20) | st.sampled_from([0.0, 1.0, -1.0]), min_size=2, max_size=12),
    st.integers(10, 300),
    st.floats(-5, 60),
    st.floats(0.01, 110),
    st.sampled_from([np.resize, lambda values, n: np.repeat(values, n)[:: len(values)]]),
)
def test_steps_and_repeats_of_any_size_never_break_the_analysis(values, n, start, span, spread):
    analysis = analyse_scan(Scan("a", np.linspace(start, start + span, n), spread(np.array(values), n)))
    assert json.loads(json.dumps(analysis.summary(), allow_nan=False))["n_points"] == n
