"""Studies of trials, exposure or means: for each size, the least result that is high enough, and its probability."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, cast

import numpy as np
from scipy import special
from typing_extensions import TypeVar

from conjugate_api.distributions.base import Conjugate
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.discrete.negative_binomial import NegativeBinomial
from conjugate_api.distributions.mixtures.mixture import mixed
from conjugate_api.errors import require
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import ONE, ZERO, Array, Mask, Real, Tails
from conjugate_api.numerics.roots import first_whole_number, solve
from conjugate_api.numerics.special import incomplete_beta, incomplete_gamma
from conjugate_api.studies.arms import Arm, Budget, GapRule, Truths, weighted_parts
from conjugate_api.studies.two_arms.counts import count_chances
from conjugate_api.studies.two_arms.means import MeansArm, mean_chances, predicted_means
from conjugate_api.studies.two_arms.outcomes import CountArm, ExposureArm, TrialsArm


class SuccessRule:
    """A result is high enough when it leaves enough of the posterior above the parameter value `threshold`.

    A rule about low values wants the other results. A tie counts toward whichever side is wanted.
    """

    def __init__(self, belief: Conjugate, threshold: float, probability: Real, wants_high: bool) -> None:
        self.belief, self.threshold, self.probability, self.wants_high = belief, threshold, probability, wants_high
        self.z = special.ndtri(probability) * (1 if wants_high else -1)

    @property
    def met(self) -> bool:
        """Whether today's posterior meets the rule already."""
        return bool(self.belief.proper and (self._margin(self.belief) >= 0) == self.wants_high)

    @property
    def ceiling(self) -> float:
        """No study's average chance of success is higher, since the posterior probability averages to today's."""
        return float(self.belief.tails(self.threshold)[self.wants_high] / self.probability)

    def claim(self, result: ScalarLikelihood[Any]) -> Array:
        """The posterior probability of the wanted side of the threshold."""
        return np.asarray(result.update(self.belief).tails(self.threshold)[self.wants_high])

    def margin(self, result: ScalarLikelihood[Any]) -> Real:
        """Rises with the result, and passes 0 at the boundary."""
        return self._margin(result.update(self.belief))

    def _margin(self, posterior: Conjugate) -> Real:
        below, above = posterior.tails(self.threshold)
        miss, allowed = (below if self.wants_high else above), (1 - self.probability) * (1 + 1e-13)
        return (allowed - miss if self.wants_high else miss - allowed) / np.minimum(allowed, self.probability)


R = TypeVar("R", float, Array)
A = TypeVar("A", bound=Arm, default=Any)


class Study(ABC, Generic[A]):
    size_unit: str
    result_name: str
    whole_sizes = True
    empty_result = 0.0  # of a study of size 0

    def check(self, today: Likelihood) -> None:
        """Refuses data so far that lack a constant which the study needs."""

    def needs_no_evidence(self, rule: SuccessRule) -> bool:
        return rule.met

    def passes_while_improper(self, rule: SuccessRule) -> bool:
        """Whether some result would leave the posterior improper, and yet meet the rule."""
        return False

    def work(self, sizes: Array) -> float:
        return sizes.size

    def allocated(self, size: R) -> R:
        """A size that was worked out as a share of another."""
        return size

    @abstractmethod
    def arm(self, belief: Conjugate, size: Real, today: Likelihood) -> A: ...

    @staticmethod
    @abstractmethod
    def two_arm_chances(x: A, y: A, rule: GapRule, cases: Sequence[Truths], budget: Budget) -> list[float]:
        """The probability of success in each case."""

    @abstractmethod
    def cutoffs(self, rule: SuccessRule, sizes: Array, today: Likelihood) -> Array:
        """The least result that is high enough at each size. `today` is the likelihood of the data so far."""

    @abstractmethod
    def chances(self, belief: Conjugate, truth: float | None, sizes: Array, cutoffs: Array, today: Likelihood) -> Tails:
        """The probabilities of a result below, and at or above, each cutoff. Sizes ascend."""

    def critical(self, rule: SuccessRule, allowed: float, sizes: Array, today: Likelihood) -> Array:
        """The most lenient cutoff at each size that a truth at the threshold passes with at most this probability."""

        def high_enough(cutoffs: Real, sizes: Real) -> Mask:
            low, high = self.chances(rule.belief, rule.threshold, np.asarray(sizes), np.asarray(cutoffs), today)
            return high <= allowed if rule.wants_high else low > allowed

        return _least_counts(high_enough, sizes, rule.threshold) - (not rule.wants_high)

    def boundaries(self, sizes: Array, cutoffs: Array, wants_high: bool) -> Array:
        """The least extreme result that succeeds, or NaN."""
        return cutoffs if wants_high else np.where(cutoffs > 0, cutoffs - 1, np.nan)


