"""The parts that answers share. They are plain dicts at run time, and these types give them their schemas."""

from typing import Annotated, Generic, NotRequired, TypeAlias

from pydantic import Field, GetPydanticSchema
from typing_extensions import TypedDict, TypeVar

from conjugate_api.distributions.base import Params
from conjugate_api.numerics.elementwise import Array

P = TypeVar("P", default=Params)  # a prior's form in the schemas
# NaN and infinity are written as null.
Number: TypeAlias = Annotated[float, GetPydanticSchema(lambda _, handler: handler(float | None))]
Numbers: TypeAlias = Annotated[Array, GetPydanticSchema(lambda _, handler: handler(list[float | None]))]


def about(description: str) -> object:
    return Field(description=description)


class Range(TypedDict):
    lower: Annotated[Number, about("The lower end, in the quantity's unit.")]
    upper: Annotated[Number, about("The upper end, in the quantity's unit.")]


class Interval(Range):
    """An equal-tailed credible interval."""

    level: Annotated[float, about("The probability inside it.")]


class IntervalColumns(TypedDict):
    level: Annotated[float, about("The probability inside each interval.")]
    lower: Annotated[Numbers, about("In the quantity's unit.")]
    upper: Annotated[Numbers, about("In the quantity's unit.")]


class Exceedance(TypedDict):
    threshold: Annotated[float, about("As asked.")]
    above: Annotated[Number, about("P(X > threshold).")]
    below: Annotated[Number, about("P(X ≤ threshold).")]


class QuantileValue(TypedDict):
    p: Annotated[float, about("As asked.")]
    value: Annotated[Number, about("The quantile. For counts, the smallest whose cumulative probability reaches p.")]


class Marginal(TypedDict):
    """Null marks a number that does not exist, is infinite, or overflows a double."""

    mean: Annotated[Number, about("In the quantity's unit.")]
    median: Annotated[Number, about("In the quantity's unit.")]
    mode: Annotated[Number, about("Where the density peaks; null if it is flat or U-shaped.")]
    variance: Annotated[Number, about("In the quantity's unit, squared.")]
    sd: Annotated[Number, about("The standard deviation, in the quantity's unit.")]
    interval: Annotated[Interval, about("The equal-tailed credible interval.")]
    probability_largest: NotRequired[
        Annotated[float, about("For a category: the probability that its share is the largest.")]
    ]


class Description(Marginal):
    exceedance: Annotated[list[Exceedance], about("One for each threshold, in the order asked.")]
    quantiles: Annotated[list[QuantileValue], about("One for each p, in the order asked.")]
    hdi: NotRequired[Annotated[list[Range] | None, about("The highest-density region, in ascending pieces.")]]


class Summary(Description, Generic[P]):
    """`distribution` and `params` describe the conjugate distribution, and the rest describes the quantity."""

    distribution: Annotated[str, about("The conjugate distribution's name.")]
    params: Annotated[P, about("Its parameters. A posterior's are valid, unchanged, as the next request's `prior`.")]
    marginals: NotRequired[
        Annotated[dict[str, Marginal], about("Every quantity, in a family with several parameters.")]
    ]


class Influence(TypedDict):
    """What the prior is worth, for the quantity asked."""

    prior_sample_size: Annotated[
        Number, about("What the prior is worth in the data's unit; null if there is no sound figure.")
    ]
    prior_weight: Annotated[
        Number,
        about("Its share of prior plus data, from 0 to 1. A mixture averages its parts by their posterior weights."),
    ]


class ModelWarning(TypedDict):
    """A reason to doubt the answer."""

    code: Annotated[
        str, about("Such as `prior-data-conflict`, `prior-decides`, `overdispersion` or `poor-fit`. More may be added.")
    ]
    message: Annotated[str, about("What it means for the interval, and what to do.")]


class CheckResult(TypedDict):
    code: Annotated[str, about("The warning that this check can raise.")]
    name: Annotated[str, about("What the statistic is.")]
    statistic: Annotated[Number, about("The test statistic, with no unit.")]
    p_value: Annotated[Number, about("Fit checks warn below 0.01. Null if there are too few values to test.")]
