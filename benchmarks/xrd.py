"""How often the XRD verdict is right, on real exports and on seeded synthetic scans.

python -m benchmarks.xrd DATA_FOLDER [--scans 50] [--first-seed 200000]

DATA_FOLDER holds instruments.csv and the files that it lists.
"""

import argparse
import csv
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.signal import savgol_filter

from benchmarks.xrd_scans import KINDS, make_scan
from lab_interface.xrd.analysis import analyse_scan
from lab_interface.xrd.reading import read_scan
from lab_interface.xrd.scan import Scan

VERDICTS = ("amorphous", "partial", "crystalline", "unknown")
# The first word of a file's `truth`, and the row that it is counted in.
_TRUTHS = {
    "amorphous": "amorphous",
    "partly": "partly crystalline",
    "sharp": "partly crystalline",
    "crystalline": "crystalline",
    "no": "too poor to judge",
    "intermediate": "one halo, of a width that its owners call intermediate",
    "": "not stated",
}
# Of the Savitzky-Golay filters: the points in a window, and the orders of the polynomial.
_WINDOWS, _ORDERS = (9, 15, 21, 35, 51, 101), (2, 4, 6)


def real_scans(folder: Path) -> Iterator[tuple[dict[str, str], str, Scan]]:
    """Each listed XRD file's row, its truth, and the scan as read with no option but the axis."""
    with (folder / "instruments.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == "xrd"]
    for row in rows:
        axis = "q" if row["x_unit"].startswith("Q") else None
        truth = _TRUTHS[row["truth"].split(" ")[0].rstrip(";")]
        yield row, truth, read_scan((folder / row["file"]).read_bytes(), row["file"], axis)


def read_as_listed(row: dict[str, str], scan: Scan) -> bool:
    """Whether a scan has the listed point count and range."""
    ends = [float(row["x_first"]), float(row["x_last"])]
    return scan.n_points == int(row["n_points"]) and np.allclose(scan.x[[0, -1]], ends, rtol=1e-5)


def degraded(scan: Scan, seed: int) -> list[Scan]:
    """The same specimen in steps three times as long, smoothed, noisier, and with its baseline removed."""
    y = scan.intensity
    scale = np.quantile(y, 0.95) / 300
    recounted = np.random.default_rng(seed).poisson(np.clip(y, 0, None) / scale) * scale
    return [
        replace(scan, x=scan.x[::3], intensity=y[::3]),
        replace(scan, intensity=np.where(y == 0, 0, savgol_filter(y, 9, 2))),
        replace(scan, intensity=recounted),
        replace(scan, intensity=np.where(y == 0, 0, (y - np.quantile(y, 0.1)) / y.max())),
    ]


def smoothed_glasses(window: int, seeds: range) -> Iterator[Scan]:
    """Synthetic glasses, each through a Savitzky-Golay filter of one of the orders."""
    for kind, seed in product(("metallic glass", "oxide glass"), seeds):
        scan = make_scan(kind, seed)
        yield replace(scan, intensity=savgol_filter(scan.intensity, window, _ORDERS[seed % len(_ORDERS)]))


def _print_table(title: str, counts: dict[str, Counter[str]]) -> None:
    print(f"\n| {title} | {' | '.join(VERDICTS)} |\n|---|{'--:|' * len(VERDICTS)}")
    for name, count in counts.items():
        if count:
            print(f"| {name} | {' | '.join(str(count[verdict]) for verdict in VERDICTS)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scans", type=int, default=50, help="synthetic scans of each kind")
    parser.add_argument("--first-seed", type=int, default=200_000, help="thresholds were set on lower seeds")
    arguments = parser.parse_args()

    real = list(real_scans(arguments.data))
    n_right = sum(read_as_listed(row, scan) for row, _, scan in real)
    print(f"Read with the listed point count and range: {n_right} of {len(real)}")
    plain: dict[str, Counter[str]] = {truth: Counter() for truth in _TRUTHS.values()}
    worse: dict[str, Counter[str]] = {truth: Counter() for truth in _TRUTHS.values()}
    start = time.process_time()
    for _, truth, scan in real:
        plain[truth][analyse_scan(scan).structure] += 1
    print(f"Processor time to judge one: {(time.process_time() - start) / len(real):.2f} s")
    for _, truth, scan in real:
        worse[truth].update(analyse_scan(copy).structure for copy in degraded(scan, arguments.first_seed))
    _print_table("Real scans", plain)
    _print_table("Real scans, degraded", worse)

    seeds = range(arguments.first_seed, arguments.first_seed + arguments.scans)
    made = {kind: Counter(analyse_scan(make_scan(kind, seed)).structure for seed in seeds) for kind in KINDS}
    _print_table("Synthetic scans", made)
    smoothed = {
        f"{window} points": Counter(analyse_scan(scan).structure for scan in smoothed_glasses(window, seeds))
        for window in _WINDOWS
    }
    _print_table("Synthetic glasses, smoothed over", smoothed)


if __name__ == "__main__":
    main()
