import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from typing import Generic, TypeVar

import numpy as np

from conjugate_api.distributions.base import Belief, Conjugate, Distribution, Params
from conjugate_api.distributions.continuous.gamma import GammaPower
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.discrete.counts import count_quantile
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.distributions.mixtures.column_quantile import column_quantile
from conjugate_api.distributions.mixtures.density_grid import DensityGrid, MixtureValues
from conjugate_api.distributions.mixtures.modes import SlopeChanges, highest_count
from conjugate_api.numerics.elementwise import ONE, Array, Mask, Real, Tails, clip, every, where
from conjugate_api.numerics.integration.quadrature import Breakpoints
from conjugate_api.numerics.integration.warps import sinh_warps
from conjugate_api.numerics.roots import invert_tails, quantile_bounds
from conjugate_api.numerics.time_limit import check_time

SMALLEST_WEIGHT = 1e-300  # below this a double is about to lose digits

D = TypeVar("D", bound=Distribution, covariant=True)
C = TypeVar("C", bound=Conjugate, covariant=True)
T = TypeVar("T", bound=Distribution)


class Mixture(Distribution, Generic[D]):
    """p(x) = Σ weight_i · p_i(x), for components of one kind."""

    def __init__(self, weights: Sequence[Real], components: Sequence[D]) -> None:
        self.weights, self.components = weights, components
        # A component with no weight stays in `params`, but its infinite moments and its poles count for nothing.
        self.parts = [(w, c) for w, c in zip(weights, components, strict=True) if type(w) is np.ndarray or w > 0]
        self._log_parts = [(np.log(weight), component) for weight, component in self.parts]
        self.discrete, self.link = components[0].discrete, components[0].link
        starts = [component.support[0] for _, component in self.parts] or [components[0].support[0]]
        self.support = (
            (reduce(np.minimum, starts) if np.ndarray in map(type, starts) else min(starts)),
            components[0].support[1],
        )

    def map(self, change: Callable[[D], Distribution]) -> "Mixture[Distribution]":
        return Mixture(self.weights, [change(component) for component in self.components])

    @property
    def proper(self) -> Mask:
        return reduce(operator.and_, [component.proper for component in self.components])

    def tails(self, x: Real) -> Tails:
        below: Real = 0.0
        above: Real = 0.0
        for weight, component in self.parts:
            check_time()
            lower, upper = component.tails(x)
            below, above = below + weight * lower, above + weight * upper
        total = below + above  # 1, but for rounding
        return below / total, above / total

    def inverse(self, below: Real, above: Real) -> Real:
        if self.discrete:
            return count_quantile(self, below, above)
        linked, link = self.linked, self.link
        if type(self.mean + self.sd) is np.ndarray:  # a column of mixtures
            quick = column_quantile(linked, linked.parts, linked.evaluate, (below, above))
            return link.inverse(linked._search(below, above) if quick is None else quick)
        grid = linked.grid
        if type(below) is np.ndarray or not grid.holds(below):
            return link.inverse(linked._search(below, above, grid.rough_quantile(below)))
        u, error = grid.quantile(below)
        if not link.is_sharp(u, error):
            # It lies among the parts' own quantiles, so parts with one median give exactly that.
            own = [part.inverse(below, above) for _, part in linked.parts]
            start, (low, high) = clip(u, min(own), max(own)), grid.points[[0, -1]]
            return link.inverse(invert_tails(linked.tails, linked.log_density, (below, above), start, low, high))
        return link.inverse(u)

    def _search(self, below: Real, above: Real, start: Real | None = None) -> Real:
        """A linked mixture's quantile, with no bracket known: for many at once, and for far or heavy tails."""
        if not every(self.sd < np.inf):
            (integrand,) = sinh_warps([self])
            return integrand.to_base(
                invert_tails(integrand.tails, integrand.log_density, (below, above), 0.0 * below, -1500.0, 1500.0)
            )[0]
        low, high = quantile_bounds(self.mean, self.sd, below, above)
        if start is None:
            start = Normal(self.mean, self.sd).inverse(below, above)
        return invert_tails(
            self.tails, self.log_density, (below, above), start, clip(low, self.support[0], np.inf), high
        )

    @cached_property
    def grid(self) -> DensityGrid:
        """For a linked mixture."""
        return DensityGrid(self.evaluate, self.breakpoints, self.jumps)

    def log_density(self, x: Real) -> Real:
        return reduce(np.logaddexp, self._log_terms(x))

    def _log_terms(self, x: Real) -> Iterator[Real]:
        for log_weight, part in self._log_parts:
            check_time()
            yield log_weight + part.log_density(x)

    def evaluate(self, x: Real) -> MixtureValues:
        terms = list(self._log_terms(x))
        log_density = reduce(np.logaddexp, terms)
        parts = [(np.exp(term - log_density), part.score(x)) for term, (_, part) in zip(terms, self.parts, strict=True)]
        return MixtureValues(log_density, sum(share * score for share, score in parts), parts)

    def score(self, x: Real) -> Real:
        return self.evaluate(x).score

    @cached_property
    def breakpoints(self) -> Breakpoints:
        return [points for _, component in self.parts for points in component.breakpoints]

    @property
    def jumps(self) -> list[Real]:
        return [jump for _, component in self.parts for jump in component.jumps]

    def shifted(self, by: Real) -> "Mixture[Distribution]":
        return self.map(lambda component: component.shifted(by))

    def _average(self, figure: Callable[[D], Real]) -> Real:
        return sum([where(weight > 0, weight * figure(component), 0.0) for weight, component in self.parts])

    @cached_property
    def mean(self) -> Real:
        return self._average(lambda component: component.mean)

    @property
    def reciprocal_mean(self) -> Real:
        return self._average(lambda component: component.reciprocal_mean)

    @cached_property
    def sd(self) -> Real:
        # `hypot` keeps an sd whose square would overflow or underflow.
        terms = (where(w > 0, w**0.5 * np.hypot(c.sd, c.mean - self.mean), 0.0) for w, c in self.parts)
        return reduce(np.hypot, terms)

    @cached_property
    def mode(self) -> Real:
        components = [component for _, component in self.parts]
        if len(modes := {component.mode for component in components}) == 1:
            return modes.pop()
        return (
            highest_count(self, components) if self.discrete else SlopeChanges(self, self.linked.grid).highest_point()
        )

    def turning_points(self) -> list[float] | None:
        whole = SlopeChanges(self, self.linked.grid) if len(self.parts) > 1 else self.parts[0][1]
        return whole.turning_points()

    @property
    def without_flat_parts(self) -> Distribution:
        uneven = [(weight, part) for weight, part in self.parts if not part.flat]
        return Mixture(*zip(*uneven, strict=True)) if 0 < len(uneven) < len(self.parts) else self

    @property
    def linked(self) -> "Mixture[Distribution]":
        return self if self.link is IDENTITY else self._linked  # caching `self` would leave a cycle to be collected

    @cached_property
    def _linked(self) -> "Mixture[Distribution]":
        return self.map(lambda component: component.linked)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        if type(self.mean) is np.ndarray:  # a column of n mixtures: one draw from each
            drawn, left = np.zeros(n), rng.random(n)
            for weight, component in self.parts:
                drawn, left = np.where((left >= 0) & (weight > 0), component.draw(rng, n), drawn), left - weight
            return drawn
        counts = rng.multinomial(n, [float(weight) for weight, _ in self.parts])
        return rng.permutation(
            np.concatenate([c.draw(rng, count) for (_, c), count in zip(self.parts, counts, strict=True)])
        )


