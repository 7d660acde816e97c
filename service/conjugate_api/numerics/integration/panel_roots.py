"""Where values at a panel's nodes pass a level, from the polynomial through them. Nothing is evaluated anew."""

import math

import numpy as np
from numpy.polynomial import legendre

from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.integration.quadrature import NODES, ORDER, TO_SERIES, Panels

_POWERS = 14  # up to the next node, higher ones add far less than the series' last terms
_GAPS = np.diff(NODES, append=1).tolist()
_TAYLOR = [
    legendre.legval(NODES, legendre.legder(TO_SERIES.T, power)) / math.factorial(power)
    for power in reversed(range(_POWERS))
]
# For each node, the matrix from a panel's values to its series' last two terms and its Taylor coefficients there.
_EXPANSIONS = [np.array([*TO_SERIES.T[-2:], *(each[:, node] for each in _TAYLOR)]) for node in range(ORDER)]


def panel_root(panels: Panels, values: Array, level: float, index: int, doubt: float = 0.0) -> tuple[float, float]:
    """The crossing just after this index, and a generous bound on its error, which is infinite if none was found.

    `values` has one panel after another, and `doubt` is any error that they are known to have.
    """
    panel, node = divmod(index, ORDER)
    penultimate, last, *coefficients = _EXPANSIONS[node].dot(values[index - node : index - node + ORDER]).tolist()
    start, half = panels.nodes[panel, node], panels.half.item(panel)
    doubt += abs(penultimate) + abs(last) + 1e-13 * abs(level)  # the last for rounding in the expansion
    step, value, slope = 0.0, coefficients[-1], coefficients[-2]
    for _ in range(8):  # Newton's method, by Horner's rule
        change = (level - value) / (slope or math.nan)
        step += change
        if abs(change) < 1e-8 and 0 <= step <= _GAPS[node]:
            return start + half * step, half * doubt / abs(slope)
        value = slope = 0.0
        for coefficient in coefficients:
            slope = slope * step + value
            value = value * step + coefficient
    return start, math.inf
