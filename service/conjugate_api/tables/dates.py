"""Labels as dates. Whether the day or the month comes first is settled by the whole column, or not at all."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from dateutil import parser

from conjugate_api.tables.cells import readings as number_readings

_LONGEST_DATE = 60  # characters
_THREE_NUMBERS = re.compile(r"(?<![\w:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_TWO_NUMBERS = re.compile(r"(\d\d?)(?:/|\.(?=\d+\.)|(?<=\d\d)-(?=\d\d))(\d\d?)\.?")  # but not 1.5, or the range 1-2
_RANGE_END = re.compile(r"(?<=\d{4})\s+(?:to|[-\N{EN DASH}])\s+.*\d{4}.*")
_MONTH_AND_NUMBER = re.compile(r"([A-Za-z]{3})-(\d\d)")  # Excel writes a month and its year so


def _season(found: re.Match[str]) -> str:
    """Such as 2025/26."""
    return f"{found[1]}-12-31" if (int(found[1]) + 1) % 100 == int(found[2]) else ""


# Spellings that dateutil does not know, each with a way to write it that it does.
_RESPELLINGS: dict[str, Callable[[re.Match[str]], str]] = {
    r"(\d{4})\W?Q([1-4])": lambda found: f"{found[1]}-{3 * int(found[2]) - 2}-1",
    r"Q([1-4])\W?(\d{4})": lambda found: f"{found[2]}-{3 * int(found[1]) - 2}-1",
    r"(\d{4})\W?W(\d\d?)": lambda found: f"{found[1]}-W{found[2]:0>2}",
    r"((?:19|20)\d\d)M?(0[1-9]|1[0-2])": lambda found: f"{found[1]}-{found[2]}-01",
    r"(\d{4})[年.] ?(\d\d?)[月.] ?(\d\d?)[日.]": lambda found: f"{found[1]}-{found[2]}-{found[3]}",
    r"(\d{4})[-/](1[3-9]|[2-9]\d|00)": _season,
}
_RESPELT = [(re.compile(pattern, re.IGNORECASE), respell) for pattern, respell in _RESPELLINGS.items()]
NO_YEAR = 1904  # stands for a year that a date leaves out. It is a leap year, so that 29 February is a date.


def readings_as_dates(texts: Sequence[str], order: str | None = None) -> list[list[datetime | None]]:
    """The texts' dates under each order of day, month and year that fits most of them. None is no date."""
    with suppress(ValueError, OverflowError):
        return [[_naive(datetime.fromisoformat(text)) for text in texts]]
    patterns = _THREE_NUMBERS.search, _TWO_NUMBERS.fullmatch, _MONTH_AND_NUMBER.fullmatch
    open_order = any(matches(text[:_LONGEST_DATE]) for text in texts for matches in patterns)
    orders = ["dmy", "mdy", "ymd"] if open_order and not order else [order or "dmy"]
    readings = [list(map(partial(_date, each), texts)) for each in orders]
    fewest = min(reading.count(None) for reading in readings)
    readings = [reading for reading in readings if reading.count(None) == fewest]
    # A day that is taken for a two-digit year spreads one month over decades.
    narrowest = min(map(_years_spanned, readings))
    readings = [reading for reading in readings if _years_spanned(reading) <= narrowest + 2]
    with_years = [reading for reading in readings if any(date and date.year != NO_YEAR for date in reading)]
    return with_years or readings


def _years_spanned(reading: list[datetime | None]) -> int:
    years = {date.year for date in reading if date}
    return max(years, default=0) - min(years, default=0)


def are_dates(texts: Sequence[str]) -> bool:
    """Whether most of these are. Of plain numbers, only those such as 20260331 can be."""
    dated = [text for text in texts if re.fullmatch(r"(?:19|20)\d{6}", text) or not number_readings(text)]
    return 2 * sum(date is not None for date in readings_as_dates(dated)[0]) > len(texts)


def _date(order: str, text: str) -> datetime | None:
    if len(text) > _LONGEST_DATE:
        return None
    try:
        text = _respelt(_RANGE_END.sub("", text), order)
        with suppress(ValueError):
            return _naive(datetime.fromisoformat(text))
        # dateutil fills in what a text leaves out, so a second default shows whether the text names a month.
        date = parser.parse(text, default=datetime(NO_YEAR, 1, 1), tzinfos=_offset)
        named = date.month > 1 or parser.parse(text, default=datetime(NO_YEAR, 3, 1), tzinfos=_offset).month == 1
        return _naive(date) if named and not re.fullmatch(r"[\d.]{1,7}|\d\d?[ -]\d\d?", text) else None
    except (ValueError, ArithmeticError):
        return None


def _respelt(text: str, order: str) -> str:
    """With the year first, where dateutil would otherwise choose an order for each text by itself."""
    if found := _THREE_NUMBERS.search(text):
        parts = dict(zip(order, (found[1], found[3], found[4]), strict=True))
        year = parts["y"] if len(parts["y"]) == 4 else datetime.strptime(parts["y"], "%y").year
        day = datetime(int(year), int(parts["m"]), int(parts["d"])).date()
        return f"{text[: found.start()]}{day}{text[found.end() :]}"
    if found := _TWO_NUMBERS.fullmatch(text):
        parts = dict(zip(order.replace("y", ""), found.groups(), strict=True))
        return str(datetime(NO_YEAR, int(parts["m"]), int(parts["d"])))
    if order != "mdy" and (found := _MONTH_AND_NUMBER.fullmatch(text)):
        return f"{found[1]} 20{found[2]}"
    return next((respell(found) for pattern, respell in _RESPELT if (found := pattern.fullmatch(text))), text)


def _offset(_: str | None, seconds: int | None) -> int:
    """A zone that is only named, such as EST, counts as UTC, whatever this machine's own zone is."""
    return seconds or 0


def _naive(date: datetime) -> datetime:
    return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
