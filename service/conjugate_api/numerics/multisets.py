"""The part of a beta-binomial or negative binomial likelihood that is made of log-gammas.

    F(shape) = Σ weight · log(Γ(shape + count) / (Γ(shape) · count!))

A posterior needs F at tens of thousands of shapes, for counts that stay fixed. F is analytic in log(shape), within π of
the real axis, so Chebyshev series on short panels hold it to the last digit. They fill a table of shorter Taylor series
at closely spaced points. `by_stirling` is the reference method.
"""

import math

import numpy as np
from numpy.polynomial import chebyshev

from conjugate_api.numerics.condense import condense
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI, stirling_error

# Below the first log shape F is a straight line. No count can tell a shape above the second from an infinite one.
LEAST_LOG_SHAPE, LARGEST_LOG_SHAPE = -36, 50
# On a panel of length 1, a Chebyshev series of this many terms errs by 12.6^-13 = 5e-15 of the counts' total.
_CHEBYSHEV_TERMS = 13
# At half this spacing from its centre, a Taylor series of this many terms errs by under (1 / 32π)^7 / 7 = 1e-15 of it.
_SPACING, _TAYLOR_TERMS = 1 / 16, 7
_NODES = chebyshev.chebpts1(_CHEBYSHEV_TERMS)
_SHAPES = np.exp(np.arange(LEAST_LOG_SHAPE, LARGEST_LOG_SHAPE + 1)[:, None] + (1 + _NODES) / 2)
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_NODES, _CHEBYSHEV_TERMS - 1)).T


def _taylor_matrix(power: int) -> Array:
    """What turns a panel's Chebyshev series into one Taylor coefficient at each of its points, in units of spacing."""
    step = 2 * _SPACING
    derivatives = chebyshev.chebder(np.eye(_CHEBYSHEV_TERMS), power, scl=step)
    return np.asarray(chebyshev.chebval(np.arange(step / 2 - 1, 1, step), derivatives) / math.factorial(power))


_TO_TAYLOR = np.array([_taylor_matrix(power) for power in range(_TAYLOR_TERMS)])


class LogMultisets:
    def __init__(self, counts: Array, weights: Array) -> None:
        self._counts, self._weights = counts, weights = condense(counts[counts > 0], weights[counts > 0])
        self._units = weights.sum()
        self._stirling_rest = weights @ (0.5 * np.log(counts) + LOG_ROOT_TWO_PI + stirling_error(counts))
        # The table has a row for each power, and a column for each point.
        self._taylor = (self.by_stirling(_SHAPES) @ _TO_CHEBYSHEV @ _TO_TAYLOR).reshape(_TAYLOR_TERMS, -1)

    def by_stirling(self, shape: Array) -> Array:
        """F, in a form with no large terms that cancel."""
        shapes, counts = shape[..., None], self._counts
        terms = (shapes - 0.5) * np.log1p(counts / shapes) + counts * np.log1p(shapes / counts)
        rising = (terms + stirling_error(shapes + counts)) @ self._weights
        return np.asarray(rising - self._units * stirling_error(shape) - self._stirling_rest)

    def __call__(self, log_shape: Real) -> Array:
        """F, for log shapes up to `LARGEST_LOG_SHAPE`."""
        inner = np.fmax(log_shape, LEAST_LOG_SHAPE)
        whole = np.floor(steps := inner / _SPACING)
        columns = (whole - LEAST_LOG_SHAPE / _SPACING).astype(np.intp)
        x, coefficients = steps - (whole + 0.5), self._taylor.take(columns, axis=1)
        total: Array = coefficients[-1]
        for coefficient in coefficients[-2::-1]:
            total *= x
            total += coefficient
        return np.asarray(total + self._units * (log_shape - inner))
