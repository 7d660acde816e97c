"""A forest plot: an estimate and an interval for each of many names."""

from collections.abc import Sequence

import numpy as np

from conjugate_api.numerics.elementwise import Array
from conjugate_api.plots.chart import Forest, Intervals, Mark, Panel


def forest_panel(x_label: str, legend: str, names: Sequence[str], columns: Array, marks: list[Mark]) -> Panel:
    """`columns` holds the estimates, the lower ends and the upper ends."""
    order = np.argsort(-columns[0], kind="stable")  # the highest estimate comes first
    columns = columns[:, order]
    drawable = np.where(abs(columns) < 1e280, columns, np.nan)
    seen = drawable[~np.isnan(drawable)]
    low, high = (seen.min(), seen.max()) if seen.size else (0.0, 1.0)
    widths = (drawable[2] - drawable[1])[~np.isnan(drawable.sum(axis=0))]
    if widths.size:
        # A few very wide intervals run off the axis, so that the rest stay readable.
        reach = 4 * np.quantile(widths, 0.75, method="lower")
        usual = drawable[0][drawable[2] - drawable[1] <= 30 * reach]
        low, high = max(low, usual.min() - reach), min(high, usual.max() + reach)
    for mark in marks:
        if low - (high - low) <= mark.value <= high + (high - low):
            low, high = min(low, mark.value), max(high, mark.value)
    margin = 0.04 * (high - low) + 1e-13 * abs(low) + 1e-290
    forest = Forest([names[index] for index in order], Intervals(legend, *columns))
    return Panel(x_label, "", (float(low - margin), float(high + margin)), marks=marks, forest=forest)
