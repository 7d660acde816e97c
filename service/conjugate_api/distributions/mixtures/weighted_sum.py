"""What a mixture and its linked form share: the tails and the density of Σ weight · component."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Generic, TypeVar

import numpy as np

from conjugate_api.distributions.univariate import Univariate
from conjugate_api.numerics.elementwise import Real, Tails, where

U = TypeVar("U", bound=Univariate, covariant=True)


class WeightedSum(Univariate, Generic[U]):
    """`parts` are pairs of a weight and a component. The weights sum to 1, and may be columns."""

    def __init__(self, parts: Sequence[tuple[Real, U]]) -> None:
        self.parts = parts
        starts = [part.support[0] for _, part in parts]
        start = reduce(np.minimum, starts) if np.ndarray in map(type, starts) else min(starts)
        self.support = (start, parts[0][1].support[1])

    def tails(self, x: Real) -> Tails:
        below: Real = 0.0
        above: Real = 0.0
        for weight, part in self.parts:
            lower, upper = part.tails(x)
            below, above = below + weight * lower, above + weight * upper
        total = below + above  # The total is 1, but for rounding.
        return below / total, above / total

    def log_terms(self, x: Real) -> list[Real]:
        """The log of weight · density, for each part."""
        return [np.log(weight) + part.log_density(x) for weight, part in self.parts]

    def log_density(self, x: Real) -> Real:
        return reduce(np.logaddexp, self.log_terms(x))

    def average(self, figure: Callable[[U], Real]) -> Real:
        """The parts' figures, averaged by their weights. A part with no weight adds nothing, even if infinite."""
        return sum([where(weight > 0, weight * figure(part), 0.0) for weight, part in self.parts])

    def root_mean_square(self, figure: Callable[[U], Real]) -> Real:
        """The root of the average squared figure. `hypot` keeps one whose square would overflow or underflow."""
        return reduce(np.hypot, (where(weight > 0, weight**0.5 * figure(part), 0.0) for weight, part in self.parts))
