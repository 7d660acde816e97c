"""The share that lasts beyond each time, with its band, beside the data's own estimate."""

import numpy as np

from conjugate_api.errors import NumericalError, require
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.operations.common.curves import CENTRAL, central
from conjugate_api.operations.common.figure import DEFAULT_FIGURE, chance_above, threshold_marks
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.predictive import predictive
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.operations.update.views.predictive import row_repeats
from conjugate_api.plots.chart import Band, Line, Panel

TIMES = 48  # each needs its own interval, and the curve is smooth
MOST_STEPS = 2000  # of the data's own curve: a few for each pixel


def survival_panel(inference: Inference, quantity: str, request: UpdateRequest) -> Panel:
    family, data = inference.family, inference.data
    require("share_above" in family.population_quantities, "needs a family with `share_above`", "figure", "view")
    assert family.prediction_form
    lifetime = predictive(inference, quantity, family.prediction_form())
    require(lifetime.proper, "needs the family's known constant in `data`", "figure", "view")
    start, _, end = central(map(lifetime.quantile, np.clip(CENTRAL, 0.002, 0.97)))
    start = 0.0 if lifetime.support[0] == 0 else start
    values = data.sample if data.sample_size else None
    if values is not None and start == 0:  # far past the longest time, the curve is only extrapolation
        end = np.clip(end, values.max(), 3 * values.max()) or end
    start, end = (request.figure or DEFAULT_FIGURE).x_range or (start, end)
    if not 1e-290 < end - start < 1e300:
        raise NumericalError("the lifetimes are beyond what a picture can show")
    # A curve from 0 can fall steeply at first, so the times crowd there.
    times = start + (end - start) * np.linspace(0, 1, TIMES) ** (1.5 if start == 0 else 1)

    def interval(time: float) -> tuple[Real, Real]:
        if time <= lifetime.support[0]:
            return 1.0, 1.0
        share = family.asked_for("share_above", time).marginal(inference.posterior, "share_above", data)
        return share.interval(request.level)

    lower, upper = np.array([interval(time) for time in times]).T
    panel = Panel("Time or value", "Share that lies beyond it", (start, end), (0, 1.02))
    panel.lines.append(Line("Posterior mean", times, np.asarray(lifetime.tails(times)[1]), "posterior"))
    panel.bands.append(Band(f"{percent(request.level)} interval at each time", times, upper, "posterior", lower))
    if values is not None:
        x, y = _kaplan_meier(values, getattr(data, "observed", None), row_repeats(data, values))
        panel.lines.insert(
            0, Line("The data alone (Kaplan-Meier)", np.append(min(start, x[0]), x), np.append(1, y), "data")
        )
    panel.marks = threshold_marks(request.predict.thresholds if request.predict else None, chance_above(lifetime))
    return panel


def _kaplan_meier(values: Array, observed: Array | None, repeats: Array) -> tuple[Array, Array]:
    times, index = np.unique(values, return_inverse=True)
    at_risk = np.bincount(index, repeats)[::-1].cumsum()[::-1]
    events = np.bincount(index, repeats if observed is None else repeats * observed)
    surviving = np.cumprod(1 - events / np.maximum(at_risk, 1))
    kept = np.unique(np.linspace(0, times.size - 1, MOST_STEPS).round().astype(int))
    return times[kept].repeat(2), np.append(1, surviving[kept].repeat(2)[:-1])
