"""`plan` and `plan/plot`: the chance that a study will succeed, and how large it must be."""

from dataclasses import replace
from typing import cast

from conjugate_api.families.base import Examples, Family
from conjugate_api.operations.base import Operation, pictures
from conjugate_api.operations.plan.answer import PlanAnswer
from conjugate_api.operations.plan.chart import plan_plot
from conjugate_api.operations.plan.request import PlanRequest
from conjugate_api.operations.plan.run import plan


def _examples(family: Family) -> Examples:
    search = {"prior": family.first_example["prior"], "data": family.first_example["data"], **family.example_plan}
    listed = {key: value for key, value in search.items() if key not in ("target", "max_size")}
    sizes = [cast(int, search["max_size"]) // parts for parts in (10, 4, 1)]
    return {"How much more data is needed?": search, "The chance of success at three sizes": listed | {"sizes": sizes}}


PLAN = Operation(
    path="plan",
    summary="Plan a study",
    description=(
        "The probability that more data will meet a rule, the result that would do it, and the size that reaches "
        "a target."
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
    description="The probability of success at each size, with the target.",
    formats=pictures(plan_plot),
    answer=None,
)
