"""Branching that serves one number and a column of a million with the same code.

NumPy's masking costs microseconds on a single number, so each helper takes a plain `if` there.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar, cast

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.floating]
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
# A `Real` is one number or a column. The number is a NumPy float wherever it may overflow or be divided by 0.
Real: TypeAlias = float | np.floating | Array
Mask: TypeAlias = bool | np.bool_ | Flags
# `Tails` are the probabilities (at or below, above). Holding both keeps each accurate where the other rounds to 1.
Tails: TypeAlias = tuple[Real, Real]

T = TypeVar("T")

PIECE = 8192  # With this many rows, a table of a few dozen numbers for each stays in the processor's cache.
EPSILON, LARGEST = float(np.finfo(float).eps), float(np.finfo(float).max)
# This is the built-in `abs`, which mypy would type as `object` for a `Real`. `np.abs` takes ten times as long on one
# number.
absolute = cast(Callable[[Real], Real], abs)
ZERO, ONE, INFINITY, NAN = np.float64(0), np.float64(1), np.float64(np.inf), np.float64(np.nan)


def where(condition: Mask, if_true: Real, if_false: Real) -> Real:
    if type(condition) is ndarray:
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def swap(condition: Mask, first: Real, second: Real) -> tuple[Real, Real]:
    if type(condition) is ndarray:
        return np.where(condition, second, first), np.where(condition, first, second)
    return (second, first) if condition else (first, second)


def clip(x: Real, low: Real, high: Real) -> Real:
    if type(x) is ndarray or type(low) is ndarray or type(high) is ndarray:
        return np.minimum(np.maximum(x, low), high)
    return np.float64(low) if x < low else np.float64(high) if x > high else x


def every(condition: Mask) -> bool:
    return bool(np.count_nonzero(condition) == condition.size if type(condition) is ndarray else condition)


def take(number: Real, rows: Flags | Indices | slice) -> Real:
    """Some rows of a column. One number serves every row, so it is returned as it is."""
    return number[rows] if type(number) is ndarray and number.ndim else number


def patch(value: Real, condition: Mask, remedy: Callable[..., Real], *args: Real) -> Real:
    """`value`, with `remedy(*args)` worked out and put in only where the condition holds."""
    if type(value) is not ndarray and type(condition) is not ndarray:
        return remedy(*args) if condition else value
    if not np.count_nonzero(condition):
        return value
    value, condition, *columns = np.broadcast_arrays(value, condition, *args)
    # Indexing by position is several times quicker than by a mask. In a table, positions are found quickest flat.
    chosen = (
        condition.nonzero() if condition.ndim == 1 else np.unravel_index(np.flatnonzero(condition), condition.shape)
    )
    value = value.astype(float)
    value[chosen] = remedy(*(column[chosen] for column in columns))
    return value


def branch(condition: Mask, if_true: Callable[..., Real], if_false: Callable[..., Real], *args: Real) -> Real:
    """Like `where`, but each function sees only its own elements."""
    if type(condition) is not ndarray:
        return (if_true if condition else if_false)(*args)
    chosen = np.count_nonzero(condition)
    if chosen in (0, condition.size):
        return (if_true if chosen else if_false)(*args)
    blank = np.empty(np.broadcast(condition, *args).shape)
    return patch(patch(blank, condition, if_true, *args), ~condition, if_false, *args)


def in_pieces(function: Callable[..., Real], *columns: Real) -> Real:
    """An elementwise function of columns of one length, a few thousand rows at a time."""
    if (size := np.size(columns[0])) <= PIECE:
        return function(*columns)
    pieces = (np.array_split(column, -(-size // PIECE)) for column in columns)
    return np.concatenate(list(map(function, *pieces)))


def apply(function: Callable[[Real], T], points: Sequence[float]) -> Sequence[T]:
    """The function at each point. A few points are taken one by one, and many as one array."""
    if len(points) < 12:
        return list(map(function, points))
    results: list[T] = np.array(function(np.array(points))).T.tolist()
    return results
