"""A file as rows of cells, in each way that it might be read: with each delimiter, or from each sheet."""

import csv
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from conjugate_api import limits
from conjugate_api.errors import Refusal, require

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_CELL_NAME = re.compile(rb"""(?:\br\s*=\s*["']|<dimension ref="\w+:)([A-Za-z]+)(\d+)""")


class Source(NamedTuple):
    rows: Iterator[tuple[int, list[Any]]]  # each with its line number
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


def _text_rows(text: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    # Without `strict`, one stray quote would swallow the rest of the file into a cell.
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for row in reader:
            yield start, row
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
            sheet = book.get_sheet_by_name(name)
            if sheet.height:
                yield Source(enumerate(sheet.iter_rows(preserve_errors=True), 1), note=note)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, struct.error, UnicodeError):
        raise Refusal("is a damaged workbook, or an archive that is not xlsx", "file") from None


def _refuse_oversize(content: bytes) -> None:
    """The reader allocates the whole rectangle that a sheet's cells span, so measure that first."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        require(
            any(member.filename.lower() == "xl/workbook.xml" for member in members),
            "is not an xlsx workbook: save it as xlsx or CSV",
            "file",
        )
        require(
            sum(member.file_size for member in members) <= limits.WORKBOOK_BYTES,
            "unpacks to over 256 MiB: save it as CSV",
            "file",
        )
        for member in members:
            height = width = 0
            with archive.open(member) as file:
                last = b""
                while block := file.read(2**20):
                    if names := _CELL_NAME.findall(last + block):
                        columns, rows = map(set, zip(*names, strict=True))
                        height = max(height, *(int(row[:12]) for row in rows))
                        width = max(
                            width,
                            *(
                                sum((letter % 32) * 26**i for i, letter in enumerate(column[:6][::-1]))
                                for column in columns
                            ),
                        )
                    too_large = f"has a sheet that spans over {limits.WORKBOOK_CELLS:,} cells: delete the stray rows and columns, or save it as CSV"
                    require(height * width <= limits.WORKBOOK_CELLS, too_large, "file")
                    last = block[-64:]
