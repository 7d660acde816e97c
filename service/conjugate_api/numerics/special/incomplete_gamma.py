"""The tails and quantiles of Gamma(a, 1), also on the log scale.

Over 4.5 sd below the mean of a large shape, SciPy's series is cut short: `gammainc` and its inverse are
4% off at a shape of 1e7 and 73% at 1e9. The uniform expansion takes over there.
"""

import numpy as np
from numpy import ndarray
from scipy import special
from scipy.special.cython_special import gammainc, gammaincc, gammainccinv, gammaincinv

from conjugate_api.numerics.elementwise import ONE, Real, Tails, absolute, branch, clip, patch, swap, where
from conjugate_api.numerics.roots import invert_tails
from conjugate_api.numerics.smooth_columns import interpolated, is_long_column
from conjugate_api.numerics.special.saddle_point import deviance, log_gamma_peak
from conjugate_api.numerics.special.uniform_expansion import LARGE_SHAPE, small_tail

# Below e^-600 a lower tail is exactly a power law, which carries it on past the smallest double.
FLOOR = 600.0
_FLOOR_VALUE = np.exp(-FLOOR)


def tails(a: Real, x: Real) -> Tails:
    if type(a) is not ndarray and type(x) is not ndarray and a < LARGE_SHAPE:
        # The usual request needs no remedy, and SciPy's scalar entry points skip the array machinery.
        return ONE * min(gammainc(float(a), float(x)), 1), ONE * gammaincc(float(a), float(x))
    upper = x > a
    far = (a > LARGE_SHAPE) & (absolute(x - a) > 4 * a**0.5)
    tail = branch(far, _expansion, _scipy_tail, a, x)
    # A tiny shape has nearly all its mass below the mean.
    return swap(upper, tail, patch(1 - tail, tail > 0.99, special.gammaincc, a, x))


def _expansion(a: Real, x: Real) -> Real:
    return small_tail(a, np.inf, clip(x - a, -a, a))  # x may be infinite, and beyond 2 · a the tail is 0.


def _scipy_tail(a: Real, x: Real) -> Real:
    return clip(branch(x > a, special.gammaincc, special.gammainc, a, x), 0, 1)


def extend_below_floor(a: Real, depth: Real, near: Real, far: Real) -> Tails:
    """Tails `depth` further down the log scale than a point in the power-law region with tails (near, far)."""
    return near * np.exp(-a * depth), far - near * np.expm1(-a * depth)


def log_scale_tails(a: Real, u: Real) -> Tails:
    return extend_below_floor(a, clip(-FLOOR - u, 0, np.inf), *tails(a, np.exp(clip(u, -FLOOR, FLOOR))))


def quantile(a: Real, below: Real, above: Real) -> Real:
    if type(a) is not ndarray and type(below) is not ndarray and a < LARGE_SHAPE:
        return ONE * (gammainccinv(float(a), float(above)) if above < below else gammaincinv(float(a), float(below)))
    if not is_long_column(a, below):
        return _solved_quantile(a, below, above)
    x = a * np.exp(interpolated(lambda s: np.log(s * s * _solved_quantile(s**-2, below, above)), np.asarray(a**-0.5)))
    return patch(x, x != x, _solved_quantile, a, below, above)


def _solved_quantile(a: Real, below: Real, above: Real) -> Real:
    x = branch(above < below, _scipy_upper_quantile, _scipy_lower_quantile, a, below, above)
    return patch(x, (a > LARGE_SHAPE) & (below < 1e-4), _searched_quantile, a, below, x)


def _scipy_lower_quantile(a: Real, below: Real, _: Real) -> Real:
    return special.gammaincinv(a, below)


def _scipy_upper_quantile(a: Real, _: Real, above: Real) -> Real:
    return special.gammainccinv(a, above)


def _searched_quantile(a: Real, below: Real, start: Real) -> Real:
    def log_density(z: Real) -> Real:
        return log_gamma_peak(a) - deviance(a, a + z * sd) - np.log(sd + z)

    sd = np.sqrt(a)
    return a + sd * invert_tails(
        lambda z: tails(a, a + z * sd), log_density, (below, 1.0), (start - a) / sd, -45.0, 0.0
    )


def log_quantile(a: Real, below: Real, above: Real) -> Real:
    if type(a) is not ndarray and type(below) is not ndarray and (x := quantile(a, below, above)) > _FLOOR_VALUE:
        return np.log(x)  # The usual request needs no power law.
    # For a tiny shape, log Γ(1 + a) takes its series, since 1 + a would round away the shape's digits.
    log_factorial = where(a < 1e-6, a * (a * np.pi**2 / 12 - np.euler_gamma), special.gammaln(1 + a))
    power_law = (where(above < below, np.log1p(-above), np.log(below)) + log_factorial) / a
    return patch(power_law, power_law > -FLOOR, lambda *args: np.log(quantile(*args)), a, below, above)
