"""A belief about lifetimes: a prior, and a tally of the lifetimes seen since it was set.

The reference prior is flat in μ and in log σ, times σ^-c, where c is the share of the units that are censored on one
side. With c = 0 it gives exact confidence intervals for complete samples. Under heavy censoring c = 0 would make early
quantiles too high: with 6 Weibull failures in 1,700, the lower end of B10 would miss 7% of the time. If every unit is
censored on one side, the data are a binary regression on log time, whose likelihood levels off at a large σ. Then c
must be above 1, and is 1.5: with 40 such Weibull units, the lower end of B10 misses 7% of the time, and 9% at c = 2.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from conjugate_api.distributions.base import Belief, Continuous, Params, Tree
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.continuous.integrated_share import IntegratedShare
from conjugate_api.distributions.continuous.interpolated import Interpolated, require_followable
from conjugate_api.distributions.continuous.transformed import LogPowerTailed
from conjugate_api.distributions.links import LOG
from conjugate_api.errors import NumericalError
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER, PriorCheck, check_against_reference
from conjugate_api.models.lifetimes.conjugate_fit import ConjugateFit
from conjugate_api.models.lifetimes.fit import Fit
from conjugate_api.models.lifetimes.joint_fit import JointFit
from conjugate_api.models.lifetimes.laws import WEIBULL, Law
from conjugate_api.models.lifetimes.tally import NO_LIFETIMES, LifetimeTally
from conjugate_api.numerics.elementwise import INFINITY, ZERO, Real

UNSTATED = Gamma(ZERO, ZERO)
_SHARPEST_EDGES = 1000  # A flat likelihood that is more scales wide than this takes seconds to integrate.
_ALIKE = (
    "one time could be every unit's, as after one inspection or with no failure before the longest time, so nothing "
    "shows how much the units differ"
)


@dataclass(frozen=True, eq=False)
class LifetimeBelief(Belief):
    law: Law
    spread_prior: Gamma = UNSTATED
    guess: LifetimeTally = NO_LIFETIMES  # It has one row, or none.
    seen: LifetimeTally = NO_LIFETIMES

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.law.name

    @property
    def params(self) -> Params:
        params: dict[str, Tree] = {}
        if self.spread_prior.shape > 0:
            params[self.law.spread_name] = self.spread_prior.params if self.spread_prior.proper else {"name": "uniform"}
        if self.guess.units:
            params["life"] = {"guess": self.guess.lower[0], "failures": self.guess.repeats[0]}
        return (params or {"name": "reference"}) | ({"seen": self.seen.params} if self.seen.units else {})

    @property
    def label(self) -> str:
        if not self.seen.units:
            return "a prior on the life and the shape" if self.law is WEIBULL else "a prior on the sd of the logs"
        if self.law is WEIBULL:
            return f"a belief that rests on {self.seen.failures:,.10g} failures among {self.seen.units:,.10g} units"
        censored = self.seen.repeats @ ~self.seen.exact
        return f"a belief that rests on {self.seen.units:,.10g} values, {censored:,.10g} of them censored"

    def fit_under(self, spread_prior: Gamma) -> Fit:
        kind = ConjugateFit if self.law is WEIBULL and not self.seen.has_intervals else JointFit
        return kind(self.law, spread_prior, self.guess, self.seen)

    @cached_property
    def fit(self) -> Fit:
        if self.spread_prior.shape > 0 or not self.seen.units:
            return self.fit_under(self.spread_prior)
        bracketed = self.seen.bracketed
        power = 1 - bracketed / self.seen.units if bracketed or not self.seen.failures else 1.5
        return self.fit_under(Gamma(np.float64(-self.law.spread_power * power), ZERO))

    @cached_property
    def flaw(self) -> str:
        """Why the belief cannot be integrated, with the way out. It is empty if the belief is proper."""
        fit, seen, name = self.fit, self.seen, self.law.spread_name
        advice = f"Send a proper `{name}` prior, such as its `mean` and `sd`"
        if not fit.rows.failures:
            if self.law is WEIBULL:
                return f"no unit has failed. {advice}, and a `life` prior. Or use weibull-known-shape with `uniform`"
            return "no unit has failed, so nothing bounds the median. weibull can take that, with a `life` prior"
        if not fit.rows.bounded_below:
            return "every value is left-censored, so nothing bounds them from below. Count them with beta-binomial"
        if fit.rows.overlap >= 0 and not self.spread_prior.proper:
            return f"{_ALIKE}. {advice}"
        if not fit.head_power > 0:
            return "the exact values are all equal. If they were rounded, send each as a `lower` and an `upper`"
        if fit.rows.overlap > 0 and fit.overlap_in_scales > _SHARPEST_EDGES:
            return f"{_ALIKE}, and the `{name}` prior lets them be all but equal. Send one with a smaller `sd`"
        # Under `reference` the data must speak to the spread themselves, and not through its power of σ.
        if not self.spread_prior.shape and min(seen.failures, seen.bounded_below) <= (not self.guess.units):
            few = "failures" if seen.failures <= seen.bounded_below else "values that are not left-censored"
            return f"it takes two {few} to show how much the units differ. {advice}"
        if not fit.tail_power > 0:
            return f"too few values are exact, or lie between two times, to show how much the units differ. {advice}"
        return ""

    @property
    def proper(self) -> bool:
        return not self.flaw

    @property
    def in_range(self) -> bool:
        return self.proper

    def log_flat_evidence(self) -> float:
        """The evidence of the lifetimes seen, under a prior that is flat in μ and in log σ. NaN if that diverges.

        Neither a change of unit nor a power of the times alters that prior, so its constant is the same for both laws
        (Berger, Pericchi and Varshavsky 1998, "Bayes factors and marginal distributions in invariant situations").
        """
        if not (self.seen.bracketed > 1 and self.seen.overlap < 0):
            return np.nan
        return LifetimeBelief(self.law, seen=self.seen).fit_under(UNSTATED).log_total

    @cached_property
    def spread(self) -> Continuous:
        """The Weibull shape, or the sd of the logs."""
        fit, table = self.fit, self.fit.log_spread
        below, above = (fit.head_power, fit.tail_power)[:: self.law.spread_power]
        spreads = np.exp(table.points)
        mean = table.weights @ spreads + _moment_beyond(table, 1, above)
        variance = table.weights @ (spreads - mean) ** 2 + _moment_beyond(table, 2, above)
        reciprocal = table.weights @ (1 / spreads) + _moment_beyond(table, -1, below)
        return Integrated(table, LOG, mean, np.sqrt(variance), reciprocal)

    def quantile(self, z: Real) -> Continuous:
        """e^(μ + σ z). Large scales leave any time with no moments."""
        require_followable(self.fit.tail_power)
        return LogPowerTailed(self.fit.log_time(lambda scale: scale * z))

    @cached_property
    def life(self) -> Continuous:
        """e^μ, which is the characteristic life or the median."""
        return self.quantile(ZERO)

    def mean(self) -> Continuous:
        require_followable(self.fit.tail_power)
        return LogPowerTailed(self.fit.log_mean())

    def next_lifetime(self) -> Continuous:
        return LogPowerTailed(self.fit.log_next_lifetime())

    def share_above(self, time: Real) -> Continuous:
        # The likelihood of a unit that outlasted the time cancels 1 / share.
        outlasted = bool(time <= self.fit.rows.lower.max())
        return IntegratedShare(
            lambda depth: self.fit.margin(time, depth), self.law.logit, has_reciprocal_mean=outlasted
        )


def _moment_beyond(table: Interpolated, order: int, power: float) -> Real:
    """The part of E[e^(order · v)] that lies past the table's end, where the density falls as e^(-power · |v|)."""
    edge, rate = table.edges[-1 if order > 0 else 0], power - abs(order)
    return np.exp(table.log_density(edge) + order * edge) / rate if rate > 0 else INFINITY


