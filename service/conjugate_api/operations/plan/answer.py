"""The answer from `plan`."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from conjugate_api.operations.common.answers import ModelWarning, Number, about


class PlanPoint(TypedDict):
    size: Annotated[float, about("Further trials, exposure, time on test or observations.")]
    probability_of_success: Annotated[
        Number, about("The probability that the rule is met at this size. An improper belief's average is null.")
    ]
    false_success: Annotated[float, about("That probability if the truth equals the rule's `threshold`.")]
    power: NotRequired[Annotated[list[float], about("That probability at each of `true_values`.")]]
    boundary: Annotated[
        Number, about("The least extreme total, or mean, of the new data alone that succeeds. Null if none does.")
    ]


class SampleSize(TypedDict):
    """For counts the curve is a sawtooth, so the two can differ. Null is out of reach."""

    first_reaches: Annotated[int | None, about("The smallest size that reaches the target.")]
    stays_above: Annotated[int | None, about("The smallest size from which it holds up to `max_size`.")]


class PlanAnswer(TypedDict):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What the rule is about.")]
    curve: Annotated[list[PlanPoint], about("One for each of `sizes`, or up to 100 even steps to `max_size`.")]
    sample_size: NotRequired[Annotated[SampleSize, about("With `target`.")]]
    warnings: Annotated[list[ModelWarning], about("Reasons to doubt today's posterior.")]
