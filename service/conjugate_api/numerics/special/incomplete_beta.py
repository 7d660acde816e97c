"""The tails and quantiles of Beta(a, b), also on the logit scale.

A point is passed as x and y = 1 - x, since whichever is nearer to 1 has lost the other's digits.
"""

from functools import partial
from typing import cast

import numpy as np
from numpy import ndarray
from scipy import special
from scipy.special.cython_special import betainc, betaincinv

from conjugate_api.numerics.elementwise import (
    EPSILON,
    ONE,
    Real,
    Tails,
    absolute,
    branch,
    clip,
    every,
    patch,
    swap,
    where,
)
from conjugate_api.numerics.roots import invert_tails
from conjugate_api.numerics.smooth_columns import LONG, interpolated, is_long_column
from conjugate_api.numerics.special.incomplete_gamma import FLOOR, extend_below_floor
from conjugate_api.numerics.special.saddle_point import deviance, log_beta_peak
from conjugate_api.numerics.special.uniform_expansion import LARGE_SHAPE, small_tail


def tails(a: Real, b: Real, x: Real, y: Real) -> Tails:
    if type(total := a + b) is not ndarray and type(x) is not ndarray and total < LARGE_SHAPE and x * y > 1e-4:
        # The usual request needs no remedy, and SciPy's scalar entry points skip the array machinery.
        below = betainc(float(a), float(b), float(x))
        return ONE * below, ONE * (1 - below if below < 0.99 else betainc(float(b), float(a), float(y)))
    upper = b * x > a * y
    a, b = swap(upper, a, b)
    x, y = swap(upper, x, y)
    if np.size(upper) >= LONG:  # Wherever the expansion converges, it is several times quicker than SciPy.
        tail = _expansion(a, b, x, y)
        tail = patch(tail, tail != tail, _lower_tail, a, b, x, y)
    else:  # With both shapes large SciPy is slow, and from shapes of 5e10 it is up to 1e-3 off.
        tail = branch((a > LARGE_SHAPE) & (b > LARGE_SHAPE), _expansion, _lower_tail, a, b, x, y)
    return swap(upper, tail, patch(1 - tail, tail > 0.99, _lower_tail, b, a, y, x))


def _expansion(a: Real, b: Real, x: Real, y: Real) -> Real:
    return small_tail(a, b, -absolute(b * x - a * y))


def _lower_tail(a: Real, b: Real, x: Real, y: Real) -> Real:
    # Whole shapes send SciPy to a binomial sum that is 9e-8 off beside a shape of 1e9. One ulp avoids it.
    nudge = where(a + b > LARGE_SHAPE, 1 + EPSILON, 1.0)
    # Rounding x costs about `a` ulps of the tail, and more where y is tiny.
    rounded = (x > 0.5) & ((y < 1e-4) | (a > 1e5))
    return branch(rounded, _from_complement, _from_point, a * nudge, b * nudge, x, y)


def _from_point(a: Real, b: Real, x: Real, _: Real) -> Real:
    return special.betainc(a, b, x)


def _from_complement(a: Real, b: Real, _: Real, y: Real) -> Real:
    tail = 1 - special.betainc(b, a, y)
    return patch(tail, tail < 0.01, special.betaincc, b, a, y)  # `betaincc` is several times slower.


def log_kernel(a: Real, b: Real, x: Real, y: Real) -> Real:
    """log(x^a · y^b), less its greatest value."""
    return -deviance(a, (a + b) * x) - deviance(b, (a + b) * y)


def logit_tails(a: Real, b: Real, u: Real) -> Tails:
    if every(absolute(u) <= FLOOR):
        return tails(a, b, *split_logit(u))
    upper = u > 0
    a, b = swap(upper, a, b)
    floored = clip(-absolute(u), -FLOOR, 0)
    return swap(upper, *extend_below_floor(a, floored + absolute(u), *tails(a, b, *split_logit(floored))))


class LogitKernel:
    """`log_kernel` as a function of the logit. It is measured from the peak, so that nothing large cancels."""

    def __init__(self, a: Real, b: Real) -> None:
        self.peak, self.sign, self.total = np.log(a / b), where(a > b, -1.0, 1.0), a + b
        self.small, self.large = swap(a > b, a, b)
        self.share = self.small / self.total

    def log(self, u: Real) -> Real:
        offset = self.sign * (u - self.peak)
        if every(offset < FLOOR):
            return self.small * offset - self.total * np.log1p(self.share * np.expm1(offset))
        inner = np.fmin(offset, FLOOR - 1)
        return self.log(self.peak + self.sign * inner) - self.large * (offset - inner)

    def slope(self, u: Real) -> Real:
        return self.sign * self.small - self.sign * self.total * special.expit(self.sign * u)


def split_logit(u: Real) -> tuple[Real, Real]:
    return special.expit(u), special.expit(-u)


