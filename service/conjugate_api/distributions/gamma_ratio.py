"""New values from the gamma-like families, whose rate is itself gamma."""

from typing import Any

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.beta import LogitBeta
from conjugate_api.distributions.gamma import GammaPower
from conjugate_api.distributions.links import LOG, Link
from conjugate_api.distributions.transformed import Affine, Unlinked, product_sd
from conjugate_api.numerics.elementwise import ONE, ZERO, Real, Tails, clip, where


class GammaRatio(Unlinked):
    """(scale · G / H)^power, where G is Gamma(top, 1) and H is Gamma(bottom, 1). A top of 1 makes it Lomax."""

    def __init__(self, top: Real, bottom: Real, scale: Real, power: Real = ONE) -> None:
        super().__init__(Affine(LogitBeta(top, bottom), power * np.log(scale), power))
        self.top, self.bottom, self.scale, self.power = top, bottom, scale, power
        self.factors = GammaPower(top, ONE, power), GammaPower(bottom, scale, -power)

    @property
    def proper(self) -> Any:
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
    """minimum · e^L, where L is Lomax. Its tail is too heavy for any moment."""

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
    def proper(self) -> Any:
        return self.support[0] > 0

    @property
    def mode(self) -> Real:
        return self.support[0]


class SometimesZero(Distribution):
    """An amount with some probability, and otherwise 0."""

    support = (0.0, np.inf)

    def __init__(self, some: Real, none: Real, amount: Distribution) -> None:
        self.some, self.none, self.amount = some, none, amount

    @property
    def proper(self) -> Any:
        return self.amount.proper

    def tails(self, x: Real) -> Tails:
        below, above = self.amount.tails(x)
        return where(x < 0, ZERO, self.none + self.some * below), where(x < 0, ONE, self.some * above)

    def inverse(self, below: Real, above: Real) -> Real:
        zero = where(above < below, above >= self.some, below <= self.none)
        left = where(above < below, self.some - above, below - self.none)
        return where(
            zero, ZERO, self.amount.inverse(where(zero, 0.5, left / self.some), where(zero, 0.5, above / self.some))
        )

    def log_density(self, x: Real) -> Real:
        return np.log(self.some) + self.amount.log_density(x)

    def turning_points(self) -> None:
        return None

    @property
    def mean(self) -> Real:
        return self.some * self.amount.mean

    @property
    def sd(self) -> Real:
        return np.sqrt(self.some) * np.hypot(self.amount.sd, np.sqrt(self.none) * self.amount.mean)

    @property
    def mode(self) -> Real:
        return ZERO
