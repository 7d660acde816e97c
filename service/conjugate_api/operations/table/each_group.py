"""A table for a family with no summary, where each group is an update of its own."""

import numpy as np

from conjugate_api import limits
from conjugate_api.errors import NumericalError, Refusal, require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Indices
from conjugate_api.operations.base import TOO_EXTREME
from conjugate_api.operations.batch.figures import RowFigures
from conjugate_api.operations.batch.row_filter import LocateError, RowFilter
from conjugate_api.operations.batch.run import Rows, assemble
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.operations.table.group import GroupedRows
from conjugate_api.operations.table.request import TableRequest


def update_each_group(family: Family, request: TableRequest, grouped: GroupedRows, locate: LocateError) -> Rows:
    count, ids = len(grouped.names), request.ids or grouped.names
    most = limits.INTEGRATED_GROUPS // request.prior.component_count
    require(count <= most, f"gives {count:,} groups, and the limit is {most:,} in this family", "group_by")
    require(len(ids) == count, f"has {len(ids):,} items, but the file gives {count:,} groups", "ids")
    for index, threshold in enumerate(request.thresholds or ()):
        require(isinstance(threshold, float), "must be one number in this family", "thresholds", index)
    require(
        "surprise" not in request.included, "cannot hold surprise in this family, whose data have no total", "include"
    )

    def infer_group(group: Indices) -> Inference:
        return infer(family, request.prior, grouped.data_of(int(group)), forget=request.forget)

    figures, row_filter = RowFigures(family, request, count, infer_group), RowFilter(request.on_error == "skip", locate)
    medians, priors = np.full(count, np.nan), []

    def add(groups: Indices) -> None:
        for group in groups:
            try:
                inference = figures.add_alone(group)
            except NumericalError:
                raise Refusal(TOO_EXTREME, rows=np.ones(1, bool)) from None
            except Refusal as refusal:
                raise Refusal(refusal.detail, *refusal.path, rows=np.ones(1, bool)) from None
            medians[group] = inference.marginal(figures.quantity).quantile(0.5)
            priors.append(inference.prior.params)

    for group in range(count):
        row_filter.run(np.array([group]), add)
    result = assemble(figures, priors[0] if priors else {}, ids, row_filter)
    result.answer["posterior"]["median"] = medians
    return result
