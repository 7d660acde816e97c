"""The gamma distribution and its powers: rates, variances, sds, mean lives."""

import math
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate, Continuous, Params, blend, is_scale, is_shape
from conjugate_api.distributions.links import LOG
from conjugate_api.distributions.univariate import Linked, Support
from conjugate_api.numerics.elementwise import (
    INFINITY,
    ONE,
    Array,
    Flags,
    Mask,
    Real,
    Tails,
    absolute,
    clip,
    every,
    patch,
    swap,
    take,
    where,
)
from conjugate_api.numerics.integration.quadrature import Breakpoints, around, doubled_until, log_gamma_offsets
from conjugate_api.numerics.special import incomplete_gamma
from conjugate_api.numerics.special.saddle_point import deviance, log_gamma_peak, log_gamma_ratio
from conjugate_api.numerics.tolerances import BREAKPOINT_DEPTH, LARGEST_PRODUCT_SHAPE

# Below this, a standard gamma variable's cdf is an exact power law, and figures are worked out on the log scale.
TINY = 1e-260


class GammaPower(Continuous):
    """factor · G^power, where G is Gamma(shape, rate). The power is one number, and may be negative.

    p(x) = z^shape · e^-z / (Γ(shape) · |power| · x), where z = rate · (x / factor)^(1 / power).
    """

    link = LOG
    support: Support = (0.0, np.inf)

    def __init__(self, shape: Real, rate: Real, power: Real = ONE, factor: Real = ONE) -> None:
        self.shape, self.rate, self.power, self.factor = shape, rate, power, factor

    def raised(self, power: Real, factor: Real = ONE) -> "GammaPower":
        """The distribution of factor · (this variable)^power."""
        power, factor = self.power * power, factor * self.factor**power
        # An inverse gamma has simpler moments, so it is preferred unless its scale, rate · factor, overflows.
        if isinstance(power, float) and power == -1 and every((scale := self.rate * factor) != np.inf):
            return InverseGamma(self.shape, scale)
        return GammaPower(self.shape, self.rate, power, factor)

    @property
    def proper(self) -> Mask:
        return (self.shape > 0) & (self.rate > 0) & (self.factor > 0) & (self.power == self.power)

    def _standard(self, x: Real) -> Real:
        return self.rate * (clip(x, 0, np.inf) / self.factor) ** (1 / self.power)

    def tails(self, x: Real) -> Tails:
        standard = self._standard(x)
        below, above = swap(self.power < 0, *incomplete_gamma.tails(self.shape, standard))
        kept = (standard > TINY) & (standard < np.inf)
        if every(kept):
            return below, above
        by_logs = self.linked.tails(LOG.forward(x))
        return where(kept, below, by_logs[0]), where(kept, above, by_logs[1])

    def inverse(self, below: Real, above: Real) -> Real:
        standard = incomplete_gamma.quantile(self.shape, *swap(self.power < 0, below, above))
        x = self.factor * (standard / self.rate) ** self.power
        kept = (standard > TINY) & (x > TINY) & (x < np.inf)
        return x if every(kept) else where(kept, x, np.exp(self.linked.inverse(below, above)))

    def log_density(self, x: Real) -> Real:
        standard = self._standard(x)
        inside = log_gamma_peak(self.shape) - deviance(self.shape, standard) - np.log(x * absolute(self.power))
        lost = np.logical_not((standard > TINY) & (standard < np.inf))
        return patch(inside, lost, _log_density_by_logs, self.shape, self.rate, self.power, self.factor, x)

    @property
    def centre(self) -> Real:
        return self.factor * (self.shape / self.rate) ** self.power

    @property
    def mean(self) -> Real:
        exists = self.shape + self.power > 0
        return where(exists, self.centre * np.exp(log_gamma_ratio(self.shape, self.power)), INFINITY)

    @property
    def sd(self) -> Real:
        excess = log_gamma_ratio(self.shape, 2 * self.power) - 2 * log_gamma_ratio(self.shape, self.power)
        return where(self.shape + 2 * self.power > 0, self.mean * np.sqrt(np.expm1(excess)), INFINITY)

    @property
    def mode(self) -> Real:
        return self.factor * (clip(self.shape - self.power, 0, np.inf) / self.rate) ** self.power

    @property
    def reciprocal_mean(self) -> Real:
        return self.raised(-ONE).mean

    @cached_property
    def linked(self) -> "LogGamma":
        return LogGamma(self.shape, np.log(self.factor) - self.power * np.log(self.rate), self.power)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return self.factor * (rng.standard_gamma(self.shape, n) / self.rate) ** self.power


def _log_density_by_logs(shape: Real, rate: Real, power: Real, factor: Real, x: Real) -> Real:
    u = np.log(clip(x, 5e-324, 1e308))
    at_zero = where((power > 0) & (shape < power), np.inf, -np.inf)
    limit = GammaPower(shape, rate, power, factor).linked.log_density(u) - u
    return where(x < 0, -np.inf, where((x == 0) & (shape != power), at_zero, limit))


