"""Forms in which any number may be a column."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, get_args, get_origin

import numpy as np
from pydantic import BaseModel, Field
from pydantic_core import CoreSchema

from conjugate_api import limits
from conjugate_api.errors import Refusal
from conjugate_api.forms.base import Form, reshape
from conjugate_api.forms.numbers import NULLABLE, Domain, ListOf, validated_by
from conjugate_api.forms.priors import Component
from conjugate_api.numerics.elementwise import Real

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Column:
    """A column's rows are held to the domain later, when a bad one can be skipped."""

    domain: Domain

    def read(self, sent: Any) -> Real:
        if type(sent) is not list:
            return self.domain.number(sent)
        if len(sent) > limits.ROWS:
            raise Refusal(f"has {len(sent):,} rows, and the limit is {limits.ROWS:,}")
        return self.domain.array(sent)

    def __get_pydantic_core_schema__(self, *_: Any) -> CoreSchema:
        number = self.domain.schema
        rows = {"type": "array", "items": number | {"type": [number["type"], "null"]}, "maxItems": limits.ROWS}
        return validated_by(self.read, {"anyOf": [number, rows]})


@cache
def columnar(model: Any) -> Any:
    """The model with columns for its numbers, also within nested priors, and without its raw values."""
    types: dict[str, Any] = {}
    for name, field in model.model_fields.items():
        rules = {type(rule): rule for rule in field.metadata}
        inner = next(iter(get_args(field.annotation)), field.annotation)  # without `| None`
        if Domain in rules:
            types[name] = Annotated[Real, Column(rules[Domain]), NULLABLE if not field.is_required() else None]
        elif ListOf in rules:
            types[name] = None
        elif get_origin(inner) is list and issubclass(part := get_args(inner)[0], Component):
            types[name] = Annotated[list[columnar(part)], Field(min_length=1, max_length=limits.COMPONENTS)] | None  # type: ignore[misc]
        elif isinstance(inner, type) and issubclass(inner, Form):
            types[name] = columnar(inner) if field.is_required() else columnar(inner) | None
    stem = model.__name__
    if issubclass(model, Component):
        stem = model.model_fields["prior"].annotation.__name__.removeprefix("Plain").removesuffix("Prior") + "Component"
    return reshape(model, stem + "Columns", **types)


def columns_in(model: BaseModel, *path: str | int) -> Iterator[tuple[Path, Real, Domain | None]]:
    """Each column in a request, with its path and its rule."""
    for name, value in model.__dict__.items():
        if isinstance(value, np.ndarray):
            rules = type(model).model_fields[name].metadata
            yield (*path, name), value, next((rule.domain for rule in rules if isinstance(rule, Column)), None)
        elif isinstance(value, BaseModel):
            yield from columns_in(value, *path, name)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from columns_in(item, *path, name, index)


def take(value: Any, rows: Real) -> Any:
    """A copy of a request, or of any part of one, that holds only these rows."""
    if isinstance(value, np.ndarray):
        return value[rows]
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: take(field, rows) for name, field in value.__dict__.items()})
    if isinstance(value, list):
        return [take(item, rows) for item in value]
    return value
