"""`compare` for a table's groups."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from conjugate_api import limits
from conjugate_api.errors import Refusal, require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.batch.request import takes_rows
from conjugate_api.operations.compare.answer import CompareAnswer
from conjugate_api.operations.compare.request import CompareRequest, Group
from conjugate_api.operations.table.group import GroupedRows
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.schemas.columns import take

T = TypeVar("T")


def compared(
    run: Callable[[Family, CompareRequest], T], family: Family, request: TableRequest, grouped: GroupedRows
) -> T:
    """Runs a comparison or its chart. An option that `compare` leaves out is the table's own."""
    assert request.compare
    require(family.has_compare, "does not apply in this family, where each row is a comparison already", "compare")
    names = _distinct(request.ids or grouped.names)
    require(request.forget is None, "does not go with `forget`", "compare")
    fitted = "needs independent groups, which a prior that is fitted to all of them rules out: use another prior"
    require(getattr(request.prior, "name", None) != "empirical", fitted, "compare")
    groups = {
        name: Group.model_construct(
            prior=take(request.prior, number) if takes_rows(family) else request.prior, data=grouped.data_of(number)
        )
        for number, name in enumerate(names)
    }
    options = {name: getattr(request, name) for name in ("level", "figure")}
    if request.compare.quantity in (None, request.quantity):
        options |= {"quantity": request.quantity, "at": request.at, "thresholds": request.shared_thresholds}
    options |= {name: getattr(request.compare, name) for name in request.compare.model_fields_set}
    comparison = CompareRequest.model_construct(groups=groups, **options)
    try:
        return run(comparison.view_of(family), comparison)
    except Refusal as refusal:
        if refusal.path[:1] == ("groups",):
            raise Refusal(f"cannot be made: {refusal.sentence.removesuffix('.')}", "compare") from None
        raise refusal.under("compare") from None


def _distinct(ids: Sequence[str | int]) -> list[str]:
    need = f"needs from 2 to {limits.GROUPS} groups, and the file gives {len(ids):,}: see `group_by`"
    require(2 <= len(ids) <= limits.GROUPS, need, "compare")
    names = list(map(str, ids))
    require(len(set(names)) == len(names), "needs a different name for each group", "compare")
    return names


def comparison_columns(answer: CompareAnswer) -> dict[str, Array]:
    """For CSV. The control's own contrasts are empty."""
    rows = [dict(_figures(answer, name)) for name in answer["groups"]]
    return {name: np.array([row.get(name) for row in rows], float) for name in max(rows, key=len)}


def _figures(answer: CompareAnswer, name: str) -> Iterator[tuple[str, float | None]]:
    group = answer["groups"][name]
    yield from (("probability_best", group["probability_best"]), ("expected_loss", group["expected_loss"]))
    if versus := group.get("versus_control"):
        yield "probability_better", versus["probability_better"]
        for kind, gap in (("difference", versus["difference"]), ("ratio", versus.get("ratio"))):
            if gap:
                yield f"{kind}_median", gap["median"]
                yield from ((f"{kind}_lower", gap["interval"]["lower"]), (f"{kind}_upper", gap["interval"]["upper"]))
                yield from ((f"{kind}_above_{tail['threshold']:.15g}", tail["above"]) for tail in gap["exceedance"])
