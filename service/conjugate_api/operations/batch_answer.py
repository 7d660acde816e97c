"""The answer from `batch`, and the parts that `table` shares with it."""

from typing import Annotated, Generic, NotRequired, TypeVar

from typing_extensions import TypedDict

from conjugate_api.operations.answers import Caution, Number, about

P = TypeVar("P")


class IntervalColumns(TypedDict):
    level: Annotated[float, about("The probability inside each interval.")]
    lower: Annotated[list[Number], about("In the quantity's unit.")]
    upper: Annotated[list[Number], about("In the quantity's unit.")]


class ExceedanceColumn(TypedDict):
    threshold: Annotated[float, about("As asked.")]
    above: Annotated[list[Number], about("P(quantity > threshold).")]


class RowsPrior(TypedDict, Generic[P]):
    params: Annotated[P, about("The parameters, valid as a `prior`.")]


class RowsPosterior(TypedDict, Generic[P]):
    """A column in place of each number. A skipped row is null throughout."""

    params: Annotated[P, about("The parameters of each row.")]
    mean: Annotated[list[Number], about("In the quantity's unit.")]
    sd: Annotated[list[Number], about("In the quantity's unit.")]
    interval: Annotated[IntervalColumns, about("Equal-tailed credible intervals.")]
    exceedance: Annotated[list[ExceedanceColumn], about("One for each threshold, in the order asked.")]


class RowError(TypedDict):
    row: Annotated[int, about("Counted from 0.")]
    detail: Annotated[str, about("The rule that it breaks.")]


class RowsAnswer(TypedDict):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What the summaries describe.")]
    rows: Annotated[int, about("The length of every column.")]
    ids: Annotated[list[str | int] | None, about("Each row's name, if there are any.")]
    warnings: Annotated[list[Caution], about("At most one of each kind, for all the rows.")]
    row_errors: NotRequired[Annotated[list[RowError], about("With `on_error` = `skip`: the first 100 bad rows.")]]
    row_errors_omitted: NotRequired[Annotated[int, about("How many more bad rows there are.")]]


class BatchAnswer(RowsAnswer, Generic[P]):
    prior: Annotated[RowsPrior[P], about("The prior that was used or fitted.")]
    posterior: Annotated[RowsPosterior[P], about("Its `params` are valid as the next batch's `prior`.")]
