"""Whether a request's columns agree in length, and are within the limits."""

from conjugate_api import limits
from conjugate_api.errors import Path, require
from conjugate_api.families.base import Family
from conjugate_api.operations.batch.request import RowsRequest
from conjugate_api.schemas.columns import columns_in
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.prediction import CountPrediction

# Costs, in evaluations of a tail.
PLAIN_ROW, QUANTILE = 10, 4
OVERHEAD = 300  # rows. However few there are, one step of a search costs as much as this many


def column_lengths(request: RowsRequest, data: Data) -> dict[Path, int]:
    parts = {"data": data, **{name: getattr(request, name) for name in ("prior", "forget", "thresholds", "predict")}}
    return {path: column.size for name, part in parts.items() for path, column, _ in columns_in(part, name)}


def check_sizes(family: Family, request: RowsRequest, data: Data, ids: int | None, count: int) -> None:
    for path, length in (column_lengths(request, data) | ({} if ids is None else {("ids",): ids})).items():
        require(length == count, f"has {length:,} rows, but the other columns have {count:,}", *path)
    parts, thresholds, quantiles = request.prior.component_count, request.thresholds or (), request.quantiles or ()
    width = 4 + len(thresholds) + len(quantiles) + (3 * parts if parts > 1 else 2)
    tails = 1 + len(thresholds) + QUANTILE * len(quantiles)
    if asked := request.predict:
        points = len(asked.thresholds or ()) + (len(asked.at or ()) if isinstance(asked, CountPrediction) else 0)
        width += 4 + points + len(asked.quantiles or ())
        tails += points + asked.quantile_cost * (2 + len(asked.quantiles or ()))
        advice = "is too much work: ask for fewer quantiles, or send fewer mixture components"
        require(OVERHEAD * parts * tails <= PLAIN_ROW * limits.BATCH_WORK, advice, "predict")
    if request.draws and parts > 1:
        most = limits.BATCH_WORK // (parts * max(count, 1))
        require(
            request.draws.n <= max(most, 1), f"must be at most {most:,} with these rows and components", "draws", "n"
        )
    plain = family.most_rows.get(request.quantity_in(family), limits.BATCH_WORK) // parts
    most = min(limits.BATCH_NUMBERS // width, plain, PLAIN_ROW * plain // tails)
    require(count <= most, f"has {count:,} rows, and the limit is {most:,} with this prior, quantity and questions")
