"""P(X - Y > gap) for many pairs of posteriors at once, each with a bound on its error."""

from typing import cast

import numpy as np

from conjugate_api.distributions.mixtures.array_mixture import ArrayMixture, TwoParameter
from conjugate_api.numerics.elementwise import Array, Real

# The trapezoid rule in sds of a linked variable, stretched by a sinh to reach a skewed one's long tail.
_STEP, _STRETCH = 0.28, 4.0
_EVEN = _STEP * np.arange(-26, 27)
_NODES, _WEIGHTS = _STRETCH * np.sinh(_EVEN / _STRETCH), _STEP * np.cosh(_EVEN / _STRETCH)
# The rule's error is the integrand's spectrum at 2π a node. Just short of π it is far larger, and can be measured.
_WAVE = np.exp(2.9j * np.arange(_EVEN.size))
_SUMS = np.array([np.ones(_EVEN.size), _WAVE.real, _WAVE.imag]).T
BLOCK = 4096  # pairs at a time, to bound the memory
NEGLIGIBLE = 1e-15  # the weight of a pair of components that is left out


def chances_above(x: ArrayMixture, y: ArrayMixture, gap: Real) -> tuple[Array, Array]:
    """The probabilities and their errors, which are about 1e-9 unless a shape is small."""
    weights = x.weights[:, None] * y.weights
    of_x, of_y, rows = pairs = (weights > NEGLIGIBLE).nonzero()
    x_params, y_params = x.params[:, of_x, rows], y.params[:, of_y, rows]
    blocks = [
        _pairs_above(x.kind, x_params[:, start : start + BLOCK], y_params[:, start : start + BLOCK], gap)
        for start in range(0, rows.size, BLOCK)
    ]
    chances, errors = (np.bincount(rows, each, weights.shape[2]) for each in np.hstack(blocks) * weights[pairs])
    return cast(Array, chances), cast(Array, errors)


def _pairs_above(kind: type[TwoParameter], x: Array, y: Array, gap: Real) -> Array:
    """Averages the wider one's tail over the narrower one, so that the integrand has no sharp step."""
    over_x = kind(*x).sd < kind(*y).sd
    narrow, wide = (kind(*np.where(over_x, *order)[..., None]) for order in ((x, y), (y, x)))
    linked, over_x = narrow.linked, np.asarray(over_x)[:, None]
    sd = linked.rough_sd
    nodes = linked.rough_mean + sd * _NODES
    masses = np.exp(linked.log_density(nodes)) * (sd * _WEIGHTS)
    tails = np.where(over_x, *wide.tails(narrow.link.inverse(nodes) + np.where(over_x, -gap, gap)))
    (chance, total), real, imaginary = (np.array([masses * tails, masses]) @ _SUMS).transpose(2, 0, 1)
    return np.array([chance / total, 2 * (abs(total - 1) + np.hypot(real, imaginary).sum(axis=0)) + 1e-11])