def _least_counts(high_enough: Callable[[Real, Real], Mask], sizes: Array, rate: float) -> Array:
    """Search every 32nd size first, and start the rest from the curve through those."""
    if sizes.size > 128:
        coarse = np.append(sizes[:-1:32], sizes[-1])
        guess = np.round(np.interp(sizes, coarse, _least_counts(high_enough, coarse, rate)))
        stride = np.ones_like(sizes)
    else:
        guess, stride = np.round(sizes * rate), np.ceil(np.sqrt(sizes * rate) + 1)
    return np.asarray(first_whole_number(lambda counts: high_enough(counts, sizes), guess, stride))


class Trials(Study[CountArm]):
    size_unit, result_name = "trials", "successes"
    two_arm_chances = staticmethod(count_chances)

    def allocated(self, size: R) -> R:
        return cast(R, np.rint(size))

    def arm(self, belief: Conjugate, size: Real, today: Likelihood) -> CountArm:
        return TrialsArm(belief, size)

    def work(self, sizes: Array) -> float:
        return float(sizes.max(initial=0))

    def cutoffs(self, rule: SuccessRule, sizes: Array, today: Likelihood) -> Array:
        def high_enough(successes: Real, trials: Real) -> Mask:
            possible = np.minimum(successes, trials)
            return (successes > trials) | (rule.margin(Binomial(possible, trials - possible)) >= 0)

        return _least_counts(high_enough, sizes, rule.threshold)

    def chances(self, belief: Conjugate, truth: float | None, sizes: Array, cutoffs: Array, today: Likelihood) -> Tails:
        if truth is not None:
            inner = cutoffs.clip(1, np.maximum(sizes, 1))
            high, low = incomplete_beta.tails(inner, np.maximum(sizes - inner + 1, 1), truth, 1 - truth)
        else:
            high = self._upper_tails(belief, sizes, cutoffs).clip(0, 1)
            low = 1 - high
        sure = [cutoffs == 0, cutoffs > sizes]
        return np.select(sure, [0.0, 1.0], low), np.select(sure, [1.0, 0.0], high)

    def _upper_tails(self, belief: Conjugate, sizes: Array, cutoffs: Array) -> Array:
        """By recurrence: with one more trial the cutoff stays or rises by 1, so the tail changes by one term."""
        start = min(cutoffs[0], 1)
        trials = np.arange(sizes[-1] + 1)
        path = np.floor(np.interp(trials, np.append(-1e-9, sizes), np.append(start, cutoffs)) + 0.5)
        result = Binomial(path[:-1], trials[1:] - path[:-1])
        mass = np.exp(result.log_total_peak + result.log_evidence(cast(Beta, belief)))
        steps = mass * (path[:-1] / trials[1:] - np.diff(path))
        return np.asarray(np.append(1 - start, steps).cumsum()[sizes.astype(int)])

    def boundaries(self, sizes: Array, cutoffs: Array, wants_high: bool) -> Array:
        boundaries = super().boundaries(sizes, cutoffs, wants_high)
        return np.where(boundaries > sizes, np.nan, boundaries)


