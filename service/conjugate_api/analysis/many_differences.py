"""P(X - Y > gap) for many pairs of conjugate mixtures at once, each with a bound on its error.

For one pair of components it is ∫ p_X(x) · P(Y < x - gap) dx, by the trapezoid rule on fixed nodes. A caller whose
decision rests on that error takes `Difference` instead.
"""

from typing import cast

import numpy as np

from conjugate_api.distributions.mixtures.array_mixture import ArrayMixture, TwoParameter
from conjugate_api.numerics.elementwise import Array, Real

# The nodes are even in sds of the linked variable, and then stretched by a sinh to reach a skewed density's long tail.
_STEP, _STRETCH = 0.28, 4.0
_EVEN = _STEP * np.arange(-26, 27)
_NODES, _WEIGHTS = _STRETCH * np.sinh(_EVEN / _STRETCH), _STEP * np.cosh(_EVEN / _STRETCH)
# The rule's error is the integrand's spectrum at 2π radians a node. Just short of π the spectrum is far larger, and the
# same nodes can measure it.
_WAVE = np.exp(2.9j * np.arange(_EVEN.size))
_SUMS = np.array([np.ones(_EVEN.size), _WAVE.real, _WAVE.imag]).T
BLOCK = 4096  # This many pairs are integrated at a time, to bound the memory.
NEGLIGIBLE = 1e-15  # A pair of components with less weight than this is left out.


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
    """Averages the wider variable's tail over the narrower one's density, so that the integrand has no sharp step."""
    over_x = kind(*x).sd < kind(*y).sd
    narrow, wide = (kind(*np.where(over_x, *order)[..., None]) for order in ((x, y), (y, x)))
    linked, over_x = narrow.linked, np.asarray(over_x)[:, None]
    sd = linked.rough_sd
    nodes = linked.rough_mean + sd * _NODES
    masses = np.exp(linked.log_density(nodes)) * (sd * _WEIGHTS)
    tails = np.where(over_x, *wide.tails(narrow.link.inverse(nodes) + np.where(over_x, -gap, gap)))
    (chance, total), real, imaginary = (np.array([masses * tails, masses]) @ _SUMS).transpose(2, 0, 1)
    return np.array([chance / total, 2 * (abs(total - 1) + np.hypot(real, imaginary).sum(axis=0)) + 1e-11])
