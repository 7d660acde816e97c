"""`table`: a batch from an uploaded spreadsheet, as JSON, CSV or a forest plot."""

from typing import cast

from conjugate_api.families.base import Examples, Family, Fields
from conjugate_api.operations.base import Operation, generic, json_or_csv, pictures
from conjugate_api.operations.batch import example_columns
from conjugate_api.operations.batch.request import rows_prior, takes_rows
from conjugate_api.operations.table.answer import TableAnswer
from conjugate_api.operations.table.formats import table, table_plot
from conjugate_api.operations.table.request import PREDICTORS, TableRequest
from conjugate_api.schemas.listed import ListedData
from conjugate_api.schemas.tabular import TabularData


def _summary_rows(family: Family) -> tuple[list[str], list[tuple[object, ...]]]:
    columns = example_columns(family)
    return list(columns), list(zip(family.example_groups, *columns.values(), strict=True))


def _raw_rows(family: Family) -> tuple[list[str], list[tuple[object, ...]]]:
    """A column that a group leaves out is 1 throughout."""
    # A regression's predictors are columns like any other.
    groups = {
        group: cast(
            dict[str, list[float]],
            {**cast(Fields, data.get(PREDICTORS, {})), **{name: data[name] for name in data if name != PREDICTORS}},
        )
        for group, data in family.example_groups.items()
    }
    names = list(dict.fromkeys(name for data in groups.values() for name in data))
    return names, [
        (group, *(data[name][row] if name in data else 1 for name in names))
        for group, data in groups.items()
        for row in range(len(data[names[0]]))
    ]


def _examples(family: Family) -> Examples:
    columns, rows = _summary_rows(family) if takes_rows(family) else _raw_rows(family)
    predictors = [name for name in columns if name not in family.data_form.model_fields]
    request: Fields = {
        "text": "\n".join(",".join(map(str, row)) for row in [("group", *columns), *rows]),
        "prior": family.first_example["prior"],
        "columns": {name: name for name in columns if name not in predictors}
        | ({PREDICTORS: predictors} if predictors else {}),
        "group_by": "group",
    }
    return {"One row for each group" if takes_rows(family) else "One row for each unit": request}


TABLE = Operation(
    path="table",
    summary="Update from a spreadsheet",
    description="Upload a CSV, TSV or xlsx file and name its columns. The answer is JSON, CSV or a sorted forest plot.",
    request=TableRequest,
    formats=json_or_csv(table) | pictures(table_plot),
    answer=lambda family: generic(
        TableAnswer, rows_prior(family), family.prior_form, family.unit_prior_form or family.prior_form
    ),
    examples=_examples,
    serves=lambda family: issubclass(family.data_form, TabularData | ListedData),
)
