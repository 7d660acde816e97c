"""The arms whose result is a count, and the probabilities of those counts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.discrete.beta_binomial import TabulatedBetaBinomial
from conjugate_api.distributions.discrete.negative_binomial import NegativeBinomial
from conjugate_api.distributions.mixtures.count_mixture import CountMixture
from conjugate_api.errors import require
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import Poisson
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.special.saddle_point import deviance, log_poisson_peak
from conjugate_api.studies.arms import Arm, Budget, weighted_parts

LEFT_OUT = 1e-11  # the mass at each end that is not summed over
MOST_EVENTS = 1e14  # well inside the whole numbers that a double holds


class Outcomes(ABC):
    """A distribution of counts, which has its mass from `first` to `last`."""

    first: int
    last: int
    work = 0.02  # for each count, in the unit of `Budget`

    @abstractmethod
    def masses(self, counts: Array) -> Array: ...

    @abstractmethod
    def below(self, cutoffs: Array) -> Array:
        """The probability of a count under each cutoff."""


class TabulatedCounts(Outcomes):
    def __init__(self, start: float, masses: Array) -> None:
        self._start = int(start) - 1
        self._masses = np.concatenate([[0], masses / masses.sum(), [0]])
        self._at_most = self._masses.cumsum()
        self._at_most /= self._at_most[-1]
        self.first, self.last = (self._start + self._at_most.searchsorted([LEFT_OUT, 1 - LEFT_OUT])).tolist()

    def masses(self, counts: Array) -> Array:
        return self._masses.take(counts.astype(np.intp) - self._start, mode="clip")

    def below(self, cutoffs: Array) -> Array:
        return self._at_most.take(cutoffs.astype(np.intp) - (self._start + 1), mode="clip")


class PredictedEvents(Outcomes):
    """Negative binomials, which a vague prior spreads over too many counts for a table."""

    def __init__(self, parts: Sequence[tuple[Real, NegativeBinomial]]) -> None:
        self._parts, self._mixture, self.work = parts, CountMixture(parts), 0.06 * len(parts)
        first, last = self._mixture.interval(1 - 2 * LEFT_OUT)
        require(last < MOST_EVENTS, "could give over 1e14 events under this prior: use a less vague one")
        self.first, self.last = int(first), int(last)

    def masses(self, counts: Array) -> Array:
        if counts.size < 100 or not np.all(np.diff(counts) == 1):
            return np.asarray(np.exp(self._mixture.log_density(counts)))
        total = np.zeros_like(counts)
        for weight, part in self._parts:  # along a run of counts, the ratios of neighbours are far quicker
            steps = np.log((counts[:-1] + part.shape) / counts[1:] * part.shares[1])
            total += weight * np.exp(part.log_density(counts[0]) + np.append(0, steps.cumsum()))
        return total

    def below(self, cutoffs: Array) -> Array:
        low, high = cutoffs.min(), cutoffs.max()
        if high - low > 10 * cutoffs.size:
            return np.asarray(self._mixture.tails(cutoffs - 1)[0])
        sums = np.append(0, self.masses(np.arange(low, high)).cumsum())
        return np.asarray(self._mixture.tails(low - 1)[0] + sums[(cutoffs - low).astype(np.intp)])


@dataclass(frozen=True)
class CountArm(Arm):
    whole, least = True, 0.0
    few_variance: ClassVar[float]  # the greatest variance of 1,000 trials, or of 1,000 expected events

    def has_few_counts(self, truth: float) -> bool:
        return bool(self.at(-1).moments(truth)[1] ** 2 <= self.few_variance + 1)

    @abstractmethod
    def predicted(self, budget: Budget) -> Outcomes:
        """Averaged over the belief, which must be proper."""

    def given(self, truth: float, budget: Budget) -> Outcomes:
        mean, most = float(truth * self.size), float(self.most)
        reach = 7.5 * min(mean, abs(most - mean)) ** 0.5 + 20  # by Bernstein's inequality, tails under 1e-12
        budget.spend(300 + 6 * reach)
        counts = np.arange(max(np.floor(mean - reach), 0), min(mean + reach, most) + 1)
        masses = np.exp(self.log_masses(counts, truth)) if self.size else np.equal(counts, 0) * 1.0
        return TabulatedCounts(counts[0], masses)


class TrialsArm(CountArm):
    few_variance = 250

    @property
    def most(self) -> Real:
        return self.size

    def moments(self, truth: float) -> tuple[Array, Array]:
        mean = np.multiply(truth, self.size)
        return mean, np.sqrt(mean * (1 - truth))

    def likelihood(self, results: Real) -> Binomial:
        return Binomial(results, self.size - results)

    def predicted(self, budget: Budget) -> Outcomes:
        parts = weighted_parts(self.belief)
        budget.spend(0.1 * len(parts) * self.size)
        masses = np.zeros(int(self.size) + 1)
        for weight, part in parts:
            masses += weight * TabulatedBetaBinomial(self.size, part.alpha, part.beta).probabilities
        return TabulatedCounts(0, masses)

    def log_masses(self, totals: Array, truth: float) -> Real:
        results = self.likelihood(totals)
        return results.log_total_peak + results.log_relative(truth)


class ExposureArm(CountArm):
    few_variance = 1000

    @property
    def most(self) -> Real:
        return limits.LARGEST_SHAPE * (self.size > 0)

    def moments(self, truth: float) -> tuple[Array, Array]:
        mean = np.multiply(truth, self.size)
        return mean, np.sqrt(mean)

    def likelihood(self, results: Real) -> Poisson:
        return Poisson(results, np.float64(self.size))

    def predicted(self, budget: Budget) -> Outcomes:
        if not self.size:
            return TabulatedCounts(0, np.ones(1))
        parts = weighted_parts(self.belief)
        budget.spend(3000 * len(parts))
        return PredictedEvents([(weight, NegativeBinomial(part.shape, part.rate, self.size)) for weight, part in parts])

    def log_masses(self, totals: Array, truth: float) -> Real:
        return log_poisson_peak(totals) - deviance(totals, truth * self.size)
