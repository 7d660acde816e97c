"""The chance of stopping at each look, by the recursion of Armitage, McPherson and Rowe (1969).

M holds the probability of each pair of totals, of arm Y (rows) and arm X (columns), in studies that are still running.
New data make it T_y · M · T_xᵀ, where each T is that arm's transition matrix. The look then takes out the mass past
each boundary. A study with one arm has a Y of size 0.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.studies.arms import Criteria
from conjugate_api.studies.looks.totals import Totals

LEAST_BAR = 1e-9


@dataclass(frozen=True)
class StoppingRule:
    """The claim is that the parameter, or X - Y, lies on the wanted side of the threshold."""

    threshold: float
    wants_high: bool
    bars: Array | None  # the claim's probability that is a success, at each look
    false_success: float | None  # in place of the bars, the rate that they must hold
    futility: float | None
    also: Criteria

    @property
    def least_bar(self) -> float:
        """The lowest that any look may use. A bar that is still to be found may not be below the futility bar."""
        return max(self.futility or 0, LEAST_BAR) if self.bars is None else float(self.bars.min())

    def criteria(self, bars: Real) -> Criteria:
        return [(self.threshold, bars), *self.also]

    def mirrored(self) -> "StoppingRule":
        """The same rule, with the arms swapped."""
        also = [(-gap, probability) for gap, probability in self.also]
        return replace(self, threshold=-self.threshold, wants_high=not self.wants_high, also=also)


class Boundary(ABC):
    """For each look and each point of Y, the least total of X that is high enough. All looks share one flat array."""

    exact: bool  # whether each cutoff is a whole count, and surely the right one
    few_claims: float  # `claims` for this many results cost about as much as `cutoffs`
    work: float  # of `cutoffs`, in about microseconds

    def __init__(self, y: Totals, rule: StoppingRule) -> None:
        self.y, self.rule = y, rule
        self.looks = np.repeat(np.arange(y.lengths.size), y.point_lengths)
        self._solved: dict[bytes, Array] = {}

    @abstractmethod
    def cutoffs(self, criteria: Criteria) -> Array: ...

    @abstractmethod
    def claims(self, rows: Indices, x_counts: Array, *, precise: bool) -> tuple[Array, Array]:
        """The claim's posterior probability at each of these counts, and its error. `rows` index the flat array."""

    def success(self, bars: Real) -> Array:
        bars = np.broadcast_to(bars, self.y.lengths.shape)
        if (key := bars.tobytes()) not in self._solved:
            self._solved[key] = self.cutoffs(self.rule.criteria(bars))
        return self._solved[key]

    @cached_property
    def futility(self) -> Array | None:
        """A study goes on with the results that would be a success at the futility bar."""
        if self.rule.futility is None:
            return None
        return self.cutoffs([(self.rule.threshold, np.full(self.y.lengths.size, self.rule.futility))])


class Stops(NamedTuple):
    """The probabilities of stopping at each look. To fail at the last is not futility."""

    success: Array
    futility: Array

    @property
    def power(self) -> float:
        return min(float(self.success.sum()), 1.0)

    def expected_size(self, sizes: Array) -> float:
        return float(sizes[-1] - (self.success + self.futility) @ (sizes[-1] - sizes))


@dataclass(frozen=True)
class Scenario:
    """A study's boundary, with its arms' totals at one set of true values."""

    x: Totals
    boundary: Boundary

    def stops(self, success_cutoffs: Array) -> Stops:
        x, y, futility_cutoffs = self.x, self.boundary.y, self.boundary.futility
        running, stopped, end = np.ones((1, 1)), np.zeros((2, y.lengths.size)), 0
        for look, length in enumerate(y.point_lengths.tolist()):
            rows, end = slice(end, end + length), end + length
            running = y.transition(look) @ running @ x.transition(look).T
            succeeds = running * self._passing(look, success_cutoffs[rows])
            if futility_cutoffs is not None and end < futility_cutoffs.size:
                hopeful = running * self._passing(look, futility_cutoffs[rows])
                stopped[1, look], running = running.sum() - hopeful.sum(), hopeful
            stopped[0, look] = succeeds.sum()
            running -= succeeds
        if np.isnan(stopped).any():
            raise NumericalError("a probability of stopping is undefined")
        return Stops(*stopped.clip(0, 1))

    def _passing(self, look: int, cutoffs: Array) -> Array:
        high = self.boundary.y.at_nodes(look, self.x.share_from(look, cutoffs))
        return high if self.boundary.rule.wants_high else 1 - high

    @property
    def work(self) -> float:
        """Of `stops`, in about microseconds."""
        x, y, points = self.x.lengths, self.boundary.y.lengths, self.boundary.y.point_lengths
        shares = (
            x
            * points
            * ((0.008 if self.x.exact else 0.015) + 4e-5 * y * (points > y))
            * (1 + (self.boundary.rule.futility is not None))
        )
        return float(np.sum(60 + 0.004 * (x * x + y * y) + 4e-5 * x * y * (x + y) + shares))
