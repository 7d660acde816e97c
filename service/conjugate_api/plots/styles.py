"""Okabe and Ito's colour-blind palette. Each series also has its own dashes, so that it survives printing in grey."""

from conjugate_api.plots.canvas import Pen
from conjugate_api.plots.chart import Style

TITLE, LABEL, SMALL = 17, 14, 12  # font sizes, before any zoom
AXIS, GRID = Pen("#444444"), Pen("#e9e9e9")
BAND_OPACITY = 0.18  # light enough for several bands to overlap

_ROLES = {
    "prior": Pen("#E69F00", 2.0, (7, 4)),
    "likelihood": Pen("#009E73", 2.0, (2, 3)),
    "posterior": Pen("#0072B2", 2.6),
    "threshold": Pen("#222222", 1.2),
    "data": Pen("#777777", 1.0),
    "alert": Pen("#D55E00", 1.6),
    "own": Pen("#666666", 1.2, (9, 3, 2, 3)),
}
_COLOURS = ("#0072B2", "#009E73", "#CC79A7", "#222222", "#56B4E9", "#D55E00", "#8C6D1F")
_DASHES = ((), (12, 3), (3, 2), (9, 3, 2, 3), (5, 5), (9, 2, 2, 2, 2, 2), (16, 3, 5, 3), (1.5, 4))


def pen(style: Style) -> Pen:
    if isinstance(style, int):
        return Pen(_COLOURS[style % len(_COLOURS)], 2.2, _DASHES[style % len(_DASHES)])
    return _ROLES[style]


def mark_pen(style: Style) -> Pen:
    return pen(style)._replace(width=1.2)
