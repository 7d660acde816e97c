"""A column of mixtures of one conjugate distribution, held in arrays: p(x) = Σ weight_k · p(x; parameters_k).

It suits mixtures with many parts, such as the nodes of a quadrature rule, since no loop runs over the parts.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from conjugate_api.distributions.base import Continuous, Distribution
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real, Tails, take, where
from conjugate_api.numerics.roots import quantile_bounds, solve

TwoParameter: TypeAlias = Beta | Gamma | Normal

_LAST_STEP = 2e-3  # Newton's error is about the square of its last step, so a quantile's tail is right to 1e-5.
_NEGLIGIBLE = 1e-7  # A part is left out of a tail if it adds less than this share of the tail that is sought.
_STRAIGHT = 8.0  # The axis of a quantile's search is nearly straight within this many sds of the mean.
# A part with a tiny shape has a huge sd, but on its steep side its log or logit ends within this distance of 0.
_STEEP_SIDE = 100.0


def parameters(distribution: TwoParameter) -> list[Array]:
    """The two parameters, in the order that the constructor takes them."""
    return [np.asarray(each) for each in distribution.params.values()]


def mixed_moments(weights: Array, means: Real, sds: Real) -> tuple[Real, Real]:
    """The mean and sd of a mixture whose parts lie along the first axis, by the law of total variance."""
    mean = (weights * means).sum(axis=0)
    return mean, np.sqrt((weights * (sds * sds + (means - mean) ** 2)).sum(axis=0))


class ArrayMixture(Distribution):
    """`weights` has the shape (part, row), and `params` the shape (parameter, part, row)."""

    def __init__(self, kind: type[TwoParameter], weights: Array, params: Array) -> None:
        self.kind, self.weights, self.params = kind, weights, params
        self.link, self.support = kind.link, kind.support

    @classmethod
    def of(cls, weights: Array, components: TwoParameter) -> "ArrayMixture":
        """From weights and parameters that broadcast to the shape (part, row)."""
        weights, *params = np.broadcast_arrays(weights, *parameters(components))
        return cls(type(components), weights, np.array(params))

    def take(self, rows: Indices | Flags) -> "ArrayMixture":
        return ArrayMixture(self.kind, self.weights[:, rows], self.params[:, :, rows])

    def row(self, index: int) -> Continuous:
        components = [self.kind(*params) for params in self.params[:, :, index].T]
        return Mixture(list(self.weights[:, index]), components) if len(components) > 1 else components[0]

    @cached_property
    def components(self) -> TwoParameter:
        return self.kind(*self.params)

    @cached_property
    def _moments(self) -> tuple[Real, Real]:
        return mixed_moments(self.weights, self.components.mean, self.components.sd)

    @property
    def mean(self) -> Real:
        return self._moments[0]

    @property
    def sd(self) -> Real:
        return self._moments[1]

    @property
    def expm1_moments(self) -> tuple[Real, Real]:
        return mixed_moments(self.weights, *self.components.expm1_moments)

    def tails(self, x: Real) -> Tails:
        below, above = self.components.tails(x)
        return (self.weights * below).sum(axis=0), (self.weights * above).sum(axis=0)

    def log_density(self, x: Real) -> Real:
        return np.asarray(np.log((self.weights * np.exp(self.components.log_density(x))).sum(axis=0)))

    def inverse(self, below: Real, above: Real) -> Real:
        """By Newton's method, from the quantile of the one conjugate that has the same mean and sd."""
        if len(self.weights) == 1:
            return self.kind(*self.params[:, 0]).inverse(below, above)
        linked = self.components.linked
        low, high = quantile_bounds(*mixed_moments(self.weights, linked.rough_mean, self._sd_bounds), below, above)
        start = np.fmax(self.kind.with_moments(self.mean, self.sd).linked.inverse(below, above), low)
        centre, scale = self._axis
        start, low, high = (np.arcsinh((u - centre) / scale) for u in (start, low, high))

        def of_rows(rows: Flags) -> Callable[[Real], tuple[Real, Real]]:
            return self.take(rows)._miss(take(below, rows), take(above, rows))

        found = solve(self._miss(below, above), start, low, high, _LAST_STEP, of_rows)
        return self.link.inverse(centre + scale * np.sinh(found))

    @cached_property
    def _axis(self) -> tuple[Real, Real]:
        """The search is on t, where the linked value is centre + scale · sinh(t), and even a power law is straight."""
        return self.link.rough_moments(self.mean, _STRAIGHT * self.sd)

    @cached_property
    def _sd_bounds(self) -> Array:
        """A cheap bound on each part's linked sd: a log-concave density is nowhere higher than 1 / sd."""
        linked = self.components.linked
        return np.asarray(np.exp(-linked.log_density(linked.rough_mean)))

    def _miss(self, below: Real, above: Real) -> Callable[[Real], tuple[Real, Real]]:
        """The function whose root is the quantile: the log of the smaller tail over its target, with its slope in t."""
        upper, wanted, (centre, scale) = above < below, np.minimum(below, above), self._axis
        linked = self.components.linked
        means = linked.rough_mean

        def miss(t: Real) -> tuple[Real, Real]:
            u = centre + scale * np.sinh(t)
            densities = self.weights * np.exp(linked.log_density(u))
            # A log-concave tail is under a few times density · sd. Far from u, a part's tail is so nearly 0 or 1 that
            # it needs no incomplete beta or gamma function.
            lengths = self._sd_bounds if self.link is IDENTITY else np.fmin(self._sd_bounds, abs(u) + _STEEP_SIDE)
            near = densities * lengths > _NEGLIGIBLE * wanted
            tails = np.asarray((means > u) == upper, float)
            points, sides = (np.broadcast_to(each, near.shape)[near] for each in (u, upper))
            tails[near] = np.where(sides, *self.kind(*self.params[:, near]).linked.tails(points)[::-1])
            tail = (self.weights * tails).sum(axis=0)
            slope = densities.sum(axis=0) / tail * scale * np.cosh(t)
            return where(upper, -1.0, 1.0) * np.log(tail / wanted), slope

        return miss
