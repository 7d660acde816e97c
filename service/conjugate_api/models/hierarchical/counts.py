"""What the two models of counts share. Given the spread, their mean has no closed form, so they have two unknowns.

The location u is the linked mean. In the reference prior, τ is about the sd of a unit's linked parameter, and is
exponential with a mean of 1.5. That light tail is what keeps rare and patchy data from implying an enormous mean.
"""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Generic, TypeVar, cast

import numpy as np

from conjugate_api.distributions.base import Conjugate, Continuous
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.links import Link
from conjugate_api.distributions.mixtures.array_mixture import TwoParameter
from conjugate_api.distributions.univariate import Linked
from conjugate_api.integrated.one_parameter import Peak
from conjugate_api.integrated.slices import Model
from conjugate_api.integrated.two_parameters import JointPosterior
from conjugate_api.likelihoods.base import Caution
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.models.hierarchical.posterior import ConjugatePosterior, Populations, few_spreads
from conjugate_api.models.hierarchical.units import Units
from conjugate_api.numerics.elementwise import INFINITY, Array, Mask, Real, branch
from conjugate_api.numerics.integration.gauss_rules import heaviest, thinned
from conjugate_api.numerics.multisets import LARGEST_LOG_SHAPE

MEAN_TAU = 1.5
# Sums of log-gammas cancel terms as large as the lesser of the total count and the total of the shapes. Past this size
# they would be rounded by 1e-8, so the units are then taken one by one, unless there are too many.
_HUGE, _MOST_ONE_BY_ONE = 2e7, 1_000
_NEARLY_IMPROPER_MEAN = Caution(
    "prior-decides",
    "the prior for the mean is nearly improper, and the data have not made up for it",
    "The estimate and the interval come from that prior's tiny shape, not from the data. Leave `mean` out of the "
    "prior, or send the prior named `reference`, which needs no event.",
)


def log_tau_prior(log_tau: Real) -> Real:
    """The reference prior's log density for log τ."""
    return cast(Real, log_tau - np.exp(log_tau) / MEAN_TAU - np.log(MEAN_TAU))


class CountUnits(Units):
    def log_likelihood(self, u: Array, log_shape: Real) -> Real:
        """The log probability of all the counts, with each unit's own parameter integrated out."""
        if not self.count:
            return 0 * u
        log_shape = np.fmin(log_shape, LARGEST_LOG_SHAPE)
        if not self._may_cancel:
            return self._condensed_sum(u, log_shape)
        u, log_shape = np.broadcast_arrays(u, log_shape)
        return branch(self.count * np.exp(log_shape) > _HUGE, self._one_by_one, self._condensed_sum, u, log_shape)

    @cached_property
    def _may_cancel(self) -> bool:
        return self.total > _HUGE and self.values.size <= _MOST_ONE_BY_ONE

    @property
    def terms(self) -> int:
        """About how many terms the log likelihood sums at each point."""
        return self.values.size if self._may_cancel else 4

    @abstractmethod
    def _condensed_sum(self, u: Array, log_shape: Array) -> Real:
        """The log likelihood, at a cost that does not grow with the number of units."""

    @abstractmethod
    def _one_by_one(self, u: Array, log_shape: Array) -> Real:
        """The log likelihood, with no large terms that cancel."""

    @property
    @abstractmethod
    def total(self) -> float:
        """The largest total of counts that the likelihood holds."""

    @cached_property
    def pooled(self) -> ScalarLikelihood[TwoParameter]:
        """The likelihood of the mean if the units are alike."""
        return self.plain(self.weights @ self.values, self.weights @ self.sizes)

    @cached_property
    def average_size(self) -> float:
        return float(self.weights @ self.sizes / self.count) if self.count else 0.0

    def pooled_surprise(self, mean_prior: Conjugate) -> Real:
        """The surprise if the units are alike, which allows for the steps between small counts."""
        return self.pooled.surprise(cast(TwoParameter, mean_prior))

    def cautions(self, mean_prior: Conjugate | None) -> Iterator[tuple[Caution, Mask]]:
        if mean_prior:
            prior = cast(TwoParameter, mean_prior)
            yield _NEARLY_IMPROPER_MEAN, self.pooled.prior_decides(prior, self.pooled.update(prior))


U = TypeVar("U", bound=CountUnits)


