import json
import random
from dataclasses import replace

import pytest

from benchmarks.mutations import mutate
from glasschem.errors import GlassloopError
from glasschem.limits import MAX_FILE_BYTES
from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.reading import read_trace
from tests.lab_interface.dsc.exports import EXPORTS
from tests.lab_interface.dsc.synthetic import glass_file, glass_run, to_csv

HEAD = b"T (K),Heat flow (mW)\n"
REFUSALS = {
    "empty": (lambda: b"", "no columns of numbers"),
    "binary": (lambda: bytes(range(256)) * 50, "not a text file"),
    "few points": (lambda: HEAD + b"300,1\n301,2\n", "at least 20"),
    "large": (lambda: bytes(MAX_FILE_BYTES + 1), "limit of 50 MB"),
    "many points": (lambda: HEAD + b"3,1\n" * 2_100_000, "limit of 1,000,000 points"),
    "long line": (lambda: b"1," * 20_000, "limit is 20,000"),
    "many columns": (lambda: b"1," * 600, "limit is 500"),
    "prose": (lambda: b"words\n" * 30_000, "limit of 20,000 lines"),
    "many segments": (lambda: HEAD + b"".join(b"%d,1\n" % t * 4 for t in (300, 400)) * 600, "1,000 segments"),
    "below zero": (lambda: HEAD + b"-5,1\n" * 30, "-5 K"),
    "huge signal": (lambda: HEAD + b"300,1e300\n" * 30, "heat flow of 1e.300"),
    "mangled": (lambda: b"T (K);DSC\n" + b"312.345.678;1\n" * 30, "line 2: '312.345.678'"),
    "accounting": (lambda: HEAD + b"300,0.5\n301,(0.5)\n" * 30, r"301,.0.5.. is one of 30 rows"),
    "two signs": (lambda: b"exo up\nendo up\n" + glass_file(), "--exo"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_names_its_cause(case):
    make, message = REFUSALS[case]
    with pytest.raises(GlassloopError, match=message):
        read_trace(make(), "run.csv")


@pytest.mark.parametrize(
    "options",
    [{"unit": "R"}, {"exo": "left"}, {"heating_rate_k_min": float("nan")}, {"columns": (0, 9)}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(GlassloopError, match="not"):
        read_trace(glass_file(), "run.csv", **options)


@pytest.mark.filterwarnings("error")
def test_a_dead_sensor_gives_nothing():
    rows = b"".join(b"%d,0\n" % t for t in range(300, 500))
    analysis = analyse_trace(read_trace(HEAD + rows, "run.csv", exo="up"))
    assert (analysis.tg_k, analysis.tx_k, analysis.tm_k, analysis.tl_k) == (None,) * 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("export", [to_csv, *EXPORTS.values()])
def test_damaged_files_are_read_soundly_or_refused_by_name(export):
    run, rng, n_read = glass_run(tm_k=None, tl_k=None), random.Random(export.__name__), 0
    whole = export(replace(run, temperature_k=run.temperature_k[::4], endothermic=run.endothermic[::4]))
    for _ in range(6):
        try:
            summary = analyse_trace(read_trace(mutate(whole, rng), "run.txt")).summary()
        except GlassloopError as error:
            assert "run.txt" in str(error)
            continue
        json.dumps(summary, allow_nan=False)
        found_k = [summary[key] for key in run.truth if summary[key] is not None]
        assert found_k == sorted(found_k)
        n_read += 1
    assert n_read
