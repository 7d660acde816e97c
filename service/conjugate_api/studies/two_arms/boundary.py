"""The boundary between success and failure, for all of arm Y's counts that hold mass.

It rises smoothly with Y's count. So along a long stretch it is solved at a few counts and interpolated, and only a
crossing that falls too near a whole number needs to be solved again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from conjugate_api.numerics.elementwise import Array
from conjugate_api.studies.two_arms.cutoffs import Cutoffs, CutoffSearch

ORDER = 12  # counts solved along a stretch: enough for one that doubles the count
SHORT = 64  # a stretch with no more counts is solved at each. In a longer one, the nodes round to different counts.
_SHARES = (1 + chebyshev.chebpts2(ORDER)) / 2


@dataclass(frozen=True)
class Stretch:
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

    def halves(self) -> tuple["Stretch", "Stretch"]:
        middle = (self.first + self.last) // 2
        return Stretch(self.first, middle), Stretch(middle + 1, self.last)

    def overlap(self, other: "Stretch") -> "Stretch":
        """Its length is 0 or less if there is none."""
        return Stretch(max(self.first, other.first), min(self.last, other.last))

    def scaled(self, counts: Array) -> Array:
        """From -1 to 1, where each count stands for the unit interval about it."""
        return (2 * counts - (self.first + self.last)) / self.length

    def series(self, values: Array) -> Array:
        """The Chebyshev series through values at the nodes."""
        return np.linalg.solve(chebyshev.chebvander(self.scaled(self.nodes), ORDER - 1), values)


@dataclass(frozen=True)
class Piece:
    """The boundary along a stretch: each cutoff, or else a series for the crossings and a bound on its error."""

    stretch: Stretch
    cutoffs: Array | None = None
    series: Array | None = None
    error: float = 0.0

    def crossings(self, counts: Array) -> Array:
        """Each rounds up to its cutoff."""
        if self.cutoffs is not None:
            return self.cutoffs[(counts - self.stretch.first).astype(np.intp)] - 0.5
        assert self.series is not None
        return np.asarray(chebyshev.chebval(self.stretch.scaled(counts), self.series))


def boundary(search: CutoffSearch, wanted: Sequence[Stretch]) -> list[Piece]:
    """Pieces that cover the wanted stretches."""
    whole = Stretch(min(each.first for each in wanted), max(each.last for each in wanted))
    pending, pieces = _graded(whole, search.y.most), []
    while pending := [each for each in pending if any(each.overlap(other).length > 0 for other in wanted)]:
        nodes = [stretch.nodes for stretch in pending]
        solved = np.split(np.array(search.at(np.concatenate(nodes))), np.cumsum([*map(len, nodes)])[:-1], axis=1)
        fits = [(stretch, _fit(stretch, Cutoffs(*each))) for stretch, each in zip(pending, solved, strict=True)]
        pieces += [piece for _, piece in fits if piece]
        pending = [half for stretch, piece in fits if not piece for half in stretch.halves()]
    return pieces


def _graded(stretch: Stretch, most: float) -> list[Stretch]:
    """The boundary bends like a square root at each end of the counts, so stretches halve toward the ends."""
    if stretch.length <= max(SHORT, 1.2 * min(stretch.first, most - stretch.last)):
        return [stretch]
    return [part for half in stretch.halves() for part in _graded(half, most)]


def _fit(stretch: Stretch, solved: Cutoffs) -> Piece | None:
    """None if the stretch must be split."""
    if stretch.length <= SHORT:
        return Piece(stretch, cutoffs=solved.counts)
    if solved.counts[0] == solved.counts[-1]:  # it never falls, so it is level between them
        return Piece(stretch, series=solved.counts[:1] - 0.5)
    if not np.isfinite(solved.crossings).all():
        return None
    series = stretch.series(solved.crossings)
    error = 5 * (abs(series[-4:]).sum() + solved.errors.max())
    # Splitting pays until few crossings are left in doubt, or the error is down to that of the quadrature.
    settled = error < max(ORDER / stretch.length / 2, 1e-6 * np.sqrt(solved.counts[-1]))
    return Piece(stretch, series=series, error=error) if settled else None
