"""The form that `table` takes."""

from contextlib import suppress
from typing import Annotated, Any, Literal

import jiter
from pydantic import BeforeValidator, Field, WithJsonSchema, create_model

from conjugate_api import limits
from conjugate_api.errors import Path
from conjugate_api.families.base import Family
from conjugate_api.families.hierarchical import TallyData
from conjugate_api.families.two_arm_units import TwoArmData
from conjugate_api.operations.base import generic, type_name
from conjugate_api.operations.batch.request import RowsRequest
from conjugate_api.operations.common.figure import Figure
from conjugate_api.operations.compare.request import CompareRequest
from conjugate_api.operations.series.request import SeriesRequest, takes_steps
from conjugate_api.operations.table.upload import Upload
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.schemas.base import Label, Model, Name, literals, optional, required, reshape
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.numbers import FINITE
from conjugate_api.schemas.vectors import Names

PREDICTORS = "x"  # the one data field that takes several columns
ROW_PARTS = ("evidence", "surprise")  # what `include` can add to any number of results


def _headers(sent: object) -> object:
    """A form sends a list as JSON text. Any other text is one header, even one in brackets."""
    if not isinstance(sent, str):
        return sent
    with suppress(ValueError):
        if isinstance(listed := jiter.from_json(sent.encode()), list) and all(type(each) is str for each in listed):
            return listed
    return [sent]


Headers = Annotated[
    list[Name], Field(max_length=limits.LABEL_COLUMNS), BeforeValidator(_headers), WithJsonSchema({"type": "string"})
]
Codes = dict[Name, Annotated[dict[Label, Annotated[float, FINITE] | None], Field(max_length=limits.CATEGORIES)]]


class TableRequest(Upload, RowsRequest):
    """A spreadsheet, and which of its columns to use."""

    columns: Model = required('The header of the column that holds each data field, such as {"values": "Count"}.')
    group_by: Headers | None = optional(
        "A header, or a JSON list of headers. Rows that share their labels are pooled, in order of first appearance."
    )
    unit: Name | None = optional("The header of the column that names each unit. A unit's rows are added up.")
    arm: Name | None = optional(
        "Where each row holds one arm: the header of the column that says which. It needs `unit` and `control`, and "
        "`columns` then names no `control_…` field."
    )
    control: Name | None = optional("Which of the two labels in the `arm` column is the control.")
    compare: CompareRequest | None = optional(
        'Compares the groups, with the options of `compare`, such as {"control": "A"} or {}. The picture shows that.'
    )
    series: SeriesRequest | None = optional(
        'Takes the rows or groups as steps in time, with the options of `series`, such as {"changes": '
        '{"probability": 0.01}} or {}. The answer and the picture are then those of `series`.'
    )
    dates: Literal["day-first", "month-first", "as-listed"] | None = optional(
        "For `series`: how to read a date such as 01/02/2026, or `as-listed` to keep the steps in the file's order."
    )
    hidden_rows: Literal["include", "skip"] | None = optional(
        "Whether to read the rows that a workbook's filter hides. If it is left out, such a workbook is refused."
    )
    labels: Literal["exact", "ignore-case"] | None = optional(
        "Whether labels that differ only in case are different groups. If it is left out, such labels are refused."
    )
    codes: Codes | None = optional(
        'By data field, the value of a cell\'s text, such as {"observed": {"2": 1, "1": 0}}. Null means missing.'
    )
    constants: Data | None = optional("Data fields that are the same in every row, such as the `known_…` constants.")
    decimal: Literal["auto", "point", "comma"] = Field(
        "auto",
        description="The decimal mark. With `auto`, an amount such as 1,234 is refused unless the file settles it.",
    )
    figure: Figure | None = optional("Options for the picture. With one result, `view` chooses any of `plot`'s.")
    include: list[Name] | None = optional(  # type: ignore[assignment]
        "`evidence` and `surprise` add columns. With one result, the others add what they do in `update`."
    )

    @property
    def label_headers(self) -> dict[Path, str]:
        """Under the path of the field that names each."""
        group_by = self.group_by or []
        headers: dict[Path, str] = {
            ("group_by", number) if len(group_by) > 1 else ("group_by",): header
            for number, header in enumerate(group_by)
        }
        return headers | {(name,): header for name, header in (("unit", self.unit), ("arm", self.arm)) if header}

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        fields: dict[str, Any] = {
            name: (Name | None, optional(f"The header of the column for: {field.description}"))
            for name, field in family.data_form.model_fields.items()
            if name not in ("fractional", "intercept")
        }
        if PREDICTORS in fields:
            fields[PREDICTORS] = (
                Annotated[Names, BeforeValidator(_headers)] | None,
                optional("The predictors' headers."),
            )
        parts = dict.fromkeys(
            [*ROW_PARTS, *literals(UpdateRequest.for_family(family).model_fields["include"].annotation)]
        )
        headers = create_model(f"{type_name(family)}Headers", __base__=Model, **fields)
        title = f"{type_name(family)}CompareOptions"
        options = reshape(CompareRequest.for_family(family), title, prior=None, groups=None, figure=None)
        shared = dict.fromkeys(["prior", "data", "ids", "on_error", "figure"])
        steps = takes_steps(family) and reshape(
            SeriesRequest.for_family(family), f"{type_name(family)}SeriesOptions", **shared
        )
        return super().field_types(family) | {
            **({} if issubclass(family.data_form, TallyData) else {"unit": None}),
            **({} if issubclass(family.data_form, TwoArmData) else {"arm": None, "control": None}),
            **({"series": steps} if steps else {"series": None, "dates": None}),
            "include": generic(Annotated, generic(list, generic(Literal, *parts)), Field(max_length=20)),
            "columns": headers,
            "constants": family.data_form,
            "compare": options,
        }
