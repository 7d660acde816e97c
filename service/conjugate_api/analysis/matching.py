"""Distributions with two given quantiles: priors as people hold them."""

from collections.abc import Callable
from typing import cast

import numpy as np
from scipy import special

from conjugate_api import limits
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, InverseGamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.errors import NumericalError, Refusal
from conjugate_api.numerics.elementwise import Real
from conjugate_api.numerics.roots import bracketed_root
from conjugate_api.numerics.special import incomplete_beta, incomplete_gamma

# (p, value), with both the p and the value of the first below those of the second.
Point = tuple[Real, Real]
_LOG_SHAPES = np.log([limits.SMALLEST_SHAPE, limits.LARGEST_SHAPE])


def match_normal(low: Point, high: Point) -> Normal:
    sd = (high[1] - low[1]) / (special.ndtri(high[0]) - special.ndtri(low[0]))
    return Normal(low[1] - sd * special.ndtri(low[0]), sd)


def match_gamma(low: Point, high: Point) -> Gamma:
    def log_quantile(shape: Real, p: Real) -> Real:
        return incomplete_gamma.log_quantile(shape, p, 1 - p)

    shape = _shape_where(lambda a: np.log(high[1] / low[1]) - log_quantile(a, high[0]) + log_quantile(a, low[0]))
    return Gamma(shape, np.exp(log_quantile(shape, high[0]) - np.log(high[1])))


def match_inverse_gamma(low: Point, high: Point) -> InverseGamma:
    reciprocal = match_gamma((1 - high[0], 1 / high[1]), (1 - low[0], 1 / low[1]))
    return InverseGamma(reciprocal.shape, reciprocal.rate)


def match_beta(low: Point, high: Point) -> Beta:
    def miss(shapes: tuple[Real, Real], point: Point) -> Real:
        below, above = incomplete_beta.tails(*shapes, point[1], 1 - point[1])
        return cast(Real, np.clip(np.log(below) - np.log(above), -800, 800) - special.logit(point[0]))

    def through_low(total: Real) -> tuple[Real, Real]:
        """The shapes with this sum that meet the first point."""

        def shapes(log_odds: Real) -> tuple[Real, Real]:
            return total * special.expit(log_odds), total * special.expit(-log_odds)

        return shapes(bracketed_root(lambda log_odds: miss(shapes(log_odds), low), -100, 100, tolerance=1e-15))

    return Beta(*through_low(_shape_where(lambda total: miss(through_low(total), high))))


def _shape_where(miss: Callable[[Real], Real]) -> Real:
    """The root of a function that rises with the shape, bracketed outward from ordinary shapes."""
    low, high = np.float64(0), np.float64(4)
    while miss(np.exp(low)) > 0 and low > _LOG_SHAPES[0]:
        low, high = low - 4, low
    while miss(np.exp(high)) < 0 and high < _LOG_SHAPES[1]:
        low, high = high, high + 4
    try:
        return cast(Real, np.exp(bracketed_root(lambda log_shape: miss(np.exp(log_shape)), low, high, tolerance=1e-14)))
    except NumericalError:
        raise Refusal(
            f"these quantiles need a shape outside {limits.SMALLEST_SHAPE:g} to {limits.LARGEST_SHAPE:g}; "
            "choose values that are less extremely close together or far apart",
            "quantiles",
        ) from None
