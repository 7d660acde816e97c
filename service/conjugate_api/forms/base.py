"""Objects of optional fields, of which a caller sends exactly one set."""

from collections.abc import Collection
from typing import Annotated, Any, ClassVar, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model

from conjugate_api import limits
from conjugate_api.errors import Refusal

M = TypeVar("M", bound=BaseModel)
Label: TypeAlias = Annotated[str, StringConstraints(max_length=limits.LABEL_LENGTH)]
Name: TypeAlias = Annotated[str, StringConstraints(min_length=1, max_length=limits.LABEL_LENGTH)]


def optional(description: str, **constraints: Any) -> Any:
    return Field(None, description=description, **constraints)


def required(description: str, **constraints: Any) -> Any:
    return Field(description=description, **constraints)


class Model(BaseModel):
    # Building each validator on first use keeps start-up short.
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


def reshape(base: type[M], title: str, /, **types: Any) -> type[M]:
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

    def sent(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if value is not None}

    @classmethod
    def accepted(cls) -> list[tuple[str, ...]]:
        return [form for form in cls.forms if all(name in cls.model_fields for name in form)]

    @classmethod
    def require_one_form(cls, names: Collection[str]) -> None:
        sent = set(names).difference(cls.extras)
        for form in cls.forms:
            if len(form) == len(sent) and sent.issuperset(form):
                return
        accepted = "; or ".join(" + ".join(form) for form in cls.accepted())
        begun = [form for form in cls.accepted() if sent and sent < set(form)]
        if len(begun) == 1:
            missing = next(name for name in begun[0] if name not in sent)
            raise Refusal(f"is required with {' + '.join(sorted(sent))}. The accepted forms are: {accepted}", missing)
        raise Refusal(
            f"holds {' + '.join(sorted(sent)) or 'nothing'}, but needs exactly one of these forms: {accepted}"
        )
