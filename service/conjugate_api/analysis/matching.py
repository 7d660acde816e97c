"""Distributions with two given quantiles, or a given mean and sd: priors as people hold them.

A gamma's ratio of two quantiles depends on its shape alone, so one root search finds it. A beta needs a search in both
shapes: Powell's method where that converges, and otherwise one search inside another.
"""

from collections.abc import Callable
from functools import cache
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from conjugate_api import limits
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.links import log_ratio
from conjugate_api.errors import NumericalError, Refusal, require
from conjugate_api.numerics.elementwise import ONE, Array, Real, absolute, clip, every, swap, where
from conjugate_api.numerics.roots import bracketed_root, solve
from conjugate_api.numerics.special import incomplete_beta, incomplete_gamma
from conjugate_api.numerics.special.saddle_point import log_gamma_ratio

# A `Point` is (p, value). Of two points, the first has both the lower p and the lower value.
Point = tuple[Real, Real]
Shapes = tuple[Real, Real]
_LOG_SHAPES = np.log([limits.SMALLEST_SHAPE, limits.LARGEST_SHAPE])


def match_normal(low: Point, high: Point) -> Normal:
    sd = (high[1] - low[1]) / (special.ndtri(high[0]) - special.ndtri(low[0]))
    return Normal(low[1] - sd * special.ndtri(low[0]), sd)


def match_gamma(low: Point, high: Point, power: Real = ONE, factor: Real = ONE) -> Gamma:
    """The gamma G for which factor · G^power has these quantiles."""
    if type(power) is np.ndarray:  # Each different power needs a search of its own.
        powers, rows = np.unique(power, return_inverse=True)
        require(powers.size <= limits.POINTS, f"serve at most {limits.POINTS:,} different known shapes", "quantiles")
        shape: Real = np.array([match_gamma(low, high, each).shape for each in powers])[rows]
    else:
        spread = log_ratio(high[1], low[1])
        guess = (power / match_normal((low[0], 0), (high[0], spread)).sd) ** 2 + 0.5
        shape = _shape_where(
            lambda a: np.log(spread / (power * (_log_quantile(a, high, power) - _log_quantile(a, low, power)))), guess
        )
    return Gamma(shape, np.exp(_log_quantile(shape, high, power) - np.log(high[1] / factor) / power))


def _log_quantile(shape: Real, point: Point, power: Real) -> Real:
    """The log of the standard gamma's quantile that, raised to the power, is to be this point's value."""
    return incomplete_gamma.log_quantile(shape, *swap(power < 0, point[0], 1 - point[0]))


def gamma_with_moments(mean: Real, sd: Real, power: Real = ONE, factor: Real = ONE) -> Gamma:
    """The gamma G for which factor · G^power has this mean and sd. The power is 1, or below 0."""
    shape = (mean / sd) ** 2
    if not every(power == 1):
        shape = shape + 2 if every(power == -1) else _shape_with_variation(sd / mean, power)
    return gamma_with_mean(shape, mean, power, factor)


def gamma_with_mean(shape: Real, mean: Real, power: Real, factor: Real) -> Gamma:
    if every(absolute(power) == 1):
        return Gamma(shape, where(power > 0, shape * factor / mean, (shape - 1) * mean / factor))
    return Gamma(shape, shape * (mean / factor * np.exp(-log_gamma_ratio(shape, power))) ** (-1 / power))


def _shape_with_variation(variation: Real, power: Real) -> Real:
    """The shape at which G^power has this sd / mean. The search is on log(shape + 2 · power), where the sd exists."""
    wanted = np.log1p(variation**2)

    def miss(log_excess: Real) -> tuple[Real, Real]:
        excess = np.exp(log_excess)
        shape = excess - 2 * power
        spread = log_gamma_ratio(shape, 2 * power) - 2 * log_gamma_ratio(shape, power)
        exact = 2 * special.digamma(shape + power) - special.digamma(excess) - special.digamma(shape)
        # For a large shape, `exact` cancels.
        fall = where(excess < 1e4 * (1 - power), exact, (power / (shape + power)) ** 2)
        return np.log(wanted / spread), excess * fall / spread

    # Nearer than this to its limit, a rounded shape no longer gives the sd to nine digits.
    least = np.log(-1e-6 * power)
    require(miss(least)[0] < 0, "is too large beside the mean: send two quantiles instead", "sd")
    return np.exp(solve(miss, np.log(power**2 / wanted), least, 2 * _LOG_SHAPES[1])) - 2 * power


def match_beta(low: Point, high: Point) -> Beta:
    return Beta(*(_beta_from_guess(low, high) or _beta_by_bracketing(low, high)))


def _beta_miss(shapes: Shapes, point: Point) -> float:
    """The log odds of being below the point's value, less those that are wanted."""
    below, above = incomplete_beta.tails(*shapes, point[1], 1 - point[1])
    return float(clip(np.log(below / above * (1 - point[0]) / point[0]), -800, 800))


def _beta_from_guess(low: Point, high: Point) -> Shapes | None:
    """Powell's method, from the beta nearest to a normal on the log odds. It declines an extreme belief, with None."""
    logits = match_normal((low[0], special.logit(low[1])), (high[0], special.logit(high[1])))
    guess = 0.5 + (1 + np.exp(np.array([1, -1]) * logits.mean)) / logits.variance

    def misses(log_shapes: Array) -> NDArray[np.float64]:
        a, b = np.exp(log_shapes)
        return np.array([_beta_miss((a, b), low), _beta_miss((a, b), high)])

    # SciPy's type stubs misspell `maxfev`.
    found = optimize.root(misses, np.log(guess), tol=1e-12, options={"maxfev": 40})  # type: ignore[call-overload]
    a, b = np.exp(found.x)
    # Between points that are close together, a small miss at each could hide a large one in the spread.
    return (a, b) if abs(found.fun).max() < 1e-12 * min(1, special.logit(high[0]) - special.logit(low[0])) else None


def _beta_by_bracketing(low: Point, high: Point) -> Shapes:
    def through_low(total: Real) -> Shapes:
        """The shapes with this sum that meet the first point."""

        def shapes(log_odds: Real) -> Shapes:
            return total * special.expit(log_odds), total * special.expit(-log_odds)

        return shapes(bracketed_root(lambda log_odds: _beta_miss(shapes(log_odds), low), -100, 100, tolerance=1e-15))

    return through_low(_shape_where(lambda total: _beta_miss(through_low(total), high), ONE))


def _shape_where(miss: Callable[[Real], Real], guess: Real) -> Real:
    """The root of a function that rises with the shape, bracketed outward from a guess."""
    at = cache(lambda log_shape: miss(np.exp(log_shape)))  # Brent's method asks for the bracket's ends again.
    near = far = float(np.log(clip(guess, limits.SMALLEST_SHAPE, limits.LARGEST_SHAPE)))
    step = -0.25 if at(near) > 0 else 0.25
    while at(far) * step < 0 and _LOG_SHAPES[0] <= far <= _LOG_SHAPES[1]:
        near, far, step = far, far + step, float(clip(2 * step, -4, 4))
    try:
        return cast(Real, np.exp(bracketed_root(at, near, far, tolerance=1e-14)))
    except NumericalError:
        raise Refusal(
            f"need a shape outside {limits.SMALLEST_SHAPE:g} to {limits.LARGEST_SHAPE:g}: "
            "choose values that are less extremely close together or far apart",
            "quantiles",
        ) from None
