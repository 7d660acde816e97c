"""The operations as Python functions. Each takes a family's name and the fields of the HTTP request.

NumPy and pandas values serve wherever plain ones do. An answer is the HTTP answer, except that each column of numbers
is an array, with NaN for null. Bad input raises `Refusal`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO, Literal, TypeAlias, Unpack, cast, overload

from conjugate_api.errors import require
from conjugate_api.families import find_family
from conjugate_api.library.fields import (
    BatchFields,
    CompareFields,
    ComparePlanFields,
    PlanFields,
    SeriesFields,
    TableFields,
    UpdateFields,
)
from conjugate_api.library.values import as_json, with_nulls
from conjugate_api.operations.base import Format
from conjugate_api.operations.batch.answer import BatchAnswer
from conjugate_api.operations.catalogue import OPERATIONS
from conjugate_api.operations.compare.answer import CompareAnswer
from conjugate_api.operations.compare_plan.answer import ComparePlanAnswer
from conjugate_api.operations.plan.answer import PlanAnswer
from conjugate_api.operations.series.answer import SeriesAnswer
from conjugate_api.operations.table.answer import TableAnswer
from conjugate_api.operations.table.columns import ColumnsAnswer
from conjugate_api.operations.table.columns import columns as read_columns
from conjugate_api.operations.update.answer import UpdateAnswer

Picture: TypeAlias = Literal["png", "svg"]


def update(family: str, **fields: Unpack[UpdateFields]) -> UpdateAnswer:
    """The posterior from `prior` and `data`, with its moments, interval and warnings.

    >>> update("beta-binomial", prior={"alpha": 4, "beta": 3}, data={"values": [1, 0, 0]})["posterior"]["params"]
    {'alpha': 5.0, 'beta': 5.0}
    """
    return cast(UpdateAnswer, _call("update", family, fields, "json"))


def plot(family: str, *, format: Picture = "png", **fields: Unpack[UpdateFields]) -> bytes:
    """An update's prior, likelihood and posterior, as the content of a picture file."""
    return cast(bytes, _call("plot", family, fields, format))


def compare(family: str, **fields: Unpack[CompareFields]) -> CompareAnswer:
    """Each group's probability of being best and expected loss, and its difference and ratio against a `control`."""
    return cast(CompareAnswer, _call("compare", family, fields, "json"))


def compare_plot(family: str, *, format: Picture = "png", **fields: Unpack[CompareFields]) -> bytes:
    """A comparison's posteriors and differences, as the content of a picture file."""
    return cast(bytes, _call("compare/plot", family, fields, format))


def plan(family: str, **fields: Unpack[PlanFields]) -> PlanAnswer:
    """The probability that more data will meet a `rule`, and the sample size that reaches a `target`."""
    return cast(PlanAnswer, _call("plan", family, fields, "json"))


def plan_plot(family: str, *, format: Picture = "png", **fields: Unpack[PlanFields]) -> bytes:
    """A plan's probability of success against its size, as the content of a picture file."""
    return cast(bytes, _call("plan/plot", family, fields, format))


def compare_plan(family: str, **fields: Unpack[ComparePlanFields]) -> ComparePlanAnswer:
    """A two-arm study's power and average chance of meeting a `rule`, and the size that reaches a `target`."""
    return cast(ComparePlanAnswer, _call("compare/plan", family, fields, "json"))


def compare_plan_plot(family: str, *, format: Picture = "png", **fields: Unpack[ComparePlanFields]) -> bytes:
    """A two-arm study's chance of success against its size, as the content of a picture file."""
    return cast(bytes, _call("compare/plan/plot", family, fields, format))


@overload
def batch(family: str, **fields: Unpack[BatchFields]) -> BatchAnswer: ...
@overload
def batch(family: str, *, format: Literal["csv"], **fields: Unpack[BatchFields]) -> bytes: ...
def batch(family: str, *, format: Format = "json", **fields: Unpack[BatchFields]) -> BatchAnswer | bytes:
    """Many independent updates. Any number in `prior` or `data` may be a column, and `data` may be a data frame."""
    return cast(BatchAnswer | bytes, _call("batch", family, fields, format))


@overload
def series(family: str, **fields: Unpack[SeriesFields]) -> SeriesAnswer: ...
@overload
def series(family: str, *, format: Literal["csv"], **fields: Unpack[SeriesFields]) -> bytes: ...
def series(family: str, *, format: Format = "json", **fields: Unpack[SeriesFields]) -> SeriesAnswer | bytes:
    """Updates in time order, where old evidence may fade (`forget`) or the parameter may jump (`changes`)."""
    return cast(SeriesAnswer | bytes, _call("series", family, fields, format))


def series_plot(family: str, *, format: Picture = "png", **fields: Unpack[SeriesFields]) -> bytes:
    """A series' data, estimate and surprises over time, as the content of a picture file."""
    return cast(bytes, _call("series/plot", family, fields, format))


@overload
def table(family: str, **fields: Unpack[TableFields]) -> TableAnswer: ...
@overload
def table(family: str, *, format: Literal["csv"] | Picture, **fields: Unpack[TableFields]) -> bytes: ...
def table(family: str, *, format: Format = "json", **fields: Unpack[TableFields]) -> TableAnswer | bytes:
    """A batch from the `columns` of a CSV, TSV or xlsx `file`. With a `format`, a CSV or picture file."""
    return cast(TableAnswer | bytes, _call("table", family, fields, format))


def columns(file: bytes | Path | BinaryIO, *, sheet: str | None = None, encoding: str | None = None) -> ColumnsAnswer:
    """A CSV, TSV or xlsx file's `headers`, `row_count`, first `rows` and `sheets`, to choose columns for `table`."""
    return read_columns(as_json({"file": file, "sheet": sheet, "encoding": encoding}))


def _call(path: str, name: str, fields: Mapping[str, object], output_format: Format) -> object:
    family, operation = find_family(name), OPERATIONS[path]
    require(operation.serves(family), f"has no {path}", "family")
    require(output_format in operation.formats, f"must be {' or '.join(operation.formats)}", "format")
    return with_nulls(operation.run(family, operation.validate(family, as_json(fields)), output_format))