class Exposure(Study[CountArm]):
    """Events in a further exposure, or in further time on test with failed units replaced."""

    result_name = "events"
    whole_sizes = False
    two_arm_chances = staticmethod(count_chances)

    def __init__(self, size_unit: str) -> None:
        self.size_unit = size_unit

    def needs_no_evidence(self, rule: SuccessRule) -> bool:
        """An improper belief needs none if one unit of exposure with no event would prove a high rate."""
        return rule.met if rule.belief.proper else bool(rule.wants_high and rule.margin(Poisson(ZERO, ONE)) >= 0)

    def passes_while_improper(self, rule: SuccessRule) -> bool:
        """With a shape of 0 and no event, the posterior has all its mass at a rate of 0, however short the study."""
        return not (rule.wants_high or Poisson(ZERO, ONE).update(cast(Gamma, rule.belief)).proper)

    def arm(self, belief: Conjugate, size: Real, today: Likelihood) -> CountArm:
        return ExposureArm(belief, size)

    def cutoffs(self, rule: SuccessRule, sizes: Array, today: Likelihood) -> Array:
        require(
            sizes[-1] * rule.threshold < 1e14,
            "would need over 1e14 events at this threshold: use smaller sizes",
            "rule",
            "threshold",
        )
        return _least_counts(lambda events, size: rule.margin(Poisson(events, size)) >= 0, sizes, rule.threshold)

    def chances(self, belief: Conjugate, truth: float | None, sizes: Array, cutoffs: Array, today: Likelihood) -> Tails:
        if truth is None:
            parts = weighted_parts(belief)
            events = mixed([(weight, NegativeBinomial(part.shape, part.rate, sizes)) for weight, part in parts])
            return events.tails(cutoffs - 1)
        high, low = incomplete_gamma.tails(np.maximum(cutoffs, 1), truth * sizes)
        return np.where(cutoffs > 0, low, 0.0), np.where(cutoffs > 0, high, 1.0)


class Measurements(Study[MeansArm]):
    size_unit, result_name = "observations", "mean"
    empty_result = np.nan
    two_arm_chances = staticmethod(mean_chances)

    def check(self, today: Likelihood) -> None:
        require(cast(Gaussian, today).sd > 0, "is required to plan a study", "data", "known_sd")

    def arm(self, belief: Conjugate, size: Real, today: Likelihood) -> MeansArm:
        return MeansArm(belief, size, cast(Gaussian, today).sd)

    def cutoffs(self, rule: SuccessRule, sizes: Array, today: Likelihood) -> Array:
        assert isinstance(today, Gaussian)

        def alone(part: Normal) -> Array:
            worth = today.size_of(part)
            excess = (rule.threshold - part.mean) * worth + rule.z * today.sd * np.sqrt(worth + sizes)
            return rule.threshold + excess / sizes

        # A mixture's cutoff lies among those of its components.
        each = np.array([alone(part) for _, part in weighted_parts(rule.belief)])
        low, high = each.min(axis=0), each.max(axis=0)
        return np.asarray(
            solve(lambda mean: (rule.margin(Gaussian(sizes, mean, today.sd)), np.nan), (low + high) / 2, low, high)
        )

    def chances(self, belief: Conjugate, truth: float | None, sizes: Array, cutoffs: Array, today: Likelihood) -> Tails:
        return predicted_means(belief, truth, cast(Gaussian, today).sd / np.sqrt(sizes)).tails(cutoffs)

    def critical(self, rule: SuccessRule, allowed: float, sizes: Array, today: Likelihood) -> Array:
        means = predicted_means(rule.belief, rule.threshold, cast(Gaussian, today).sd / np.sqrt(sizes))
        return np.asarray(means.inverse(1 - allowed, allowed) if rule.wants_high else means.quantile(allowed))

    def boundaries(self, sizes: Array, cutoffs: Array, wants_high: bool) -> Array:
        return cutoffs
