"""A belief about a Weibull population's life and shape."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Belief, Distribution, Params, Tree
from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.distributions.continuous.gamma import Gamma, LogGamma
from conjugate_api.distributions.continuous.integrated_share import IntegratedShare
from conjugate_api.distributions.continuous.interpolated import DEPTH, Interpolated, require_followable
from conjugate_api.distributions.continuous.share import LogitOfSurvival
from conjugate_api.distributions.continuous.transformed import Affine, LogPowerTailed
from conjugate_api.distributions.links import LOG
from conjugate_api.distributions.mixtures.integrated import Integrated, integrate_out
from conjugate_api.errors import NumericalError
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import EPSILON, INFINITY, ONE, ZERO, Array, Real, absolute
from conjugate_api.numerics.peaks import find_peaks


class LifetimeTally(NamedTuple):
    """Each distinct time, whether it ended in a failure, and how many units it stands for."""

    values: Array = np.empty(0)
    observed: Array = np.empty(0)
    repeats: Array = np.empty(0)

    @property
    def failures(self) -> Real:
        return self.observed @ self.repeats

    def merged(self, *others: "LifetimeTally") -> "LifetimeTally":
        """In order of time. A unit that was censored at 0 says nothing, and is left out."""
        values, observed, repeats = map(np.concatenate, zip(self, *others, strict=True))
        kept = (values > 0) & (repeats > 0)
        signed, row = np.unique(np.where(observed > 0, values, -values)[kept], return_inverse=True)
        order = abs(signed).argsort(kind="stable")
        totals = np.asarray(np.bincount(row, repeats[kept]), float)
        return LifetimeTally(abs(signed)[order], (signed[order] > 0) * 1.0, totals[order])


@dataclass(frozen=True, eq=False)
class WeibullBelief(Belief):
    """A prior and the lifetimes seen since. Given the shape k, life^-k is gamma with the rate Σ time^k.

    A guess at the life counts as that many failures at the guess. With u = log k, the shape's density is
    p(u) ∝ prior(u) · k^d · Π failure time^k / (Σ time^k)^a, for d failures seen and a with the guess's.
    With no guess the life is flat on the log scale, which takes one from d.
    """

    name = "weibull"

    shape_prior: Gamma
    guess: LifetimeTally  # of one row, or none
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
        """Of k, in the likelihood."""
        return self.seen.failures - (not self.guess.values.size)

    @property
    def _tail_power(self) -> Real:
        """A shape below a small k has a probability ∝ k to this power. It sets the tails of a log time too."""
        return self.shape_prior.shape + self._power

    @property
    def _tail_rate(self) -> Real:
        """The density of large shapes falls exponentially, at this rate."""
        return self.shape_prior.rate - self._failure_logs

    @cached_property
    def proper(self) -> bool:
        return bool(self.failures > 0 and self._tail_power > 0 and self._tail_rate > 0)

    @property
    def in_range(self) -> bool:
        return self.proper

    def _log_numerator(self, u: Real) -> Real:
        prior = self.shape_prior
        log_prior = prior.linked.log_density(u) if prior.proper else prior.shape * u
        return log_prior + self._power * u + np.exp(u) * self._failure_logs

    def _log_density(self, u: Array) -> Array:
        def sum_of_powers(shapes: Array) -> Array:
            return np.exp(np.multiply.outer(shapes, self._logs)) @ self._rows.repeats

        sums = in_chunks(sum_of_powers, self._logs.size, np.exp(u).ravel())
        return np.asarray(self._log_numerator(u) - self.failures * np.log(sums).reshape(u.shape))

    @cached_property
    def _peak(self) -> tuple[Real, Real]:
        start, step = np.log(self._tail_power / self._tail_rate), (self._tail_power + 1) ** -0.5
        (place,), (width,), _ = find_peaks(lambda _, u: self._log_density(u), start, step)
        return place, width

    def _log_shape_to(self, depth: float) -> Interpolated:
        place, width = self._peak
        noise = EPSILON * (self.failures * (1 + absolute(place) + abs(np.log(self._rows.repeats.sum()))))
        if noise > 1e-5:  # which takes billions of failures
            raise NumericalError("the shape's density is lost in rounding")
        return Interpolated(self._log_density, place, width, depth + 10, noise)

    @cached_property
    def log_shape(self) -> Interpolated:
        return self._log_shape_to(DEPTH)

    @property
    def log_total(self) -> Real:
        """The log of the integral of prior times likelihood, less a constant that depends on the prior alone."""
        jacobian = (self.seen.observed * self.seen.repeats) @ np.log(self.seen.values)
        return self.log_shape.log_total + special.gammaln(self.failures) - jacobian

    def _log_sum(self, u: Real, log_shape: Interpolated) -> Real:
        """log Σ (time / longest)^k, read back from the shape's interpolated density, whatever the number of times."""
        return (self._log_numerator(u) - log_shape.log_density(u) - log_shape.log_total) / self.failures

    @cached_property
    def shape(self) -> Distribution:
        table, rate = self.log_shape, self._tail_power - 1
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

        return LogPowerTailed(integrate_out(self.log_shape, given).shifted(np.log(self._longest)))

    @cached_property
    def life(self) -> Distribution:
        return self.time(lambda _: ZERO)

    def next_lifetime(self) -> Distribution:
        def given(u: Array) -> Affine:
            power = np.exp(-u)
            return Affine(LogitBeta(ONE, self.failures), power * self._log_sum(u, self.log_shape), power)

        return LogPowerTailed(integrate_out(self.log_shape, given).shifted(np.log(self._longest)))

    def share_above(self, time: Real) -> Distribution:
        log_time = self._log_relative(time)

        def minus_log_hazard(depth: float) -> Interpolated:
            table = self.log_shape if depth == DEPTH else self._log_shape_to(depth)
            return integrate_out(
                table, lambda u: LogGamma(self.failures, self._log_sum(u, table) - np.exp(u) * log_time, -ONE), depth
            )

        return IntegratedShare(minus_log_hazard, LogitOfSurvival, has_reciprocal_mean=bool(log_time <= 0))

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Log lives and shapes."""
        u = self.log_shape.draw(rng, n)
        log_gammas = LogGamma(self.failures, ZERO, ONE).draw(rng, n)
        return np.log(self._longest) + (self._log_sum(u, self.log_shape) - log_gammas) * np.exp(-u), np.exp(u)
