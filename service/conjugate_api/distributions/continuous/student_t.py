from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Continuous, is_scale
from conjugate_api.distributions.univariate import Linked
from conjugate_api.numerics.elementwise import (
    INFINITY,
    NAN,
    Flags,
    Mask,
    Real,
    Tails,
    absolute,
    branch,
    patch,
    swap,
    take,
    where,
)
from conjugate_api.numerics.integration.quadrature import HORIZON, Breakpoints, around, doubled_until
from conjugate_api.numerics.smooth_columns import interpolated, is_long_column
from conjugate_api.numerics.special import incomplete_beta
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI, log_gamma_ratio
from conjugate_api.numerics.tolerances import BREAKPOINT_DEPTH


class StudentT(Continuous, Linked):
    """p(x) ∝ (1 + z² / df)^(-(df + 1) / 2), where z = (x - location) / scale.

    df / (df + z²) is Beta(df / 2, 1 / 2). That form takes over from SciPy where z² would overflow.
    """

    def __init__(self, df: Real, location: Real, scale: Real) -> None:
        self.df, self.location, self.scale = df, location, scale

    @property
    def proper(self) -> Mask:
        return (self.df > 0) & is_scale(self.scale) & (absolute(self.location) < np.inf)

    @property
    def linked(self) -> Self:
        return self

    def _log_ratio(self, x: Real) -> Real:
        """log(z² / df), which stays finite where z² does not."""
        return 2 * np.log(absolute(x - self.location) / (self.scale * np.sqrt(self.df)))

    def tails(self, x: Real) -> Tails:
        z = absolute(x - self.location) / self.scale
        tail = branch(z < 1e100, lambda df, z: special.stdtr(df, -z), _far_tail, self.df, z)
        tail = patch(tail, (self.df == 1) & (z < 1), _cauchy_tail, z)  # SciPy's Cauchy cdf is flat near 0.
        return swap(x > self.location, tail, 1 - tail)

    def inverse(self, below: Real, above: Real) -> Real:
        tail = where(above < below, above, below)
        # At 4 degrees of freedom, SciPy's closed form is 4e-5 off near the median.
        usual = (self.df >= 1) & (tail > 1e-13) & ((tail < 0.3) | (tail == 0.5))
        distance = self.scale * branch(usual, _scipy_distance, _far_distance, self.df, tail)
        return self.location + where(above < below, distance, -distance)

    @cached_property
    def _peak(self) -> Real:
        return log_gamma_ratio(self.df / 2, 0.5) - LOG_ROOT_TWO_PI - np.log(self.scale)

    def log_density(self, x: Real) -> Real:
        return self._peak - (self.df + 1) / 2 * np.logaddexp(0, self._log_ratio(x))

    def score(self, x: Real) -> Real:
        z = (x - self.location) / self.scale
        return -(self.df + 1) / (self.df / z + z) / self.scale

    @cached_property
    def breakpoints(self) -> Breakpoints:
        core = float(self.scale * np.minimum(1, np.sqrt(self.df)))
        reach = self.scale * np.sqrt(self.df * np.expm1(2 * BREAKPOINT_DEPTH / self.df))
        offsets = doubled_until([core], min(float(reach), HORIZON * core))
        return around(self.location, offsets, offsets)

    def shifted(self, by: Real) -> "StudentT":
        return StudentT(self.df, self.location + by, self.scale)

    @property
    def mean(self) -> Real:
        return where(self.df > 1, self.location, NAN)

    @property
    def sd(self) -> Real:
        return where(self.df > 2, self.scale * np.sqrt(self.df / (self.df - 2)), INFINITY)

    rough_mean, rough_sd = mean, sd

    def take(self, rows: Flags) -> "StudentT":
        return StudentT(take(self.df, rows), take(self.location, rows), take(self.scale, rows))

    @property
    def mode(self) -> Real:
        return self.location


def _scipy_distance(df: Real, tail: Real) -> Real:
    if not is_long_column(df, tail):
        return -special.stdtrit(df, tail)
    distance = np.exp(interpolated(lambda inverse: np.log(-special.stdtrit(2 / inverse, tail)), np.asarray(2 / df)))
    return patch(distance, distance != distance, lambda df: -special.stdtrit(df, tail), df)


def _cauchy_tail(z: Real) -> Real:
    return 0.5 - np.arctan(z) / np.pi


def _far_tail(df: Real, z: Real) -> Real:
    return incomplete_beta.logit_tails(df / 2, 0.5, np.log(df) - 2 * np.log(z))[0] / 2


def _far_distance(df: Real, tail: Real) -> Real:
    outside = where(tail < 0.5, 2 * tail, 0.5)
    logit = incomplete_beta.logit_quantile(df / 2, 0.5, outside, 1 - outside)
    return where(tail < 0.5, np.exp((np.log(df) - logit) / 2), 0.0)
