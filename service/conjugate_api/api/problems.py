"""Replies that can cross between processes, and errors as RFC 9457 problems."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Annotated, NamedTuple, NotRequired
from urllib.parse import quote

import orjson
from typing_extensions import TypedDict

from conjugate_api.errors import Refusal
from conjugate_api.operations.common.answers import about

PROBLEM_TYPE = "application/problem+json"


class Reply(NamedTuple):
    status: int
    media_type: str
    content: bytes
    headers: Mapping[str, str] | None = None


class FieldError(TypedDict):
    pointer: Annotated[str, about("A percent-encoded JSON pointer to the field, such as `#/data/successes`.")]
    detail: Annotated[str, about("The rule that it breaks, and how to mend it.")]


class Problem(TypedDict):
    """An error, as RFC 9457 describes."""

    title: Annotated[str, about("The status, in words.")]
    status: Annotated[int, about("The HTTP status.")]
    detail: Annotated[str, about("What went wrong.")]
    errors: NotRequired[Annotated[list[FieldError], about("In a 422: each field at fault.")]]


class Rejection(Exception):
    """Ends a request with a problem."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.reply = problem(status, detail, {"Retry-After": "1"} if status == 503 else None)


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, errors: list[FieldError] | None = None
) -> Reply:
    body: Problem = {"title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return Reply(status, PROBLEM_TYPE, orjson.dumps({**body, "errors": errors} if errors else body), headers)


def invalid(refusal: Refusal) -> Reply:
    errors: list[FieldError] = []
    for each in (refusal, *refusal.others):
        steps = (str(step)[:250].replace("~", "~0").replace("/", "~1") for step in each.path)
        # The pointer is a URI fragment, in which only these signs stand for themselves (RFC 6901, §6).
        errors.append({"pointer": "#" + quote("/".join(["", *steps]), "/?:@!$&'()*+,;="), "detail": each.sentence})
    others = f" See `errors` for {len(refusal.others)} more." if refusal.others else ""
    return problem(422, refusal.sentence + others, errors=errors)