@dataclass
class Lifetimes(Likelihood[LifetimeBelief]):
    """With censoring or an unknown shape, no statistic shorter than the lifetimes themselves is sufficient."""

    tally: LifetimeTally

    def update(self, prior: LifetimeBelief) -> LifetimeBelief:
        return replace(prior, seen=prior.seen.merged(self.tally) if prior.seen.units else self.tally)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.tally.merged(other.tally))

    def scaled(self, weight: Real) -> Self:
        return type(self)(self.tally._replace(repeats=self.tally.repeats * weight))

    def log_evidence(self, prior: LifetimeBelief) -> Real:
        return self.update(prior).fit.log_total - prior.fit.log_total

    @property
    def size(self) -> Real:
        return np.float64(self.tally.failures)

    @property
    def has_data(self) -> bool:
        return self.tally.units > 0

    def prior_size(self, prior: LifetimeBelief) -> Real:
        return np.float64(prior.fit.rows.failures)

    def prior_checks(self, prior: LifetimeBelief, posterior: LifetimeBelief) -> Iterator[PriorCheck]:
        """Log lifetimes have a location and a scale, so `reference` gives exact sampling distributions."""
        alone = LifetimeBelief(prior.law, seen=self.tally)
        # Every spread surprises a nearly improper prior.
        if not (prior.spread_prior.shape + prior.seen.failures > NEARLY_IMPROPER and alone.proper):
            return
        with suppress(NumericalError):  # A prior that is too vague to tabulate conflicts with nothing.
            if prior.proper or prior.spread_prior.proper:
                yield check_against_reference(
                    prior.spread if prior.proper else prior.spread_prior, alone.spread, posterior.spread
                )
            if prior.proper:
                yield check_against_reference(prior.life, alone.life, posterior.life)
