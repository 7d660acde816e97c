"""Lays a chart out, and draws it."""

import threading
import warnings
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.typing import RcKeyType
from numpy.typing import ArrayLike

from conjugate_api import limits
from conjugate_api.numerics.elementwise import Array
from conjugate_api.plots import styles
from conjugate_api.plots.canvas import Box, Canvas
from conjugate_api.plots.chart import Chart, Forest, Panel
from conjugate_api.plots.legend import draw_legend
from conjugate_api.plots.ticks import ticks

WIDTH, HEIGHT, FOREST_ROW = 800, 500, 18  # pixels; a row holds one line of small text
# What the renderers read of Matplotlib's global settings, which a matplotlibrc or a host program may have changed.
SETTINGS: dict[RcKeyType, object] = {
    "path.simplify": True,
    "path.simplify_threshold": 1 / 9,
    "path.snap": True,
    "agg.path.chunksize": 0,
}
SETTINGS |= {"svg.fonttype": "none", "svg.hashsalt": "conjugate-api", "svg.id": None}  # real text, and repeatable ids
_SETTINGS_LOCK = threading.Lock()


def render(chart: Chart, image_format: str) -> bytes:
    with _SETTINGS_LOCK, mpl.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # it would copy callers' text into the log
        return _draw(chart, image_format).encode()


def _draw(chart: Chart, image_format: str) -> Canvas:
    shared = len(chart.panels) > 1
    needs = [_height_needed(panel, shared) for panel in chart.panels]
    width = chart.width or WIDTH
    height = chart.height or int(np.clip(sum(needs) * width / WIDTH, 100, limits.FIGURE_SIDE))
    zoom = max(0.5, min(width / WIDTH, max(height / sum(needs), min(height / 350, 1))))
    canvas = Canvas(width, height, zoom, image_format)
    margin = top = 14 * zoom
    if chart.title:
        title, _ = canvas.fit(chart.title, styles.TITLE, width - 2 * margin, bold=True)
        canvas.write(title, margin, top + 15 * zoom, styles.TITLE, bold=True)
        top += 28 * zoom
    room = height - top - margin / 2
    for panel, need in zip(chart.panels, needs, strict=True):
        bottom = top + room * need / sum(needs)
        _draw_panel(canvas, panel, Box(margin, top, width - 1.5 * margin, bottom))
        top = bottom
    return canvas


def _height_needed(panel: Panel, shared: bool) -> int:
    if panel.forest:
        return max(140 + FOREST_ROW * len(panel.forest.names), 300)
    return 350 if shared else HEIGHT


def _place(values: ArrayLike, span: Sequence[float], start: float, end: float) -> Array:
    """Data to pixels. A pole ends just off the panel."""
    share = (np.asarray(values, float) - span[0]) / (span[1] - span[0])
    return np.asarray(start + (end - start) * share.clip(-2, 3))


def _draw_panel(canvas: Canvas, panel: Panel, outer: Box) -> None:
    top = outer.top + draw_legend(canvas, panel, outer)
    box = outer._replace(top=top, bottom=max(outer.bottom - 48 * canvas.zoom, top + 10))
    box = _draw_names(canvas, panel.forest, box) if panel.forest else _draw_y_axis(canvas, panel, box)
    _draw_x_axis(canvas, panel, box)

    def across(values: ArrayLike) -> Array:
        return _place(values, panel.x_range, box.left, box.right)

    def up(values: ArrayLike) -> Array:
        return _place(values, panel.y_range, box.bottom, box.top)

    for band in panel.bands:
        if len(band.x):
            x, y = np.r_[band.x[0], band.x, band.x[-1]], np.r_[0, np.nan_to_num(band.y), 0]
            canvas.fill(across(x), up(y), styles.pen(band.style).colour, styles.BAND_OPACITY, box)
    for mark in panel.marks:
        ends = (
            (box.left, up(mark.value), box.right, up(mark.value))
            if mark.horizontal
            else (across(mark.value), box.bottom, across(mark.value), box.top)
        )
        canvas.segments(ends, styles.mark_pen(mark.style), box._replace(left=box.left - 1, right=box.right + 1))
    for line in panel.lines:
        if len(line.x) == 1:
            canvas.dots(across(line.x), up(line.y), 4, styles.pen(line.style).colour)
        canvas.stroke(across(line.x), up(line.y), styles.pen(line.style), box._replace(bottom=box.bottom + 2))
    if forest := panel.forest:
        rows, pen = _rows(forest, box), styles.pen("posterior")
        size = min(1, (box.bottom - box.top) / len(rows) / (12 * canvas.zoom) + 0.2)
        canvas.segments((across(forest.lowers), rows, across(forest.uppers), rows), pen._replace(width=2 * size), box)
        canvas.dots(across(forest.centres), rows, 4 * size, pen.colour, box)


