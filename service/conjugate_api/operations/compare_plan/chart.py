"""Two arms' chance of success against the size and against the true values, and their boundaries over the looks."""

import math

import numpy as np

from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.compare.warnings import group_warnings
from conjugate_api.operations.compare_plan.design import Design
from conjugate_api.operations.compare_plan.request import ComparePlanRequest
from conjugate_api.operations.compare_plan.run import find_size
from conjugate_api.operations.plan.looks import blaming, usable_sizes
from conjugate_api.operations.plan.panels import (
    SHARES_WITH_LOOKS,
    boundary_panel,
    plan_chart,
    size_panel,
    true_values_about,
    truth_panel,
)
from conjugate_api.operations.plan.search import sizes_about
from conjugate_api.plots.chart import Chart, Line, Mark, Panel, Points
from conjugate_api.studies.arms import Pair, Truths

# Up to twice the size found. They crowd toward 0, where the curve bends most.
DRAWN_SHARES = np.append(np.linspace(0, 1, 15)[1:] ** 2, [1.2, 1.4, 1.6, 1.8, 2])
TRUE_STEPS = 25
BORROWED = 0.1  # a control's belief borrows history if it is worth this share of the control's further size


def compare_plan_plot(family: Family, request: ComparePlanRequest) -> Chart:
    design = Design.of(family, request)
    request.require_chance(design.proper or bool(design.truths))
    (reaches, reasons), (group, control) = find_size(design, request), design.inferences
    shares = DRAWN_SHARES if design.shares is None else SHARES_WITH_LOOKS
    about = request.sizes is None
    sizes = (
        usable_sizes(design.study, design.shares, sizes_about(reaches, request.max_size, shares))
        if about
        else np.unique(request.sizes)
    )
    size, bar, panels = float(reaches or sizes[-1]), None, []
    one_size = request.target is None and sizes.size == 1 and size > 0 and bool(design.truths)
    unequal = f"{group}, with {request.control_ratio:.4g} times as much in {control}"
    axis = f"Further {design.study.size_unit} in {'each arm' if request.control_ratio == 1 else unequal}"
    with blaming(request.sizes_field):
        if not one_size:
            marks = [Mark(reaches, f"Reached at {reaches:,}", "prior")] if reaches else []
            panels.append(size_panel(request, axis, _size_lines(design, sizes), marks))
        if one_size or design.shares is not None:
            panels += _panels_at(design, size, axis, family.quantities[0])
            bar = design.bar(size)
    return plan_chart(request, f"{group} - {control}", panels, bar, group_warnings(design.inferences) + reasons)


def _label(design: Design, truths: Pair) -> str:
    group, control = design.inferences
    return f"If {group} is {truths[0]:.6g} and {control} is {truths[1]:.6g}"


def _size_lines(design: Design, sizes: Array) -> list[Line]:
    design.limit_work(sizes, design.truths)
    cases: list[Truths] = [*design.truths] or [None]
    curves = np.array([design.chances(size, cases) for size in sizes.tolist()]).T
    return [
        Line(_label(design, truths), sizes, chances, index)
        if truths
        else Line("Averaged over today's posteriors", sizes, chances, "posterior")
        for index, (truths, chances) in enumerate(zip(cases, curves, strict=True))
    ]


def _panels_at(design: Design, size: float, axis: str, quantity: str) -> list[Panel]:
    """Power against the group's truth, and against the control's if that has history or varies in the request."""
    (group, control), (first, base), threshold = design.inferences, design.truths[0], design.rule.threshold
    study, support = design.sequential(size), design.beliefs[0].support
    arms = [arm.at(-1) for arm in study.arms]
    error = math.hypot(*(arm.standard_error(base) for arm in arms if arm.size))

    def values_about(centre: float, reach: list[int], asked: list[float]) -> list[float]:
        return list(true_values_about(asked, (centre + error * np.array(reach)).clip(*support), TRUE_STEPS))

    same = [truths for truths in design.truths if truths[1] == base]
    others = [truths for truths in design.truths if truths[1] != base]
    reach = [-1, 5] if design.rule.wants_high else [-5, 1]
    marked = [*same, design.null] if design.null else same
    by_group = [(value, base) for value in values_about(base + threshold, reach, [truths[0] for truths in marked])]
    by_control = {}
    if others or arms[1].worths.max() > BORROWED * arms[1].size:
        bases = values_about(base, [-4, 4], [truths[1] for truths in design.truths])
        for gap in dict.fromkeys([threshold, first - base]):
            by_control[gap] = list(filter(design.possible, ((value + gap, value) for value in bases)))
    cases = [*design.truths, *by_group, *(truths for each in by_control.values() for truths in each)]
    design.limit_work(np.array([size]), cases)
    powers = dict(zip(cases, design.chances(size, cases), strict=True))

    def line(label: str, cases: list[Pair], arm: int, style: int) -> Line:
        return Line(label, np.array(cases)[:, arm], np.array([powers[truths] for truths in cases]), style)

    def points(cases: list[Pair], arm: int) -> list[Points]:
        labels = (f"{_label(design, truths)}: {powers[truths]:.1%}" for truths in cases)
        return [Points(*line(label, [cases[index]], arm, index + 1)) for index, label in enumerate(labels)]

    power = line(f"Power at a size of {size:,.10g}, if {control} is {base:.6g}", by_group, 0, 0)
    marks = [Mark(design.null[0], f"False success: {powers[design.null]:.1%}", "threshold")] if design.null else []
    panels = [truth_panel(f"True {quantity} of {group}", [power], points(same, 0), marks)]
    if design.shares is not None:
        results, wants_high = study.stopping_differences(base), design.rule.wants_high
        name = f"Observed {group} - {control}, if {control} is {base:.3g}"
        panels.insert(0, boundary_panel(axis, name, study.sizes, results, wants_high=wants_high))
    lines = [
        line("False success", cases, 1, 0)._replace(style="alert")
        if gap == threshold
        else line(f"Power if {group} - {control} is {gap:.6g}", cases, 1, 0)
        for gap, cases in by_control.items()
        if cases
    ]
    return [*panels, truth_panel(f"True {quantity} of {control}", lines, points(others, 1), [])] if lines else panels
