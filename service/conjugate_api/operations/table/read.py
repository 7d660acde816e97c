"""A table's file, read as columns of the family's data."""

import numpy as np

from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.numerics.groups import Groups
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.schemas.listed import FileData, ListedData
from conjugate_api.schemas.numbers import Domain
from conjugate_api.schemas.tabular import TabularData
from conjugate_api.tables.cells import DecimalMark, key_of
from conjugate_api.tables.numbers import Wanted
from conjugate_api.tables.sheet import Sheet, read_sheet

STATUS = "observed"  # the field that tells an event from a censored time
_DECIMAL_MARKS: dict[str, DecimalMark] = {"point": ".", "comma": ","}
_YES_OR_NO = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_OUTCOMES = _YES_OR_NO | {"success": 1.0, "failure": 0.0}
_EVENT = ("failed", "failure", "fail", "dead", "died", "death", "deceased", "event", "observed", "uncensored")
_NO_EVENT = ("censored", "right censored", "right-censored", "suspended", "suspension", "alive", "survived", "running")
_STATUSES = _YES_OR_NO | dict.fromkeys(_EVENT, 1.0) | dict.fromkeys(_NO_EVENT, 0.0)


def read(family: Family, request: TableRequest) -> tuple[Sheet, FileData]:
    form = family.data_form
    assert issubclass(form, TabularData | ListedData)
    headers = {name: header for name, header in request.columns if header is not None}
    constants, codes = request.constants.sent() if request.constants else {}, request.codes or {}
    require(bool(headers), "must name at least one column", "columns")
    for name in sorted(constants.keys() & (headers.keys() | form.raw_fields().keys())):
        raise Refusal("must come from its column alone", "constants", name)
    for name in sorted(codes.keys() - headers.keys()):
        raise Refusal(f"must be one of the fields in `columns`: {', '.join(headers)}", "codes", name)
    with within("columns"):
        form.require_one_form((headers.keys() | constants.keys()) - form.side_fields())

    domains, strict = form.domains(fractional=bool(constants.get("fractional"))), form.domains(fractional=False)
    additive = _additive(form, [name for name in {**headers, **constants} if name not in form.side_fields()])
    wanted = {
        name: Wanted(
            header,
            counts=strict[name].whole,
            fractional=not domains[name].whole,
            additive=name in additive,
            words=(_STATUSES if name == STATUS else _OUTCOMES) if domains[name].booleans else {},
            initials=_initials(name, domains[name]),
            codes={key_of(text): code for text, code in codes.get(name, {}).items()},
        )
        for name, header in headers.items()
    }
    file = request.uploaded()._replace(decimal=_DECIMAL_MARKS.get(request.decimal))
    sheet = read_sheet(file, wanted, request.group_by or ())
    if STATUS in wanted and not wanted[STATUS].codes:
        _refuse_reversed_status(sheet)
    numbers = {name: domains[name].rounded(column.numbers) for name, column in sheet.columns.items()}
    with within("constants"):
        return sheet, form.model_construct(None, **constants, **numbers).with_constants(needed=True)


def _initials(name: str, domain: Domain) -> tuple[str, ...]:
    """F is false beside T, but failed beside S or C."""
    return ("tf", "fs", "fc") if name == STATUS else ("tf",) * domain.booleans


def _additive(form: type[FileData], names: list[str]) -> list[str]:
    """The fields that pooling adds up, as a totals row would. It averages the others."""
    if not issubclass(form, TabularData) or "values" in names:
        return [name for name in names if name != STATUS]
    pooled = form.model_construct().pool(dict.fromkeys(names, np.ones(2)), Groups([2]))
    return [name for name in names if pooled[name][0] > 1]


def _refuse_reversed_status(sheet: Sheet) -> None:
    """Under the header Censored, a 1 or a yes may well mean that there was no event."""
    column = sheet.columns[STATUS]
    if key_of(column.header).removeprefix("is").strip(" _?") in _NO_EVENT and (ones := column.numbers == 1).any():
        row = int(ones.argmax())
        if (key := key_of(column.cells[row])) not in _EVENT:
            raise Refusal(
                f"{sheet.quote(column.header, column.cells[row], row)}: that could mean an event or none. "
                f'Say what each value means in `codes`, such as {{"observed": {{"{key}": 0, …}}}}, where 1 is an event',
                "file",
            )
