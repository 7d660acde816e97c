"""The examples as a reader first meets them: with an explanation, a titled picture, and a form that assumes nothing."""

from typing import Any, cast, get_args

from pydantic import BaseModel

from conjugate_api.api.jobs import takes_form
from conjugate_api.distributions.base import Tree
from conjugate_api.families.base import Examples, Family, Fields
from conjugate_api.operations.base import Operation
from conjugate_api.operations.compare import COMPARE_PLOT
from conjugate_api.operations.update import PLOT


def shown_examples(family: Family, operation: Operation[Any]) -> Examples:
    examples = operation.examples(family)
    title, first = next(iter(examples.items()))
    added: dict[str, Tree] = {}
    if takes_form(operation):
        # A form stays filled in while its reader uploads a file, and an example's prior would move their results.
        added["prior"] = _neutral(family.prior_form)
    elif operation.answer is None:
        figure: dict[str, Tree] = {"title": title}
        if operation is PLOT or operation is COMPARE_PLOT:
            figure["x_label"] = family.axis_label(str(first.get("quantity", family.quantities[0])))
        added["figure"] = figure | cast(dict[str, Tree], first.get("figure", {}))
    elif "explanation" in _choices(operation.request, "include"):
        added["include"] = list(dict.fromkeys(["explanation", *cast(list[str], first.get("include", []))]))
    return {**examples, title: {**first, **added}}


def _neutral(prior_form: type[BaseModel]) -> Fields:
    if names := [name for name in ("reference", "jeffreys") if name in _choices(prior_form, "name")]:
        return {"name": names[0]}
    return {name: {"name": "jeffreys"} for name in prior_form.model_fields}


def _choices(model: type[BaseModel], name: str) -> list[object]:
    """The literal values in a field's type."""

    def leaves(annotation: object) -> list[object]:
        return [leaf for inner in get_args(annotation) for leaf in leaves(inner)] or [annotation]

    return leaves(model.model_fields[name].annotation) if name in model.model_fields else []
