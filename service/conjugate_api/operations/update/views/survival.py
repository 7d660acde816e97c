"""The share that lasts beyond each time, with its band, beside the data's own estimate."""

import numpy as np

from conjugate_api.errors import NumericalError, require
from conjugate_api.models.lifetimes.tally import LifetimeTally
from conjugate_api.models.lifetimes.turnbull import turnbull
from conjugate_api.operations.common.curves import CENTRAL, central
from conjugate_api.operations.common.figure import DEFAULT_FIGURE, chance_above, threshold_marks
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.predictive import predictive
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.operations.update.views.shares import (
    MOST_STEPS,
    asked_times,
    estimate_label,
    mark_asked,
    recorded,
    shares_above,
)
from conjugate_api.plots.chart import Band, Line, Panel

TIMES = 48  # Each needs its own interval, and the curve is smooth.
THINNEST_BAND = 0.002  # This is about a pixel.


def survival_panel(inference: Inference, quantity: str, request: UpdateRequest) -> Panel:
    family, tally = inference.family, recorded(inference)
    require("share_above" in family.population_quantities, "needs a family with `share_above`", "figure", "view")
    assert family.prediction_form
    lifetime = predictive(inference, quantity, family.prediction_form())
    require(lifetime.proper, "needs the family's known constant in `data`", "figure", "view")
    start, _, end = central(map(lifetime.quantile, np.clip(CENTRAL, 0.002, 0.97)))
    start = 0.0 if lifetime.support[0] == 0 else start
    if tally.units and start == 0:  # Far past the longest time, the curve is only extrapolation.
        end = np.clip(end, longest := tally.last_times.max(), 3 * longest) or end
    if (asked := asked_times(inference, quantity, request.level)).size:
        middle = asked[asked.size // 2]
        end = max(end, middle + 0.1 * (middle - start))
        start = min(start, max(middle - 0.1 * (end - middle), lifetime.support[0]))
    start, end = (request.figure or DEFAULT_FIGURE).x_range or (start, end)
    if not 1e-290 < end - start < 1e300:
        raise NumericalError("the lifetimes are beyond what a picture can show")
    # A curve from 0 can fall steeply at first, so the times crowd there.
    times = start + (end - start) * np.linspace(0, 1, TIMES) ** (1.5 if start == 0 else 1)
    below, above = map(np.asarray, lifetime.tails(times))
    # By Markov's inequality, where the mean share is this near 0 or 1, the band is too thin to see.
    shares, visible = np.tile(above, (3, 1)), np.fmin(below, above) > THINNEST_BAND * (1 - request.level) / 2
    shares[:, visible] = shares_above(inference, times[visible], request.level)

    panel = Panel("Time or value", "Share that lies beyond it", (start, end), (0, 1.02))
    if tally.units:
        panel.lines.append(_own_curve(tally, start))
    panel.lines.append(Line("Posterior mean", times, above, "posterior"))
    panel.bands.append(
        Band(f"{percent(request.level)} interval at each time", times, shares[2], "posterior", shares[0])
    )
    panel.marks = threshold_marks(request.predict.thresholds if request.predict else None, chance_above(lifetime))
    mark_asked(panel, inference, quantity, request.level)
    return panel


def _own_curve(tally: LifetimeTally, start: float) -> Line:
    """It slopes across an interval, since the data do not say where in that the failures were."""
    starts, ends, before, after = turnbull(tally).thinned(MOST_STEPS)
    x, y = np.column_stack([starts, ends]).ravel(), 1 - np.column_stack([before, after]).ravel()
    return Line(estimate_label(tally), np.append(min(start, x[0]), x[x < np.inf]), np.append(1, y[x < np.inf]), "data")
