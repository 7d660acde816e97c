"""Beliefs about the mean vector and the covariance matrix of several variables."""

from abc import abstractmethod

import numpy as np

from conjugate_api.distributions.base import Belief, Params, is_scale, is_shape
from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.numerics.elementwise import Array, Mask, Real


def lower_root(matrix: Array) -> Array | None:
    """The Cholesky factor. None unless the matrix is positive definite by more than its rounding."""
    try:
        root = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None
    return root if (root.diagonal() ** 2 > 1e-14 * matrix.diagonal()).all() and np.isfinite(root).all() else None


class VectorBelief(Belief):
    variables: list[str]

    @property
    def proper(self) -> bool:
        return True

    @abstractmethod
    def draw(self, rng: np.random.Generator, n: int) -> list[Array]:
        """One row for each mean, and then one for each variance."""


class MultivariateNormal(VectorBelief):
    """p(x) ∝ exp(-(x - mean)' · covariance⁻¹ · (x - mean) / 2)."""

    name = "multivariate-normal"

    def __init__(self, variables: list[str], mean: Array, covariance: Array) -> None:
        self.variables, self.mean, self.covariance = variables, mean, covariance

    @property
    def params(self) -> Params:
        return {"variables": self.variables, "mean": self.mean, "covariance": self.covariance}

    @property
    def in_range(self) -> Mask:
        return bool(np.isfinite(self.mean).all()) and lower_root(self.covariance) is not None

    def draw(self, rng: np.random.Generator, n: int) -> list[Array]:
        return list(rng.multivariate_normal(self.mean, self.covariance, n, method="cholesky").T)


class InverseWishart(VectorBelief):
    """p(S) ∝ |S|^(-(df + variables + 1) / 2) · exp(-trace(scale · S⁻¹) / 2)."""

    name = "inverse-wishart"

    def __init__(self, variables: list[str], df: Real, scale: Array) -> None:
        self.variables, self.df, self.scale = variables, df, scale
        self.shape = (df - (len(variables) - 1)) / 2  # of each variance by itself

    @property
    def params(self) -> Params:
        return {"variables": self.variables, "df": self.df, "scale": self.scale}

    @property
    def in_range(self) -> Mask:
        return is_shape(self.df) and is_shape(self.shape) and lower_root(self.scale) is not None

    def variance(self, index: int) -> InverseGamma:
        return InverseGamma(self.shape, self.scale[index, index] / 2)

    def draw(self, rng: np.random.Generator, n: int) -> list[Array]:
        return list(self.draw_with_deviations(rng, n)[1])

    def draw_with_deviations(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Covariances by Bartlett's decomposition. Gives one normal deviation under each, and each one's diagonal."""
        size, root = len(self.variables), np.linalg.cholesky(self.scale)
        deviations, variances = np.empty((2, n, size))
        block = 1 + 2**20 // size**2
        for start in range(0, n, block):
            count, diagonal = min(block, n - start), np.arange(size)
            bartlett = np.tril(rng.standard_normal((count, size, size)))
            bartlett[:, diagonal, diagonal] = np.sqrt(rng.chisquare(self.df - diagonal, (count, size))).clip(1e-150)
            upper_roots = np.linalg.solve(bartlett, np.broadcast_to(root.T, bartlett.shape))
            deviations[start : start + count] = np.einsum("nij,ni->nj", upper_roots, rng.standard_normal((count, size)))
            variances[start : start + count] = (upper_roots**2).sum(axis=1)
        return deviations.T, variances.T


class NormalInverseWishart(VectorBelief):
    """p(m, S) = normal(m; mu, S / kappa) · inverse-Wishart(S)."""

    name = "normal-inverse-wishart"

    def __init__(self, mu: Array, kappa: Real, covariance: InverseWishart) -> None:
        self.variables, self.mu, self.kappa, self.covariance = covariance.variables, mu, kappa, covariance

    @property
    def params(self) -> Params:
        return {"variables": self.variables, "mu": self.mu, "kappa": self.kappa, **self.covariance.params}

    @property
    def in_range(self) -> Mask:
        return bool(np.isfinite(self.mu).all()) and is_scale(self.kappa) and self.covariance.in_range

    def draw(self, rng: np.random.Generator, n: int) -> list[Array]:
        deviations, variances = self.covariance.draw_with_deviations(rng, n)
        return [*(self.mu[:, None] + deviations / np.sqrt(self.kappa)), *variances]
