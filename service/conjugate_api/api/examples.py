"""The examples as a reader first meets them: with an explanation, a titled picture, and a form that assumes nothing."""

from typing import Any, cast

from conjugate_api.api.jobs import takes_form
from conjugate_api.distributions.base import Tree
from conjugate_api.families.base import Examples, Family
from conjugate_api.operations.base import Operation
from conjugate_api.operations.compare import COMPARE_PLOT
from conjugate_api.operations.update import PLOT
from conjugate_api.schemas.base import literals


def shown_examples(family: Family, operation: Operation[Any]) -> Examples:
    examples = operation.examples(family)
    title, first = next(iter(examples.items()))
    added: dict[str, Tree] = {}
    if takes_form(operation):
        # A form stays filled in while its reader uploads a file, and an example's prior would move their results.
        added["prior"] = family.prior_form.default_fields() or first["prior"]
    elif operation.answer is None:
        figure: dict[str, Tree] = {"title": title}
        if operation is PLOT or operation is COMPARE_PLOT:
            figure["x_label"] = family.axis_label(str(first.get("quantity", family.quantities[0])))
        added["figure"] = figure | cast(dict[str, Tree], first.get("figure", {}))
    elif (include := operation.request.model_fields.get("include")) and "explanation" in literals(include.annotation):
        added["include"] = list(dict.fromkeys(["explanation", *cast(list[str], first.get("include", []))]))
    return {**examples, title: {**first, **added}}
