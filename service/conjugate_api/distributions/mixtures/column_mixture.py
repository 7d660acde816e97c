"""A column of mixtures over the same quadrature nodes, for figures that need about seven digits."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.distributions.mixtures.column_quantile import rows_of
from conjugate_api.distributions.mixtures.node_mixture import mixed_moments
from conjugate_api.numerics.elementwise import Array, Flags, Real, Tails
from conjugate_api.numerics.roots import quantile_bounds, solve
from conjugate_api.numerics.time_limit import check_time

_MANY = 40  # nodes. With fewer, too few lie far from a quantile for it to pay to pick them out
_NEGLIGIBLE = 1e-9  # of the tail that is sought, for what one node adds to it
_STEEP_SIDE = 100.0  # a tiny shape has a huge sd, but on the side that the data rule out, its log or logit ends by here
_STRAIGHT = 8.0  # sds, within which the axis of a quantile's search hardly bends


class ColumnMixture(Distribution):
    """A row's parts lie along the last axis, and have log-concave linked densities.

    A quantile starts at that of `similar(mean, sd)`, and errs by about the square of Newton's `last_step`.
    """

    def __init__(
        self, weights: Array, parts: Distribution, similar: Callable[[Real, Real], Distribution], last_step: float
    ) -> None:
        self.weights, self.parts, self.similar, self.last_step = weights, parts, similar, last_step
        self.link, self.support = parts.link, parts.support
        self._moments = mixed_moments(weights, parts.mean, parts.sd)

    @property
    def mean(self) -> Real:
        return self._moments[0]

    @property
    def sd(self) -> Real:
        return self._moments[1]

    def tails(self, x: Real) -> Tails:
        check_time()
        below, above = self.parts.tails(np.asarray(x)[..., None])
        return below @ self.weights, above @ self.weights

    def log_density(self, x: Real) -> Real:
        return np.log(np.exp(self.parts.log_density(np.asarray(x)[..., None])) @ self.weights)

    @cached_property
    def _linked_moments(self) -> tuple[Array, Array]:
        """Each part's mean, and a cheap bound on its sd: a log-concave density is nowhere higher than 1 / sd."""
        means = np.asarray(self.parts.linked.mean)
        return means, np.exp(-self.parts.linked.log_density(means))

    def _linked_tail(self, u: Array, upper: Flags, densities: Array, wanted: Real) -> Array:
        """A log-concave tail is under a few times density · sd, so most narrow parts need no incomplete beta."""
        linked, (means, sds) = self.parts.linked, self._linked_moments
        if self.weights.size < _MANY:
            return np.where(upper, *linked.tails(u)[::-1]) @ self.weights
        lengths = sds if self.link is IDENTITY else np.fmin(sds, abs(u) + _STEEP_SIDE)
        near = densities * lengths * self.weights > _NEGLIGIBLE * np.asarray(wanted)[..., None]
        tails = ((means > u) == upper).astype(float)
        u, upper = (np.broadcast_to(each, near.shape)[near] for each in (u, upper))
        tails[near] = np.where(upper, *rows_of(linked, near).tails(u)[::-1])
        return np.asarray(tails @ self.weights)

    def inverse(self, below: Real, above: Real) -> Real:
        upper, wanted = np.asarray(above < below), np.minimum(below, above)
        centre, scale = self.link.rough_moments(self.mean, _STRAIGHT * self.sd)

        def gap(t: Real) -> tuple[Real, Real]:
            """At u = centre + scale · sinh(t). In t the smaller tail's log is nearly straight, even as a power law."""
            u = np.asarray(centre + scale * np.sinh(t))[..., None]
            densities = np.exp(self.parts.linked.log_density(u))
            tail = self._linked_tail(u, upper[..., None], densities, wanted)
            return np.where(upper, -1, 1) * np.log(tail / wanted), densities @ self.weights / tail * scale * np.cosh(t)

        low, high = quantile_bounds(*mixed_moments(self.weights, *self._linked_moments), below, above)
        start = np.fmax(self.similar(self.mean, self.sd).linked.inverse(below, above), low)
        start, low, high = (np.arcsinh((u - centre) / scale) for u in (start, low, high))
        return self.link.inverse(centre + scale * np.sinh(solve(gap, start, low, high, self.last_step)))
