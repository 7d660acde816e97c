"""Columns as a CSV that opens safely in a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import orjson

from conjugate_api.numerics.elementwise import Array

CHUNK = 16_384  # rows at a time, so that their text is never all held twice
# A spreadsheet may also start a cell after a semicolon, a tab or a line break, whatever the quotes say.
_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*+[=+\-@])""")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(?:\.\d+)?", re.ASCII)


class Columns(NamedTuple):
    """An answer as a flat table."""

    ids: Sequence[object]
    numbers: Mapping[str, Array]
    warnings: Sequence[str]  # each row's codes, with spaces between them


def write_csv(table: Columns) -> bytes:
    ids, numbers, warnings = table
    file = io.BytesIO()
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel needs the BOM to read UTF-8
    writer = csv.writer(text)
    writer.writerow(["id", *numbers, "warnings"])
    for start in range(0, len(ids), CHUNK):
        rows = slice(start, start + CHUNK)
        columns = (_digits(column[rows]) for column in numbers.values())
        writer.writerows(zip(map(_as_text, ids[rows]), *columns, warnings[rows], strict=True))
    text.flush()
    return file.getvalue()


def _as_text(label: object) -> object:
    """An apostrophe stops a spreadsheet from running what follows as a formula."""
    return _FORMULA_START.sub("'", label) if isinstance(label, str) and not _SIGNED_NUMBER.fullmatch(label) else label


def _digits(column: Array) -> list[str]:
    """The same digits as in JSON, and ten times faster than `repr`. A number that does not exist is empty."""
    listed = orjson.dumps(np.ascontiguousarray(column), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return listed[1:-1].replace("null", "").split(",")