class CountModel(Model, Generic[U]):
    """A joint density whose scale v is log τ, unless a subclass says otherwise."""

    def __init__(self, units: U, mean_prior: Conjugate | None, half_normal: float | None) -> None:
        self.units, self.mean_prior, self.half_normal, self.terms = units, mean_prior, half_normal, units.terms
        pooled = units.pooled.update_one(cast(TwoParameter, mean_prior or units.pooled.named_prior("jeffreys")))
        self.pooled_place, self.pooled_sd = (
            float(pooled.link.forward(pooled.mean)),
            min(float(pooled.linked.rough_sd), 1.0),
        )
        if not abs(self.pooled_place) < np.inf:  # The mean has rounded to an end of its range.
            self.pooled_place = float(pooled.linked.rough_mean)
        self.small_spread = self.spread_per_tau * min(0.6 * self.pooled_sd, 0.25)

    @property
    def spread_per_tau(self) -> float:
        """e^v over τ, near the pooled mean."""
        return 1.0

    @abstractmethod
    def population(self, u: Real, v: Real) -> TwoParameter: ...

    @abstractmethod
    def location_for(self, x: Array, v: Real) -> Real:
        """Roughly, the u near which a new unit's linked density at x changes fastest with u."""

    @abstractmethod
    def linked_population(self, u: Real, v: Real) -> Linked:
        """The same on the linked scale, where it holds even if the mean underflows."""

    def linked_spread(self, u: Array, v: Array) -> Real:
        """The linked value of the quantity `spread`."""
        return v

    def spread_table(self, posterior: JointPosterior) -> Interpolated:
        """The marginal of `linked_spread`."""
        return posterior.scale.table

    @property
    @abstractmethod
    def mean_moments(self) -> tuple[bool, bool]:
        """Whether the mean has its moments, and whether its reciprocal has a mean."""

    @cached_property
    def scan(self) -> Array:
        """One huge unit beside small ones can make two peaks, so the scan runs from no spread to a very wide one."""
        limit = 10 * (self.half_normal or np.inf)
        ends = np.fmin(self.spread_per_tau * np.array([self.pooled_sd / 3, 8]), [limit / 30, limit])
        first, last = np.log(ends)
        return np.arange(first, last + 0.5, 0.5)

    def guess(self, v: Array) -> tuple[Real, Real]:
        tau = np.fmin(np.exp(v) / self.spread_per_tau, 2)
        return self.pooled_place + 0 * v, np.hypot(self.pooled_sd, tau / (1 + self.units.count) ** 0.5)


class CountPosterior(ConjugatePosterior):
    def __init__(self, model: CountModel[U], spread_link: Link, mean_if_no_units: Conjugate | None) -> None:
        self.model, self.link, self.spread_link = model, model.units.conjugate.link, spread_link
        self.joint, self._mean_if_no_units = JointPosterior(model), mean_if_no_units

    @property
    def log_evidence(self) -> float:
        return self.joint.log_evidence

    @cached_property
    def mean(self) -> Continuous:
        if self._mean_if_no_units and not self.model.units.count:
            return self._mean_if_no_units
        table, (has_moments, has_reciprocal_mean) = self.joint.location, self.model.mean_moments
        values = self.link.inverse(table.points)
        moments = table.moments(values) if has_moments else (INFINITY, INFINITY)
        return Integrated(table, self.link, *moments, table.moments(1 / values)[0] if has_reciprocal_mean else INFINITY)

    @cached_property
    def spread(self) -> Integrated:
        table = self.model.spread_table(self.joint)
        return Integrated(table, self.spread_link, *table.moments(self.spread_link.inverse(table.points)))

    @cached_property
    def new_unit(self) -> Integrated:
        table = self.joint.predictive(self.model.linked_population, self.model.location_for)
        if not self.model.mean_moments[0]:
            return Integrated(table, self.link, INFINITY, INFINITY)
        return Integrated(table, self.link, *table.moments(self.link.inverse(table.points)))

    @property
    def spread_peak(self) -> Peak:
        (u, _), (v, width) = self.joint.location_peak, self.joint.scale_peak
        return Peak(float(self.model.linked_spread(np.array(u), np.array(v))), width)

    @property
    def best_fit(self) -> TwoParameter:
        return self.model.population(self.joint.location_peak.place, self.joint.scale_peak.place)

    def draw(self, rng: np.random.Generator, n: int) -> dict[str, Array]:
        u, v = self.joint.draw(rng, n)
        means, spreads = (
            np.asarray(self.link.inverse(u)),
            np.asarray(self.spread_link.inverse(self.model.linked_spread(u, v))),
        )
        return {"mean": means, "spread": spreads, "new_unit": self.model.population(u, v).draw(rng, n)}

    def populations(self, tolerance: float) -> Populations:
        """A unit's cdf is about as smooth in the mean as the population is wide, so a wide slice needs few nodes."""
        rule = self.joint.scale.rule(self.joint.scale.step())
        nodes, weights, found = self.joint.dense_nodes(rule, self.model.linked_population), np.exp(rule.log_weights), []
        for row in heaviest(weights, tolerance / 2):
            u, shares, v = nodes.point[nodes.row == row], np.exp(nodes.log_mass[nodes.row == row]), rule.nodes[row]
            narrowest = float(self.model.linked_population(np.clip(0, u[0], u[-1]), v).rough_sd)
            u, shares = thinned(u, shares, min(narrowest, 0.5), tolerance / weights[row]) or (u, shares)
            found.append([u, np.full(u.size, v), shares * weights[row]])
        u, v, masses = np.hstack(found)
        kept = heaviest(masses, tolerance / 2)
        members = self.model.population(u[None, kept, None], v[None, kept, None])
        return Populations(masses[kept] / masses[kept].sum(), members, np.ones((1, kept.size, 1)))

    def few_populations(self, spreads: int) -> Populations:
        """A unit's posterior mean is nearly linear in the population's, so a two-node Gauss rule serves for that."""
        v, weights = few_spreads(self.joint.scale, spreads)
        row, u, log_mass = self.joint.slices(v).sparse_nodes()
        masses, means = np.exp(log_mass), self.link.inverse(u)
        mean = np.bincount(row, masses * means)
        variance, third = (np.bincount(row, masses * (means - mean[row]) ** power) for power in (2, 3))
        half_skew = third / variance**1.5 / 2
        scores = half_skew + np.array([[-1], [1]]) * np.hypot(1, half_skew)
        members = self.model.population(self.link.forward((mean + scores * np.sqrt(variance))[..., None]), v[:, None])
        return Populations(weights, members, (1 / (1 + scores**2))[..., None])
