"""Replies as bytes that can cross between processes, and RFC 9457 problems."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated, NamedTuple, NotRequired

import orjson
from starlette.types import Send
from typing_extensions import TypedDict

from conjugate_api.errors import Refusal
from conjugate_api.operations.answers import about

PROBLEM_TYPE = "application/problem+json"
MEDIA_TYPES = {"json": "application/json", "csv": "text/csv; charset=utf-8", "png": "image/png", "svg": "image/svg+xml"}
Headers = Sequence[tuple[bytes, bytes]]


class Reply(NamedTuple):
    status: int
    media_type: str
    chunks: Sequence[bytes]
    headers: Headers = ()

    async def send(self, send: Send) -> None:
        length = b"%d" % sum(map(len, self.chunks))
        headers = [(b"content-type", self.media_type.encode()), (b"content-length", length), *self.headers]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        for chunk in self.chunks[:-1]:
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body", "body": self.chunks[-1]})


class FieldError(TypedDict):
    pointer: Annotated[str, about("A JSON pointer to the field, such as `#/data/successes`.")]
    detail: Annotated[str, about("The rule that it breaks, and how to mend it.")]


class Problem(TypedDict):
    """An error, as RFC 9457 describes."""

    title: Annotated[str, about("The status, in words.")]
    status: Annotated[int, about("The HTTP status.")]
    detail: Annotated[str, about("What went wrong.")]
    errors: NotRequired[Annotated[list[FieldError], about("In a 422: each field at fault.")]]


class Rejection(Exception):
    """Ends a request with a problem."""

    def __init__(self, status: int, detail: str, headers: Headers = ()) -> None:
        super().__init__(detail)
        self.reply = problem(status, detail, headers)


def problem(status: int, detail: str, headers: Headers = (), errors: list[FieldError] | None = None) -> Reply:
    body: Problem = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    if errors:
        body["errors"] = errors
    return Reply(status, PROBLEM_TYPE, [orjson.dumps(body)], headers)


def invalid(*refusals: Refusal) -> Reply:
    errors: list[FieldError] = []
    for refusal in refusals:
        steps = (str(step)[:250].replace("~", "~0").replace("/", "~1") for step in refusal.path)
        errors.append({"pointer": "/".join(["#", *steps]), "detail": refusal.sentence})
    others = f" See `errors` for {len(errors) - 1} more." if len(errors) > 1 else ""
    return problem(422, errors[0]["detail"] + others, errors=errors)


def unavailable(detail: str) -> Rejection:
    return Rejection(503, detail, [(b"retry-after", b"1")])
