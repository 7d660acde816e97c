"""The probability of success against the study's size."""

import numpy as np

from conjugate_api.families.base import Family
from conjugate_api.operations.common.figure import DEFAULT_FIGURE
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.plan.request import PlanRequest
from conjugate_api.operations.plan.run import Planner, sample_size
from conjugate_api.plots.chart import Chart, Line, Mark, Panel

MOST_POINTS = 3000  # a few for each pixel


def plan_plot(family: Family, request: PlanRequest) -> Chart:
    assert family.study
    planner, figure, rule = Planner.of(family, request), request.figure or DEFAULT_FIGURE, request.rule
    marks = figure.own_marks()
    if request.target is None:
        sizes = np.unique(request.sizes)
        chances, _ = planner.curve(sizes, "sizes")
    else:
        sizes = np.arange(1, request.max_size + 1)
        chances, _ = planner.curve(sizes, "max_size")
        found = sample_size(chances, request.target)
        first, lasting = found["first_reaches"], found["stays_above"]
        marks.append(
            Mark(
                request.target,
                f"Target {percent(request.target)}" + ", out of reach" * (first is None),
                "threshold",
                True,
            )
        )
        marks += [Mark(first, f"First reached at {first:,}", "prior")] if first else []
        marks += [Mark(lasting, f"Stays above from {lasting:,}", "likelihood")] if lasting and lasting != first else []
    basis = (
        "Averaged over today's posterior"
        if request.true_value is None
        else f"If the true value is {request.true_value:.6g}"
    )
    step = -(-sizes.size // MOST_POINTS)
    panel = Panel(
        f"Further {family.study.size_unit}",
        "Probability of success",
        (0, 1.02 * sizes[-1] or 1),
        (0, 1.02),
        marks=marks,
    )
    panel.lines.append(Line(basis, sizes[::step], chances[::step], "posterior"))
    claim = f"{planner.quantity.replace('_', ' ')} is {rule.direction} {rule.threshold:.6g}"
    return figure.chart(f"Success: {percent(rule.probability)} sure that the {claim}", panel)
