"""The column that tells a failure from a unit that was still running. A slip here turns a life test on its head."""

import re
from collections.abc import Iterable, Set

import numpy as np

from conjugate_api.errors import Refusal
from conjugate_api.tables.cells import is_missing, key_of, readings
from conjugate_api.tables.labels import Labels
from conjugate_api.tables.sheet import Sheet

STATUS = "observed"  # the data field
YES_OR_NO = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_EVENT = {"failed", "failure", "fail", "dead", "died", "death", "deceased", "event", "observed", "uncensored"}
_NO_EVENT = {"censored", "right censored", "right-censored", "suspended", "suspension", "alive", "survived", "running"}
STATUS_WORDS = YES_OR_NO | dict.fromkeys(_EVENT, 1.0) | dict.fromkeys(_NO_EVENT, 0.0)
_INITIALS = {"f", "s", "c"}  # failed, and suspended or censored
_FLAGS = YES_OR_NO | {
    "t": 1.0,
    "f": 0.0,
    "x": 1.0,
    "": 0.0,
}  # a column may also mark some rows, and leave the rest empty
_BOUNDED = re.compile(r"(?:left|interval)(?:[ _-]?censored)?")
# Under the first kind of header, a 1 or a yes usually means that there was no event.
_ABOUT_CENSORING = re.compile(r"cens(?!us)|cnsr|zensi|suspen|surviv|alive|running|run[ _-]?out|working|in[ _-]service")
_ABOUT_EVENTS = re.compile(r"status|event|fail|dead|death|died|observed|relapse|^(?:state|delta|outcome)$")
_MOST_STATUSES = 10  # a column with more different values holds something else, such as the times


def refuse_unclear_status(sheet: Sheet) -> None:
    """For a status that was named, but given no `codes`."""
    column = sheet.columns[STATUS]
    rows, about_censoring = np.flatnonzero(~sheet.left_out), _ABOUT_CENSORING.search(key_of(column.header))
    if not (about_censoring or np.isnan(column.numbers[rows]).any()):
        return
    statuses = Labels.of(column.cells).of_rows(rows)
    keys = list(map(key_of, statuses.names))
    _refuse_inspections(sheet, column.header, statuses, keys)
    if about_censoring:
        plain = _EVENT | _NO_EVENT | (set() if "t" in keys else _INITIALS)
        unclear = np.array([key not in plain for key in keys], bool)[statuses.index] & ~np.isnan(column.numbers[rows])
        if unclear.any():
            row = int(rows[np.argmax(unclear * (1 + (column.numbers[rows] == 1)))])  # a 1 shows the doubt best
            example = f'{{"{STATUS}": {{"{key_of(column.cells[row])}": {int(column.numbers[row] == 0)}, …}}}}'
            raise Refusal(
                f"{sheet.quote(column.header, column.cells[row], row)}: that could mean an event or none. "
                f"Say what each value means in `codes`, such as {example}, where 1 is an event",
                "file",
            )


def may_be_status(header: str, texts: Iterable[str]) -> bool:
    """From a column's first cells, which may all be failures, or empty."""
    keys = set(map(key_of, texts))
    headed = _ABOUT_CENSORING.search(key_of(header)) or _ABOUT_EVENTS.search(key_of(header))
    return bool(
        (headed and len(keys) <= _MOST_STATUSES)
        or keys <= _INITIALS
        or keys & (_EVENT | _NO_EVENT)
        or any(map(_BOUNDED.fullmatch, keys))
    )


def refuse_unread_status(sheet: Sheet) -> None:
    """For lifetimes with no status named, which all count as failures."""
    rows = np.flatnonzero(~sheet.left_out)
    for header, column in sheet.watched.items():
        statuses = column.of_rows(rows)
        keys = ["" if is_missing(name) else key_of(name) for name in statuses.names]
        if "interval" in keys and {"left", "right"} & set(keys):
            _refuse_inspections(sheet, header, statuses, keys)
        if telling := _signs_of_survivors(key_of(header), set(keys)):
            number = next(number for number, key in enumerate(keys) if key in telling)
            raise Refusal(
                f"{sheet.quote(header, statuses.names[number], rows[np.argmax(statuses.index == number)])}, which "
                f'seems to say which units failed. Left out, every time counts as a failure. Add "{STATUS}": '
                f'"{header}" to `columns`. If every time is a failure, also give each of its values a 1 in `codes`',
                "file",
            )


def warn_of_censoring(sheet: Sheet) -> None:
    """For a family that takes no status, where the values may or may not be the times that a status is about."""
    for header, column in sheet.watched.items():
        if {"censored", "suspended", "right censored"} & set(map(key_of, column.names)):
            sheet.warnings["unread-status"] = (
                f"The column {header} marks some rows as censored, but this family takes every value as exact. If the "
                f"values are those lifetimes, the estimate is too short: use weibull, and name that column `{STATUS}`."
            )


def _signs_of_survivors(header: str, keys: Set[str]) -> Set[str]:
    """The values in a column which suggest that some units did not fail."""
    others = keys - _EVENT
    if censored := {key for key in others if "censored" in key and len(key) < 20}:
        return censored
    if keys - {""} <= _INITIALS and "f" in keys:
        return keys & {"s", "c"}
    if keys & (_EVENT | _NO_EVENT):  # beside several other words, as in walking, running and cycling, it is no status
        return others if len(others - _NO_EVENT - {""}) <= 1 else set()
    flags = {key: _FLAGS.get(key, readings(key).get(".")) for key in keys}
    if keys == {""} or not set(flags.values()) <= {0, 1, 2}:
        return set()
    if _ABOUT_CENSORING.search(header):
        return {key for key, flag in flags.items() if flag}
    if not _ABOUT_EVENTS.search(header):
        return set()
    return {key for key, flag in flags.items() if not flag} or (keys if len(set(flags.values())) > 1 else set())


def _refuse_inspections(sheet: Sheet, header: str, statuses: Labels, keys: list[str]) -> None:
    for number, key in enumerate(keys):
        if _BOUNDED.fullmatch(key):
            row = np.flatnonzero(~sheet.left_out)[np.argmax(statuses.index == number)]
            raise Refusal(
                f"{sheet.quote(header, statuses.names[number], row)}: that unit failed at an unknown time between two "
                "inspections, which a status cannot say. Send the file to weibull, and in `columns` name the two times "
                "as `lower` and `upper`, with no status. An empty `upper` is a unit that is still running",
                "file",
            )
