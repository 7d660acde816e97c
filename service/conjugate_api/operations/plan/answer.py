"""The answer from `plan`."""

from typing import Annotated, NotRequired, TypeAlias

from typing_extensions import TypedDict

from conjugate_api.operations.common.answers import ModelWarning, Number, about


class Look(TypedDict):
    size: Annotated[float, about("The further data in hand at this look.")]
    control_size: NotRequired[Annotated[float, about("With two arms, the same for the control.")]]
    success: Annotated[list[float], about("The chance of stopping here with success, at each of `true_values`.")]
    futility: Annotated[list[float], about("The same for stopping here for futility, which the last look does not.")]
    false_success: Annotated[Number, about("This look's part of the study's `false_success`.")]
    boundary: NotRequired[
        Annotated[Number, about("With one arm, the least extreme total, or mean, of the new data that succeeds here.")]
    ]
    futility_boundary: NotRequired[Annotated[Number, about("The same for stopping for futility. Null if none does.")]]


RuleProbability: TypeAlias = Annotated[
    Number, about("With `rule.false_success`: the least bar, the same at every look, that holds it. Round it up.")
]
ExpectedSizes: TypeAlias = Annotated[
    list[float], about("With `looks`: the average `size` at which the study stops, at each of `true_values`.")
]
LookRows: TypeAlias = Annotated[list[Look], about("With `looks`: one for each.")]


class PlanPoint(TypedDict):
    size: Annotated[float, about("Further trials, exposure, time on test or observations.")]
    probability_of_success: Annotated[
        Number,
        about("The probability that the rule is met. The average is null for an improper belief, and with `looks`."),
    ]
    false_success: Annotated[float, about("That probability if the truth equals the rule's `threshold`.")]
    power: NotRequired[Annotated[list[float], about("That probability at each of `true_values`.")]]
    boundary: Annotated[
        Number, about("The least extreme total, or mean, of the new data alone that succeeds. Null if none does.")
    ]
    rule_probability: NotRequired[RuleProbability]
    expected_size: NotRequired[ExpectedSizes]
    looks: NotRequired[LookRows]


class SampleSize(TypedDict):
    """For counts the curve is a sawtooth, so the two can differ. Null is out of reach."""

    first_reaches: Annotated[int | None, about("The smallest size that reaches the target.")]
    stays_above: Annotated[int | None, about("The smallest size from which it holds up to `max_size`.")]


class PlanAnswer(TypedDict):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What the rule is about.")]
    curve: Annotated[list[PlanPoint], about("One for each of `sizes`, or else for sizes up to `max_size`.")]
    sample_size: NotRequired[Annotated[SampleSize, about("With `target`.")]]
    true_values: NotRequired[Annotated[list[float], about("As sent: what each item of a row's lists is for.")]]
    warnings: Annotated[list[ModelWarning], about("Reasons to doubt today's posterior, and why a size is null.")]
