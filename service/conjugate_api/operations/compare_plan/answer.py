"""The answer from `compare/plan`."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from conjugate_api.operations.common.answers import ModelWarning, Number, about
from conjugate_api.operations.plan.answer import ExpectedSizes, LookRows, RuleProbability


class DesignPoint(TypedDict):
    size: Annotated[float, about("Further trials, exposure or observations in the arm that is not the control.")]
    control_size: Annotated[float, about("The same for the control.")]
    probability_of_success: Annotated[
        Number, about("That the rule is met, averaged over today's beliefs. Null if one is improper, or with `looks`.")
    ]
    false_success: Annotated[
        Number,
        about("That chance with the control as in the first of `true_values`, and the group at the threshold from it."),
    ]
    power: Annotated[list[float], about("The probability that the rule is met, at each of `true_values`.")]
    rule_probability: NotRequired[RuleProbability]
    expected_size: NotRequired[ExpectedSizes]
    looks: NotRequired[LookRows]


class DesignSize(TypedDict):
    reaches: Annotated[
        int | None, about("A size that reaches the target while the one below it does not. Null is out of reach.")
    ]
    control_size: Annotated[float | None, about("The control's size that goes with it.")]
    rule_probability: NotRequired[RuleProbability]


class ComparePlanAnswer(TypedDict):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("The rule is about the difference in this.")]
    warnings: Annotated[list[ModelWarning], about("Reasons to doubt today's posteriors, and why a size is null.")]
    true_values: NotRequired[
        Annotated[list[dict[str, float]], about("As sent: what each item of a row's lists is for.")]
    ]
    sample_size: NotRequired[
        Annotated[DesignSize, about("With `target`: for the first of `true_values`, or else for the average.")]
    ]
    curve: Annotated[list[DesignPoint], about("One for each of `sizes`, or for a few sizes about the one found.")]
