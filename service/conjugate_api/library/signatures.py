"""Shows each function's keywords to `help` and to a notebook, which unlike a type checker do not read `Unpack`."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

from conjugate_api.operations.catalogue import OPERATIONS

F = TypeVar("F", bound=Callable[..., object])
_EXAMPLE = "\n\n>>> "


def with_keywords(function: F) -> F:
    """Adds the fields of the operation that the function is named after, to its signature and to its docstring."""
    fields = OPERATIONS[function.__name__.replace("_", "/")].request.model_fields
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    keywords, lines = [], []
    for name, field in sorted(fields.items(), key=lambda item: not item[1].is_required()):
        default = inspect.Parameter.empty if field.is_required() else field.default
        keywords.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
        lines.append(
            textwrap.fill(f"{name}: {field.description}", 110, initial_indent=" " * 4, subsequent_indent=" " * 8)
        )
    summary, start, example = (inspect.getdoc(function) or "").partition(_EXAMPLE)
    function.__doc__ = "\n".join([summary, "", "Keywords:", *lines]) + start + example
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *keywords])
    return function
