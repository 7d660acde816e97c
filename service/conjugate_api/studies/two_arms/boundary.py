"""The boundary between success and failure, for all of arm Y's counts that hold mass.

It rises smoothly with Y's count. So along a long range it is solved at a few counts and interpolated, and only a
crossing that falls too near a whole number needs to be solved again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.polynomial import chebyshev

from conjugate_api.numerics.elementwise import Array
from conjugate_api.studies.arms import weighted_parts
from conjugate_api.studies.two_arms.cutoffs import Cutoffs, CutoffSearch

ORDER = 12  # counts solved along a range: enough for one that doubles the count
NARROW = 20  # a component is narrow in a range that is this many of its sds long


@cache
def _shares(order: int) -> Array:
    return np.asarray((1 + chebyshev.chebpts2(order)) / 2)


@dataclass(frozen=True)
class CountRange:
    """Counts from `first` to `last`, at one look."""

    first: int
    last: int
    look: int = 0
    order: int = ORDER

    @property
    def length(self) -> int:
        return self.last - self.first + 1

    @property
    def counts(self) -> Array:
        return np.arange(self.first, self.last + 1.0)

    @property
    def short(self) -> bool:
        """A short range is solved at each count. In a longer one, the nodes round to different counts."""
        return self.length <= (2 * self.order / 3) ** 2

    @cached_property
    def nodes(self) -> Array:
        return self.counts if self.short else self.first + np.rint((self.length - 1) * _shares(self.order))

    def halves(self) -> tuple["CountRange", "CountRange"]:
        middle = (self.first + self.last) // 2
        return replace(self, last=middle), replace(self, first=middle + 1)

    def split_if(self, longer_than: float, count: float) -> tuple["CountRange", ...]:
        """After this count, if that is inside the range."""
        if self.short or self.length <= longer_than or not self.first <= count < self.last:
            return (self,)
        return replace(self, last=int(count)), replace(self, first=int(count) + 1)

    def overlap(self, other: "CountRange") -> "CountRange":
        """Its length is 0 or less if there is none."""
        return CountRange(max(self.first, other.first), min(self.last, other.last))

    def scaled(self, counts: Array) -> Array:
        """From -1 to 1, where each count stands for the unit interval about it."""
        return (2 * counts - (self.first + self.last)) / self.length

    def series(self, values: Array) -> Array:
        """The Chebyshev series through values at the nodes."""
        return np.linalg.solve(chebyshev.chebvander(self.scaled(self.nodes), self.order - 1), values)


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
    spans = graded(whole, float(search.y.most))
    return solve_pieces(search, spans, exact_piece, lambda span: any(span.overlap(each).length > 0 for each in wanted))


def solve_pieces(
    search: CutoffSearch,
    pending: Sequence[CountRange],
    fit: Callable[[CountRange, Cutoffs], Piece | None],
    wanted: Callable[[CountRange], bool] = lambda _: True,
) -> list[Piece]:
    """All ranges are solved together, and each for which `fit` gives no piece is halved."""
    pieces: list[Piece] = []
    pending = _split_at_narrow_components(search, pending)
    while pending := list(filter(wanted, pending)):
        lengths = [span.nodes.size for span in pending]
        looks = np.repeat([span.look for span in pending], lengths)
        found = np.array(search.at(np.concatenate([span.nodes for span in pending]), looks))
        solved = zip(pending, np.split(found, np.cumsum(lengths)[:-1], axis=1), strict=True)
        fits = [(span, _piece(span, Cutoffs(*each), fit)) for span, each in solved]
        pieces += [piece for _, piece in fits if piece]
        pending = [half for span, piece in fits if not piece for half in span.halves()]
    return pieces


def _split_at_narrow_components(search: CutoffSearch, spans: Sequence[CountRange]) -> Sequence[CountRange]:
    """A mixture's narrow component bends the boundary over few counts, which could all fall between two nodes.

    Nodes crowd toward a range's ends, so a range is split where either arm's result would match such a component.
    """
    for arm in (search.x, search.y):
        parts = [part for _, part in weighted_parts(arm.belief)]
        for part in parts if len(parts) > 1 else ():
            looks = np.unique([span.look for span in spans])
            counts, widths = (np.full(looks.size, each) for each in (arm.at(looks).size, search.y.at(looks).size))
            narrow = dict(zip(looks.tolist(), (NARROW * part.sd * widths).tolist(), strict=True))
            if all(span.short or span.length <= narrow[span.look] for span in spans):
                continue
            counts = np.rint(part.mean * counts)
            if arm is search.x:
                counts = search.mirrored().at(counts, looks).counts
            marks = dict(zip(looks.tolist(), counts.tolist(), strict=True))
            spans = [each for span in spans for each in span.split_if(narrow[span.look], marks[span.look])]
    return spans


def graded(span: CountRange, most: float) -> list[CountRange]:
    """The boundary bends like a square root at each end of the counts, so ranges halve toward the ends."""
    if span.short or span.length <= 1.2 * min(span.first, most - span.last):
        return [span]
    return [part for half in span.halves() for part in graded(half, most)]


def _piece(span: CountRange, solved: Cutoffs, fit: Callable[[CountRange, Cutoffs], Piece | None]) -> Piece | None:
    if span.short:
        return Piece(span, cutoffs=solved.counts)
    if solved.counts[0] == solved.counts[-1]:  # it never falls, so it is level between them
        return Piece(span, series=solved.counts[:1] - 0.5)
    return fit(span, solved) if np.isfinite(solved.crossings).all() else None


def exact_piece(span: CountRange, solved: Cutoffs) -> Piece | None:
    """A series with a bound on its error, or None if the range must be split."""
    series = span.series(solved.crossings)
    error = 5 * (abs(series[-4:]).sum() + solved.errors.max())
    # Splitting pays until few crossings are left in doubt, or the error is down to that of the quadrature.
    settled = error < max(ORDER / span.length / 2, 1e-6 * np.sqrt(solved.counts[-1]))
    return Piece(span, series=series, error=error) if settled else None
