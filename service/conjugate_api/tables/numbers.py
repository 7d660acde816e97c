"""A column of cells as numbers. What could mean two things is never guessed."""

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from conjugate_api.numerics.elementwise import Array, Flags
from conjugate_api.tables.bounds import OPEN, End, end_of
from conjugate_api.tables.cells import UNCALCULATED, Cell, DecimalMark, Merged, is_missing, key_of, readings, text_of

_PLAIN = b"0123456789.eE+- "
_EMPTY = -math.inf  # marks a missing value while a column is read; no cell reads as an infinity
_OTHER: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
_SAMPLE = 1000  # cells of each column that show the file's decimal mark


@dataclass(frozen=True)
class Wanted:
    """A column to read, and what its field allows."""

    header: str
    counts: bool = False
    fractional: bool = False  # whether its counts may be fractions
    additive: bool = True  # whether a totals row holds its sum
    words: Mapping[str, float] = field(default_factory=dict)  # by key, for a column of two outcomes
    initials: tuple[str, ...] = ()  # pairs of letters for 1 and 0, which count only where a column shows both
    codes: Mapping[str, float | None] = field(default_factory=dict)  # the caller's own, by key; None is missing
    end: End | None = None  # For one end of an interval, an empty cell is an open end.

    def knows(self, cell: Cell) -> bool:
        """Whether the cell could be one of this column's values."""
        if self.end and any(readings(end_of(cell, end)) for end in OPEN):
            return True
        key = key_of(cell)
        is_initial = len(key) == 1 and key in "".join(self.initials)
        return key in self.codes or key in self.words or is_initial or bool(readings(cell))


class Notation(NamedTuple):
    """What the whole file says about its decimal mark."""

    stated: DecimalMark | None
    delimiter: str
    shown: Set[DecimalMark]

    @classmethod
    def of(cls, columns: Iterable[list[Cell]], delimiter: str, stated: DecimalMark | None) -> "Notation":
        sample = {cell for cells in columns for cell in cells[:_SAMPLE] if isinstance(cell, str)}
        return cls(stated, delimiter, _marks_shown(map(readings, sample)))

    @property
    def european(self) -> bool:
        return self.delimiter == ";" or "," in self.shown

    def trusts_points(self, wanted: Wanted) -> bool:
        """Whether 1.234 is a decimal, with nothing else to go by."""
        if self.stated:
            return self.stated == "."
        return not self.european and (self.delimiter == "," or not wanted.counts or wanted.fractional)


def read_numbers(cells: list[Cell], wanted: Wanted, notation: Notation) -> tuple[Array, Flags]:
    """The numbers, with NaN for a cell that is not clearly one, and a mask of the missing values."""
    if not wanted.codes and (numbers := _plain_numbers(cells, notation.trusts_points(wanted))) is not None:
        return numbers, np.zeros(len(cells), bool)
    distinct = set(cells)
    options = {cell: found for cell in distinct if isinstance(cell, str) and (found := readings(cell))}
    marks = {each: notation.stated or _decimal_mark(each, options, wanted, notation) for each in _OTHER}
    words = dict(wanted.words)
    if wanted.initials:
        keys = set(map(key_of, distinct))
        words |= next(({one: 1.0, zero: 0.0} for one, zero in map(tuple, wanted.initials) if {one, zero} <= keys), {})
    coded_numbers = {found["."]: code for key, code in wanted.codes.items() if "." in (found := readings(key))}

    def number_in(cell: Cell) -> float:
        if isinstance(cell, float):
            return cell
        if isinstance(cell, str) and (found := options.get(cell)):
            if not notation.stated and len(set(found.values())) == 1:
                return next(iter(found.values()))
            mark = marks["," if "," in cell else "."]
            return found.get(mark, math.nan) if mark else math.nan
        # A number merged over several rows was counted in the first of them.
        if is_missing(cell) or (isinstance(cell, Merged) and readings(cell)):
            return _EMPTY
        return words.get(key_of(cell), math.nan)

    def decoded(cell: Cell) -> float:
        number = number_in(cell)
        code = wanted.codes.get(key_of(cell), coded_numbers.get(number, number))
        return _EMPTY if code is None else code

    known = dict(zip(distinct, map(decoded if wanted.codes else number_in, distinct), strict=True))
    numbers = np.fromiter(map(known.__getitem__, cells), float, len(cells))
    empty = numbers == _EMPTY
    return np.where(empty, np.nan, numbers), empty


