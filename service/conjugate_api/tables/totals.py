"""Rows that sum up other rows, and would count the data twice."""

import re
from collections.abc import Sequence

import numpy as np

from conjugate_api.numerics.elementwise import Array, Flags
from conjugate_api.tables.cells import Cell, text_of

_WORDS = r"(?:grand |sub-?)?(?:totals?|totale|totaal|totaux|sum|summe|suma|somme|gesamt|gesamtergebnis|mean|average)"
_PLAINLY = re.compile(rf"{_WORDS} ?:?", re.IGNORECASE)
_PERHAPS = re.compile(rf"\b(?:{_WORDS}|all|overall)\b", re.IGNORECASE)
MOST_SUSPECTS = 20_000  # each is tested in a Python loop


def find_totals(labels: Sequence[list[Cell]], numbers: Array, last_rows: Sequence[Sequence[str]]) -> Flags:
    """A mask. A group may really be called Total, so only a footer is taken at its word: other rows must add up.

    `numbers` has a row for each wanted column, and `last_rows` holds the other cells of the last two rows.
    """
    totals, suspects = np.zeros(numbers.shape[1], bool), _suspects(labels, numbers.shape[1], last_rows)
    if not suspects:
        return totals
    footer = int(np.flatnonzero(~np.isnan(numbers).all(axis=0)).max(initial=0))
    while footer > 0 and any(map(_PLAINLY.fullmatch, suspects.get(footer, ()))):
        totals[footer], footer = True, footer - 1

    running = np.nan_to_num(numbers * ~totals).T.cumsum(axis=0)
    left_out = at_last_total = np.zeros(len(numbers))
    for row in sorted(suspects)[-MOST_SUSPECTS:]:
        own, above = numbers[:, row], running[max(row - 1, 0)] - left_out
        if row == 0:  # a total may also head its table
            sums = [running[-1] - running[0]] * (len(running) > 2)
        else:
            sums = [above] * (row > 1) + [above - at_last_total] * bool(left_out.any())
        adds_up = any(((abs(own - total) <= 1e-3 * abs(total)) | np.isnan(own)).all() for total in sums)
        in_a_group = suspects.get(row - 1) == suspects[row] and not totals[row - 1]
        if adds_up and not in_a_group and not totals[row]:
            totals[row], left_out, at_last_total = True, left_out + np.nan_to_num(own), above * (row > 0)
    return totals


def _suspects(labels: Sequence[list[Cell]], count: int, last_rows: Sequence[Sequence[str]]) -> dict[int, list[str]]:
    """The rows that read like totals, or that end the table with no label, each with its text."""
    found: dict[int, list[str]] = {}
    for column in labels:
        if words := {cell for cell in set(column) if type(cell) is str and _PERHAPS.search(cell)}:
            found |= {row: [text_of(cell)] for row, cell in enumerate(column) if cell in words}
    before, last = last_rows
    if any(map(_PERHAPS.search, last)) or (count > 2 and any(before) and not any(last)):
        found[count - 1] = list(last)
    return found
