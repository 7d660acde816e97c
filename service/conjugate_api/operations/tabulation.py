"""From an uploaded file to updated rows: read, sift, pool, update, check."""

from typing import Any

import numpy as np
from scipy import special

from conjugate_api.errors import Refusal, require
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
    sheet, data, rows, sieve = _read(family, request)
    raw = data.values is not None
    ids, order, groups = _group(sheet, rows, raw)
    data = take(data, rows[order])
    pooled = {
        name: _constant_within(groups, value, name) for name, value in data.sent().items() if name in data.side_fields()
    }
    summary = data.model_construct(
        **pooled, **(data.pooled(groups) if raw or request.group_by else data.observations())
    )
    ids = request.ids or ids

    def blame(refusal: Refusal, row: int) -> Refusal:
        detail = f"{refusal.detail} (for {ids[row]})"
        return (
            Refusal(detail, *refusal.path) if refusal.path[0] == "prior" else Refusal(f"has data that {detail}", "file")
        )

    result = update_rows(family, request, summary, ids, groups.sizes.size, blame)
    if raw:
        _check_groups(result, data, groups)
    skipped = sorted(
        sheet.skipped(MOST_LISTED)
        + [(int(sheet.lines[row]), refusal.sentence) for row, refusal in sieve.first(MOST_LISTED)]
    )
    listed, total = (
        [{"line": line, "reason": reason} for line, reason in skipped[:MOST_LISTED]],
        len(sheet.lines) - rows.size,
    )
    result.answer |= {"rows_read": rows.size, "rows_skipped": listed, "rows_skipped_omitted": total - len(listed)}
    if total:
        message = f"{total:,} of the file's rows were left out, from line {skipped[0][0]:,}: see rows_skipped."
        result.warn("rows-skipped", f"{message} If the missing values are unlike the others, the estimates are biased.")
    if sheet.note:
        result.warn("other-sheets", sheet.note)
    return result


def _read(family: Family, request: TableRequest) -> tuple[Sheet, TabularData, Real, Sieve]:
    """The sheet, its columns as data, and which of its rows are sound."""
    form: Any = family.data_form
    headers = {name: header for name, header in request.columns.__dict__.items() if header is not None}
    constants = request.constants.sent() if request.constants else {}
    require(bool(headers), "must name at least one column", "columns")
    for name in constants:
        require(
            name not in headers and name not in form.raw_fields(),
            "must come from a column or from constants, not both",
            "constants",
            name,
        )
    try:
        form.require_one_form((headers.keys() | constants.keys()) - form.side_fields())
    except Refusal as refusal:
        raise refusal.under("columns") from None
    domains = number_fields(form) | form.raw_fields()
    wanted = {name: Wanted(header, domains[name].whole, domains[name].booleans) for name, header in headers.items()}
    if (content := request.file or (request.text or "").encode()) == b"":
        raise Refusal("is required, and must not be empty", "file")
    sheet = read_sheet(content, wanted, request.group_by, request.sheet, request.decimal.removesuffix("auto"))
    data: TabularData = form.model_construct(**constants, **sheet.numbers)
    try:
        data.fill_constants(needed=True)
    except Refusal as refusal:
        raise refusal.under("constants") from None

    def check(rows: Real) -> None:
        some = take(data, rows)
        for name in headers:
            require(domains[name].holds(getattr(some, name)), domains[name].complaint, name)
        some.check_summary() if some.values is None else some.check_values()

    def blame(refusal: Refusal, row: int) -> Refusal:
        name = str(refusal.path[0]) if refusal.path[0] in headers else next(iter(headers))
        return Refusal(
            f"{sheet.quote(name, row)}: {sheet.doubt(name, row) or f'{refusal.path[0]} {refusal.detail}'}", "file"
        )

    sieve = Sieve(request.on_error == "skip", blame)
    try:
        rows, _ = sieve.run(sheet.usable, check)
    except Refusal as refusal:
        raise refusal if refusal.path[:1] == ("file",) else refusal.under("constants") from None
    require(rows.size > 0, "has no usable rows under its headers: each is empty, a total, or bad", "file")
    return sheet, data, rows, sieve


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
