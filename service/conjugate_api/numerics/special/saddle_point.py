"""Densities for large shapes, where differences of log-gammas lose every digit: Loader's (2000) saddle-point form."""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from conjugate_api.numerics.elementwise import Array, Real, absolute, branch, patch, where

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_DEFICIT_SERIES = [(-1) ** k / (k + 2) for k in range(10)]  # This is right to 1e-16 for |t| below 0.03.


def deviance(observed: Real, expected: Real) -> Real:
    """observed · log(observed / expected) + expected - observed, with no overflow or 0 · log 0."""
    return special.rel_entr(observed, expected) + (expected - observed)


def log_fit(count: Real, excess: Real, total: Real, part: Real, whole: Real) -> Real:
    """count · log(fitted / count), for a fitted count that is both count + excess and total · part / whole.

    The first form keeps the digits of a close fit, and the second those of a fitted count near 0.
    """
    ratio = excess / where(count > 0, count, np.inf)
    return patch(count * np.log1p(ratio), ratio < -0.99, _log_distant_fit, count, total, part, whole)


def _log_distant_fit(count: Real, total: Real, part: Real, whole: Real) -> Real:
    log_share: Real = np.log(total / count) + np.log(part) - np.log(whole)
    return count * log_share


def log_table_fit(a: Real, b: Real, c: Real, d: Real) -> Real:
    """The sum of `log_fit` over the table with rows (a, b) and (c, d), fitted with both rows in the same proportion."""
    top, bottom, left, right = a + b, c + d, a + c, b + d
    whole = top + bottom
    excess = (c * b - d * a) / whole
    shortfall = -excess
    return (
        log_fit(a, excess, left, top, whole)
        + log_fit(b, shortfall, right, top, whole)
        + log_fit(c, shortfall, left, bottom, whole)
        + log_fit(d, excess, right, bottom, whole)
    )


def stirling_error(x: Real) -> Real:
    """log Γ(x) less Stirling's approximation to it."""
    if type(x) is np.ndarray:
        if x.min(initial=np.inf) > 200:  # The third term of the series is then below 3e-15.
            return (1 / 12 - 1 / 360 / (x * x)) / x
        # The series for every element costs less than picking out the large ones.
        return patch(_stirling_series(x), x <= 15, _stirling_difference, x)
    return _stirling_series(x) if x > 15 else _stirling_difference(x)


def _stirling_series(x: Real) -> Real:
    s = 1 / (x * x)
    return (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / x


def _stirling_difference(x: Real) -> Real:
    return special.gammaln(x) - (x - 0.5) * np.log(x) + x - LOG_ROOT_TWO_PI


def log_gamma_peak(shape: Real) -> Real:
    """log(shape^shape · e^-shape / Γ(shape)): the greatest log density of the log of a gamma variable."""
    return 0.5 * np.log(shape) - LOG_ROOT_TWO_PI - stirling_error(shape)


def log_beta_peak(a: Real, b: Real) -> Real:
    """The greatest log density of the logit of a beta variable."""
    total = a + b
    return 0.5 * np.log(a / total * b) - LOG_ROOT_TWO_PI - stirling_error(a) - stirling_error(b) + stirling_error(total)


def log_poisson_peak(count: Real) -> Real:
    """The log probability of a Poisson count whose mean is that count."""
    return branch(count > 0, lambda k: log_gamma_peak(k) - np.log(k), lambda k: 0.0 * k, count)


def log_gamma_ratio(shape: Real, step: Real) -> Real:
    """log(Γ(shape + step) / (Γ(shape) · shape^step)), which keeps its digits as it shrinks like 1 / shape."""
    t = step / shape
    main = (step - 0.5) * np.log1p(t) - step * t * log1p_deficit(t)
    return main + stirling_error(shape + step) - stirling_error(shape)


def log_gamma_spectrum(shape: Real, steps: Array) -> Array:
    """`log_gamma_ratio` for imaginary steps, to about 1e-16 of a step: the log of E (G / shape)^step, for a gamma G."""
    if shape <= 15:
        return np.asarray(special.loggamma(shape + steps) - special.gammaln(shape) - steps * np.log(shape))
    errors = _stirling_series(moved := shape + steps) - _stirling_series(shape)
    return np.asarray((moved - 0.5) * special.log1p(steps / shape) - steps + errors)


def log1p_deficit(t: Real) -> Real:
    """(t - log(1 + t)) / t², which is 1/2 at 0."""
    return branch(absolute(t) < 0.03, lambda t: polyval(t, _DEFICIT_SERIES), lambda t: (t - np.log1p(t)) / t / t, t)
