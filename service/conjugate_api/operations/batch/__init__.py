"""`batch`: the same update as one request, on columns."""

from conjugate_api.distributions.base import Tree
from conjugate_api.families.base import Examples, Family
from conjugate_api.operations.base import Operation, generic, json_or_csv
from conjugate_api.operations.batch.answer import BatchAnswer
from conjugate_api.operations.batch.csv import tabular
from conjugate_api.operations.batch.request import BatchRequest, rows_prior, takes_rows
from conjugate_api.operations.batch.run import batch


def example_columns(family: Family) -> dict[str, list[Tree]]:
    groups = list(family.example_groups.values())
    return {name: [group[name] for group in groups] for name in groups[0]}


def _examples(family: Family) -> Examples:
    data = {name: column if len(set(column)) > 1 else column[0] for name, column in example_columns(family).items()}
    request: dict[str, Tree] = {
        "prior": family.first_example["prior"],
        "data": data,
        "ids": list(family.example_groups),
    }
    fitted = {"Rows from one population": request | {"prior": {"name": "empirical"}}} if family.rows_as_units else {}
    return {"One prior for every row": request, **fitted}


BATCH = Operation(
    path="batch",
    summary="Update many rows at once",
    description="Columns in, and columns out. Each row equals what `update` gives.",
    request=BatchRequest,
    formats=json_or_csv(lambda family, request: tabular(batch(family, request))),
    answer=lambda family: generic(BatchAnswer, rows_prior(family)),
    examples=_examples,
    serves=takes_rows,
)
