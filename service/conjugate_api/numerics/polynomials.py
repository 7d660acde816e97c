"""Many polynomials at many points, as one matrix product."""

from collections.abc import Callable

import numpy as np

from conjugate_api.numerics.elementwise import Array, Real

PIECE = 8192  # rows, whose table of powers stays in the processor's cache


def evaluate(coefficients: Array, x: Real) -> Array:
    """Each row of coefficients, from the constant up, gives a row of values at x, which is one number or a column."""
    powers = np.ones((coefficients.shape[1], *np.shape(x)))
    for k in range(1, len(powers)):
        np.multiply(powers[k - 1], x, out=powers[k, ...])
    return coefficients @ powers


def in_pieces(function: Callable[..., Real], *columns: Real) -> Real:
    """An elementwise function of columns of one length, a few thousand rows at a time."""
    if (size := np.size(columns[0])) <= PIECE:
        return function(*columns)
    pieces = (np.array_split(column, -(-size // PIECE)) for column in columns)
    return np.concatenate(list(map(function, *pieces)))
