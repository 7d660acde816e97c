"""The form that `table` takes."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema, create_model

from conjugate_api.families.base import Examples, Family
from conjugate_api.forms.base import Model, Name, optional, required
from conjugate_api.forms.data import Data
from conjugate_api.operations.batch import example_columns
from conjugate_api.operations.batch_request import RowsRequest, rows_prior
from conjugate_api.operations.figure import Figure
from conjugate_api.operations.operation import specialise, type_name

File = Annotated[bytes, WithJsonSchema({"type": "string", "format": "binary"})]


class TableRequest(RowsRequest):
    """A spreadsheet, and which of its columns to use."""

    file: File | None = optional("A CSV, TSV or xlsx file.")
    text: str | None = optional("The table as lines of text. It is ignored when a file is sent.")
    columns: Model = required('The header of the column that holds each data field, such as {"values": "Count"}.')
    group_by: Name | None = optional("A header. Rows that share its value are pooled, in order of first appearance.")
    constants: Data | None = optional("Data fields that are the same in every row, such as the `known_…` constants.")
    sheet: Name | None = optional("The workbook's sheet. The default is the first that has the columns.")
    decimal: Literal["auto", "point", "comma"] = Field(
        "auto",
        description="The decimal mark. With `auto`, a cell such as 1,234 is refused unless its column settles it.",
    )
    figure: Figure | None = optional("Options for the forest plot.")


@cache
def table_request(family: Family) -> type[TableRequest]:
    fields: dict[str, Any] = {
        name: (Name | None, optional(f"The header of the column for: {field.description}"))
        for name, field in family.data_form.model_fields.items()
    }
    headers = create_model(f"{type_name(family)}Headers", __base__=Model, **fields)
    return specialise(
        TableRequest, family, prior=rows_prior(family), columns=headers, constants=family.data_form | None
    )


def table_examples(family: Family) -> Examples:
    columns = example_columns(family)
    rows = [["group", *columns], *zip(family.example_groups, *columns.values(), strict=True)]
    request = {
        "text": "\n".join(",".join(map(str, row)) for row in rows),
        "prior": next(iter(family.examples.values()))["prior"],
        "columns": {name: name for name in columns},
        "group_by": "group",
    }
    return {"One row for each group": request}
