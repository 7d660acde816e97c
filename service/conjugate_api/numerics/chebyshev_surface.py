"""A smooth function on the square [-1, 1]², as a double Chebyshev series: f(x, y) ≈ Σ c_jk · T_j(x) · T_k(y).

The coefficients are a cosine transform of the values at Chebyshev's nodes (Trefethen 2013, "Approximation Theory and
Approximation Practice", ch. 3).
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.polynomial import chebyshev
from scipy import fft

from conjugate_api.numerics.elementwise import Array


def fit_surface(function: Callable[[Array, Array], Array], orders: Iterable[int], tolerance: float) -> Array | None:
    """The coefficients, from the first order whose last terms are under the tolerance. None if no order's are.

    The function takes a row of x and a column of y. The result has a row for each degree in y.
    """
    for order in orders:
        nodes = chebyshev.chebpts1(order)[::-1]
        series = fft.dctn(function(nodes[None], nodes[:, None])) / order**2
        series[0] /= 2
        series[:, 0] /= 2
        rows, columns = (~(abs(series) < tolerance)).nonzero()
        height, width = rows.max(initial=0) + 3, columns.max(initial=0) + 3
        if max(height, width) <= order:
            return np.asarray(series[:height, :width])
    return None


def surface_at(series: Array, x: Array, y: Array) -> Array:
    """x and y broadcast. It is quickest where y is a column."""
    in_x = chebyshev.chebvander(y, len(series) - 1) @ series
    return np.asarray(chebyshev.chebval(x, np.moveaxis(in_x, -1, 0), tensor=False))
