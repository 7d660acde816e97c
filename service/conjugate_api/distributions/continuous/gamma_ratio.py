"""New values from the gamma-like families, whose rate is itself gamma."""

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.distributions.continuous.gamma import GammaPower
from conjugate_api.distributions.continuous.transformed import Unlinked, product_sd
from conjugate_api.distributions.links import LOG, Link
from conjugate_api.distributions.univariate import Affine, Support
from conjugate_api.numerics.elementwise import ONE, ZERO, Mask, Real, Tails, clip, where


class GammaRatio(Unlinked):
    """(scale · R)^power, where R is beta prime: p(r) = r^(top - 1) / (1 + r)^(top + bottom) / B(top, bottom)."""

    def __init__(self, top: Real, bottom: Real, scale: Real, power: Real = ONE) -> None:
        super().__init__(Affine(LogitBeta(top, bottom), power * np.log(scale), power))
        self.top, self.bottom, self.scale, self.power = top, bottom, scale, power
        self.factors = GammaPower(top, ONE, power), GammaPower(bottom, scale, -power)

    @property
    def proper(self) -> Mask:
        return self.linked.proper & (self.top > 0) & (self.bottom > 0)

    @property
    def mean(self) -> Real:
        return self.factors[0].mean * self.factors[1].mean

    @property
    def sd(self) -> Real:
        return product_sd(*self.factors)

    @property
    def mode(self) -> Real:
        return (self.scale * clip(self.top - self.power, 0, np.inf) / (self.bottom + self.power)) ** self.power


class LogLomax(Unlinked):
    """minimum · e^L, where L is Lomax: p(l) = shape · scale^shape / (scale + l)^(shape + 1). It has no moments."""

    def __init__(self, minimum: Real, shape: Real, scale: Real) -> None:
        super().__init__(GammaRatio(ONE, shape, scale).linked)
        self.support = (minimum, np.inf)
        self.link = Link(
            lambda x: LOG.forward(np.log1p(clip(x - minimum, 0, np.inf) / minimum)),
            lambda u: minimum * np.exp(np.exp(u)),
            lambda u: np.log(minimum) + np.exp(u) + u,
            lambda u: np.exp(u) + 1,
        )

    @property
    def proper(self) -> Mask:
        return self.support[0] > 0

    @property
    def mode(self) -> Real:
        return self.support[0]


class SometimesZero(Distribution):
    """P(0) = none, and above 0 the density is `some` times the amount's."""

    support: Support = (0.0, np.inf)

    def __init__(self, some: Real, none: Real, amount: Distribution) -> None:
        self.some, self.none, self.amount = some, none, amount

    @property
    def proper(self) -> Mask:
        return self.amount.proper

    def tails(self, x: Real) -> Tails:
        below, above = self.amount.tails(x)
        return where(x < 0, ZERO, self.none + self.some * below), where(x < 0, ONE, self.some * above)

    def inverse(self, below: Real, above: Real) -> Real:
        left = where(above < below, self.some - above, below - self.none)
        zero = left <= 0
        return where(
            zero, ZERO, self.amount.inverse(where(zero, 0.5, left / self.some), where(zero, 0.5, above / self.some))
        )

    def log_density(self, x: Real) -> Real:
        return np.log(self.some) + self.amount.log_density(x)

    @property
    def mean(self) -> Real:
        return self.some * self.amount.mean

    @property
    def sd(self) -> Real:
        return np.sqrt(self.some) * np.hypot(self.amount.sd, np.sqrt(self.none) * self.amount.mean)

    @property
    def mode(self) -> Real:
        return ZERO
