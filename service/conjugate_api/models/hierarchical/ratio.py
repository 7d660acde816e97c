"""Units whose log ratios are normal, each with its exact likelihood: a meta-analysis of odds or of rates.

    y_i | θ_i ~ L_i(θ_i),    θ_i | u, τ ~ Normal(u, τ)
    p(u, τ | y) ∝ p(u) · p(τ) · Π ∫ L_i(θ) Normal(θ; u, τ) dθ

The unknowns are the mean log ratio u, and v = log τ. In the reference prior τ is exponential, and u has the density
1 / (2π cosh(u / 2)). That is Beta(½, ½) on ratio / (1 + ratio), which is Jeffreys' prior for rare events in equal arms.
It is proper, so that all the events may be in one arm.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate, Continuous
from conjugate_api.distributions.continuous.gamma_ratio import GammaRatio
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.continuous.lognormal import Lognormal
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.links import IDENTITY, LOG
from conjugate_api.errors import NumericalError
from conjugate_api.integrated.one_parameter import Peak
from conjugate_api.integrated.random_effects import RandomEffects
from conjugate_api.integrated.tabulated import CostlyModel, scanned, tabulated
from conjugate_api.integrated.two_parameters import JointPosterior
from conjugate_api.models.hierarchical.posterior import PopulationPosterior, log_half_normal
from conjugate_api.numerics.condense import condense
from conjugate_api.numerics.elementwise import INFINITY, NAN, ONE, Array, Real

MEAN_TAU = 1.0
LIKELIHOOD_TOLERANCE = 1e-6  # The errors of all the units' integrals add up to about this.
_REFERENCE_SD = 8.0  # A normal with this sd reaches as far as the reference prior for u does.
_NARROWEST_EDGE = 0.3  # Far down the edge of a step, the likelihood bends as sharply as a peak of this width.
_REFERENCE_RATIO = GammaRatio(ONE / 2, ONE / 2, ONE)
# A table gives a moment if its far tails, which have this probability, hold no more than this share of the moment.
# A new unit's table is cut off a little beyond them.
_FAR_TAIL, _LOST_SHARE = 1e-12, 1e-6


class RatioLikelihood(NamedTuple):
    effects: RandomEffects
    weights: Array
    # Each unit's log likelihood has this slope far below its peak, and minus the other far above. 0 makes it a step.
    rise: Array
    fall: Array


@dataclass
class RatioModel(CostlyModel):
    """With a `power` k, the density is multiplied by E[ratio^k | u, τ], so that its integral gives that moment.

    The ratio is a new unit's if `of_new_unit` is set, and otherwise e^u.
    """

    likelihood: RatioLikelihood
    mean_prior: Conjugate | None
    half_normal: float | None
    power: int = 0
    of_new_unit: bool = False

    noise = LIKELIHOOD_TOLERANCE

    def __post_init__(self) -> None:
        (centres, widths, _), weights = self.likelihood.effects.outline, self.likelihood.weights
        self._rough_prior = self.mean_prior or Normal(0.0, _REFERENCE_SD)
        self._sums = condense(widths**2, weights, weights * centres)
        self.terms, self.smallest_scale = max(weights.size, 1), float(widths.min(initial=_NARROWEST_EDGE))
        self.small_spread = min(0.6 * float(np.max(self.guess(np.array([-np.inf]))[1])), 0.25)

    def log_prior(self, u: Array, v: Array) -> Real:
        tau = np.exp(v)
        of_tau = log_half_normal(tau, self.half_normal) if self.half_normal else -tau / MEAN_TAU - np.log(MEAN_TAU)
        of_u = self.mean_prior.log_density(u) if self.mean_prior else -np.logaddexp(u / 2, -u / 2) - np.log(np.pi)
        return np.asarray(of_tau + v + of_u + self.power * u + self.of_new_unit * (self.power * tau) ** 2 / 2)

    def log_likelihood(self, u: Array, v: Array) -> Array:
        effects, weights, *_ = self.likelihood
        return np.asarray(effects.log_marginal(np.arange(weights.size), u[..., None], np.exp(v)[..., None]) @ weights)

    def guess(self, v: Array) -> tuple[Real, Real]:
        """The posterior of u if every likelihood were normal."""
        (variances, counts, totals), prior = self._sums, self._rough_prior
        precisions = 1 / (variances + np.exp(2 * v)[..., None])
        precision = precisions @ counts + prior.sd**-2
        return (precisions @ totals + prior.mean / prior.sd**2 + self.power) / precision, precision**-0.5

    def longest_spacing(self, v: Array) -> Real:
        """A spread smooths the edge of a step, but not the bend in the reference prior."""
        return np.fmin(np.hypot(0.4, np.exp(v) / 4), np.inf if self.mean_prior else 1.0)

    @property
    def scan(self) -> Array:
        """One huge unit beside small ones can make two peaks, so every spread that could matter is scanned."""
        prior = self._rough_prior
        span = np.ptp(np.append(self.likelihood.effects.outline.centre, prior.mean + self.power * prior.sd**2))
        narrowest = min(self.small_spread, self.half_normal or np.inf) / 2
        widest = 3 * span + (15 * self.half_normal if self.half_normal else 60 * MEAN_TAU)
        return np.arange(np.log(narrowest), np.log(widest) + 0.5, 0.5)

    @property
    def has_integral(self) -> bool:
        """Whether the moment exists. Given τ, it grows as exp(growth · τ² / 2), which only a half-normal can offset."""
        growth = float(self.of_new_unit * self.power**2)
        if not self.mean_prior:
            # The prior falls as e^(-|u| / 2), and the units that bound the ratio on this side share the rest.
            (_, weights, rise, fall), rest = self.likelihood, abs(self.power) - 0.5
            slopes = fall if self.power > 0 else rise
            growth += rest**2 / float(weights @ (slopes > 0)) if weights @ slopes > rest else np.inf
        return growth == 0 or growth * (self.half_normal or np.inf) ** 2 < 1


class RatioMarginal(Integrated):
    """A ratio whose moments are worked out only when they are asked for, since each may need a posterior of its own."""

    def __init__(self, table: Interpolated, log_moment: Callable[[int], float | None]) -> None:
        """For a power, `log_moment` gives None if the table serves."""
        super().__init__(table, LOG, NAN, NAN)
        self._log_moment = cache(log_moment)

    def _moment(self, power: int) -> Real:
        log = self._log_moment(power)
        return self.table.weights @ np.exp(power * self.table.points) if log is None else np.exp(log)

    @property
    def mean(self) -> Real:
        return self._moment(1)

    @property
    def sd(self) -> Real:
        if self._log_moment(2) is None:
            return self.table.moments(np.exp(self.table.points))[1]
        return np.sqrt(self._moment(2) - self.mean**2) if self._moment(2) < np.inf else INFINITY

    @property
    def reciprocal_mean(self) -> Real:
        return self._moment(-1)


def normal_population(u: Array, v: Array) -> Normal:
    return Normal(u, np.exp(v))


class RatioPosterior(PopulationPosterior):
    def __init__(self, model: RatioModel) -> None:
        self.model, self._has_units = model, model.likelihood.weights.size > 0

    @cached_property
    def joint(self) -> JointPosterior:
        return JointPosterior(tabulated(self.model))

    @property
    def log_evidence(self) -> float:
        return self.joint.log_evidence if self._has_units else 0.0

    @cached_property
    def mean(self) -> Continuous:
        """The mean of the log ratios."""
        table = self.joint.location
        return Integrated(table, IDENTITY, *table.moments(table.points))

    @cached_property
    def ratio(self) -> Continuous:
        if self._has_units:
            return self._ratio_from(self.joint.location, of_new_unit=False)
        return Lognormal(self.model.mean_prior) if isinstance(self.model.mean_prior, Normal) else _REFERENCE_RATIO

    @cached_property
    def spread(self) -> Integrated:
        table = self.joint.scale.table
        return Integrated(table, LOG, *table.moments(np.exp(table.points)))

    @cached_property
    def new_unit(self) -> Integrated:
        return self._ratio_from(self.joint.predictive(normal_population), of_new_unit=True)

    def _ratio_from(self, table: Interpolated, *, of_new_unit: bool) -> RatioMarginal:
        def log_moment(power: int) -> float | None:
            tilted = replace(self.model, power=power, of_new_unit=of_new_unit)
            if not tilted.has_integral:
                return np.inf
            try:
                if self._holds_moment(table, tilted):
                    return None
                return JointPosterior(tabulated(tilted)).log_evidence - self.log_evidence
            except NumericalError:  # The moment lies so far out that no double could hold it.
                return np.inf

        return RatioMarginal(table, log_moment)

    def _holds_moment(self, table: Interpolated, tilted: RatioModel) -> bool:
        """A moment can come from far beyond the table: from its own tail, or from a second peak at a huge spread."""
        shares = special.softmax(np.log(table.weights) + tilted.power * table.points)
        low, high = np.asarray(table.quantile(np.array([_FAR_TAIL, 1 - _FAR_TAIL])))
        if not shares[(table.points < low) | (table.points > high)].sum() < _LOST_SHARE:
            return False
        slices = scanned(tilted)
        totals = slices.laplace_log_totals
        beyond = slices.v > self.joint.scale.table.extent[1]
        return bool(totals[beyond].max(initial=-np.inf) < totals.max() + np.log(_LOST_SHARE))

    @property
    def spread_peak(self) -> Peak:
        return self.joint.scale_peak

    def draw(self, rng: np.random.Generator, n: int) -> dict[str, Array]:
        u, v = self.joint.draw(rng, n)
        return {"ratio": np.exp(u), "spread": np.exp(v), "new_unit": np.exp(normal_population(u, v).draw(rng, n))}
