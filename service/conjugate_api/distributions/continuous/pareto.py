"""The Pareto distribution, as a belief about an upper bound, and what it predicts."""

from functools import cached_property
from typing import Self, cast

import numpy as np

from conjugate_api.distributions.base import Conjugate, Params, blend, is_scale, is_shape
from conjugate_api.distributions.continuous.transformed import Unlinked
from conjugate_api.distributions.links import log_ratio
from conjugate_api.distributions.univariate import Affine, Linked, Support
from conjugate_api.numerics.elementwise import INFINITY, ONE, Flags, Mask, Real, Tails, clip, take, where
from conjugate_api.numerics.integration.quadrature import Breakpoints


class Exponential(Linked):
    """p(x) = e^-x, from 0."""

    support: Support = (0.0, np.inf)
    rough_mean = rough_sd = ONE

    def tails(self, x: Real) -> Tails:
        x = clip(x, 0, np.inf)
        return -np.expm1(-x), np.exp(-x)

    def inverse(self, below: Real, above: Real) -> Real:
        return where(above < below, -np.log(above), -np.log1p(-below))

    def log_density(self, x: Real) -> Real:
        return where(x < 0, -np.inf, -x)

    def score(self, x: Real) -> Real:
        return 0 * x - 1

    @property
    def breakpoints(self) -> Breakpoints:
        return [[0, 2, 5, 9, 14, 20, 28, 37, 46]]

    def take(self, rows: Flags) -> "Exponential":
        return self


class Pareto(Unlinked, Conjugate):
    """p(x) = shape · minimum^shape / x^(shape + 1), from the minimum."""

    name = "pareto"

    def __init__(self, minimum: Real, shape: Real) -> None:
        super().__init__(Affine(Exponential(), np.log(minimum), 1 / shape))
        self.minimum, self.shape, self.support = minimum, shape, (minimum, np.inf)

    def faded(self, keep: Real, toward: Self) -> "Pareto":
        # What either belief rules out stays ruled out, however small its power.
        minimum = where(keep < 1, np.maximum(self.minimum, toward.minimum), self.minimum)
        return Pareto(minimum, blend(keep, self.shape, toward.shape))

    @property
    def params(self) -> Params:
        return {"minimum": self.minimum, "shape": self.shape}

    @property
    def proper(self) -> Mask:
        return (self.minimum > 0) & (self.shape > 0)

    @property
    def in_range(self) -> Mask:
        return is_scale(self.minimum) & is_shape(self.shape)

    def tails(self, x: Real) -> Tails:
        return Exponential().tails(self.shape * log_ratio(x, self.minimum))

    def log_density(self, x: Real) -> Real:
        return where(x < self.minimum, -np.inf, np.log(self.shape / x) - self.shape * log_ratio(x, self.minimum))

    @property
    def mean(self) -> Real:
        return where(self.shape > 1, self.minimum * (self.shape / (self.shape - 1)), INFINITY)

    @property
    def sd(self) -> Real:
        return where(self.shape > 2, self.mean / np.sqrt(self.shape * (self.shape - 2)), INFINITY)

    @property
    def reciprocal_mean(self) -> Real:
        return self.shape / (self.shape + 1) / self.minimum

    @property
    def mode(self) -> Real:
        return self.minimum


class UniformUnderPareto(Unlinked):
    """Uniform up to a Pareto bound: p(x) ∝ max(x, minimum)^(-shape - 1). It is flat at first, so has no one mode."""

    def __init__(self, bound: Pareto) -> None:
        super().__init__(Affine(TwoSidedExponential(bound.shape), np.log(bound.minimum)))
        self.bound = bound

    @property
    def mean(self) -> Real:
        return self.bound.mean / 2

    @property
    def sd(self) -> Real:
        return cast(Real, np.hypot(self.bound.sd / np.sqrt(3), self.bound.mean / np.sqrt(12)))

    def turning_points(self) -> list[float]:
        return []


class TwoSidedExponential(Linked):
    """p(x) ∝ e^x below 0, and e^(-rate · x) above it."""

    def __init__(self, rate: Real) -> None:
        self.rate, self.left, self.right = rate, rate / (rate + 1), 1 / (rate + 1)

    def tails(self, x: Real) -> Tails:
        low, high = clip(x, -np.inf, 0), self.rate * clip(x, 0, np.inf)
        below = self.left * np.exp(low) - self.right * np.expm1(-high)
        return below, self.right * np.exp(-high) - self.left * np.expm1(low)

    def inverse(self, below: Real, above: Real) -> Real:
        return where(below < self.left, np.log(below / self.left), -np.log(above / self.right) / self.rate)

    def log_density(self, x: Real) -> Real:
        return np.log(self.left) + where(x < 0, x, -self.rate * x)

    def score(self, x: Real) -> Real:
        return where(x < 0, ONE, -self.rate)

    @cached_property
    def breakpoints(self) -> Breakpoints:
        (steps,) = Exponential().breakpoints
        return [[-step for step in steps[:0:-1]] + [float(step / self.rate) for step in steps]]

    @property
    def rough_mean(self) -> Real:
        return 1 / self.rate - 1

    @property
    def rough_sd(self) -> Real:
        return np.hypot(1 / self.rate, 1)

    def take(self, rows: Flags) -> "TwoSidedExponential":
        return TwoSidedExponential(take(self.rate, rows))
