"""`plan` and `plan/plot`: the chance that a study will succeed, and how large it must be."""

from dataclasses import replace
from typing import cast

from conjugate_api.families.base import Examples, Family
from conjugate_api.operations.base import Operation, pictures
from conjugate_api.operations.plan.answer import PlanAnswer
from conjugate_api.operations.plan.chart import plan_plot
from conjugate_api.operations.plan.examples import one_arm_example, study_examples
from conjugate_api.operations.plan.request import PlanRequest
from conjugate_api.operations.plan.run import plan


def _examples(family: Family) -> Examples:
    search = one_arm_example(family)
    # Without `true_value`, a target is for the average over today's belief.
    return study_examples({**search, "true_value": cast(list[float], search["true_values"])[0]})


PLAN = Operation(
    path="plan",
    summary="Plan a study",
    description=(
        "The probability that more data will meet a rule, the result that would do it, and the size that reaches "
        "a target. With `looks`, the error rates and boundaries of a study that may stop early."
    ),
    request=PlanRequest,
    formats={"json": plan},
    answer=lambda _: PlanAnswer,
    examples=_examples,
    serves=lambda family: family.study is not None,
)


PLAN_PLOT = replace(
    PLAN,
    path="plan/plot",
    summary="Draw a study's chance of success",
    description="The probability of success against the size or the true value, and the boundaries of any `looks`.",
    formats=pictures(plan_plot),
    answer=None,
)
