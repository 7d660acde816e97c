from functools import cached_property

import numpy as np

from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.distributions.discrete.counts import Counts, is_count
from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import INFINITY, ONE, ZERO, Array, Real, Tails, clip, where
from conjugate_api.numerics.special import incomplete_beta
from conjugate_api.numerics.special.saddle_point import log_poisson_peak
from conjugate_api.numerics.time_limit import check_time

FIRST_COUNTS = 1024  # the first counts, whose cdf is one running sum; most quantiles lie among them
MOST_TERMS = 300_000  # keeps one tail to a fraction of a second


class BetaNegativeBinomial(Counts):
    """k failures before r successes: P(k) = C(k + r - 1, k) · B(alpha + r, beta + k) / B(alpha, beta)."""

    def __init__(self, successes: float, alpha: Real, beta: Real) -> None:
        self.successes, self.alpha, self.beta = successes, alpha, beta

    def _log_outcome(self, successes: Real, failures: Real) -> Real:
        """The beta-binomial log probability: likelihood · prior / posterior, at the posterior's peak."""
        posterior = LogitBeta(self.alpha + successes, self.beta + failures)
        u = posterior.mode
        orders = log_poisson_peak(successes) + log_poisson_peak(failures) - log_poisson_peak(successes + failures)
        # This form of the kernel holds for any number of trials, but needs counts above 0.
        likelihood = orders + incomplete_beta.LogitKernel(successes + 1e-17, failures + 1e-17).log(u)
        return likelihood + LogitBeta(self.alpha, self.beta).log_density(u) - posterior.peak

    def log_density(self, x: Real) -> Real:
        r, k = self.successes, clip(x, 0, 1e290)
        return where(is_count(x), np.log(r / (r + k)) + self._log_outcome(r, k), -np.inf)

    @cached_property
    def _first_cdf(self) -> Array:
        k, r = np.arange(FIRST_COUNTS - 1.0), self.successes
        steps = np.log((k + r) * (k + self.beta) / ((k + 1) * (k + r + self.alpha + self.beta)))
        return np.asarray(np.exp(self._log_outcome(r, ZERO) + np.append(0, steps.cumsum())).cumsum())

    def tails(self, x: Real) -> Tails:
        if isinstance(x, np.ndarray):
            below, above = np.transpose([self.tails(each) for each in x])
            return below, above
        if x < 0:
            return ZERO, ONE
        if x < FIRST_COUNTS and (below := self._first_cdf[int(x)]) < 0.999:
            return below, 1 - below
        # At most k failures come first just when r + k trials hold at least r successes.
        k = np.floor(min(float(x), 1e290))
        above = self._sum(k, -1)
        below = 1 - above if above < 0.999 else self._sum(k, 1)
        if below != below and above > 1 - 1e-5:
            raise NumericalError("a tail has too many terms")
        return (below, 1 - below) if below < 0.001 else (max(1 - above, ZERO), above)

    def _sum(self, k: float, direction: int) -> float:
        """Over fewer than r successes, or over r and more, outward until the terms vanish. NaN if they do not."""
        r, total, done = self.successes, ZERO, 0
        available = r if direction < 0 else k + 1
        while done < MOST_TERMS:
            check_time()
            steps = np.arange(done, min(4 * done + 64, available))
            extra = steps if direction > 0 else -1 - steps
            logs = np.asarray(self._log_outcome(r + extra, k - extra))
            total, done = total + np.exp(logs).sum(), done + steps.size
            if done >= available or (logs[-1] < logs[0] and np.exp(logs[-1]) <= 1e-19 * total):
                return np.float64(total)
        return np.nan

    @property
    def mean(self) -> Real:
        return where(self.alpha > 1, self.successes * self.beta / (self.alpha - 1), INFINITY)

    @property
    def sd(self) -> Real:
        a = self.alpha
        return where(
            a > 2, np.sqrt(self.mean * (self.successes + a - 1) * (self.beta + a - 1) / ((a - 1) * (a - 2))), INFINITY
        )

    @property
    def mode(self) -> Real:
        return np.floor(max((self.successes - 1) * (self.beta - 1) / (self.alpha + 1), 0))
