from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate, Params, is_scale
from conjugate_api.distributions.univariate import Linked
from conjugate_api.numerics.elementwise import Array, Flags, Mask, Real, Tails, absolute, clip, take, where
from conjugate_api.numerics.groups import pooled_mean
from conjugate_api.numerics.integration.quadrature import STEPS, Breakpoints, around
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI


class Normal(Conjugate, Linked):
    """p(x) = exp(-(x - mean)² / (2 sd²)) / (sd · √(2π)). An infinite sd makes it the flat, improper prior."""

    name = "normal"

    def __init__(self, mean: Real, sd: Real) -> None:
        self.location, self.scale = mean, sd

    @classmethod
    def with_moments(cls, mean: Real, sd: Real) -> Self:
        return cls(mean, sd)

    def faded(self, keep: Real, toward: Self) -> "Normal":
        # Precisions add. Their roots cannot overflow where an sd is tiny.
        own, other = np.sqrt(keep) / self.sd, np.sqrt(1 - keep) / toward.sd
        both = np.hypot(own, other)
        return Normal(pooled_mean(self.mean, (own / both) ** 2, toward.mean, (other / both) ** 2), 1 / both)

    @property
    def params(self) -> Params:
        return {"mean": self.location, "sd": self.scale}

    @property
    def proper(self) -> Mask:
        return (self.scale < np.inf) & (absolute(self.location) < np.inf)

    @property
    def in_range(self) -> Mask:
        return (absolute(self.location) < np.inf) & is_scale(self.scale)

    @property
    def linked(self) -> Self:
        return self

    def tails(self, x: Real) -> Tails:
        z = (x - self.location) / self.scale
        return special.ndtr(z), special.ndtr(-z)

    def inverse(self, below: Real, above: Real) -> Real:
        return self.location + self.scale * where(above < below, -special.ndtri(above), special.ndtri(below))

    def log_density(self, x: Real) -> Real:
        z = (x - self.location) / self.scale
        return -0.5 * z * z - np.log(self.scale) - LOG_ROOT_TWO_PI

    def score(self, x: Real) -> Real:
        return clip((self.location - x) / self.scale / self.scale, -1e300, 1e300)

    @cached_property
    def breakpoints(self) -> Breakpoints:
        offsets = [float(self.scale) * step for step in STEPS]
        return around(self.location, offsets, offsets)

    def shifted(self, by: Real) -> "Normal":
        return Normal(self.location + by, self.scale)

    @property
    def mean(self) -> Real:
        return self.location

    @property
    def sd(self) -> Real:
        return self.scale

    rough_mean, rough_sd = mean, sd

    @property
    def expm1_moments(self) -> tuple[Real, Real]:
        log_mean = self.location + self.variance / 2
        return np.expm1(log_mean), np.exp(log_mean) * np.sqrt(np.expm1(self.variance))

    def take(self, rows: Flags) -> "Normal":
        return Normal(take(self.location, rows), take(self.scale, rows))

    @property
    def mode(self) -> Real:
        return self.location

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return rng.normal(self.location, self.scale, n)
