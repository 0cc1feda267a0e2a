"""Fit the oxide screen's coefficients: `python -m scripts.melt_data melts.csv`.

The table has a `formula` in mol% and an `outcome` (glass, crystal or separated) for each melt of SciGlass's
glass-forming diagrams.
"""

import argparse
from pathlib import Path

import pandas as pd

from glasschem.literature import bundled
from glasschem.systems import OXIDE
from scripts.build_data import DATA
from surrogates.priors.oxides.melts import FILE, MeltModel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("melts", type=Path)
    table, published = pd.read_csv(parser.parse_args().melts), bundled.literature(OXIDE)
    melts, glasses = OXIDE.blends(table["formula"]), OXIDE.blends(published.query("glass == 1")["formula"])
    model = MeltModel.fit(melts, table["outcome"].to_numpy(), melts.nearest(glasses))
    with (DATA / FILE).open("wb") as file:
        model.save(file)


if __name__ == "__main__":
    main()
