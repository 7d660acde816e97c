"""The order of a series' steps. Exports often list the newest day first, or sort by something else."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

import numpy as np

from conjugate_api.errors import Refusal
from conjugate_api.numerics.elementwise import Indices
from conjugate_api.tables.dates import NO_YEAR, are_dates, readings_as_dates
from conjugate_api.tables.labels import Labels
from conjugate_api.tables.source import SAMPLE_ROWS

_FIELD_ORDERS = {"day-first": "dmy", "month-first": "mdy"}
_AS_LISTED = "or set `dates` to as-listed to keep the file's order"
_DAYS = 366  # in the year that stands for none


class TimeOrder(NamedTuple):
    steps: Indices | None = None  # from the earliest; None if they are in order already
    warning: str = ""


def time_order(
    names: list[str], grouped_by: Mapping[str, Labels], others: Mapping[str, Labels], dates: str | None
) -> TimeOrder:
    """The mappings hold each step's text, by header: in the columns that name the steps, and in others with dates."""
    if dates == "as-listed":
        return TimeOrder()
    field_order = _FIELD_ORDERS.get(dates or "")
    if len(grouped_by) > 1:  # such as a year and a month
        grouped_by = {" / ".join(grouped_by): Labels.of([name.replace(" / ", " ") for name in names]), **grouped_by}
    if named := next(_orders(grouped_by, field_order), None):
        return TimeOrder(None if _is_ascending(named[1]) else named[1])
    if not (orders := dict(_orders(others, field_order))):
        return _undated(names) if grouped_by else TimeOrder()
    if any(map(_is_ascending, orders.values())):
        return TimeOrder()
    header, steps = next(iter(orders.items()))
    return TimeOrder(steps, f"The steps were put in the order of the column {header}. Leave it so, {_AS_LISTED}.")


def _is_ascending(numbers: Indices) -> bool:
    return bool((np.diff(numbers) >= 0).all())


def _orders(columns: Mapping[str, Labels], field_order: str | None) -> Iterator[tuple[str, Indices]]:
    for header, column in columns.items():
        if are_dates(column.names[:SAMPLE_ROWS]):
            first, *others = (
                _order(header, column, reading) for reading in readings_as_dates(column.names, field_order)
            )
            for other in others:
                if (differs := np.flatnonzero(other != first)).size:
                    pair = " and ".join(
                        f"'{column.names[column.index[order[differs[0]]]]}'" for order in (first, other)
                    )
                    raise Refusal(
                        f"is required, since the order of {pair} in the column {header} depends on which number "
                        "is the day. Send day-first or month-first",
                        "dates",
                    )
            yield header, first


def _order(header: str, column: Labels, reading: list[datetime | None]) -> Indices:
    dates = [date for date in reading if date]
    if len(dates) < len(reading):
        text = column.names[reading.index(None)][:60]
        unread = f"has '{text}' in the column {header}, which is not a date like the others"
        raise Refusal(f"{unread}. Correct it, {_AS_LISTED}", "file")
    if all(date.year != NO_YEAR for date in dates):
        seconds = np.array([(date - dates[0]).total_seconds() for date in dates])
        return seconds[column.index].argsort(kind="stable")
    # With no years, December may come before January or after it. Only a run in one direction shows which.
    days = np.array([(date - datetime(date.year, 1, 1)).total_seconds() / 86_400 for date in dates])[column.index]
    for direction in (1, -1):
        if (np.diff(days[::direction]) % _DAYS < _DAYS / 2).all():
            return np.arange(days.size)[::direction]
    if np.ptp(days) < _DAYS / 2:
        return days.argsort(kind="stable")
    yearless = f"has dates with no year in the column {header}, and their order is not clear"
    raise Refusal(f"{yearless}. Add the years, {_AS_LISTED}", "file")


def _undated(names: list[str]) -> TimeOrder:
    """Years are sorted, also with a month or a week, as in 202603. Other numbers may be a countdown, or no time."""
    advice = "The steps were taken in the file's order, which may not be the order in time"
    mend = "Sort the file and set `dates` to as-listed, or name the steps by dates such as 2026-03-31"
    prefix = re.sub(r"\d+$", "", names[0])  # such as Week
    if all(re.fullmatch(r"\d{1,18}", name.removeprefix(prefix)) for name in names):
        numbers = np.array([name.removeprefix(prefix) for name in names], int)
        if _is_ascending(numbers):
            return TimeOrder()
        if all(re.fullmatch(r"(?:18|19|20)\d\d(?:\d\d)?", name) for name in names):
            return TimeOrder(numbers.argsort(kind="stable"))
        return TimeOrder(None, f"{advice}: their numbers do not ascend. {mend}.")
    if re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)", names[0]):
        return TimeOrder(None, f"{advice}: '{names[0][:60]}' could not be read as a date. {mend}.")
    return TimeOrder()
