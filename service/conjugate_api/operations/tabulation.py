"""From an uploaded file to updated rows: read, sift, pool, update, check."""

from typing import Any

import numpy as np
from scipy import special

from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.forms.columns import take
from conjugate_api.forms.data import TabularData, number_fields
from conjugate_api.numerics.elementwise import Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.operations.batch import Rows, update_rows
from conjugate_api.operations.diagnostics import ALARM, figures
from conjugate_api.operations.sieve import Sieve
from conjugate_api.operations.table_request import TableRequest
from conjugate_api.tables.sheet import Sheet, Wanted, read_sheet

MOST_LISTED = 1000


def tabulate(family: Family, request: TableRequest) -> Rows:
    sheet, data = _read(family, request)
    rows, sieve = _sift(sheet, data, skip=request.on_error == "skip")
    raw = data.values is not None
    names, order, groups = _group(sheet, rows, raw)
    data, ids = take(data, rows[order]), request.ids or names
    side = {name: value for name, value in data.sent().items() if name in data.side_fields()}
    pooled = data.pooled(groups) if raw or request.group_by else data.observations()
    pooled |= {name: _constant_within(groups, value, name) for name, value in side.items()}

    def blame(refusal: Refusal, row: int) -> Refusal:
        detail = f"{refusal.detail} (for {ids[row]})"
        if refusal.path[0] == "prior":
            return Refusal(detail, *refusal.path)
        return Refusal(f"has data that {detail}", "file")

    result = update_rows(family, request, data.model_construct(**pooled), ids, groups.sizes.size, blame)
    if raw:
        _check_groups(result, data, groups)
    _account_for_rows(result, sheet, sieve, rows.size)
    return result


def _read(family: Family, request: TableRequest) -> tuple[Sheet, TabularData]:
    form: Any = family.data_form
    headers = {name: header for name, header in request.columns.__dict__.items() if header is not None}
    constants = request.constants.sent() if request.constants else {}
    require(bool(headers), "must name at least one column", "columns")
    for name in sorted(constants.keys() & (headers.keys() | form.raw_fields().keys())):
        raise Refusal("must come from its column alone", "constants", name)
    with within("columns"):
        form.require_one_form((headers.keys() | constants.keys()) - form.side_fields())
    domains = number_fields(form) | form.raw_fields()
    wanted = {name: Wanted(header, domains[name].whole, domains[name].booleans) for name, header in headers.items()}
    content = request.file or (request.text or "").encode()
    require(bool(content), "is required, and must not be empty", "file")
    sheet = read_sheet(content, wanted, request.group_by, request.sheet, request.decimal.removesuffix("auto"))
    data: TabularData = form.model_construct(**constants, **sheet.numbers)
    with within("constants"):
        data.fill_constants(needed=True)
    return sheet, data


def _sift(sheet: Sheet, data: TabularData, *, skip: bool) -> tuple[Real, Sieve]:
    """The rows that obey the same rules as a JSON request."""
    domains = number_fields(type(data)) | data.raw_fields()

    def check(rows: Real) -> None:
        some = take(data, rows)
        for name in sheet.numbers:
            require(domains[name].holds(getattr(some, name)), domains[name].complaint, name)
        if some.values is None:
            some.check_summary()
        else:
            some.check_values()

    def blame(refusal: Refusal, row: int) -> Refusal:
        field = str(refusal.path[0])
        name = field if field in sheet.numbers else next(iter(sheet.numbers))
        cause = sheet.doubt(name, row) or f"{field} {refusal.detail}"
        return Refusal(f"{sheet.quote(name, row)}: {cause}", "file")

    sieve = Sieve(skip, blame)
    try:
        rows, _ = sieve.run(sheet.usable, check)
    except Refusal as refusal:  # a fault that is in no row is in the constants
        raise refusal if refusal.path == ("file",) else refusal.under("constants") from None
    require(rows.size > 0, "has no usable rows under its headers: each is empty, a total, or bad", "file")
    return rows, sieve


def _account_for_rows(result: Rows, sheet: Sheet, sieve: Sieve, used: int) -> None:
    bad = [(int(sheet.lines[row]), f"The {refusal.sentence}") for row, refusal in sieve.first(MOST_LISTED)]
    skipped = sorted(sheet.skipped(MOST_LISTED) + bad)[:MOST_LISTED]
    left_out = len(sheet.lines) - used
    result.answer |= {
        "rows_read": used,
        "rows_skipped": [{"line": line, "reason": reason} for line, reason in skipped],
        "rows_skipped_omitted": left_out - len(skipped),
    }
    if left_out:
        message = f"{left_out:,} of the file's rows were left out, from line {skipped[0][0]:,}: see rows_skipped."
        result.warn("rows-skipped", f"{message} If any held data unlike the rest, the estimates are biased.")
    if sheet.note:
        result.warn("other-sheets", sheet.note)


def _group(sheet: Sheet, rows: Real, raw: bool) -> tuple[list[str], Real, Groups]:
    """The results' names, the order that brings each group's rows together, and the groups."""
    if sheet.labels is None:
        ids = ["all"] if raw else [f"line {line}" for line in sheet.lines[rows].tolist()]
        return ids, slice(None), Groups([rows.size] if raw else np.ones(rows.size, int))
    numbers: dict[str, int] = {}
    labels = sheet.labels
    index = np.array([numbers.setdefault(labels[row], len(numbers)) for row in rows.tolist()])
    return list(numbers), index.argsort(kind="stable"), Groups(np.bincount(index))


def _constant_within(groups: Groups, column: Real, name: str) -> Real:
    if not np.ndim(column):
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
                where = f"In {result.name(failed, 'groups')}. The worst is {result.answer['ids'][worst]}"
                result.warn(check.code, f"{check.message} {where} ({figures(check, worst)}).", failed)
