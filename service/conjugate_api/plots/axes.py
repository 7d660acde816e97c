"""A panel's axes, with their ticks, names and grid lines."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from conjugate_api.numerics.elementwise import Array
from conjugate_api.plots import styles
from conjugate_api.plots.canvas import Box, Canvas
from conjugate_api.plots.chart import Panel
from conjugate_api.plots.ticks import log_ticks, share_ticks, ticks


def to_pixels(values: ArrayLike, span: Sequence[float], start: float, end: float) -> Array:
    """Data to pixels. An infinite value ends just off the panel."""
    share = (np.asarray(values, float) - span[0]) / (span[1] - span[0])
    return np.asarray(start + (end - start) * share.clip(-2, 3))


def x_to_pixels(values: ArrayLike, panel: Panel, box: Box) -> Array:
    if panel.log_x:
        return to_pixels(np.log(np.maximum(values, 0)), np.log(panel.x_range).tolist(), box.left, box.right)
    return to_pixels(values, panel.x_range, box.left, box.right)


def y_to_pixels(values: ArrayLike, panel: Panel, box: Box) -> Array:
    if place := panel.y_of_share:
        return to_pixels(place(np.clip(values, 0, 1)), place(np.array(panel.y_range)).tolist(), box.bottom, box.top)
    return to_pixels(values, panel.y_range, box.bottom, box.top)


def y_ticks_width(canvas: Canvas, panel: Panel) -> float:
    """For the most ticks that a panel gets, so that stacked panels can share one left edge."""
    return max((canvas.measure(text, styles.SMALL) for _, text in ticks(panel.y_range, 8)), default=0)


def draw_y_axis(canvas: Canvas, panel: Panel, box: Box, least_width: float) -> Box:
    """Gives what is left of the box."""
    zoom = canvas.zoom
    if panel.y_of_share:
        marks = share_ticks(panel.y_range, panel.y_of_share, (box.bottom - box.top) / (20 * zoom))
    else:
        marks = ticks(panel.y_range, (box.bottom - box.top) / (55 * zoom))
    widths = [canvas.measure(text, styles.SMALL) for _, text in marks]
    label, length = canvas.fit(panel.y_label, styles.LABEL, box.bottom - box.top + 40 * zoom)
    canvas.write(label, box.left + 11 * zoom, (box.top + box.bottom + length) / 2, styles.LABEL, upright=False)
    box = box._replace(left=min(box.left + max([least_width, *widths]) + 30 * zoom, box.right - 10))
    heights = y_to_pixels([value for value, _ in marks], panel, box)
    for (_, text), width, y in zip(marks, widths, heights, strict=True):
        canvas.write(text, box.left - 8 * zoom - width, y + 4 * zoom, styles.SMALL)
    canvas.segments((box.left, heights, box.right, heights), styles.GRID)
    canvas.segments((box.left - 4 * zoom, heights, box.left, heights), styles.AXIS)
    canvas.segments((box.left, box.top, box.left, box.bottom), styles.AXIS)
    return box


def draw_x_axis(canvas: Canvas, panel: Panel, box: Box) -> None:
    zoom, length = canvas.zoom, box.right - box.left
    if panel.x_labels:
        marks = _named_ticks(canvas, panel, length)
    elif panel.log_x:
        marks = log_ticks(panel.x_range, length / (42 * zoom))
    else:
        longest = max((len(text) for _, text in ticks(panel.x_range, 8)), default=1)
        marks = ticks(panel.x_range, length / (max(45 if panel.forest else 75, 8 * longest + 30) * zoom))
    places = x_to_pixels([value for value, _ in marks], panel, box)
    for (_, text), x in zip(marks, places, strict=True):
        width = canvas.measure(text, styles.SMALL)
        canvas.write(text, min(max(x - width / 2, 2), canvas.width - width - 2), box.bottom + 18 * zoom, styles.SMALL)
    if panel.forest or panel.y_of_share:
        canvas.segments((places, box.top, places, box.bottom), styles.GRID)
    canvas.segments((places, box.bottom, places, box.bottom + 4 * zoom), styles.AXIS)
    canvas.segments((box.left, box.bottom, box.right, box.bottom), styles.AXIS)
    label, width = canvas.fit(panel.x_label, styles.LABEL, length)
    canvas.write(label, (box.left + box.right - width) / 2, box.bottom + 39 * zoom, styles.LABEL)


def _named_ticks(canvas: Canvas, panel: Panel, length: float) -> list[tuple[float, str]]:
    """As many evenly spaced names as fit."""
    (low, high), names = panel.x_range, panel.x_labels
    places = range(max(math.ceil(low), 0), min(math.floor(high) + 1, len(names)))
    sample = (canvas.measure(names[place], styles.SMALL) for place in places[:: len(places) // 50 + 1])
    room = min(max(sample, default=0), length / 4) + 16 * canvas.zoom
    step = math.ceil(room * (high - low) / length)
    return [(place, canvas.fit(names[place], styles.SMALL, room)[0]) for place in places[::step]]
