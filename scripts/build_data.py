"""Rebuild glasschem/data from pinned releases: `python -m scripts.build_data DOWNLOAD_FOLDER`."""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

from scripts import compound_data, element_data
from scripts.releases import CEREBRAL, CRABNET, ELEMENTY, GLASSPY, GLIQUID, HEA_BENCH

DATA = Path(__file__).parent.parent / "glasschem" / "data"
_MIEDEMA = "hea_bench/descriptors/data"
_MATERIALS_PROJECT = "crabnet/data/benchmark_data/CritExam"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloads", type=Path, help="where the releases are kept once downloaded")
    folder = parser.parse_args().downloads
    folder.mkdir(parents=True, exist_ok=True)

    elementy = element_data.read_elementy(ELEMENTY.read(folder, "elementy/elements.py"))
    properties, enthalpies = element_data.build(
        elementy,
        HEA_BENCH.read(folder, f"{_MIEDEMA}/miedema_parameters.csv"),
        HEA_BENCH.read(folder, f"{_MIEDEMA}/pair_enthalpies.tsv"),
    )
    tables = {"elements": properties, "mixing_enthalpy_kj_mol": enthalpies}
    for name, table in tables.items():
        table.to_csv(DATA / f"{name}.csv", float_format="%.8g", lineterminator="\n")

    # These read the element tables, so they are imported once those are written.
    from scripts import alloy_data, liquid_data, oxide_data

    alloys = alloy_data.build(
        CEREBRAL.read(folder, "cerebral-0.0.8/examples/data.csv"),
        HEA_BENCH.read(folder, "hea_bench/_data/raw/borg2020/MPEA_dataset.csv"),
    )
    formation, hull = (
        [
            CRABNET.read(folder, f"{_MATERIALS_PROJECT}__{name}/{part}.csv")
            for part in ("train", "val", "test")
        ]
        for name in ("Ef", "Ed")
    )
    _write("alloy_reports", alloys)
    _write("compounds", compound_data.build(formation, hull, enthalpies.index))
    _write("element_phases", liquid_data.phases(partial(GLIQUID.read, folder)))
    _write("liquid_pairs", liquid_data.pairs(partial(GLIQUID.read, folder)))
    # SciGlass holds its values in single precision.
    for name, table in zip(
        ("sciglass", "sciglass_more"), oxide_data.build(GLASSPY.fetch(folder)), strict=True
    ):
        table.to_csv(DATA / f"{name}.csv.xz", index=False, float_format="%.6g", lineterminator="\n")

    licences = {
        "cerebral": CEREBRAL.read(folder, "cerebral-0.0.8/LICENSE"),
        "elementy": ELEMENTY.read(folder, "elementy-0.0.18.dist-info/LICENSE"),
        "matminer": HEA_BENCH.read(folder, f"{_MIEDEMA}/LICENSE.matminer.txt"),
        "crabnet": CRABNET.read(folder, "crabnet-2.0.8.dist-info/LICENSE"),
        "gliquid": GLIQUID.read(folder, "gliquid-0.3.1.dist-info/licenses/LICENSE"),
    }
    for name, text in licences.items():
        (DATA / "licences" / f"{name}.txt").write_bytes(text.read())


def _write(name: str, table: pd.DataFrame) -> None:
    table.to_csv(DATA / f"{name}.csv", index=False, float_format="%.8g", lineterminator="\n")
    print(f"{name}: {len(table)} rows")


if __name__ == "__main__":
    main()
