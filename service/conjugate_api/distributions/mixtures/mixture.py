"""A mixture of a few distributions, such as a prior of history plus a vague part, or the posterior that it gives."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import TypeVar, cast

import numpy as np

from conjugate_api.distributions.base import Belief, Conjugate, Continuous, Distribution, Params
from conjugate_api.distributions.continuous.gamma import GammaPower
from conjugate_api.distributions.discrete.counts import Counts
from conjugate_api.distributions.mixtures.count_mixture import CountMixture
from conjugate_api.distributions.mixtures.linked_mixture import LinkedMixture
from conjugate_api.distributions.mixtures.modes import SlopeChanges
from conjugate_api.distributions.mixtures.weighted_sum import WeightedSum
from conjugate_api.numerics.elementwise import ONE, Array, Mask, Real, every, where

SMALLEST_WEIGHT = 1e-300  # Below this, a double is about to lose digits.

D = TypeVar("D", bound=Continuous, covariant=True)
C = TypeVar("C", bound=Conjugate, covariant=True)
T = TypeVar("T", bound=Continuous)


class Mixture(WeightedSum[D], Continuous):
    """p(x) = Σ weight_i · p_i(x), for components of one kind."""

    def __init__(self, weights: Sequence[Real], components: Sequence[D]) -> None:
        self.weights, self.components = weights, components
        self.link = components[0].link
        # A component with no weight stays in `params`, but its infinite moments and its poles count for nothing.
        pairs = list(zip(weights, components, strict=True))
        super().__init__(
            [(weight, part) for weight, part in pairs if type(weight) is np.ndarray or weight > 0] or pairs
        )

    def map(self, change: Callable[[D], Continuous]) -> "Mixture[Continuous]":
        return Mixture(self.weights, [change(component) for component in self.components])

    @property
    def proper(self) -> Mask:
        return reduce(operator.and_, [component.proper for component in self.components])

    @cached_property
    def linked(self) -> LinkedMixture:
        return LinkedMixture([(weight, part.linked) for weight, part in self.parts])

    def inverse(self, below: Real, above: Real) -> Real:
        return self.link.inverse(self.linked.inverse_for(self.link, below, above))

    @cached_property
    def mean(self) -> Real:
        return self.average(lambda part: part.mean)

    @property
    def reciprocal_mean(self) -> Real:
        return self.average(lambda part: part.reciprocal_mean)

    @cached_property
    def sd(self) -> Real:
        return self.root_mean_square(lambda part: np.hypot(part.sd, part.mean - self.mean))

    @cached_property
    def mode(self) -> Real:
        modes = {component.mode for _, component in self.parts}
        return modes.pop() if len(modes) == 1 else SlopeChanges(self, self.linked.grid).highest_point()

    def turning_points(self) -> list[float] | None:
        whole = SlopeChanges(self, self.linked.grid) if len(self.parts) > 1 else self.parts[0][1]
        return whole.turning_points()

    @property
    def without_flat_parts(self) -> Continuous:
        uneven = [(weight, part) for weight, part in self.parts if not part.flat]
        return Mixture(*zip(*uneven, strict=True)) if 0 < len(uneven) < len(self.parts) else self

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        if type(self.mean) is np.ndarray:  # This is a column of n mixtures, and each gives one draw.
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
        """The log weights are kept too, since a weight that underflows to 0 may be restored by later data."""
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


def mixed(parts: Sequence[tuple[Real, Distribution]]) -> Distribution:
    """The mixture of these weighted distributions, which are all of counts or all continuous."""
    if len(parts) == 1:
        return parts[0][1]
    if parts[0][1].discrete:
        return CountMixture(cast(Sequence[tuple[Real, Counts]], parts))
    return Mixture(*zip(*parts, strict=True))


def component_count(belief: Belief | Distribution) -> int:
    return len(belief.components) if isinstance(belief, Mixture) else 1


def per_component(belief: Continuous, kind: type[T], change: Callable[[T], Continuous]) -> Continuous:
    """Apply a change to a plain belief of this kind, or to each component of a mixture of them."""
    if isinstance(belief, Mixture):
        return belief.map(change)
    assert isinstance(belief, kind)
    return change(belief)


def raised(belief: Continuous, power: Real, factor: Real = ONE) -> Continuous:
    """The distribution of factor · X^power, where X is a power of a gamma, or a mixture of them."""
    return per_component(belief, GammaPower, lambda part: part.raised(power, factor))
