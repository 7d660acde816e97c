"""The events in a further exposure, whose rate is gamma."""

import numpy as np

from conjugate_api.distributions.discrete.counts import Counts, is_count
from conjugate_api.numerics.elementwise import Real, Tails, clip, where
from conjugate_api.numerics.special import incomplete_beta
from conjugate_api.numerics.special.saddle_point import log_beta_peak


class NegativeBinomial(Counts):
    """P(k) = C(k + shape - 1, k) · q^k · (1 - q)^shape, where q = exposure / (exposure + rate)."""

    def __init__(self, shape: Real, rate: Real, exposure: Real) -> None:
        self.shape, self.odds = shape, exposure / rate
        # Both shares are formed directly: 1 - p loses the digits of a small exposure.
        self.shares = 1 / (1 + self.odds), 1 / (1 + rate / exposure)

    def tails(self, x: Real) -> Tails:
        below, above = incomplete_beta.tails(self.shape, np.floor(clip(x, 0, 1e150)) + 1, *self.shares)
        return where(x < 0, 0.0, below), where(x < 0, 1.0, above)

    def log_density(self, x: Real) -> Real:
        a, b = self.shape, x + 1
        log_beta_density = log_beta_peak(a, b) + incomplete_beta.log_kernel(a, b, *self.shares)
        return where(is_count(x), log_beta_density - np.log((a + x) * self.shares[1]), -np.inf)

    @property
    def mean(self) -> Real:
        return self.shape * self.odds

    @property
    def sd(self) -> Real:
        return np.sqrt(self.mean) * np.sqrt(1 + self.odds)

    @property
    def mode(self) -> Real:
        return np.floor(clip(self.shape - 1, 0, np.inf) * self.odds)
