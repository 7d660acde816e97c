"""A ratio less 1, from the distribution of its log."""

import numpy as np

from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.links import Link
from conjugate_api.distributions.univariate import Linked
from conjugate_api.numerics.elementwise import Mask, Real, Tails, clip, where

LOG_ONE_PLUS = Link(lambda x: np.log1p(clip(x, -1, np.inf)), np.expm1, lambda u: u, lambda _: 1.0)


class RelativeChange(Continuous):
    """The distribution of e^U - 1, for a log ratio U."""

    link = LOG_ONE_PLUS
    support = (-1.0, np.inf)

    def __init__(self, log_ratio: Continuous) -> None:
        self.log_ratio = log_ratio

    @property
    def linked(self) -> Linked:
        return self.log_ratio.linked

    @property
    def proper(self) -> Mask:
        return self.log_ratio.proper

    def tails(self, x: Real) -> Tails:
        return self.log_ratio.tails(self.link.forward(x))

    def inverse(self, below: Real, above: Real) -> Real:
        return np.expm1(self.log_ratio.inverse(below, above))

    def log_density(self, x: Real) -> Real:
        u = self.link.forward(x)
        return where(x > -1, self.log_ratio.log_density(u) - u, -np.inf)

    @property
    def mean(self) -> Real:
        return self.log_ratio.expm1_moments[0]

    @property
    def sd(self) -> Real:
        return self.log_ratio.expm1_moments[1]

    @property
    def mode(self) -> Real:
        """For a normal U."""
        return np.expm1(self.log_ratio.mode - self.log_ratio.variance)

    def turning_points(self) -> list[float]:
        return [float(self.log_ratio.mode - self.log_ratio.variance)]
