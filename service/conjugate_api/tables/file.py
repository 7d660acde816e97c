"""An upload, and the ways in which it might be read as rows."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from conjugate_api.errors import require
from conjugate_api.tables.cells import DecimalMark
from conjugate_api.tables.source import Source
from conjugate_api.tables.text import gunzipped, text_sources
from conjugate_api.tables.workbook import workbook_sources


class File(NamedTuple):
    """An upload, and what its sender says about reading it."""

    content: bytes
    sheet: str | None = None
    encoding: str | None = None
    decimal: DecimalMark | None = None
    hidden_rows: Literal["include", "skip"] | None = None

    def sources(self) -> Iterator[Source]:
        content = gunzipped(self.content) if self.content.startswith(b"\x1f\x8b") else self.content
        old_excel = "is an old or a password-protected Excel file: save it as plain xlsx or CSV"
        require(not content.startswith(b"\xd0\xcf\x11\xe0"), old_excel, "file")
        is_archive = content.startswith(b"PK\x03\x04")
        return workbook_sources(content, self.sheet) if is_archive else text_sources(content, self.encoding)
