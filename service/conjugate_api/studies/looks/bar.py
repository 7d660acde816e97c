"""The least bar, the same at every look, that holds the chance of false success to a stated rate."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from scipy import special

from conjugate_api.errors import require
from conjugate_api.numerics.elementwise import Array, Mask
from conjugate_api.numerics.roots import bracketed_root
from conjugate_api.studies.arms import Arm
from conjugate_api.studies.looks.recursion import LEAST_BAR, Scenario

GREATEST_BAR = 1 - LEAST_BAR
CLAIM_ERROR = 2e-10  # a bar this far above a result's computed probability is surely above the true one


def tolerance_for(arm: Arm) -> float:
    """The relative shortfall in false success at which a search ends. With counts it moves in small steps."""
    return 1e-3 if arm.whole else 1e-6


def require_bar(found: Mask) -> None:
    require(
        found,
        "cannot be held by any bar, since today's belief is all but sure of the claim. Use a weaker prior, or "
        "allow more false success",
        "rule",
        "false_success",
    )


def bracket_bar(
    false_success: Callable[[float], float],
    allowed: float,
    *,
    tolerance: float,
    looks: int = 1,
    least: float = LEAST_BAR,
    near: Callable[[float, float], bool] = lambda *_: False,
) -> tuple[float, float]:
    """A bar that is too low and one that holds, which are `near` or within the tolerance. Both may be the least bar.

    The probit of false success is nearly straight in the probit of the bar, so Brent's method works on those.
    """
    low, high, aim = -np.inf, np.inf, special.ndtri(allowed * (1 - tolerance / 2))
    bottom, top = special.ndtri([least, max(least, GREATEST_BAR)])
    misses: dict[float, float] = {}

    def bar(z: float) -> float:
        return max(float(special.ndtr(z)), least)

    def miss(z: float) -> float:
        """Above 0 for a bar that is too low, and 0 once the search may end."""
        nonlocal low, high
        if z not in misses:
            rate = false_success(bar(z))
            gap = abs(special.ndtri(np.clip(rate, 1e-15, 1 - 1e-15)) - aim) + 1e-9
            low, high, gap = (low, min(high, z), -gap) if rate <= allowed else (max(low, z), high, gap)
            close = allowed * (1 - tolerance) < rate <= allowed or (high - low < np.inf and near(bar(low), bar(high)))
            misses[z] = 0.0 if close or high == bottom else gap
        return misses[z]

    # The start is near Pocock's bar for equally spaced looks.
    z, boldness = float(np.clip(-special.ndtri(allowed / looks**0.6), bottom, top)), 1.0
    while (gap := miss(z)) and high - low == np.inf:
        require_bar(z < top or gap < 0)
        z, boldness = float(np.clip(z + np.clip(boldness * gap, -1, 1), bottom, top)), 2 * boldness**2
    if gap:
        bracketed_root(miss, low, high, max(tolerance, 1e-9))
    return bar(low), bar(high)


def least_bar(null: Scenario, allowed: float) -> float:
    """`null` has the truth at the threshold."""
    boundary = null.boundary
    ends = np.array([(nodes[0], nodes[-1] + 1) for nodes in null.x.nodes])[boundary.looks].T

    def between(low: float, high: float) -> tuple[Array, Array]:
        """In each row, the first and the number of the counts that pass one of these bars and fail the other."""
        first, last = np.sort([boundary.success(bar).clip(*ends) for bar in (low, high)], axis=0)
        return first, last - first

    low, high = bracket_bar(
        lambda bar: null.stops(boundary.success(bar)).power,
        allowed,
        tolerance=0 if boundary.exact else tolerance_for(null.x.arm),
        looks=len(null.x.nodes),
        least=boundary.rule.least_bar,
        near=lambda low, high: boundary.exact and between(low, high)[1].sum() <= boundary.few_claims,
    )
    if not boundary.exact or low == high:
        return high
    return min(_critical_claim(null, allowed, *between(low, high)) + CLAIM_ERROR, high)


def _critical_claim(null: Scenario, allowed: float, first: Array, lengths: Array) -> float:
    """False success falls in a step as the bar passes each result's probability. This finds the step that holds it."""
    boundary, rows = null.boundary, np.repeat(np.arange(first.size), lengths.astype(np.intp))
    if not rows.size:
        return np.inf
    counts = (first + lengths - lengths.cumsum())[rows] + np.arange(rows.size)
    claims, errors = boundary.claims(rows, counts, precise=False)
    rates: dict[bytes, float] = {}

    def holds(claim: float) -> bool:
        failing = np.bincount(rows, claims <= claim, first.size)
        if (key := failing.tobytes()) not in rates:
            rates[key] = null.stops(first + (failing if boundary.rule.wants_high else lengths - failing)).power
        return rates[key] <= allowed

    while True:
        steps = np.unique(claims).tolist()
        critical = float(steps[bisect_left(steps, True, hi=len(steps) - 1, key=holds)])
        # Only the probabilities that could lie on either side of this one need all their digits.
        if not (doubtful := abs(claims - critical) < errors).any():
            return critical
        claims[doubtful], errors[doubtful] = boundary.claims(rows[doubtful], counts[doubtful], precise=True)[0], 0
