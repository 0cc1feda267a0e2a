"""How long an edited book takes to import, beside its first import.

    python -m benchmarks.books --rows 30000

The rods are made up. Each edit is imported into a copy of the log that holds the book as it first was.
"""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
import pandas as pd

from agent.workspace import Workspace
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from lab_interface.tables.sheets import Upload


def made_up_book(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Three rods of each melt, and about three melts of each alloy."""
    melts = np.arange(rows) // 3
    zr, cu, ni = (rng.integers(low, high, rows)[melts] for low, high in ((35, 60), (10, 25), (3, 12)))
    return pd.DataFrame(
        {
            "sample": [f"M-{melt}" for melt in melts],
            "formula": [f"Zr{a}Cu{b}Ni{c}Al{100 - a - b - c}" for a, b, c in zip(zr, cu, ni, strict=True)],
            "diameter_mm": rng.choice([2, 3, 5, 8], rows),
            "structure": rng.choice(["amorphous", "partial", "crystalline"], rows),
            "tg_k": rng.integers(640, 740, rows),
            "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(melts // 5, "D"),
        }
    )


def _mended(book: pd.DataFrame) -> pd.DataFrame:
    """One row in a hundred has another Tg, one another diameter, and one is deleted; 1% are new."""
    book, place = book.copy(), np.arange(len(book)) % 100
    book.loc[place == 0, "tg_k"] += 7
    book.loc[place == 30, "diameter_mm"] += 10
    return pd.concat([book[place != 60], book[place == 90].assign(diameter_mm=1)])


EDITS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "4% of the rows mended, deleted or new": _mended,
    "the same, and sorted": lambda book: _mended(book).sample(frac=1, random_state=0),
    "a column added": lambda book: book.assign(operator="AB"),
    "every Tg mended": lambda book: book.assign(tg_k=book["tg_k"] + 0.5),
}


def timed(workspace: Workspace, book: pd.DataFrame) -> tuple[float, str]:
    upload = Upload("book.csv", book.to_csv(index=False).encode())
    began = time.perf_counter()
    report = import_table(workspace, upload, TableOptions(changed="mend"))
    return time.perf_counter() - began, report.summary.splitlines()[0].removeprefix("book.csv: ")


@click.command()
@click.option("--rows", default=30_000)
def main(rows: int) -> None:
    whole = made_up_book(rows, np.random.default_rng(0))
    click.echo("| Book | Import | Seconds | Times the first | Report |\n|---|---|--:|--:|---|")
    for name, book in (("ids and dates", whole), ("neither", whole.drop(columns=["sample", "date"]))):
        with tempfile.TemporaryDirectory() as folder:
            first = Workspace.create(Path(folder, "first"), ["Zr", "Cu", "Al"], literature=None)
            first_s, said = timed(first, book)
            click.echo(f"| {name} | first | {first_s:.1f} | | {said} |")
            for number, (edit, apply) in enumerate(EDITS.items()):
                copy = Workspace.open(shutil.copytree(first.folder, Path(folder, str(number))))
                seconds, said = timed(copy, apply(book))
                click.echo(f"| | {edit} | {seconds:.1f} | {seconds / first_s:.2f} | {said} |")


if __name__ == "__main__":
    main()
