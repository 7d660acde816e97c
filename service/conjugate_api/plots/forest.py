"""A forest plot: names on the left, an interval for each, and any figures on the right."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from conjugate_api.numerics.elementwise import Array
from conjugate_api.plots import styles
from conjugate_api.plots.axes import to_pixels
from conjugate_api.plots.canvas import Box, Canvas, Pen
from conjugate_api.plots.chart import Forest, Intervals, TextColumn

# These lengths are in pixels, before any zoom.
ROW, PAIRED_ROW = 18, 24  # A row holds one line of small text, and one interval or two.
GAP, ARROW = 16, 7
LEAST_PLOT = 0.3  # Columns of text are left out if they would leave less than this share of the width for the plot.


class Layout(NamedTuple):
    box: Box  # The intervals are drawn in this box.
    rows: Array  # These are the heights of the rows' middles.
    foot: Array  # These are the heights of the summaries' middles.
    spacing: float  # The rows are this far apart.


def height_needed(forest: Forest) -> int:
    rows = len(forest.names) + len(forest.summaries) + bool(forest.columns)
    return max(140 + (PAIRED_ROW if forest.own else ROW) * rows, 300)


def draw_text(canvas: Canvas, forest: Forest, heading: str, box: Box) -> Layout:
    """Where the rows are too close for every name, every few are named. The summaries always are."""
    zoom, count = canvas.zoom, len(forest.names)
    foot_row = min(PAIRED_ROW * zoom, (box.bottom - box.top) / (len(forest.summaries) + 3))
    top, bottom = box.top + 0.8 * foot_row * bool(forest.columns), box.bottom - foot_row * len(forest.summaries)
    rows = to_pixels(np.arange(count), (-0.7, count - 0.3), top, bottom)
    foot = bottom + foot_row * (np.arange(len(forest.summaries)) + 0.5)
    every = int(np.ceil(12.5 * zoom * count / (bottom - top)))
    named = slice(min(every, count) // 2, count, every)
    heights = [top - 10 * zoom, *rows[named], *foot]

    def lines_of(column: TextColumn, room: float = np.inf) -> list[tuple[str, float, bool]]:
        """Each line's text, its width, and whether it is bold."""
        texts = [(column.heading, True), *((cell, False) for cell in column.cells[named])]
        texts += [
            (cell, row.shape == "diamond") for cell, row in zip(column.cells[count:], forest.summaries, strict=True)
        ]
        return [(*canvas.fit(text, styles.SMALL, room, bold), bold) for text, bold in texts]

    def write(lines: Sequence[tuple[str, float, bool]], x: float, *, flush_right: bool) -> None:
        for (text, width, bold), y in zip(lines, heights, strict=True):
            canvas.write(text, x - width * flush_right, y + 4 * zoom, styles.SMALL, bold=bold)

    whole, tabular = box.right - box.left, bool(forest.columns)
    all_names = [*forest.names, *(summary.name for summary in forest.summaries)]
    names = lines_of(TextColumn(heading * tabular, all_names), 0.3 * whole)
    left, right = box.left + max(width for _, width, _ in names), box.right
    write(names, box.left if tabular else left, flush_right=not tabular)
    for column in forest.columns:
        lines = lines_of(column)
        needed = max(width for _, width, _ in lines) + GAP * zoom
        if right - left - needed >= LEAST_PLOT * whole:
            left, right = (left + needed, right) if column.beside_names else (left, right - needed)
            write(lines, left if column.beside_names else right + needed, flush_right=True)
    inner = Box(left + (GAP if tabular else 8) * zoom, top, right, box.bottom)
    if tabular:
        canvas.segments((box.left, np.array([top, bottom]), box.right, np.array([top, bottom])), styles.AXIS)
    else:
        canvas.segments((inner.left, rows[named], inner.right, rows[named]), styles.GRID)
    return Layout(inner, rows, foot, (bottom - top) / count)


def draw_intervals(canvas: Canvas, forest: Forest, layout: Layout, across: Callable[[ArrayLike], Array]) -> None:
    zoom, box = canvas.zoom, layout.box
    if forest.no_effect is not None:
        x = across(forest.no_effect)
        canvas.segments((x, box.top, x, box.bottom), styles.AXIS, box)

    def draw(intervals: Intervals, rows: Array, pen: Pen, size: float, radius: float) -> None:
        centres, lowers, uppers = map(across, (intervals.centres, intervals.lowers, intervals.uppers))
        canvas.segments((lowers, rows, uppers, rows), pen._replace(width=pen.width * size), box)
        _draw_arrows(canvas, lowers, uppers, rows, box, pen.colour, size)
        shown = (box.left <= centres) & (centres <= box.right)
        canvas.dots(centres[shown], rows[shown], radius * size, pen.colour)

    size, shift = min(1, layout.spacing / ((18 if forest.own else 12) * zoom) + 0.2), 0.0
    if forest.own:
        shift = min(0.18 * layout.spacing, 5 * zoom)
        draw(forest.own, layout.rows - shift, styles.pen("data")._replace(width=1.3), size, 3)
    draw(forest.intervals, layout.rows + shift, styles.pen("posterior")._replace(width=2), size, 4)
    for summary, y in zip(forest.summaries, layout.foot, strict=True):
        lower, centre, upper = across([summary.lower, summary.centre, summary.upper])
        colour = styles.pen("posterior" if summary.shape == "diamond" else "alert").colour
        if summary.shape == "diamond":
            canvas.fill([lower, centre, upper, centre], y + zoom * np.array([0, -7, 0, 7]), colour, clip=box)
        else:
            canvas.fill([lower, lower, upper, upper], y + zoom * np.array([-2, 2, 2, -2]), colour, clip=box)
        _draw_arrows(canvas, np.array([lower]), np.array([upper]), np.array([y]), box, colour, 1.5)


def _draw_arrows(canvas: Canvas, lowers: Array, uppers: Array, rows: Array, box: Box, colour: str, size: float) -> None:
    """An interval that runs off the axis ends in an arrowhead, which stands just outside the box."""
    length = ARROW * size * canvas.zoom
    for beyond, edge, outward in ((lowers < box.left - 0.5, box.left, -1), (uppers > box.right + 0.5, box.right, 1)):
        for y in rows[beyond]:
            canvas.fill([edge, edge + outward * length, edge], [y - length / 2, y, y + length / 2], colour)
