"""A first look at a file's table, for a caller who has yet to choose its columns."""

from typing import NamedTuple

from conjugate_api.tables.body import Body
from conjugate_api.tables.cells import readings, text_of
from conjugate_api.tables.file import File
from conjugate_api.tables.header import likeliest_header
from conjugate_api.tables.numbers import Wanted
from conjugate_api.tables.source import Source

FIRST_ROWS = 20
LONGEST_CELL = 200  # characters


class Preview(NamedTuple):
    source: Source
    headers: list[str]
    row_count: int
    rows: list[list[str]]
    hidden_row_count: int


def preview(file: File) -> Preview:
    header, samples = likeliest_header(file.sources()).sampled()
    # The columns of numbers tell a row of data from a note, or from the next table's header.
    numeric = {place: Wanted("") for place, texts in enumerate(samples) if any(map(readings, texts))}
    body, names, source = Body(header, numeric), header.names, header.source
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
