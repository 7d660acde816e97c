"""`table`: a batch from an uploaded spreadsheet, as JSON, CSV or a forest plot."""

from conjugate_api.families.base import Examples, Family, Fields
from conjugate_api.operations.base import Operation, generic, pictures
from conjugate_api.operations.batch import example_columns
from conjugate_api.operations.batch.request import rows_prior, takes_rows
from conjugate_api.operations.table.answer import TableAnswer
from conjugate_api.operations.table.formats import table_csv, table_plot
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.operations.table.run import table


def _examples(family: Family) -> Examples:
    columns = example_columns(family)
    rows = [["group", *columns], *zip(family.example_groups, *columns.values(), strict=True)]
    request: Fields = {
        "text": "\n".join(",".join(map(str, row)) for row in rows),
        "prior": family.first_example["prior"],
        "columns": {name: name for name in columns},
        "group_by": "group",
    }
    return {"One row for each group": request}


TABLE = Operation(
    path="table",
    summary="Update from a spreadsheet",
    description="Upload a CSV, TSV or xlsx file and name its columns. The answer is JSON, CSV or a sorted forest plot.",
    request=TableRequest,
    formats={"json": table, "csv": table_csv, **pictures(table_plot)},
    answer=lambda family: generic(TableAnswer, rows_prior(family)),
    examples=_examples,
    serves=takes_rows,
)
