"""A body's bytes as the fields that they spell."""

import gzip
import io
import re
import zlib
from itertools import islice

import jiter
from python_multipart.multipart import File, FormParser, parse_options_header

from conjugate_api.api.problems import Rejection
from conjugate_api.api.syntax import syntax_advice
from conjugate_api.errors import Refusal, require

MOST_PARTS = 1_100  # the other fields, and `thresholds` repeated up to its limit
# The other form fields hold JSON.
TEXT_FIELDS = {
    "text",
    "group_by",
    "sheet",
    "quantity",
    "on_error",
    "decimal",
    "labels",
    "encoding",
    "unit",
    "arm",
    "control",
    "hidden_rows",
    "dates",
}
# Each JSON value becomes a Python object, tens of times larger than its text can be.
MOST_PUNCTUATION = {b",": (14_000_000, "values"), b"[": (2_100_000, "lists"), b"{": (2_100_000, "objects")}
MOST_KEYS = 100_000
_KEY_END = re.compile(rb'"\s*+:')


def gunzip(body: bytes, limit: int) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise Rejection(400, "The body is marked as gzip, but is damaged or is not gzip.") from None
    check_size(len(content), limit)
    return content


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Rejection(413, f"The body is over the limit of {limit:,} bytes. Send a summary, or fewer rows at a time.")


def parse_json(body: bytes) -> object:
    if len(body) > 2 * MOST_KEYS:
        _check_counts(body)
    body = body.removeprefix(b"\xef\xbb\xbf")
    try:
        # A repeated key would silently drop a group or a column.
        return jiter.from_json(body, catch_duplicate_keys=True, cache_mode="keys")
    except ValueError as error:
        raise Rejection(400, f"The request is not valid UTF-8 JSON: {syntax_advice(body, str(error))}") from None


def _check_counts(body: bytes) -> None:
    for mark, (most, what) in MOST_PUNCTUATION.items():
        if len(body) > 2 * most and body.count(mark) > most:
            raise Rejection(413, f"The JSON holds more than {most:,} {what}. Send less in one request.")
    if any(islice(_KEY_END.finditer(body), MOST_KEYS, None)):
        raise Rejection(413, f"The JSON holds more than {MOST_KEYS:,} keys. Send less in one request.")


def parse_form(content_type: str, body: bytes) -> dict[str, object]:
    """A multipart form as the object that its fields spell. Browsers send unfilled fields as empty ones."""
    fields: dict[str, object] = {}
    thresholds: list[object] = []
    for name, content in _parts(content_type, body):
        if not content:
            continue
        try:
            value = content if name == "file" else content.decode() if name in TEXT_FIELDS else parse_json(content)
        except (Rejection, UnicodeDecodeError) as error:
            raise Refusal(
                f"cannot be read. {str(error).replace('The request', 'It').removesuffix('.')}", name
            ) from None
        if name == "thresholds":  # a list, one number, or the field repeated
            thresholds += value if isinstance(value, list) else [value]
        else:
            require(name not in fields, "is sent twice", name)
            fields[name] = value
    return fields | {"thresholds": thresholds} if thresholds else fields


def _parts(content_type: str, body: bytes) -> list[tuple[str, bytes]]:
    if not content_type.lower().startswith("multipart/form-data"):
        raise Rejection(400, "Send a multipart form, as in: curl -F file=@counts.csv -F prior='{…}' -F columns='{…}'.")
    parts: list[tuple[str, bytes]] = []
    ended: list[bool] = []

    def keep(name: bytes | None, content: bytes | None) -> None:
        parts.append(((name or b"").decode(errors="replace"), content or b""))
        if len(parts) > MOST_PARTS:
            raise Rejection(413, f"The form has more than {MOST_PARTS:,} fields.")

    def keep_file(file: File) -> None:
        file.file_object.seek(0)
        keep(file.field_name, file.file_object.read())

    try:
        kind, options = parse_options_header(content_type)
        parser = FormParser(
            kind.decode().lower(),
            lambda field: keep(field.field_name, field.value),
            keep_file,
            on_end=lambda: ended.append(True),
            boundary=options.get(b"boundary"),
            config={"MAX_MEMORY_FILE_SIZE": len(body) + 1},
        )
        parser.write(body)
    except ValueError:
        ended.clear()
    if not ended:
        raise Rejection(400, "The multipart form is malformed or cut short.")
    return parts
