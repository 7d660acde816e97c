"""Many polynomials at many points, as one matrix product."""

import numpy as np

from conjugate_api.numerics.elementwise import Array, Real


def evaluate(coefficients: Array, x: Real) -> Array:
    """Each row of coefficients, from the constant up, gives a row of values at x, which is one number or a column."""
    powers = np.ones((coefficients.shape[1], *np.shape(x)))
    for k in range(1, len(powers)):
        np.multiply(powers[k - 1], x, out=powers[k, ...])
    return coefficients @ powers
