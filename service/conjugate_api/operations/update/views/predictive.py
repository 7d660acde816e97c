"""The distribution of new data, over a histogram of the data so far."""

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.mixtures.mixture import mixed
from conjugate_api.errors import NumericalError, Refusal, require
from conjugate_api.numerics.elementwise import ZERO, Array, Real
from conjugate_api.operations.common.curves import CENTRAL, central
from conjugate_api.operations.common.figure import DEFAULT_FIGURE, chance_above, threshold_marks
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.predictive import predictive
from conjugate_api.operations.common.wording import chance, percent, rounded
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.plots.chart import Band, Line, Panel
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.prediction import Prediction

CELLS = 240  # across the axis: about three pixels each
BARS = 80  # the most for counts. Beyond that, each bar holds several counts
MOST_SIZES = 20  # evenly ranked exposures, trials or standard errors, which stand for all those in the data


def predictive_panel(inference: Inference, quantity: str, request: UpdateRequest) -> Panel:
    if not inference.family.prediction_form:
        raise Refusal("needs a family that predicts new data. Plot the `quantity` new_unit instead", "figure", "view")
    prediction = request.predict or inference.family.prediction_form()
    new_data, values = _new_data_and_values(inference, quantity, prediction)
    at_zero = float(new_data.tails(ZERO)[0]) if new_data.support[0] == 0 and not new_data.discrete else 0.0
    low, high = (request.figure or DEFAULT_FIGURE).x_range or _span(new_data, values, at_zero)
    if new_data.discrete:
        step = np.ceil((high - low + 1) / BARS)
        edges = bins = np.floor(low) - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)
    else:
        count = 1 if values is None else int(np.clip(2 * values.size ** (1 / 3), 6, 60))  # Rice's rule
        edges, bins = np.linspace(low, high, CELLS + 1), np.linspace(low, high, count + 1)
    # Differences of the cdf need no special case for counts, for a pole or for a point mass.
    heights = np.diff(new_data.tails(edges)[0]) / np.diff(edges)
    x, y = _steps(edges, heights) if new_data.discrete else ((edges[:-1] + edges[1:]) / 2, heights)

    panel = Panel("New data", "Probability" + " density" * (not new_data.discrete), (edges[0], edges[-1]))
    lower, upper = new_data.interval(request.level)
    label = (
        f"New data: {percent(request.level)} from {rounded(lower, upper - lower)} to {rounded(upper, upper - lower)}"
    )
    panel.lines.append(
        Line(label + f"; {chance(at_zero)} are 0, which is not drawn" * (at_zero > 0), x, y, "posterior")
    )
    if values is not None:
        repeats = row_repeats(inference.data, values)
        drawn = (values != 0) | (at_zero == 0)
        counts = np.histogram(values[drawn], bins, weights=repeats[drawn])[0]
        beyond = repeats[drawn].sum() - counts.sum()
        label = f"The {repeats.sum():,.0f} values sent" + f" ({beyond:,.0f} off scale)" * bool(beyond)
        panel.bands.append(Band(label, *_steps(bins, counts / repeats.sum() / np.diff(bins)), "data"))
    panel.y_range = (0, 1.08 * max(curve.y.max() for curves in (panel.lines, panel.bands) for curve in curves) or 1)
    panel.marks = threshold_marks(prediction.thresholds, chance_above(new_data))
    return panel


def row_repeats(data: Data, values: Array) -> Array:
    return np.ones(values.size) if data.repeats is None else data.repeats


def _new_data_and_values(inference: Inference, quantity: str, asked: Prediction) -> tuple[Distribution, Array | None]:
    """The values are given only where they are draws of what is predicted. Censored times are not."""
    data, weights, predictions = inference.data, [1.0], [asked]
    censored = (observed := getattr(data, "observed", None)) is not None and not np.all(observed)
    comparable = data.sample_size > 0 and not _has_own_size(asked, data) and not censored
    for field, column in asked.size_columns.items():
        if comparable and (sizes := getattr(data, column)) is not None:
            chosen, weights = _typical_sizes(sizes, data, max(MOST_SIZES // inference.prior_form.component_count, 4))
            predictions = [asked.model_copy(update={field: size}) for size in chosen]
    parts = [predictive(inference, quantity, prediction) for prediction in predictions]
    require(parts[0].proper, "needs the family's known constant in `data`", "figure", "view")
    return mixed(list(zip(weights, parts, strict=True))), data.outcomes if comparable else None


def _has_own_size(asked: Prediction, data: Data) -> bool:
    """Whether the prediction is for another size than that of each value: 1, unless the data have a column of sizes."""
    sizes = asked.model_fields_set - {"thresholds", "quantiles", "at"}
    varied = {field for field, column in asked.size_columns.items() if getattr(data, column) is not None}
    return any(field in varied or getattr(asked, field) != 1 for field in sizes)


def _typical_sizes(sizes: Real, data: Data, most: int) -> tuple[list[float], list[float]]:
    """A few sizes that stand for all those in the data, and the share of the values for which each stands."""
    sizes = np.broadcast_to(sizes, data.sample_size)
    if not (repeats := row_repeats(data, sizes) * (sizes > 0)).any():
        return [1.0], [1.0]
    ranks = (np.arange(most) + 0.5) / most
    chosen, counts = np.unique(np.quantile(sizes, ranks, method="inverted_cdf", weights=repeats), return_counts=True)
    return list(chosen), list(counts / most)


def _span(new_data: Distribution, values: Array | None, at_zero: float) -> tuple[float, float]:
    """Nearly all the mass above any point mass at 0, and the values too unless they would squash it."""
    quantiles = np.asarray(new_data.quantile(at_zero + (1 - at_zero) * np.array(CENTRAL)))
    low, _, high = central(quantiles)
    if new_data.discrete:
        high = max(high, min(quantiles[-1], low + BARS - 1))
    if values is not None:
        reach = max(3 * (high - low), 40 * new_data.discrete)
        low, high = max(min(low, values.min()), low - reach), min(max(high, values.max()), high + reach)
    if not high - low + new_data.discrete > 1e-12 * (abs(low) + abs(high)) + 1e-290:
        raise NumericalError("the prediction is beyond what a picture can show")
    return 0.0 if new_data.support[0] == 0 and low < 0.1 * high else low, high


def _steps(edges: Array, heights: Array) -> tuple[Array, Array]:
    return edges.repeat(2), np.pad(heights.repeat(2), 1)
