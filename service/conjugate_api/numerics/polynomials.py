"""Polynomials on long columns, without the copies that `numpy.polynomial` makes."""

from collections.abc import Sequence

import numpy as np

from conjugate_api.numerics.elementwise import Array, Real


def horner(coefficients: Sequence[Real] | Array, x: Real) -> Real:
    """From the constant up. Each coefficient may be a column."""
    total: Real = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def evaluate(coefficients: Array, x: Real) -> Array:
    """Each row of coefficients, from the constant up, gives a row of values at x, which is one number or a column."""
    powers = np.ones((coefficients.shape[1], *np.shape(x)))
    for k in range(1, len(powers)):
        np.multiply(powers[k - 1], x, out=powers[k, ...])
    return coefficients @ powers
