"""From an uploaded file to updated rows: read, filter, pool, update, check."""

import numpy as np
from scipy import special

from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Indices, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.operations.batch.row_filter import RowFilter
from conjugate_api.operations.batch.run import Rows, update_rows
from conjugate_api.operations.common.diagnostics import ALARM, figures
from conjugate_api.operations.table.answer import TableAnswer
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.schemas.columns import take
from conjugate_api.schemas.tabular import TabularData
from conjugate_api.tables.sheet import Sheet, Wanted, read_sheet

MOST_LISTED = 1000  # skipped rows: enough to mend a file by hand


def table(family: Family, request: TableRequest) -> TableAnswer:
    return tabulate(family, request)[1]


def tabulate(family: Family, request: TableRequest) -> tuple[Rows, TableAnswer]:
    sheet, data = _read(family, request)
    rows, row_filter = _valid_rows(sheet, data, skip=request.on_error == "skip")
    raw = data.values is not None
    names, order, groups = _group(sheet, rows, raw)
    data, ids = take(data, rows[order]), request.ids or names
    side = {name: value for name, value in data.sent().items() if name in data.side_fields()}
    pooled = dict(data.pooled(groups) if raw or request.group_by else data.observations())
    pooled |= {name: _constant_within(groups, value, name) for name, value in side.items()}

    def locate_error(refusal: Refusal, row: int) -> Refusal:
        detail = f"{refusal.detail} (for {ids[row]})"
        if refusal.path[0] == "prior":
            return Refusal(detail, *refusal.path)
        return Refusal(f"has data that {detail}", "file")

    result = update_rows(family, request, data.model_construct(None, **pooled), ids, groups.sizes.size, locate_error)
    if raw:
        _check_groups(result, data, groups)
    return result, _account_for_rows(result, sheet, row_filter, rows.size)


def _read(family: Family, request: TableRequest) -> tuple[Sheet, TabularData]:
    form = family.data_form
    assert issubclass(form, TabularData)
    headers = {name: header for name, header in request.columns.__dict__.items() if header is not None}
    constants = request.constants.sent() if request.constants else {}
    require(bool(headers), "must name at least one column", "columns")
    for name in sorted(constants.keys() & (headers.keys() | form.raw_fields().keys())):
        raise Refusal("must come from its column alone", "constants", name)
    with within("columns"):
        form.require_one_form((headers.keys() | constants.keys()) - form.side_fields())
    domains = form.domains(fractional=bool(constants.get("fractional")))
    wanted = {name: Wanted(header, domains[name].whole, domains[name].booleans) for name, header in headers.items()}
    content = request.file or (request.text or "").encode()
    require(bool(content), "is required, and must not be empty", "file")
    sheet = read_sheet(content, wanted, request.group_by, request.sheet, request.decimal.removesuffix("auto"))
    numbers = {name: domains[name].rounded(column) for name, column in sheet.numbers.items()}
    with within("constants"):
        return sheet, form.model_construct(None, **constants, **numbers).with_constants(needed=True)


def _valid_rows(sheet: Sheet, data: TabularData, *, skip: bool) -> tuple[Indices, RowFilter]:
    """The rows that obey the same rules as a JSON request."""
    domains = data.domains(fractional=bool(data.fractional))

    def check(rows: Indices) -> None:
        some = take(data, rows)
        for name in sheet.numbers:
            require(domains[name].holds(getattr(some, name)), domains[name].complaint, name)
        if some.values is None:
            some.check_summary()
        else:
            some.check_values()

    def locate_error(refusal: Refusal, row: int) -> Refusal:
        field = str(refusal.path[0])
        name = field if field in sheet.numbers else next(iter(sheet.numbers))
        cause = sheet.doubt(name, row) or f"{field} {refusal.detail}"
        return Refusal(f"{sheet.quote(name, row)}: {cause}", "file")

    row_filter = RowFilter(skip, locate_error)
    try:
        rows, _ = row_filter.run(sheet.usable, check)
    except Refusal as refusal:  # a fault that is in no row is in the constants
        raise refusal if refusal.path == ("file",) else refusal.under("constants") from None
    require(rows.size > 0, "has no usable rows under its headers: each is empty, a total, or bad", "file")
    return rows, row_filter


def _account_for_rows(result: Rows, sheet: Sheet, row_filter: RowFilter, used: int) -> TableAnswer:
    bad = [(int(sheet.lines[row]), f"The {refusal.sentence}") for row, refusal in row_filter.first(MOST_LISTED)]
    skipped = sorted(sheet.skipped(MOST_LISTED) + bad)[:MOST_LISTED]
    if left_out := len(sheet.lines) - used:
        message = f"{left_out:,} of the file's rows were left out, from line {skipped[0][0]:,}: see rows_skipped."
        result.warn("rows-skipped", f"{message} If any held data unlike the rest, the estimates are biased.")
    if sheet.note:
        result.warn("other-sheets", sheet.note)
    return {
        **result.answer,
        "rows_read": used,
        "rows_skipped": [{"line": line, "reason": reason} for line, reason in skipped],
        "rows_skipped_omitted": left_out - len(skipped),
    }


def _group(sheet: Sheet, rows: Indices, raw: bool) -> tuple[list[str], Indices | slice, Groups]:
    """The results' names, the order that brings each group's rows together, and the groups."""
    if sheet.labels is None:
        ids = ["all"] if raw else [f"line {line}" for line in sheet.lines[rows].tolist()]
        return ids, slice(None), Groups([rows.size] if raw else np.ones(rows.size, int))
    numbers: dict[str, int] = {}
    labels = sheet.labels
    index = np.array([numbers.setdefault(labels[row], len(numbers)) for row in rows.tolist()])
    return list(numbers), index.argsort(kind="stable"), Groups(np.bincount(index))


def _constant_within(groups: Groups, column: Real, name: str) -> Real:
    if not isinstance(column, np.ndarray):
        return column
    first = column[groups.starts]
    require(
        bool((column == groups.spread(first)).all()),
        "must be the same in all rows that are pooled together",
        "columns",
        name,
    )
    return first


def _check_groups(result: Rows, data: TabularData, groups: Groups) -> None:
    """About 1 sound group in 100 fails a check, so a warning needs more failures, or a worse one, than chance gives."""
    for check in data.fit_checks(groups):
        tested, failed = np.isfinite(check.p_value).sum(), check.p_value < ALARM
        if failed.any():
            worst = int(np.nanargmin(check.p_value))
            if (
                check.p_value[worst] * tested < ALARM
                or special.bdtrc(failed.sum() - 1, tested, 1.5 * ALARM) < ALARM / 2
            ):
                where = f"In {result.name(failed, 'groups')}. The worst is {(result.answer['ids'] or ())[worst]}"
                result.warn(check.code, f"{check.message} {where} ({figures(check, worst)}).", failed)
