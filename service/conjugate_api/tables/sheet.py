"""A file's table: the named columns, as numbers and labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from conjugate_api.errors import Path, Refusal, listed, require
from conjugate_api.numerics.elementwise import Array, Flags, Indices
from conjugate_api.tables.body import Body
from conjugate_api.tables.cells import UNCALCULATED, Cell, text_of
from conjugate_api.tables.file import File
from conjugate_api.tables.header import find_header
from conjugate_api.tables.labels import Labels
from conjugate_api.tables.numbers import Notation, Wanted, doubt_about, read_numbers
from conjugate_api.tables.source import Source
from conjugate_api.tables.totals import find_totals


class Column(NamedTuple):
    header: str
    cells: list[Cell]
    numbers: Array  # NaN where a cell is missing or unread
    missing: Flags


@dataclass
class Sheet:
    """Every row of the table but blank ones and notes."""

    columns: dict[str, Column]  # by field
    labels: dict[str, Labels]  # by header
    lines: Indices
    totals: Flags
    notes: list[int]  # their lines
    encoding: str | None
    warnings: dict[str, str]  # by code

    @property
    def _missing(self) -> dict[str, Flags]:
        unlabelled = {header: labels.rows_named("") for header, labels in self.labels.items()}
        return {column.header: column.missing for column in self.columns.values()} | unlabelled

    @property
    def left_out(self) -> Flags:
        return reduce(np.logical_or, self._missing.values(), self.totals)

    def skipped(self, most: int) -> list[tuple[int, str]]:
        """The first lines that are left out, with the reasons."""
        missing = self._missing

        def reason(row: int) -> str:
            headers = " or ".join(header for header, rows in missing.items() if rows[row])
            return "It is a totals row." if self.totals[row] else f"It has no value for {headers}."

        rows = [(int(self.lines[row]), reason(row)) for row in np.flatnonzero(self.left_out)[:most].tolist()]
        return sorted(rows + [(line, "It holds no values, only text.") for line in self.notes[:most]])[:most]

    def quote(self, header: str, cell: Cell, row: int) -> str:
        return f"has '{text_of(cell)[:60]}' on line {self.lines[row]}, in the column {header}"


def read_sheet(file: File, wanted: Mapping[str, Wanted], group_by: Sequence[str]) -> Sheet:
    headers: dict[Path, str] = {("columns", name): column.header for name, column in wanted.items()}
    label_paths: list[Path] = [("group_by", n) if len(group_by) > 1 else ("group_by",) for n in range(len(group_by))]
    header = find_header(file.sources, headers | dict(zip(label_paths, group_by, strict=True)))
    source, places = header.source, {name: header.places["columns", name] for name in wanted}
    body = Body(header, {places[name]: column for name, column in wanted.items()})
    require(len(body.lines) > 0, "has no usable rows under its headers", "file")

    cells = {name: body.columns[place] for name, place in places.items()}
    notation = Notation.of(cells.values(), source.delimiter, file.decimal)
    columns = {
        name: Column(column.header, cells[name], *read_numbers(cells[name], column, notation))
        for name, column in wanted.items()
    }
    labels = {
        name: Labels.of(body.columns[header.places[path]]) for name, path in zip(group_by, label_paths, strict=True)
    }
    additive = [name for name, column in wanted.items() if column.additive] or list(wanted)
    totals = find_totals(body.label_scan, np.array([columns[name].numbers for name in additive]))
    lines = np.array(body.lines)
    warnings = dict(_warnings(file, source, body.next_table, lines[totals.doubtful]))
    sheet = Sheet(columns, labels, lines, totals.rows, body.notes, source.encoding, warnings)
    for name, column in labels.items():
        if not source.delimiter and (rows := np.flatnonzero(column.rows_named(UNCALCULATED) & ~sheet.left_out)).size:
            raise Refusal(f"{sheet.quote(name, UNCALCULATED, rows[0])}: {doubt_about(UNCALCULATED)}", "file")
    return sheet


def _warnings(file: File, source: Source, next_table: int | None, doubtful_lines: Indices) -> Iterator[tuple[str, str]]:
    if (
        source.sheet in source.sheets
        and not file.sheet
        and (later := source.sheets[source.sheets.index(source.sheet) + 1 :])
    ):
        yield (
            "other-sheets",
            f"Only the sheet {source.sheet} was read, not {listed(later, 10)}. Choose another with `sheet`.",
        )
    if next_table:
        unread = f"Line {next_table:,} starts another table, so nothing from there on was read."
        yield "other-tables", f"{unread} If its rows belong with those above, delete that line."
    if doubtful_lines.size:
        lines = ", ".join(map(str, doubtful_lines[:5]))
        kept = f"Rows that may be totals were read as data, on line {lines}."
        yield "possible-totals", f"{kept} If they are totals, delete them: they count the data twice."
