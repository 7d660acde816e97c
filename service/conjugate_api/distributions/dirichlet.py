from functools import cached_property
from typing import Any

import numpy as np

from conjugate_api.distributions.base import Belief, brief, is_shape
from conjugate_api.distributions.beta import Beta
from conjugate_api.distributions.gamma import Gamma
from conjugate_api.distributions.ranking import Ranking
from conjugate_api.numerics.elementwise import ONE, Real


def later_sums(values: Real) -> Real:
    """For each value, the sum of those after it."""
    return np.append(values[:0:-1].cumsum()[::-1], 0)


class Dirichlet(Belief):
    name = "dirichlet"

    def __init__(self, alpha: dict[str, Real]) -> None:
        self.categories = sorted(alpha)
        self.alpha = np.array([alpha[category] for category in self.categories], float)

    @property
    def params(self) -> dict[str, Any]:
        return {"alpha": dict(zip(self.categories, self.alpha, strict=True))}

    @property
    def label(self) -> str:
        return f"Dirichlet({', '.join(map(brief, self.alpha[:8]))}{', …' * (self.alpha.size > 8)})"

    @property
    def proper(self) -> bool:
        return True

    @property
    def in_range(self) -> bool:
        return bool(is_shape(self.alpha).all() & is_shape(self.alpha.sum()))

    @cached_property
    def shares(self) -> dict[str, Beta]:
        # Subtracting from the total would lose small categories beside a huge one.
        others = later_sums(self.alpha) + later_sums(self.alpha[::-1])[::-1]
        return {name: Beta(own, rest) for name, own, rest in zip(self.categories, self.alpha, others, strict=True)}

    def probabilities_largest(self) -> Real:
        """The shares are independent gamma variables over their sum, so the largest share has the largest of those."""
        lowest, highest = Gamma(self.alpha, ONE).interval(1 - 1e-14)
        contenders, probabilities = highest >= lowest.max(), np.zeros(self.alpha.size)
        probabilities[contenders] = Ranking([Gamma(shape, ONE) for shape in self.alpha[contenders]], True).solve()[0]
        return probabilities
