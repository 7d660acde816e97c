"""One cell: its text, and the numbers that it could spell."""

import contextlib
import math
import re
import string
import unicodedata
from typing import Literal, NamedTuple, TypeAlias


class Merged(NamedTuple):
    """A workbook's cell that is merged with the one above it."""

    text: str


Cell: TypeAlias = str | float | Merged
DecimalMark: TypeAlias = Literal[".", ","]

UNCALCULATED = "=formula"  # stands for a workbook's formula that has no stored result
# A lone dash and "none" are not here, since they often mean 0.
_MISSING = re.compile(
    r"|\.|--+|n/?a|n\.a\.|<na>|nan|\(?null\)?|\\n|#n/a|#(?:div/0|value|ref|num|null|spill|calc)!|#name\?"
)
_PADDING = string.whitespace + "\0\x1a\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{IDEOGRAPHIC SPACE}\ufeff"
_CURRENCY = re.compile(r"^([+-]?)[$€£¥₹] ?| ?[$€£¥₹]$")
_LONGEST_NUMBER = 400  # a double written out in full has 309 digits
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
    """Digits are grouped in threes, or as in India: 12,34,567."""
    whole = rf"(?:[1-9]\d{{0,2}}([{groupers}])(?:(?:\d{{3}}\1)*|(?:\d\d(?=,)\1)+)\d{{3}}|\d*)"
    return re.compile(rf"[+-]?{whole}(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?", re.ASCII)


_SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {".": _spelling(".", ", '"), ",": _spelling(",", ". '")}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def text_of(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell.strip(_PADDING)
    if isinstance(cell, Merged):
        return cell.text
    return str(int(cell)) if cell.is_integer() else str(cell)


def key_of(cell: Cell) -> str:
    """What headers and codes are matched by: the text, whatever its case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text_of(cell)).casefold().split())


def is_missing(cell: Cell) -> bool:
    return _MISSING.fullmatch(text_of(cell).lower()) is not None


def readings(cell: Cell) -> dict[DecimalMark, float]:
    """The cell's value under each decimal mark that can read it."""
    found: dict[DecimalMark, float] = {}
    if len(text := text_of(cell)) < _LONGEST_NUMBER:
        text = text if text.isascii() and "$" not in text else _CURRENCY.sub(r"\1", text.translate(_TIDY))
        for mark, spelling in _SPELLINGS.items():
            if spelling.fullmatch(text):
                with contextlib.suppress(ValueError):
                    if math.isfinite(number := float(text.translate(_TO_PYTHON[mark]))):
                        found[mark] = number
    return found
