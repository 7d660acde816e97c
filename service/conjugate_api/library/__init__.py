"""The operations as Python functions. Each takes a family's name and the fields of the HTTP request.

NumPy, pandas and polars values serve wherever plain ones do. An answer is the HTTP answer, except that each column of
numbers is an array, with NaN for null. Bad input raises `Refusal`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, Literal, TypeAlias, Unpack, cast, overload

import narwhals.stable.v2 as nw

from conjugate_api.errors import require
from conjugate_api.families import find_family
from conjugate_api.library.answers import Rows, presented
from conjugate_api.library.fields import (
    BatchFields,
    CompareFields,
    ComparePlanFields,
    PlanFields,
    SeriesFields,
    TableFields,
    UpdateFields,
)
from conjugate_api.library.frame_file import with_frame_as_file
from conjugate_api.library.frames import native
from conjugate_api.library.labels import pair_by_label
from conjugate_api.library.names import FamilyName
from conjugate_api.library.signatures import with_keywords
from conjugate_api.library.values import Converter
from conjugate_api.operations.base import Format
from conjugate_api.operations.catalogue import OPERATIONS
from conjugate_api.operations.table.answer import TableAnswer
from conjugate_api.operations.table.columns import ColumnsAnswer
from conjugate_api.operations.table.columns import columns as read_columns
from conjugate_api.operations.update.answer import UpdateAnswer

Picture: TypeAlias = Literal["png", "svg"]


@with_keywords
def update(family: FamilyName, **fields: Unpack[UpdateFields]) -> UpdateAnswer:
    """The posterior from `prior` and `data`, with its moments, interval and warnings.

    >>> update("beta-binomial", prior={"alpha": 4, "beta": 3}, data={"values": [1, 0, 0]})["posterior"]["params"]
    {'alpha': 5.0, 'beta': 5.0}
    """
    return cast(UpdateAnswer, _call("update", family, fields, "json"))


@with_keywords
def plot(family: FamilyName, *, format: Picture = "png", **fields: Unpack[UpdateFields]) -> bytes:
    """An update's prior, likelihood and posterior, as the content of a picture file. A notebook shows it.

    >>> plot("gamma-poisson", prior={"name": "jeffreys"}, data={"events": 12, "exposure": 5})
    <PNG of ... bytes>
    """
    return cast(bytes, _call("plot", family, fields, format))


@with_keywords
def compare(family: FamilyName, **fields: Unpack[CompareFields]) -> Rows:
    """Each group's probability of being best and expected loss, and its difference and ratio against a `control`.

    >>> groups = {"A": {"data": {"values": [0]}}, "B": {"data": {"values": [1]}}}
    >>> round(compare("beta-binomial", prior={"name": "uniform"}, groups=groups)["groups"]["B"]["probability_best"], 3)
    0.833
    """
    return cast(Rows, _call("compare", family, fields, "json"))


@with_keywords
def compare_plot(family: FamilyName, *, format: Picture = "png", **fields: Unpack[CompareFields]) -> bytes:
    """A comparison's posteriors and differences, as the content of a picture file. A notebook shows it.

    >>> groups = {"A": {"data": {"successes": 20, "trials": 400}}, "B": {"data": {"successes": 31, "trials": 400}}}
    >>> compare_plot("beta-binomial", prior={"name": "uniform"}, groups=groups, control="A", format="svg")
    <SVG of ... bytes>
    """
    return cast(bytes, _call("compare/plot", family, fields, format))


@with_keywords
def plan(family: FamilyName, **fields: Unpack[PlanFields]) -> Rows:
    """The probability that more data will meet a `rule`, and the sample size that reaches a `target`.

    >>> rule = {"direction": "above", "threshold": 0.5, "probability": 0.9}
    >>> plan("beta-binomial", prior={"name": "uniform"}, rule=rule, sizes=[10])["curve"][0]["boundary"]
    8
    """
    return cast(Rows, _call("plan", family, fields, "json"))


@with_keywords
def plan_plot(family: FamilyName, *, format: Picture = "png", **fields: Unpack[PlanFields]) -> bytes:
    """A plan's probability of success against its size, as the content of a picture file. A notebook shows it.

    >>> rule = {"direction": "above", "threshold": 0.5, "probability": 0.9}
    >>> plan_plot("beta-binomial", prior={"name": "uniform"}, rule=rule, sizes=range(10, 100))
    <PNG of ... bytes>
    """
    return cast(bytes, _call("plan/plot", family, fields, format))


@with_keywords
def compare_plan(family: FamilyName, **fields: Unpack[ComparePlanFields]) -> Rows:
    """A two-arm study's power and average chance of meeting a `rule`, and the size that reaches a `target`.

    >>> study = {"groups": {"A": {}, "B": {}}, "control": "A", "true_values": [{"A": 0.2, "B": 0.4}], "sizes": [60]}
    >>> rule = {"direction": "above", "threshold": 0, "probability": 0.95}
    >>> round(compare_plan("beta-binomial", prior={"name": "uniform"}, rule=rule, **study)["curve"][0]["power"][0], 1)
    0.8
    """
    return cast(Rows, _call("compare/plan", family, fields, "json"))


@with_keywords
def compare_plan_plot(family: FamilyName, *, format: Picture = "png", **fields: Unpack[ComparePlanFields]) -> bytes:
    """A two-arm study's chance of success against its size, as the content of a picture file. A notebook shows it.

    >>> study = {"groups": {"A": {}, "B": {}}, "control": "A", "sizes": [20, 40, 60]}
    >>> rule = {"direction": "above", "threshold": 0, "probability": 0.95}
    >>> compare_plan_plot("beta-binomial", prior={"name": "uniform"}, rule=rule, **study)
    <PNG of ... bytes>
    """
    return cast(bytes, _call("compare/plan/plot", family, fields, format))


@overload
def batch(family: FamilyName, **fields: Unpack[BatchFields]) -> Rows: ...
@overload
def batch(family: FamilyName, *, format: Literal["csv"], **fields: Unpack[BatchFields]) -> bytes: ...
@with_keywords
def batch(family: FamilyName, *, format: Format = "json", **fields: Unpack[BatchFields]) -> Rows | bytes:
    """Many independent updates. Any number in `prior` or `data` may be a column, and `data` may be a data frame.

    >>> answer = batch("beta-binomial", prior={"name": "uniform"}, data={"successes": [1, 4], "trials": 8})
    >>> answer.to_frame()["mean"].to_list()
    [0.2, 0.5]
    """
    return cast(Rows | bytes, _call("batch", family, fields, format))


@overload
def series(family: FamilyName, **fields: Unpack[SeriesFields]) -> Rows: ...
@overload
def series(family: FamilyName, *, format: Literal["csv"], **fields: Unpack[SeriesFields]) -> bytes: ...
@with_keywords
def series(family: FamilyName, *, format: Format = "json", **fields: Unpack[SeriesFields]) -> Rows | bytes:
    """Updates in time order, where old evidence may fade (`forget`) or the parameter may jump (`changes`).

    >>> series("gamma-poisson", prior={"shape": 2, "rate": 1}, data={"events": [3, 5], "exposure": 1})["next_prior"]
    {'shape': 10.0, 'rate': 3.0}
    """
    return cast(Rows | bytes, _call("series", family, fields, format))


@with_keywords
def series_plot(family: FamilyName, *, format: Picture = "png", **fields: Unpack[SeriesFields]) -> bytes:
    """A series' data, estimate and surprises over time, as the content of a picture file. A notebook shows it.

    >>> series_plot("gamma-poisson", prior={"shape": 2, "rate": 1}, data={"events": [3, 5, 4, 12], "exposure": 1})
    <PNG of ... bytes>
    """
    return cast(bytes, _call("series/plot", family, fields, format))


@overload
def table(family: FamilyName, **fields: Unpack[TableFields]) -> Rows: ...
@overload
def table(family: FamilyName, *, format: Literal["csv"] | Picture, **fields: Unpack[TableFields]) -> bytes: ...
@with_keywords
def table(family: FamilyName, *, format: Format = "json", **fields: Unpack[TableFields]) -> Rows | bytes:
    """A batch from the `columns` of a `file`: a data frame, or a CSV, TSV or xlsx file's path or content.

    With a `format`, it gives a CSV or picture file.

    >>> file = b"site,n\\nA,3\\nB,9\\nA,4"
    >>> table("gamma-poisson", file=file, columns={"values": "n"}, group_by="site", prior={"name": "jeffreys"})["ids"]
    ['A', 'B']
    """
    return cast(Rows | bytes, _call("table", family, fields, format))


def columns(file: bytes | Path | BinaryIO, *, sheet: str | None = None, encoding: str | None = None) -> ColumnsAnswer:
    """A CSV, TSV or xlsx file's `headers`, `row_count`, first `rows` and `sheets`, to choose columns for `table`.

    >>> columns(b"site,n\\nA,3\\nB,9")["headers"]
    ['site', 'n']
    """
    return read_columns(Converter().plain({"file": file, "sheet": sheet, "encoding": encoding}))


def _call(path: str, name: str, fields: Mapping[str, object], output_format: Format) -> object:
    family, operation = find_family(name), OPERATIONS[path]
    require(operation.serves(family), f"has no {path}", "family")
    require(output_format in operation.formats, f"must be {' or '.join(operation.formats)}", "format")
    require(not isinstance(fields.get("file"), str), "is text: wrap a file's name in pathlib.Path(…)", "file")
    if "file" in fields and isinstance(frame := native(fields["file"], ("file",)), nw.DataFrame):
        fields = with_frame_as_file(family, frame, dict(fields))
    converter = Converter()
    request = cast(dict[str, object], converter.plain(fields))

    def read_ids() -> Sequence[object]:
        return cast(TableAnswer, operation.run(family, operation.validate(family, request), "json"))["ids"] or ()

    model = operation.request.for_family(family)
    index = pair_by_label(request, model, converter, read_ids) if converter.indexes else None
    return presented(operation.result(family, operation.validate(family, request), output_format), output_format, index)
