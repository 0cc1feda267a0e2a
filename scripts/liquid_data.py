"""The liquid model of gliquid: the phases of the pure elements, and the parameters of each pair."""

import json
from collections.abc import Callable
from typing import BinaryIO

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from xgboost import Booster

from glasschem.elements import ALLOY_ELEMENTS, mixing_enthalpy
from surrogates.thermodynamics.melt import Melts

_MODELS = "gliquid/models/20261017_003407"
_COLUMNS = {"L0_a": "l0_j_mol", "L0_b": "l0_j_mol_k", "L1_a": "l1_j_mol"}
# It has no energies for promethium, which melts within 20 K of its neighbour.
_STAND_INS = {"Pm": "Nd"}
Reader = Callable[[str], BinaryIO]


def phases(read: Reader) -> pd.DataFrame:
    """Each solid and the liquid, with its enthalpy and entropy above the ground state's."""
    known = json.load(read("gliquid/reference/phase_transitions.json"))["elements"]
    rows = [
        (symbol, phase["phase_type"], phase["enthalpy_J_per_mol"], phase["entropy_J_per_mol_K"])
        for symbol in ALLOY_ELEMENTS
        for phase in known[_STAND_INS.get(symbol, symbol)]["phases"]
        if phase["transition_temperature_K"] is not None and phase["phase_type"] != "gas"
    ]
    return pd.DataFrame(rows, columns=["symbol", "phase", "enthalpy_j_mol", "entropy_j_mol_k"])


def pairs(read: Reader) -> pd.DataFrame:
    """Every pair's parameters. Those that gliquid lacks are `estimated` from the pair's compounds.

    Redlich-Kister terms are fitted to each pair's convex hull, and gliquid's own parameters are regressed on
    those and on Miedema's enthalpy. That explains 92% of the variance of L0, and Miedema's alone 66%.
    """
    places = np.column_stack(np.triu_indices(len(ALLOY_ELEMENTS), 1))
    shares = np.linspace(0.1, 0.9, 9)
    hulls = [Melts(np.tile([x, 1 - x], (len(places), 1)), places).frozen[0] for x in shares]
    terms = (shares * (1 - shares))[:, None] * np.column_stack([np.ones(9), 2 * shares - 1])
    even, odd = np.linalg.lstsq(terms, np.array(hulls))[0]
    symmetric = np.column_stack([even, mixing_enthalpy().to_numpy()[*places.T]])

    names = pd.MultiIndex.from_arrays(np.array(ALLOY_ELEMENTS)[places.T], names=["first", "second"])
    table = _predicted(read).reindex(names)
    known = table.notna().all(axis=1).to_numpy()
    for column, inputs in zip(table, (symmetric, symmetric, odd[:, None]), strict=True):
        line = LinearRegression(fit_intercept=inputs is symmetric).fit(inputs[known], table[column][known])
        table.loc[~known, column] = line.predict(inputs[~known])
    table = table.round({"l0_j_mol": 0, "l0_j_mol_k": 2, "l1_j_mol": 0})
    return table.assign(estimated=1 * ~known).reset_index()


def _predicted(read: Reader) -> pd.DataFrame:
    """The Redlich-Kister parameters that its ensemble predicts. L1 multiplies x_first - x_second."""
    manifest = json.load(read(f"{_MODELS}/manifest.json"))

    def predicted(target: str) -> pd.Series:
        rows = json.load(read(f"{_MODELS}/features_{manifest['target_frames'][target]}.json"))["rows"]
        features, members = np.array(list(rows.values()), float), []
        for member in manifest["members"]:
            scaling = json.load(read(f"{_MODELS}/{member}/preprocess.json"))
            inputs, outputs = scaling["features"][target], scaling["targets"][target]
            booster = Booster(model_file=bytearray(read(f"{_MODELS}/{member}/{target}.ubj").read()))
            values = booster.inplace_predict((features - inputs["center"]) / inputs["scale"])
            members.append(values * outputs["scale"] + outputs["mean"])
        return pd.Series(np.mean(members, 0), pd.MultiIndex.from_tuples(name.split("-") for name in rows))

    table = pd.DataFrame({column: predicted(target) for target, column in _COLUMNS.items()})
    # The symmetric features are listed for one order of a pair only.
    table = table.fillna(table[["l0_j_mol", "l0_j_mol_k"]].swaplevel())
    return table.assign(l1_j_mol=(table["l1_j_mol"] - table["l1_j_mol"].swaplevel()) / 2)