class Gamma(GammaPower, Conjugate):
    """p(x) = rate^shape · x^(shape - 1) · e^(-rate · x) / Γ(shape)."""

    name = "gamma"

    def plus(self, count: Real, total: Real) -> "Gamma":
        return Gamma(self.shape + count, self.rate + total)

    @classmethod
    def with_moments(cls, mean: Real, sd: Real) -> Self:
        return cls((mean / sd) ** 2, mean / sd / sd)

    def faded(self, keep: Real, toward: Self) -> "Gamma":
        return Gamma(blend(keep, self.shape, toward.shape), blend(keep, self.rate, toward.rate))

    @property
    def params(self) -> Params:
        return {"shape": self.shape, "rate": self.rate}

    @property
    def in_range(self) -> Mask:
        return is_shape(self.shape) & is_scale(self.rate)

    @property
    def mean(self) -> Real:
        return self.shape / self.rate

    @property
    def sd(self) -> Real:
        return self.shape**0.5 / self.rate


class InverseGamma(GammaPower, Conjugate):
    """p(x) = scale^shape · x^(-shape - 1) · e^(-scale / x) / Γ(shape)."""

    name = "inverse-gamma"

    def __init__(self, shape: Real, scale: Real) -> None:
        super().__init__(shape, scale, -ONE)
        self.scale = scale

    def plus(self, count: Real, total: Real) -> "InverseGamma":
        return InverseGamma(self.shape + count, self.scale + total)

    def faded(self, keep: Real, toward: "InverseGamma") -> "InverseGamma":
        return InverseGamma(blend(keep, self.shape, toward.shape), blend(keep, self.scale, toward.scale))

    @property
    def params(self) -> Params:
        return {"shape": self.shape, "scale": self.scale}

    @property
    def in_range(self) -> Mask:
        return is_shape(self.shape) & is_scale(self.scale)

    @property
    def mean(self) -> Real:
        return where(self.shape > 1, self.scale / (self.shape - 1), INFINITY)

    @property
    def sd(self) -> Real:
        return where(self.shape > 2, self.mean / np.sqrt(self.shape - 2), INFINITY)


class LogGamma(Linked):
    """shift + stretch · U, where U is the log of a Gamma(shape, 1) variable: p(u) = exp(shape · u - e^u) / Γ(shape)."""

    def __init__(self, shape: Real, shift: Real, stretch: Real) -> None:
        self.shape, self.shift, self.stretch = shape, shift, stretch
        self.peak, self._mode = log_gamma_peak(shape) - np.log(absolute(stretch)), shift + stretch * np.log(shape)

    def tails(self, x: Real) -> Tails:
        return swap(self.stretch < 0, *incomplete_gamma.log_scale_tails(self.shape, (x - self.shift) / self.stretch))

    def inverse(self, below: Real, above: Real) -> Real:
        return self.shift + self.stretch * incomplete_gamma.log_quantile(
            self.shape, *swap(self.stretch < 0, below, above)
        )

    def log_density(self, x: Real) -> Real:
        offset = (x - self._mode) / self.stretch
        return self.peak - self.shape * (np.expm1(offset) - offset)

    def score(self, x: Real) -> Real:
        return -self.shape / self.stretch * np.expm1(clip((x - self._mode) / self.stretch, -np.inf, 600))

    @cached_property
    def breakpoints(self) -> Breakpoints:
        shape = max(float(self.shape), 1.0)  # A shape below 1 bends where 1 does, and then has a long tail.
        left, right = log_gamma_offsets(shape)
        (points,) = around(math.log(shape), doubled_until(left, BREAKPOINT_DEPTH / float(self.shape)), right)
        shift, stretch = float(self.shift), float(self.stretch)
        return [sorted([shift + stretch * point for point in points])]

    def shifted(self, by: Real) -> "LogGamma":
        return LogGamma(self.shape, self.shift + by, self.stretch)

    @property
    def rough_mean(self) -> Real:
        return self.shift + self.stretch * special.digamma(self.shape)

    @property
    def rough_sd(self) -> Real:
        return absolute(self.stretch) * np.sqrt(special.zeta(2, self.shape))

    def take(self, rows: Flags) -> "LogGamma":
        return LogGamma(take(self.shape, rows), take(self.shift, rows), take(self.stretch, rows))

    def log_density_table(self, x: Array) -> Array:
        """With no stretch, the log density is a x - b e^x + a constant, so the table is a product of matrices."""
        shape, mode = np.broadcast_arrays(self.shape, self._mode)
        if not every(self.stretch == 1) or shape.max() > LARGEST_PRODUCT_SHAPE or np.ptp(mode) > 600:
            return super().log_density_table(x)
        # The terms that cancel are largest in the narrowest distribution, so x is measured from its mode.
        origin = mode[shape.argmax()]
        statistics = np.array([x - origin, np.exp(np.fmin(x - origin, 700)), np.ones_like(x)])
        coefficients = np.array([shape, -shape * np.exp(origin - mode), self.peak + shape * (1 + origin - mode)])
        return np.asarray(statistics.T @ coefficients)
