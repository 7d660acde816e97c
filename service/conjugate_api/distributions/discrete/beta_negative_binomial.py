"""The failures before some further successes, whose probability is beta."""

import numpy as np

from conjugate_api.distributions.discrete.beta_binomial import log_outcome
from conjugate_api.distributions.discrete.counts import Counts, is_count
from conjugate_api.numerics.elementwise import INFINITY, ONE, ZERO, Real, Tails, clip, where
from conjugate_api.numerics.special.beta_comparison import beta_exceeds
from conjugate_api.numerics.special.incomplete_gamma import extend_below_floor

POWER_LAW = 1e60  # Past this count, the upper tail falls as count^-alpha to the last digit.


class BetaNegativeBinomial(Counts):
    """k failures before r successes: P(k) = C(k + r - 1, k) · B(alpha + r, beta + k) / B(alpha, beta)."""

    def __init__(self, successes: Real, alpha: Real, beta: Real) -> None:
        self.successes, self.alpha, self.beta = successes, alpha, beta

    def log_density(self, x: Real) -> Real:
        r, k = self.successes, clip(x, 0, 1e290)
        return where(is_count(x), np.log(r / (r + k)) + log_outcome(r, k, self.alpha, self.beta), -np.inf)

    def tails(self, x: Real) -> Tails:
        # At most k failures come first just when r + k trials hold at least r successes.
        below, above, _ = beta_exceeds(self.alpha, self.beta, self.successes, np.floor(clip(x, 0, POWER_LAW)) + 1)
        above, below = extend_below_floor(self.alpha, np.log(clip(x / POWER_LAW, 1, np.inf)), above, below)
        return where(x < 0, ZERO, below), where(x < 0, ONE, above)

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
