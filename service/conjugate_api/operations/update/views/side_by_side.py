"""Every category, coefficient or variable, as a forest plot."""

import numpy as np

from conjugate_api.errors import require
from conjugate_api.operations.common.figure import threshold_marks
from conjugate_api.operations.common.forest import forest_panel
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.plots.chart import Mark, Panel


def side_by_side_panel(inference: Inference, quantity: str, request: UpdateRequest) -> Panel:
    family, kind = inference.family, _kind(quantity)
    # The family's own quantities, such as an intercept or the noise, are on other scales than those the caller named.
    names = [name for name in family.quantities_of(inference.posterior) if name not in family.quantities]
    names = [name for name in names if _kind(name) == kind] or names
    require(bool(names), "needs a family with categories, predictors or variables", "figure", "view")
    marginals = [inference.marginal(name) for name in names]
    columns = np.array([(each.quantile(0.5), *each.interval(request.level)) for each in marginals]).T
    marks = threshold_marks(request.thresholds)
    if marginals[0].support[0] < 0 and 0 not in (request.thresholds or ()):
        marks.append(Mark(0, "Zero", "own"))
    label = family.axis_label(names[0]).split(" of ")[0]
    return forest_panel(label, f"Median and {percent(request.level)} interval", names, columns, marks)


def _kind(quantity: str) -> str:
    """Such as `mean` for mean[length]."""
    return quantity.partition("[")[0] if quantity.startswith(("mean[", "variance[")) else ""
