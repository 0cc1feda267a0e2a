"""Seeded damage to XRD files: each must be judged or refused with a message, and nothing else.

python -m benchmarks.xrd_fuzz [FILES_OF_EACH_FORMAT]
"""

import io
import json
import random
import re
import sys
import warnings
import zipfile
from collections import Counter

from glasschem.errors import GlassloopError
from lab_interface.xrd.analysis import analyse_scan
from lab_interface.xrd.reading import read_scan
from tests.lab_interface.xrd import synthetic

_NUMBERS = [b"nan", b"inf", b"1e308", b"-1e308", b"1e-320", b"0", b"-5", b"99999999999"]
_WORDS = [*_NUMBERS, b"", b'"', b"<", b"\n", b",", b"\0", b"\xff\xff\xff\x7f", "θ".encode()]


def damage(data: bytes, chance: random.Random) -> bytes:
    """Cut, repeat or overwrite parts of a file, or of one member of an archive."""
    if data.startswith(b"PK") and chance.random() < 0.6:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = chance.choice(sorted(members))
        return synthetic.archive({**members, name: damage(members[name], chance)})
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(min(len(data), chance.choice([300, 1100, 10**6])) + 1)
        end, word = at + chance.randint(1, 400), chance.choice(_WORDS)
        data = chance.choice(
            [
                data[:at],
                data[:at] + data[end:],
                data[:end] + data[at:],
                data[:at] + word + data[at + len(word) :],
                data[:at] + chance.randbytes(1) + data[at + 1 :],
                data[:at] + re.sub(rb"\d[\d.]*", word, data[at:], count=chance.choice([1, 1, 50])),
            ]
        )
    return data


def try_damaged(kind: str, seed: int) -> str:
    """Return "judged" or "refused". Any other error, or a warning, is raised."""
    whole = synthetic.WRITERS[kind](*synthetic.pattern(step=0.3))
    with warnings.catch_warnings(action="error"):
        try:
            scan = read_scan(damage(whole, random.Random(f"{kind} {seed}")), f"scan.{kind}")
        except GlassloopError:
            return "refused"
        json.dumps(analyse_scan(scan).summary(), allow_nan=False)
    return "judged"


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    print(Counter(try_damaged(kind, seed) for kind in synthetic.WRITERS for seed in range(count)))
