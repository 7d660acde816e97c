"""Data frames and their columns, from pandas, polars or Arrow. narwhals reads them all, so none need be installed."""

from collections.abc import Iterable, Sequence
from typing import Protocol, Self, TypeAlias, cast

import narwhals.stable.v2 as nw
from narwhals.exceptions import DuplicateError
from narwhals.stable.v2.typing import IntoDataFrame, IntoSeries

from conjugate_api.errors import Path, Refusal

DataFrame: TypeAlias = nw.DataFrame[IntoDataFrame]
Series: TypeAlias = nw.Series[IntoSeries]


class Index(Protocol):
    """The part of a pandas Index that is used here."""

    names: Sequence[object]
    is_unique: bool

    def __len__(self) -> int: ...
    def tolist(self) -> list[object]: ...
    def get_level_values(self, level: int) -> Self: ...
    def isna(self) -> Iterable[bool]: ...
    def equals(self, other: Self) -> bool: ...


def native(value: object, path: Path) -> DataFrame | Series | None:
    """The value behind narwhals' interface, or None if it is no frame or column."""
    try:
        wrapped: object = nw.from_native(cast(IntoDataFrame, value), pass_through=True, allow_series=True)
    except DuplicateError:
        raise Refusal("has two columns with the same name: rename or drop one", *path) from None
    if isinstance(wrapped, nw.LazyFrame):
        return cast(DataFrame, wrapped.collect())
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def index_of(part: DataFrame | Series) -> Index | None:
    """Only pandas labels its rows."""
    return cast(Index | None, nw.maybe_get_index(part))


def is_default(index: Index) -> bool:
    """Whether the index only counts the rows, as when pandas was given none."""
    return not any(index.names) and index.tolist() == list(range(len(index)))
