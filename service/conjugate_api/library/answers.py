"""What the functions return: the HTTP answers and files, in forms that suit a notebook."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any, Literal, TypeAlias, cast, get_args

import narwhals.stable.v2 as nw
import numpy as np

from conjugate_api.library.frames import Index
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.base import Answer, Format, Tabular
from conjugate_api.operations.compare.answer import CompareAnswer
from conjugate_api.operations.table.comparison import comparison_columns
from conjugate_api.operations.update.answer import UnitColumns
from conjugate_api.tables.export import Columns

Backend: TypeAlias = Literal["pandas", "polars", "pyarrow"]
FlatColumns: TypeAlias = Mapping[str, Sequence[object] | Array]


class Png(bytes):
    """The content of a PNG file. A notebook shows it."""

    def _repr_png_(self) -> bytes:
        return bytes(self)

    def __repr__(self) -> str:
        return f"<PNG of {len(self):,} bytes>"


class Svg(bytes):
    """The content of an SVG file. A notebook shows it."""

    def _repr_svg_(self) -> str:
        return self.decode()

    def __repr__(self) -> str:
        return f"<SVG of {len(self):,} bytes>"


class Rows(dict[str, Any]):
    """An answer with rows, units, groups or sizes. It is the same dict as over HTTP, and can also be a data frame."""

    def __init__(self, answer: Answer, columns: Callable[[], FlatColumns], index: Index | None) -> None:
        super().__init__(answer)
        self._columns, self._index = columns, index

    def to_frame(self, backend: Backend | None = None) -> Any:
        """A data frame with the CSV's columns, from the first of pandas, polars and pyarrow that is installed.

        If the rows or units came from pandas, a pandas frame has their index, and can be joined to them.
        """
        if not (backend := backend or next((name for name in get_args(Backend) if find_spec(name)), None)):
            raise ImportError("to_frame() needs pandas, polars or pyarrow: install one of them.")
        # Only pandas takes NaN to mean that a number is missing.
        frame = nw.from_dict(self._columns(), backend=backend)
        result = frame.with_columns(nw.selectors.by_dtype(nw.Float64).fill_nan(None)).to_native()
        return result.set_axis(self._index) if backend == "pandas" and self._index is not None else result


def presented(result: Answer | Tabular | bytes, output_format: Format, index: Index | None) -> object:
    if isinstance(result, bytes):
        return {"png": Png, "svg": Svg}.get(output_format, bytes)(result)
    answer = cast(Answer, with_nulls(result.answer if isinstance(result, Tabular) else result))
    if "units" in answer:
        return Rows(answer, partial(_unit_columns, answer), None if isinstance(result, Tabular) else index)
    if isinstance(result, Tabular):
        return Rows(answer, partial(_row_columns, result.columns), index)
    for part, columns in (("groups", _group_columns), ("curve", _curve_columns)):
        if part in answer:
            return Rows(answer, partial(columns, answer), None)
    return answer


def with_nulls(value: object) -> object:
    """An answer with None for each number that does not exist, or NaN in an array."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_nulls, value))
    return np.where(np.isfinite(value), value, np.nan) if isinstance(value, np.ndarray) else value


def _of_one_type(ids: Sequence[object]) -> list[object]:
    """A column holds one type, and `ids` may mix text with numbers."""
    return list(ids if len(set(map(type, ids))) == 1 else map(str, ids))


def _unit_columns(answer: Answer) -> FlatColumns:
    units = cast(UnitColumns, answer["units"])
    return {
        "id": _of_one_type(units["ids"] or range(len(units["median"]))),
        "median": units["median"],
        "mean": units["mean"],
        "lower": units["interval"]["lower"],
        "upper": units["interval"]["upper"],
    }


def _row_columns(columns: Callable[[], Columns]) -> FlatColumns:
    ids, numbers, warnings = columns()
    return {"id": _of_one_type(ids), **cast(FlatColumns, with_nulls(dict(numbers))), "warnings": warnings}


def _group_columns(answer: Answer) -> FlatColumns:
    """The columns are named as in the CSV of a table's comparison."""
    comparison = cast(CompareAnswer, answer)
    groups = comparison["groups"]
    rows = [
        {
            "median": each["median"],
            "mean": each["mean"],
            "lower": each["interval"]["lower"],
            "upper": each["interval"]["upper"],
            "sd": each["sd"],
        }
        | {f"above_{tail['threshold']:.15g}": tail["above"] for tail in each["exceedance"]}
        for each in (group["posterior"] for group in groups.values())
    ]
    warnings = [" ".join(warning["code"] for warning in group["warnings"]) for group in groups.values()]
    return {"id": list(groups), **_as_columns(rows), **comparison_columns(comparison), "warnings": warnings}


def _curve_columns(answer: Answer) -> FlatColumns:
    """A list in a point, such as its power at each true value, becomes columns that are numbered from 1."""

    def figures(part: object, *path: str) -> Iterator[tuple[str, object]]:
        if not isinstance(part, dict | list):
            yield "_".join(path), part
            return
        for key, inner in part.items() if isinstance(part, dict) else enumerate(part, 1):
            yield from figures(inner, *path, str(key))

    return _as_columns([dict(figures(point)) for point in cast(list[object], answer["curve"])])


def _as_columns(rows: Sequence[Mapping[str, object]]) -> FlatColumns:
    return {name: np.array([row.get(name) for row in rows], float) for name in max(rows, key=len, default={})}
