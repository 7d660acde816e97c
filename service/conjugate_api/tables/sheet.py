"""A file's table: the named columns, as numbers and labels."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from conjugate_api.errors import Path, Refusal, listed, require
from conjugate_api.numerics.elementwise import Array, Flags, Indices
from conjugate_api.tables.body import Body
from conjugate_api.tables.bounds import OPEN, end_of
from conjugate_api.tables.cells import UNCALCULATED, Cell, Merged, text_of
from conjugate_api.tables.file import File
from conjugate_api.tables.header import Header, find_header
from conjugate_api.tables.labels import Labels
from conjugate_api.tables.numbers import Notation, Wanted, doubt_about, read_numbers
from conjugate_api.tables.source import Source
from conjugate_api.tables.totals import find_totals

Watch: TypeAlias = Callable[[str, list[str]], bool]  # whether to keep a column, given its header and its first texts
MOST_WATCHED = 10  # each is held whole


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
    watched: dict[str, Labels]  # by header: columns that were not asked for, but may bear on the answer
    lines: Indices
    totals: Flags
    hidden: Flags  # the rows that are left out for being hidden
    notes: list[int]  # their lines
    encoding: str | None
    encoding_guessed: bool
    warnings: dict[str, str]  # by code

    @property
    def _missing(self) -> dict[str, Flags]:
        unlabelled = {header: labels.rows_named("") for header, labels in self.labels.items()}
        return {column.header: column.missing for column in self.columns.values()} | unlabelled

    @property
    def left_out(self) -> Flags:
        return reduce(np.logical_or, self._missing.values(), self.totals | self.hidden)

    def skipped(self, most: int) -> list[tuple[int, str]]:
        """The first lines that are left out, with the reasons."""
        missing = self._missing

        def reason(row: int) -> str:
            if self.hidden[row]:
                return "It is hidden."
            headers = " or ".join(header for header, rows in missing.items() if rows[row])
            return "It is a totals row." if self.totals[row] else f"It has no value for {headers}."

        rows = [(int(self.lines[row]), reason(row)) for row in np.flatnonzero(self.left_out)[:most].tolist()]
        return sorted(rows + [(line, "It holds no values, only text.") for line in self.notes[:most]])[:most]

    def quote(self, header: str, cell: Cell, row: int) -> str:
        return f"has '{text_of(cell)[:60]}' on line {self.lines[row]}, in the column {header}"


def read_sheet(file: File, wanted: Mapping[str, Wanted], labelled: Mapping[Path, str], watch: Watch | None) -> Sheet:
    """`labelled` holds the header of each column of labels, under the path of the field that names it."""
    paths: dict[str, Path] = {name: ("columns", *name.split(".")) for name in wanted}
    header = find_header(file.sources, {**{paths[name]: column.header for name, column in wanted.items()}, **labelled})
    header, watched_places = _watched(header, watch) if watch else (header, {})
    source, places = header.source, {name: header.places[paths[name]] for name in wanted}
    kept = [*header.places.values(), *watched_places.values()]
    body = Body(header, {places[name]: column for name, column in wanted.items()}, kept)
    require(len(body.lines) > 0, "has no usable rows under its headers", "file")

    cells = {name: body.columns[place] for name, place in places.items()}
    ends = {name: [end_of(cell, each.end) for cell in cells[name]] for name, each in wanted.items() if each.end}
    notation = Notation.of((cells | ends).values(), source.delimiter, file.decimal)
    columns = {
        name: Column(column.header, cells[name], *read_numbers(ends.get(name, cells[name]), column, notation))
        for name, column in wanted.items()
    }
    labels = {
        name: Labels.of(body.columns[header.places[path]], guessed=source.encoding_guessed)
        for path, name in labelled.items()
    }
    watched = {name: Labels.of(body.columns[place]) for name, place in watched_places.items()}
    additive = [name for name, column in wanted.items() if column.additive] or list(wanted)
    totals = find_totals(body.label_scan, np.array([columns[name].numbers for name in additive]))
    columns |= _with_open_ends(columns, wanted)
    lines = np.array(body.lines)
    warnings = dict(_warnings(file, source, body, lines[totals.doubtful]))
    hidden = np.isin(lines, list(source.hidden if file.hidden_rows != "include" else ()))
    encoding = source.encoding, source.encoding_guessed
    sheet = Sheet(columns, labels, watched, lines, totals.rows, hidden, body.notes, *encoding, warnings)
    if hidden.any() and file.hidden_rows is None:
        _refuse_hidden_data(sheet)
    for name, column in labels.items():
        if not source.delimiter and (rows := np.flatnonzero(column.rows_named(UNCALCULATED) & ~sheet.left_out)).size:
            raise Refusal(f"{sheet.quote(name, UNCALCULATED, rows[0])}: {doubt_about(UNCALCULATED)}", "file")
    return sheet


def _with_open_ends(columns: Mapping[str, Column], wanted: Mapping[str, Wanted]) -> dict[str, Column]:
    """An interval's row is missing only if both its ends are. A merged cell or a formula's error stays missing."""
    ends, opened = {name: column.end for name, column in wanted.items() if column.end}, {}
    for name, end in ends.items():
        header, cells, numbers, missing = columns[name]
        is_open = missing & ~np.all([columns[each].missing for each in ends], axis=0)
        is_open[is_open] = [
            not (isinstance(cells[row], Merged) or text_of(cells[row]).startswith("#"))
            for row in np.flatnonzero(is_open).tolist()
        ]
        opened[name] = Column(header, cells, np.where(is_open, OPEN[end], numbers), missing & ~is_open)
    return opened


def _watched(header: Header, watch: Watch) -> tuple[Header, dict[str, int]]:
    """The header with its source still unread, and the places of the other columns that are worth keeping."""
    (header, samples), names, taken = header.sampled(), header.names, set(header.places.values())
    places = [place for place, texts in enumerate(samples) if place not in taken and watch(names[place], texts)]
    places.sort(key=lambda place: not samples[place])  # columns that start empty must not crowd out the others
    return header, {names[place]: place for place in places[:MOST_WATCHED]}


def _refuse_hidden_data(sheet: Sheet) -> None:
    """A filter may be the choice of rows to study, or only the last thing that somebody looked at."""
    rows = sheet.lines[sheet.hidden & ~replace(sheet, hidden=np.zeros_like(sheet.hidden)).left_out]
    if rows.size:
        raise Refusal(
            f"is required, since a filter or the like hides {rows.size:,} of the data's rows, from line {rows[0]:,}. "
            "Send skip to read only the rows that show, or include to read them all",
            "hidden_rows",
        )


def _warnings(file: File, source: Source, body: Body, doubtful_lines: Indices) -> Iterator[tuple[str, str]]:
    if (
        source.sheet in source.sheets
        and not file.sheet
        and (later := source.sheets[source.sheets.index(source.sheet) + 1 :])
    ):
        yield (
            "other-sheets",
            f"Only the sheet {source.sheet} was read, not {listed(later, 10)}. Choose another with `sheet`.",
        )
    if body.doubtful_row_names:
        taken = (
            "Each row has one more cell than there are headers. The first was taken for a row's name, as R writes it."
        )
        yield (
            "row-names",
            f"{taken} If it is the last column that lacks a header, add one: the wrong columns were read.",
        )
    if body.next_table:
        unread = f"Line {body.next_table:,} starts another table, so nothing from there on was read."
        yield "other-tables", f"{unread} If its rows belong with those above, delete that line."
    if doubtful_lines.size:
        lines = ", ".join(map(str, doubtful_lines[:5]))
        kept = f"Rows that may be totals were read as data, on line {lines}."
        yield "possible-totals", f"{kept} If they are totals, delete them: they count the data twice."
