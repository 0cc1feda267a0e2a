"""The paper's network: one layer of 20 sigmoid neurons, stopped early on alloys held back from it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.optimize import least_squares, minimize
from scipy.special import expit
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from papers.zhou.regressors import Predictor

NEURONS = 20
# As stated: stop at this mean squared error, or after this many steps with no gain on the held-back alloys.
GOAL, PATIENCE = 0.02, 10
# Not stated.
MAX_STEPS, LEARNING_RATE = 1000, 0.01


class _Stop(Exception):
    """Ends an optimiser's run from within."""


def _forward(weights: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The output and the neurons' values. `weights` is the hidden layer, the output layer, then its bias."""
    hidden = expit(inputs @ weights[: -NEURONS - 1].reshape(-1, NEURONS))
    return hidden @ weights[-NEURONS - 1 : -1] + weights[-1], hidden


@dataclass(frozen=True, eq=False)
class Errors:
    """The network's errors on some alloys, by its weights. `inputs` ends in a column of ones."""

    inputs: np.ndarray
    targets: np.ndarray

    def residuals(self, weights: np.ndarray) -> np.ndarray:
        return _forward(weights, self.inputs)[0] - self.targets

    def mean_square(self, weights: np.ndarray) -> float:
        return float(np.mean(self.residuals(weights) ** 2))

    def jacobian(self, weights: np.ndarray) -> np.ndarray:
        hidden = _forward(weights, self.inputs)[1]
        slopes = hidden * (1 - hidden) * weights[-NEURONS - 1 : -1]
        first = (self.inputs[:, :, None] * slopes[:, None, :]).reshape(len(hidden), -1)
        return np.column_stack([first, hidden, np.ones(len(hidden))])

    def gradient(self, weights: np.ndarray) -> np.ndarray:
        return 2 * self.residuals(weights) @ self.jacobian(weights) / len(self.targets)


Watch = Callable[[np.ndarray], None]


def _levenberg_marquardt(errors: Errors, start: np.ndarray, watch: Watch) -> None:
    def jacobian(weights: np.ndarray) -> np.ndarray:
        # MINPACK has no callback, but asks for the Jacobian once at each step that it accepts.
        watch(weights)
        return errors.jacobian(weights)

    least_squares(errors.residuals, start, jacobian, method="lm", x_scale=1.0, max_nfev=MAX_STEPS)


def _line_search(errors: Errors, start: np.ndarray, watch: Watch, method: str) -> None:
    options = {"maxiter": MAX_STEPS}
    minimize(errors.mean_square, start, jac=errors.gradient, method=method, callback=watch, options=options)


def _descent(errors: Errors, start: np.ndarray, watch: Watch, adaptive: bool) -> None:
    weights = torch.tensor(start)
    optimiser = torch.optim.SGD([weights], lr=LEARNING_RATE)
    for _ in range(MAX_STEPS):
        before = weights.clone()
        weights.grad = torch.tensor(errors.gradient(weights.numpy()))
        optimiser.step()
        if adaptive:
            # Lengthen the step while it gains. Where it overshoots, take it back and try a shorter one.
            gained = errors.mean_square(weights.numpy()) < errors.mean_square(before.numpy())
            optimiser.param_groups[0]["lr"] *= 1.05 if gained else 0.7
            if not gained:
                weights.copy_(before)
                continue
        watch(weights.numpy())


OPTIMISERS: dict[str, Callable[[Errors, np.ndarray, Watch], None]] = {
    "Levenberg-Marquardt": _levenberg_marquardt,
    "quasi-Newton": partial(_line_search, method="BFGS"),
    "conjugate gradients": partial(_line_search, method="CG"),
    "gradient descent": partial(_descent, adaptive=False),
    "adaptive gradient descent": partial(_descent, adaptive=True),
}


def fit_network(descriptors: np.ndarray, ln_dmax: np.ndarray, optimiser: str, seed: int) -> Predictor:
    """Train on 70 of every 85 alloys, and keep the weights that did best on the other 15."""
    fitted, held = train_test_split(np.arange(len(ln_dmax)), test_size=15 / 85, random_state=seed)
    scaler = StandardScaler().fit(descriptors[fitted])

    def inputs(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([scaler.transform(rows), np.ones(len(rows))])

    training, validation = (Errors(inputs(descriptors[rows]), ln_dmax[rows]) for rows in (fitted, held))
    steps = [np.random.default_rng(seed).uniform(-0.5, 0.5, (descriptors.shape[1] + 2) * NEURONS + 1)]
    scores = [validation.mean_square(steps[0])]

    def watch(weights: np.ndarray) -> None:
        steps.append(weights.copy())
        scores.append(validation.mean_square(weights))
        if len(scores) - 1 - np.argmin(scores) >= PATIENCE or training.mean_square(weights) <= GOAL:
            raise _Stop

    with suppress(_Stop):
        OPTIMISERS[optimiser](training, steps[0], watch)
    best = steps[np.argmin(scores)]
    return lambda rows: _forward(best, inputs(rows))[0]
