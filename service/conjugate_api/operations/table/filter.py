"""A table's rows that obey the same rules as a JSON request."""

from collections import Counter
from functools import partial
from typing import cast

import numpy as np

from conjugate_api.errors import Refusal, require
from conjugate_api.numerics.elementwise import Array, Indices
from conjugate_api.operations.batch.row_filter import RowFilter
from conjugate_api.operations.table.read import field_of
from conjugate_api.schemas.columns import take
from conjugate_api.schemas.listed import FileData
from conjugate_api.schemas.numbers import BINARY, Domain
from conjugate_api.schemas.tabular import TabularData
from conjugate_api.tables.cells import key_of
from conjugate_api.tables.numbers import doubt_about, why_unread
from conjugate_api.tables.sheet import Sheet

# One bad value that recurs in a larger share of the rows is a code. A column of two outcomes has little room for slips.
STRAY_SHARE = 0.05
STRAY_OUTCOME_SHARE = 0.01


class FileFilter(RowFilter):
    """Refuses or skips a file's bad rows, and quotes the cell at fault."""

    def __init__(self, sheet: Sheet, data: FileData, *, skip: bool) -> None:
        super().__init__(skip, self._locate)
        self.sheet, self.data = sheet, data
        domains = data.domains(fractional=bool(data.sent().get("fractional")))
        self.domains = {name: domains[field_of(name)] for name in sheet.columns}

    def readable_rows(self) -> Indices:
        """Those whose every cell obeys its own field's rule."""
        rows = np.flatnonzero(~self.sheet.left_out)
        if self.skip:
            for name in self.sheet.columns:
                self._refuse_other_coding(name, rows)
        for name in self.sheet.columns:
            rows, _ = self.run(rows, partial(self._check_column, name))
        return rows

    def consistent_rows(self, rows: Indices) -> Indices:
        """Those whose cells also fit each other."""
        try:
            return self.run(rows, lambda some: check_together(take(self.data, some)))[0]
        except Refusal as refusal:  # a fault that is in no row is in the constants
            raise refusal if refusal.path == ("file",) else refusal.under("constants") from None

    def _numbers(self, name: str) -> Array:
        """As the data hold them, where counts are rounded."""
        return cast(Array, getattr(self.data, name, self.sheet.columns[name].numbers))

    def _check_column(self, name: str, rows: Indices) -> None:
        require(self.domains[name].holds(self._numbers(name)[rows]), self.domains[name].complaint, name)

    def _refuse_other_coding(self, name: str, rows: Indices) -> None:
        """Skipping is for stray rows. To skip every cell of one kind would bias the rest."""
        domain, cells, column = self.domains[name], self.sheet.columns[name].cells, self._numbers(name)
        numbers = column[rows]
        sound = np.asarray(domain.holds(numbers))
        bad = rows[~sound].tolist()
        if not bad:
            return
        firsts = {cells[row]: row for row in reversed(bad)}
        if doubtful := [row for cell, row in firsts.items() if np.isnan(column[row]) and doubt_about(cell)]:
            raise self._locate(Refusal(domain.complaint, name), min(doubtful))
        fractions = (numbers % 1 > 0) & domain.whole
        kinds = ["fraction" if part else key_of(cells[row]) for row, part in zip(bad, fractions[~sound], strict=True)]
        kind, recurrences = Counter(kinds).most_common(1)[0]
        if _is_coding(domain, recurrences, len(bad), rows.size) or (domain is BINARY and len({*numbers[sound]}) < 2):
            refusal = self._locate(Refusal(domain.complaint, name), bad[kinds.index(kind)])
            reason = "`on_error` skips stray rows, but this column seems to be coded another way"
            raise Refusal(f"{refusal.detail}. {reason}: `codes` can give a cell's text a value, or null", "file")

    def _locate(self, refusal: Refusal, row: int) -> Refusal:
        field = str(refusal.path[0])
        name = field if field in self.sheet.columns else next(iter(self.sheet.columns))
        column, cause = self.sheet.columns[name], f"{field_of(field)} {refusal.detail}"
        cell, unread = column.cells[row], np.isnan(column.numbers[row])
        if unread and (doubt := doubt_about(cell)):
            cause = doubt
        elif self.domains[name] is BINARY and refusal.detail == self.domains[name].complaint:
            example = f'{{"{name}": {{"{key_of(cell)[:60]}": 1, …}}}}'
            cause += f". Say which values mean 1 and which 0 in `codes`, such as {example}"
        elif unread:
            cause = why_unread(cell)
        elif "`fractional`" in cause:
            cause += " in `constants`"
        return Refusal(f"{self.sheet.quote(column.header, cell, row)}: {cause}", "file")


def check_together(data: FileData) -> None:
    if isinstance(data, TabularData) and not data.is_raw:
        data.check_summary()
    else:
        data.check_values()


def _is_coding(domain: Domain, recurrences: int, bad: int, rows: int) -> bool:
    if domain is BINARY:
        return recurrences > max(1, STRAY_OUTCOME_SHARE * rows)
    return recurrences > max(2, STRAY_SHARE * rows) or bad > max(2, rows / 2)
