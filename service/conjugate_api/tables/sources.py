"""A file as rows of cells, in each way that it might be read: with each delimiter, or from each sheet."""

import csv
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import reduce
from typing import IO, NamedTuple, cast

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from conjugate_api import limits
from conjugate_api.errors import Refusal, require
from conjugate_api.tables.cells import Cell

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_CELL_NAME = re.compile(rb"""(?:\br\s*=\s*["']|<dimension ref="\w+:)([A-Za-z]{1,12})(\d{1,12})""")


class Source(NamedTuple):
    rows: Iterator[tuple[int, list[Cell]]]  # each with its line number
    delimiter: str = ""  # empty for a workbook
    note: str = ""


def sources(content: bytes, sheet: str | None) -> Iterator[Source]:
    require(
        not content.startswith(b"\xd0\xcf\x11\xe0"),
        "is an old or a password-protected Excel file: save it as plain xlsx or CSV",
        "file",
    )
    return _sheets(content, sheet) if content.startswith(b"PK\x03\x04") else _delimited(content)


def _delimited(content: bytes) -> Iterator[Source]:
    match = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False
    ).best()
    if match is None:
        raise Refusal("is not an xlsx workbook, or text in UTF-8, UTF-16 or Windows-1252", "file")
    text = str(match).removeprefix("\ufeff").encode()  # as UTF-8 it takes a quarter of the memory that StringIO would
    declared = re.match(rb'"?sep=([,;\t|])', text, re.IGNORECASE)
    for delimiter in declared[1].decode() if declared else "\t;,|":
        yield Source(_text_rows(text, delimiter), delimiter)


def _text_rows(text: bytes, delimiter: str) -> Iterator[tuple[int, list[Cell]]]:
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    # Without `strict`, one stray quote would swallow the rest of the file into a cell.
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for row in reader:
            yield start, cast("list[Cell]", row)
            start = reader.line_num + 1
    except csv.Error as error:
        raise Refusal(f"cannot be read from line {start:,}: check its quotes ({error})", "file") from None


def _sheets(content: bytes, wanted: str | None) -> Iterator[Source]:
    try:
        _refuse_oversize(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            names = [sheet.name for sheet in sheets if sheet.name.strip().casefold() == wanted.strip().casefold()]
            require(
                bool(names),
                f"must be one of the workbook's sheets: {', '.join(sheet.name for sheet in sheets)}",
                "sheet",
            )
        for index, name in enumerate(names):
            later = ", ".join(names[index + 1 : index + 11])
            note = later and f"Only the sheet {name} was read, not {later}. Choose another with `sheet`."
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height:
                yield Source(enumerate(cast(Iterator[list[Cell]], sheet.iter_rows(preserve_errors=True)), 1), note=note)
    except Refusal:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, struct.error, ValueError):
        raise Refusal("is a damaged workbook, or an archive that is not xlsx", "file") from None


def _refuse_oversize(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in map(str.lower, archive.namelist()):
            raise Refusal("is not an xlsx workbook: save it as xlsx or CSV", "file")
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise Refusal("unpacks to over 256 MiB: save it as CSV", "file")
        for member in archive.infolist():
            with archive.open(member) as file:
                _refuse_huge_span(file)


def _refuse_huge_span(part: IO[bytes]) -> None:
    """The reader allocates the whole rectangle that a sheet's cells span, so measure that first."""
    height, width, last = 0, 0, b""
    while block := part.read(2**20):
        names = _CELL_NAME.findall(last + block)
        height = max([height, *map(int, {row for _, row in names})])
        width = max([width, *map(_column_number, {column for column, _ in names})])
        if height * width > limits.WORKBOOK_CELLS:
            advice = "delete the stray rows and columns, or save it as CSV"
            raise Refusal(f"has a sheet that spans over {limits.WORKBOOK_CELLS:,} cells: {advice}", "file")
        last = block[-64:]


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter % 32, letters, 0)
