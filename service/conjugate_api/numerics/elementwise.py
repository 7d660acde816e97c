"""Branching that serves one number and a column of a million with the same code.

NumPy's masking costs microseconds on a single number, so each helper takes a plain `if` there.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray

# A NumPy float or an array of them. Which one is the caller's choice, and NumPy's types cannot say so.
Real: TypeAlias = Any
# The probabilities (at or below, above). Holding both keeps each accurate where the other rounds to 1.
Tails: TypeAlias = tuple[Real, Real]

EPSILON = float(np.finfo(float).eps)
ZERO, ONE, INFINITY, NAN = np.array([0, 1, np.inf, np.nan])


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    if type(condition) is ndarray:
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def swap(condition: Any, first: Real, second: Real) -> tuple[Real, Real]:
    if type(condition) is ndarray:
        return np.where(condition, second, first), np.where(condition, first, second)
    return (second, first) if condition else (first, second)


def clip(x: Real, low: Real, high: Real) -> Real:
    if type(x) is ndarray or type(low) is ndarray or type(high) is ndarray:
        return np.minimum(np.maximum(x, low), high)
    return np.float64(low) if x < low else np.float64(high) if x > high else x


def every(condition: Any) -> bool:
    return bool(np.count_nonzero(condition) == condition.size if type(condition) is ndarray else condition)


def patch(value: Real, condition: Any, remedy: Callable[..., Real], *args: Real) -> Real:
    """`value`, with `remedy(*args)` worked out and put in only where the condition holds."""
    if type(value) is not ndarray and type(condition) is not ndarray:
        return remedy(*args) if condition else value
    if not np.count_nonzero(condition):
        return value
    value, condition, *columns = np.broadcast_arrays(value, condition, *args)
    value, chosen = value.astype(float), condition.nonzero()  # several times quicker to index with than a mask
    value[chosen] = remedy(*(column[chosen] for column in columns))
    return value


def branch(condition: Any, if_true: Callable[..., Real], if_false: Callable[..., Real], *args: Real) -> Real:
    """Like `where`, but each function sees only its own elements."""
    if type(condition) is not ndarray:
        return (if_true if condition else if_false)(*args)
    chosen = np.count_nonzero(condition)
    if chosen in (0, condition.size):
        return (if_true if chosen else if_false)(*args)
    blank = np.empty(np.broadcast(condition, *args).shape)
    return patch(patch(blank, condition, if_true, *args), ~condition, if_false, *args)


def apply(function: Callable[[Real], Any], points: Sequence[float]) -> Sequence[Any]:
    """The function at each point: one by one for a few, as an array for many."""
    if len(points) < 12:
        return [function(point) for point in points]
    results: list[Any] = np.transpose(function(np.array(points))).tolist()
    return results
