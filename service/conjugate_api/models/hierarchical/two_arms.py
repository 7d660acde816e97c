"""Units that each have two arms. A unit's parameter θ is the log of the ratio between them, of odds or of rates."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Conjugate
from conjugate_api.integrated.random_effects import Outline, RandomEffects
from conjugate_api.likelihoods.base import Caution
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.two_arms import noncentral_hypergeometric, split_of_events
from conjugate_api.models.hierarchical.ratio import LIKELIHOOD_TOLERANCE, RatioLikelihood, RatioModel, RatioPosterior
from conjugate_api.models.hierarchical.units import Rule, Tally
from conjugate_api.numerics.elementwise import ONE, ZERO, Array, Indices, Mask

_LEAST_TOLERANCE = 1e-15  # No integral can be asked for less than its rounding.
_NO_INFORMATION = Caution(
    "prior-decides",
    "no unit says anything of the ratio",
    "Each has no events, or an empty arm, or nothing but successes. The figures are the prior's: do not report them.",
)
_ONLY_A_BOUND = Caution(
    "prior-decides",
    "every unit is as far to one side as its total allows, as when all the events are in one arm",
    "So the data give only a bound: report the end of the interval that is nearer to 1. The estimate and the other end "
    "come from the prior.",
)


class TwoArmUnits(Tally[RatioPosterior]):
    """The columns are the events and the size of the treated arm, and then those of the control."""

    mean_field, most = "log_ratio", limits.TWO_ARM_UNITS

    @classmethod
    def informative(cls, *data: Array) -> Mask:
        below, above = cls.room(*data)
        return below + above > 0

    @classmethod
    def mean_likelihood(cls) -> Gaussian:
        return Gaussian(ONE, ZERO, ONE)

    def posterior(self, mean_prior: Conjugate | None, half_normal: float | None) -> RatioPosterior:
        likelihood = RatioLikelihood(self.effects, self.weights, *self.room(*self.data))
        return RatioPosterior(RatioModel(likelihood, mean_prior, half_normal))

    def make_proper(self, *, mean_is_stated: bool, spread_is_stated: bool) -> bool:
        return True

    def cautions(self, mean_prior: Conjugate | None) -> Iterable[tuple[Caution, Mask]]:
        sides = sum(room.any() for room in self.room(*self.data))
        return (_NO_INFORMATION, sides == 0), (_ONLY_A_BOUND, sides == 1 and not mean_prior)

    @cached_property
    def effects(self) -> RandomEffects:
        events, _, control_events, _ = self.data
        # The likelihood's last bend is within this of its centre, and it then straightens as e^-θ.
        reach = 25 + 4 * np.log1p(events + control_events + self._further_counts)
        tolerance = max(LIKELIHOOD_TOLERANCE / max(self.count, 10), _LEAST_TOLERANCE)
        return RandomEffects(self.log_likelihoods, Outline(*self._rough_estimates(), reach), tolerance)

    @property
    @abstractmethod
    def _further_counts(self) -> Array | float:
        """The total of any counts that the likelihood holds besides the events."""

    @staticmethod
    @abstractmethod
    def room(events: Array, size: Array, control_events: Array, control_size: Array) -> tuple[Array, Array]:
        """How many fewer events the treated arm could have had, given the unit's total, and how many more."""

    @abstractmethod
    def log_likelihoods(self, units: Indices, theta: Array) -> tuple[Array, Array, Array]:
        """For these units and a θ for each: the log probability given the total, and its first two derivatives."""

    @abstractmethod
    def _rough_estimates(self) -> tuple[Array, Array]:
        """Each log ratio and its standard error, with ½ added to each count. They only say where to look."""


class OddsRatioUnits(TwoArmUnits):
    fields = ("successes", "trials", "control_successes", "control_trials")

    @classmethod
    def rules(cls, *data: Array) -> Iterable[Rule]:
        successes, trials, control_successes, control_trials = data
        yield successes <= trials, "must not be more than trials, which counts the successes too", "successes"
        yield control_successes <= control_trials, "must not be more than control_trials", "control_successes"

    @staticmethod
    def room(events: Array, size: Array, control_events: Array, control_size: Array) -> tuple[Array, Array]:
        return np.fmin(events, control_size - control_events), np.fmin(size - events, control_events)

    @cached_property
    def _cells(self) -> Array:
        successes, trials, control_successes, control_trials = self.data
        return np.array([successes, trials - successes, control_successes, control_trials - control_successes])

    @property
    def _further_counts(self) -> Array:
        return np.asarray(self._cells[1] + self._cells[3])

    def log_likelihoods(self, units: Indices, theta: Array) -> tuple[Array, Array, Array]:
        return noncentral_hypergeometric(self._cells[:, units], theta)

    def _rough_estimates(self) -> tuple[Array, Array]:
        a, b, c, d = cells = self._cells + 0.5
        return np.log(a / b * d / c), np.sqrt((1 / cells).sum(axis=0))


class RateRatioUnits(TwoArmUnits):
    fields = ("events", "exposure", "control_events", "control_exposure")
    _further_counts = 0.0

    @classmethod
    def rules(cls, *data: Array) -> Iterable[Rule]:
        for events, exposure, name in zip(data[::2], data[1::2], cls.fields[1::2], strict=True):
            yield (exposure > 0) | (events == 0), "must be above 0 where there are events", name

    @staticmethod
    def room(events: Array, size: Array, control_events: Array, control_size: Array) -> tuple[Array, Array]:
        return events * (control_size > 0), control_events * (size > 0)

    @cached_property
    def _log_exposure_ratios(self) -> Array:
        return np.asarray(np.log(self.data[1]) - np.log(self.data[3]))

    def log_likelihoods(self, units: Indices, theta: Array) -> tuple[Array, Array, Array]:
        return split_of_events(self.data[0][units], self.data[2][units], theta + self._log_exposure_ratios[units])

    def _rough_estimates(self) -> tuple[Array, Array]:
        events, control_events = self.data[0] + 0.5, self.data[2] + 0.5
        return np.log(events / control_events) - self._log_exposure_ratios, np.sqrt(1 / events + 1 / control_events)
