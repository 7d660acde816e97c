"""A table's sound rows, in their groups."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from conjugate_api.errors import Refusal, require
from conjugate_api.families.base import Family
from conjugate_api.families.hierarchical import TallyData
from conjugate_api.families.two_arm_units import TwoArmData
from conjugate_api.numerics.elementwise import Indices, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.operations.batch.row_filter import RowFilter
from conjugate_api.operations.table.arms import control_rows, warn_of_lone_arms
from conjugate_api.operations.table.filter import FileFilter, check_together
from conjugate_api.operations.table.read import read
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.operations.table.time_order import time_order
from conjugate_api.schemas.columns import take
from conjugate_api.schemas.listed import FileData
from conjugate_api.schemas.tabular import TabularData
from conjugate_api.tables.labels import Labels, combined
from conjugate_api.tables.sheet import Sheet


@dataclass
class GroupedRows:
    rows: Indices  # of the sheet, with each group's together
    data: FileData  # of those rows
    groups: Groups
    names: list[str]
    pools: bool  # false where each summary row is its own result
    units: list[str] | None = None  # with `unit`, their names. `data` and `groups` then have a row for each unit.
    order: Indices | None = None  # where a series' steps were put in time order: each one's place in the file's

    @cached_property
    def pooled(self) -> FileData:
        """One summary for each group."""
        data = self.data
        side = {name: self._constant(value, name) for name, value in data.sent().items() if name in data.side_fields()}
        summary = data.observations() if isinstance(data, TabularData) and not self.pools else data.pooled(self.groups)
        return data.model_construct(None, **summary, **side)

    def data_of(self, group: int) -> FileData:
        """One group's data, as `update` would be sent them: its raw values, or else its summary."""
        summary = take(self.pooled, group)
        if not self.data.is_raw:
            return summary
        raw = take(self.data, self.groups.starts[group] + np.arange(self.groups.sizes[group]))
        return raw.model_copy(update={name: getattr(summary, name) for name in raw.side_fields() & raw.sent().keys()})

    def _constant(self, column: Real, name: str) -> Real:
        if not isinstance(column, np.ndarray):
            return column
        first = column[self.groups.starts]
        same = bool((column == self.groups.spread(first)).all())
        require(same, "must be the same in all rows that are pooled together", "columns", name)
        return first


def grouped_rows(family: Family, request: TableRequest) -> tuple[GroupedRows, FileFilter, Indices]:
    """Reads, filters and groups. It also gives the rows that are impossible alone, but sound within their group."""
    sheet, data = read(family, request)
    row_filter = FileFilter(sheet, data, skip=request.on_error == "skip")
    rows, kept = row_filter.readable_rows(), np.zeros(0, int)
    if request.group_by and not data.is_raw and (impossible := _impossible(data, rows)).size:
        # A conversion may be booked a day after its click, so only the group's total has to be possible.
        grouped = _group(sheet, data, rows, request)
        unsound = np.zeros(len(grouped.names), bool)
        unsound[_impossible(grouped.pooled, np.arange(unsound.size))] = True
        kept = np.setdiff1d(impossible, grouped.rows[grouped.groups.spread(unsound)])
        rows = np.union1d(kept, row_filter.consistent_rows(np.setdiff1d(rows, kept)))
    else:
        rows = row_filter.consistent_rows(rows)
    require(rows.size > 0, "has no usable rows under its headers: each is empty, a total, or bad", "file")
    grouped = _group(sheet, data, rows, request)
    if request.series:
        grouped = _in_time_order(grouped, sheet, request)
    elif request.unit:
        grouped = _by_unit(grouped, sheet, request)
    elif isinstance(data, TallyData) and len(grouped.names) > 1:
        require(
            bool(grouped.groups.repeated(grouped.data.repeats).counts.max() > 1),
            "gives groups of one unit each, which cannot show how units differ. To pool them in one model, name that "
            "column as `unit`, and leave out `group_by`",
            "group_by",
        )
    return grouped, row_filter, kept


