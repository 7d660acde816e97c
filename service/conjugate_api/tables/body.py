"""The rows under a header, as far as the table goes."""

from array import array
from collections.abc import Iterable, Mapping

from conjugate_api import limits
from conjugate_api.errors import Refusal, require
from conjugate_api.tables.cells import UNCALCULATED, Cell, is_missing, key_of, readings, text_of
from conjugate_api.tables.header import Header
from conjugate_api.tables.numbers import Wanted
from conjugate_api.tables.row_names import without_row_names
from conjugate_api.tables.source import SAMPLE_ROWS, NumberedRows, Row
from conjugate_api.tables.totals import LabelScan, names_a_total

_CHUNK_CELLS = 8000  # unwanted columns are held only this long, which keeps wide files small


class Body:
    """Keeps the cells of the columns in `kept`, and from the others only what may mark a totals row."""

    def __init__(self, header: Header, wanted: Mapping[int, Wanted], kept: Iterable[int] = ()) -> None:
        self.columns: dict[int, list[Cell]] = {place: [] for place in kept}
        self.lines = array("q")
        self.first_rows: list[Row] = []
        self.notes: list[int] = []  # the lines that hold a comment or a heading
        self.next_table: int | None = None  # its line
        self.label_scan = LabelScan(wanted.keys())
        self._wanted, self._header, self._delimiter = wanted, header.cells, header.source.delimiter
        rows, self.doubtful_row_names = without_row_names(header, wanted)
        self._read(rows)

    def _read(self, rows: NumberedRows) -> None:
        header, width, lines = self._header, len(self._header), self.lines
        first = next(place for place, cell in enumerate(header) if text_of(cell))
        probe = max([*self._wanted, min(first + 1, width - 1)])  # a heading or a blank row is empty here
        first_header, unusual = header[first], ("", header[probe])
        chunk: list[Cell] = []  # row after row: a list of lists would keep the garbage collector busy
        after_gap = gap_before_last = False
        for line, row in rows:
            if after_gap or len(row) != width or row[probe] in unusual or row[first] == first_header:
                filled = [cell for cell in row if text_of(cell)]
                if not filled or self._is_note(row, filled):
                    if filled:
                        self.notes.append(line)
                    after_gap = True
                    continue
                # In a double-spaced file, a gap means nothing.
                spaced = gap_before_last and len(lines) > 1 and lines[-1] - lines[-2] == line - lines[-1] == 2
                if lines and self._is_header(row, filled, after_gap and not spaced):
                    self.next_table, self.notes = line, [note for note in self.notes if note < lines[-1]]
                    break
                row = self._fitted(row, line)
                after_gap, gap_before_last = False, after_gap
            chunk += row
            lines.append(line)
            if len(chunk) > _CHUNK_CELLS:
                self._keep(chunk)
                chunk = []
        self._keep(chunk)

    def _keep(self, chunk: list[Cell]) -> None:
        require(len(self.lines) + len(self.notes) <= limits.ROWS, f"has over the limit of {limits.ROWS:,} rows", "file")
        if chunk:
            width = len(self._header)
            self.first_rows += (
                chunk[start : start + width]
                for start in range(0, len(chunk), width)[: SAMPLE_ROWS - len(self.first_rows)]
            )
            columns = [chunk[place::width] for place in range(width)]
            for place, cells in self.columns.items():
                cells += columns[place]
            self.label_scan.gather(columns)

    def _wanted_cells(self, row: Row) -> Iterable[tuple[Wanted, Cell]]:
        return ((wanted, row[place]) for place, wanted in self._wanted.items() if place < len(row))

    def _has_value(self, row: Row) -> bool:
        return any(cell == UNCALCULATED or wanted.knows(cell) for wanted, cell in self._wanted_cells(row))

    def _is_note(self, row: Row, filled: Row) -> bool:
        """A heading or footnote stands alone in its row, and a comment starts with #."""
        alone = len(filled) == 1 and len(self._header) > 1
        comment = text_of(filled[0]).startswith("#") and not is_missing(filled[0])
        return (alone or comment) and not self._has_value(row)

    def _is_header(self, row: Row, filled: Row, after_gap: bool) -> bool:
        """A row of words, where values should be, that follows a gap or repeats one of the table's own headers."""
        if self._has_value(row) or all(is_missing(cell) for _, cell in self._wanted_cells(row)):
            return False
        repeats = any(key_of(cell) == key_of(above) != "" for cell, above in zip(row, self._header, strict=False))
        return repeats or (after_gap and not any(map(readings, filled)))

    def _fitted(self, row: Row, line: int) -> Row:
        """The row with as many cells as the header."""
        width = len(self._header)
        beyond = [cell for cell in row[width:] if text_of(cell)]
        if len(beyond) == 1 and names_a_total(beyond[0]):  # as Google Analytics labels its total
            return [beyond[0] if place == 0 else cell for place, cell in enumerate(row[:width])]
        # Between spaces, an empty cell leaves no trace, and the cells after it move left.
        if beyond or (self._delimiter == " " and len(row) < width - (self._header[-1] == "")):
            raise _ragged(row, line, width, self._delimiter)
        return row[:width] + [""] * (width - len(row))


def _ragged(row: Row, line: int, width: int, delimiter: str) -> Refusal:
    quoted = delimiter.join(map(text_of, row[:80]))[:80]
    advice = (
        (
            "Put quotes around a label of several words, or line the columns up"
            if delimiter == " "
            else "Give each column a header, and quote any cell that holds the delimiter, as 1,234 may"
        )
        if len(row) > width
        else "Write NA for a missing value"
    )
    return Refusal(f"has {len(row)} cells on line {line}, under {width} headers: '{quoted}'. {advice}", "file")
