"""Forms in which any number may be a column."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cache
from typing import Annotated, get_args, get_origin

import numpy as np
from pydantic import BaseModel, Field
from pydantic.config import JsonDict
from pydantic_core import CoreSchema

from conjugate_api import limits
from conjugate_api.errors import Path, Refusal
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.schemas.base import Form, M, Model, reshape
from conjugate_api.schemas.numbers import Domain, ListOf, validated_by
from conjugate_api.schemas.prior import Component


@dataclass(frozen=True)
class Column:
    """A column's rows are held to the domain later, when a bad one can be skipped."""

    domain: Domain

    def read(self, sent: object) -> Real:
        if type(sent) is not list:
            return self.domain.number(sent)
        if len(sent) > limits.ROWS:
            raise Refusal(f"has {len(sent):,} rows, and the limit is {limits.ROWS:,}")
        return self.domain.array(sent)

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        number = self.domain.schema
        rows: JsonDict = {
            "type": "array",
            "items": number | {"type": [number["type"], "null"]},
            "maxItems": limits.ROWS,
        }
        return validated_by(self.read, {"anyOf": [number, rows]})


class Columnar(Model):
    @classmethod
    def may_be_empty(cls, name: str, others: Set[str]) -> bool:
        """A batch may have no rows."""
        return any(isinstance(rule, Column) for rule in cls.model_fields[name].metadata)


@cache
def columnar(model: type[M]) -> type[M]:
    """The model with columns for its numbers, also within nested priors, and without its raw values."""
    types: dict[str, object] = {}
    for name, field in model.model_fields.items():
        rules = {type(rule): rule for rule in field.metadata}
        inner = next(iter(get_args(field.annotation)), field.annotation)  # without `| None`
        if Domain in rules:
            types[name] = Annotated[Real, Column(rules[Domain])]
        elif ListOf in rules:
            types[name] = None
        elif get_origin(inner) is list and issubclass(part := get_args(inner)[0], Component):
            types[name] = Annotated[list[columnar(part)], Field(min_length=1, max_length=limits.COMPONENTS)] | None  # type: ignore[misc]
        elif isinstance(inner, type) and issubclass(inner, Form):
            types[name] = columnar(inner) if field.is_required() else columnar(inner) | None
    title = re.sub(r"Component\[Plain(\w+)Prior]", r"\1Component", model.__name__) + "Columns"
    return reshape(type(title, (Columnar, model), {"__doc__": model.__doc__, "__module__": __name__}), title, **types)


def columns_in(model: BaseModel, *path: str | int) -> Iterator[tuple[Path, Array, Domain | None]]:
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


def take(model: M, rows: Indices) -> M:
    """A copy of a request, or of any part of one, that holds only these rows."""

    def taken(value: object) -> object:
        if isinstance(value, np.ndarray):
            return value[rows]
        if isinstance(value, BaseModel):
            return take(value, rows)
        return list(map(taken, value)) if isinstance(value, list) else value

    return model.model_copy(update={name: taken(getattr(model, name)) for name in model.model_fields_set})
