"""Chebyshev series on panels, recast as SciPy's piecewise polynomial, which is several times quicker to evaluate."""

import numpy as np
from numpy.polynomial import chebyshev
from scipy.interpolate import PPoly

from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.integration.quadrature import ORDER

# Powers of a whole panel would cancel. On an eighth of one, half as many terms are within 1% of the series' last.
_PIECES, _TERMS = 8, 12
_STARTS, _POWERS = np.arange(_PIECES) / _PIECES, np.arange(_TERMS)[::-1]
_PLACES = (1 + chebyshev.chebpts2(_TERMS)) / 2  # with both ends, so that the pieces join
_AT_PLACES = chebyshev.chebvander(2 * (_STARTS[:, None] + _PLACES / _PIECES) - 1, ORDER - 1)
_TO_POWERS = np.linalg.solve(np.vander(_PLACES), _AT_PLACES).reshape(-1, ORDER).T
_DEGREES = np.arange(ORDER)
_LEAST_FALL = 0.1  # for each unit past the panels, so that a density's tail ends


def with_straight_tails(edges: Array, series: Array) -> PPoly:
    """The function that has a row of `series` on each panel, and falls in a straight line on both sides of them."""
    widths = np.diff(edges)
    steps = (widths / _PIECES).repeat(_PIECES)
    terms = np.zeros((steps.size + 2, _TERMS))
    terms[1:-1] = (series @ _TO_POWERS).reshape(-1, _TERMS) / steps[:, None] ** _POWERS
    # At ±1 the polynomial of degree k is (±1)^k, and its slope is k² times that, outward.
    ends = series[[0, -1]] * [(-1) ** _DEGREES, 1**_DEGREES]
    heights, (left, right) = ends.sum(axis=1), np.fmax(ends @ _DEGREES**2 * -2 / widths[[0, -1]], _LEAST_FALL)
    terms[[0, -1], -2:] = [left, heights[0] - left], [-right, heights[1]]
    starts = edges[:-1, None] + widths[:, None] * _STARTS
    return PPoly(terms.T, np.concatenate([edges[:1] - 1, starts.ravel(), edges[-1] + [0, 1]]))
