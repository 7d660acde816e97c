"""Bytes in, a validated request out, or complaints that say how to mend it."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any, get_args, get_origin

import jiter
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from python_multipart.multipart import FormParser, parse_options_header

from conjugate_api.api.replies import Rejection
from conjugate_api.errors import Refusal

MOST_ERRORS = 20
MOST_PARTS = 1_100
TEXT_FIELDS = {"text", "group_by", "sheet", "quantity", "on_error", "decimal"}  # the other form fields hold JSON
# Each JSON value becomes a Python object, tens of times larger than its text can be.
MOST_PUNCTUATION = {
    b",": (14_000_000, "values"),
    b"[": (2_100_000, "lists"),
    b"{": (2_100_000, "objects"),
    b'":': (100_000, "keys"),
}

_COMPLAINTS = {
    "missing": "is required",
    "model_type": "must be a JSON object",
    "dict_type": "must be a JSON object",
    "list_type": "must be a list",
    "too_long": "has more than the limit of {max_length:,} items",
    "too_short": "needs at least {min_length} items",
    "literal_error": "must be {expected}",
}


def parse_json(body: bytes) -> Any:
    for mark, (most, what) in MOST_PUNCTUATION.items():
        if len(body) > 2 * most and body.count(mark) > most:
            raise Rejection(413, f"The JSON holds more than {most:,} {what}. Send less in one request.")
    try:
        # A repeated key would silently drop a group or a column.
        return jiter.from_json(body.removeprefix(b"\xef\xbb\xbf"), catch_duplicate_keys=True, cache_mode="keys")
    except ValueError as error:
        raise Rejection(400, f"The request is not valid UTF-8 JSON: {str(error)[:300]}.") from None


def parse_form(content_type: str, body: bytes) -> dict[str, Any]:
    """A multipart form as the object that its fields spell. Browsers send unfilled fields as empty ones."""
    fields: dict[str, Any] = {}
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
            value = fields.pop(name, []) + (value if isinstance(value, list) else [value])
        if name in fields:
            raise Refusal("is sent twice", name)
        fields[name] = value
    return fields


def _parts(content_type: str, body: bytes) -> list[tuple[str, bytes]]:
    if not content_type.lower().startswith("multipart/form-data"):
        raise Rejection(400, "Send a multipart form, as in: curl -F file=@counts.csv -F prior='{…}' -F columns='{…}'.")
    parts: list[tuple[str, bytes]] = []
    ended: list[bool] = []

    def keep(name: bytes | None, content: bytes | None) -> None:
        parts.append(((name or b"").decode(errors="replace"), content or b""))
        if len(parts) > MOST_PARTS:
            raise Rejection(413, f"The form has more than {MOST_PARTS:,} fields.")

    def keep_file(file: Any) -> None:
        keep(file.field_name, file.file_object.getvalue())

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


def faults(error: ValidationError, model: type[BaseModel]) -> Iterator[Refusal]:
    for fault in error.errors(include_url=False, include_input=False)[:MOST_ERRORS]:
        path = [step for step in fault["loc"] if step != "[key]"]
        if isinstance(refusal := fault.get("ctx", {}).get("error"), Refusal):
            yield refusal.under(*path)
        else:
            yield Refusal(_complaint(fault, model), *path)


def _complaint(fault: ErrorDetails, model: type[BaseModel]) -> str:
    if fault["type"] == "extra_forbidden":
        *parents, name = fault["loc"]
        known = list(_model_at(model, parents).model_fields)
        guesses = get_close_matches(str(name)[:100], known, 1)
        return (
            f"is not a field here{f' (did you mean {guesses[0]}?)' if guesses else ''}. The fields are: "
            f"{', '.join(known)}"
        )
    if fault["type"] in _COMPLAINTS:
        return _COMPLAINTS[fault["type"]].format(**fault.get("ctx", {}))
    return (
        "should" + fault["msg"].partition(" should")[2]
        if " should" in fault["msg"]
        else f"is not valid: {fault['msg']}"
    )


def _model_at(model: type[BaseModel], path: Sequence[str | int]) -> type[BaseModel]:
    steps = iter(path)
    for step in steps:
        annotation = model.model_fields[str(step)].annotation
        while not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
            if get_origin(annotation) in (list, dict):
                next(steps)  # the index or the key
            annotation = get_args(annotation)[get_origin(annotation) is dict]
        model = annotation
    return model
