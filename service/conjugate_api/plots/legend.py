"""The legend flows in rows above its panel, where it can never hide a curve."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from conjugate_api.plots import styles
from conjugate_api.plots.canvas import Box, Canvas
from conjugate_api.plots.chart import Panel, Style

Key: TypeAlias = Callable[[Canvas, float, float, float], None]  # draws a sample from left to right, at a height


def draw_legend(canvas: Canvas, panel: Panel, box: Box) -> float:
    """Draws from the top of the box, and gives the height used."""
    zoom, low, high = canvas.zoom, *panel.x_range
    keys: dict[str, Key] = {line.label: partial(_line, line.style) for line in panel.lines}
    keys |= {band.label: partial(_band, band.style) for band in panel.bands}
    keys |= {points.label: partial(_dot, points.style) for points in panel.points}
    for mark in panel.marks:
        shown = mark.horizontal or low <= mark.value <= high
        keys[mark.label + " (off scale)" * (not shown)] = partial(_line if mark.horizontal else _mark, mark.style)
    if forest := panel.forest:
        own: dict[str, Key] = {forest.own.label: partial(_interval, "data")} if forest.own else {}
        keys = {**own, forest.intervals.label: partial(_interval, "posterior"), **keys}
    keys.pop("", None)
    x, y, row = box.left, box.top + 9 * zoom, 19 * zoom
    for index, (label, draw_key) in enumerate(keys.items()):
        lines = canvas.wrap(label, styles.SMALL, box.right - box.left - 34 * zoom, 2)
        width = canvas.measure(lines[0], styles.SMALL) if len(lines) == 1 else box.right - box.left
        if x + 34 * zoom + width > box.right and x > box.left:
            x, y = box.left, y + row
            if y + row > box.top + 0.45 * (box.bottom - box.top) and index < len(keys) - 1:
                canvas.write(
                    f"and {len(keys) - index} more: a taller picture lists them", x, y + 4 * zoom, styles.SMALL
                )
                break
        draw_key(canvas, x, x + 28 * zoom, y)
        for number, line in enumerate(lines):
            y += 15 * zoom if number else 0
            canvas.write(line, x + 34 * zoom, y + 4 * zoom, styles.SMALL)
        x += width + 54 * zoom
    return y + row - box.top if keys else 0


def _line(style: Style, canvas: Canvas, left: float, right: float, y: float) -> None:
    canvas.stroke([left, right], [y, y], styles.pen(style))


def _band(style: Style, canvas: Canvas, left: float, right: float, y: float) -> None:
    top, bottom = y - 6 * canvas.zoom, y + 6 * canvas.zoom
    canvas.fill([left, right, right, left], [top, top, bottom, bottom], styles.pen(style).colour, styles.BAND_OPACITY)


def _mark(style: Style, canvas: Canvas, left: float, right: float, y: float) -> None:
    x = right - 6 * canvas.zoom
    canvas.stroke([x, x], [y - 8 * canvas.zoom, y + 8 * canvas.zoom], styles.mark_pen(style))


def _interval(style: Style, canvas: Canvas, left: float, right: float, y: float) -> None:
    _line(style, canvas, left, right, y)
    _dot(style, canvas, left, right, y)


def _dot(style: Style, canvas: Canvas, left: float, right: float, y: float) -> None:
    canvas.dots([(left + right) / 2], [y], 4, styles.pen(style).colour)
