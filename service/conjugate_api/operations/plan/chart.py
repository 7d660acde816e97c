"""One arm's chance of success against its size and against the true value, and its boundaries over the looks."""

import numpy as np

from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.plan.looks import blaming, limit_work, usable_sizes
from conjugate_api.operations.plan.panels import (
    SHARES_WITH_LOOKS,
    boundary_panel,
    plan_chart,
    size_panel,
    true_values_about,
    truth_panel,
)
from conjugate_api.operations.plan.planner import Planner
from conjugate_api.operations.plan.request import PlanRequest
from conjugate_api.operations.plan.search import sizes_about
from conjugate_api.operations.plan.sizing import sample_size
from conjugate_api.plots.chart import Chart, Line, Mark, Panel, Points

MOST_POINTS = 3000  # a few for each pixel
TRUE_STEPS = 60
_label = "If the true value is {:.6g}".format


def plan_plot(family: Family, request: PlanRequest) -> Chart:
    planner, marks, first = Planner.of(family, request), [], None
    warnings = diagnose(planner.inference)
    if request.target is None:
        sizes, field = np.unique(request.sizes), "sizes"
    else:
        found, reasons = sample_size(planner, request.target, request.max_size)
        warnings += reasons
        first, lasting, field = found["first_reaches"], found["stays_above"], "max_size"
        marks += [Mark(first, f"First reached at {first:,}", "prior")] if first else []
        marks += [Mark(lasting, f"Stays above from {lasting:,}", "likelihood")] if lasting and lasting != first else []
        few = usable_sizes(planner.study, planner.shares, sizes_about(first, request.max_size, SHARES_WITH_LOOKS))
        sizes = np.arange(1, request.max_size + 1) if planner.shares is None else few
    size, axis, bar = float(first or sizes[-1]), f"Further {planner.study.size_unit}", None
    one_size, panels = request.target is None and sizes.size == 1 and size > 0, []
    if planner.shares is not None:
        with blaming(field):
            work = (planner.sequential(each).work([planner.rule.threshold, *planner.truths]) for each in sizes.tolist())
            limit_work(work)
    if not one_size:
        panels.append(size_panel(request, axis, _size_lines(planner, request, sizes, field), marks))
    if planner.shares is not None:
        study = planner.sequential(size)
        results, bar = study.stopping_results(), float(study.bars[0])
        name = planner.study.result_name.capitalize()
        panels.append(boundary_panel(axis, name, study.sizes, results, wants_high=planner.rule.wants_high))
    elif one_size:
        bar = float(planner.curves(sizes, [], field).bars[0])
    if one_size or planner.shares is not None:
        panels.append(_power_panel(planner, request, size, field))
    subject = f"the {planner.quantity.replace('_', ' ')}"
    return plan_chart(request, subject, panels, bar, warnings)


def _size_lines(planner: Planner, request: PlanRequest, sizes: Array, field: str) -> list[Line]:
    sizes = sizes[:: -(-sizes.size // MOST_POINTS)]
    main, *powers = planner.chances(sizes, [planner.truth, *planner.truths], field)
    lines = [
        Line(_label(value), sizes, power, index)
        for index, (value, power) in enumerate(zip(request.true_values or (), powers, strict=True), 1)
    ]
    if not (np.isnan(main).all() or planner.truth in planner.truths):
        basis = "Averaged over today's posterior" if request.true_value is None else _label(request.true_value)
        lines.insert(0, Line(basis, sizes, main, "posterior"))
    request.require_chance(bool(lines))
    return lines


def _power_panel(planner: Planner, request: PlanRequest, size: float, field: str) -> Panel:
    def powers(values: Array) -> Array:
        truths = np.asarray(planner.change.parameter(values)).tolist()
        return planner.chances(np.array([size]), truths, field)[:, 0]

    threshold = request.rule.threshold
    sent = dict.fromkeys([request.true_value, *(request.true_values or ())])
    asked = [value for value in sent if value is not None]
    values = true_values_about([threshold, *asked], _where_power_rises(planner, size), TRUE_STEPS)
    chances = powers(values)

    def point(value: float, label: str, style: int) -> Points:
        at = values == value
        return Points(f"{label}: {chances[at][0]:.1%}", values[at], chances[at], style)

    points = [point(value, _label(value), index) for index, value in enumerate(asked, 1)]
    points.insert(0, point(threshold, "False success", 0)._replace(style="alert"))
    line = Line(f"Power at a size of {size:,.10g}", values, chances, "posterior")
    marks = [Mark(threshold, f"Threshold {threshold:.6g}", "threshold")]
    return truth_panel(f"True {planner.quantity.replace('_', ' ')}", [line], points, marks)


def _where_power_rises(planner: Planner, size: float) -> Array:
    """The quantity's values from two standard errors short of the threshold to five beyond it."""
    threshold, arm = planner.rule.threshold, planner.study.arm(planner.belief, size, planner.inference.likelihood)
    error = arm.standard_error(threshold)
    ends = (threshold + error * np.array([-2, 5] if planner.rule.wants_high else [-5, 2])).clip(*planner.belief.support)
    if planner.change.power < 0:  # a rate near 0 would stretch the axis without end
        ends = ends.clip(threshold / 5)
    return np.asarray(planner.change.of(ends))
