"""From Python's many kinds of value to JSON's few."""

import datetime
import decimal
import numbers
import pathlib
import uuid
from collections import Counter
from collections.abc import Mapping, Sequence, ValuesView
from typing import cast

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from conjugate_api.errors import Path, Refusal, require
from conjugate_api.library.frames import Index, Series, index_of, native

PLAIN = {int, float, str, bool, bytes, type(None)}
DEEPEST = 50  # far past any real request, so it is reached only by a value that contains itself
_DURATION = (
    "holds a duration, whose number depends on the unit. Divide by the unit that you want, as in "
    'times / np.timedelta64(1, "D"), or in polars times.dt.total_seconds()'
)


class Converter:
    """Copies values as dicts, lists and plain values, and notes the lists so that they can be paired by label."""

    def __init__(self) -> None:
        self.lists: dict[Path, list[object]] = {}
        self.indexes: dict[Path, Index] = {}  # of the lists that were pandas columns

    def plain(self, value: object, path: Path = ()) -> object:
        """A value that has no plain form is left for validation to refuse."""
        if type(value) in PLAIN:
            return value
        require(len(path) < DEEPEST, "is nested too deeply", *path[:3])
        if isinstance(value, Mapping):
            names = distinct_names(list(value), path)
            return {name: self.plain(item, (*path, name)) for name, item in zip(names, value.values(), strict=True)}
        if isinstance(value, Sequence | ValuesView) and not isinstance(value, str | bytes | bytearray):
            return self._listed(list(value), path)
        if isinstance(value, np.ndarray | np.generic):
            return self._from_numpy(np.asanyarray(value), path)
        if isinstance(wrapped := native(value, path), nw.DataFrame):
            return self.plain(dict(zip(wrapped.columns, wrapped.iter_columns(), strict=True)), path)
        if isinstance(wrapped, nw.Series):
            if (index := index_of(wrapped)) is not None:
                self.indexes[path] = index
            return self._listed(cells_of(wrapped), path)
        return self.plain(value.tolist(), path) if hasattr(value, "tolist") else _scalar(value, path)

    def _listed(self, items: list[object], path: Path) -> list[object]:
        if not set(map(type, items)) <= PLAIN:
            items = [self.plain(item, (*path, place)) for place, item in enumerate(whole_days_as_dates(items))]
        self.lists[path] = items
        return items

    def _from_numpy(self, array: NDArray[np.generic], path: Path) -> object:
        # At some precisions, `tolist` gives durations and times as integers, and it leaves a long double as it is.
        require(array.dtype.kind != "m", _DURATION, *path)
        if array.dtype.kind == "M":
            array = array.astype("datetime64[us]")
        elif array.dtype.kind in "fc":
            require(array.dtype.kind == "f", "must be real, not complex", *path)
            with np.errstate(over="ignore"):  # validation refuses the infinity
                array = array.astype(float, copy=False)
        if array.ndim == 1 and array.dtype.kind in "biuf":  # its items are known to be plain, which saves a pass
            self.lists[path] = array.tolist()
            return self.lists[path]
        return self.plain(array.tolist(), path)


def _scalar(value: object, path: Path) -> object:
    require(not isinstance(value, datetime.timedelta), _DURATION, *path)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat() if value == value else None  # pandas' NaT is a date that differs from itself
    if isinstance(value, decimal.Decimal):
        if not value.is_finite():
            return None
        # A warehouse gives integer columns as decimals too, and an id or a seed needs every digit.
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, pathlib.Path):
        return value.read_bytes()
    return value.read() if hasattr(value, "read") else value


def cells_of(column: Series) -> list[object]:
    """With None for each of the library's own marks for a missing value."""
    if not column.null_count():
        return column.to_list()
    return [
        None if missing else cell for cell, missing in zip(column.to_list(), column.is_null().to_list(), strict=True)
    ]


def whole_days_as_dates(items: list[object]) -> list[object]:
    """Data frames hold dates as times at midnight."""
    times = [item for item in items if isinstance(item, datetime.datetime) and item == item]
    if not times or any(time.tzinfo or time.time() != datetime.time() for time in times):
        return items
    return [item.date() if isinstance(item, datetime.datetime) and item == item else item for item in items]


def as_labels(items: list[object]) -> list[str | int]:
    """Text and whole numbers stay as they are. The levels of a MultiIndex are joined as `group_by` joins labels."""
    if set(map(type, items)) <= {str, int}:
        return cast(list[str | int], items)

    def label(item: object) -> str | int:
        if isinstance(item, tuple):
            return " / ".join(str(label(*whole_days_as_dates([level]))) for level in item)
        if isinstance(item, datetime.date):
            return item.isoformat()
        return item if isinstance(item, str | int) and not isinstance(item, bool) else str(item)

    return list(map(label, whole_days_as_dates(items)))


def distinct_names(keys: Sequence[object], path: Path) -> list[str]:
    """The keys as text. If two were the same, one's data would be lost."""
    names = list(map(str, keys))
    if len(set(names)) < len(names):
        repeated = next(name for name, count in Counter(names).items() if count > 1)
        raise Refusal(f"has the label {repeated[:60]!r} more than once: combine those, or rename one", *path)
    return names
