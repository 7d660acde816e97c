"""A file as numbered rows, whatever its format."""

from collections.abc import Iterator, Sequence, Set
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from conjugate_api import limits
from conjugate_api.tables.cells import Cell

Row: TypeAlias = list[Cell]
NumberedRows: TypeAlias = Iterator[tuple[int, Row]]  # each with its line, from 1
SAMPLE_ROWS = 100  # enough to show how a table is laid out, and what its columns hold


class Source(NamedTuple):
    """One way to read a file as rows: with one delimiter, or from one sheet."""

    rows: NumberedRows
    search_depth: int = limits.TITLE_ROWS  # how many of them may stand above the header
    delimiter: str = ""  # empty for a workbook
    encoding: str | None = None
    encoding_guessed: bool = False
    row_names: bool = False  # whether the file starts as one that R wrote with row names does
    sheet: str | None = None
    sheets: Sequence[str] = ()  # the workbook's visible ones
    hidden: Set[int] = frozenset()  # the lines of the sheet's hidden rows


def peek(source: Source) -> tuple[list[tuple[int, Row]], Source]:
    """The next few rows, and a source that still has them."""
    sample = list(islice(source.rows, SAMPLE_ROWS))
    return sample, source._replace(rows=chain(sample, source.rows))
