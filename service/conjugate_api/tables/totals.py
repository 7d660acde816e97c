"""Rows that sum up other rows, and would count the data twice.

A campaign may really be called Total, so the less plainly a row is labelled, the more its numbers must prove.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from conjugate_api.numerics.elementwise import Array, Flags, Indices
from conjugate_api.tables.cells import Cell, key_of

_TOTAL = (
    r"(?:totals?|totale|totali|totaal|totaux|totalt|total g[eé]n[eé]ral|total geral|eindtotaal|sum|summe|summa"
    r"|suma|somme|gesamt|insgesamt|gesamtergebnis|gesamtsumme|razem|toplam|итого|всего|合計|合计|総計|总计|합계)"
)
_AVERAGE = r"(?:mean|average|avg\.?|mittelwert|moyenne)"
_STATISTIC = r"(?:median|min|max|minimum|maximum|count|n|sd|se|std|st\.? ?dev\.?|std\.? ?dev\.?|standard deviation)"
# Each word for a total or an average holds one of these. Searching for them is far quicker.
_STEMS = (
    *("tota", "sum", "somme", "gesamt", "razem", "toplam", "all", "mean", "av", "mittelwert", "moyenne"),
    *("итого", "всего", "計", "计", "합계"),
)
_LONGEST_LABEL = 120  # longer text is no total's label, and would only slow the match
_BLANKS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
_MOST_CANDIDATES = 20_000  # each is tested in a Python loop
_MOST_FOOTER_ROWS = 20
_TOLERANCE = 1e-3  # exports round each row by itself
_COINCIDENCE = 50  # two rows add up to a third by chance about once in the product of its numbers


class Label(IntEnum):
    """How plainly a row is called a total."""

    NONE = 0
    HINT = 1  # "All sites", "Total Fitness", or a gap where other rows have a label
    NAMED = 2  # "North total", or no label at all
    PLAIN = 3  # "Total"
    CERTAIN = 4  # "Total: Search", "Grand total"


_LABELS = {
    Label.CERTAIN: re.compile(rf"{_TOTAL} ?: ?[^\d ].*|(?:grand |sub[- ]?|sous-|zwischen){_TOTAL}(?: ?:.*)?"),
    Label.PLAIN: re.compile(rf"(?:(?:report|account|overall) )?{_TOTAL}(?: ?:| \(.*\)| [-\N{{EN DASH}}] all\b.*)?"),
    Label.NAMED: re.compile(rf".*\b(?:sub-?)?{_TOTAL} ?:?|all|overall|\(all\)|(?:sub-?total|total (?:for|of))\b.*"),
    Label.HINT: re.compile(rf".*\b(?:{_TOTAL}|all|overall)\b.*"),
}
_FOOTER = re.compile(rf"(?:({_AVERAGE})|{_STATISTIC}) ?:?")


def _label(cell: Cell) -> Label:
    if not isinstance(cell, str) or len(cell) > _LONGEST_LABEL:
        return Label.NONE
    key = key_of(cell).strip("*= ")
    return next((label for label, pattern in _LABELS.items() if pattern.fullmatch(key)), Label.NONE)


def names_a_total(cell: Cell) -> bool:
    return _label(cell) >= Label.PLAIN


class LabelScan:
    """The words and blanks that may mark a totals row. It sees a few rows at a time, and keeps no column."""

    def __init__(self, number_places: Set[int]) -> None:
        self._number_places = number_places
        self.rows_by_text: defaultdict[tuple[int, str], array[int]] = defaultdict(lambda: array("q"))  # with its column
        self.blanks = array("i")  # in each row, outside the columns of numbers
        self.label_columns = 0
        self.last_rows: list[Sequence[Cell]] = []

    def gather(self, columns: Sequence[Sequence[Cell]]) -> None:
        start, blanks = len(self.blanks), np.zeros(len(columns[0]), np.intc)
        self.label_columns = len(columns) - len(self._number_places)
        for place, column in enumerate(columns):
            cells = column if place in self._number_places else set(column)
            if place not in self._number_places and any(blank in cells for blank in _BLANKS):
                blanks += np.fromiter(map(_BLANKS.__contains__, column), bool, len(column))
            if _has_stem(cells) and (texts := {cell for cell in set(cells) if _has_stem([cell]) and _label(cell)}):
                for row, cell in enumerate(column, start):
                    if cell in texts:
                        self.rows_by_text[place, str(cell)].append(row)
        self.blanks.frombytes(blanks.tobytes())
        last = zip(*(column[-_MOST_FOOTER_ROWS:] for column in columns), strict=True)
        self.last_rows = [*self.last_rows, *last][-_MOST_FOOTER_ROWS:]


def _has_stem(cells: Collection[Cell]) -> bool:
    try:
        text = "\n".join(cells)  # type: ignore[arg-type]
    except TypeError:  # a workbook's numbers
        text = "\n".join(cell for cell in cells if isinstance(cell, str))
    return bool(text.encode().translate(None, b"0123456789.\n")) and any(map(text.lower().__contains__, _STEMS))


class Totals(NamedTuple):
    rows: Flags
    doubtful: Indices  # rows that are kept as data, though they look like totals


def find_totals(scan: LabelScan, numbers: Array) -> Totals:
    """`numbers` has a row for each column that a total would add up."""
    count = numbers.shape[1]
    labels, unlabelled = _row_labels(scan, count)
    totals = labels == Label.CERTAIN
    values = np.nan_to_num(numbers.T)
    totals[_footer(scan, labels, np.asarray(np.isnan(numbers).all(axis=0))) :] = True
    # A total that heads its table may include rows that the report does not list.
    if count > 2 and labels[0] == Label.PLAIN and (values[0] >= values[labels < Label.NAMED].sum(axis=0)).all():
        totals[0] = True
    added = np.zeros(count, bool)
    added[list(_rows_that_add_up(numbers.T, labels, totals))] = True
    for (_, text), rows in scan.rows_by_text.items():
        if _label(text) == Label.HINT and 1 < len(rows) < count and not added[rows].all():
            added[rows] = False  # a group with such a name, of which one row adds up by chance
    inner = np.flatnonzero(added[1:-1] & unlabelled[1:-1] & (labels[1:-1] == Label.HINT)) + 1
    if inner.size == added.sum() == 1 and not totals[inner[0] + 1 :].all():
        added[inner] = False  # a table with subtotals has more than one
    totals |= added
    return Totals(totals, _doubtful(values, labels, totals))


def _row_labels(scan: LabelScan, count: int) -> tuple[Indices, Flags]:
    """Each row's plainest label, and whether it lacks a label that its neighbours have."""
    blanks = np.array(scan.blanks)
    around = np.pad(blanks, 2, "edge")
    unlabelled = blanks > np.minimum.reduce([around[:-4], around[1:-3], around[3:-1], around[4:]])
    labels = unlabelled * np.where(blanks == scan.label_columns, Label.NAMED, Label.HINT)
    for (_, text), rows in scan.rows_by_text.items():
        if len(rows) < count:  # a word that every row has tells none of them apart
            labels[rows] = np.maximum(labels[rows], _label(text))
    return labels, unlabelled


