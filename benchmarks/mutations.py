"""Good inputs for each parser, and the changes that make bad ones of them."""

import csv
import importlib
import random
import re
from pathlib import Path
from typing import Any

from agent.settings.blank import settings_text
from benchmarks.over_limit import archive
from glasschem.literature import bundled
from glasschem.systems import ALLOY, OXIDE
from lab_interface.reading.files import ZIP, open_archive
from lab_interface.tables.sheets import Upload

TABLES = Path(__file__).parents[1] / "tests" / "data"
_PIECES = [
    *[
        "0",
        "-1",
        "1e308",
        "1e-320",
        "1e999",
        "nan",
        "inf",
        "-inf",
        "0x1f",
        "1,5",
        "1.2.3",
        "٣",
        "²",
        "½",
        "9999999999999999999999",
        "00",
        "1/0",
    ],
    *[
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        "<",
        ">",
        ">=",
        "=",
        "-",
        "+",
        "*",
        "/",
        "%",
        ".",
        ",",
        ";",
        "|",
        '"',
        "'",
        "#",
        "&",
        "_",
        "\\",
        "°C",
        "±",
        "Zr",
        "O",
        "SiO2",
        "wt%",
        "bal",
        "2026-02-30",
    ],
    *["", " ", "\t", "\n", "\r", "\0", "\ufeff", "\u202e", "中", "😀", "9" * 400, "(" * 50, " " * 400],
]


def mutate(data: bytes, rng: random.Random) -> bytes:
    """One to four changes of the kinds that editors, disks and typists make. An archive is changed inside."""
    if data.startswith(ZIP) and rng.random() < 0.8:
        with open_archive(data, "seed") as packed:
            members = {name: packed.read(name) for name in packed.namelist()}
        name = rng.choice([name for name in members if re.search("sheet|content|Strings|Data", name)])
        return archive(members | {name: mutate(members[name], rng)})
    for _ in range(rng.randint(1, 4)):
        # Headers are where the parsing is, so half of the changes go near the start.
        at = rng.randint(0, min(len(data), 600) if rng.random() < 0.5 else len(data))
        end, piece = at + rng.choice([0, 1, 2, 5, 40]), rng.choice(_PIECES).encode()
        word = re.compile(rb"[\w.]+").search(data, at)
        lines = data.splitlines(keepends=True)
        line = rng.randrange(len(lines) + 1)
        data = rng.choice(
            [
                data[:at] + piece + data[end:],
                data[: word.start()] + piece + data[word.end() :] if word else piece,
                data[: word.start()] + piece + data[word.end() :] if word else data + piece,
                data[:at] + rng.randbytes(1) + data[at + 1 :],
                data[:at] + data[at:end] * 3 + data[end:],
                data[:at] if rng.random() < 0.7 else data[at:],
                b"".join(lines[:line] + lines[line + 1 :]),
                b"".join(lines[:line] + lines[line : line + 3][::-1] * 2 + lines[line + 3 :]),
                data.replace(data[at : at + 1], piece[:3]) if at < len(data) else data,
            ]
        )
    return data


_POSED = """
properties = { wear = { unit = "mm", usual = [1, 9] }, hc = {}, share = { ratio = ["wear", "hc"] } }
conditions = { load = { unit = "N", at = 5 }, gas = { choices = ["air", "argon"], affects = "tg" } }
limits = { wear_mm = { min = -1 }, density_g_cm3 = { max = 7 } }
[space]
elements = ["Zr", "Cu"]
base = "Vit 105"
additions = { Y = 3, Nb = 2.5 }
constraints = ["Ni <= 15 wt%"]
min_entropy = 1.1
ranges = { load = [1, 100] }
choices = { gas = ["air"] }
"""


def seeds(parser: str, data: Path | None) -> list[bytes]:
    """Good inputs to start from. The tests' makers of synthetic files supply most."""

    def makers(name: str) -> Any:
        return importlib.import_module(f"tests.lab_interface.{name}")

    if parser == "alloy formula":
        with (TABLES / "formulas.csv").open(encoding="utf-8") as file:
            return [row["written"].encode() for row in csv.DictReader(file)]
    if parser == "oxide formula":
        return [
            text.encode() for text in ("70SiO2-15B2O3-15Na2O", "0.7SiO₂·0.3Na₂O", "75 SiO2, 25 CaO (wt%)")
        ]
    if parser == "constraint":
        return [b"Zr + Cu >= 45", b"10 <= 2*Al - 0.5 Cu < 60%", "Cu ≤ 2 Zr".encode()]
    if parser == "settings":
        texts = [settings_text(ALLOY, ["Zr", "Cu", "Al", "Ni"]), settings_text(OXIDE, ["SiO2", "Na2O"])]
        # With the example ranges, limits and constraints in force, and no comments to absorb the changes.
        full = re.sub(r"# (?=Zr = |\w+ = \{ m)|\[\] +# such as ", "", texts[0])
        return [re.sub(r" *#.*", "", text).encode() for text in (*texts, full, _POSED)]
    if parser == "formula list":
        return [b"Zr55Cu30Al10Ni5\n(Cu50Zr50)92Al8\n", b"No;Zr;Cu\n1;52,5;47,5\n", b"glass\n70SiO2-30Na2O\n"]
    if parser == "literature":
        classed = "Alloy,GFA,Dmax,Tg (°C)\nCu60Zr40,BMG,1-2,460\nZr70Cu30,Ribbon,0.15,\nZr90Cu10,Crystal,0,\n"
        saved = bundled.literature(ALLOY).iloc[::800].to_csv()
        return [classed.encode(), saved.encode(), (TABLES / "lab-book.csv").read_bytes()]
    if parser in ("table", "workbook"):
        made = [make() for make in makers("tables.test_spellings").SPELLINGS.values()]
        files = [one for one in made if isinstance(one, Upload)]
        return [one.data for one in files if one.name.endswith(".csv") == (parser == "table")]
    real = [path.read_bytes() for path in sorted((data / parser).rglob("*.*"))] if data else []
    real = [content for content in real if len(content) < 150_000 and not content.startswith(ZIP)]
    if parser == "dsc":
        return [makers("dsc.synthetic").glass_file(), *real]
    kinds = ("xy", "xrdml", "ras", "asc", "uxd", "raw", "rasx", "brml")
    return [*(makers("xrd.synthetic").scan_file("partial", kind=kind) for kind in kinds), *real]
