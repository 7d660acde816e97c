"""The fields that bring a file, which `table` and `columns` share."""

import codecs
from typing import Annotated

from pydantic import AfterValidator, WithJsonSchema

from conjugate_api.errors import Refusal, require
from conjugate_api.schemas.base import Model, Name, optional
from conjugate_api.tables.file import File


def _text_encoding(name: str) -> str:
    try:
        # These two are for host names, and take quadratic time.
        if codecs.lookup(name).name not in ("idna", "punycode") and "a".encode(name):
            return name
    except (LookupError, ValueError):
        pass
    raise Refusal("must name a text encoding, such as utf-8, cp1250, cp1251 or shift_jis")


class Upload(Model):
    file: Annotated[bytes, WithJsonSchema({"type": "string", "format": "binary"})] | None = optional(
        "A CSV, TSV or xlsx file, which may be gzipped."
    )
    text: str | None = optional("The table as lines of text. It is ignored when a file is sent.")
    sheet: Name | None = optional("The workbook's sheet. The default is the first that has the columns.")
    encoding: Annotated[Name, AfterValidator(_text_encoding)] | None = optional(
        "The text's encoding, such as cp1250, if it is not UTF-8, UTF-16 or Windows-1252."
    )

    def uploaded(self) -> File:
        content = self.file or (self.text or "").encode()
        require(bool(content), "is required, and must not be empty", "file")
        return File(content, self.sheet, self.encoding if self.file else "utf-8")
