"""The counts that a mixture of beliefs predicts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from conjugate_api.distributions.discrete.counts import Counts, highest_count
from conjugate_api.distributions.mixtures.weighted_sum import WeightedSum
from conjugate_api.numerics.elementwise import Real


class CountMixture(WeightedSum[Counts], Counts):
    """P(k) = Σ weight_i · P_i(k)."""

    def __init__(self, parts: Sequence[tuple[Real, Counts]]) -> None:
        super().__init__(parts)
        self.most_ranked = min(part.most_ranked for _, part in parts)

    @cached_property
    def mean(self) -> Real:
        return self.average(lambda part: part.mean)

    @cached_property
    def sd(self) -> Real:
        return self.root_mean_square(lambda part: np.hypot(part.sd, part.mean - self.mean))

    @cached_property
    def mode(self) -> Real:
        components = [part for _, part in self.parts]
        modes = {component.mode for component in components}
        return modes.pop() if len(modes) == 1 else highest_count(self, components)

    @property
    def without_flat_parts(self) -> Counts:
        uneven = [(weight, part) for weight, part in self.parts if not part.flat]
        return CountMixture(uneven) if 0 < len(uneven) < len(self.parts) else self
