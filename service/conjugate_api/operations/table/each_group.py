"""A table for a family with no summary, where each group is an update of its own."""

from typing import cast

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution, Params
from conjugate_api.errors import NumericalError, Refusal, listed, require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Indices
from conjugate_api.operations.base import TOO_EXTREME
from conjugate_api.operations.batch.answer import DescriptionColumns
from conjugate_api.operations.batch.column_tree import ColumnTree
from conjugate_api.operations.batch.figures import RowFigures
from conjugate_api.operations.batch.row_filter import LocateError, RowFilter
from conjugate_api.operations.batch.run import RowCautions, Rows, assemble, warn_of_conflicts
from conjugate_api.operations.common.diagnostics import conflict
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.operations.table.answer import TableAnswer
from conjugate_api.operations.table.group import GroupedRows
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.schemas.regression_prior import NOISE
from conjugate_api.schemas.vectors import VectorData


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

    named = _named_quantities(request, grouped)
    figures = RowFigures(family, request, count, infer_group, named)
    row_filter, cautioned = RowFilter(request.on_error == "skip", locate), RowCautions(count)
    (medians, surprises), marginals = np.full((2, count), np.nan), ColumnTree(count)
    first: list[Inference] = []

    def add(groups: Indices) -> None:
        for group in groups:
            try:
                inference = figures.add_alone(group)
            except NumericalError:
                raise Refusal(TOO_EXTREME, rows=np.ones(1, bool)) from None
            except Refusal as refusal:
                raise Refusal(refusal.detail, *refusal.path, rows=np.ones(1, bool)) from None
            medians[group] = inference.marginal(figures.quantity).quantile(0.5)
            surprises[group] = conflict(inference)[0]
            cautioned.add(group, inference, quantity=figures.quantity)
            marginals.fill(group, {name: _outline(inference.marginal(name), request.level) for name in named})
            if not first:
                first.append(inference)

    for group in range(count):
        row_filter.run(np.array([group]), add)
    result = assemble(figures, first[0].prior.params if first else {}, ids, row_filter)
    result.answer["posterior"]["median"] = medians
    if named:
        described = cast(dict[str, DescriptionColumns], marginals.params)
        for columns in described.values():
            columns["interval"]["level"] = request.level
        result.answer["posterior"]["marginals"] = described
        if first and count == 1:
            cast(TableAnswer, result.answer)["next_prior"] = first[0].posterior.params
    warn_of_conflicts(result, surprises, "groups")
    cautioned.warn(result, "groups")
    return result


def _named_quantities(request: TableRequest, grouped: GroupedRows) -> list[str]:
    """A regression's quantities, which the file's headers name. Other families have none."""
    if not isinstance(grouped.data, VectorData):
        return []
    named = [*grouped.data.names, *NOISE]
    require(request.quantity in (None, *named), f"is not a quantity here. Choose from: {listed(named, 30)}", "quantity")
    return named


def _outline(marginal: Distribution, level: float) -> Params:
    lower, upper = marginal.interval(level)
    return {"mean": marginal.mean, "sd": marginal.sd, "interval": {"lower": lower, "upper": upper}}
