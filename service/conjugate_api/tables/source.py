"""A file as numbered rows, whatever its format."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from conjugate_api import limits
from conjugate_api.tables.cells import Cell

Row: TypeAlias = list[Cell]
NumberedRows: TypeAlias = Iterator[tuple[int, Row]]  # each with its line, from 1


class Source(NamedTuple):
    """One way to read a file as rows: with one delimiter, or from one sheet."""

    rows: NumberedRows
    search_depth: int = limits.TITLE_ROWS  # how many of them may stand above the header
    delimiter: str = ""  # empty for a workbook
    encoding: str | None = None
    row_names: bool = False  # whether a row with one cell more than the header starts with its name, as in R
    later_sheets: str = ""  # a sentence about them, if there are any
