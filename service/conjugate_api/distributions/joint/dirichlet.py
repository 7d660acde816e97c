from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np

from conjugate_api.distributions.base import Belief, Params, blend, brief, is_shape
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.errors import require
from conjugate_api.numerics.elementwise import Array, Real, every


def later_sums(values: Array) -> Array:
    """For each value, the sum of those after it."""
    return np.append(values[:0:-1].cumsum()[::-1], 0)


class Dirichlet(Belief):
    """p(x) ∝ Π x_i^(alpha_i - 1), for shares that sum to 1."""

    name = "dirichlet"

    def __init__(self, alpha: Mapping[str, Real]) -> None:
        self.categories = sorted(alpha)
        self.alpha = np.array([alpha[category] for category in self.categories], float)

    def faded(self, keep: Real, toward: Self) -> "Dirichlet":
        require(self.categories == toward.categories, "must have the same categories as `prior`", "toward")
        return Dirichlet(dict(zip(self.categories, np.asarray(blend(keep, self.alpha, toward.alpha)), strict=True)))

    @property
    def params(self) -> Params:
        return {"alpha": dict(zip(self.categories, self.alpha, strict=True))}

    @property
    def label(self) -> str:
        return f"Dirichlet({', '.join(map(brief, self.alpha[:8]))}{', …' * (self.alpha.size > 8)})"

    @property
    def proper(self) -> bool:
        return True

    @property
    def in_range(self) -> bool:
        return every(is_shape(self.alpha) & is_shape(self.alpha.sum()))

    @cached_property
    def shares(self) -> dict[str, Beta]:
        # Subtracting from the total would lose small categories beside a huge one.
        others = later_sums(self.alpha) + later_sums(self.alpha[::-1])[::-1]
        return {name: Beta(own, rest) for name, own, rest in zip(self.categories, self.alpha, others, strict=True)}
