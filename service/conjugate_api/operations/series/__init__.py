"""`series` and `series/plot`: a belief over time, with forgetting or with change points."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from conjugate_api.distributions.base import Tree
from conjugate_api.families.base import Examples, Family, Fields
from conjugate_api.operations.base import Operation, generic, json_or_csv, pictures
from conjugate_api.operations.batch import example_columns
from conjugate_api.operations.batch.request import rows_prior
from conjugate_api.operations.batch.row_filter import RowFilter
from conjugate_api.operations.batch.run import count_and_locate
from conjugate_api.operations.series.answer import SeriesAnswer
from conjugate_api.operations.series.chart import series_chart
from conjugate_api.operations.series.hidden_change import rounded_params, spanning_prior
from conjugate_api.operations.series.request import SeriesRequest, takes_steps
from conjugate_api.operations.series.run import series
from conjugate_api.operations.series.steps import Steps


def _example_steps(family: Family, shares: Sequence[float]) -> Fields:
    """Each step lies its share of the way from the family's first example group to its last."""

    def column(first: float, last: float) -> Tree:
        digits = None if isinstance(first + last, int) else 2
        return first if first == last else [round(first + share * (last - first), digits) for share in shares]

    columns = cast(dict[str, list[float]], example_columns(family))
    data = {name: column(values[0], values[-1]) for name, values in columns.items()}
    ids = [f"Week {week + 1}" for week in range(len(shares))]
    return {"prior": family.first_example["prior"], "data": data, "ids": ids}


def _examples(family: Family) -> Examples:
    drift = _example_steps(family, [0, 0.2, 0.1, 0.3, 0.4, 0.3, 0.6, 0.5])
    jump = _example_steps(family, [0, 0.1, 0, 0.05, 1, 0.9, 1, 0.95])
    examples: dict[str, Fields] = {"Old evidence fades": {**drift, "forget": {"keep": 0.8, "toward": drift["prior"]}}}
    request = SERIES.validate(family, jump)
    data = request.data or family.data_form()
    count, locate = count_and_locate(request, data)
    with np.errstate(all="ignore"):
        spanning = spanning_prior(Steps.read(family, request, data, count, RowFilter(False, locate)))
    if spanning:
        changes: Fields = {"prior": rounded_params(spanning, 3), "changes": {"probability": 0.1}}
        examples["When did it change? The prior must span your data"] = {**jump, **changes}
    return examples


SERIES = Operation(
    path="series",
    summary="Follow a belief over time",
    description=(
        "Rows are steps in time. Gives the posterior after each step and each step's surprise. "
        "`forget` lets old evidence fade, and `changes` finds when the parameter jumped."
    ),
    request=SeriesRequest,
    formats=json_or_csv(lambda family, request: series(family, request).tabular()),
    answer=lambda family: generic(SeriesAnswer, rows_prior(family), family.prior_form),
    examples=_examples,
    serves=takes_steps,
)

SERIES_PLOT = Operation(
    path="series/plot",
    summary="Draw a belief over time",
    description="The same request as `series`, as a picture.",
    request=SeriesRequest,
    formats=pictures(lambda family, request: series_chart(series(family, request), request.figure)),
    examples=_examples,
    serves=takes_steps,
)
