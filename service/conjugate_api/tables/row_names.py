"""R's `write.table` starts each row with a name, for which it writes no header.

A last column that nobody gave a header also makes each row one cell too long. To take that for row names would
move every column, so a file is refused where both readings make sense.
"""

from array import array
from collections.abc import Mapping

import numpy as np

from conjugate_api.errors import Refusal
from conjugate_api.tables.cells import is_missing, readings, text_of
from conjugate_api.tables.header import Header
from conjugate_api.tables.numbers import Wanted
from conjugate_api.tables.source import NumberedRows, Row, peek
from conjugate_api.tables.totals import names_a_total


def without_row_names(header: Header, wanted: Mapping[int, Wanted]) -> tuple[NumberedRows, bool]:
    """The rows under the header, and whether a first cell was taken for a name although it could be a value."""
    (sample, source), width = peek(header.source), len(header.cells)
    line, first = sample[0] if sample else (0, [])
    too_long = len(first) == width + 1 and text_of(first[-1]) and not names_a_total(first[-1])
    # Between commas or spaces, a value that lacks its quotes also makes a row too long.
    if not (too_long and (source.row_names or source.delimiter in ("\t", ";"))):
        return source.rows, False
    quoted = source.delimiter.join(map(text_of, first[:80]))[:80]
    refusal = Refusal(
        f"has {width + 1} cells on line {line}, under {width} headers: '{quoted}'. Give each column a header. "
        "If the first holds row names from R, write the file with col.names = NA",
        "file",
    )
    rows = [row for _, row in sample if len(row) > width]
    doubtful = not source.row_names and all(
        is_missing(row[place]) or column.knows(row[place]) for row in rows for place, column in wanted.items()
    )
    if doubtful and wanted and not _are_numbered_numbers(rows):
        raise refusal
    return _unnamed(source.rows, width, refusal), doubtful


def _are_numbered_numbers(rows: list[Row]) -> bool:
    """R's own names are 1, 2, 3 and so on. A column that lacks its header more often holds notes than numbers."""
    numbered = all(text_of(row[0]) == str(number) for number, row in enumerate(rows, 1))
    return numbered and all(is_missing(row[-1]) or readings(row[-1]) for row in rows)


def _unnamed(rows: NumberedRows, width: int, refusal: Refusal) -> NumberedRows:
    names = array("q")  # their hashes, which take a tenth of the memory
    for line, row in rows:
        if row:
            if len(row) != width + 1:
                raise refusal
            names.append(hash(row[0]))
        yield line, row[1:]
    if not np.diff(np.sort(names)).all():  # R allows no name twice
        raise refusal
