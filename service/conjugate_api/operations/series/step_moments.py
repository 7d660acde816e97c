"""Each step's mean and sd, averaged over the segments that may hold it."""

import numpy as np

from conjugate_api.numerics.elementwise import Array, Indices, Real


def weighted_powers(weight: Array, mean: Real, sd: Real, centre: Real) -> tuple[Array, Array, Array]:
    """Each segment's weight times its moments of order 0, 1 and 2 about the centre."""
    gap = mean - centre
    return weight, weight * gap, weight * (gap * gap + sd * sd)


class StepMoments:
    """Groups of segments give their moments about a centre of their own, so that far-apart levels cost no digits."""

    def __init__(self) -> None:
        self._parts: list[tuple[Indices, Array, Array]] = []

    def add(self, steps: Indices, centre: Real, sums: Array) -> None:
        """`sums` has a row for each order, with the total of the `weighted_powers` that hold each step."""
        self._parts.append((steps, np.broadcast_to(centre, steps.shape), sums))

    def mean_and_sd(self) -> tuple[Array, Array]:
        steps, centre, (weight, first, second) = (np.concatenate(each, -1) for each in zip(*self._parts, strict=True))
        total = np.bincount(steps, weight)
        mean = np.bincount(steps, weight * centre + first) / total
        gap = centre - mean[steps]
        return mean, np.sqrt(np.bincount(steps, second + gap * (2 * first + weight * gap)) / total)
