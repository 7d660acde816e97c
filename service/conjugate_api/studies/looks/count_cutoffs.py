"""The boundary of two arms of counts, at every look and every point of arm Y."""

from dataclasses import replace

import numpy as np

from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.studies.looks.totals import Totals
from conjugate_api.studies.two_arms.boundary import ORDER, CountRange, Piece, exact_piece, graded, solve_pieces
from conjugate_api.studies.two_arms.cutoffs import Cutoffs, CutoffSearch

PLAIN_ORDER = 5  # counts solved along a look's range where neither prior is a mixture, and the boundary bends little
SERIES_ERROR = 0.004  # in sds of X, for the last term of a series. The terms that are left out are far smaller.
SLIGHT_MASS = 2e-4  # the probability of a pair of large counts that may be put on the wrong side
TIE = 1e-4  # a crossing this near a whole count is a tie, as when equal arms need a probability of 1/2
# Places about a point, in widths of its cell. They are symmetric, and have no period for the boundary's slope to match.
_HALF = (np.arange(4) + (np.sqrt(2) * np.arange(4) ** 2 + 0.5) % 1) / 8
_SCATTERED = np.concatenate([-_HALF, _HALF])


def count_cutoffs(search: CutoffSearch, y: Totals) -> Array:
    """A point that stands for several counts takes the average of their whole cutoffs."""
    y_most = np.broadcast_to(search.y.most, y.widths.shape)
    counts = [
        (points[:, None] + (np.rint(width * _SCATTERED) if width > 1 else 0)).clip(0, most)
        for points, width, most in zip(y.points, y.point_widths, y_most, strict=True)
    ]
    crossings, errors = [np.empty_like(each) for each in counts], [np.empty_like(each) for each in counts]
    ranges = [CountRange(int(each.min()), int(each.max()), look) for look, each in enumerate(counts)]
    for piece in (_exact_pieces if y.exact else _rough_pieces)(search, ranges):
        look = piece.span.look
        inside = (piece.span.first <= counts[look]) & (counts[look] <= piece.span.last)
        crossings[look][inside], errors[look][inside] = piece.crossings(counts[look][inside]), piece.error
    tie = -TIE if search.rule.wants_high else TIE
    cutoffs = np.concatenate([np.ceil(each + tie).mean(axis=1) for each in crossings])
    # A crossing that is interpolated too near a whole number is solved again, if it can matter.
    looks, points = np.repeat(np.arange(len(counts)), y.point_lengths), np.concatenate(y.points)
    crossing, error = (np.concatenate([each[:, 0] for each in by_look]) for by_look in (crossings, errors))
    unsure = abs(crossing - np.rint(crossing)) < error + TIE
    if not y.exact:
        y_masses = np.exp(Normal(*search.y.at(looks).moments(y.truth)).log_density(points))
        greatest_mass = 0.4 * y_masses / _rough_sd(crossing, search.x.at(looks).most)
        unsure &= (y.point_widths[looks] == 1) & ~(greatest_mass < SLIGHT_MASS)
    if unsure.any():
        cutoffs[unsure] = search.at(points[unsure], looks[unsure]).counts
    return cutoffs


def _exact_pieces(search: CutoffSearch, ranges: list[CountRange]) -> list[Piece]:
    spans = [part for span in ranges for part in graded(span, float(search.y.at(span.look).most))]
    return solve_pieces(search, spans, exact_piece)


def _rough_pieces(search: CutoffSearch, ranges: list[CountRange]) -> list[Piece]:
    order = PLAIN_ORDER if component_count(search.x.belief) * component_count(search.y.belief) == 1 else ORDER
    x_most = np.broadcast_to(search.x.most, len(ranges))

    def fit(span: CountRange, solved: Cutoffs) -> Piece | None:
        series = span.series(solved.crossings)
        tail, sd = abs(series[-1]) + abs(series[-2]) / 4, float(_rough_sd(series[0], x_most[span.look]))
        # Each crossing is itself interpolated between two counts, which costs most where the counts are small.
        return Piece(span, series=series, error=tail + 0.03 / sd) if tail < SERIES_ERROR * sd else None

    return solve_pieces(search, [replace(span, order=order) for span in ranges], fit)


def _rough_sd(counts: Real, most: Real) -> Array:
    """Of a count whose mean is near this one."""
    return np.asarray(np.sqrt(np.maximum(counts * (1 - counts / np.maximum(most, 1)), 1)))
