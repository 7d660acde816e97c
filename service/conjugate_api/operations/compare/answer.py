"""The answer from `compare`."""

from typing import Annotated, Generic, NotRequired

from typing_extensions import TypedDict

from conjugate_api.operations.common.answers import (
    Exceedance,
    Influence,
    Interval,
    ModelWarning,
    Number,
    P,
    Summary,
    about,
)


class Gap(TypedDict):
    mean: Annotated[Number, about("Null if it diverges.")]
    median: Annotated[Number, about("The posterior median.")]
    interval: Annotated[Interval, about("The equal-tailed credible interval.")]
    exceedance: Annotated[list[Exceedance], about("One for each threshold, in the order asked.")]


class VersusControl(TypedDict):
    probability_better: Annotated[
        float, about("The probability that this group beats the control, in the direction of `best`.")
    ]
    difference: Annotated[Gap, about("Group minus control, in the quantity's unit.")]
    ratio: NotRequired[
        Annotated[Gap, about("Group over control, if the control is above 0 with probability over 0.999.")]
    ]


class GroupAnswer(TypedDict, Generic[P]):
    posterior: Annotated[Summary[P], about("As in `update`.")]
    influence: Annotated[Influence, about("As in `update`.")]
    warnings: Annotated[list[ModelWarning], about("As in `update`.")]
    probability_best: Annotated[float, about("The probability that this group is the best.")]
    expected_loss: Annotated[
        Number, about("The expected shortfall from the best group, in the quantity's unit. Null if it diverges.")
    ]
    versus_control: NotRequired[Annotated[VersusControl, about("With a `control`, for every other group.")]]


class AlternativeRanking(TypedDict, Generic[P]):
    """The same comparison under other priors."""

    groups: Annotated[dict[str, GroupAnswer[P]], about("By name. Their warnings are only those about the prior.")]
    log_bayes_factor: Annotated[
        Number, about("Natural log; above 0 the data favour this alternative. Null if a changed prior is improper.")
    ]


class CompareAnswer(TypedDict, Generic[P]):
    explanation: NotRequired[Annotated[str, about("Which group leads, how surely and by how much.")]]
    warnings: Annotated[
        list[ModelWarning],
        about("Reasons to doubt the ranking: `prior-decides`, `sample-ratio-mismatch`, and the groups' own."),
    ]
    groups: Annotated[dict[str, GroupAnswer[P]], about("By name.")]
    sensitivity: NotRequired[Annotated[dict[str, AlternativeRanking[P]], about("With `alternative_priors`, by name.")]]
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What was compared.")]
