"""A belief about a population of units, and the likelihood that updates it. The data are their own statistic."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from conjugate_api import limits
from conjugate_api.distributions.base import Belief, Conjugate, Distribution, Params, Tree, brief
from conjugate_api.distributions.mixtures.mixture import Mixture, MixtureBelief
from conjugate_api.distributions.mixtures.node_mixture import log_sum
from conjugate_api.errors import NumericalError, require
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.conflict import PriorCheck, check_against_reference
from conjugate_api.likelihoods.hierarchical.count_posterior import CountPosterior
from conjugate_api.likelihoods.hierarchical.counts import CountUnits
from conjugate_api.likelihoods.hierarchical.normal import NormalPosterior
from conjugate_api.likelihoods.hierarchical.posterior import Posterior
from conjugate_api.likelihoods.hierarchical.units import Units
from conjugate_api.numerics.elementwise import Array, Real


@dataclass(frozen=True)
class Population(Belief):
    """A prior for the mean and for the spread, times the likelihood of the units seen. None is the reference prior."""

    units: Units
    mean_prior: Conjugate | None = None
    half_normal: float | None = None

    name = "hierarchical"

    @property
    def _mean_is_proper(self) -> bool:
        return bool((self.mean_prior or self.units.reference_mean).proper)

    @property
    def params(self) -> Params:
        params: dict[str, Tree] = {}
        if self.mean_prior and self.mean_prior.proper:
            params["mean"] = self.mean_prior.params
        if self.half_normal:
            params["spread"] = {"half_normal": self.half_normal}
        return (params or {"name": "reference"}) | ({"seen": self.units.params} if self.units.count else {})

    @property
    def label(self) -> str:
        parts = [f"mean {self.mean_prior.label}"] if self.mean_prior and self.mean_prior.proper else []
        parts += [f"spread half-normal({brief(self.half_normal)})"] if self.half_normal else []
        return ", ".join(parts or ["reference"]) + f" with {brief(self.units.count)} units" * bool(self.units.count)

    @property
    def proper(self) -> bool:
        has_spread = bool(self.half_normal) or self.units.spread_moments(self._mean_is_proper) > 0
        return has_spread and (self._mean_is_proper or self.units.makes_mean_proper)

    @property
    def in_range(self) -> bool:
        return self.proper

    @cached_property
    def components(self) -> list[tuple[Real, Posterior[Any]]]:
        """Each component of the mean's prior has a posterior of its own. They come with their prior weights."""
        prior = self.mean_prior or self.units.reference_mean
        kind: Callable[..., Posterior[Any]] = CountPosterior if isinstance(self.units, CountUnits) else NormalPosterior
        parts = prior.parts if isinstance(prior, MixtureBelief) else [(1.0, prior)]
        return [(weight, kind(self.units, part, self.half_normal)) for weight, part in parts]

    @cached_property
    def _log_totals(self) -> Array:
        return np.array([np.log(weight) + part.linked_spread.log_total for weight, part in self.components])

    @property
    def log_total(self) -> Real:
        return log_sum(self._log_totals)

    @property
    def posteriors(self) -> list[tuple[Real, Posterior[Any]]]:
        """With their weights after the data."""
        if len(self.components) == 1:
            return [(1.0, self.components[0][1])]
        weights = np.exp(self._log_totals - self.log_total)
        return [(weight, part) for weight, (_, part) in zip(weights, self.components, strict=True) if weight > 1e-16]

    def mixed(self, distribution: Callable[[Posterior[Any]], Distribution]) -> Distribution:
        weights, parts = zip(*((weight, distribution(part)) for weight, part in self.posteriors), strict=True)
        return parts[0] if len(parts) == 1 else Mixture(weights, parts)

    def draw(self, rng: np.random.Generator, n: int) -> dict[str, Array]:
        counts, order = rng.multinomial(n, [float(weight) for weight, _ in self.posteriors]), rng.permutation(n)
        parts = [part.draw(rng, count) for (_, part), count in zip(self.posteriors, counts, strict=True) if count]
        return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


@dataclass
class Hierarchical(Likelihood[Population]):
    units: Units

    def update(self, prior: Population) -> Population:
        units = prior.units + self.units
        require(
            units.values.size <= limits.ROWS, f"and the prior hold over {limits.ROWS:,} different units between them"
        )
        return replace(prior, units=units)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.units + other.units)

    def scaled(self, weight: Real) -> Self:
        return type(self)(self.units.scaled(weight))

    def log_evidence(self, prior: Population) -> Real:
        return self.update(prior).log_total - prior.log_total

    @property
    def size(self) -> Real:
        return np.float64(self.units.count)

    def prior_checks(self, prior: Population, posterior: Population) -> Iterator[PriorCheck]:
        """Each stated part is held against all units seen, so a chain warns as one update does."""
        if not (self.has_data and posterior.proper):
            return
        with suppress(NumericalError):  # units that are too few to tabulate alone refute nothing
            yield from _spread_check(posterior)
        with suppress(NumericalError):
            yield from _mean_check(posterior)


def _mean_check(belief: Population) -> Iterator[PriorCheck]:
    prior, alone = belief.mean_prior, replace(belief, mean_prior=None)
    if prior and prior.proper and alone.proper:
        without, with_it = (each.mixed(lambda posterior: posterior.mean) for each in (alone, belief))
        yield check_against_reference(prior, without, with_it, belief.units.pooled_surprise(prior))


def _spread_check(belief: Population) -> Iterator[PriorCheck]:
    """The prior's upper tail, averaged over the posterior. A few units say too little for a test against `alone`."""
    alone = replace(belief, half_normal=None)
    if belief.half_normal and alone.proper:
        surprise: Real = 0.0
        for weight, part in belief.posteriors:
            spreads = belief.units.spread_link.inverse(part.linked_spread.points)
            tail = special.erfc(spreads / belief.half_normal / np.sqrt(2))
            surprise += 2 * weight * part.linked_spread.moments(tail)[0]
        place, width = max(belief.posteriors, key=lambda pair: float(pair[0]))[1].spread_peak
        # The peak is cheap, where `alone`'s median would cost as much as the update.
        shift = min(abs(part.spread_peak[0] - place) for _, part in alone.components) / width
        yield PriorCheck(shift, lambda _: min(surprise, 1.0))
