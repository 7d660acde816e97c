"""An accelerator for one quantile of each mixture in a column, on the linked scale.

A mixture's quantile lies among its parts' own quantiles. From their average, weighted by density, two steps of Halley's
method settle most rows with only one evaluation of the tails. The other rows take the reference search.
"""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from conjugate_api.distributions.mixtures.density_grid import MixtureValues
from conjugate_api.distributions.univariate import Linked
from conjugate_api.numerics.elementwise import Array, Real, Tails, absolute, take
from conjugate_api.numerics.roots import invert_tails

# A row is settled by a step under this many widths of its narrowest part. Halley's error is about the cube of that.
LAST_STEP = 1e-4
# Simpson's and Hermite's rules must agree to this share of the tail. Their blend is then good to about 1e-11.
RULES_AGREE = 1e-8


def column_quantile(
    whole: Linked, parts: Sequence[tuple[Real, Linked]], evaluate: Callable[[Real], MixtureValues], target: Tails
) -> Array | None:
    """It declines, with None, if the probabilities are a column, or if some part's quantile overflows."""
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
    # Integrating the density across the first step is cheaper than evaluating the tails again.
    at_second = evaluate(second)
    crossed, doubt = _mass(second - first, at_first, whole.log_density((first + second) / 2), at_second)
    shortfall = shortfall - crossed
    u = halley(second, at_second, shortfall)
    settled = (absolute(shortfall) < LAST_STEP * width * np.exp(at_second.log_density)) & (
        doubt < RULES_AGREE * below * above
    )
    if (left := ~settled).any():
        rest = whole.take(left)
        u[left] = invert_tails(rest.tails, rest.log_density, target, u[left], take(low, left), take(high, left))
    return u


def _mass(length: Real, start: MixtureValues, log_middle: Real, end: MixtureValues) -> tuple[Real, Real]:
    """The mass across a step, by a blend of Simpson's and Hermite's rules, and the gap between those two rules."""
    left, right = np.exp(start.log_density), np.exp(end.log_density)
    simpson = length / 6 * (left + 4 * np.exp(log_middle) + right)
    hermite = length / 2 * (left + right + length / 6 * (left * start.score - right * end.score))
    return (4 * simpson + hermite) / 5, absolute(simpson - hermite)