def _impossible(data: FileData, rows: Indices) -> Indices:
    trial = RowFilter(skip=True, locate_error=lambda refusal, _: refusal)
    try:
        trial.run(rows, lambda some: check_together(take(data, some)))
    except Refusal as refusal:
        raise refusal.under("constants") from None
    return trial.skipped


def _group(sheet: Sheet, data: FileData, rows: Indices, request: TableRequest) -> GroupedRows:
    if not request.group_by:
        if data.is_raw and not request.series:
            return GroupedRows(rows, take(data, rows), Groups([rows.size]), ["all"], pools=True)
        names = [f"line {line}" for line in sheet.lines[rows].tolist()]
        return GroupedRows(rows, take(data, rows), Groups(np.ones(rows.size, int)), names, pools=data.is_raw)
    labels = combined([_labels(sheet, header, rows, request.labels) for header in dict.fromkeys(request.group_by)])
    rows = rows[_together(labels)]
    return GroupedRows(rows, take(data, rows), Groups(np.bincount(labels.index)), labels.names, pools=True)


def _together(labels: Labels) -> Indices:
    """The order that puts each label's rows together. NumPy sorts small integer types in linear time."""
    return labels.index.astype(np.min_scalar_type(len(labels.names))).argsort(kind="stable")


def _in_time_order(grouped: GroupedRows, sheet: Sheet, request: TableRequest) -> GroupedRows:
    firsts, groups = grouped.rows[grouped.groups.starts], grouped.groups
    grouped_by, others = (
        {header: column.of_rows(firsts) for header, column in columns.items()}
        for columns in (sheet.labels, sheet.watched)
    )
    order, warning = time_order(grouped.names, grouped_by, others, request.dates)
    if warning:
        sheet.warnings["step-order"] = warning
    if order is None:
        return grouped
    moved = groups.spread(order.argsort()).argsort(kind="stable")
    names = [grouped.names[step] for step in order.tolist()]
    return GroupedRows(
        grouped.rows[moved], take(grouped.data, moved), Groups(groups.sizes[order]), names, grouped.pools, order=order
    )


def _by_unit(grouped: GroupedRows, sheet: Sheet, request: TableRequest) -> GroupedRows:
    """A name that stands in two groups is two units."""
    assert request.unit
    assert isinstance(grouped.data, TallyData)
    group_of = grouped.groups.spread(np.arange(len(grouped.names)))
    named = _labels(sheet, request.unit, grouped.rows, request.labels)
    labels = combined([Labels(grouped.names, group_of), named])
    moved, units = _together(labels), Groups(np.bincount(labels.index))
    firsts = moved[units.starts]
    data, names = take(grouped.data, moved), named.texts(firsts)
    by_unit = replace(grouped, groups=Groups(np.bincount(group_of[firsts])), units=names)
    if request.arm:
        assert isinstance(data, TwoArmData)
        is_control = control_rows(_labels(sheet, request.arm, grouped.rows, request.labels), request)[moved]
        warn_of_lone_arms(sheet, units, is_control, names)
        return replace(by_unit, data=cast(FileData, data.by_arm(units, is_control)))
    try:
        return replace(by_unit, data=cast(FileData, data.by_unit(units)))
    except Refusal as refusal:
        row = moved[units.starts[np.argmax(units.sizes > 1)] + 1]
        again = sheet.quote(request.unit, named.names[named.index[row]], grouped.rows[row])
        raise Refusal(f"{again}, for the second time: {refusal.detail}", "file") from None


def _labels(sheet: Sheet, header: str, rows: Indices, matching: str | None) -> Labels:
    exact = sheet.labels[header].of_rows(rows)
    folded = exact if matching == "exact" else exact.folded()
    if matching is None and len(folded.names) < len(exact.names):
        kept = set(folded.names)
        other = next(number for number, name in enumerate(exact.names) if name not in kept)
        row = int(np.argmax(exact.index == other))
        raise Refusal(
            f"{sheet.quote(header, exact.names[other], rows[row])}: it differs only in case or form from "
            f"'{folded.names[folded.index[row]][:60]}'. Set `labels` to ignore-case to pool them, or to exact",
            "file",
        )
    return folded