def _rows(forest: Forest, box: Box) -> Array:
    return _place(np.arange(len(forest.names)), (-0.7, len(forest.names) - 0.3), box.top, box.bottom)


def _draw_names(canvas: Canvas, forest: Forest, box: Box) -> Box:
    """Gives what is left of the box. Where the rows are too close for every name, every few are named."""
    zoom, rows = canvas.zoom, _rows(forest, box)
    every = int(np.ceil(12.5 * zoom * len(rows) / (box.bottom - box.top)))
    names = [canvas.fit(name, styles.SMALL, 0.3 * (box.right - box.left)) for name in forest.names[::every]]
    box = box._replace(left=box.left + max(width for _, width in names) + 8 * zoom)
    for (name, width), y in zip(names, rows[::every], strict=True):
        canvas.write(name, box.left - 8 * zoom - width, y + 4 * zoom, styles.SMALL)
    canvas.segments((box.left, rows[::every], box.right, rows[::every]), styles.GRID)
    return box


def _draw_y_axis(canvas: Canvas, panel: Panel, box: Box) -> Box:
    """Gives what is left of the box."""
    zoom = canvas.zoom
    marks = ticks(panel.y_range, (box.bottom - box.top) / (55 * zoom))
    widths = [canvas.measure(text, styles.SMALL) for _, text in marks]
    label, length = canvas.fit(panel.y_label, styles.LABEL, box.bottom - box.top + 40 * zoom)
    canvas.write(label, box.left + 11 * zoom, (box.top + box.bottom + length) / 2, styles.LABEL, upright=False)
    box = box._replace(left=min(box.left + max(widths, default=0) + 30 * zoom, box.right - 10))
    heights = _place([value for value, _ in marks], panel.y_range, box.bottom, box.top)
    for (_, text), width, y in zip(marks, widths, heights, strict=True):
        canvas.write(text, box.left - 8 * zoom - width, y + 4 * zoom, styles.SMALL)
    canvas.segments((box.left, heights, box.right, heights), styles.GRID)
    canvas.segments((box.left - 4 * zoom, heights, box.left, heights), styles.AXIS)
    canvas.segments((box.left, box.top, box.left, box.bottom), styles.AXIS)
    return box


def _draw_x_axis(canvas: Canvas, panel: Panel, box: Box) -> None:
    zoom, length = canvas.zoom, box.right - box.left
    longest = max((len(text) for _, text in ticks(panel.x_range, 8)), default=1)
    marks = ticks(panel.x_range, length / (max(75, 8 * longest + 30) * zoom))
    places = _place([value for value, _ in marks], panel.x_range, box.left, box.right)
    for (_, text), x in zip(marks, places, strict=True):
        width = canvas.measure(text, styles.SMALL)
        canvas.write(text, min(x - width / 2, canvas.width - width - 2), box.bottom + 18 * zoom, styles.SMALL)
    if panel.forest:
        canvas.segments((places, box.top, places, box.bottom), styles.GRID)
    canvas.segments((places, box.bottom, places, box.bottom + 4 * zoom), styles.AXIS)
    canvas.segments((box.left, box.bottom, box.right, box.bottom), styles.AXIS)
    label, width = canvas.fit(panel.x_label, styles.LABEL, length)
    canvas.write(label, (box.left + box.right - width) / 2, box.bottom + 39 * zoom, styles.LABEL)
