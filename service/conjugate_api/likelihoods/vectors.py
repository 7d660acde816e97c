"""Samples of several normal variables, with the mean, the covariance or neither known."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from conjugate_api.distributions.matrices import InverseWishart, MultivariateNormal, NormalInverseWishart
from conjugate_api.distributions.normal import Normal
from conjugate_api.distributions.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.errors import require
from conjugate_api.likelihoods.base import Estimate, Likelihood
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.normal_sample import NormalSample, pooled_mean, squares
from conjugate_api.numerics.elementwise import Real
from conjugate_api.numerics.saddle_point import LOG_ROOT_TWO_PI, log_gamma_ratio


@dataclass
class VectorSample(Likelihood[Any]):
    variables: list[str]
    n: Real
    mean: Real
    root: Real  # of the deviations from that mean: root' · root is their scatter matrix
    known: Real = None

    def weighted(self, weight: Real) -> Self:
        return replace(self, n=weight * self.n, root=np.sqrt(weight) * self.root)

    @property
    def size(self) -> Real:
        return self.n

    def like(self, prior: Any) -> Self:
        """With the variables in the prior's order."""
        require(
            set(self.variables) == set(prior.variables), f"must have just the variables {', '.join(self.variables)}"
        )
        order = [self.variables.index(name) for name in prior.variables]
        known = None if self.known is None else self.known[np.ix_(*[order] * self.known.ndim)]
        return type(self)(prior.variables, self.n, self.mean[order], self.root[:, order], known)

    def _rows_with(self, centre: Real, pull: Real) -> Real:
        """Rows whose scatter is the sample's own, plus its mean's distance from a centre."""
        return np.vstack([self.root, np.sqrt(pull) * (self.mean - centre)])


def _widened(prior: InverseWishart, n: Real, rows: Real) -> InverseWishart:
    return InverseWishart(prior.variables, prior.df + n, prior.scale + rows.T @ rows)


def _log_wishart_evidence(prior: InverseWishart, n: Real, rows: Real) -> Real:
    root, size = np.linalg.cholesky(prior.scale), len(prior.variables)
    growth = np.log1p(np.linalg.svd(solve_triangular(root, rows.T, lower=True), compute_uv=False) ** 2).sum()
    shapes = (prior.df - np.arange(size)) / 2
    gammas = np.sum(log_gamma_ratio(shapes, n / 2) + n / 2 * np.log(shapes / np.pi))
    return gammas - n * np.log(root.diagonal()).sum() - (prior.df + n) / 2 * growth


class UnknownBoth(VectorSample):
    def _rows(self, prior: NormalInverseWishart) -> Real:
        return self.like(prior)._rows_with(prior.mu, prior.kappa / (prior.kappa + self.n) * self.n)

    def update(self, prior: NormalInverseWishart) -> NormalInverseWishart:
        mu = pooled_mean(prior.mu, prior.kappa, self.like(prior).mean, self.n)
        return NormalInverseWishart(mu, prior.kappa + self.n, _widened(prior.covariance, self.n, self._rows(prior)))

    def log_evidence(self, prior: NormalInverseWishart) -> Real:
        narrowing = len(self.variables) / 2 * np.log1p(self.n / prior.kappa)
        return _log_wishart_evidence(prior.covariance, self.n, self._rows(prior)) - narrowing

    def prior_size(self, prior: NormalInverseWishart) -> Real:
        return prior.kappa

    def estimates(self, prior: NormalInverseWishart, posterior: NormalInverseWishart) -> Iterable[Estimate]:
        sample = self.like(prior)
        for index, (mean, column) in enumerate(zip(sample.mean, sample.root.T, strict=True)):
            yield from NormalSample(self.n, mean, column @ column).estimates(
                one_variable(prior, index), one_variable(posterior, index)
            )


def one_variable(belief: NormalInverseWishart, index: int) -> NormalInverseGamma:
    return NormalInverseGamma(belief.mu[index], belief.kappa, belief.covariance.variance(index))


class KnownMean(VectorSample):
    def _rows(self, prior: InverseWishart) -> Real:
        sample = self.like(prior)
        return sample._rows_with(sample.known, self.n)

    def update(self, prior: InverseWishart) -> InverseWishart:
        return _widened(prior, self.n, self._rows(prior))

    def log_evidence(self, prior: InverseWishart) -> Real:
        return _log_wishart_evidence(prior, self.n, self._rows(prior))

    def prior_size(self, prior: InverseWishart) -> Real:
        return 2 * prior.shape

    def estimates(self, prior: InverseWishart, posterior: InverseWishart) -> Iterable[Estimate]:
        for index, column in enumerate(self._rows(prior).T):
            yield from squares(self.n, column @ column).estimates(prior.variance(index), posterior.variance(index))


class KnownCovariance(VectorSample):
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

        def log_kernel(covariance: Real, rows: Real, count: Real) -> Real:
            root = np.linalg.cholesky(covariance)
            return (
                -0.5 * np.sum(solve_triangular(root, rows.T, lower=True) ** 2) - count * np.log(root.diagonal()).sum()
            )

        of_mean = log_kernel(prior.covariance + sample.known / self.n, sample.mean - prior.mean, 1)
        return (
            of_mean
            + log_kernel(sample.known, sample.root, self.n - 1)
            - size * (self.n * LOG_ROOT_TWO_PI + np.log(self.n) / 2)
        )

    def estimates(self, prior: MultivariateNormal, posterior: MultivariateNormal) -> Iterable[Estimate]:
        sample = self.like(prior)
        for index, mean in enumerate(sample.mean):
            yield from Gaussian(self.n, mean, np.sqrt(sample.known[index, index])).estimates(
                one_mean(prior, index), one_mean(posterior, index)
            )


def one_mean(belief: MultivariateNormal, index: int) -> Normal:
    return Normal(belief.mean[index], np.sqrt(belief.covariance[index, index]))
