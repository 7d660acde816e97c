"""A meta-analysis's forest plot: each unit by itself and given all the units, and then the population."""

import math
from collections.abc import Sequence

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.links import IDENTITY, LOG
from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.with_units import FamilyWithUnits
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.common.figure import threshold_marks
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import percent, rounded
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.plots.chart import Forest, Intervals, Mark, Panel, SummaryRow, TextColumn


def shrinkage_panel(inference: Inference, quantity: str, request: UpdateRequest) -> Panel:
    family, data, level = inference.family, inference.data, request.level
    if not isinstance(family, FamilyWithUnits) or not data.sample_size:
        raise Refusal("needs a hierarchical family, with the units to draw in `data`", "figure", "view")
    too_many = f'holds at most {limits.FOREST_ROWS:,} units. For their figures, send `include`: ["units"] to `update`'
    require(data.sample_size <= limits.FOREST_ROWS, too_many, "figure", "view")
    ratios = family.units_are_ratios
    if ratios and request.figure and request.figure.x_range:
        require(request.figure.x_range[0] > 0, "must be above 0, since ratios have a log axis", "figure", "x_range")

    # Each of these arrays has three rows: the centres, the lower ends and the upper ends.
    with within("figure", "view"):
        shrunken = np.array(family.shrunken_estimates(inference.posterior, data, level)[1:])
    own = np.array(family.own_estimates(data, level))
    own[:, np.isnan(own[0])] = np.nan
    marginals = map(inference.marginal, (family.overall, family.predicted))
    foot = np.array([[each.quantile(0.5), *each.interval(level)] for each in marginals]).T

    decimals = 2 if ratios else _decimals(shrunken)
    columns = [
        TextColumn("Shrunken", _figures(np.hstack([shrunken, foot]), decimals, ratios)),
        TextColumn("Own data", [*_figures(own, decimals, ratios), "", ""]),
    ]
    if counts := family.unit_counts(data):
        columns.append(TextColumn(family.counts_heading, [*counts, "", ""], beside_names=True))
    forest = Forest(
        _names(request.ids, data.repeats, data.sample_size),
        Intervals(f"Shrunken median, with {percent(level)} interval", *shrunken),
        Intervals(f"Own data, with {percent(level)} interval", *own),
        [SummaryRow("Overall", "diamond", *foot[:, 0]), SummaryRow("Predicted", "bar", *foot[:, 1])],
        columns,
        no_effect=1 if ratios else 0 if np.nanmin([own[1], shrunken[1]]) < 0 else None,
    )
    # Thresholds on another quantity, such as the spread, have no place on this axis.
    thresholds = request.thresholds if quantity in (family.overall, family.predicted) else None
    marks = [Mark(foot[0, 0], "Overall", "own"), *threshold_marks(thresholds)]
    span = _span(np.hstack([shrunken, foot[:, :1]]), np.hstack([own, foot[:, 1:]]), thresholds, ratios)
    return Panel(family.unit_parameter, "Unit", span, marks=marks, forest=forest, log_x=ratios)


def _names(ids: Sequence[str | int] | None, repeats: Array | None, count: int) -> list[str]:
    names = list(map(str, ids or range(1, count + 1)))
    if repeats is None:
        return names
    return [name if times == 1 else f"{name} ({times:,.0f} units)" for name, times in zip(names, repeats, strict=True)]


def _span(main: Array, others: Array, thresholds: Sequence[float] | None, ratios: bool) -> tuple[float, float]:
    """The axis holds the centre of each main interval, and every end that is not far beyond most of the others."""
    link = LOG if ratios else IDENTITY
    main, others = np.asarray(link.forward(main)), np.asarray(link.forward(others))
    # The overall centre, which is the last, counts as an end too, in case no end is finite.
    lowers, uppers = (np.append(ends[np.isfinite(ends)], main[0, -1]) for ends in np.hstack([main, others])[1:])
    low, high = np.quantile(lowers, 0.15, method="higher"), np.quantile(uppers, 0.85, method="lower")
    reach = 0.75 * (high - low)
    optional = np.concatenate([lowers, uppers, others[0], np.asarray(link.forward(np.array(thresholds or [])))])
    near = optional[(low - reach <= optional) & (optional <= high + reach)]
    around_centres = main.clip(main[0] - reach / 3, main[0] + reach / 3)
    shown = np.concatenate([near, around_centres[np.isfinite(around_centres)], [0.0] * ratios])
    margin = 0.04 * np.ptp(shown) + 1e-13 * abs(shown[0]) + 1e-290
    return float(link.inverse(shown.min() - margin)), float(link.inverse(shown.max() + margin))


def _decimals(intervals: Array) -> int | None:
    """The decimal places that suit a typical interval, or None if there would be too many to read."""
    width = np.median(intervals[2] - intervals[1])
    return max(0, 1 - math.floor(math.log10(width / 3))) if 1e-5 < width < np.inf else None


def _figures(intervals: Array, decimals: int | None, ratios: bool) -> list[str]:
    """Such as "0.41 (0.13 to 0.76)". The figures share their decimal places, unless an interval needs more."""

    def figure(value: float, width: float) -> str:
        if math.isinf(value):
            return "∞" if value > 0 else "-∞"
        if 1e6 <= abs(value) <= 2 * width:
            return f"{value:.1e}"
        if decimals is None or width < 5 * 10.0**-decimals:
            return rounded(value, width)
        if ratios and 0 < value < 0.095:  # It must not read as 0, which is infinitely far off on a log axis.
            return f"{value:#.2g}"
        return f"{value:z,.{decimals}f}"

    def line(*values: float) -> str:
        texts = (figure(value, values[2] - values[1]).replace("-", "\N{MINUS SIGN}") for value in values)
        return "no estimate" if math.isnan(values[0]) else "{} ({} to {})".format(*texts)

    return list(map(line, *intervals))
