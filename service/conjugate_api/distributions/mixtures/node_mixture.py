from functools import cached_property
from typing import cast

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.numerics.elementwise import Array, Real, Tails
from conjugate_api.numerics.roots import invert_tails
from conjugate_api.numerics.time_limit import check_time

_CHUNK = 16_384  # numbers at a time, so that the temporaries stay in the processor's cache


def log_sum(logs: Real) -> Array:
    """log Σ exp, along the last axis. SciPy's takes several times as long on small arrays."""
    top = np.fmax(np.max(logs, axis=-1), -1e300)
    return np.asarray(top + np.log(np.exp(logs - top[..., None]).sum(axis=-1)))


class NodeMixture(Distribution):
    """p(x) = Σ weight_i · p_i(x) over quadrature nodes, which lie along the last axis of one distribution's parameters.

    Any axis before that makes it a column of mixtures.
    """

    def __init__(self, weights: Array, parts: Distribution) -> None:
        self.weights, self.parts, self.link, self.support = weights, parts, parts.link, parts.support

    def tails(self, x: Real) -> Tails:
        check_time()
        below, above = self.parts.tails(np.asarray(x)[..., None])
        return below @ self.weights, above @ self.weights

    def log_density(self, x: Real) -> Real:
        check_time()
        return log_sum(np.log(self.weights) + self.parts.log_density(np.asarray(x)[..., None]))

    def log_densities(self, x: Array) -> Array:
        """For one mixture at many points."""
        chunks = np.array_split(x, min(x.size, 1 + x.size * self.weights.size // _CHUNK))
        return np.concatenate([np.asarray(self.log_density(chunk)) for chunk in chunks])

    @property
    def linked(self) -> "NodeMixture":
        return NodeMixture(self.weights, self.parts.linked)

    def inverse(self, below: Real, above: Real) -> Real:
        linked = self.linked
        # Cantelli's inequality brackets the quantile: a tail beyond k sd holds at most 1 / (1 + k²).
        mean, sd = linked.mean, linked.sd
        low, high = mean - 1.001 * sd * np.sqrt(above / below), mean + 1.001 * sd * np.sqrt(below / above)
        start = mean + sd * special.ndtri(below)
        return self.link.inverse(invert_tails(linked.tails, linked.log_density, (below, above), start, low, high))

    @cached_property
    def mean(self) -> Real:
        return self.parts.mean @ self.weights

    @property
    def sd(self) -> Real:
        gaps = self.parts.mean - np.asarray(self.mean)[..., None]
        return cast(Real, np.sqrt((self.parts.variance + gaps * gaps) @ self.weights))
