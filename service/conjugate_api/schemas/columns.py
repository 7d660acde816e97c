"""Forms in which any number may be a column."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cache
from typing import Annotated, TypeAlias, TypeVar, cast, get_args, get_origin

import numpy as np
from pydantic import BaseModel, Field
from pydantic.config import JsonDict
from pydantic_core import CoreSchema

from conjugate_api import limits
from conjugate_api.errors import Path, Refusal, require
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.schemas.base import Form, M, Model, reshape
from conjugate_api.schemas.numbers import FINITE, Domain, ListOf, validated_by
from conjugate_api.schemas.prior import Component

T = TypeVar("T")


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
        item: JsonDict = (
            {"anyOf": [number, {"type": "null"}]}
            if self.domain.booleans
            else number | {"type": [number["type"], "null"]}
        )
        rows: JsonDict = {"type": "array", "items": item, "maxItems": limits.ROWS}
        return validated_by(self.read, {"anyOf": [number, rows]})


ThresholdColumns: TypeAlias = Annotated[list[Annotated[Real, Column(FINITE)]], Field(max_length=limits.POINTS)] | None


class Columnar(Model):
    @classmethod
    def may_be_empty(cls, name: str, others: Set[str]) -> bool:
        """A batch may have no rows."""
        return any(isinstance(rule, Column) for rule in cls.model_fields[name].metadata)


@cache
def columnar(model: type[M], *, raw_rows: bool = False) -> type[M]:
    """The model with columns for its numbers, also within nested priors.

    Its raw values are left out, unless `raw_rows` says that each is a row of its own.
    """
    types: dict[str, object] = {}
    for name, field in model.model_fields.items():
        rules = {type(rule): rule for rule in field.metadata}
        inner = next(iter(get_args(field.annotation)), field.annotation)  # without `| None`
        if Domain in rules:
            types[name] = Annotated[Real, Column(rules[Domain])]
        elif ListOf in rules:
            types[name] = Annotated[Real, Column(rules[ListOf].domain)] if raw_rows and name != "repeats" else None
        elif name == "thresholds":
            types[name] = ThresholdColumns
        elif get_origin(inner) is list and isinstance(part := get_args(inner)[0], type) and issubclass(part, Component):
            types[name] = Annotated[list[columnar(part)], Field(min_length=1, max_length=limits.COMPONENTS)] | None  # type: ignore[misc]
        elif isinstance(inner, type) and issubclass(inner, Form):
            types[name] = columnar(inner) if field.is_required() else columnar(inner) | None
    title = re.sub(r"Component\[Plain(\w+)Prior]", r"\1Component", model.__name__)
    title += "Steps" if raw_rows else "Columns"
    return reshape(type(title, (Columnar, model), {"__doc__": model.__doc__, "__module__": __name__}), title, **types)


def columns_in(part: object, *path: str | int, domain: Domain = FINITE) -> Iterator[tuple[Path, Array, Domain]]:
    """Each column in any part of a request, with its path and its rule."""
    if isinstance(part, np.ndarray):
        yield path, part, domain
    elif isinstance(part, BaseModel):
        for name, value in part.__dict__.items():
            if not isinstance(value, np.ndarray | BaseModel | list):
                continue
            rules = type(part).model_fields[name].metadata
            own = next((rule.domain for rule in rules if isinstance(rule, Column)), FINITE)
            yield from columns_in(value, *path, name, domain=own)
    elif isinstance(part, list):
        for index, item in enumerate(part):
            yield from columns_in(item, *path, index)


def take(part: T, rows: Indices | int) -> T:
    """A copy of any part of a request that holds only these rows. For one row, its columns become plain numbers."""
    if isinstance(part, np.ndarray):
        return cast(T, part[rows])
    if isinstance(part, BaseModel):
        return part.model_copy(update={name: take(getattr(part, name), rows) for name in part.model_fields_set})
    if isinstance(part, dict):
        return cast(T, {name: take(item, rows) for name, item in part.items()})
    return cast(T, [take(item, rows) for item in part]) if isinstance(part, list) else part


def checked(part: T, rows: Indices, *path: str) -> T:
    """These rows of a part, which must obey their columns' rules."""
    taken = take(part, rows)
    for place, column, domain in columns_in(taken, *path):
        require(domain.holds(column), domain.complaint, *place)
    return taken
