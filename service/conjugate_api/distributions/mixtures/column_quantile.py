"""One quantile of each mixture in a column, on the linked scale."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import reduce
from typing import Any, TypeVar, cast

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.mixtures.density_grid import MixtureValues
from conjugate_api.numerics.elementwise import Array, Flags, Real, Tails, absolute
from conjugate_api.numerics.roots import invert_tails
from conjugate_api.numerics.special.incomplete_beta import LogitKernel

T = TypeVar("T")
LAST_STEP = 1e-4  # in widths of the narrowest part. Halley's error is about the cube of that.
RULES_AGREE = 1e-8  # relative to the tail. Their blend, two orders higher, is then good to about 1e-11.


def column_quantile(
    whole: Distribution,
    parts: Sequence[tuple[Real, Distribution]],
    evaluate: Callable[[Real], MixtureValues],
    target: Tails,
) -> Array | None:
    """It lies among the parts' own quantiles. Two steps of Halley's method from there settle most rows.

    None for a column of probabilities, or if some part's quantile overflows.
    """
    below, above = target
    own = [part.inverse(below, above) for _, part in parts]
    if np.ndim(below) or not all(np.isfinite(point).all() for point in own):
        return None
    heights = [np.exp(part.log_density(point)) for (_, part), point in zip(parts, own, strict=True)]
    pulls = [weight * height for (weight, _), height in zip(parts, heights, strict=True)]
    low, high, width = reduce(np.minimum, own), reduce(np.maximum, own), below * above / reduce(np.maximum, heights)

    def halley(u: Real, at_u: MixtureValues, shortfall: Real) -> Array:
        newton = shortfall * np.exp(-at_u.log_density)
        return np.array(np.fmin(np.fmax(u + newton * (1 - newton * at_u.score / 2), low), high))

    first = sum(pull * point for pull, point in zip(pulls, own, strict=True)) / sum(pulls)
    at_first, (lower, upper) = evaluate(first), whole.tails(first)
    shortfall = upper - above if above < below else below - lower
    second = halley(first, at_first, shortfall)
    # The mass that the first step crossed costs less than a new tail.
    at_second = evaluate(second)
    crossed, doubt = _mass(second - first, at_first, whole.log_density((first + second) / 2), at_second)
    shortfall = shortfall - crossed
    u = halley(second, at_second, shortfall)
    settled = (absolute(shortfall) < LAST_STEP * width * np.exp(at_second.log_density)) & (
        doubt < RULES_AGREE * below * above
    )
    if (left := ~settled).any():
        rest, low, high = rows_of((whole, low, high), left)
        u[left] = invert_tails(rest.tails, rest.log_density, target, u[left], low, high)
    return u


def _mass(length: Real, start: MixtureValues, log_middle: Real, end: MixtureValues) -> tuple[Real, Real]:
    """A blend of Simpson's and Hermite's rules whose leading errors cancel, and how far apart those two are."""
    left, right = np.exp(start.log_density), np.exp(end.log_density)
    simpson = length / 6 * (left + 4 * np.exp(log_middle) + right)
    hermite = length / 2 * (left + right + length / 6 * (left * start.score - right * end.score))
    return (4 * simpson + hermite) / 5, absolute(simpson - hermite)


def rows_of(whole: T, rows: Flags) -> T:
    """A distribution, or anything within one, with only these rows of each column."""
    chosen, done = np.flatnonzero(rows), dict[int, Any]()

    def cut(part: Any) -> Any:
        if isinstance(part, np.ndarray) and part.shape == rows.shape:
            return part.take(chosen)
        if isinstance(part, list | tuple):
            return list(map(cut, part))
        if not isinstance(part, Distribution | LogitKernel):
            return part
        if id(part) not in done:  # a mixture lists each component more than once
            done[id(part)] = smaller = copy(part)
            vars(smaller).update({name: cut(value) for name, value in vars(part).items()})
        return done[id(part)]

    return cast(T, cut(whole))
