"""The tails and quantiles of Beta(a, b), also on the logit scale.

A point is passed as x and y = 1 - x, since whichever is nearer to 1 has lost the other's digits.
"""

import numpy as np
from numpy import ndarray
from scipy import special

from conjugate_api.numerics.elementwise import EPSILON, Real, Tails, branch, clip, every, patch, swap, where
from conjugate_api.numerics.incomplete_gamma import FLOOR, extend_below_floor
from conjugate_api.numerics.roots import invert_tails
from conjugate_api.numerics.saddle_point import LARGE_SHAPE, deviance, log_beta_peak, small_tail


def tails(a: Real, b: Real, x: Real, y: Real) -> Tails:
    upper = b * x > a * y
    a, b = swap(upper, a, b)
    x, y = swap(upper, x, y)
    # With both shapes large, SciPy is slow, and from 5e10 up to 1e-3 off.
    tail = branch((a > LARGE_SHAPE) & (b > LARGE_SHAPE), _expansion, _lower_tail, a, b, x, y)
    return swap(upper, tail, patch(1 - tail, tail > 0.99, _lower_tail, b, a, y, x))


def _expansion(a: Real, b: Real, x: Real, y: Real) -> Real:
    return small_tail(a, b, -abs(b * x - a * y))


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
    return patch(tail, tail < 0.01, special.betaincc, b, a, y)  # several times slower, so only when needed


def log_kernel(a: Real, b: Real, x: Real, y: Real) -> Real:
    """log(x^a · y^b), less its greatest value."""
    return -deviance(a, (a + b) * x) - deviance(b, (a + b) * y)


def logit_tails(a: Real, b: Real, u: Real) -> Tails:
    if every(abs(u) <= FLOOR):
        return tails(a, b, *split_logit(u))
    upper = u > 0
    a, b = swap(upper, a, b)
    floored = clip(-abs(u), -FLOOR, 0)
    return swap(upper, *extend_below_floor(a, floored + abs(u), *tails(a, b, *split_logit(floored))))


def logit_log_kernel(a: Real, b: Real, u: Real) -> Real:
    """The same as `log_kernel`, at a logit. Measured from the peak, with the smaller shape first, nothing large cancels."""
    offset = where(a > b, -1.0, 1.0) * (u - np.log(a / b))
    a, b = swap(a > b, a, b)
    inner = clip(offset, -np.inf, FLOOR)
    return a * inner - (a + b) * np.log1p(a / (a + b) * np.expm1(inner)) - b * (offset - inner)


def split_logit(u: Real) -> tuple[Real, Real]:
    return 1 / (1 + np.exp(-u)), 1 / (1 + np.exp(u))


def quantile(a: Real, b: Real, below: Real, above: Real) -> Real:
    # For one number SciPy's inverse is the quickest, but it must be checked: at a shape of exactly 1000 it is far off.
    if type(a + b + below) is not ndarray and 1e-4 < below < 0.9999 and a + b < LARGE_SHAPE:
        x = special.betaincinv(a, b, below)
        if abs(special.betainc(a, b, x) - below) < 1e-10 * min(a, 1.0) * min(below, above):
            return x
    u = logit_quantile(a, b, below, above)
    return where(u < -FLOOR, np.exp(u), 1 / (1 + np.exp(-u)))


def logit_quantile(a: Real, b: Real, below: Real, above: Real) -> Real:
    upper = above < below
    a, b = swap(upper, a, b)
    p = where(upper, above, below)
    return where(upper, -1.0, 1.0) * _refine(a, b, p, _first_guess(a, b, p), 3)


def _first_guess(a: Real, b: Real, p: Real) -> Real:
    return branch((a >= 1) & (b >= 1), _normal_guess, _power_law_guess, a, b, p)


def _normal_guess(a: Real, b: Real, p: Real) -> Real:
    """Abramowitz and Stegun 26.5.22."""
    z = special.ndtri(p)
    r, s = 1 / (2 * a - 1), 1 / (2 * b - 1)
    h, k = 2 / (r + s), (z * z - 3) / 6
    return np.log(a / b) + 2 * (z * np.sqrt(h + k) / h + (s - r) * (k + 5 / 6 - 2 / (3 * h)))


def _power_law_guess(a: Real, b: Real, p: Real) -> Real:
    low, high = _bounds(a, b, p)
    return where(p * (a + b) < b, low, high)


def _bounds(a: Real, b: Real, p: Real) -> tuple[Real, Real]:
    """Where the two tails' power laws reach p. They overstate the tails, so the quantile lies between."""
    log_beta = special.betaln(a, b)
    return (np.log(p * a) + log_beta) / a, -(np.log1p(-p) + np.log(b) + log_beta) / b


def _refine(a: Real, b: Real, p: Real, u: Real, tries: int) -> Real:
    """Step along the inverse cdf's Taylor series to fourth order. One step is enough for most rows."""
    x, y = split_logit(u)
    h = (p - tails(a, b, x, y)[0]) * np.exp(-log_beta_peak(a, b) - logit_log_kernel(a, b, u))
    slope, bend = h * (a * y - b * x), h * h * (a + b) * x * y
    step = h * (
        1
        - slope / 2
        + (2 * slope * slope + bend) / 6
        - (slope * (6 * slope * slope + 7 * bend) - h * bend * (y - x)) / 24
    )
    reach = slope * slope + bend + bend * h * h
    short = np.logical_not(reach * reach * abs(h) < 1e-11)  # about five times the first term left out
    hopeless = np.logical_not(reach < 1) | (tries == 1)
    u = patch(
        u + where(hopeless, 0.0, step), short & ~hopeless, lambda *row: _refine(*row, tries - 1), a, b, p, u + step
    )  # type: ignore[call-arg]
    return patch(u, hopeless, _search, a, b, p, u)


def _search(a: Real, b: Real, p: Real, start: Real) -> Real:
    low, high = _bounds(a, b, p)
    low, high = low - 1 - 0.01 * abs(low), high + 1 + 0.01 * abs(high)  # room for the rounding in `betaln`
    peak = log_beta_peak(a, b)
    start = where(start == start, start, low)
    return invert_tails(
        lambda u: logit_tails(a, b, u), lambda u: peak + logit_log_kernel(a, b, u), (p, 1.0), start, low, high
    )
