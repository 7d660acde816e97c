from functools import cached_property

import numpy as np

from conjugate_api.distributions.discrete.counts import TIE, Counts, is_count
from conjugate_api.numerics.elementwise import NAN, Array, Indices, Real, Tails, clip, where


class BetaBinomial(Counts):
    """P(k) = C(trials, k) · B(alpha + k, beta + trials - k) / B(alpha, beta). Parameters are plain numbers.

    Each tail is summed from its own end, since SciPy's 1 - cdf gives 0 for 4e-23.
    """

    def __init__(self, trials: float, alpha: Real, beta: Real) -> None:
        self.trials, self.alpha, self.beta = trials, alpha, beta
        self.support = (0.0, trials)

    @cached_property
    def _log_probabilities(self) -> Array:
        # Ratios of neighbours need no log-gammas. Summing them outward from the mean keeps the bulk's error small.
        k = np.arange(self.trials)
        rest = self.trials - 1 - k
        steps = np.log((rest + 1) * (k + self.alpha) / ((k + 1) * (rest + self.beta)))
        middle = round(float(self.mean))
        logs = np.concatenate([-steps[:middle][::-1].cumsum()[::-1], [0.0], steps[middle:].cumsum()])
        logs -= logs.max()
        return np.asarray(logs - np.log(np.exp(logs).sum()))

    @property
    def probabilities(self) -> Array:
        """Of each count from 0."""
        return np.exp(self._log_probabilities)

    @cached_property
    def _tails(self) -> tuple[Array, Array]:
        """For x from -1 to the number of trials."""
        masses = self.probabilities
        below, above = np.zeros((2, masses.size + 1))
        below[1:], above[:-1] = masses.cumsum(), masses[::-1].cumsum()[::-1]
        return below / below[-1], above / above[0]

    def _index(self, x: Real, least: int) -> Indices:
        return np.asarray(np.floor(clip(x, least, self.trials)) - least, np.intp)

    def tails(self, x: Real) -> Tails:
        index = self._index(x, -1)
        return self._tails[0][index], self._tails[1][index]

    def inverse(self, below: Real, above: Real) -> Real:
        from_below = self._tails[0].searchsorted(below * (1 - TIE)) - 1.0
        from_above = self.trials + 1 - self._tails[1][::-1].searchsorted(above * (1 + TIE), "right")
        return where(above < below, from_above, from_below)

    def log_density(self, x: Real) -> Real:
        return where(is_count(x) & (x <= self.trials), self._log_probabilities[self._index(x, 0)], -np.inf)

    @property
    def mean(self) -> Real:
        return self.trials * self.alpha / (self.alpha + self.beta)

    @property
    def sd(self) -> Real:
        total = self.alpha + self.beta
        return np.sqrt(self.mean * self.beta / total * (total + self.trials) / (total + 1))

    @property
    def mode(self) -> Real:
        flat_or_u_shaped = self.flat or (self.alpha < 1 and self.beta < 1 and self.trials > 1)
        return NAN if flat_or_u_shaped else float(self._log_probabilities.argmax())

    @property
    def flat(self) -> bool:
        return bool(self.alpha == self.beta == 1)
