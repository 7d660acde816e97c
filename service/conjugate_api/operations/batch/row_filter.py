"""Sorting bad rows from good ones, so that none is ever dropped in silence."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from conjugate_api.errors import Refusal
from conjugate_api.numerics.elementwise import Indices, Mask

T = TypeVar("T")
LocateError = Callable[[Refusal, int], Refusal]  # restates a column's fault for one row, in the caller's terms


class RowFilter:
    def __init__(self, skip: bool, locate_error: LocateError) -> None:
        self.skip, self.locate_error = skip, locate_error
        self.faults: list[tuple[Indices, Refusal]] = []

    def run(
        self, rows: Indices, work: Callable[[Indices], T], excused: Callable[[Refusal, Indices], Mask] | None = None
    ) -> tuple[Indices, T]:
        """Work on the rows, leaving out those that it refuses. Each pass removes every breach of one rule.

        Rows that are `excused` from a refusal are left out too, but count as no fault: the caller reports them.
        """
        while True:
            try:
                return rows, work(rows)
            except Refusal as refusal:
                if refusal.rows is None:
                    raise
                bad = np.broadcast_to(refusal.rows, rows.shape)
                if excused and (blameless := bad & excused(refusal, rows)).any():
                    rows = rows[~blameless]
                    continue
                if not self.skip:
                    raise self.locate_error(refusal, int(rows[bad][0])) from None
                self.faults.append((rows[bad], refusal.with_traceback(None)))
                rows = rows[~bad]

    @property
    def count(self) -> int:
        return sum(rows.size for rows, _ in self.faults)

    @property
    def skipped(self) -> Indices:
        return np.sort(np.concatenate([np.empty(0, np.intp), *(rows for rows, _ in self.faults)]))

    def first(self, most: int) -> list[tuple[int, Refusal]]:
        found = sorted(
            ((row, refusal) for rows, refusal in self.faults for row in rows[:most].tolist()),
            key=lambda fault: fault[0],
        )
        return [(row, self.locate_error(refusal, row)) for row, refusal in found[:most]]
