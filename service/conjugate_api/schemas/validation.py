"""Validation, with pydantic's errors restated as refusals that say how to mend the request."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from conjugate_api.errors import Refusal
from conjugate_api.schemas.base import M

MOST_ERRORS = 20  # enough to mend by, without swelling the reply
_COMPLAINTS = {
    "missing": "is required",
    "model_type": "must be a JSON object",
    "dict_type": "must be a JSON object",
    "list_type": "must be a list",
    "too_long": "has more than the limit of {max_length:,} items",
    "too_short": "needs at least {min_length} items",
    "literal_error": "must be {expected}",
}


def validate(model: type[M], sent: object) -> M:
    try:
        return model.model_validate(sent)
    except ValidationError as error:
        first, *first.others = _refusals(error, model)
        raise first from None


def _refusals(error: ValidationError, model: type[BaseModel]) -> Iterator[Refusal]:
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
