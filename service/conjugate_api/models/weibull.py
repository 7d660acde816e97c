"""Weibull lifetimes with an unknown life η and shape k, each either a failure or still running.

A unit survives past t with the probability exp(-(t / η)^k). Given k, η^-k is gamma with the rate Σ t^k, so only
u = log k needs quadrature (Soland 1969). With d failures seen, and a guess at the life that is worth g more,

    p(u) ∝ prior(u) · k^d · Π (failure times)^k / (Σ t^k)^(d + g)

where the guess counts as g failures at the guessed time. With no guess, the life is flat on the log scale, and k^d
becomes k^(d - 1). The reference prior for u is k^c, where c is the share of the units that are censored. With c = 0 it
gives exact confidence intervals for complete samples. Under heavy censoring c = 0 would make early quantiles too
high: with 6 failures in 1,700, the lower end of B10 would miss 7% of the time.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Belief, Distribution, Params, Tree
from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.distributions.continuous.gamma import Gamma, LogGamma
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.continuous.integrated_share import IntegratedShare
from conjugate_api.distributions.continuous.interpolated import Interpolated, require_followable
from conjugate_api.distributions.continuous.share import LogitOfSurvival
from conjugate_api.distributions.continuous.transformed import LogPowerTailed
from conjugate_api.distributions.links import LOG
from conjugate_api.distributions.univariate import Affine
from conjugate_api.errors import NumericalError
from conjugate_api.integrated.one_parameter import Peak, Unknown, highest_peak
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER, PriorCheck, check_against_reference
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import INFINITY, ONE, ZERO, Array, Real, absolute
from conjugate_api.numerics.tolerances import TABLE_DEPTH


class LifetimeTally(NamedTuple):
    """Each distinct time, whether it ended in a failure, and how many units it stands for."""

    values: Array = np.empty(0)
    observed: Array = np.empty(0)
    repeats: Array = np.empty(0)

    @property
    def failures(self) -> Real:
        return self.observed @ self.repeats

    def merged(self, *others: "LifetimeTally") -> "LifetimeTally":
        """One tally of them all, in order of time. A unit that was censored at 0 says nothing, and is left out."""
        values, observed, repeats = map(np.concatenate, zip(self, *others, strict=True))
        kept = (values > 0) & (repeats > 0)
        signed, row = np.unique(np.where(observed > 0, values, -values)[kept], return_inverse=True)
        order = abs(signed).argsort(kind="stable")
        totals = np.asarray(np.bincount(row, repeats[kept]), float)
        return LifetimeTally(abs(signed)[order], (signed[order] > 0) * 1.0, totals[order])


@dataclass(frozen=True, eq=False)
class WeibullBelief(Belief):
    """A prior, and the lifetimes seen since it was set."""

    name = "weibull"

    shape_prior: Gamma
    guess: LifetimeTally  # It has one row, or none.
    seen: LifetimeTally

    @property
    def params(self) -> Params:
        params: dict[str, Tree] = {}
        if self.shape_prior.shape > 0:
            params["shape"] = self.shape_prior.params if self.shape_prior.proper else {"name": "uniform"}
        if self.guess.values.size:
            params["life"] = {"guess": self.guess.values[0], "failures": self.guess.repeats[0]}
        return (params or {"name": "reference"}) | ({"seen": self.seen._asdict()} if self.seen.values.size else {})

    @property
    def label(self) -> str:
        if not self.seen.values.size:
            return "a prior on the life and the shape"
        return f"a belief that rests on {self.seen.failures:,.10g} failures among {self.seen.repeats.sum():,.10g} units"

    @cached_property
    def _rows(self) -> LifetimeTally:
        return LifetimeTally(*map(np.concatenate, zip(self.guess, self.seen, strict=True)))

    @cached_property
    def failures(self) -> Real:
        return self._rows.failures

    @cached_property
    def _longest(self) -> Real:
        return float(self._rows.values.max(initial=0))

    def _log_relative(self, time: Real) -> Real:
        """Times are measured against the longest, so that no power of one overflows."""
        gap = time / self._longest - 1
        return np.where(absolute(gap) < 0.5, np.log1p(gap), np.log(time) - np.log(self._longest))

    @cached_property
    def _logs(self) -> Array:
        return np.asarray(self._log_relative(self._rows.values))

    @cached_property
    def _failure_logs(self) -> Real:
        return (self._rows.observed * self._rows.repeats) @ self._logs

    @cached_property
    def _power(self) -> Real:
        """The power of k in the likelihood, once the life is integrated out."""
        return self.seen.failures - (not self.guess.values.size)

    @cached_property
    def _prior_power(self) -> Real:
        """The power of k in the shape's prior."""
        if self.shape_prior.shape > 0 or not self.seen.values.size:
            return self.shape_prior.shape
        return 1 - self.seen.failures / float(self.seen.repeats.sum())

    @property
    def _tail_power(self) -> Real:
        """A shape below a small k has a probability ∝ k to this power. It sets the tails of a log time too."""
        return self._prior_power + self._power

    @property
    def _tail_rate(self) -> Real:
        """The density of large shapes falls exponentially, at this rate."""
        return self.shape_prior.rate - self._failure_logs

    @cached_property
    def proper(self) -> bool:
        # The share censored is left out of this test, so that the data must still speak to the shape themselves.
        return bool(self.failures > 0 and self.shape_prior.shape + self._power > 0 and self._tail_rate > 0)

    @property
    def in_range(self) -> bool:
        return self.proper

    def _log_numerator(self, u: Real) -> Real:
        prior = self.shape_prior
        log_prior = prior.linked.log_density(u) if prior.proper else self._prior_power * u
        return log_prior + self._power * u + np.exp(u) * self._failure_logs

    def _log_density(self, u: Array) -> Array:
        def sum_of_powers(shapes: Array) -> Array:
            return np.exp(np.multiply.outer(shapes, self._logs)) @ self._rows.repeats

        sums = in_chunks(sum_of_powers, self._logs.size, np.exp(u).ravel())
        return np.asarray(self._log_numerator(u) - self.failures * np.log(sums).reshape(u.shape))

    @cached_property
    def _peak(self) -> Peak:
        return highest_peak(self._log_density, np.log(np.array([self._tail_power / self._tail_rate])))

    def _log_shape_to(self, depth: float) -> Unknown:
        return Unknown(self._log_density, self._peak, depth + 10)

    @cached_property
    def log_shape(self) -> Unknown:
        return self._log_shape_to(TABLE_DEPTH)

    @property
    def log_total(self) -> Real:
        """The log of the integral of prior times likelihood, less a constant that depends on the prior alone."""
        jacobian = (self.seen.observed * self.seen.repeats) @ np.log(self.seen.values)
        return self.log_shape.log_evidence + special.gammaln(self.failures) - jacobian

    def _log_sum(self, u: Real, log_shape: Unknown) -> Real:
        """log Σ (time / longest)^k, read back from the shape's interpolated density, whatever the number of times."""
        return (self._log_numerator(u) - log_shape.table.log_density(u) - log_shape.log_evidence) / self.failures

    @cached_property
    def shape(self) -> Distribution:
        table, rate = self.log_shape.table, self._tail_power - 1
        shapes, edge = np.exp(table.points), table.edges[0]
        # Toward a shape of 0, the mean of 1 / k gathers at this rate in u, which may be slow.
        reciprocal = table.weights @ (1 / shapes) + np.exp(table.log_density(edge) - edge) / rate
        return Integrated(table, LOG, *table.moments(shapes), reciprocal if rate > 0 else INFINITY)

    def time(self, log_factor: Callable[[Array], Real]) -> Distribution:
        """The life times a factor, whose log is a function of 1 / k. Small shapes leave it with no moments."""
        require_followable(self._tail_power)

        def given(u: Array) -> LogGamma:
            power = np.exp(-u)
            return LogGamma(self.failures, power * self._log_sum(u, self.log_shape) + log_factor(power), -power)

        return LogPowerTailed(self.log_shape.integrate_out(given).shifted(np.log(self._longest)))

    @cached_property
    def life(self) -> Distribution:
        return self.time(lambda _: ZERO)

    def next_lifetime(self) -> Distribution:
        def given(u: Array) -> Affine:
            power = np.exp(-u)
            return Affine(LogitBeta(ONE, self.failures), power * self._log_sum(u, self.log_shape), power)

        return LogPowerTailed(self.log_shape.integrate_out(given).shifted(np.log(self._longest)))

    def share_above(self, time: Real) -> Distribution:
        log_time = self._log_relative(time)

        def minus_log_hazard(depth: float) -> Interpolated:
            unknown = self.log_shape if depth == TABLE_DEPTH else self._log_shape_to(depth)
            return unknown.integrate_out(
                lambda u: LogGamma(self.failures, self._log_sum(u, unknown) - np.exp(u) * log_time, -ONE), depth
            )

        return IntegratedShare(minus_log_hazard, LogitOfSurvival, has_reciprocal_mean=bool(log_time <= 0))

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Joint draws of the log of the life, and of the shape."""
        u = self.log_shape.table.draw(rng, n)
        log_gammas = LogGamma(self.failures, ZERO, ONE).draw(rng, n)
        return np.log(self._longest) + (self._log_sum(u, self.log_shape) - log_gammas) * np.exp(-u), np.exp(u)


@dataclass
class WeibullLifetimes(Likelihood[WeibullBelief]):
    """With an unknown shape, no statistic shorter than the lifetimes themselves is sufficient."""

    tally: LifetimeTally

    def update(self, prior: WeibullBelief) -> WeibullBelief:
        return replace(prior, seen=prior.seen.merged(self.tally) if prior.seen.values.size else self.tally)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.tally.merged(other.tally))

    def scaled(self, weight: Real) -> Self:
        return type(self)(self.tally._replace(repeats=self.tally.repeats * weight))

    def log_evidence(self, prior: WeibullBelief) -> Real:
        return self.update(prior).log_total - prior.log_total

    @property
    def size(self) -> Real:
        return self.tally.failures

    @property
    def has_data(self) -> bool:
        return self.tally.values.size > 0

    def prior_size(self, prior: WeibullBelief) -> Real:
        return prior.failures

    def prior_checks(self, prior: WeibullBelief, posterior: WeibullBelief) -> Iterator[PriorCheck]:
        """Log lifetimes have a location and a scale, so `reference` gives exact sampling distributions."""
        alone = WeibullBelief(Gamma(ZERO, ZERO), LifetimeTally(), self.tally)
        # Every shape surprises a nearly improper prior.
        if not (alone.proper and prior.shape_prior.shape + prior.seen.failures > NEARLY_IMPROPER):
            return
        with suppress(NumericalError):  # A prior that is too vague to tabulate conflicts with nothing.
            if prior.proper or prior.shape_prior.proper:
                yield check_against_reference(
                    prior.shape if prior.proper else prior.shape_prior, alone.shape, posterior.shape
                )
            if prior.proper:
                yield check_against_reference(prior.life, alone.life, posterior.life)
