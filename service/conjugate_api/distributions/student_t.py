from functools import cached_property
from typing import Any

import numpy as np

from conjugate_api.distributions.base import Distribution, is_scale
from conjugate_api.distributions.quadrature import DEPTH, HORIZON, Landmarks, around, outward
from conjugate_api.numerics import incomplete_beta
from conjugate_api.numerics.elementwise import INFINITY, NAN, Real, Tails, swap, where
from conjugate_api.numerics.saddle_point import LOG_ROOT_TWO_PI, log_gamma_ratio


class StudentT(Distribution):
    """With z the standardised value, df / (df + z²) is Beta(df / 2, 1 / 2), whose logit is log(df / z²)."""

    def __init__(self, df: Real, location: Real, scale: Real) -> None:
        self.df, self.location, self.scale = df, location, scale

    @property
    def proper(self) -> Any:
        return (self.df > 0) & is_scale(self.scale) & (abs(self.location) < np.inf)

    def _log_ratio(self, x: Real) -> Real:
        """log(z² / df), which stays finite where z² does not."""
        return 2 * np.log(abs(x - self.location) / (self.scale * np.sqrt(self.df)))

    def tails(self, x: Real) -> Tails:
        outside, inside = incomplete_beta.logit_tails(self.df / 2, 0.5, -self._log_ratio(x))
        return swap(x > self.location, outside / 2, 0.5 + inside / 2)

    def inverse(self, below: Real, above: Real) -> Real:
        outside = 2 * where(above < below, above, below)
        central = outside >= 1
        outside = where(central, 0.5, outside)
        logit = incomplete_beta.logit_quantile(self.df / 2, 0.5, outside, 1 - outside)
        distance = where(central, 0.0, np.exp(np.log(self.scale) + (np.log(self.df) - logit) / 2))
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
    def landmarks(self) -> Landmarks:
        core = self.scale * min(1, np.sqrt(self.df))
        reach = self.scale * np.sqrt(self.df * np.expm1(2 * DEPTH / self.df))
        offsets = outward([float(core)], min(reach, HORIZON * core))
        return around(self.location, offsets, offsets)

    def shifted(self, by: Real) -> "StudentT":
        return StudentT(self.df, self.location + by, self.scale)

    @property
    def mean(self) -> Real:
        return where(self.df > 1, self.location, NAN)

    @property
    def sd(self) -> Real:
        return where(self.df > 2, self.scale * np.sqrt(self.df / (self.df - 2)), INFINITY)

    @property
    def mode(self) -> Real:
        return self.location
