"""A data frame as the file that `table` reads, so that both follow the same rules."""

import csv
import io
from collections.abc import Mapping, Sequence

import narwhals.stable.v2 as nw

from conjugate_api.families.base import Family
from conjugate_api.library.frames import DataFrame, Series, index_of, is_default
from conjugate_api.library.values import as_labels, cells_of, distinct_names, whole_days_as_dates
from conjugate_api.operations.batch.request import takes_rows

ROW = "(row)"  # the header of a last column, which holds each row's label


def with_frame_as_file(family: Family, frame: DataFrame, fields: dict[str, object]) -> dict[str, object]:
    """The header is line 1, so a message about line n is about the row at position n - 2."""
    headers = distinct_names(list(frame.columns), ("file",))
    columns = {header: _cells(frame[:, place]) for place, header in enumerate(headers)}
    # With a label on every line, a row that has no values is reported, where a blank line would be passed over.
    labels: list[str | int] = [f"row {place}" for place in range(len(frame))]
    if (index := index_of(frame)) is not None and not is_default(index):
        for level, name in enumerate(index.names):
            if name is not None and str(name) not in columns:
                values = index.get_level_values(level)
                cells = zip(as_labels(values.tolist()), values.isna(), strict=True)
                columns[str(name)] = [None if missing else label for label, missing in cells]
        if index.is_unique and _has_a_result_for_each_row(family, fields):
            labels, fields = as_labels(index.tolist()), {"labels": "exact"} | fields | {"group_by": ROW}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*columns, ROW])
    writer.writerows(zip(*columns.values(), labels, strict=True))
    return fields | {"file": text.getvalue().encode(errors="replace"), "encoding": "utf-8", "decimal": "point"}


def _cells(column: Series) -> Sequence[object]:
    cells = cells_of(column)
    return whole_days_as_dates(cells) if column.dtype == nw.Datetime else cells


def _has_a_result_for_each_row(family: Family, fields: dict[str, object]) -> bool:
    columns = fields.get("columns")
    summaries = takes_rows(family) and isinstance(columns, Mapping) and "values" not in columns
    return not fields.get("group_by") and (summaries or fields.get("series") is not None)
