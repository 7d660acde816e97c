"""An accelerator for a costly function of many rows, where it is smooth in x along each run of rows.

The function is worked out at the ends of each run, and each gap between known rows is halved until a straight line
across it predicts the row in its middle. The other rows are then read off straight lines between their known
neighbours, with about a quarter of the error that was allowed for that prediction. The reference method is the function
at every row.
"""

from collections.abc import Callable

import numpy as np

from conjugate_api.numerics.elementwise import Array, Indices, Real

_LONGEST_GAP = 0.7  # Across a longer gap in x, a bend to either side of the line could cancel in the middle.


def smooth_along_runs(
    function: Callable[[Indices], Array], runs: Array, x: Array, tolerance: Callable[[Indices, Array], Real]
) -> Array:
    """The function at every row. Rows with equal `runs` stand together, in ascending order of x.

    `tolerance` gives the error that is allowed at some rows, given the function's values there.
    """
    is_first = np.append(True, runs[1:] != runs[:-1])
    (starts,), (ends,) = is_first.nonzero(), np.roll(is_first, -1).nonzero()
    # On this axis each run lies past the one before, so that one search or interpolation serves them all.
    axis = x + is_first.cumsum() * (np.ptp(x) + 1)
    found, known = np.empty(x.size), np.zeros(x.size, bool)
    known[starts] = known[ends] = True
    found[known] = function(known.nonzero()[0])
    while (is_open := ends - starts > 1).any():
        starts, ends = starts[is_open], ends[is_open]
        middles = axis.searchsorted((axis[starts] + axis[ends]) / 2).clip(starts + 1, ends - 1)
        found[middles], known[middles] = (values := function(middles)), True
        share = (x[middles] - x[starts]) / (x[ends] - x[starts])
        miss = abs(found[starts] + share * (found[ends] - found[starts]) - values)
        # A line misses a parabola by 4 · share · (1 - share) times as much as it does in the middle.
        straight = (miss <= 4 * share * (1 - share) * tolerance(middles, values)) & (x[ends] - x[starts] < _LONGEST_GAP)
        starts, ends = np.append(starts[~straight], middles[~straight]), np.append(middles[~straight], ends[~straight])
    found[~known] = np.interp(axis[~known], axis[known], found[known])
    return found
