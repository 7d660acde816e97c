"""`compare/plan` and its plot: the chance that a study with two arms will succeed, and how large it must be."""

from dataclasses import replace
from typing import cast

from conjugate_api.families.base import Examples, Family, Fields
from conjugate_api.operations.base import Operation, pictures
from conjugate_api.operations.compare_plan.answer import ComparePlanAnswer
from conjugate_api.operations.compare_plan.chart import compare_plan_plot
from conjugate_api.operations.compare_plan.request import ComparePlanRequest
from conjugate_api.operations.compare_plan.run import compare_plan
from conjugate_api.operations.plan.examples import ONE_SIZE, one_arm_example, study_examples


def _examples(family: Family) -> Examples:
    """The control's true value is the threshold of the family's example for one arm."""
    one_arm, (control, group, *_) = one_arm_example(family), family.example_groups
    rule, true_values = cast(Fields, one_arm["rule"]), cast(list[float], one_arm["true_values"])
    constants = {"data": one_arm["data"]} if "data" in one_arm else {}
    search: Fields = {
        "prior": one_arm["prior"],
        "groups": {control: constants, group: constants},
        "control": control,
        "rule": {**rule, "threshold": 0},
        "true_values": [{control: rule["threshold"], group: true_values[0]}],
        "target": one_arm["target"],
        "max_size": 2 * cast(int, one_arm["max_size"]),
    }
    examples = study_examples(search)
    so_far: Fields = {name: {"data": family.example_groups[name]} for name in (control, group)}
    return {**examples, "Part-way through: is it worth going on?": {**examples[ONE_SIZE], "groups": so_far}}


COMPARE_PLAN = Operation(
    path="compare/plan",
    summary="Plan a study with two arms",
    description=(
        "The probability that more data will meet a rule on group - control: on average, and at any true values. "
        "Also the size that reaches a target, and the error rates of several `looks`. There is no simulation."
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
    description="The chance of success against the size or the true values, and the boundaries of any `looks`.",
    formats=pictures(compare_plan_plot),
    answer=None,
)
