"""Mixtures over quadrature nodes, which lie along the last axis of one distribution's parameters."""

from collections.abc import Callable

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.numerics.time_limit import check_time

_CHUNK = 16_384  # numbers at a time, so that the temporaries stay in the processor's cache
_NEGLIGIBLE = -45.0  # the log of a share. Even 10,000 such terms are lost in rounding, so they are not worked out


def log_sum(logs: Real) -> Array:
    """log Σ exp, along the last axis. SciPy's takes several times as long."""
    top = np.fmax(np.asarray(logs).max(axis=-1), -1e300)
    logs = logs - top[..., None]
    return np.asarray(top + np.log(np.exp(logs, where=~(logs < _NEGLIGIBLE), out=np.zeros(logs.shape)).sum(axis=-1)))


def log_sums(log_terms: Callable[[Array], Real], x: Array, terms: int) -> Array:
    """At each x, the `log_sum` of this many terms."""
    sums, step = np.empty(x.size), 1 + _CHUNK // terms
    for start in range(0, x.size, step):
        check_time()
        sums[start : start + step] = log_sum(log_terms(x[start : start + step, None]))
    return sums


def heaviest(weights: Array, left_out: float) -> Indices:
    """Which nodes are left when the lightest, with this weight between them, are gone."""
    order = weights.argsort()
    return np.sort(order[weights[order].cumsum() > left_out])


def mixed_log_density(log_weights: Array, parts: Distribution) -> Callable[[Array], Array]:
    """Of one mixture, at a flat array of points."""
    return lambda x: log_sums(lambda x: log_weights + parts.log_density(x), x, log_weights.size)


def mixed_moments(weights: Array, means: Real, sds: Real) -> tuple[Real, Real]:
    """The mean and sd of a mixture. Any axis before the nodes' makes it a column of mixtures."""
    mean = means @ weights
    gaps = means - np.asarray(mean)[..., None]
    return mean, np.sqrt((sds * sds + gaps * gaps) @ weights)
