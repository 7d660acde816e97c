"""The successes in further trials, whose probability is beta."""

from functools import cached_property

import numpy as np

from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.distributions.discrete.counts import TIE, Counts, is_count
from conjugate_api.numerics.elementwise import NAN, ONE, ZERO, Array, Indices, Real, Tails, clip, where
from conjugate_api.numerics.special.beta_comparison import beta_exceeds
from conjugate_api.numerics.special.incomplete_beta import LogitKernel
from conjugate_api.numerics.special.saddle_point import log_poisson_peak

MOST_TABULATED = 50_000  # Up to this many trials, a table of every count is quicker than three searches.


def log_outcome(successes: Real, failures: Real, alpha: Real, beta: Real) -> Real:
    """The log probability of these counts, in any order: likelihood · prior / posterior, at the posterior's peak."""
    posterior = LogitBeta(alpha + successes, beta + failures)
    u = np.log(posterior.alpha / posterior.beta)
    orders = log_poisson_peak(successes) + log_poisson_peak(failures) - log_poisson_peak(successes + failures)
    # This form of the kernel holds for any number of trials, but needs counts above 0.
    likelihood = orders + LogitKernel(successes + 1e-17, failures + 1e-17).log(u)
    return likelihood + LogitBeta(alpha, beta).log_density(u) - posterior.peak


class BetaBinomial(Counts):
    """P(k) = C(trials, k) · B(alpha + k, beta + trials - k) / B(alpha, beta)."""

    def __init__(self, trials: Real, alpha: Real, beta: Real) -> None:
        self.trials, self.alpha, self.beta = trials, alpha, beta
        self.support = (0.0, trials)

    def tails(self, x: Real) -> Tails:
        # There are over k successes just when the probability is above the (k + 1)-th smallest of the trials' uniforms.
        k, beyond = np.floor(clip(x, 0, self.trials - 1)), x >= self.trials
        above, below, _ = beta_exceeds(self.alpha, self.beta, k + 1, self.trials - k)
        return where(x < 0, ZERO, where(beyond, ONE, below)), where(x < 0, ONE, where(beyond, ZERO, above))

    def log_density(self, x: Real) -> Real:
        k = clip(x, 0, self.trials)
        return where(is_count(x) & (x <= self.trials), log_outcome(k, self.trials - k, self.alpha, self.beta), -np.inf)

    @property
    def mean(self) -> Real:
        return self.trials * self.alpha / (self.alpha + self.beta)

    @property
    def sd(self) -> Real:
        total = self.alpha + self.beta
        return np.sqrt(self.mean * self.beta / total * (total + self.trials) / (total + 1))

    @property
    def mode(self) -> Real:
        """The likeliest count, or the lower of two that are equally likely."""
        rise, fall = self.alpha - 1, self.beta - 1
        if rise + fall > 0:
            peak = np.ceil((self.trials + 1) * rise / (rise + fall) - 1)
            return clip(peak, 0, self.trials) + 0.0  # Adding 0 turns -0 into 0.
        flat_or_u_shaped = self.flat or (rise < 0 and fall < 0 and self.trials > 1)
        return NAN if flat_or_u_shaped else self.trials * (rise > fall)

    @property
    def flat(self) -> bool:
        return bool(self.alpha == self.beta == 1)


class TabulatedBetaBinomial(BetaBinomial):
    """One beta-binomial, as a table. Each tail is summed from its own end, since 1 - cdf would lose a small one."""

    @cached_property
    def _log_probabilities(self) -> Array:
        # Ratios of neighbours need no log-gammas. Summing them outward from the mean keeps the bulk's error small.
        k = np.arange(float(self.trials))
        rest = self.trials - 1 - k
        steps = np.log((rest + 1) * (k + self.alpha) / ((k + 1) * (rest + self.beta)))
        middle = round(float(self.mean))
        logs = np.concatenate([-steps[:middle][::-1].cumsum()[::-1], [0.0], steps[middle:].cumsum()])
        logs -= logs.max()
        return np.asarray(logs - np.log(np.exp(logs).sum()))

    @property
    def probabilities(self) -> Array:
        """The probability of each count from 0."""
        return np.exp(self._log_probabilities)

    @cached_property
    def _tails(self) -> tuple[Array, Array]:
        """Both tails, at each x from -1 to the number of trials."""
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


def beta_binomial(trials: Real, alpha: Real, beta: Real) -> BetaBinomial:
    tabulated = type(trials + alpha + beta) is not np.ndarray and trials <= MOST_TABULATED
    return (TabulatedBetaBinomial if tabulated else BetaBinomial)(trials, alpha, beta)
