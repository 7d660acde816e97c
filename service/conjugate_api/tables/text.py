"""A text file as rows, under each delimiter that it might have."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import cast

import chardet

from conjugate_api import limits
from conjugate_api.errors import Refusal, require
from conjugate_api.tables.aligned import layouts
from conjugate_api.tables.source import SAMPLE_ROWS, NumberedRows, Row, Source

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
DELIMITERS = "\t;,| "
# R quotes the headers and each row's name. A printed data frame has no quotes, and counts its rows from 1.
_QUOTED_NAMES = rb'"[^\n]*\n"'
_ROW_NAMES = {" ": _QUOTED_NAMES + rb"|[^\n]*\n *1 "}


def gunzipped(content: bytes) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.GZIP_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise Refusal("is a damaged gzip file", "file") from None
    too_large = f"unpacks to over {limits.GZIP_FILE_BYTES >> 20} MiB: send only the columns that are needed"
    require(len(content) <= limits.GZIP_FILE_BYTES, too_large, "file")
    return content


def text_sources(content: bytes, encoding: str | None) -> Iterator[Source]:
    text, used = _as_utf8(content, encoding)
    guessed = encoding is None and used == "cp1252"  # any bytes pass for it, where the others prove themselves
    declared = re.match(rb'"?sep=([,;\t|])', text, re.IGNORECASE)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # the module has one limit, for the whole process
    # Every delimiter is tried near the top, before any is tried further down.
    for depth in (SAMPLE_ROWS, limits.TITLE_ROWS):
        for delimiter in declared[1].decode() if declared else DELIMITERS:
            if depth == SAMPLE_ROWS and delimiter in "\t " and not declared:
                for start, split in layouts(list(islice(_lines(text), 2 * SAMPLE_ROWS)), delimiter):
                    rows = cast(NumberedRows, enumerate(map(split, islice(_lines(text), start, None)), start + 1))
                    yield Source(rows, 0, " ", used, guessed)
            row_names = re.match(_ROW_NAMES.get(delimiter, _QUOTED_NAMES), text) is not None
            yield Source(_rows(text, delimiter), depth, delimiter, used, guessed, row_names)


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text, in a quarter of the memory that a StringIO would take, and the encoding that it was in."""
    encoding = (
        encoding
        or chardet.detect(content, include_encodings=ENCODINGS, max_bytes=len(content), compat_names=False)["encoding"]
    )
    advice = "If it is text in another code page, name that in `encoding`"
    if encoding is None:
        raise Refusal(f"is not an xlsx workbook, or text in UTF-8, UTF-16 or Windows-1252. {advice}", "file")
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except UnicodeError:
        raise Refusal(f"is not valid {encoding}. {advice}", "file") from None


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def _rows(text: bytes, delimiter: str) -> NumberedRows:
    # Without `strict`, one stray quote would swallow the rest of the file into a cell.
    reader, start = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for row in cast(Iterator[Row], reader):
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise Refusal(f"cannot be read from line {start:,}: check its quotes ({error})", "file") from None
