"""Measure the loop beside its peers, and write the tables into docs/benchmarks.md.

python -m benchmarks ../shared/data [--only replay] [--keep FOLDER]
python -m benchmarks ../shared/data --quick    # only prints a sample of them
"""

import argparse
import importlib
import re
from pathlib import Path

from tabulate import tabulate

from benchmarks.store import Store

PARTS = (
    "simulation",
    "maps",
    "replay",
    "forming",
    "prediction",
    "properties",
    "guesses",
    "sources",
    "oxides",
    "melts",
    "windows",
    "waits",
    "speed",
    "size",
    "ablations",
)
PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data for judging")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument(
        "--keep", type=Path, default=Path("build/benchmarks"), help="where a run resumes from"
    )
    parser.add_argument(
        "--quick", action="store_true", help="a sample of the main figures, which is only printed"
    )
    options = parser.parse_args()
    if options.quick:
        from benchmarks import quick

        for row in quick.rows(Store(options.keep, options.data)):
            print(*row, sep=": ", flush=True)
        return
    for part in options.only or PARTS:
        tables = importlib.import_module(f"benchmarks.{part}").tables(Store(options.keep, options.data))
        for name, (headers, *rows) in tables.items():
            table = tabulate(rows, headers, tablefmt="github", disable_numparse=True)
            print(f"\n{table}")
            before, _, after = re.split(
                f"(?s)(?<=<!-- {name} -->)(.*)(?=<!-- end {name} -->)", PAGE.read_text("utf-8")
            )
            PAGE.write_text(f"{before}\n{table}\n{after}", "utf-8")


if __name__ == "__main__":
    main()
