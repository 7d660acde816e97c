"""The distribution of greatest likelihood, with no model: Turnbull's (1976) estimate.

Its mass lies on the innermost intervals, which run from one row's lower end to the next upper end. With right-censoring
alone it is Kaplan and Meier's product. Otherwise each round takes a step of EM and a step of the iterative convex
minorant algorithm, which is far quicker than EM alone (Wellner and Zhan 1997).
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from conjugate_api.models.lifetimes.tally import LifetimeTally
from conjugate_api.numerics.elementwise import Array, Indices

_MOST_ROUNDS = 200
_TOLERANCE = 1e-7  # The search ends when no share moves by more than this in a round.


class Steps(NamedTuple):
    """Where the estimated cdf rises. The data do not say how it rises within a step. The last may have no end."""

    starts: Array
    ends: Array
    before: Array
    after: Array

    def thinned(self, most: int) -> "Steps":
        """Evenly ranked steps, and more of those in the two tails, where a probability plot spreads them out."""
        if (count := self.starts.size) <= most:
            return self
        ranks = np.append(np.linspace(0, count - 1, most // 2), np.geomspace(1, count, most // 4) - 1).astype(int)
        kept = np.union1d(ranks, count - 1 - ranks[most // 2 :])
        return Steps(*(column[kept] for column in self))


def turnbull(tally: LifetimeTally) -> Steps:
    lower, upper, repeats = tally = tally.take(tally.repeats > 0)
    # At one time, an exact value's lower end comes first, then the upper ends, and then the open lower ends.
    times, kinds = np.append(lower, upper), np.append(np.where(tally.exact, 0, 2), np.ones(upper.size, int))
    order = np.lexsort((kinds, times))
    is_upper = kinds[order] == 1
    opens = np.append(~is_upper[:-1] & is_upper[1:], False)
    opened_before = np.empty(order.size, np.intp)
    opened_before[order] = opens.cumsum() - opens
    first, past = opened_before.reshape(2, -1)  # Each row spans the steps from `first` up to `past`.
    (places,) = opens.nonzero()
    if tally.has_intervals:
        cdf = _greatest_likelihood(first, past, repeats / repeats.sum(), places.size)
    else:
        # A unit that is still running is at risk in the steps before its first.
        events, leaving = (np.bincount(first, repeats * rows, places.size) for rows in (tally.failed, ~tally.failed))
        at_risk = (events + leaving)[::-1].cumsum()[::-1] - leaving
        cdf = np.append(0, 1 - np.cumprod(1 - np.where(events > 0, events / at_risk, 1)))
    return Steps(times[order][places], times[order][places + 1], cdf[:-1], cdf[1:])


def _greatest_likelihood(first: Indices, past: Indices, weights: Array, count: int) -> Array:
    """The cdf before each step and after the last, which maximises Σ weight · log(cdf[past] - cdf[first])."""

    def by_end(ends: Indices, terms: Array) -> Array:
        return np.asarray(np.bincount(ends, terms, count + 1), float)

    def log_likelihood(cdf: Array) -> float:
        return float(weights @ np.log(cdf[past] - cdf[first]))

    cdf = np.linspace(0, 1, count + 1)
    for _ in range(_MOST_ROUNDS if count > 1 else 0):
        previous, ratios = cdf, weights / (cdf[past] - cdf[first])
        masses = np.diff(cdf) * (by_end(first, ratios) - by_end(past, ratios)).cumsum()[:-1]
        cdf = np.append(0, masses.cumsum() / masses.sum())

        ratios = weights / (cdf[past] - cdf[first])
        gradient = (by_end(past, ratios) - by_end(first, ratios))[1:-1]
        bend = (by_end(past, ratios**2 / weights) + by_end(first, ratios**2 / weights))[1:-1]
        target = isotonic_regression(cdf[1:-1] + gradient / bend, weights=bend).x.clip(0, 1)
        step, least = np.pad(target - cdf[1:-1], 1), log_likelihood(cdf)
        cdf = next((trial for n in range(8) if log_likelihood(trial := cdf + step / 2**n) >= least), cdf)
        if abs(cdf - previous).max() < _TOLERANCE:
            break
    return cdf
