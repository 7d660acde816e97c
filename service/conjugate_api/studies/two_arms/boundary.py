"""The boundary between success and failure, for all of arm Y's counts that hold mass.

It rises smoothly with Y's count. So along a long range it is solved at a few counts and interpolated, and only a
crossing that falls too near a whole number needs to be solved again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from conjugate_api.numerics.elementwise import Array
from conjugate_api.studies.two_arms.cutoffs import Cutoffs, CutoffSearch

ORDER = 12  # counts solved along a range: enough for one that doubles the count
SHORT = 64  # a range with no more counts is solved at each. In a longer one, the nodes round to different counts.
_SHARES = (1 + chebyshev.chebpts2(ORDER)) / 2


@dataclass(frozen=True)
class CountRange:
    """Counts from `first` to `last`."""

    first: int
    last: int

    @property
    def length(self) -> int:
        return self.last - self.first + 1

    @property
    def counts(self) -> Array:
        return np.arange(self.first, self.last + 1.0)

    @property
    def nodes(self) -> Array:
        return self.counts if self.length <= SHORT else self.first + np.rint((self.length - 1) * _SHARES)

    def halves(self) -> tuple["CountRange", "CountRange"]:
        middle = (self.first + self.last) // 2
        return CountRange(self.first, middle), CountRange(middle + 1, self.last)

    def overlap(self, other: "CountRange") -> "CountRange":
        """Its length is 0 or less if there is none."""
        return CountRange(max(self.first, other.first), min(self.last, other.last))

    def scaled(self, counts: Array) -> Array:
        """From -1 to 1, where each count stands for the unit interval about it."""
        return (2 * counts - (self.first + self.last)) / self.length

    def series(self, values: Array) -> Array:
        """The Chebyshev series through values at the nodes."""
        return np.linalg.solve(chebyshev.chebvander(self.scaled(self.nodes), ORDER - 1), values)


@dataclass(frozen=True)
class Piece:
    """The boundary along a range: each cutoff, or else a series for the crossings and a bound on its error."""

    span: CountRange
    cutoffs: Array | None = None
    series: Array | None = None
    error: float = 0.0

    def crossings(self, counts: Array) -> Array:
        """Each rounds up to its cutoff."""
        if self.cutoffs is not None:
            return self.cutoffs[(counts - self.span.first).astype(np.intp)] - 0.5
        assert self.series is not None
        return np.asarray(chebyshev.chebval(self.span.scaled(counts), self.series))


def boundary(search: CutoffSearch, wanted: Sequence[CountRange]) -> list[Piece]:
    """Pieces that cover the wanted ranges."""
    whole = CountRange(min(each.first for each in wanted), max(each.last for each in wanted))
    pending, pieces = _graded(whole, search.y.most), []
    while pending := [each for each in pending if any(each.overlap(other).length > 0 for other in wanted)]:
        nodes = [span.nodes for span in pending]
        solved = np.split(np.array(search.at(np.concatenate(nodes))), np.cumsum([*map(len, nodes)])[:-1], axis=1)
        fits = [(span, _fit(span, Cutoffs(*each))) for span, each in zip(pending, solved, strict=True)]
        pieces += [piece for _, piece in fits if piece]
        pending = [half for span, piece in fits if not piece for half in span.halves()]
    return pieces


def _graded(span: CountRange, most: float) -> list[CountRange]:
    """The boundary bends like a square root at each end of the counts, so ranges halve toward the ends."""
    if span.length <= max(SHORT, 1.2 * min(span.first, most - span.last)):
        return [span]
    return [part for half in span.halves() for part in _graded(half, most)]


def _fit(span: CountRange, solved: Cutoffs) -> Piece | None:
    """None if the range must be split."""
    if span.length <= SHORT:
        return Piece(span, cutoffs=solved.counts)
    if solved.counts[0] == solved.counts[-1]:  # it never falls, so it is level between them
        return Piece(span, series=solved.counts[:1] - 0.5)
    if not np.isfinite(solved.crossings).all():
        return None
    series = span.series(solved.crossings)
    error = 5 * (abs(series[-4:]).sum() + solved.errors.max())
    # Splitting pays until few crossings are left in doubt, or the error is down to that of the quadrature.
    settled = error < max(ORDER / span.length / 2, 1e-6 * np.sqrt(solved.counts[-1]))
    return Piece(span, series=series, error=error) if settled else None
