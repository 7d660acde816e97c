"""The parts of a plan's picture, for one arm or two."""

from collections.abc import Sequence

import numpy as np

from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.common.figure import DEFAULT_FIGURE
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.plan.request import StudyRequest
from conjugate_api.plots.chart import Chart, Line, Mark, Panel, Points
from conjugate_api.studies.looks.sequential import StoppingResults

CHANCE, CHANCE_RANGE = "Probability of success", (0, 1.02)
# With several looks, each size is much work, so few are drawn. They are shares of the size found.
SHARES_WITH_LOOKS = np.array([0.1, 0.25, 0.45, 0.7, 1, 1.4, 2])


def size_panel(request: StudyRequest, axis: str, lines: list[Line], marks: list[Mark]) -> Panel:
    """`marks` show where the target is reached, so with none it is out of reach."""
    if request.target is not None:
        target = f"Target {percent(request.target)}" + ", out of reach" * (not marks)
        marks = [Mark(request.target, target, "threshold", True), *marks]
    largest = max([*(line.x[-1] for line in lines), *(mark.value for mark in marks if not mark.horizontal)])
    panel = Panel(axis, CHANCE, (0, 1.02 * float(largest) or 1), CHANCE_RANGE, marks=marks)
    if len(lines[0].x) > 1:
        panel.lines = lines
    else:
        panel.points = [Points(*line) for line in lines]
    return panel


def truth_panel(axis: str, lines: list[Line], points: list[Points], marks: list[Mark]) -> Panel:
    """The chance of success against a true value."""
    values = np.concatenate([line.x for line in lines] + [each.x for each in points])
    low, high = float(values.min()), float(values.max())
    margin = 0.01 * (high - low or 1)
    return Panel(axis, CHANCE, (low - margin, high + margin), CHANCE_RANGE, lines=lines, points=points, marks=marks)


def boundary_panel(axis: str, result: str, sizes: Array, results: StoppingResults, *, wants_high: bool) -> Panel:
    wanted, other = ("above", "below") if wants_high else ("below", "above")
    success = Line(f"Success at or {wanted}", sizes, results.success, "posterior")
    futility = Line(f"Stop for futility at or {other}", sizes, results.futility, "alert")
    lines = [line for line in (success, futility) if line is success or np.isfinite(line.y).any()]
    drawn = np.append(results, 0) if np.isnan(results).all() else np.asarray(results)
    low, high = float(np.nanmin(drawn)), float(np.nanmax(drawn))
    margin = 0.08 * (high - low or abs(high) or 1)
    points = [Points("", sizes[np.isfinite(line.y)], line.y[np.isfinite(line.y)], line.style) for line in lines]
    return Panel(axis, result, (0, 1.02 * float(sizes[-1])), (low - margin, high + margin), lines=lines, points=points)


def true_values_about(values: Sequence[float], ends: Array, steps: int) -> Array:
    """Even steps between the ends, widened to hold the values, which are added to them."""
    return np.unique(np.append(np.linspace(min(*ends, *values), max(*ends, *values), steps), values))


def plan_chart(
    request: StudyRequest, subject: str, panels: list[Panel], bar: float | None, warnings: Sequence[ModelWarning]
) -> Chart:
    """`bar` is the one that holds the rule's false success, where the picture is of one size."""
    figure, rule = request.figure or DEFAULT_FIGURE, request.rule
    claim = f"sure that {subject} is {rule.direction} {rule.threshold:.6g}"
    claim += "".join(f", and {percent(it.probability)} {rule.direction} {it.threshold:.6g}" for it in rule.also or ())
    if rule.false_success and bar is None:
        title = f"Success: {claim}, with {percent(rule.false_success)} false success"
    elif rule.false_success and bar:
        title = f"Success: {np.ceil(bar * 1e5) / 1e3:.5g}% {claim}"
    else:
        levels = dict.fromkeys(map(percent, np.take(np.asarray(rule.probability), [0, -1]).tolist()))
        title = f"Success: {' to '.join(levels)} {claim}"
    panels[0].marks = figure.own_marks() + panels[0].marks
    return figure.chart(title, *panels, warnings=warnings)
