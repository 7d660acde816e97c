"""Overlaid posteriors for a few groups, and a forest plot for many."""

import numpy as np

from conjugate_api.analysis.contrasts import Difference
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.common.curves import CENTRAL, NEAR, Span, axis_top, central, density, grid, view
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.common.figure import DEFAULT_FIGURE, Figure, chance_above, threshold_marks
from conjugate_api.operations.common.forest import forest_panel
from conjugate_api.operations.common.legends import curve_label
from conjugate_api.operations.common.summary import prior_marginal
from conjugate_api.operations.common.wording import chance, percent, rounded
from conjugate_api.operations.compare.alternatives import alternative_comparisons
from conjugate_api.operations.compare.posteriors import Comparison
from conjugate_api.operations.compare.request import CompareRequest
from conjugate_api.operations.compare.run import describe_gap
from conjugate_api.operations.compare.warnings import comparison_warnings
from conjugate_api.plots.chart import Band, Chart, Line, Mark, Panel

MOST_OVERLAID = 6  # more curves than this cannot be told apart


def compare_plot(family: Family, request: CompareRequest) -> Chart:
    comparison, figure = Comparison.of(family, request), request.figure or DEFAULT_FIGURE
    few = len(request.groups) <= MOST_OVERLAID
    label = family.axis_label(comparison.quantity)
    panels = [(_overlay if few else _forest)(comparison, request, figure, label)]
    if (control := request.control) is not None:
        baseline = comparison.marginals[control]
        differences = {
            name: Difference(comparison.marginals[name], baseline) for name in request.groups if name != control
        }

        def above(gap: float) -> str:
            return ", ".join(f"{name} {chance(each.at(np.float64(gap)).above)}" for name, each in differences.items())

        marks = [
            Mark(0, "No difference", "own"),
            *threshold_marks(request.difference_thresholds, above if few else None),
        ]
        draw = _overlay_differences if few else _forest_of_differences
        panels.append(draw(differences, request, f"{figure.x_label or label}: difference from {control}", marks))
    if alternatives := alternative_comparisons(comparison, request):
        panels.append(_forest_of_priors(comparison, alternatives, request, figure.x_label or label))
    own_warnings = {name: diagnose(each, comparison.quantity) for name, each in comparison.inferences.items()}
    return figure.chart("", *panels, warnings=comparison_warnings(comparison, request.split, own_warnings))


def _overlay(comparison: Comparison, request: CompareRequest, figure: Figure, label: str) -> Panel:
    def above(value: float) -> str:
        return ", ".join(f"{name} {chance_above(comparison.marginals[name])(value)}" for name in request.groups)

    marks = threshold_marks(request.thresholds, above) + figure.own_marks()
    chances, first = comparison.chances, next(iter(comparison.inferences.values()))
    forms = {repr(group.prior or request.prior) for group in request.groups.values()}
    prior = prior_marginal(first, comparison.quantity) if len(forms) == 1 and figure.shows("prior") else None
    wanted: list[Span] = [(mark.value, mark.value) for mark in marks] + (
        [prior.interval(0.5), prior.interval(0.95)] if prior and not prior.flat else []
    )
    low, high = figure.x_range or view(list(comparison.marginals.values()), ((span, NEAR) for span in wanted))
    panel = Panel(label, "Probability density", (low, high), marks=marks)
    if prior:
        x = grid((low, high), [prior])
        panel.lines.append(Line(curve_label("Prior", prior), x, density(prior, x), "prior"))
    for index, name in enumerate(request.groups if figure.shows("posterior") else ()):
        posterior = comparison.marginals[name]
        lower, upper = posterior.interval(request.level)
        x = grid((low, high), [posterior], (lower, upper))
        y, inside = density(posterior, x), (x >= lower) & (x <= upper)
        text = f"{curve_label(name, posterior)}; {chance(chances[name])} to be {request.best}"
        panel.lines.append(Line(text, x, y, index))
        panel.bands.append(Band(f"{percent(request.level)} intervals" * (index == 0), x[inside], y[inside], index))
    panel.y_range = (0, axis_top(panel.lines))
    return panel


def _overlay_differences(
    differences: dict[str, Difference], request: CompareRequest, label: str, marks: list[Mark]
) -> Panel:
    panel = Panel(label, "Probability density", (0, 0), marks=marks)
    for name, difference in differences.items():
        interval = describe_gap(difference, request.level, [])["interval"]
        lower, upper = np.array([interval["lower"], interval["upper"]], float)
        x = _difference_grid(difference, lower, upper)
        y, inside = difference.density(x), (x >= lower) & (x <= upper)
        style, ends = list(request.groups).index(name), [rounded(end, upper - lower) for end in (lower, upper)]
        panel.lines.append(Line(f"{name}: {percent(request.level)} interval {ends[0]} to {ends[1]}", x, y, style))
        panel.bands.append(Band("", x[inside], y[inside], style))
    panel.x_range = min(0, *(line.x[0] for line in panel.lines)), max(0, *(line.x[-1] for line in panel.lines))
    panel.y_range = (0, axis_top(panel.lines))
    return panel


def _difference_grid(difference: Difference, *points: float) -> Array:
    """Each point may cost an integral, so they crowd toward the middle."""
    low, middle, high = np.clip(central(difference.quantiles([(p, 1 - p)])[0] for p in CENTRAL), -1e280, 1e280)
    width = max(high - low, 1e-280) / 6
    start, end = np.arcsinh([min((low - middle) / width, -0.1), max((high - middle) / width, 0.1)])
    x = middle + width * np.sinh(np.linspace(start, end, 72))
    return np.unique([*x, *(point for point in points if x[0] < point < x[-1])])


def _forest(comparison: Comparison, request: CompareRequest, figure: Figure, label: str) -> Panel:
    marks = threshold_marks(request.thresholds) + figure.own_marks()
    chances, marginals = comparison.chances, comparison.marginals
    names = [f"{name} ({chance(chances[name])})" for name in marginals]
    rows = [(each.quantile(0.5), *each.interval(request.level)) for each in marginals.values()]
    legend = f"Median and {percent(request.level)} interval (in brackets: the chance of being {request.best})"
    return forest_panel(label, legend, names, np.array(rows).T, marks)


def _forest_of_differences(
    differences: dict[str, Difference], request: CompareRequest, label: str, marks: list[Mark]
) -> Panel:
    gaps = [describe_gap(difference, request.level, []) for difference in differences.values()]
    rows = [(gap["median"], gap["interval"]["lower"], gap["interval"]["upper"]) for gap in gaps]
    return forest_panel(
        label, f"Median and {percent(request.level)} interval", list(differences), np.array(rows).T, marks
    )


def _forest_of_priors(
    comparison: Comparison, alternatives: dict[str, Comparison], request: CompareRequest, label: str
) -> Panel:
    """One difference under each prior, which shows where the conclusion tips."""
    group, baseline = comparison.leader_and_rival(request.control)
    if group == request.control:
        group, baseline = baseline, group
    differences = {
        f"{name} ({chance(each.chances[group])})": Difference(each.marginals[group], each.marginals[baseline])
        for name, each in [("Main prior", comparison), *alternatives.items()]
    }
    label = f"{label}: {group} minus {baseline}, by prior (in brackets: the chance that {group} is {request.best})"
    return _forest_of_differences(differences, request, label, [Mark(0, "No difference", "own")])
