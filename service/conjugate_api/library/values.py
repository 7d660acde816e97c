"""Between Python's many kinds of value and JSON's few."""

import datetime
import math
from pathlib import Path

import numpy as np

_PLAIN = {int, float, str, bool, bytes, type(None)}


def as_json(value: object, field: str = "") -> object:
    """A copy made of dicts, lists and plain values. pandas is known by its methods, so it need not be installed."""
    if type(value) in _PLAIN:
        return value
    # A data frame is named columns. A series is a list, except as counts by category.
    if hasattr(value, "items") and (getattr(value, "ndim", 2) == 2 or field == "counts"):
        return {str(key): as_json(item, str(key)) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return as_json(value.tolist())
    if isinstance(value, list | tuple | range):
        return list(value if set(map(type, value)) <= _PLAIN else map(as_json, value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Path):
        return value.read_bytes()
    return value.read() if hasattr(value, "read") else value


def with_nulls(value: object) -> object:
    """An answer with None for each number that does not exist, or NaN in an array."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_nulls, value))
    return np.where(np.isfinite(value), value, np.nan) if isinstance(value, np.ndarray) else value
