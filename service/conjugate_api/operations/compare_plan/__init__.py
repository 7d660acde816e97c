"""`compare/plan` and its plot: the chance that a study with two arms will succeed, and how large it must be."""

from dataclasses import replace
from typing import cast

from conjugate_api.distributions.base import Tree
from conjugate_api.families.base import Examples, Family
from conjugate_api.operations.base import Operation, pictures
from conjugate_api.operations.compare_plan.answer import ComparePlanAnswer
from conjugate_api.operations.compare_plan.chart import compare_plan_plot
from conjugate_api.operations.compare_plan.request import ComparePlanRequest
from conjugate_api.operations.compare_plan.run import compare_plan


def _examples(family: Family) -> Examples:
    groups = dict(list(family.example_groups.items())[:2])
    rule = cast(dict[str, Tree], family.example_plan["rule"]) | {"threshold": 0, "probability": 0.99}
    interim: dict[str, Tree] = {
        "prior": family.first_example["prior"],
        "groups": {name: {"data": data} for name, data in groups.items()},
        "control": next(iter(groups)),
        "rule": rule,
    }
    return {
        "Part-way through: is it worth going on?": interim | {"sizes": [100, 1000]},
        "How much more data is needed?": interim | {"target": 0.5, "max_size": 20_000},
    }


COMPARE_PLAN = Operation(
    path="compare/plan",
    summary="Plan a study with two arms",
    description=(
        "The probability that more data will meet a rule on group - control: on average, and at any true values. "
        "Also the size that reaches a target. There is no simulation."
    ),
    request=ComparePlanRequest,
    formats={"json": compare_plan},
    answer=lambda _: ComparePlanAnswer,
    examples=_examples,
    # The rule is on a difference of the parameter itself.
    serves=lambda family: family.study is not None and len(family.quantities) == 1,
)


COMPARE_PLAN_PLOT = replace(
    COMPARE_PLAN,
    path="compare/plan/plot",
    summary="Draw a two-arm study's chance of success",
    description="The power at each of `true_values`, or else the average chance of success, against the size.",
    formats=pictures(compare_plan_plot),
    answer=None,
)