def _marks_shown(cells: Iterable[Mapping[DecimalMark, float]]) -> set[DecimalMark]:
    """The decimal marks of the cells that can be read in only one way."""
    return {mark for found in cells if len(found) == 1 for mark in found}


def _decimal_mark(
    separator: DecimalMark, options: Mapping[str, Mapping[DecimalMark, float]], wanted: Wanted, notation: Notation
) -> DecimalMark | None:
    """The decimal mark for cells whose only separator is this one, such as 1,234. None if nothing settles it."""
    other, shown = _OTHER[separator], _marks_shown(options.values())
    if separator not in shown:
        # 1,234.5 proves that the column groups its digits. A stray 2.5 does not.
        if any(separator in cell and list(found) == [other] for cell, found in options.items()):
            return other
        may_group = wanted.counts and separator not in notation.shown
        if may_group and _groups_counts(separator, options.keys(), wanted, notation):
            return other
    shown = shown or set(notation.shown)
    settled = shown == {separator} or (not shown and separator == "." and notation.trusts_points(wanted))
    return separator if settled else None


def _groups_counts(separator: DecimalMark, cells: Set[str], wanted: Wanted, notation: Notation) -> bool:
    """Whether the separator groups thousands in a column of counts, which seldom has three decimals."""
    if notation.delimiter == "," and (separator == "," or not notation.european):
        return separator == ","
    if all(text_of(cell).endswith(separator + "000") for cell in cells):
        return _OTHER[separator] in notation.shown
    if separator == ",":
        return not (wanted.fractional and notation.european)
    if wanted.fractional:
        return "," in notation.shown
    return notation.european or any(separator not in cell for cell in cells)


def _plain_numbers(cells: list[Cell], trust_points: bool) -> Array | None:
    """The usual column, in bulk."""
    kinds = set(map(type, cells))
    if kinds == {str}:
        joined = " ".join(cast(list[str], cells))
        if joined.encode().translate(None, _PLAIN) or ("." in joined and not trust_points):
            return None
    elif not kinds <= {float}:
        return None
    try:
        return np.fromiter(map(float, cast(list[str | float], cells)), float, len(cells))
    except ValueError:
        return None


def doubt_about(cell: Cell) -> str | None:
    """Why an unread cell may well hold a sound value, which must not be skipped."""
    if cell == UNCALCULATED:
        return "it is a formula that was never calculated. Open the workbook in a spreadsheet, and save it again"
    if len(values := sorted(set(readings(cell).values()))) > 1:
        return f"it is ambiguous, and could be {values[0]:g} or {values[1]:g}. Set `decimal` to comma or point"
    return None


def why_unread(cell: Cell) -> str:
    text = text_of(cell)
    if readings(text):
        return "it does not fit the decimal mark that `decimal` states"
    if text.endswith("%") and readings(text[:-1]):
        return "it is a percentage. Name the columns that it was worked out from, or format it as a plain number"
    if text.endswith("+") and readings(text[:-1]):
        return "it is a lower bound. For a censored time, drop the + and give the status a column, as `observed`"
    if text.startswith(("<", ">", "≤", "≥")):
        return (
            "it is a bound, not a value. Export the exact numbers, or send the file to lognormal-censored or weibull, "
            "and name this column as both `lower` and `upper`"
        )
    return "it is not a number. Correct it, empty the cell to leave the row out, or give it a value in `codes`"
