"""A series over time: the data, the estimate and its band, surprising steps, and any changes."""

import numpy as np

from conjugate_api.numerics.elementwise import Array, Indices
from conjugate_api.operations.common.diagnostics import CONFLICT_SURPRISE
from conjugate_api.operations.common.figure import DEFAULT_FIGURE, Figure, threshold_marks
from conjugate_api.operations.common.summary import defined
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.series.answer import Segment
from conjugate_api.operations.series.run import Series
from conjugate_api.plots.chart import Band, Chart, Line, Panel, Points

MOST_POINTS = 5000  # a few for each pixel
FEW_STEPS = 12  # with no more, an axis of numbers could have ticks between steps


def series_chart(series: Series, figure: Figure | None) -> Chart:
    answer, steps, figure = series.answer, series.steps, figure or DEFAULT_FIGURE
    request, count = steps.request, answer["rows"]
    x_range = figure.x_range or (0.5, max(count, 1) + 0.5)
    visible = steps.rows[(_x(steps.rows) > x_range[0] - 1) & (_x(steps.rows) < x_range[1] + 1)]
    stride = -(-visible.size // MOST_POINTS) or 1
    rows, names = visible[::stride], answer["ids"] or (range(1, count + 1) if count <= FEW_STEPS else ())
    labels = ["", *map(str, names)] if names else []  # no step stands at 0
    panel = Panel(
        "" if answer["ids"] else "Step", steps.family.axis_label(answer["quantity"]), x_range, x_labels=labels
    )
    if figure.shows("likelihood") and np.isfinite(own := _own_estimates(series, rows)).any():
        panel.points.append(
            Points("Each step's data" if stride == 1 else f"Data, 1 step in {stride:,}", _x(rows), own, "data")
        )
    if figure.shows("posterior"):
        if "segments" in answer:
            _draw_segments(panel, answer["segments"], request.level)
            if np.isfinite(mean := answer["posterior"]["mean"][rows]).any():
                panel.lines.append(Line("Mean over all partitions", _x(rows), mean, "posterior"))
        else:
            _draw_posterior(panel, series, rows)
    _mark_surprises(panel, series, visible)
    thresholds = [mark._replace(horizontal=True) for mark in threshold_marks(request.shared_thresholds)]
    panel.marks = thresholds + figure.own_marks()
    panel.y_range = _y_range(panel)
    if "change_probability" not in answer:
        return figure.chart("", panel, warnings=answer["warnings"])
    below = Panel(figure.x_label or panel.x_label, "Probability of a change", x_range, (0, 1.02), x_labels=labels)
    edges, heights = (_x(visible)[:, None] + [-0.5, -0.5, 0.5, 0.5]).ravel(), np.zeros((visible.size, 4))
    heights[:, 1:3] = np.nan_to_num(answer["change_probability"][visible, None])
    below.lines.append(Line("That a step starts a new segment", edges, heights.ravel(), "posterior"))
    below.bands.append(Band("", edges, heights.ravel(), "posterior"))
    return figure.chart("", panel, below, warnings=answer["warnings"])


def _x(rows: Indices) -> Array:
    """Rows count from 0, and the picture's steps from 1."""
    return rows + 1.0


def _own_estimates(series: Series, rows: Indices) -> Array:
    steps = series.steps
    each = steps.inference(steps.at(rows))
    own = np.broadcast_to(steps.family.estimate(series.answer["quantity"], each.data), rows.shape)
    return np.where(each.likelihood.has_data & np.isfinite(own), own, np.nan)


def _draw_posterior(panel: Panel, series: Series, rows: Indices) -> None:
    steps, posterior = series.steps, series.answer["posterior"]
    interval = posterior["interval"]
    rows = rows[np.isfinite(interval["lower"][rows])]
    name, centre = "mean", posterior["mean"][rows]
    if not np.isfinite(centre).all():
        marginal = defined(steps.inference(steps.at(rows)).marginal(series.answer["quantity"]))
        name, centre = "median", np.broadcast_to(marginal.quantile(0.5), rows.shape)
    lower, upper, x = interval["lower"][rows], interval["upper"][rows], _x(rows)
    if rows.size == 1:  # a line needs two ends
        x, (centre, lower, upper) = x + np.array([-0.25, 0.25]), np.repeat([centre, lower, upper], 2, axis=1)
    panel.lines.append(Line(f"Posterior {name} after each step", x, centre, "posterior"))
    panel.bands.append(Band(f"{percent(interval['level'])} interval", x, upper, "posterior", lower))


def _draw_segments(panel: Panel, segments: list[Segment], level: float) -> None:
    x = np.array([(each["first"] + 0.5, each["last"] + 1.5) for each in segments]).ravel()
    posteriors = [each["posterior"] for each in segments]
    figures = [(each["median"], each["interval"]["lower"], each["interval"]["upper"]) for each in posteriors]
    median, lower, upper = np.repeat(figures, 2, axis=0).T
    panel.lines.append(Line("Likeliest segments: median", x, median, "prior"))
    panel.bands.append(Band(f"Segments: {percent(level)} interval", x, upper, "prior", lower))


def _mark_surprises(panel: Panel, series: Series, rows: Indices) -> None:
    surprise = series.answer["surprise"]
    rows = rows[surprise[rows] < CONFLICT_SURPRISE]
    if rows.size:
        label = f"Surprise below {CONFLICT_SURPRISE}" + f": the lowest {MOST_POINTS:,}" * (rows.size > MOST_POINTS)
        rows = rows[surprise[rows].argsort()[:MOST_POINTS]]
        own = _own_estimates(series, rows)
        panel.points.append(
            Points(label, _x(rows), np.where(own == own, own, series.answer["posterior"]["mean"][rows]), "alert")
        )


def _y_range(panel: Panel) -> tuple[float, float]:
    """All the points and lines. The first steps' intervals may be huge, so the widest twentieth is left out."""
    heights = [each.y for each in panel.points] + [each.y for each in panel.lines]
    heights += [np.array([mark.value]) for mark in panel.marks if mark.horizontal]
    for band in panel.bands:
        if band.lower is not None and band.y.size:
            heights += [np.quantile(band.lower, [0.05], method="higher"), np.quantile(band.y, [0.95], method="lower")]
    shown = np.concatenate([np.empty(0), *heights])
    shown = shown[abs(shown) < 1e300]
    low, high = (shown.min(), shown.max()) if shown.size else (0, 1)
    margin = max(0.06 * (high - low), 1e-9 * abs(high)) or 1
    return float(low - margin), float(high + margin)
