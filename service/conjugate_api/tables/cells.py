"""Numbers as people write them. What could mean two things is never guessed."""

import contextlib
import datetime
import math
import re
import string
from collections.abc import Iterable
from typing import TypeAlias, cast

import numpy as np

from conjugate_api.numerics.elementwise import Array, Flags

Cell: TypeAlias = str | float | datetime.date | datetime.time | datetime.timedelta  # the last three from workbooks

MISSING = {"", "NA", "#N/A", "NULL"}
_PADDING = string.whitespace + "\0\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{IDEOGRAPHIC SPACE}\ufeff"
_BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_PLAIN = re.compile(r"[0-9.eE+\- ]*")
_TIDY = str.maketrans(
    {
        **{chr(ord(character) + 0xFEE0): character for character in "0123456789.-"},  # their full-width forms
        "\N{MINUS SIGN}": "-",
        "\N{NO-BREAK SPACE}": " ",
        "\N{NARROW NO-BREAK SPACE}": " ",
        "\N{THIN SPACE}": " ",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
)


def _spelling(mark: str, groupers: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}([{groupers}])\d{{3}}(?:\1\d{{3}})*|\d*)"
    return re.compile(rf"[+-]?{whole}(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?", re.ASCII)


_SPELLINGS = {"point": _spelling(".", ", '"), "comma": _spelling(",", ". '")}
_TO_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}


def text_of(cell: Cell) -> str:
    if type(cell) is float and cell.is_integer():
        return str(int(cell))
    return str(getattr(cell, "value", cell)).strip(_PADDING)  # a workbook's error cell has its text in `value`


def readings(text: str) -> dict[str, float]:
    """The cell's value under each decimal mark that can read it."""
    text = text.translate(_TIDY).strip("$€£¥ ")
    found = {}
    for mark, spelling in _SPELLINGS.items():
        if len(text) < 400 and spelling.fullmatch(text):
            with contextlib.suppress(ValueError):
                found[mark] = float(text.translate(_TO_PYTHON[mark]))
    return found


def read_numbers(cells: list[Cell], decimal: str | None, trust_points: bool, booleans: bool) -> tuple[Array, Flags]:
    """The numbers, with NaN for a cell that is not clearly one, and a mask of the empty cells.

    A column's own cells settle its decimal mark. Failing that, 1.234 is a decimal only if points are trusted.
    """
    if (numbers := _plain_numbers(cells, decimal == "point" or (trust_points and not decimal))) is not None:
        return numbers, np.zeros(len(cells), bool)
    options = {cell: readings(text_of(cell)) for cell in set(cells) if type(cell) is str}
    shown = {decimal} if decimal else {mark for found in options.values() if len(found) == 1 for mark in found}

    def value(cell: Cell) -> float:
        if type(cell) is float or type(cell) is int:
            return float(cell)
        text, found = text_of(cell), options.get(cell, {}) if type(cell) is str else {}
        if text in MISSING:
            return -math.inf
        if not found:
            return _BOOLEANS.get(text.lower(), math.nan) if booleans else math.nan
        if decimal:
            return found.get(decimal, math.nan)
        if len(set(found.values())) == 1:
            return number if math.isfinite(number := next(iter(found.values()))) else math.nan
        # One stray 2.5 does not prove that 1,234 is in thousands, or one 2,5 that 1.234 is.
        mark = "comma" if "," in text else "point"
        return found[mark] if shown == {mark} or (not shown and mark == "point" and trust_points) else math.nan

    known = {cell: value(cell) for cell in options}
    numbers = np.array([known[cell] if type(cell) is str else value(cell) for cell in cells], float)
    empty = numbers == -np.inf
    return np.where(empty, np.nan, numbers), empty


def _plain_numbers(cells: list[Cell], trust_points: bool) -> Array | None:
    """The usual column, in bulk."""
    kinds = set(map(type, cells))
    if kinds == {str}:
        joined = " ".join(cast(list[str], cells))
        if not _PLAIN.fullmatch(joined) or ("." in joined and not trust_points):
            return None
    elif not kinds <= {float, int}:
        return None
    try:
        return np.fromiter(map(float, cast(list[str | float], cells)), float, len(cells))
    except ValueError:
        return None


def has_decimal_commas(columns: Iterable[list[Cell]]) -> bool:
    return any(
        type(cell) is str and "," in cell and list(readings(cell)) == ["comma"]
        for cells in columns
        for cell in cells[:1000]
    )
