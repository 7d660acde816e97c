"""Tables of points against terms, a few rows at a time: the temporaries stay in the processor's cache."""

from collections.abc import Callable

import numpy as np

from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.numerics.time_limit import check_time

_CELLS = 16_384


def in_chunks(function: Callable[..., Real], terms: int, *columns: Array | Indices) -> Array:
    """`function(*columns)`, for flat columns of one length, where each row takes this many terms."""
    found, step = np.empty(columns[0].size), 1 + _CELLS // max(terms, 1)
    for start in range(0, found.size, step):
        check_time()
        found[start : start + step] = function(*(column[start : start + step] for column in columns))
    return found