def checked_quantile(a: Real, b: Real, p: Real) -> Real | None:
    """SciPy's quantile of one beta, or None unless the cdf confirms it. At a shape of exactly 1000 it is far off."""
    if type(a) is ndarray or type(b) is ndarray or type(p) is ndarray:
        return None
    a, b, p = float(a), float(b), float(p)
    if 1e-4 < p < 0.9999 and a + b < LARGE_SHAPE:
        x = betaincinv(a, b, p)
        if abs(betainc(a, b, x) - p) < 1e-10 * p * (1 - p) * (a if a < 1 else 1):
            return ONE * x
    return None


def solved_quantile(a: Real, b: Real, below: Real, above: Real) -> Real:
    u = _logit(a, b, below, above)
    return patch(1 / (1 + np.exp(-u)), u < -FLOOR, np.exp, u)


def logit_quantile(a: Real, b: Real, below: Real, above: Real) -> Real:
    if (x := checked_quantile(a, b, below)) is not None and 1e-200 < x < 0.9999:
        return np.log(x / (1 - x))
    return _logit(a, b, below, above)


def _logit(a: Real, b: Real, below: Real, above: Real) -> Real:
    if not is_long_column(total := a + b, below):
        return _solved_logit(a, b, below, above)

    def offset(spread: Real, mean: Real) -> Real:
        a, b = 1 / (spread * spread * (1 - mean)), 1 / (spread * spread * mean)
        return _solved_logit(a, b, below, above) - np.log(a / b)

    u = np.log(a / b) + interpolated(offset, np.asarray(np.sqrt(1 / a + 1 / b)), np.asarray(a / total))
    return patch(u, u != u, _solved_logit, a, b, below, above)


def _solved_logit(a: Real, b: Real, below: Real, above: Real) -> Real:
    upper = above < below
    a, b = swap(upper, a, b)
    p = where(upper, above, below)
    return where(upper, -1.0, 1.0) * _refine(a, b, p, _first_guess(a, b, p), 3)


def _first_guess(a: Real, b: Real, p: Real) -> Real:
    return branch((a >= 1) & (b >= 1), _normal_guess, _power_law_guess, a, b, p)


def _normal_guess(a: Real, b: Real, p: Real) -> Real:
    """The logit of the quantile, by a normal approximation (Abramowitz and Stegun, 26.5.22)."""
    z = special.ndtri(p)
    r, s = 1 / (2 * a - 1), 1 / (2 * b - 1)
    h, k = 2 / (r + s), (z * z - 3) / 6
    return cast(Real, np.log(a / b) + 2 * (z * np.sqrt(h + k) / h + (s - r) * (k + 5 / 6 - 2 / (3 * h))))


def _power_law_guess(a: Real, b: Real, p: Real) -> Real:
    low, high = _bounds(a, b, p)
    return where(p * (a + b) < b, low, high)


def _bounds(a: Real, b: Real, p: Real) -> tuple[Real, Real]:
    """Where the two tails' power laws reach p. They overstate the tails, so the quantile lies between."""
    log_beta = special.betaln(a, b)
    return (np.log(p * a) + log_beta) / a, -(np.log1p(-p) + np.log(b) + log_beta) / b


def _refine(a: Real, b: Real, p: Real, u: Real, tries: int) -> Real:
    """Step along the inverse cdf's Taylor series to fourth order. Rows that stay unsettled take `_search`."""
    x, y = split_logit(u)
    h = (p - tails(a, b, x, y)[0]) * np.exp(-log_beta_peak(a, b) - LogitKernel(a, b).log(u))
    slope, bend = h * (a * y - b * x), h * h * (a + b) * x * y
    step = h * (
        1
        - slope / 2
        + (2 * slope * slope + bend) / 6
        - (slope * (6 * slope * slope + 7 * bend) - h * bend * (y - x)) / 24
    )
    reach = slope * slope + bend + bend * h * h
    # This product is about five times the first term that the step leaves out.
    short = np.logical_not(reach * reach * absolute(h) < 1e-11)
    hopeless = np.logical_not(reach < 1) | (tries == 1)
    u = u + where(hopeless, 0.0, step)
    u = patch(u, short & ~hopeless, partial(_refine, tries=tries - 1), a, b, p, u)
    return patch(u, hopeless, _search, a, b, p, u)


def _search(a: Real, b: Real, p: Real, start: Real) -> Real:
    low, high = _bounds(a, b, p)
    # The bracket is widened to allow for rounding in `betaln`.
    low, high = low - 1 - 0.01 * absolute(low), high + 1 + 0.01 * absolute(high)
    peak, kernel = log_beta_peak(a, b), LogitKernel(a, b)
    start = where(start == start, start, low)
    return invert_tails(lambda u: logit_tails(a, b, u), lambda u: peak + kernel.log(u), (p, 1.0), start, low, high)
