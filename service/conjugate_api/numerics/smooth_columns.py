"""An accelerator for a costly smooth function over a long column, by Chebyshev interpolation in one or two coordinates.

For one probability, a standardised quantile is nearly a polynomial in shape^(-1/2), by the Cornish-Fisher expansion. So
24 quantiles, or 24 by 24, give those of a million rows. The reference method is one search for each row.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly, chebpts1, chebvander
from numpy.polynomial.polynomial import polyval, polyvander

from conjugate_api.numerics.elementwise import Array, Real, in_pieces

LONG = 3000  # From this many rows, the nodes cost less than they save.
TOLERANCE = 2e-12  # Smaller coefficients are left out. Their sum is a hundredth of the accuracy promised.
NODES = chebpts1(24)
_FIT = np.linalg.inv(chebvander(NODES, NODES.size - 1))
_TO_POWERS = np.array([np.pad(cheb2poly(row), (0, NODES.size - 1 - k)) for k, row in enumerate(np.eye(NODES.size))])
LEAST_REACH = 0.1  # The nodes span at least this, to keep away from shapes too large to be solved accurately.


def is_long_column(shape: Real, probability: Real) -> bool:
    return type(shape) is np.ndarray and shape.size >= LONG and shape.ndim == 1 and np.ndim(probability) == 0


def interpolated(function: Callable[..., Real], *coordinates: Array) -> Array:
    """The function, for coordinates from 0 to 1. It declines a row outside that, or a slow series, with NaN."""
    inside = np.logical_and.reduce([each <= 1 for each in coordinates])
    reaches = [each.max(where=inside, initial=LEAST_REACH) for each in coordinates]
    grid = np.meshgrid(*(reach * (NODES + 1) / 2 for reach in reaches), indexing="ij")
    series = _FIT @ np.reshape(function(*(each.ravel() for each in grid)), (NODES.size, -1))
    series = series @ _FIT.T if len(grid) > 1 else series
    degrees = np.argwhere(~(abs(series) < TOLERANCE)).max(axis=0, initial=0)
    if degrees.max() >= NODES.size - 3:
        return np.full(inside.shape, np.nan)
    # Coefficients that fall this fast lose no digits in powers of x, which are quicker to evaluate.
    rows, columns = degrees + 1
    in_powers = _TO_POWERS[:rows, :rows].T @ series[:rows, :columns] @ _TO_POWERS[:columns, :columns]

    def polynomial(first: Array, second: Real = 0.0) -> Real:
        return np.asarray(polyval(second, in_powers.T @ polyvander(first, rows - 1).T, tensor=False))

    points = (2 / reach * each - 1 for each, reach in zip(coordinates, reaches, strict=True))
    return np.where(inside, in_pieces(polynomial, *points), np.nan)
