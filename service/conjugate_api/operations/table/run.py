"""Updates each of a table's groups, checks its fit, and accounts for every row of the file."""

from collections.abc import Iterable
from typing import NamedTuple, cast

import numpy as np

from conjugate_api.errors import Refusal, require
from conjugate_api.families.base import Family
from conjugate_api.likelihoods.checks import Check
from conjugate_api.likelihoods.homogeneity import row_checks
from conjugate_api.numerics.elementwise import Array, Indices
from conjugate_api.operations.batch.request import RowsRequest, takes_rows
from conjugate_api.operations.batch.run import Rows, update_rows
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.common.diagnostics import ALARM, beyond_chance, figures
from conjugate_api.operations.series.request import SeriesRequest
from conjugate_api.operations.series.run import Series, update_steps
from conjugate_api.operations.table.answer import TableAnswer
from conjugate_api.operations.table.each_group import update_each_group
from conjugate_api.operations.table.filter import FileFilter
from conjugate_api.operations.table.group import GroupedRows, grouped_rows
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.operations.table.status import STATUS
from conjugate_api.schemas.vectors import VectorData

MOST_LISTED = 1000  # skipped rows: enough to mend a file by hand


class Tabulated(NamedTuple):
    answer: TableAnswer  # without a comparison
    result: Rows
    grouped: GroupedRows
    series: Series | None
    file_warnings: list[ModelWarning]  # those of the answer that are about reading the file


def tabulate(family: Family, request: TableRequest) -> Tabulated:
    grouped, row_filter, kept = grouped_rows(family, request)
    result, series = _update(family, request, grouped)
    _check_groups(result, _fit_checks(grouped))
    about_model = len(result.answer["warnings"])
    answer = _account_for_rows(result, grouped, row_filter, kept)
    return Tabulated(answer, result, grouped, series, answer["warnings"][about_model:])


def _update(family: Family, request: TableRequest, grouped: GroupedRows) -> tuple[Rows, Series | None]:
    ids = request.ids or grouped.names
    if request.ids and grouped.order is not None and len(ids) == grouped.order.size:
        ids = [ids[step] for step in grouped.order]

    def locate_error(refusal: Refusal, row: int) -> Refusal:
        detail = f"{refusal.detail} (for {ids[row]})"
        if refusal.path[:1] in ((), ("data",)):
            field = ".".join(step for step in refusal.path[1:] if isinstance(step, str))
            return Refusal(f"has data {f'whose {field}' if field else 'that'} {detail}", "file")
        return Refusal(detail, *refusal.path)

    if not takes_rows(family):
        return update_each_group(family, request, grouped, locate_error), None
    rows = grouped.pooled, ids, len(grouped.names), locate_error
    if not (options := request.series):
        return update_rows(family, request, *rows), None
    require(not request.compare, "cannot go with `compare`: steps in time are not independent groups", "series")
    # The options stand in for the table's own fields of the same names.
    own = {name: getattr(request, name) for name in request.model_fields_set & RowsRequest.model_fields.keys()}
    asked = SeriesRequest.model_construct(**own | {name: getattr(options, name) for name in options.model_fields_set})
    try:
        series = update_steps(asked.view_of(family), asked, *rows)
    except Refusal as refusal:
        raise refusal.under("series") if options.model_fields_set & set(refusal.path[:1]) else refusal from None
    return series.result, series


def _account_for_rows(result: Rows, grouped: GroupedRows, row_filter: FileFilter, kept: Indices) -> TableAnswer:
    """`kept` holds the rows that are impossible alone, but sound within their group."""
    sheet, used = row_filter.sheet, grouped.rows.size
    bad = [(int(sheet.lines[row]), f"The {refusal.sentence}") for row, refusal in row_filter.first(MOST_LISTED)]
    skipped = sorted(sheet.skipped(MOST_LISTED) + bad)[:MOST_LISTED]
    if left_out := len(sheet.lines) + len(sheet.notes) - used:
        message = f"{left_out:,} of the file's rows were left out, from line {skipped[0][0]:,}: see rows_skipped."
        result.warn("rows-skipped", f"{message} If any held data unlike the rest, the estimates are biased.")
    if kept.size:
        message = (
            f"{kept.size:,} of the file's rows, from line {sheet.lines[kept[0]]:,}, are impossible by themselves, as "
            "when a conversion is booked after its click. They were kept, since their groups' totals are possible. "
            "Check that they are not typing errors."
        )
        result.warn("impossible-rows", message, grouped.groups.sum(np.isin(grouped.rows, kept)) > 0)
    for code, message in sheet.warnings.items():
        result.warn(code, message)
    if sheet.encoding_guessed and (
        accented := next((name for name in grouped.units or grouped.names if not name.isascii()), "")
    ):
        message = f"The file is not Unicode, and was guessed to be {sheet.encoding}. If '{accented[:60]}' is misspelt, "
        result.warn(
            "encoding-guessed", f"{message}name its code page in `encoding`. The figures do not depend on that."
        )
    accounts = {
        "rows_read": used,
        "rows_skipped": [{"line": line, "reason": reason} for line, reason in skipped],
        "rows_skipped_omitted": left_out - len(skipped),
        "encoding": sheet.encoding,
        "encoding_guessed": sheet.encoding_guessed,
        **_lifetime_counts(grouped),
    }
    return cast(TableAnswer, {**result.answer, **accounts})


def _lifetime_counts(grouped: GroupedRows) -> dict[str, Array]:
    """These show at a glance whether a status was read the right way round."""
    data = grouped.data
    if STATUS not in type(data).model_fields or not data.is_raw:
        return {}
    groups, observed = grouped.groups.repeated(data.repeats), getattr(data, STATUS)
    if (upper := getattr(data, "upper", None)) is not None:
        observed = upper < np.inf
    failures = groups.counts if observed is None else groups.sum(observed)
    return {"failures": failures, "censored": groups.counts - failures}


def _fit_checks(grouped: GroupedRows) -> Iterable[Check]:
    data, groups = grouped.data, grouped.groups
    if isinstance(data, VectorData):
        return _one_by_one(grouped)
    if data.is_raw:
        return data.fit_checks(groups)
    return row_checks(data.likelihood(), groups) if groups.sizes.max() > 1 else ()


def _one_by_one(grouped: GroupedRows) -> Iterable[Check]:
    """For data whose checks need a fit of their own in each group."""
    count = len(grouped.names)
    found: dict[tuple[str, str], Check] = {}
    for group in range(count):
        data = grouped.data_of(group)
        for check in data.fit_checks(data.whole_sample):
            untested = check._replace(statistic=np.full(count, np.nan), p_value=np.full(count, np.nan))
            gathered = found.setdefault((check.code, check.name), untested)
            gathered.statistic[group], gathered.p_value[group] = check.statistic[0], check.p_value[0]
    return found.values()


def _check_groups(result: Rows, checks: Iterable[Check]) -> None:
    """About 1 sound group in 100 fails a check, so a warning needs more failures, or a worse one, than chance gives."""
    for check in checks:
        if beyond_chance(check.p_value, ALARM):
            failed, worst = check.p_value < ALARM, int(np.nanargmin(check.p_value))
            where = f"In {result.name(failed, 'groups')}. The worst is {(result.answer['ids'] or ())[worst]}"
            result.warn(check.code, f"{check.message} {where} ({figures(check, worst)}).", failed)
