"""Lays a chart out, and draws it."""

import threading
import warnings
from collections.abc import Iterator, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.typing import RcKeyType
from numpy.typing import ArrayLike

from conjugate_api import limits
from conjugate_api.numerics.elementwise import Array
from conjugate_api.plots import forest, lettering, styles
from conjugate_api.plots.axes import draw_x_axis, draw_y_axis, x_to_pixels, y_ticks_width, y_to_pixels
from conjugate_api.plots.canvas import Box, Canvas
from conjugate_api.plots.chart import Chart, Panel
from conjugate_api.plots.legend import draw_legend

WIDTH, HEIGHT = 800, 500  # pixels
TABLE_WIDTH = 1100  # pixels; up to here, a wider forest plot has more room for its columns, and no larger text
PHONE_WIDTH = 320  # pixels; from here up to WIDTH, text keeps its size so that it can be read
# What the renderers read of Matplotlib's global settings, which a matplotlibrc or a host program may have changed.
SETTINGS: dict[RcKeyType, object] = {
    "path.simplify": True,
    "path.simplify_threshold": 1 / 9,
    "path.snap": True,
    "agg.path.chunksize": 0,
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "conjugate-api",  # ids are the same each time
    "svg.id": None,
}
NO_GLYPH = (
    "Some characters are drawn as boxes, since no font on the server has them. Ask for SVG, which keeps them as text."
)
_SETTINGS_LOCK = threading.Lock()


def render(chart: Chart, image_format: str) -> bytes:
    with _SETTINGS_LOCK, mpl.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # it would copy callers' text into the log
        lettering.find_fonts_for("".join(_texts(chart)))
        return _draw(chart, image_format).encode()


def _draw(chart: Chart, image_format: str) -> Canvas:
    shared = len(chart.panels) > 1
    needs = [_height_needed(panel, shared) for panel in chart.panels]
    width = chart.width or WIDTH
    has_columns = any(panel.forest and panel.forest.columns for panel in chart.panels)
    scale = width / min(max(width, PHONE_WIDTH), TABLE_WIDTH if has_columns else WIDTH)
    height = chart.height or int(np.clip(sum(needs) * scale, 100, limits.FIGURE_SIDE))
    zoom = max(0.5, min(scale, max(height / sum(needs), min(height / 350, 1))))
    canvas = Canvas(width, height, zoom, image_format)
    margin = top = 14 * zoom
    if chart.title:
        most = min(max(int(height / (100 * zoom)), 1), 4)
        for line in canvas.wrap(chart.title, styles.TITLE, width - 2 * margin, most, bold=True):
            canvas.write(line, margin, top + 15 * zoom, styles.TITLE, bold=True)
            top += 22 * zoom
        top += 6 * zoom
    notes = list(chart.warnings)
    if image_format == "png" and not all(map(lettering.drawable, _texts(chart))):
        notes.append(NO_GLYPH)
    room = height - top - margin / 2 - _draw_warnings(canvas, notes, margin)
    ticks_width = max(y_ticks_width(canvas, panel) for panel in chart.panels) if shared else 0
    for panel, need in zip(chart.panels, needs, strict=True):
        bottom = top + room * need / sum(needs)
        _draw_panel(canvas, panel, Box(margin, top, width - 1.5 * margin, bottom), ticks_width)
        top = bottom
    return canvas


def _texts(chart: Chart) -> Iterator[str]:
    yield from (chart.title, *chart.warnings)
    for panel in chart.panels:
        yield from (panel.x_label, panel.y_label, *(panel.forest.names if panel.forest else ()))
        yield from (each.label for kind in (panel.lines, panel.bands, panel.marks, panel.points) for each in kind)
        yield "".join(set("".join(panel.x_labels)))


def _draw_warnings(canvas: Canvas, notes: Sequence[str], margin: float) -> float:
    """Draws them at the foot, in at most a quarter of the picture, and gives the height used."""
    if not notes:
        return 0
    zoom, row, room = canvas.zoom, 16 * canvas.zoom, canvas.width - 2 * margin - 10 * canvas.zoom
    most = max(int(canvas.height / 4 / row), 1)
    if len(notes) > most:
        notes = [*notes[: most - 1], f"Warning: {len(notes) - most + 1} more. The numbers come with them all."]
    lines = [line for note in notes for line in canvas.wrap(note, styles.SMALL, room, min(most // len(notes), 4))]
    top, bottom = canvas.height - row * len(lines) - 8 * zoom, canvas.height - 6 * zoom
    canvas.stroke([margin, margin], [top, bottom], styles.pen("alert")._replace(width=3))
    for index, line in enumerate(lines):
        canvas.write(line, margin + 10 * zoom, top + row * index + 13 * zoom, styles.SMALL)
    return canvas.height - top


def _height_needed(panel: Panel, shared: bool) -> int:
    if panel.forest:
        return forest.height_needed(panel.forest)
    return 350 if shared else HEIGHT


def _draw_panel(canvas: Canvas, panel: Panel, outer: Box, ticks_width: float) -> None:
    top = outer.top + draw_legend(canvas, panel, outer)
    box = outer._replace(top=top, bottom=max(outer.bottom - 48 * canvas.zoom, top + 10))
    if panel.forest:
        layout = forest.draw_text(canvas, panel.forest, panel.y_label, box)
        box = layout.box
    else:
        box = draw_y_axis(canvas, panel, box, ticks_width)
    draw_x_axis(canvas, panel, box)

    def across(values: ArrayLike) -> Array:
        return x_to_pixels(values, panel, box)

    def up(values: ArrayLike) -> Array:
        return y_to_pixels(values, panel, box)

    for band in panel.bands:
        if len(band.x):
            back, floor = (band.x[[-1, 0]], np.zeros(2)) if band.lower is None else (band.x[::-1], band.lower[::-1])
            x, y = np.append(band.x, back), np.nan_to_num(np.append(band.y, floor))
            canvas.fill(across(x), up(y), styles.pen(band.style).colour, styles.BAND_OPACITY, box)
    for mark in panel.marks:
        ends = (
            (box.left, up(mark.value), box.right, up(mark.value))
            if mark.horizontal
            else (across(mark.value), box.bottom, across(mark.value), box.top)
        )
        canvas.segments(ends, styles.mark_pen(mark.style), box._replace(left=box.left - 1, right=box.right + 1))
    for points in panel.points:
        radius = 3.5 if points.style == "alert" or points.x.size < 300 else 1.5
        canvas.dots(across(points.x), up(points.y), radius, styles.pen(points.style).colour, box)
    for line in panel.lines:
        if len(line.x) == 1:
            canvas.dots(across(line.x), up(line.y), 4, styles.pen(line.style).colour)
        canvas.stroke(across(line.x), up(line.y), styles.pen(line.style), box._replace(bottom=box.bottom + 2))
    if panel.forest:
        forest.draw_intervals(canvas, panel.forest, layout, across)
