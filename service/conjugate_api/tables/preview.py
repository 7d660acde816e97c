"""A first look at a file's table, for a caller who has yet to choose its columns."""

from typing import NamedTuple

from conjugate_api.tables.body import Body
from conjugate_api.tables.cells import readings, text_of
from conjugate_api.tables.file import File
from conjugate_api.tables.header import likeliest_header
from conjugate_api.tables.numbers import Wanted
from conjugate_api.tables.source import Source, peek

FIRST_ROWS = 20
LONGEST_CELL = 200  # characters


class Preview(NamedTuple):
    source: Source
    headers: list[str]
    row_count: int
    rows: list[list[str]]
    hidden_row_count: int


def preview(file: File) -> Preview:
    header = likeliest_header(file.sources())
    sample, source = peek(header.source)
    # The columns of numbers tell a row of data from a note, or from the next table's header.
    numeric = {place for _, row in sample for place, cell in enumerate(row[: len(header.cells)]) if readings(cell)}
    body, names = Body(header._replace(source=source), dict.fromkeys(numeric, Wanted(""))), header.names
    # A closing delimiter, or a wider title, leaves empty columns at the right.
    width = 1 + max(
        place
        for row in (header.cells, *body.first_rows)
        for place, cell in enumerate(row[: len(names)])
        if text_of(cell)
    )
    rows = [[text_of(cell)[:LONGEST_CELL] for cell in row[:width]] for row in body.first_rows[:FIRST_ROWS]]
    hidden = sum(line in source.hidden for line in body.lines) if source.hidden else 0
    return Preview(source, names[:width], len(body.lines), rows, hidden)
