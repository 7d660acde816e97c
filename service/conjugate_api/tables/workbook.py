"""An xlsx workbook as rows, from each sheet that might hold the table."""

import io
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import cast
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from conjugate_api.errors import Refusal, require
from conjugate_api.tables.cells import UNCALCULATED, Cell, Merged, key_of, text_of
from conjugate_api.tables.source import NumberedRows, Row, Source
from conjugate_api.tables.workbook_xml import refuse_oversize, unseen_in

# What zipfile, the XML parser and calamine raise for a damaged file.
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    ParseError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    ValueError,
)


def workbook_sources(content: bytes, wanted: str | None) -> Iterator[Source]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        is_xlsx = "xl/workbook.xml" in map(str.lower, archive.namelist())
        require(is_xlsx, "is an archive, but not an xlsx workbook: unzip it, or save it as xlsx or CSV", "file")
        refuse_oversize(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = _sheet_names(book, None)
        for name in _sheet_names(book, wanted):
            formulas, hidden = unseen_in(archive, name)
            rows = _rows(book.get_sheet_by_name(name, load_merged_cells=True), formulas)
            yield Source(rows, sheet=name, sheets=visible, hidden=hidden)
    except Refusal:
        raise
    except _DAMAGE:
        raise Refusal("is a damaged workbook: save it again, as xlsx or CSV", "file") from None


def _sheet_names(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets if key_of(sheet.name) == key_of(wanted)]
    require(bool(names), f"must be one of the workbook's sheets: {', '.join(sheet.name for sheet in sheets)}", "sheet")
    return names


def _rows(sheet: CalamineSheet, formulas: Mapping[int, Sequence[int]]) -> NumberedRows:
    """calamine's rows start at the sheet's first row, but at its first column that holds a value."""
    if sheet.start is None:
        return
    left, width, end = sheet.start[1], sheet.width, sheet.start[0] + sheet.height
    merges: defaultdict[int, dict[int, int]] = defaultdict(dict)  # by first row, each column's last row
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        if bottom > top and 0 <= column - left < width:
            merges[top][column - left] = bottom
    continued: dict[int, tuple[Merged, int]] = {}
    # Formulas with no result lie outside calamine's range, if nothing else stands in or below their rows.
    empty: list[object] = [""] * width
    below = ((index, empty.copy()) for index in sorted(formulas) if index >= end)
    for index, cells in chain(enumerate(cast(Iterator[list[object]], sheet.iter_rows(preserve_errors=True))), below):
        row = cast(Row, cells) if set(map(type, cells)) <= {str, float} else list(map(_as_cell, cells))
        for column in formulas.get(index, ()):
            if 0 <= column - left < width:
                row[column - left] = UNCALCULATED
        if continued or index in merges:
            continued = {place: merge for place, merge in continued.items() if merge[1] >= index}
            for place, (cell, _) in continued.items():
                row[place] = cell
            continued |= {place: (Merged(text_of(row[place])), last) for place, last in merges.pop(index, {}).items()}
        yield index + 1, row


def _as_cell(value: object) -> Cell:
    """Errors, booleans, dates and times become their text."""
    if isinstance(value, CellError):
        return value.value
    return float(value) if type(value) is int or type(value) is float else str(value)
