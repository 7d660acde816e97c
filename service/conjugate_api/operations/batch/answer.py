"""The answer from `batch`, and the parts that `table` shares with it."""

from collections.abc import Sequence
from typing import Annotated, Generic, NotRequired, TypeAlias

from pydantic import GetPydanticSchema
from typing_extensions import TypedDict

from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.operations.common.answers import IntervalColumns, ModelWarning, Numbers, P, Range, about

NumberOrNumbers: TypeAlias = Annotated[Real, GetPydanticSchema(lambda _, handler: handler(float | list[float | None]))]
NumberRows: TypeAlias = Annotated[Array, GetPydanticSchema(lambda _, handler: handler(list[list[float | None]]))]


class ExceedanceColumn(TypedDict):
    threshold: Annotated[NumberOrNumbers, about("As asked: one for all rows, or one for each.")]
    above: Annotated[Numbers, about("P(X > threshold).")]


class QuantileColumn(TypedDict):
    p: Annotated[float, about("As asked.")]
    value: Annotated[Numbers, about("The quantile. For counts, the smallest whose cumulative probability reaches p.")]


class ProbabilityColumn(TypedDict):
    value: Annotated[float, about("As asked.")]
    probability: Annotated[Numbers, about("The probability of exactly that count.")]


class DescriptionColumns(TypedDict, total=False):
    mean: Annotated[Numbers, about("In the quantity's unit.")]
    sd: Annotated[Numbers, about("In the quantity's unit.")]
    interval: Annotated[IntervalColumns, about("Equal-tailed intervals.")]
    exceedance: Annotated[list[ExceedanceColumn], about("One for each threshold, in the order asked.")]
    quantiles: Annotated[list[QuantileColumn], about("One for each p, in the order asked.")]


class PredictiveColumns(DescriptionColumns, total=False):
    """New data for each row, with the uncertainty in the parameters included."""

    probabilities: Annotated[list[ProbabilityColumn], about("For counts: one for each of `predict.at`.")]


class RowsPrior(TypedDict, Generic[P]):
    params: Annotated[P, about("The parameters, valid as a `prior`.")]


class RowsPosterior(DescriptionColumns, Generic[P]):
    """A column in place of each number. A skipped row's figures are null."""

    median: NotRequired[Annotated[Numbers, about("In an integrated family's table, where a mean may not exist.")]]
    marginals: NotRequired[
        Annotated[dict[str, DescriptionColumns], about("In a regression's table: every coefficient, and the noise.")]
    ]
    hdi: NotRequired[
        Annotated[list[list[Range] | None], about("With `hdi`, in a table with one result: its region's pieces.")]
    ]
    params: NotRequired[
        Annotated[P, about("The parameters of each row. A skipped row keeps its prior's, if those are sound.")]
    ]


class FurtherColumns(TypedDict, total=False):
    surprise: Annotated[
        Numbers,
        about("Twice the smaller prior-predictive tail of each row's data, at most 1. Null under an improper belief."),
    ]
    log_marginal_likelihood: Annotated[
        Numbers, about("With `evidence`: the natural log of each row's probability or density, if that is determined.")
    ]
    predictive: Annotated[PredictiveColumns, about("With `predict`.")]
    draws: Annotated[dict[str, NumberRows], about("With `draws`, by quantity: a list of n joint draws for each row.")]


class RowError(TypedDict):
    row: Annotated[int, about("Counted from 0.")]
    detail: Annotated[str, about("The rule that it breaks.")]


class BatchAnswer(FurtherColumns, Generic[P]):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What the summaries describe.")]
    rows: Annotated[int, about("The length of every column.")]
    ids: Annotated[Sequence[str | int] | None, about("Each row's name, if there are any.")]
    prior: Annotated[RowsPrior[P], about("The prior that was used or fitted.")]
    posterior: Annotated[RowsPosterior[P], about("Its `params` are valid as the next batch's `prior`.")]
    warnings: Annotated[list[ModelWarning], about("At most one of each kind, for all the rows.")]
    row_errors: NotRequired[Annotated[list[RowError], about("With `on_error` = `skip`: the first 100 bad rows.")]]
    row_errors_omitted: NotRequired[Annotated[int, about("How many more bad rows there are.")]]
