"""Seeded damage to valid DSC files, for the tests and the benchmark."""

import json
import random
from dataclasses import replace

from glasschem.errors import GlassloopError
from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.reading import read_trace
from tests.lab_interface.dsc.exports import EXPORTS
from tests.lab_interface.dsc.synthetic import glass_run, to_csv

_TOKENS = [
    b"nan",
    b"-inf",
    b"1e999",
    b"1e308",
    b"1e-320",
    b"9e11",
    b"0",
    b"-",
    b'"',
    b";",
    b",",
    b"\t",
    b"\r",
    b"\0",
]
_TOKENS += [
    b"\xff\xfe",
    b"9" * 400,
    b"1.234.567",
    b"00:61:99",
    b"<b>",
    b"Sig1\t",
    b"\n\n",
    b"exo down",
    b"Segment",
]


def samples():
    run = glass_run(tm_k=None, tl_k=None)
    small = replace(run, temperature_k=run.temperature_k[::4], endothermic=run.endothermic[::4])
    return [to_csv(small), *(export(small) for export in EXPORTS.values())]


def damage(data, seed):
    rng = random.Random(seed)
    lines = data.split(b"\n")
    for _ in range(rng.choice([1, 1, 3, 20])):
        at = rng.randrange(min(len(lines), rng.choice([12, 10_000])))
        line, cut = lines[at], rng.randint(0, len(lines[at]))
        match rng.randrange(8):
            case 0:
                lines = lines[: max(at, 1)]
            case 1:
                lines[at : at + 1] = [line] * rng.choice([2, 60])
            case 2:
                lines[at:] = rng.sample(lines[at:], len(lines) - at)
            case 3:
                lines[at] = line[:cut]
            case 4:
                lines[at] = line[:cut] + rng.randbytes(3) + line[cut:]
            case 5:
                digit, token = str(rng.randrange(10)).encode(), rng.choice(_TOKENS)
                lines[at:] = [each.replace(digit, token, 1) for each in lines[at:]]
            case _:
                lines[at] = line[:cut] + rng.choice(_TOKENS) + line[cut + rng.randrange(6) :]
    return b"\n".join(lines)


def is_read(data):
    """True for a sound result and False for a clear refusal. Anything else raises."""
    try:
        summary = analyse_trace(read_trace(data, "run.txt")).summary()
    except GlassloopError as error:
        assert "run.txt" in str(error)
        return False
    json.dumps(summary, allow_nan=False)
    found_k = [summary[key] for key in ("tg_k", "tx_k", "tm_k", "tl_k") if summary[key] is not None]
    assert found_k == sorted(found_k)
    assert all(0 < value_k < 3500 for value_k in found_k)
    return True
