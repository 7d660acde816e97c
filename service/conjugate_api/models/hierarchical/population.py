"""A belief about a population of units, and the likelihood that updates it. The data are their own statistic."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, Self, cast

import numpy as np
from scipy import special
from typing_extensions import TypeVar

from conjugate_api.distributions.base import Belief, Conjugate, Distribution, Params, Tree, brief
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.distributions.mixtures.array_mixture import parameters
from conjugate_api.distributions.mixtures.mixture import MixtureBelief, mixed
from conjugate_api.errors import NumericalError, require
from conjugate_api.likelihoods.base import Caution, Likelihood
from conjugate_api.likelihoods.conflict import PriorCheck, check_against_reference
from conjugate_api.models.hierarchical.posterior import ConjugatePosterior, PopulationPosterior, Populations
from conjugate_api.models.hierarchical.units import Tally, Units
from conjugate_api.numerics.elementwise import Array, Mask, Real

T = TypeVar("T", bound=Tally, default=Units, covariant=True)
D = TypeVar("D", bound=Distribution)
P = TypeVar("P", bound=PopulationPosterior)


@dataclass(frozen=True)
class Population(Belief, Generic[T]):
    """A prior for the mean and for the spread, times the likelihood of the units seen.

    A part of the prior is proper, or else None, which means that it is as in the reference prior.
    """

    units: T
    mean_prior: Conjugate | None = None
    half_normal: float | None = None

    name = "hierarchical"

    @property
    def params(self) -> Params:
        params: dict[str, Tree] = {}
        if self.mean_prior:
            params[self.units.mean_field] = self.mean_prior.params
        if self.half_normal:
            params["spread"] = {"half_normal": self.half_normal}
        return (params or {"name": "reference"}) | ({"seen": self.units.params} if self.units.count else {})

    @property
    def label(self) -> str:
        parts = [f"{self.units.mean_field.replace('_', ' ')} {self.mean_prior.label}"] if self.mean_prior else []
        parts += [f"spread half-normal({brief(self.half_normal)})"] if self.half_normal else []
        return ", ".join(parts or ["reference"]) + f" with {brief(self.units.count)} units" * bool(self.units.count)

    @property
    def proper(self) -> bool:
        return self.units.make_proper(mean_is_stated=bool(self.mean_prior), spread_is_stated=bool(self.half_normal))

    @property
    def in_range(self) -> bool:
        return self.proper

    @cached_property
    def components(self) -> list[tuple[Real, PopulationPosterior]]:
        """Each component of the mean's prior has a posterior of its own. They come with their prior weights."""
        prior = self.mean_prior
        parts: Sequence[tuple[Real, Conjugate | None]] = (
            prior.parts if isinstance(prior, MixtureBelief) else [(1.0, prior)]
        )
        return [(weight, self.units.posterior(part, self.half_normal)) for weight, part in parts]

    @cached_property
    def _log_totals(self) -> Array:
        return np.array([np.log(weight) + part.log_evidence for weight, part in self.components])

    @property
    def log_total(self) -> Real:
        return float(np.logaddexp.reduce(self._log_totals))

    @property
    def posteriors(self: "Population[Tally[P]]") -> list[tuple[Real, P]]:
        """The same posteriors, with the weights that they have after the data."""
        components = cast(list[tuple[Real, P]], self.components)
        if len(components) == 1:
            return [(1.0, components[0][1])]
        weights = np.exp(self._log_totals - self.log_total)
        return [(weight, part) for weight, (_, part) in zip(weights, components, strict=True) if weight > 1e-16]

    def mixed(self: "Population[Tally[P]]", distribution: Callable[[P], D]) -> D:
        return cast(D, mixed([(weight, distribution(part)) for weight, part in self.posteriors]))

    def joined(self: "Population[Units]", rule: Callable[[ConjugatePosterior], Populations]) -> Populations:
        """One rule for the whole belief, from a rule for each of its posteriors."""
        rules = [(weight, rule(part)) for weight, part in self.posteriors]
        if len(rules) == 1:
            return rules[0][1]
        params = [np.broadcast_arrays(each.shares, *parameters(each.members)) for _, each in rules]
        shares, *members = np.concatenate(params, axis=2)
        weights = np.concatenate([weight * each.weights for weight, each in rules])
        return Populations(weights, self.units.conjugate(*members), shares)

    def draw(self, rng: np.random.Generator, n: int) -> dict[str, Array]:
        counts, order = rng.multinomial(n, [float(weight) for weight, _ in self.posteriors]), rng.permutation(n)
        parts = [part.draw(rng, count) for (_, part), count in zip(self.posteriors, counts, strict=True) if count]
        return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


