"""Interpolation: Chebyshev series on panels as one piecewise polynomial, and Hermite's through a few points."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial import chebyshev
from scipy.interpolate import PPoly

from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.integration.quadrature import ORDER

# SciPy's `PPoly` is several times quicker to evaluate than a series, but it works in powers of x, which would cancel
# across a whole panel. So each panel is cut into 8 pieces, on which 12 terms err by under 1% of the series' last term.
_PIECES, _TERMS = 8, 12
_STARTS, _POWERS = np.arange(_PIECES) / _PIECES, np.arange(_TERMS)[::-1]
_PLACES = (1 + chebyshev.chebpts2(_TERMS)) / 2  # These include both ends, so that the pieces join.
_AT_PLACES = chebyshev.chebvander(2 * (_STARTS[:, None] + _PLACES / _PIECES) - 1, ORDER - 1)
_TO_POWERS = np.linalg.solve(np.vander(_PLACES), _AT_PLACES).reshape(-1, ORDER).T
_DEGREES = np.arange(ORDER)
_LEAST_FALL = 0.1  # A tail falls by at least this for each unit past the panels, so that a density ends.
# A far tail is known only roughly, and may level off by chance just where the panels end. So it also falls by at least
# this share of its average fall across the last panel.
_LEAST_SHARE = 0.25


def with_straight_tails(edges: Array, series: Array) -> PPoly:
    """The function that has a row of `series` on each panel, and falls in a straight line on both sides of them."""
    widths = np.diff(edges)
    steps = (widths / _PIECES).repeat(_PIECES)
    terms = np.zeros((steps.size + 2, _TERMS))
    terms[1:-1] = (series @ _TO_POWERS).reshape(-1, _TERMS) / steps[:, None] ** _POWERS
    # At ±1 the polynomial of degree k is (±1)^k, and its slope is k² times that, outward.
    ends = series[[0, -1]] * [(-1) ** _DEGREES, 1**_DEGREES]
    heights, half_widths = ends.sum(axis=1), widths[[0, -1]] / 2
    fall_at_end, average_fall = -(ends @ _DEGREES**2) / half_widths, -ends[:, 1::2].sum(axis=1) / half_widths
    left, right = np.fmax(np.fmax(fall_at_end, _LEAST_SHARE * average_fall), _LEAST_FALL)
    terms[[0, -1], -2:] = [left, heights[0] - left], [-right, heights[1]]
    starts = edges[:-1, None] + widths[:, None] * _STARTS
    return PPoly(terms.T, np.concatenate([edges[:1] - 1, starts.ravel(), edges[-1] + [0, 1]]))


def hermite(known: Sequence[tuple[float, float, float]], x: float) -> tuple[float, float]:
    """The value at x of the polynomial with these (place, value, slope), and its likely error."""
    known = sorted(known, key=lambda point: abs(point[0] - x))
    places = [place for place, _, _ in known for _ in range(2)]
    table = [value for _, value, _ in known for _ in range(2)]
    terms, product = [table[0]], 1.0
    for order in range(1, len(places)):
        spans = (places[i + order] - places[i] for i in range(len(table) - 1))
        table = [(table[i + 1] - table[i]) / span if span else known[i // 2][2] for i, span in enumerate(spans)]
        product *= x - places[order - 1]
        terms.append(table[0] * product)
    # The error is judged from the last two terms, since the last alone can vanish by chance.
    return sum(terms), abs(terms[-1]) + (0.1 * abs(terms[-2]) if len(known) > 1 else 0)
