"""A long sum of a smooth function, replaced by a short one.

    Σ weight_i · f(value_i) = Σ new weight_k · f(node_k)

Within each factor of e, f is interpolated in log(value) at Chebyshev nodes. The new weights are then the old ones times
the interpolating polynomials, so they do not depend on f.
"""

import numpy as np
from numpy.polynomial import chebyshev

from conjugate_api.numerics.elementwise import Array

# Each factor of e gets this many nodes. If f has no singularity off the negative axis, the error is 12.6^-14 = 4e-16.
_ORDER = 14
_NODES = chebyshev.chebpts1(_ORDER)
_TO_WEIGHTS = np.linalg.inv(chebyshev.chebvander(_NODES, _ORDER - 1))


def condense(values: Array, *weights: Array) -> tuple[Array, ...]:
    """Fewer values, with new weights, that give the same Σ weight · f(value) for each column of weights.

    The values are above 0, and f is a function such as log(value + c) or log Γ(value + c). The cost of a
    likelihood then does not grow with the number of units. A new weight may be negative.
    """
    values, index = np.unique(values, return_inverse=True)
    columns = [np.bincount(index, column, values.size).astype(float) for column in weights]
    if values.size <= _ORDER:
        return values, *columns
    logs = np.log(values)
    bins, starts = np.unique(np.floor(logs), return_index=True)
    if values.size <= bins.size * _ORDER:
        return values, *columns
    y = 2 * (logs % 1) - 1
    moments = np.empty((len(columns), bins.size, _ORDER))
    previous, term = y, np.ones_like(y)
    for degree in range(_ORDER):
        moments[..., degree] = [np.add.reduceat(column * term, starts) for column in columns]
        previous, term = term, 2 * y * term - previous
    return np.exp(bins[:, None] + (1 + _NODES) / 2).ravel(), *(moments @ _TO_WEIGHTS).reshape(len(columns), -1)