@dataclass
class Hierarchical(Likelihood[Population[Tally]]):
    units: Tally
    has_rows: bool = False  # Rows may have been sent even if the tally is empty, since some units say nothing.

    def update(self, prior: Population[Tally]) -> Population[Tally]:
        units = prior.units + self.units
        require(
            units.weights.size <= units.most, f"and the prior hold over {units.most:,} different units between them"
        )
        return replace(prior, units=units)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.units + other.units, self.has_rows or other.has_rows)

    def scaled(self, weight: Real) -> Self:
        return replace(self, units=self.units.scaled(weight))

    def log_evidence(self, prior: Population[Tally]) -> Real:
        return self.update(prior).log_total - prior.log_total

    @property
    def size(self) -> Real:
        return np.float64(self.units.count)

    def cautions(self, posterior: Population[Tally]) -> Iterable[tuple[Caution, Mask]]:
        has_units = self.has_rows or posterior.units.count
        return posterior.units.cautions(posterior.mean_prior) if has_units else ()

    def prior_checks(self, prior: Population[Tally], posterior: Population[Tally]) -> Iterator[PriorCheck]:
        """Each stated part is held against all units seen, so a chain warns as one update does."""
        if not (self.has_data and posterior.proper):
            return
        with suppress(NumericalError):  # Units that are too few to tabulate by themselves refute nothing.
            yield from _spread_check(posterior)
        with suppress(NumericalError):
            yield from _mean_check(posterior)


def _mean_check(belief: Population[Tally]) -> Iterator[PriorCheck]:
    """The prior of the mean is held against the posterior that the units give without it."""
    prior, alone = belief.mean_prior, replace(belief, mean_prior=None)
    if prior and alone.proper:
        without, with_it = (each.mixed(lambda posterior: posterior.mean) for each in (alone, belief))
        check = check_against_reference(prior, without, with_it, belief.units.pooled_surprise(prior))
        # Flat and vague priors differ from the reference prior by up to one power of a rate or of the odds. That moves
        # the linked mean by its variance, which is as many sds as its sd is long, and is no conflict.
        lower, upper = with_it.linked.interval(0.68)
        allowance = 0.0 if prior.link is IDENTITY else (upper - lower) / 2
        yield check._replace(shift=check.shift - allowance)


def _spread_check(belief: Population[Tally]) -> Iterator[PriorCheck]:
    """The surprise is twice the prior's probability of a greater spread, averaged over the posterior.

    A few units say too little about the spread for a test against the reference posterior, as the mean has.
    """
    alone = replace(belief, half_normal=None)
    if belief.half_normal and alone.proper:
        surprise: Real = 0.0
        for weight, part in belief.posteriors:
            table = part.spread.table
            spreads = part.spread.link.inverse(table.points)
            tail = special.erfc(spreads / belief.half_normal / np.sqrt(2))
            surprise += 2 * weight * table.moments(tail)[0]
        place, width = max(belief.posteriors, key=lambda pair: float(pair[0]))[1].spread_peak
        # The shift is measured between peaks, since the reference posterior's median would cost as much as the update.
        shift = min(abs(part.spread_peak.place - place) for _, part in alone.components) / width
        yield PriorCheck(shift, lambda _: min(surprise, 1.0))
