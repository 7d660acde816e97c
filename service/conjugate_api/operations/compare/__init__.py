"""`compare` and `compare/plot`: independent groups side by side."""

from dataclasses import replace

from conjugate_api.distributions.base import Tree
from conjugate_api.families.base import Examples, Family
from conjugate_api.operations.base import Operation, generic, pictures
from conjugate_api.operations.compare.answer import CompareAnswer
from conjugate_api.operations.compare.chart import MOST_OVERLAID, compare_plot
from conjugate_api.operations.compare.request import CompareRequest
from conjugate_api.operations.compare.run import compare


def _examples(family: Family) -> Examples:
    first = family.first_example
    request: dict[str, Tree] = {key: first[key] for key in ("prior", "quantity") if key in first}
    request |= family.example_ranking
    request["groups"] = {name: {"data": data} for name, data in family.example_groups.items()}
    control = next(iter(family.example_groups))
    return {
        f"Against {control}, as the control": request | {"control": control},
        "Which is lowest?": request | {"best": "lowest"},
    }


COMPARE = Operation(
    path="compare",
    summary="Compare groups",
    description=(
        "Each group's probability of being best and expected loss, and its difference and ratio against a "
        "control. There is no sampling."
    ),
    request=CompareRequest,
    formats={"json": compare},
    answer=lambda family: generic(CompareAnswer, family.prior_form),
    examples=_examples,
    serves=lambda family: family.has_compare,
)


COMPARE_PLOT = replace(
    COMPARE,
    path="compare/plot",
    summary="Draw a comparison",
    description=(
        "Overlays the posteriors, and adds the differences from a control. "
        f"Over {MOST_OVERLAID} groups become a forest plot."
    ),
    formats=pictures(compare_plot),
    answer=None,
)
