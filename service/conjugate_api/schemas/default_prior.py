"""The prior that says least, to show how much another one matters."""

from functools import cache
from typing import cast

from conjugate_api.schemas.prior import Prior


def default_prior(like: Prior) -> Prior | None:
    """The same form with the name `jeffreys` or `reference`, or with that name for each of its independent parts."""
    if named := _named_default(type(like)):
        return named
    parts = {field: default_prior(part) for field, part in like if isinstance(part, Prior)}
    return like.model_construct(None, **parts) if parts and all(parts.values()) else None


@cache
def _named_default(form: type[Prior]) -> Prior | None:
    return form.model_construct(None, name=name) if (name := default_name(form)) else None


@cache
def default_name(form: type[Prior]) -> str | None:
    return cast(str | None, (form.default_fields() or {}).get("name"))
