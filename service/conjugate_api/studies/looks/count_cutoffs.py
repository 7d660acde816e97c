"""The boundary of two arms of counts, at every look and every node of arm Y."""

import numpy as np

from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.numerics.elementwise import Array
from conjugate_api.studies.looks.totals import Totals
from conjugate_api.studies.two_arms.boundary import ORDER, CountRange, Piece, exact_piece, graded, solve_pieces
from conjugate_api.studies.two_arms.cutoffs import Cutoffs, CutoffSearch

PLAIN_ORDER = 5  # counts solved along a look's range where neither prior is a mixture, and the boundary bends little
SERIES_ERROR = 0.004  # in sds of X, for the last term of a series. The terms that are left out are far smaller.
TIE = 1e-4  # a crossing this near a whole count is a tie, as when equal arms need a probability of 1/2
# Places about a node, in widths of its cell. They are symmetric, and have no period for the boundary's slope to match.
_HALF = (np.arange(12) + (np.sqrt(2) * np.arange(12) ** 2 + 0.5) % 1) / 24
_SCATTERED = np.concatenate([-_HALF, _HALF])


def count_cutoffs(search: CutoffSearch, y: Totals) -> Array:
    return _exact(search, y) if y.exact else _averaged(search, y)


def _exact(search: CutoffSearch, y: Totals) -> Array:
    """A crossing that is interpolated too near a whole number is solved again."""
    ranges = [CountRange(int(nodes[0]), int(nodes[-1]), look) for look, nodes in enumerate(y.nodes)]
    spans = [part for span in ranges for part in graded(span, float(search.y.at(span.look).most))]
    pieces = sorted(solve_pieces(search, spans, exact_piece), key=lambda piece: (piece.span.look, piece.span.first))
    crossings = np.concatenate([piece.crossings(piece.span.counts) for piece in pieces])
    errors, looks = np.repeat([[each.error, each.span.look] for each in pieces], [p.span.length for p in pieces], 0).T
    cutoffs = np.ceil(crossings)
    if (unsure := abs(crossings - np.rint(crossings)) < errors).any():
        cutoffs[unsure] = search.at(np.concatenate(y.nodes)[unsure], looks[unsure].astype(np.intp)).counts
    return np.asarray(cutoffs)


def _averaged(search: CutoffSearch, y: Totals) -> Array:
    """A node stands for the counts about it, so it takes the average of their whole cutoffs."""
    order = PLAIN_ORDER if component_count(search.x.belief) * component_count(search.y.belief) == 1 else ORDER
    x_most, y_most = (np.broadcast_to(arm.most, y.widths.shape) for arm in (search.x, search.y))
    counts = [
        (nodes[:, None] + (np.rint(width * _SCATTERED) if width > 1 else 0)).clip(0, most)
        for nodes, width, most in zip(y.nodes, y.widths, y_most, strict=True)
    ]

    def fit(span: CountRange, solved: Cutoffs) -> Piece | None:
        series = span.series(solved.crossings)
        variance = min(series[0], x_most[span.look] - series[0]) / 2
        settled = abs(series[-1]) + abs(series[-2]) / 4 < SERIES_ERROR * np.sqrt(max(variance, 1))
        return Piece(span, series=series) if settled else None

    spans = [CountRange(int(each.min()), int(each.max()), look, order) for look, each in enumerate(counts)]
    crossings = [np.empty_like(each) for each in counts]
    for piece in solve_pieces(search, spans, fit):
        span = piece.span
        inside = (span.first <= counts[span.look]) & (counts[span.look] <= span.last)
        crossings[span.look][inside] = piece.crossings(counts[span.look][inside])
    tie = -TIE if search.rule.wants_high else TIE
    return np.concatenate([np.ceil(each + tie).mean(axis=1) for each in crossings])
