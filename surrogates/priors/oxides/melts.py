"""The chance that an oxide melt gives a glass, learnt from published glass-forming diagrams.

The package holds its coefficients, which `scripts.melt_data` fits, and none of the melts.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import BinaryIO, Self

import numpy as np
from scipy.special import expit

from glasschem.blends import Blends
from glasschem.oxides import OXIDES
from surrogates.features.points import element_sets
from surrogates.priors.classifiers import Layers, fit_network, network_outputs
from surrogates.priors.oxides.gaps import LOST, Gaps
from surrogates.priors.oxides.network import Inputs, features_of

FILE = "melt_screen.npz"
_FOLDS, _WIDTHS = 5, (64, 32)


@dataclass(frozen=True, eq=False)
class MeltModel:
    """A network for each fold of oxide sets, calibrated on the sets that it lacked; and the gaps."""

    inputs: Inputs
    layers: Layers
    # Of the networks' log odds, of ln(1 + distance), and of 1.
    calibration: np.ndarray
    # The distance from a published glass that says nothing either way.
    usual_distance: float
    gaps: Gaps

    @classmethod
    def fit(cls, melts: Blends, outcomes: np.ndarray, distances: np.ndarray) -> Self:
        """Each outcome is glass, crystal or separated. The distances are to the nearest published glass."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import GroupKFold

        features, is_glass = features_of(melts), outcomes == "glass"
        inputs = Inputs(OXIDES, features.mean(0), features.std(0).clip(0.05))
        x, votes, networks = inputs(melts, features).astype(np.float32), np.zeros(len(melts)), []
        for seed, (train, test) in enumerate(GroupKFold(_FOLDS).split(x, groups=element_sets(melts))):
            steps = {"batch_size": 256, "learning_rate_init": 0.003, "random_state": seed}
            networks.append(
                fit_network(x[train], is_glass[train], None, hidden_layer_sizes=_WIDTHS, alpha=0.02, **steps)
            )
            # An oxide that it never saw acts by its chemistry alone.
            networks[-1][0][0, :-1][~x[train].any(0)] = 0
            votes[test] = _log_odds(networks[-1], x[test])
        gaps, remoteness = Gaps.read(melts, outcomes), np.log1p(distances)
        line = LogisticRegression().fit(np.c_[votes, remoteness], is_glass, 1 - gaps.inside(melts))
        layers = [np.concatenate(each) for each in zip(*networks, strict=True)]
        return cls(inputs, layers, np.append(line.coef_, line.intercept_), np.expm1(remoteness.mean()), gaps)

    def chances(self, blends: Blends, distances: np.ndarray) -> np.ndarray:
        votes = _log_odds(self.layers, self.inputs(blends, features_of(blends)))
        terms = np.c_[votes, np.log1p(distances), np.ones(len(blends))]
        return expit(terms @ self.calibration) * (1 - LOST * self.gaps.inside(blends))

    def save(self, file: BinaryIO) -> None:
        np.savez_compressed(
            file,
            *self.layers,
            oxides=self.inputs.oxides,
            scaling=[self.inputs.centre, self.inputs.spread],
            calibration=self.calibration,
            usual_distance=self.usual_distance,
            gap_ends=self.gaps.ends,
            gap_closing=self.gaps.closing,
        )


@cache
def bundled_model() -> MeltModel:
    with (files("glasschem") / "data" / FILE).open("rb") as file, np.load(file) as saved:
        return MeltModel(
            Inputs(tuple(saved["oxides"].tolist()), *saved["scaling"]),
            [saved[f"arr_{layer}"] for layer in range(len(_WIDTHS) + 1)],
            saved["calibration"],
            float(saved["usual_distance"]),
            Gaps(saved["gap_ends"], saved["gap_closing"]),
        )


def _log_odds(layers: Layers, x: np.ndarray) -> np.ndarray:
    return network_outputs(layers, x).mean(0)[:, 0]
