"""Mixtures over quadrature nodes, which lie along the last axis of one distribution's parameters."""

from collections.abc import Callable
from functools import partial

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array, Indices, Real

_NEGLIGIBLE = -45.0  # the log of a share. Even 10,000 such terms are lost in rounding, so they are not worked out


def log_sum(logs: Real) -> Array:
    """log Σ exp, along the last axis. SciPy's takes several times as long."""
    top = np.fmax(np.asarray(logs).max(axis=-1), -1e300)
    logs = logs - top[..., None]
    return np.asarray(top + np.log(np.exp(logs, where=~(logs < _NEGLIGIBLE), out=np.zeros(logs.shape)).sum(axis=-1)))


def heaviest(weights: Array, left_out: float) -> Indices:
    """Which nodes are left when the lightest, with this weight between them, are gone."""
    order = weights.argsort()
    return np.sort(order[weights[order].cumsum() > left_out])


def mixed_log_density(log_weights: Array, parts: Distribution) -> Callable[[Array], Array]:
    """Of one mixture, at a flat array of points."""
    return partial(in_chunks, lambda x: log_sum(log_weights + parts.log_density(x[:, None])), log_weights.size)


def mixed_moments(weights: Array, means: Real, sds: Real) -> tuple[Real, Real]:
    """The mean and sd of a mixture. Any axis before the nodes' makes it a column of mixtures."""
    mean = means @ weights
    gaps = means - np.asarray(mean)[..., None]
    return mean, np.sqrt((sds * sds + gaps * gaps) @ weights)
