"""The probability plot: the data's own estimate, on axes that make the family's distributions straight lines."""

import numpy as np

from conjugate_api.errors import NumericalError, require
from conjugate_api.models.lifetimes.belief import LifetimeBelief
from conjugate_api.models.lifetimes.tally import LifetimeTally
from conjugate_api.models.lifetimes.turnbull import turnbull
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.common.figure import DEFAULT_FIGURE
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.operations.update.views.shares import (
    MOST_STEPS,
    asked_times,
    estimate_label,
    mark_asked,
    shares_above,
)
from conjugate_api.plots.chart import Band, Line, Panel, Points

_TIMES = 20  # Each needs its own interval, and on these axes the band is nearly straight.
_MARGIN = 0.15  # The axes reach this share of their length beyond what they must show.
_FURTHEST = 100  # An interval's end may stretch the x axis by this factor beyond the data and the estimate.
_SHARES = 1e-12, 1 - 1e-6  # The y axis stays within these.


def probability_panel(inference: Inference, quantity: str, request: UpdateRequest) -> Panel:
    belief, figure = inference.posterior, request.figure or DEFAULT_FIGURE
    require(isinstance(belief, LifetimeBelief), "needs weibull or lognormal-censored", "figure", "view")
    assert isinstance(belief, LifetimeBelief)
    law, tally = belief.law, belief.seen
    require(tally.units > 0, "needs data, since it shows how well they fit", "figure", "view")
    require(not figure.x_range or figure.x_range[0] > 0, "must start above 0 on a log axis", "figure", "x_range")
    inside = not figure.y_range or 0 < figure.y_range[0] < figure.y_range[1] < 1
    require(inside, "must be two shares, above 0 and below 1", "figure", "y_range")

    start, end = figure.x_range or _span(tally, asked_times(inference, quantity, request.level))
    times = np.geomspace(start, end, _TIMES)
    upper, median, lower = (1 - shares_above(inference, times, request.level)).clip(1e-16, 1 - 1e-16)
    panel = Panel("Time or value", f"Share up to it ({law.title} scale)", (start, end), log_x=True)
    panel.y_of_share = law.quantile
    panel.points.append(Points(estimate_label(tally), *_plotting_positions(tally), "threshold"))
    panel.lines.append(Line("Posterior median", times, median, "posterior"))
    panel.bands.append(Band(f"{percent(request.level)} interval at each time", times, upper, "posterior", lower))
    mark_asked(panel, inference, quantity, request.level, lambda above: 1 - above)

    shown = np.concatenate([median[[1, -2]], *(points.y for points in panel.points)]).clip(*_SHARES)
    low, high = np.sort(law.quantile(shown))[[0, -1]]
    margin = max(_MARGIN * (high - low) / 2, 0.4)
    panel.y_range = np.exp(law.log_below(np.array([low - margin, high + margin]))).clip(*_SHARES).tolist()
    return panel


def _plotting_positions(tally: LifetimeTally) -> tuple[Array, Array]:
    """An exact time stands at the middle of its step, and an interval at its end (Meeker and Escobar 1998, §6.4)."""
    starts, ends, before, after = turnbull(tally).thinned(MOST_STEPS)
    shares = np.where(starts == ends, (before + after) / 2, after)
    drawn = (after - before > 1e-12) & (shares < 1 - 1e-12) & (ends < np.inf)
    return ends[drawn], shares[drawn]


def _span(tally: LifetimeTally, asked: Array) -> tuple[float, float]:
    """From the first failure to the last time seen, with the figure that was asked for."""
    times = tally.last_times
    needed = np.append([times.min(initial=times.max(), where=tally.failed), times.max()], asked[asked.size // 2 :][:1])
    logs = np.log(np.append(needed, asked.clip(needed.min() / _FURTHEST, needed.max() * _FURTHEST)))
    margin = _MARGIN * np.ptp(logs) or 1.0
    if not abs(logs).max() + margin < 690:
        raise NumericalError("the lifetimes are beyond what a picture can show")
    return np.exp(logs.min() - margin), np.exp(logs.max() + margin)