class MixtureBelief(Mixture[C], Conjugate):
    """A mixture of conjugate beliefs, which is conjugate too."""

    name = "mixture"

    def __init__(self, weights: Sequence[Real], components: Sequence[C], log_weights: Sequence[Real] = ()) -> None:
        """The logs outlast a weight that underflows, which later data may bring back."""
        super().__init__(weights, components)
        self.log_weights = log_weights or [np.log(weight) for weight in weights]

    @property
    def params(self) -> Params:
        parts = zip(self.weights, self.log_weights, self.components, strict=True)
        return {"mixture": [{**_weight_params(weight, log), "prior": part.params} for weight, log, part in parts]}

    @property
    def label(self) -> str:
        if len(self.parts) > 3:
            return f"mixture of {len(self.parts)} {self.components[0].name} distributions"
        return " + ".join(f"{weight:.3g} {component.label}" for weight, component in self.parts)

    @property
    def in_range(self) -> Mask:
        return reduce(lambda so_far, component: so_far & component.in_range, self.components, sum(self.weights) > 0)


def _weight_params(weight: Real, log_weight: Real) -> Params:
    kept = (weight >= SMALLEST_WEIGHT) | (log_weight == -np.inf)
    return {"weight": weight} if every(kept) else {"weight": weight, "log_weight": where(kept, np.nan, log_weight)}


def component_count(belief: Belief | Distribution) -> int:
    return len(belief.components) if isinstance(belief, Mixture) else 1


def per_component(belief: Distribution, kind: type[T], change: Callable[[T], Distribution]) -> Distribution:
    """Apply a change to a plain belief of this kind, or to each component of a mixture of them."""
    if isinstance(belief, Mixture):
        return belief.map(change)
    assert isinstance(belief, kind)
    return change(belief)


def raised(belief: Distribution, power: Real, factor: Real = ONE) -> Distribution:
    """The distribution of factor · X^power, where X is a power of a gamma, or a mixture of them."""
    return per_component(belief, GammaPower, lambda part: part.raised(power, factor))
