"""Root finding, for one number or for a whole column at once.

Every search in the package goes through one of four methods: `solve` where the slope is known, `bracketed_root` where
it is not, `bisect` for a column in which some rows have no root, and `first_whole_number` for counts.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.optimize import brentq

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import (
    EPSILON,
    LARGEST,
    Array,
    Flags,
    Mask,
    Real,
    Tails,
    absolute,
    clip,
    every,
    take,
    where,
)

Rising: TypeAlias = Callable[[Real], tuple[Real, Real]]  # A rising function returns its value and its slope.


def solve(
    function: Rising,
    start: Real,
    low: Real,
    high: Real,
    last_step: float = 1e-6,
    of_rows: Callable[[Flags], Rising] | None = None,
) -> Real:
    """The root in [low, high], by Newton's method with bisection wherever that strays or stalls.

    The value should be of order 1 over the root's natural scale, as a log probability is. Where it is NaN, so is the
    root. Newton's error squares, so about the square of `last_step` is left. If `of_rows` gives the function for some
    rows alone, then the few rows that are slow to settle are finished without the others.
    """
    stride: Real = np.inf
    done: Mask = np.False_
    x = clip(start, low, high)
    for _ in range(300):
        value, slope = function(x)
        low, high = where(value < 0, x, low), where(value > 0, x, high)
        step = value / slope
        size, miss, target = absolute(step), absolute(value), x - step
        close = (miss < last_step) & (size < last_step) & (slope < np.inf)
        trusted = close | ((low < target) & (target < high) & (size < 0.8 * stride))
        if type(close) is not np.ndarray and close:
            return target
        stuck = (miss < 4 * EPSILON) | (high - low <= 2 * EPSILON * absolute(x)) | (miss != miss)
        moved = where(done, x, where(trusted, target, where(stuck, where(miss == miss, x, miss), 0.5 * (low + high))))
        x, stride, done = moved, where(trusted, size, high - low), done | close | stuck
        if every(done):
            return x
        if of_rows and isinstance(x, np.ndarray) and np.mean(done) > 0.7:
            left = np.asarray(np.logical_not(done))
            x[left] = solve(of_rows(left), x[left], take(low, left), take(high, left), last_step)
            return x
    raise NumericalError("a root was not found")


def bracketed_root(function: Callable[[float], Real], low: Real, high: Real, tolerance: Real) -> float:
    """One root of a function that changes sign between low and high, by Brent's method."""

    def as_float(x: float) -> float:
        return float(function(np.float64(x)))

    try:
        return np.float64(brentq(as_float, float(low), float(high), xtol=max(float(tolerance), 1e-300), maxiter=500))
    except (ValueError, RuntimeError) as error:
        raise NumericalError("a root was not found") from error


def bisect(is_before: Callable[[Array], Flags], low: Array, high: Array) -> Array:
    """Where each row's condition turns false, to 1e-18 of its range. A row in which it never turns gets an end."""
    for _ in range(60):
        before = is_before(middle := (low + high) / 2)
        low, high = np.where(before, middle, low), np.where(before, high, middle)
    return low


def invert_tails(
    tails: Callable[[Real], Tails],
    log_density: Callable[[Real], Real],
    target: Tails,
    start: Real,
    low: Real,
    high: Real,
) -> Real:
    """The point with the target tails. The smaller tail's log is nearly straight, so Newton follows that."""
    upper = target[1] < target[0]
    wanted, sign = where(upper, target[1], target[0]), where(upper, -1.0, 1.0)

    def gap(x: Real) -> tuple[Real, Real]:
        below, above = tails(x)
        tail = where(upper, above, below)
        return sign * np.log(tail / wanted), np.exp(log_density(x)) / tail

    return solve(gap, start, low, high)


def quantile_bounds(mean: Real, sd: Real, below: Real, above: Real) -> tuple[Real, Real]:
    """Cantelli's inequality brackets the quantile: a tail beyond k sd holds at most 1 / (1 + k²)."""
    return mean - 1.001 * sd * np.sqrt(above / below), mean + 1.001 * sd * np.sqrt(below / above)


def first_whole_number(reached: Callable[[Real], Mask], guess: Real, stride: Real) -> Real:
    """The least whole number, from 0, at which a condition turns true for good. It is infinite if there is none."""
    low, high = guess - stride, guess
    while not every(found := reached(high) | np.logical_not(high < np.inf)):
        further = where(high < LARGEST, clip(high + stride, 0, LARGEST), np.inf)
        low, high = where(found, low, high), where(found, high, further)
        stride = where(found, stride, stride * (2 + stride // 2**20))  # A long way out, the stride is squared.
    while not every(found := np.logical_not(reached(clip(low, 0, np.inf)) & (low >= 0))):
        low, high, stride = where(found, low, low - stride), where(found, high, low), 2 * stride
    low = clip(low, -1, np.inf)
    while True:
        middle: Real = np.floor(where(high > 1e6 * (low + 2), np.sqrt(low + 2) * np.sqrt(high), 0.5 * low + 0.5 * high))
        settled = np.logical_not((low < middle) & (middle < high))
        if every(settled):
            return high
        middle = where(settled, high, middle)
        found = reached(middle) | settled
        low, high = where(found, low, middle), where(found, middle, high)
