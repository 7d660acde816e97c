"""Work on a table of rows against terms, a few rows at a time, so that temporaries stay in the cache."""

from collections.abc import Callable

import numpy as np

from conjugate_api.numerics.elementwise import Array, Indices, Real

_CELLS = 32_768


def in_chunks(function: Callable[..., Real], terms: int, *columns: Array | Indices, least: int = 1) -> Array:
    """`function(*columns)`, for arrays with one length along their first axis, where each row takes this many terms.

    Each call gets at least `least` rows.
    """
    step = least + _CELLS // max(terms, 1)
    if len(columns[0]) <= step:
        return np.asarray(function(*columns))
    starts = range(0, len(columns[0]), step)
    return np.concatenate([function(*(column[start : start + step] for column in columns)) for start in starts])
