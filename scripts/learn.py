"""Learn the bundled literatures, and save the arrays that come with the package: `python -m scripts.learn`.

Run it after any change to the bundled data, the features or the fitting. The oxide networks take minutes.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from glasschem.literature import bundled
from glasschem.systems import system_named
from surrogates.priors.fitting import AlloyDesign, Design, OxideDesign, fit_literature
from surrogates.priors.oxides.network import THOROUGH
from surrogates.shipped import FOLDER, writing_to

DESIGNS: dict[str, Design] = {"alloy": AlloyDesign(), "oxide": OxideDesign(THOROUGH)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=DESIGNS)
    only = parser.parse_args().only
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, writing_to(Path(folder)):
        for system in map(system_named, [only] if only else DESIGNS):
            fit_literature(bundled.literature(system), system, DESIGNS[system.name], progress=print)
        for new in Path(folder).iterdir():
            for old in FOLDER.glob(f"{new.name.rpartition('-')[0]}-*.npz"):
                old.unlink()
            shutil.copy(new, FOLDER)


if __name__ == "__main__":
    main()
