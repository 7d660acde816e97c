"""The peaks of a column of log densities, each of which has only one.

The method is successive parabolic interpolation: a parabola through three points gives the next place, and its
curvature gives the next spacing. A bracket keeps the search from straying where a log density is far from a parabola.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Indices, Real

LogDensities = Callable[[Indices, Array], Array]  # It takes some rows, and a line of points for each.
_LEVEL = 1e-9  # A smaller rise in a log density may be only rounding.


class Peaks(NamedTuple):
    place: Array  # This is within about one width of the highest point.
    width: Array  # This is like an sd. Where the two sides differ, it is that of the steeper.
    height: Array


def find_peaks(log_density: LogDensities, start: Real, step: Real) -> Peaks:
    """`start` is a column of first guesses, or one number for one function. `step` is a guess at the width."""
    place = np.array(start, float, ndmin=1)
    width, height = step + np.zeros_like(place), np.empty_like(place)
    low, high, rows = place - np.inf, place + np.inf, np.arange(place.size)
    was_level, met_drop = np.zeros((2, place.size), bool)
    for _ in range(200):
        x, h = place[rows], width[rows]
        left, middle, right = np.fmax(log_density(rows, x[:, None] + h[:, None] * [-1, 0, 1]), -1e300).T
        height[rows], unit = middle, np.fmax(1, 1e-10 * abs(middle))  # In a huge log, a smaller change is rounding.
        left, middle, right = left / unit, middle / unit, right / unit
        left, right = (np.where(abs(side - middle) < _LEVEL, middle, side) for side in (left, right))
        # From a shallow dip in a broad peak, the search climbs the higher side.
        to_right, to_left = right > np.fmax(middle, left), left > np.fmax(middle, right)
        low[rows] = start = np.fmax(low[rows], np.where(to_right, x, np.where(left < middle, x - h, -np.inf)))
        high[rows] = end = np.fmin(high[rows], np.where(to_left, x, np.where(right < middle, x + h, np.inf)))
        bend, inside = 2 * middle - left - right, middle >= np.maximum(left, right)
        shift = np.where(bend > 0, (right - left) / (2 * bend), np.sign(right - left) * np.inf)
        # Beside a steep drop a parabola's vertex is no guide, so the best point stays until the step has shrunk.
        shift = np.where(inside, np.where((bend > 0) & (bend < 8), shift, 0), np.sign(shift) * abs(shift).clip(1, 30))
        target = x + h * shift
        place[rows] = np.where((start < target) & (target < end), target, np.where(inside, x, (start + end) / 2))
        fitted = h * (np.fmax(bend, 1e-4) ** -0.5).clip(0.03, 4)
        width[rows] = np.where(inside, fitted, np.fmin(1.5 * h * abs(shift), (end - start) / 4))
        # On a plateau that ends in a steep drop, no step gives a moderate bend.
        met_drop[rows] |= was_level[rows] & inside & (bend >= 8)
        was_level[rows] |= inside & (bend <= 0.1)
        done = inside & ((bend > 0.1) | met_drop[rows]) & (bend < 8)
        height[rows[done]] += ((right - left) * shift / 4)[done]
        if not (rows := rows[~done]).size:
            return Peaks(place, width, height)
    raise NumericalError("a peak was not found")
