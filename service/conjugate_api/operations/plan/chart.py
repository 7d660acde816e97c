"""The probability of success against the study's size."""

from collections.abc import Sequence

import numpy as np

from conjugate_api.families.base import Family
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.common.figure import DEFAULT_FIGURE
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.plan.request import PlanRequest, StudyRequest
from conjugate_api.operations.plan.run import Planner
from conjugate_api.plots.chart import Chart, Line, Mark, Panel, Points

MOST_POINTS = 3000  # a few for each pixel


def plan_plot(family: Family, request: PlanRequest) -> Chart:
    planner, marks = Planner.of(family, request), []
    warnings = diagnose(planner.inference)
    if request.target is None:
        sizes, field = np.unique(request.sizes), "sizes"
    else:
        sizes, field = np.arange(1, request.max_size + 1), "max_size"
        found, reasons = planner.sample_size(request.target, request.max_size)
        warnings += reasons
        first, lasting = found["first_reaches"], found["stays_above"]
        marks += [Mark(first, f"First reached at {first:,}", "prior")] if first else []
        marks += [Mark(lasting, f"Stays above from {lasting:,}", "likelihood")] if lasting and lasting != first else []
    sizes = sizes[:: -(-sizes.size // MOST_POINTS)]
    (main, *powers), _ = planner.curves(sizes, [planner.truth, *planner.truths], field)
    label = "If the true value is {:.6g}".format
    lines = [
        Line(label(value), sizes, power, index)
        for index, (value, power) in enumerate(zip(request.true_values or (), powers, strict=True), 1)
    ]
    if not np.isnan(main).all():
        basis = "Averaged over today's posterior" if request.true_value is None else label(request.true_value)
        lines.insert(0, Line(basis, sizes, main, "posterior"))
    request.require_chance(bool(lines))
    subject, axis = f"the {planner.quantity.replace('_', ' ')}", f"Further {planner.study.size_unit}"
    return success_chart(request, subject, axis, lines, marks, warnings=warnings)


def success_chart(
    request: StudyRequest,
    subject: str,
    axis: str,
    lines: list[Line],
    marks: list[Mark],
    *,
    warnings: Sequence[ModelWarning],
) -> Chart:
    """`marks` show where the target is reached, so with none it is out of reach."""
    figure, rule = request.figure or DEFAULT_FIGURE, request.rule
    if request.target is not None:
        target = f"Target {percent(request.target)}" + ", out of reach" * (not marks)
        marks = [Mark(request.target, target, "threshold", True), *marks]
    largest = max([*(line.x[-1] for line in lines), *(mark.value for mark in marks if not mark.horizontal)])
    panel = Panel(
        axis, "Probability of success", (0, 1.02 * float(largest) or 1), (0, 1.02), marks=figure.own_marks() + marks
    )
    if len(lines[0].x) > 1:
        panel.lines = lines
    else:
        panel.points = [Points(*line) for line in lines]
    others = (f", and {percent(each.probability)} {rule.direction} {each.threshold:.6g}" for each in rule.also or ())
    claim = f"{percent(rule.probability)} sure that {subject} is {rule.direction} {rule.threshold:.6g}"
    return figure.chart(f"Success: {claim}{''.join(others)}", panel, warnings=warnings)
