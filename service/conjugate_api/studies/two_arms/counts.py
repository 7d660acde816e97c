"""The chance of success where both results are counts: Σ P(Y's count) · P(X's count is on the right side)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from conjugate_api.numerics.elementwise import Array
from conjugate_api.studies.arms import Budget, GapRule, Truths
from conjugate_api.studies.two_arms.boundary import ORDER, CountRange, Piece, boundary
from conjugate_api.studies.two_arms.cutoffs import CutoffSearch
from conjugate_api.studies.two_arms.outcomes import CountArm, Outcomes

LONGEST_SUM = 2**15  # counts at a time, which keeps the arrays in cache
PIECE_ERROR = 1e-9  # allowed in each piece of the boundary; errors of both signs leave the total far below their sum
MANY_TIES = 64  # more crossings than this on whole numbers are no coincidence
NEGLIGIBLE = 1e-14  # the probability of a pair of counts that may be put on the wrong side
_INTEGRALS = np.array([0 if degree % 2 else 1 / (1 - degree**2) for degree in range(ORDER)])  # each T_n's mean
# One point in each of many equal parts of (0, 1). Their offsets have no period for a boundary's slope to match.
_SCATTERED = (np.arange(LONGEST_SUM) + np.sqrt(2) * np.arange(LONGEST_SUM) ** 2 % 1) / LONGEST_SUM
SCATTER_ERROR = 4 / (12 * LONGEST_SUM) ** 0.5  # four standard errors of the mean of that many roundings


def count_chances(x: CountArm, y: CountArm, rule: GapRule, cases: Sequence[Truths], budget: Budget) -> list[float]:
    search = CutoffSearch(x, y, rule, budget)
    sums = [
        SuccessSum(search, x.predicted(budget), y.predicted(budget))
        if truths is None
        else SuccessSum(search, x.given(truths[0], budget), y.given(truths[1], budget))
        for truths in cases
    ]
    pieces = boundary(search, [each.y_range for each in sums])
    return [sum(each.over(piece, piece.span.overlap(each.y_range), PIECE_ERROR) for piece in pieces) for each in sums]


@dataclass(frozen=True)
class SuccessSum:
    search: CutoffSearch
    x: Outcomes
    y: Outcomes

    @property
    def y_range(self) -> CountRange:
        """Y's counts whose probability is not negligible."""
        return CountRange(self.y.first, self.y.last)

    def over(self, piece: Piece, span: CountRange, allowed: float) -> float:
        if span.length <= 0:
            return 0.0
        self.search.budget.spend(500)
        if span.length <= LONGEST_SUM:
            return self._term_by_term(piece, span)
        total, error = self._as_integral(piece, span)
        return total if error < allowed else sum(self.over(piece, half, allowed / 2) for half in span.halves())

    def _succeeds(self, cutoffs: Array) -> Array:
        below = self.x.below(cutoffs)
        return 1 - below if self.search.rule.wants_high else below

    def _term_by_term(self, piece: Piece, span: CountRange) -> float:
        self.search.budget.spend(span.length * (0.05 + self.x.work + self.y.work))
        counts = span.counts
        masses, crossings = self.y.masses(counts), piece.crossings(counts)
        cutoffs, nearest = np.ceil(crossings), np.rint(crossings)
        unsure = np.flatnonzero(abs(crossings - nearest) < piece.error)
        if unsure.size > MANY_TIES and piece.error < 1e-6:  # ties, as when equal arms need a probability of 1/2
            cutoffs[unsure] = nearest[unsure] + (not self.search.rule.wants_high)
        elif unsure.size and (unsure := unsure[masses[unsure] * self.x.masses(nearest[unsure]) > NEGLIGIBLE]).size:
            cutoffs[unsure] = self.search.at(counts[unsure]).counts
        return float(masses @ self._succeeds(cutoffs))

    def _as_integral(self, piece: Piece, span: CountRange) -> tuple[float, float]:
        """The sum as an integral, and its error.

        Rounding a crossing up to its cutoff adds 1/2 on average. The rest of the rounding matters little, since no
        one count of X holds much mass, so it is averaged over evenly scattered counts of Y.
        """
        nodes = span.nodes
        masses, middles = self.y.masses(nodes), piece.crossings(nodes) + 0.5
        whole = np.floor(middles)
        x_masses = self.x.masses(whole)
        succeeds = self._succeeds(whole) + (middles - whole) * (-x_masses if self.search.rule.wants_high else x_masses)
        series = span.length * span.series(np.array([masses * succeeds, masses, masses * x_masses]).T)
        total, mass, boundary_mass = _INTEGRALS @ series
        before, after = self.y.below(np.array([span.first, span.last + 1.0]))
        error = abs(series[-2:, 0]).sum() + abs(after - before - mass)
        if not piece.error:
            return total, error
        self.search.budget.spend(0.05 * _SCATTERED.size)
        counts = span.first + np.floor(span.length * _SCATTERED)
        excess = -piece.crossings(counts) % 1 - 0.5
        rounding = np.mean(chebyshev.chebval(span.scaled(counts), series[:, 2]) * excess)
        unsure = np.mean(abs(excess) > 0.5 - piece.error)
        error += abs(boundary_mass) * (unsure + SCATTER_ERROR)
        return total + (-rounding if self.search.rule.wants_high else rounding), error
