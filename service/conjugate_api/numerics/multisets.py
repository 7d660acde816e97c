"""The part of a beta-binomial or negative binomial likelihood that log-gammas make up."""

import numpy as np
from scipy import special

from conjugate_api.numerics.condense import condense
from conjugate_api.numerics.elementwise import Array, Real, branch
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI, stirling_error

_SMALL = 3e5  # log-gammas of numbers that total less are rounded by under 1e-9 in all


class LogMultisets:
    """Σ weight · log(Γ(shape + count) / (Γ(shape) · count!)) over fixed counts, as a function of the shape."""

    def __init__(self, counts: Array, weights: Array) -> None:
        self._counts, self._weights = counts, weights = condense(counts[counts > 0], weights[counts > 0])
        self._units, self._total = weights.sum(), weights @ counts
        self._log_factorials = weights @ special.gammaln(counts + 1)
        self._stirling_rest = weights @ (0.5 * np.log(counts) + LOG_ROOT_TWO_PI + stirling_error(counts))

    def __call__(self, shape: Real) -> Real:
        return branch(self._units * shape + self._total < _SMALL, self._by_log_gammas, self._by_stirling, shape)

    def _by_log_gammas(self, shape: Real) -> Real:
        rising = special.gammaln(np.add.outer(shape, self._counts)) @ self._weights
        return np.asarray(rising - self._units * special.gammaln(shape) - self._log_factorials)

    def _by_stirling(self, shape: Real) -> Real:
        """With no large terms that cancel."""
        shapes, counts = np.asarray(shape)[..., None], self._counts
        terms = (shapes - 0.5) * np.log1p(counts / shapes) + counts * np.log1p(shapes / counts)
        rising = (terms + stirling_error(shapes + counts)) @ self._weights
        return np.asarray(rising - self._units * stirling_error(shape) - self._stirling_rest)
