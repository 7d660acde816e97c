"""The part of a beta-binomial or negative binomial likelihood that is made of log-gammas.

    F(shape) = Σ weight · log(Γ(shape + count) / (Γ(shape) · count!))

A posterior needs F at tens of thousands of shapes, for counts that stay fixed. F is analytic in log(shape), within π of
the real axis, so Chebyshev series on short panels hold it to the last digit. `by_stirling` is the reference method.
"""

import numpy as np
from numpy.polynomial import chebyshev

from conjugate_api.numerics.condense import condense
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI, stirling_error

# Below the first log shape F is a straight line. No count can tell a shape above the second from an infinite one.
LEAST_LOG_SHAPE, LARGEST_LOG_SHAPE = -36, 50
_TERMS = 13  # On a panel of length 1, a series of this many terms errs by 12.6^-13 = 5e-15 of the counts' total.
_NODES = chebyshev.chebpts1(_TERMS)
_SHAPES = np.exp(np.arange(LEAST_LOG_SHAPE, LARGEST_LOG_SHAPE + 1) + _NODES[:, None] / 2)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _TERMS - 1))
_TO_POWERS = np.array([np.pad(chebyshev.cheb2poly(row), (0, _TERMS - 1 - k)) for k, row in enumerate(np.eye(_TERMS))]).T


class LogMultisets:
    def __init__(self, counts: Array, weights: Array) -> None:
        self._counts, self._weights = counts, weights = condense(counts[counts > 0], weights[counts > 0])
        self._units = weights.sum()
        self._stirling_rest = weights @ (0.5 * np.log(counts) + LOG_ROOT_TWO_PI + stirling_error(counts))
        # Each panel has a column, which holds the coefficients of the powers of twice the distance from its middle.
        self._powers = _TO_POWERS @ (_TO_SERIES @ self.by_stirling(_SHAPES))

    def by_stirling(self, shape: Array) -> Array:
        """F, in a form with no large terms that cancel."""
        shapes, counts = shape[..., None], self._counts
        terms = (shapes - 0.5) * np.log1p(counts / shapes) + counts * np.log1p(shapes / counts)
        rising = (terms + stirling_error(shapes + counts)) @ self._weights
        return np.asarray(rising - self._units * stirling_error(shape) - self._stirling_rest)

    def __call__(self, log_shape: Real) -> Array:
        """F, for log shapes up to `LARGEST_LOG_SHAPE`."""
        inner = np.fmax(log_shape, LEAST_LOG_SHAPE)
        middle = np.rint(inner)
        x, powers = 2 * (inner - middle), self._powers.take((middle - LEAST_LOG_SHAPE).astype(np.intp), axis=1)
        total: Array = powers[-1]
        for coefficient in powers[-2::-1]:
            total *= x
            total += coefficient
        return np.asarray(total + self._units * (log_shape - inner))
