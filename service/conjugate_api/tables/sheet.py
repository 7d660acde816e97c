"""Finds the named columns in a file, and reads their numbers."""

import unicodedata
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from conjugate_api import limits
from conjugate_api.errors import Refusal
from conjugate_api.numerics.elementwise import Array, Flags, Indices
from conjugate_api.tables.cells import Cell, has_decimal_commas, read_numbers, readings, text_of
from conjugate_api.tables.sources import Source, sources
from conjugate_api.tables.totals import find_totals

TITLE_ROWS = 100  # how far down a header is sought
MOST_COLUMNS = 20_000  # just over Excel's 16,384
GROUP = "group_by"


class Wanted(NamedTuple):
    header: str
    whole: bool
    booleans: bool


@dataclass
class Sheet:
    """Every row under the header that is not blank. Columns are held by field name."""

    headers: dict[str, str]
    cells: dict[str, list[Cell]]
    numbers: dict[str, Array]
    labels: list[str] | None
    lines: Indices
    empty: dict[str, Flags]
    totals: Flags
    note: str

    @property
    def _left_out(self) -> Flags:
        return reduce(np.logical_or, self.empty.values(), self.totals)

    @property
    def usable(self) -> Indices:
        return np.flatnonzero(~self._left_out)

    def skipped(self, most: int) -> list[tuple[int, str]]:
        def reason(row: int) -> str:
            missing = [self.headers[name] for name, mask in self.empty.items() if mask[row]]
            return "It is a totals row." if self.totals[row] else f"It has no value for {' or '.join(missing)}."

        return [(int(self.lines[row]), reason(row)) for row in np.flatnonzero(self._left_out)[:most].tolist()]

    def quote(self, name: str, row: int) -> str:
        return (
            f"has '{text_of(self.cells[name][row])[:60]}' on line {self.lines[row]}, in the column {self.headers[name]}"
        )

    def doubt(self, name: str, row: int) -> str | None:
        """Why a cell could not be read, if it could not."""
        if not np.isnan(self.numbers[name][row]):
            return None
        if len(values := sorted(set(readings(text_of(self.cells[name][row])).values()))) > 1:
            return f"it is ambiguous, and could be {values[0]:g} or {values[1]:g}. Set `decimal` to comma or point"
        return "it is not a number. Correct it, or empty the cell to leave the row out"


def read_sheet(
    content: bytes, wanted: Mapping[str, Wanted], group_by: str | None, sheet: str | None, decimal: str | None
) -> Sheet:
    headers = {name: column.header for name, column in wanted.items()} | ({GROUP: group_by} if group_by else {})
    source, width, places = _find_header(sources(content, sheet), headers)
    columns, lines, last_rows = _read_cells(source, width, sorted({0, *places.values()}))
    cells = {name: columns[place] for name, place in places.items()}
    european = source.delimiter == ";" or has_decimal_commas(cells[name] for name in wanted)
    numbers, empty, labels = {}, {}, None
    for name, column in wanted.items():
        trust_points = not european and (source.delimiter == "," or not column.whole)
        numbers[name], empty[name] = read_numbers(cells[name], decimal, trust_points, column.booleans)
    if group_by:
        tidy = {cell: unicodedata.normalize("NFC", text_of(cell)) for cell in set(cells[GROUP])}
        labels = list(map(tidy.__getitem__, cells[GROUP]))
        empty[GROUP] = ~np.fromiter(map(bool, labels), bool, len(labels))
    numeric = {places[name] for name in wanted}
    others = [[text_of(cell) for place, cell in enumerate(row) if place not in numeric] for row in last_rows]
    totals = find_totals(
        [column for place, column in columns.items() if place not in numeric], np.array(list(numbers.values())), others
    )
    return Sheet(headers, cells, numbers, labels, lines, empty, totals, source.note)


def _key(cell: Cell) -> str:
    return " ".join(unicodedata.normalize("NFKC", text_of(cell)).casefold().split())


def _find_header(candidates: Iterator[Source], headers: dict[str, str]) -> tuple[Source, int, dict[str, int]]:
    """The source, just below the first row with every wanted header; that row's width; and the headers' places."""
    keys = {name: _key(header) for name, header in headers.items()}
    nearest: tuple[tuple[int, int], list[Cell]] = (0, 0), []
    unreadable = None
    for source in candidates:
        try:
            for _, row in islice(source.rows, TITLE_ROWS):
                found = [_key(cell) for cell in row[:MOST_COLUMNS]]
                score = sum(key in found for key in keys.values()), sum(map(bool, found))
                if score[0] == len(keys):
                    for name, key in keys.items():
                        if found.count(key) > 1:
                            raise Refusal(f"names a header that stands twice: {_listed(row)}", *_pointer(name))
                    return source, len(row), {name: found.index(key) for name, key in keys.items()}
                if score > nearest[0]:
                    nearest = score, row
        except Refusal as refusal:
            if refusal.path != ("file",):
                raise
            unreadable = refusal  # under the wrong delimiter, quotes evaluate broken
    if unreadable and nearest[0] < (0, 2):
        raise unreadable
    seen = set(map(_key, nearest[1][:MOST_COLUMNS]))
    name = next(name for name, key in keys.items() if key not in seen)
    lacking = f"names the column '{headers[name]}', which the file lacks"
    raise Refusal(f"{lacking}. The headers found are: {_listed(nearest[1])}", *_pointer(name))


def _listed(row: list[Cell]) -> str:
    return ", ".join(filter(None, (text_of(cell)[:60] for cell in row[:50]))) or "none"


def _pointer(name: str) -> list[str]:
    return [GROUP] if name == GROUP else ["columns", name]


def _read_cells(
    source: Source, width: int, places: list[int]
) -> tuple[dict[int, list[Cell]], Indices, list[list[Cell]]]:
    """The cells at these places, each row's line, and the last two rows whole."""
    pick = itemgetter(*places) if len(places) > 1 else itemgetter(slice(1))
    cells: list[Cell] = []
    before: list[Cell] = []
    lines, last = array("q"), before
    for line, row in source.rows:
        if not row or (type(row[0]) is str and not row[0].strip() and not any(map(text_of, row))):
            continue
        if len(row) != width:
            if any(map(text_of, row[width:])):
                quoted = source.delimiter.join(map(str, row))[:80]
                raise Refusal(
                    f"has {len(row)} cells on line {line}, under {width} headers: '{quoted}'. "
                    "Quote any cell that holds the delimiter, such as a number with a decimal comma",
                    "file",
                )
            row += [""] * (width - len(row))
        cells += pick(row)
        lines.append(line)
        before, last = last, row
        if len(lines) > limits.ROWS:
            raise Refusal(f"has over the limit of {limits.ROWS:,} rows", "file")
    return {place: cells[i :: len(places)] for i, place in enumerate(places)}, np.array(lines), [before, last]
