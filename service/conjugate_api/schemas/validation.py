"""Validation, with pydantic's errors restated as refusals that say how to mend the request."""

import json
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from conjugate_api.errors import Refusal
from conjugate_api.schemas.base import M, Model
from conjugate_api.schemas.numbers import unboxing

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
_PASTED_ANSWERS: dict[tuple[int | str, ...], str] = {
    ("prior", "params"): "params",
    ("prior", "posterior"): "posterior.params",
    ("prior", "next_prior"): "next_prior",
    ("prior", "new_unit_prior"): "new_unit_prior",
}


def validate(model: type[M], sent: object) -> M:
    try:
        return model.model_validate(sent)
    except ValidationError as error:
        first, *first.others = _refusals(error, model)
        raise first from None


def _refusals(error: ValidationError, model: type[BaseModel]) -> Iterator[Refusal]:
    faults = error.errors(include_url=False)[:MOST_ERRORS]
    for fault in faults:
        # A pasted answer has many fields that a prior lacks, and one cause.
        if fault["type"] == "extra_forbidden" and (inner := _PASTED_ANSWERS.get(fault["loc"][-2:])):
            advice = f"is part of an answer. To carry a result on, send only what `{inner}` holds as the prior"
            yield Refusal(advice, *fault["loc"])
            return
    for fault in faults:
        path = [step for step in fault["loc"] if step != "[key]"]
        if isinstance(refusal := fault.get("ctx", {}).get("error"), Refusal):
            yield refusal.under(*path)
        else:
            yield Refusal(_complaint(fault, model), *path)


def _complaint(fault: ErrorDetails, model: type[BaseModel]) -> str:
    if fault["type"] == "extra_forbidden":
        *parents, name = fault["loc"]
        known = list(_model_at(model, parents).model_fields)
        if places := " or ".join(_places_of(model, str(name))):
            advice = f": it belongs {places}"
        else:
            advice = "".join(f" (did you mean {guess}?)" for guess in get_close_matches(str(name)[:100], known, 1))
        return f"is not a field here{advice}. The fields here are: {', '.join(known)}"
    return _rule(fault) + _right_form(fault, model)


def _places_of(model: type[BaseModel], name: str) -> Iterator[str]:
    """Where a request does have a field of this name: at its top level, or one level down."""
    if name in model.model_fields:
        yield "at the top level of the request"
    for outer, field in model.model_fields.items():
        inner = next(iter(get_args(field.annotation)), field.annotation)  # without `| None`
        if isinstance(inner, type) and issubclass(inner, BaseModel) and name in inner.model_fields:
            yield f'in `{outer}`, as "{outer}": {{"{name}": …}}'


def _right_form(fault: ErrorDetails, model: type[BaseModel]) -> str:
    sent = fault["input"]
    if fault["type"] == "missing" and len(fault["loc"]) == 1:
        form = model.model_fields[str(fault["loc"][0])].annotation
        return form.if_missing() if isinstance(form, type) and issubclass(form, Model) else ""
    if fault["type"] == "list_type" and type(sent) in (int, float, str):
        return f", even of one item: write [{json.dumps(sent)[:50]}]"
    if fault["type"] == "model_type" and type(sent) is str and "name" in _model_at(model, fault["loc"]).model_fields:
        return f': write a name as {{"name": {json.dumps(sent[:50])}}}'
    return unboxing(sent) if fault["type"].endswith(("_type", "literal_error")) else ""


def _rule(fault: ErrorDetails) -> str:
    if fault["type"] in _COMPLAINTS:
        return _COMPLAINTS[fault["type"]].format(**fault.get("ctx", {}))
    _, should, rule = fault["msg"].partition(" should")
    return f"should{rule}" if should else f"is not valid: {fault['msg']}"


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
