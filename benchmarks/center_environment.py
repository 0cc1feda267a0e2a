"""Predict double-substitution energies in Nb and α-Nb5Si3 from Center-Environment features."""

import json
from pathlib import Path

import click
import numpy as np
import pandas as pd
from ase import Atoms
from sklearn.ensemble import RandomForestRegressor

from glassloop.cli.common import print_table
from papers.sites.center_environment import FEATURES, neighbour_weights, site_features
from papers.sites.crystals import occupancies
from papers.sites.table_validation import validate_table

CUTOFFS_A = {"alpha-Nb5Si3": 4.0, "bcc-Nb": 4.8}
PARTNER = [f"{name}_2" for name in FEATURES]


def feature_table(host: dict, substitutions: pd.DataFrame, cutoff_a: float) -> pd.DataFrame:
    """The features of both substituted sites. The hosts are unrelaxed, so all share one set of weights."""
    atoms = Atoms(host["species"], scaled_positions=host["frac_coords"], cell=host["lattice"], pbc=True)
    weights, rows = neighbour_weights(atoms, cutoff_a), []
    for each in substitutions.itertuples():
        sites, substituted = [each.center_index, each.partner_index], atoms.copy()
        substituted.symbols[sites] = [each.center_element, each.partner_element]
        rows.append(site_features(weights, occupancies(substituted))[sites].ravel())
    return pd.DataFrame(np.array(rows), substitutions.index, [*FEATURES, *PARTNER]).join(substitutions)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--repeats", default=3, show_default=True, help="Draws of the five grouped folds.")
def main(data: Path, repeats: int) -> None:
    hosts = json.loads((data / "hosts.json").read_text(encoding="utf-8"))
    energies = pd.read_csv(data / "substitution_energies.csv")
    forest = RandomForestRegressor(50, max_features=0.33, random_state=0)
    rows = []
    for name, cutoff_a in CUTOFFS_A.items():
        both = feature_table(hosts[name], energies[energies["host"] == name], cutoff_a)
        studies = {
            "Random forest, the centre": (both.drop(columns=PARTNER), forest),
            "Random forest, both sites": (both, forest),
            "The default, both sites": (both, None),
        }
        for study, (table, model) in studies.items():
            runs = [validate_table(table, "energy_eV", "cv_group", 5, seed, model) for seed in range(repeats)]
            scores = pd.DataFrame([run.scores() for run in runs])
            figures = [*scores["mae"].agg(["mean", "min", "max"]), *scores[["r2", "baseline_mae"]].mean()]
            rows.append([name, len(table), study, *(f"{figure:.3f}" for figure in figures)])
    print_table(["Host", "Cells", "Model", "MAE (eV)", "Least", "Most", "R²", "MAE of the mean"], rows)


if __name__ == "__main__":
    main()