def _footer(scan: LabelScan, labels: Indices, without_numbers: Flags) -> int:
    """Where the closing run of totals and statistics starts. These are taken at their word, since they may be stale."""
    count = start = labels.size
    for row in range(count - 1, 0, -1):
        cells = scan.last_rows[row - count] if count - row <= len(scan.last_rows) else ()
        statistic = _FOOTER.fullmatch(next(filter(None, map(key_of, cells)), ""))
        if labels[row] >= Label.PLAIN or (statistic and statistic[1]):
            start = row
        elif not (statistic or without_numbers[row]):
            return start
    return start


def _rows_that_add_up(numbers: Array, labels: Indices, known: Flags) -> Iterator[int]:
    """Candidates that equal the sum of all other rows, of all above, or of the block just above or below."""
    candidates = np.flatnonzero((labels > Label.NONE) & ~known)
    if not candidates.size:
        return
    candidates = np.union1d(candidates[:1], candidates[-_MOST_CANDIDATES:])
    values = np.nan_to_num(numbers) * ~known[:, None]
    # The last column counts the rows that are not all 0.
    values = np.column_stack([values, values.any(axis=1)])
    running = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    everything = values[labels < Label.NAMED].sum(axis=0)
    boundaries = np.append(np.flatnonzero(known | (labels >= Label.NAMED)), len(labels))
    left_out, block_start = np.zeros(values.shape[1]), 0
    for row in candidates.tolist():
        own, named, after = numbers[row], labels[row] >= Label.NAMED, boundaries.searchsorted(row, "right")
        sums = [running[row] - left_out, running[row] - running[block_start]]
        if named or row == 0:
            sums += [running[boundaries[after]] - running[row + 1], everything - values[row] * (not named)]
            sums += [running[-1] - running[row + 1]]
        if not np.isnan(own).all() and any(_adds_up(own, total, named, block_start > 0) for total in sums):
            left_out, block_start = left_out + values[row], row + 1
            yield row


def _adds_up(own: Array, total: Array, named: bool, among_subtotals: bool) -> bool:
    sums, terms = total[:-1], total[-1]
    if not ((abs(own - sums) <= _TOLERANCE * abs(sums)) | np.isnan(own)).all():
        return False
    unlikely = np.nanprod(1 + abs(own)) >= _COINCIDENCE
    if named:
        return bool(terms >= 2 or among_subtotals or unlikely)
    return bool(terms >= 3 or (terms >= 2 and unlikely) or (terms >= 1 and among_subtotals and unlikely))


def _doubtful(values: Array, labels: Indices, totals: Flags) -> Indices:
    """Rows called Total that do not add up, and a first or last row that is as large as all the others together."""
    doubtful, kept = (labels == Label.PLAIN) & ~totals, np.flatnonzero(~totals)
    if kept.size > 3:
        everything = values.sum(axis=0) - values[totals].sum(axis=0)
        for row in kept[[0, -1]]:
            own, others = values[row], everything - values[row]
            matches = own >= 0.9 * others if labels[row] else abs(own - others) <= _TOLERANCE * abs(others)
            doubtful[row] |= matches.all() and np.prod(1 + abs(own)) >= _COINCIDENCE
    return np.flatnonzero(doubtful)
