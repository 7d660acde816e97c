"""The answer from `batch`, and the parts that `table` shares with it."""

from collections.abc import Sequence
from typing import Annotated, Generic, NotRequired

from typing_extensions import TypedDict

from conjugate_api.operations.common.answers import ModelWarning, Numbers, P, about


class IntervalColumns(TypedDict):
    level: Annotated[float, about("The probability inside each interval.")]
    lower: Annotated[Numbers, about("In the quantity's unit.")]
    upper: Annotated[Numbers, about("In the quantity's unit.")]


class ExceedanceColumn(TypedDict):
    threshold: Annotated[float, about("As asked.")]
    above: Annotated[Numbers, about("P(quantity > threshold).")]


class RowsPrior(TypedDict, Generic[P]):
    params: Annotated[P, about("The parameters, valid as a `prior`.")]


class RowsPosterior(TypedDict, Generic[P]):
    """A column in place of each number. A skipped row is null throughout."""

    params: Annotated[P, about("The parameters of each row.")]
    mean: Annotated[Numbers, about("In the quantity's unit.")]
    sd: Annotated[Numbers, about("In the quantity's unit.")]
    interval: Annotated[IntervalColumns, about("Equal-tailed credible intervals.")]
    exceedance: Annotated[list[ExceedanceColumn], about("One for each threshold, in the order asked.")]


class RowError(TypedDict):
    row: Annotated[int, about("Counted from 0.")]
    detail: Annotated[str, about("The rule that it breaks.")]


class BatchAnswer(TypedDict, Generic[P]):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What the summaries describe.")]
    rows: Annotated[int, about("The length of every column.")]
    ids: Annotated[Sequence[str | int] | None, about("Each row's name, if there are any.")]
    prior: Annotated[RowsPrior[P], about("The prior that was used or fitted.")]
    posterior: Annotated[RowsPosterior[P], about("Its `params` are valid as the next batch's `prior`.")]
    warnings: Annotated[list[ModelWarning], about("At most one of each kind, for all the rows.")]
    row_errors: NotRequired[Annotated[list[RowError], about("With `on_error` = `skip`: the first 100 bad rows.")]]
    row_errors_omitted: NotRequired[Annotated[int, about("How many more bad rows there are.")]]
