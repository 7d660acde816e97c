"""Rows that add up other rows, and would count the data twice."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from conjugate_api.numerics.elementwise import Real
from conjugate_api.tables.cells import text_of

_WORDS = r"(?:grand |sub-?)?(?:totals?|totale|totaal|totaux|sum|summe|suma|somme|gesamt|gesamtergebnis)"
_PLAINLY = re.compile(rf"{_WORDS} ?:?", re.IGNORECASE)
_PERHAPS = re.compile(rf"\b(?:{_WORDS}|all|overall)\b", re.IGNORECASE)


def find_totals(labels: Sequence[list[Any]], numbers: Real, last_rows: Sequence[Sequence[str]]) -> Real:
    """A mask. A group may really be called Total, so only the last row is taken at its word: others must add up.

    `numbers` has a row for each wanted column, and `last_rows` holds the other cells of the last two rows.
    """
    count = numbers.shape[1]
    totals, candidates = np.zeros(count, bool), set[int]()
    for column in labels:
        if suspects := {cell for cell in set(column) if type(cell) is str and _PERHAPS.search(cell)}:
            candidates.update(row for row, cell in enumerate(column) if cell in suspects)
    if count > 1:
        before, last = last_rows
        unlabelled = count > 2 and any(before) and not any(last)
        if unlabelled or any(_PERHAPS.search(cell) for cell in last):
            candidates.add(count - 1)
    if not candidates:
        return totals
    running = np.nan_to_num(numbers).T.cumsum(axis=0)
    left_out, at_last_total, start = np.zeros(len(numbers)), np.zeros(len(numbers)), 0
    final = np.flatnonzero(~np.isnan(numbers).all(axis=0)).max(initial=0)
    for row in sorted(candidates - {0})[-20_000:]:
        own, above = numbers[:, row], running[row - 1] - left_out
        texts = [text_of(column[row]) for column in labels] + list(last_rows[-1] if row == count - 1 else ())
        sums = [above] * (row > 1) + [above - at_last_total] * (start > 0 and row > start)
        adds_up = any(((abs(own - total) <= 1e-3 * abs(total)) | np.isnan(own)).all() for total in sums)
        repeated = any(column[row] == column[row - 1] and _PERHAPS.search(text_of(column[row])) for column in labels)
        if not repeated and (adds_up or (row >= final and any(map(_PLAINLY.fullmatch, texts)))):
            totals[row], left_out, at_last_total, start = True, left_out + np.nan_to_num(own), above, row + 1
    return totals
