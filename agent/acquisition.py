"""How much a candidate is worth making: a BoTorch acquisition, weighted by the screen and the limits.

Every score is on a logarithmic scale, so adding the log of a chance multiplies by that chance. For the
default, greedy on Dmax, the score is ln(p_bulk × Dmax): the diameter to expect, counting a failure as zero.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from botorch.acquisition.logei import qLogExpectedImprovement
from botorch.acquisition.monte_carlo import qPosteriorStandardDeviation, qSimpleRegret, qUpperConfidenceBound
from botorch.acquisition.objective import GenericMCObjective
from botorch.sampling import SobolQMCNormalSampler
from scipy.special import log_ndtr

from agent.objective import Aim
from agent.outlook import Outlook
from agent.settings import Acquisition

_SAMPLES = 128
# Two standard deviations.
_UCB_BETA = 4.0
# A candidate that is expected to break a limit ranks below all that are not.
_BROKEN_LIMIT = 100.0
_TRADE_OFFS = 5


@dataclass(frozen=True)
class Policy:
    """How a batch is chosen. Campaigns set only `acquisition`; the ablations chose the rest."""

    acquisition: Acquisition = "greedy"
    screen_weight: float = 1.0
    # Pending experiments are taken to fall short by this many standard deviations, which spreads a batch out.
    caution: float = 0.25


DEFAULT_POLICY = Policy()


class Scorer:
    """Scores candidates under each of a few trade-offs between the aims; one aim has just one.

    Several aims are joined by Chebyshev scalarisation (ParEGO; Knowles 2006), which needs no compiler.
    """

    def __init__(
        self, policy: Policy, typical: Outlook, achieved: np.ndarray, rng: np.random.Generator
    ) -> None:
        """`typical` candidates set each aim's scale. `achieved` holds the (samples, aims) merits so far."""
        self.policy, self._seed = policy, int(rng.integers(2**31))
        aims, merits = typical.objective.aims, typical.merits(self._samples(typical))[:, :, 0]
        expected = merits.mean(0)
        # A miss of a target counts against how well it can be aimed; a gain, against how candidates differ.
        doubt = merits.std(0).quantile(0.05, dim=0).clamp_min(1e-4)
        open_ended = torch.tensor([aim.target is None for aim in aims] or [True])
        spread = torch.maximum(expected.std(0, correction=0) * open_ended, doubt)
        self._scale = torch.where(
            torch.tensor([aim == Aim("dmax_mm") for aim in aims] or [True]), 1.0, spread
        )
        likely = torch.from_numpy(typical.log_pass >= np.quantile(typical.log_pass, 0.8))
        self._ideal = expected[likely].amax(0)
        self._achieved = torch.from_numpy(achieved) if achieved.size else expected[likely]
        count = len(self._scale)
        if count == 1:
            weights = np.ones((1, 1))
        elif count == 2:
            first = np.array([0.5, 0.9, 0.1, 0.7, 0.3])
            weights = np.column_stack([first, 1 - first])
        else:
            weights = rng.dirichlet(np.ones(count), _TRADE_OFFS)
        self.trade_offs = torch.from_numpy(weights * count)

    def __call__(self, outlook: Outlook) -> np.ndarray:
        """(candidates, trade-offs) scores. Thompson sampling needs joint draws, so it shortlists by UCB."""
        values = [self._acquire(outlook, weights) for weights in self.trade_offs]
        return np.column_stack(values) + self._log_weight(outlook)[:, None]

    def for_slot(self, outlook: Outlook, slot: int, rng: np.random.Generator) -> np.ndarray:
        """The scores that fill one place in a batch, from a joint outlook."""
        weights = self.trade_offs[slot % len(self.trade_offs)]
        if self.policy.acquisition == "thompson":
            values = self._utility(outlook.merits(outlook.draw(1, rng)[0]), weights).numpy()
        else:
            values = self._acquire(outlook, weights)
        return values + self._log_weight(outlook)

    def shortfall(self, outlook: Outlook, row: int) -> np.ndarray:
        """For `Outlook.expect`: the cautious guess at a pending result, worse in whichever way is worse."""
        centre = torch.tensor(outlook.means[row], requires_grad=True)
        (slope,) = torch.autograd.grad((outlook.merits(centre) / self._scale).sum(), centre)
        return self.policy.caution * np.sign(slope.numpy())

    def _sampler(self) -> SobolQMCNormalSampler:
        return SobolQMCNormalSampler(torch.Size([_SAMPLES]), seed=self._seed)

    def _samples(self, outlook: Outlook) -> torch.Tensor:
        return self._sampler()(outlook.posterior(outlook.rows))

    def _utility(self, merits: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        behind = weights * (merits - self._ideal) / self._scale
        return 0.95 * behind.amin(-1) + 0.05 * behind.mean(-1)

    def _acquire(self, outlook: Outlook, weights: torch.Tensor) -> np.ndarray:
        def utility(samples: torch.Tensor, X: torch.Tensor | None = None) -> torch.Tensor:
            return self._utility(outlook.merits(samples), weights)

        shared: dict[str, Any] = {
            "model": outlook,
            "objective": GenericMCObjective(utility),
            "sampler": self._sampler(),
        }
        with torch.no_grad():
            match self.policy.acquisition:
                case "greedy":
                    return qSimpleRegret(**shared)(outlook.rows).numpy()
                case "log_ei":
                    best = self._utility(self._achieved, weights).max()
                    return qLogExpectedImprovement(best_f=best, **shared)(outlook.rows).numpy()
                case "uncertain":
                    return qPosteriorStandardDeviation(**shared)(outlook.rows).clamp_min(1e-9).log().numpy()
                case "ucb" | "thompson":
                    return qUpperConfidenceBound(beta=_UCB_BETA, **shared)(outlook.rows).numpy()

    def log_within_limits(self, outlook: Outlook) -> np.ndarray:
        """(limits, candidates) log chances of keeping to each limit, taking each property as log-normal."""
        chances = []
        for name, limit in outlook.objective.limits.items():
            logs = outlook.values(name, self._samples(outlook)).log()[:, :, 0].numpy()
            centre, spread = logs.mean(0), logs.std(0) + 1e-6
            for sign, edge in ((1, limit.min), (-1, limit.max)):
                if edge:
                    chances.append(log_ndtr(sign * (centre - np.log(edge)) / spread))
        return np.reshape(chances, (-1, len(outlook.means)))

    def _log_weight(self, outlook: Outlook) -> np.ndarray:
        within = self.log_within_limits(outlook)
        broken = _BROKEN_LIMIT * (within < np.log(0.5)).sum(0)
        return self.policy.screen_weight * outlook.log_pass + within.sum(0) - broken
