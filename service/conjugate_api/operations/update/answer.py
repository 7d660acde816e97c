"""The answer from `update`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Generic, NotRequired

from typing_extensions import TypedDict, TypeVar

from conjugate_api.distributions.base import Params
from conjugate_api.operations.common.answers import (
    CheckResult,
    Description,
    Influence,
    IntervalColumns,
    ModelWarning,
    Number,
    Numbers,
    P,
    Summary,
    about,
)

D = TypeVar("D", default=Params)  # the data's form in the schemas
U = TypeVar("U", default=Params)  # the form of a new unit's prior


class Sample(TypedDict):
    n: Annotated[int, about("How many raw values were sent.")]
    mean: Annotated[Number, about("Their mean, in the data's unit.")]
    variance: Annotated[Number, about("Their variance, with divisor n - 1.")]


class CountProbability(TypedDict):
    value: Annotated[float, about("As asked.")]
    probability: Annotated[Number, about("The probability of exactly that count.")]


class Predictive(Description):
    """New data, with the uncertainty in the parameters included."""

    probabilities: NotRequired[Annotated[list[CountProbability], about("For counts: one for each of `predict.at`.")]]


class Sensitivity(TypedDict, Generic[P]):
    posterior: Annotated[Summary[P], about("The posterior under this prior.")]
    log_bayes_factor: Annotated[
        Number, about("Natural log; above 0 the data favour this prior. Null if either is improper.")
    ]


class Curves(TypedDict):
    """Heights at each x. Null marks a pole, or a curve that does not exist."""

    x: Annotated[Numbers, about("Ascending values of the quantity.")]
    prior: Annotated[Numbers | None, about("The prior density.")]
    likelihood: Annotated[Numbers | None, about("The likelihood, scaled to the posterior's peak.")]
    posterior: Annotated[Numbers, about("The posterior density.")]
    alternatives: Annotated[dict[str, Numbers], about("The posterior density under each alternative prior.")]


class UnitColumns(TypedDict):
    """Each unit's posterior, given all the units. There is one item for each row of `data`, in the order sent."""

    ids: Annotated[Sequence[str | int] | None, about("Each unit's name, if there are any.")]
    mean: Annotated[Numbers, about("The posterior mean of each unit's own parameter.")]
    median: Annotated[Numbers, about("Its posterior median.")]
    interval: Annotated[IntervalColumns, about("Its equal-tailed credible interval.")]


class OtherModel(TypedDict):
    log_bayes_factor: Annotated[
        Number,
        about(
            "Natural log; above 0 the data favour that family over this one. Both priors are taken as flat on the log "
            "scales. Null if the data leave that improper."
        ),
    ]
    posterior: NotRequired[
        Annotated[Description, about("For `quantile` and `share_above`: that family's answer under `reference`.")]
    ]


class IncludedParts(TypedDict, Generic[U]):
    """What `include` adds, each under its own name. A table with one result has them too."""

    new_unit_prior: NotRequired[
        Annotated[U, about("With `new_unit_prior`, in a hierarchical family: `new_unit` as the plain family's prior.")]
    ]
    units: NotRequired[Annotated[UnitColumns, about("With `units`, in a hierarchical family.")]]
    other_models: NotRequired[
        Annotated[dict[str, OtherModel], about("With `other_models`, for lifetimes: the other family, by its name.")]
    ]
    checks: NotRequired[Annotated[list[CheckResult], about("With `checks`.")]]
    explanation: NotRequired[Annotated[str, about("With `explanation`.")]]
    curves: NotRequired[Annotated[Curves, about("With `curves`: the plot's points.")]]


class UpdateAnswer(IncludedParts[U], Generic[P, D, U]):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What the summaries describe.")]
    prior: Annotated[Summary[P], about("The prior. An improper one has null figures.")]
    data: Annotated[D, about("The summary of what was sent, before `weight`.")]
    posterior: Annotated[Summary[P], about("The posterior.")]
    influence: Annotated[Influence, about("What the prior is worth, beside the data.")]
    warnings: Annotated[list[ModelWarning], about("Reasons to doubt the answer.")]
    sample: NotRequired[Annotated[Sample, about("With raw numeric values.")]]
    predictive: NotRequired[Annotated[Predictive, about("With `predict`.")]]
    sensitivity: NotRequired[Annotated[dict[str, Sensitivity[P]], about("With `alternative_priors`, by name.")]]
    log_marginal_likelihood: NotRequired[
        Annotated[
            Number,
            about(
                "With `evidence`: the natural log of the data's probability or density. Null if that is not determined."
            ),
        ]
    ]
    draws: NotRequired[
        Annotated[Mapping[str, Numbers], about("With `draws`, by quantity. Each position is one joint draw.")]
    ]
