"""Each function's keyword arguments. The manual describes them, as the fields of each request."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, Literal, Protocol, Required, TypeAlias, TypedDict

from numpy.typing import ArrayLike

Object: TypeAlias = Mapping[str, object]


class Frame(Protocol):
    """Named columns, such as a pandas or polars DataFrame or an Arrow table."""

    @property
    def columns(self) -> object: ...


class SummaryFields(TypedDict, total=False):
    quantity: str
    at: float
    level: float
    thresholds: ArrayLike


class UpdateFields(SummaryFields, total=False):
    prior: Required[Object]
    data: Object | Frame
    ids: ArrayLike
    forget: Object
    quantiles: ArrayLike
    include: Sequence[str]
    predict: Object
    alternative_priors: Mapping[str, Object]
    draws: Object
    figure: Object


class CompareFields(SummaryFields, total=False):
    groups: Required[Mapping[str, Object]]
    prior: Object
    control: str
    best: Literal["highest", "lowest"]
    difference_thresholds: ArrayLike
    ratio_thresholds: ArrayLike
    split: Mapping[str, float]
    alternative_priors: Mapping[str, Object]
    include: Sequence[str]
    figure: Object


class StudyFields(TypedDict, total=False):
    rule: Required[Object]
    quantity: str
    sizes: ArrayLike
    target: float
    max_size: int
    looks: ArrayLike
    figure: Object


class PlanFields(StudyFields, total=False):
    prior: Required[Object]
    data: Object | Frame
    true_value: float
    true_values: ArrayLike


class ComparePlanFields(StudyFields, total=False):
    groups: Required[Mapping[str, Object]]
    control: Required[str]
    prior: Object
    control_ratio: float
    true_values: Sequence[Mapping[str, float]]


class RowsFields(SummaryFields, total=False):
    prior: Required[Object]
    ids: ArrayLike
    forget: Object
    quantiles: ArrayLike
    include: Sequence[str]
    predict: Object
    draws: Object
    on_error: Literal["refuse", "skip"]


class BatchFields(RowsFields, total=False):
    data: Object | Frame
    summaries: bool


class SeriesFields(RowsFields, total=False):
    data: Object | Frame
    changes: Object
    figure: Object


class TableFields(RowsFields, total=False):
    columns: Required[Object]
    series: Object
    file: Frame | bytes | Path | BinaryIO
    text: str
    group_by: str | Sequence[str]
    unit: str
    arm: str
    control: str
    compare: Object
    dates: Literal["day-first", "month-first", "as-listed"]
    hidden_rows: Literal["include", "skip"]
    labels: Literal["exact", "ignore-case"]
    codes: Mapping[str, Mapping[str, float | None]]
    encoding: str
    constants: Object
    sheet: str
    decimal: Literal["auto", "point", "comma"]
    figure: Object
