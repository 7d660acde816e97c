"""The form that `table` takes."""

from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema, create_model

from conjugate_api.families.base import Family
from conjugate_api.operations.base import type_name
from conjugate_api.operations.batch.request import RowsRequest
from conjugate_api.operations.common.figure import Figure
from conjugate_api.schemas.base import Model, Name, optional, required
from conjugate_api.schemas.data import Data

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

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        fields: dict[str, Any] = {
            name: (Name | None, optional(f"The header of the column for: {field.description}"))
            for name, field in family.data_form.model_fields.items()
            if name != "fractional"
        }
        headers = create_model(f"{type_name(family)}Headers", __base__=Model, **fields)
        return super().field_types(family) | {"columns": headers, "constants": family.data_form}
