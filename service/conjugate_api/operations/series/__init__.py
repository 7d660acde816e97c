"""`series` and `series/plot`: a belief over time, with forgetting or with change points."""

import numpy as np

from conjugate_api.distributions.base import Tree
from conjugate_api.families.base import Examples, Family
from conjugate_api.operations.base import Operation, generic, json_or_csv, pictures
from conjugate_api.operations.batch import example_columns
from conjugate_api.operations.batch.request import rows_prior
from conjugate_api.operations.series.answer import SeriesAnswer
from conjugate_api.operations.series.chart import series_chart
from conjugate_api.operations.series.hidden_change import rounded_params, spanning_prior
from conjugate_api.operations.series.request import SeriesRequest, takes_steps
from conjugate_api.operations.series.run import series


def _examples(family: Family) -> Examples:
    """Four steps like the family's first example group, and then four like its last."""
    data: dict[str, Tree] = {
        name: [column[0]] * 4 + [column[-1]] * 4 if len(set(column)) > 1 else column[0]
        for name, column in example_columns(family).items()
    }
    prior = family.first_example["prior"]
    request: dict[str, Tree] = {"prior": prior, "data": data, "ids": [f"Week {week}" for week in range(1, 9)]}
    examples = {"Old evidence fades": request | {"forget": {"keep": 0.8, "toward": prior}}}
    with np.errstate(all="ignore"):
        spanning = spanning_prior(series(family, SERIES.validate(family, request)).steps)
    if spanning:
        changes: dict[str, Tree] = {"prior": rounded_params(spanning, 3), "changes": {"probability": 0.1}}
        examples["When did it change? The prior must span your data"] = request | changes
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
