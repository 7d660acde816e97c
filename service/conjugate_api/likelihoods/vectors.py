"""Samples of several normal variables, with the mean, the covariance or neither known."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self, TypeVar, cast

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.joint.matrices import (
    InverseWishart,
    MultivariateNormal,
    NormalInverseWishart,
    VectorBelief,
    upper_root,
)
from conjugate_api.distributions.joint.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.errors import require
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER, PriorCheck
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.normal_sample import NormalSample, squares, variance_check
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.groups import pooled_mean
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI, log_gamma_ratio

V = TypeVar("V", bound=VectorBelief)


@dataclass
class VectorSample(Likelihood[V]):
    variables: list[str]
    n: Real
    mean: Array
    root: Array  # of the deviations from that mean: root' · root is their scatter matrix
    known: Array  # the mean or the covariance, and otherwise empty

    def __add__(self, other: Self) -> Self:
        n = self.n + other.n
        rows = np.vstack([other.root, self._rows_with(other.mean, self.n * other.n / n)])
        return replace(self, n=n, mean=self.mean + (other.mean - self.mean) * (other.n / n), root=upper_root(rows))

    def scaled(self, weight: Real) -> Self:
        return replace(self, n=weight * self.n, root=np.sqrt(weight) * self.root)

    @property
    def size(self) -> Real:
        return self.n

    def like(self, prior: V) -> Self:
        """With the variables in the prior's order."""
        require(
            set(self.variables) == set(prior.variables), f"must have just the variables {', '.join(self.variables)}"
        )
        order = [self.variables.index(name) for name in prior.variables]
        known = self.known[np.ix_(*[order] * self.known.ndim)] if self.known.size else self.known
        return type(self)(prior.variables, self.n, self.mean[order], self.root[:, order], known)

    def _rows_with(self, centre: Real, pull: Real) -> Array:
        """Rows whose scatter is the sample's own, plus its mean's distance from a centre."""
        return np.vstack([self.root, np.sqrt(pull) * (self.mean - centre)])


def _widened(prior: InverseWishart, n: Real, rows: Array) -> InverseWishart:
    return InverseWishart(prior.variables, prior.df + n, prior.scale + rows.T @ rows)


def _log_wishart_evidence(prior: InverseWishart, n: Real, rows: Array) -> Real:
    root, size = np.linalg.cholesky(prior.scale), len(prior.variables)
    growth = np.log1p(np.linalg.svd(solve_triangular(root, rows.T, lower=True), compute_uv=False) ** 2).sum()
    shapes = (prior.df - np.arange(size)) / 2
    gammas = np.sum(log_gamma_ratio(shapes, n / 2) + n / 2 * np.log(shapes / np.pi))
    return cast(Real, gammas - n * np.log(root.diagonal()).sum() - (prior.df + n) / 2 * growth)


class UnknownBoth(VectorSample[NormalInverseWishart]):
    def _rows(self, prior: NormalInverseWishart) -> Array:
        return self.like(prior)._rows_with(prior.mu, prior.kappa / (prior.kappa + self.n) * self.n)

    def update(self, prior: NormalInverseWishart) -> NormalInverseWishart:
        mu = np.asarray(pooled_mean(prior.mu, prior.kappa, self.like(prior).mean, self.n))
        return NormalInverseWishart(mu, prior.kappa + self.n, _widened(prior.covariance, self.n, self._rows(prior)))

    def log_evidence(self, prior: NormalInverseWishart) -> Real:
        narrowing = len(self.variables) / 2 * np.log1p(self.n / prior.kappa)
        return _log_wishart_evidence(prior.covariance, self.n, self._rows(prior)) - narrowing

    def prior_size(self, prior: NormalInverseWishart) -> Real:
        return prior.kappa

    def prior_decides(self, prior: NormalInverseWishart, posterior: NormalInverseWishart) -> bool:
        return bool(prior.covariance.shape <= NEARLY_IMPROPER and not self.root.any(axis=0).all())

    def prior_checks(self, prior: NormalInverseWishart, posterior: NormalInverseWishart) -> Iterable[PriorCheck]:
        sample = self.like(prior)
        for index, (mean, column) in enumerate(zip(sample.mean, sample.root.T, strict=True)):
            yield from NormalSample(self.n, mean, column @ column).prior_checks(
                one_variable(prior, index), one_variable(posterior, index)
            )


def one_variable(belief: NormalInverseWishart, index: int) -> NormalInverseGamma:
    return NormalInverseGamma(belief.mu[index], belief.kappa, belief.covariance.variance(index))


class KnownMean(VectorSample[InverseWishart]):
    def _rows(self, prior: InverseWishart) -> Array:
        sample = self.like(prior)
        return sample._rows_with(sample.known, self.n)

    def update(self, prior: InverseWishart) -> InverseWishart:
        return _widened(prior, self.n, self._rows(prior))

    def log_evidence(self, prior: InverseWishart) -> Real:
        return _log_wishart_evidence(prior, self.n, self._rows(prior))

    def prior_size(self, prior: InverseWishart) -> Real:
        return 2 * prior.shape

    def prior_decides(self, prior: InverseWishart, posterior: InverseWishart) -> bool:
        return bool(posterior.shape <= NEARLY_IMPROPER)

    def prior_checks(self, prior: InverseWishart, posterior: InverseWishart) -> Iterable[PriorCheck]:
        for index, column in enumerate(self._rows(prior).T):
            yield variance_check(squares(self.n, column @ column), prior.variance(index))


class KnownCovariance(VectorSample[MultivariateNormal]):
    def update(self, prior: MultivariateNormal) -> MultivariateNormal:
        # As a product, the posterior covariance has no difference in it to cancel.
        sample = self.like(prior)
        noise = sample.known / self.n
        both = np.linalg.cholesky(prior.covariance + noise), True
        covariance = noise @ cho_solve(both, prior.covariance)
        mean = sample.mean + noise @ cho_solve(both, prior.mean - sample.mean)
        return MultivariateNormal(prior.variables, mean, (covariance + covariance.T) / 2)

    def log_evidence(self, prior: MultivariateNormal) -> Real:
        sample, size = self.like(prior), len(self.variables)

        def log_kernel(covariance: Array, rows: Array, count: Real) -> Real:
            root = np.linalg.cholesky(covariance)
            return cast(
                Real,
                -0.5 * np.sum(solve_triangular(root, rows.T, lower=True) ** 2) - count * np.log(root.diagonal()).sum(),
            )

        of_mean = log_kernel(prior.covariance + sample.known / self.n, sample.mean - prior.mean, 1)
        return (
            of_mean
            + log_kernel(sample.known, sample.root, self.n - 1)
            - size * (self.n * LOG_ROOT_TWO_PI + np.log(self.n) / 2)
        )

    def prior_checks(self, prior: MultivariateNormal, posterior: MultivariateNormal) -> Iterable[PriorCheck]:
        sample = self.like(prior)
        for index, mean in enumerate(sample.mean):
            yield from Gaussian(self.n, mean, np.sqrt(sample.known[index, index])).prior_checks(
                one_mean(prior, index), one_mean(posterior, index)
            )


def one_mean(belief: MultivariateNormal, index: int) -> Normal:
    return Normal(belief.mean[index], np.sqrt(belief.covariance[index, index]))
