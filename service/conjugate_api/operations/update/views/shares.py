"""What the survival and probability views share: the data's own estimate, the band, and the figure that was asked."""

from collections.abc import Callable

import numpy as np

from conjugate_api.models.lifetimes.belief import LifetimeBelief
from conjugate_api.models.lifetimes.tally import NO_LIFETIMES, LifetimeTally
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import percent, rounded
from conjugate_api.operations.update.views.predictive import row_repeats
from conjugate_api.plots.chart import Line, Mark, Panel, Points

MOST_STEPS = 2000  # The data's own estimate is thinned to this many steps, which is a few for each pixel.


def recorded(inference: Inference) -> LifetimeTally:
    """The raw values that the posterior rests on. Only a belief about lifetimes holds those of earlier requests."""
    if isinstance(inference.posterior, LifetimeBelief):
        return inference.posterior.seen
    data = inference.data
    if not data.sample_size or (values := data.sample) is None:
        return NO_LIFETIMES
    observed = getattr(data, "observed", None)
    return LifetimeTally.of_times(values, 1.0 if observed is None else observed, row_repeats(data, values))


def estimate_label(tally: LifetimeTally) -> str:
    return f"The data alone ({'Turnbull' if tally.has_intervals else 'Kaplan-Meier'})"


def _ends_and_median(level: float) -> Array:
    return np.array([(1 - level) / 2, 0.5, (1 + level) / 2])


def shares_above(inference: Inference, times: Array, level: float) -> Array:
    """Three rows: the lower end, the median and the upper end of the share that lies above each time."""
    families = (inference.family.asked_for("share_above", time) for time in times)
    shares = (family.marginal(inference.posterior, "share_above", inference.data) for family in families)
    return np.array([share.quantile(_ends_and_median(level)) for share in shares]).reshape(-1, 3).T


def asked_times(inference: Inference, quantity: str, level: float) -> Array:
    """The time that was asked about, or the interval and median of the quantile. Other quantities have none."""
    if quantity == "quantile":
        return np.asarray(inference.marginal(quantity).quantile(_ends_and_median(level)))
    return np.array([inference.family.at] if quantity == "share_above" else [])


def mark_asked(
    panel: Panel, inference: Inference, quantity: str, level: float, height: Callable[[Array], Array] = np.asarray
) -> None:
    """Draws the answer as a point with its interval. `height` places a share that lies above a time on the y axis."""
    if quantity not in ("quantile", "share_above"):
        return
    at = np.full(3, inference.family.at)
    figures = np.asarray(inference.marginal(quantity).quantile(_ends_and_median(level)))
    x, y = (figures, height(1 - at)) if quantity == "quantile" else (at, height(figures))
    lower, median, upper = (rounded(figure, figures[2] - figures[0]) for figure in figures)
    label = f"{inference.family.axis_label(quantity)}: {median} ({percent(level)} interval {lower} to {upper})"
    across = quantity == "quantile"
    if across or panel.x_range[0] <= x[0] <= panel.x_range[1]:
        panel.marks.append(Mark(y[0] if across else x[0], "", "own", horizontal=across))
    panel.lines.append(Line(label, x, y, "alert"))
    panel.points.append(Points("", x[1:2], y[1:2], "alert"))
