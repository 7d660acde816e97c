"""The answer from `compare/plan`."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from conjugate_api.operations.common.answers import ModelWarning, Number, about


class DesignPoint(TypedDict):
    size: Annotated[float, about("Further trials, exposure or observations in the arm that is not the control.")]
    control_size: Annotated[float, about("The same for the control.")]
    probability_of_success: Annotated[
        Number, about("The probability that the rule is met, averaged over today's beliefs. Null if one is improper.")
    ]
    power: Annotated[list[float], about("The probability that the rule is met, at each of `true_values`.")]


class DesignSize(TypedDict):
    reaches: Annotated[
        int | None, about("A size that reaches the target while the one below it does not. Null is out of reach.")
    ]
    control_size: Annotated[float | None, about("The control's size that goes with it.")]


class ComparePlanAnswer(TypedDict):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("The rule is about the difference in this.")]
    warnings: Annotated[list[ModelWarning], about("Reasons to doubt today's posteriors.")]
    sample_size: NotRequired[
        Annotated[DesignSize, about("With `target`: for the first of `true_values`, or else for the average.")]
    ]
    curve: Annotated[list[DesignPoint], about("One for each of `sizes`, or for a few sizes about the one found.")]
