"""An accelerator for the point at which a function passes a level, given its values at the nodes of some panels.

The polynomial through a panel's values is expanded in a Taylor series about the node before the crossing, and solved by
Newton's method. The function is not evaluated again. The reference method is `roots.solve` on the function itself.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.integration.quadrature import NODES, ORDER, TO_SERIES, Panels

_POWERS = 14  # As far as the next node, higher powers add far less than the last terms of the panel's series.
_GAPS = np.diff(NODES, append=1).tolist()
_TAYLOR = [
    legendre.legval(NODES, legendre.legder(TO_SERIES.T, power)) / math.factorial(power)
    for power in reversed(range(_POWERS))
]
# For each node, the matrix from a panel's values to its series' last two terms and its Taylor coefficients there.
_EXPANSIONS = [np.array([*TO_SERIES.T[-2:], *(each[:, node] for each in _TAYLOR)]) for node in range(ORDER)]


class Root(NamedTuple):
    place: float
    error: float  # This is a generous bound.


def panel_root(panels: Panels, values: Array, level: float, index: int, doubt: float = 0.0) -> Root | None:
    """The crossing just after the node with this index. It declines, with None, if Newton's method does not settle.

    `values` has one panel after another, and `doubt` is any error that they are known to have.
    """
    panel, node = divmod(index, ORDER)
    penultimate, last, *coefficients = _EXPANSIONS[node].dot(values[index - node : index - node + ORDER]).tolist()
    start, half = panels.nodes[panel, node], panels.half.item(panel)
    doubt += abs(penultimate) + abs(last) + 1e-13 * abs(level)  # The third term allows for rounding.
    step, value, slope = 0.0, coefficients[-1], coefficients[-2]
    for _ in range(8):
        change = (level - value) / (slope or math.nan)
        step += change
        if abs(change) < 1e-8 and 0 <= step <= _GAPS[node]:
            return Root(start + half * step, half * doubt / abs(slope))
        value = slope = 0.0
        for coefficient in coefficients:
            slope = slope * step + value
            value = value * step + coefficient
    return None
