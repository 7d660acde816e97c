"""A table with one result, as the request to `update` or `plot` that its rows would make if they were typed in."""

from typing import cast

from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.operations.batch.request import takes_rows
from conjugate_api.operations.table.answer import TableAnswer
from conjugate_api.operations.table.group import GroupedRows
from conjugate_api.operations.table.request import ROW_PARTS, TableRequest
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.operations.update.run import update
from conjugate_api.schemas.columns import take


def as_update(family: Family, request: TableRequest, grouped: GroupedRows, *path: str) -> UpdateRequest:
    """`path` leads to the field that asks for it."""
    count = len(grouped.names)
    require(not request.series, "asks for what a series does not give: leave out one or the other", *path)
    advice = "leave out `group_by`" if request.group_by else "pool them with `group_by`"
    require(count == 1, f"asks for what needs a table with one result, and this has {count:,}: {advice}", *path)
    require(getattr(request.prior, "name", None) != "empirical", "does not go with the prior `empirical`", *path)
    names = request.model_fields_set & UpdateRequest.model_fields.keys() - {"draws"}
    fields = {name: getattr(request, name) for name in names}
    if takes_rows(family):
        fields = {name: take(value, 0) for name, value in fields.items()}
    return UpdateRequest.model_construct(None, **fields | {"data": grouped.data_of(0), "ids": grouped.units})


def with_included_parts(
    answer: TableAnswer, family: Family, request: TableRequest, grouped: GroupedRows
) -> TableAnswer:
    """With what `update` adds for `include`, beyond the columns that any table can have."""
    if not (names := [name for name in request.included if name not in ROW_PARTS]):
        return answer
    updated = update(family, as_update(family, request, grouped, "include"))
    if "hdi" in names:
        answer = {**answer, "posterior": {**answer["posterior"], "hdi": [updated["posterior"].get("hdi")]}}
    return cast(TableAnswer, {name: part for name, part in updated.items() if name in names} | answer)
