"""Beliefs about the mean vector and the covariance matrix of several variables."""

from abc import abstractmethod
from typing import Self

import numpy as np

from conjugate_api.distributions.base import Belief, Params, blend, is_scale, is_shape
from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.errors import require
from conjugate_api.numerics.elementwise import Array, Mask, Real
from conjugate_api.numerics.groups import pooled_mean


def lower_root(matrix: Array) -> Array | None:
    """The Cholesky factor. None unless the matrix is positive definite by more than its rounding."""
    try:
        root = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None
    return root if (root.diagonal() ** 2 > 1e-14 * matrix.diagonal()).all() and np.isfinite(root).all() else None


def upper_root(rows: Array) -> Array:
    """The square upper-triangular R, with no negative diagonal, such that R'R = rows' · rows."""
    root = np.zeros((rows.shape[1],) * 2)
    factor = np.linalg.qr(rows, mode="r")
    root[: len(factor)] = factor
    return root * np.where(root.diagonal() < 0, -1, 1)[:, None] + 0.0


class VectorBelief(Belief):
    variables: list[str]

    @property
    def proper(self) -> bool:
        return True

    def places_in(self, toward: "VectorBelief") -> list[int]:
        """The position of each of this belief's variables in the belief that it fades toward."""
        require(set(self.variables) == set(toward.variables), "must have the same variables as `prior`", "toward")
        return [toward.variables.index(name) for name in self.variables]

    @abstractmethod
    def draw(self, rng: np.random.Generator, n: int) -> list[Array]:
        """Joint draws, with one row for each mean and then one for each variance."""


class MultivariateNormal(VectorBelief):
    """p(x) ∝ exp(-(x - mean)' · covariance⁻¹ · (x - mean) / 2)."""

    name = "multivariate-normal"

    def __init__(self, variables: list[str], mean: Array, covariance: Array) -> None:
        self.variables, self.mean, self.covariance = variables, mean, covariance

    def faded(self, keep: Real, toward: Self) -> "MultivariateNormal":
        # Precisions add: (k · A⁻¹ + (1 - k) · B⁻¹)⁻¹ = A · (k · B + (1 - k) · A)⁻¹ · B, which inverts neither.
        order = self.places_in(toward)
        other = toward.covariance[np.ix_(order, order)]
        gain = np.linalg.solve(np.asarray(blend(keep, other, self.covariance)), self.covariance).T
        mean, covariance = self.mean + (1 - keep) * gain @ (toward.mean[order] - self.mean), gain @ other
        return MultivariateNormal(self.variables, mean, covariance / 2 + covariance.T / 2)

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
        self.shape = (df - (len(variables) - 1)) / 2  # Each variance by itself is inverse-gamma with this shape.

    def faded(self, keep: Real, toward: Self) -> "InverseWishart":
        order = self.places_in(toward)
        scale = np.asarray(blend(keep, self.scale, toward.scale[np.ix_(order, order)]))
        return InverseWishart(self.variables, blend(keep, self.df, toward.df), scale)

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
        """Draws covariances by Bartlett's decomposition, and gives a normal deviation under each, and its diagonal."""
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

    def faded(self, keep: Real, toward: Self) -> "NormalInverseWishart":
        own, other, mu = keep * self.kappa, (1 - keep) * toward.kappa, toward.mu[self.places_in(toward)]
        within = self.covariance.faded(keep, toward.covariance)
        between = own / (own + other) * other * np.outer(mu - self.mu, mu - self.mu)
        covariance = InverseWishart(self.variables, within.df, within.scale + between)
        return NormalInverseWishart(np.asarray(pooled_mean(self.mu, own, mu, other)), own + other, covariance)

    @property
    def params(self) -> Params:
        return {"variables": self.variables, "mu": self.mu, "kappa": self.kappa, **self.covariance.params}

    @property
    def in_range(self) -> Mask:
        return bool(np.isfinite(self.mu).all()) and is_scale(self.kappa) and self.covariance.in_range

    def draw(self, rng: np.random.Generator, n: int) -> list[Array]:
        deviations, variances = self.covariance.draw_with_deviations(rng, n)
        return [*(self.mu[:, None] + deviations / np.sqrt(self.kappa)), *variances]
