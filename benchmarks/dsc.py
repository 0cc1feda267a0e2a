"""DSC reading and analysis on real exports and seeded synthetic runs.

python -m benchmarks.dsc [--data FOLDER] [--runs 100] [--first-seed 200000]
"""

import argparse
import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glasschem.display import ZERO_CELSIUS_K
from glasschem.errors import GlassloopError
from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.reading import read_trace
from tests.lab_interface.dsc.hard_runs import HARD_KINDS, make_hard_run
from tests.lab_interface.dsc.synthetic import KINDS, make_run, to_csv

FIRST_SEED = 200_000  # no seed from here on was used to set a threshold
TOLERANCES_K = {"tg_k": 4, "tx_k": 2, "tm_k": 4, "tl_k": 4}
GLASSES = ("glass", "stops_early", "stops_melting")
# The temperatures that instruments.csv gives in words, in °C. "peaks" stands for the nearest listed peak.
REFERENCES = (
    ("netzsch_Tg_exodown_comma.csv", "tg_midpoint_k", -33.2),
    ("netzsch_Tg_exodown_comma.csv", "peaks", 34.7),
    ("netzsch_melt_exoup_comma.csv", "tm_peak_k", 53.0),
    ("mettler_stare_PET.txt", "tm_k", 232.7),
    ("mettler_stare_PET.txt", "tm_peak_k", 247.8),
    ("mettler_stare_PET.txt", "tl_k", 251.8),
    ("ta_ua_eicosane.txt", "tm_peak_k", 37.1),
    ("ta_trios_PTFE.csv", "tm_peak_k", 329.7),
    ("netzsch404_Ti_uV.csv", "peaks", 902.0),
)


@dataclass(frozen=True)
class RealFile:
    """`as_listed`: read with the listed points and range, or refused where it should be."""

    as_listed: bool
    summary: dict[str, Any]


def _read_real_file(data: Path, row: dict[str, str]) -> RealFile:
    should_refuse = "should be refused" in row["truth"]
    try:
        trace = read_trace((data / row["file"]).read_bytes(), row["file"])
    except GlassloopError:
        return RealFile(should_refuse, {})
    offset_k = 0 if row["x_unit"] == "K" else ZERO_CELSIUS_K
    as_listed = (
        not should_refuse
        and trace.n_points == int(row["n_points"])
        and abs(trace.first_k - offset_k - float(row["x_first"])) < 0.01
        and abs(trace.last_k - offset_k - float(row["x_last"])) < 0.01
    )
    return RealFile(as_listed, analyse_trace(trace).summary())


def read_real_files(data: Path) -> dict[str, RealFile]:
    """Every DSC file that the folder's instruments.csv lists, read with no options."""
    rows = csv.DictReader((data / "instruments.csv").read_text(encoding="utf-8").splitlines())
    return {Path(row["file"]).name: _read_real_file(data, row) for row in rows if row["kind"] == "dsc"}


def compare_references(files: dict[str, RealFile]) -> list[tuple[str, str, float, float | None]]:
    """File, quantity, reference and what was found, in K."""
    rows = []
    for name, key, reference_c in REFERENCES:
        reference_k, found = round(reference_c + ZERO_CELSIUS_K, 2), files[name].summary[key]
        if key == "peaks":
            found = min(((abs(p["peak_k"] - reference_k), p["peak_k"]) for p in found), default=(0, None))[1]
        rows.append((name, key, reference_k, found))
    return rows


def _print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def _print_head(*cells: str) -> None:
    print()
    _print_row(*cells)
    _print_row(*["---"] * len(cells))


def report_real(data: Path) -> None:
    files = read_real_files(data)
    print(f"Read or refused as listed: {sum(file.as_listed for file in files.values())} of {len(files)}")
    _print_head("File", "Quantity", "Reference (K)", "Found (K)")
    for row in compare_references(files):
        _print_row(*row)
    _print_head("File", *TOLERANCES_K)
    for name, file in files.items():
        _print_row(name, *(file.summary.get(key) or "" for key in TOLERANCES_K))


def _outcome(true_k: float | None, found_k: float | None, tolerance_k: float) -> str:
    if true_k is None:
        return "absent" if found_k is None else "false"
    if found_k is None:
        return "null"
    return "hit" if abs(found_k - true_k) <= tolerance_k else "off"


def _cell(counts: Counter[str]) -> str:
    present = f"{counts['hit']} / {counts['off']} / {counts['null']}"
    absent = f"{counts['false']} false in {counts['false'] + counts['absent']}"
    parts = [present] if counts["hit"] + counts["off"] + counts["null"] else []
    return "; ".join(parts + ([absent] if counts["false"] + counts["absent"] else []))


def report_synthetic(n_runs: int, first_seed: int) -> None:
    """Each run goes through a CSV file, in K or °C, with either sign, stated in half of the files."""
    _print_head("Runs", "Sign", *(f"{key} ±{k}: hit / off / null" for key, k in TOLERANCES_K.items()))
    both = 0
    for kind in (*KINDS, *HARD_KINDS):
        for stated in (True, False):
            counts: dict[str, Counter[str]] = {key: Counter() for key in TOLERANCES_K}
            for seed in range(first_seed + stated, first_seed + n_runs, 2):
                run = (make_run if kind in KINDS else make_hard_run)(seed, kind)
                data = to_csv(run, ("up", "down")[seed // 2 % 2], stated, "KC"[seed // 4 % 2])
                found = analyse_trace(read_trace(data, "run.csv")).summary()
                outcomes = {key: _outcome(run.truth[key], found[key], k) for key, k in TOLERANCES_K.items()}
                both += kind in GLASSES and outcomes["tg_k"] == outcomes["tx_k"] == "hit"
                for key, outcome in outcomes.items():
                    counts[key][outcome] += 1
            _print_row(kind, "stated" if stated else "unstated", *map(_cell, counts.values()))
    print(f"\nMetallic glasses with both Tg and Tx hit: {both} of {len(GLASSES) * n_runs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds instruments.csv")
    parser.add_argument("--runs", type=int, default=100, help="synthetic runs of each kind")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    if arguments.data:
        report_real(arguments.data)
    report_synthetic(arguments.runs, arguments.first_seed)


if __name__ == "__main__":
    main()
