"""A table's file, read as columns of the family's data."""

from typing import Any

import numpy as np

from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.families.two_arm_units import TwoArmData
from conjugate_api.numerics.groups import Groups
from conjugate_api.operations.table.arms import fields_of_both_arms
from conjugate_api.operations.table.request import PREDICTORS, TableRequest
from conjugate_api.operations.table.status import (
    STATUS,
    STATUS_WORDS,
    YES_OR_NO,
    may_be_status,
    refuse_unclear_status,
    refuse_unread_status,
    warn_of_censoring,
)
from conjugate_api.schemas.listed import FileData, ListedData
from conjugate_api.schemas.numbers import Domain
from conjugate_api.schemas.tabular import TabularData
from conjugate_api.tables.bounds import OPEN
from conjugate_api.tables.cells import DecimalMark, key_of
from conjugate_api.tables.dates import are_dates
from conjugate_api.tables.numbers import Wanted
from conjugate_api.tables.sheet import Sheet, read_sheet

_DECIMAL_MARKS: dict[str, DecimalMark] = {"point": ".", "comma": ","}
_OUTCOMES = YES_OR_NO | {"success": 1.0, "failure": 0.0}


def read(family: Family, request: TableRequest) -> tuple[Sheet, FileData]:
    form = family.data_form
    assert issubclass(form, TabularData | ListedData)
    headers = {name: header for name, header in request.columns if header is not None}
    constants, codes = request.constants.sent() if request.constants else {}, request.codes or {}
    require(bool(headers), "must name at least one column", "columns")
    for name in sorted(constants.keys() & (headers.keys() | form.raw_fields().keys() | {PREDICTORS})):
        raise Refusal("must come from its column alone", "constants", name)
    for name in sorted(codes.keys() - headers.keys()):
        raise Refusal(f"must be one of the fields in `columns`: {', '.join(headers)}", "codes", name)
    named = (headers.keys() | constants.keys()) - form.side_fields()
    if issubclass(form, TwoArmData):
        named = fields_of_both_arms(request, named)
    with within("columns"):
        form.require_one_form(named)
    additive = _additive(form, [name for name in {**headers, **constants} if name not in form.side_fields()])
    predictors = {f"{PREDICTORS}.{number}": header for number, header in enumerate(headers.pop(PREDICTORS, ()))}
    domains, strict = form.domains(fractional=bool(constants.get("fractional"))), form.domains(fractional=False)

    def wanted(field: str, header: str) -> Wanted:
        return Wanted(
            header,
            counts=strict[field].whole,
            fractional=not domains[field].whole,
            additive=field in additive,
            words=(STATUS_WORDS if field == STATUS else _OUTCOMES) if domains[field].booleans else {},
            initials=_initials(field, domains[field]),
            codes={key_of(text): code for text, code in codes.get(field, {}).items()},
            end=next((end for end in OPEN if end == field), None),
        )

    lacks_status = "values" in headers and STATUS not in headers and not strict["values"].whole
    needs_dates = request.series is not None and request.dates != "as-listed"

    def watch(header: str, texts: list[str]) -> bool:
        return (lacks_status and may_be_status(header, texts)) or (needs_dates and are_dates(texts[:10]))

    sheet = read_sheet(
        request.uploaded()._replace(decimal=_DECIMAL_MARKS.get(request.decimal), hidden_rows=request.hidden_rows),
        {name: wanted(field_of(name), header) for name, header in (headers | predictors).items()},
        request.label_headers,
        watch if lacks_status or needs_dates else None,
    )
    if lacks_status:
        (refuse_unread_status if STATUS in form.model_fields else warn_of_censoring)(sheet)
    elif STATUS in headers and not codes.get(STATUS):
        refuse_unclear_status(sheet)
    numbers: dict[str, Any] = {name: domains[name].rounded(sheet.columns[name].numbers) for name in headers}
    if predictors:
        numbers[PREDICTORS] = {header: sheet.columns[name].numbers for name, header in predictors.items()}
    with within("constants"):
        return sheet, form.model_construct(None, **constants, **numbers).with_constants(needed=True)


def field_of(column: str) -> str:
    """The data field that one of a sheet's columns fills. The predictors are the columns x.0, x.1 and so on."""
    return column.partition(".")[0]


def _initials(name: str, domain: Domain) -> tuple[str, ...]:
    """F is false beside T, but failed beside S or C."""
    return ("tf", "fs", "fc") if name == STATUS else ("tf",) * domain.booleans


def _additive(form: type[FileData], names: list[str]) -> list[str]:
    """The fields that pooling adds up, as a totals row would. It averages the others."""
    if not issubclass(form, TabularData) or "values" in names:
        return [name for name in names if name != STATUS]
    pooled = form.model_construct().pool(dict.fromkeys(names, np.ones(2)), Groups([2]))
    return [name for name in names if pooled[name][0] > 1]
