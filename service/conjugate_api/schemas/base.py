"""Objects of optional fields, of which a caller sends exactly one set."""

from collections.abc import Set
from functools import cache
from typing import Annotated, Any, ClassVar, TypeAlias, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model, model_validator
from pydantic.fields import FieldInfo

from conjugate_api import limits
from conjugate_api.errors import Refusal
from conjugate_api.numerics.elementwise import Real

M = TypeVar("M", bound=BaseModel)
Label: TypeAlias = Annotated[str, StringConstraints(max_length=limits.LABEL_LENGTH)]
Name: TypeAlias = Annotated[str, StringConstraints(min_length=1, max_length=limits.LABEL_LENGTH)]
_UNSET: tuple[object, ...] = (None, [], {})


def optional(description: str, **constraints: Any) -> Any:
    return Field(None, description=description, **constraints)


def required(description: str, **constraints: Any) -> Any:
    return Field(description=description, **constraints)


def literals(annotation: object) -> list[str]:
    """The texts that a type allows by name, however deeply they lie within it."""
    if isinstance(annotation, str):
        return [annotation]
    return [text for inner in get_args(annotation) for text in literals(inner)]


def _is_optional_map(field: FieldInfo) -> bool:
    """As against an object whose fields all have defaults, such as `predict`, for which `{}` means something."""

    def is_map(annotation: object) -> bool:
        origin = get_origin(annotation)
        return origin is dict or (origin is not list and any(map(is_map, get_args(annotation))))

    return not field.is_required() and is_map(field.annotation)


class Model(BaseModel):
    # Building each validator on first use keeps start-up short.
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_unset(cls, sent: object) -> object:
        """Generated clients send a field that was never set as null, or as an empty list or map."""
        if (
            type(sent) is not dict
            or all(values := sent.values())
            or not (None in values or [] in values or {} in values)
        ):
            return sent
        filled = {name for name, value in sent.items() if value not in _UNSET or name not in cls.model_fields}
        return {
            name: value
            for name, value in sent.items()
            if name in filled
            or (value == [] and cls.may_be_empty(name, filled))
            or (value == {} and not (filled and _is_optional_map(cls.model_fields[name])))
        }

    @classmethod
    def may_be_empty(cls, name: str, others: Set[str]) -> bool:
        """Whether an empty list means something here, beside these other fields."""
        return False

    @classmethod
    def if_missing(cls) -> str:
        """What to add to the refusal of a request that lacks this object."""
        return ""


def reshape(base: type[M], title: str, /, **types: object) -> type[M]:
    """A subclass whose fields keep their descriptions but have new types. A type of None removes the field."""
    fields: dict[str, Any] = {}
    for name, annotation in types.items():
        original = base.model_fields[name]
        kept = Field(original.default, description=original.description)
        fields[name] = (ClassVar[None], None) if annotation is None else (annotation, kept)
    return create_model(title, __base__=base, __doc__=base.__doc__, **fields)


class Form(Model):
    forms: ClassVar[tuple[tuple[str, ...], ...]]
    extras: ClassVar[tuple[str, ...]] = ()  # optional fields that go with any form

    def sent(self) -> dict[str, Real]:
        """For a form of numbers."""
        return {name: value for name, value in self.__dict__.items() if value is not None}

    @classmethod
    def accepted(cls) -> list[tuple[str, ...]]:
        return [form for form in cls.forms if all(name in cls.model_fields for name in form)]

    @classmethod
    @cache
    def _form_sets(cls) -> set[frozenset[str]]:
        return set(map(frozenset, cls.forms))

    @classmethod
    def require_one_form(cls, names: Set[str]) -> None:
        if (sent := frozenset(names).difference(cls.extras)) in cls._form_sets():
            return
        accepted = "; or ".join(" + ".join(form) for form in cls.accepted())
        begun = [form for form in cls.accepted() if sent and sent < set(form)]
        if len(begun) == 1 or (begun and len(begun[0]) == len(sent) + 1):
            missing = next(name for name in begun[0] if name not in sent)
            raise Refusal(f"is required with {' + '.join(sorted(sent))}. The accepted forms are: {accepted}", missing)
        raise Refusal(
            f"holds {' + '.join(sorted(sent)) or 'nothing'}, but needs exactly one of these forms: {accepted}"
        )
