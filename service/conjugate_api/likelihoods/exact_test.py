"""Which of two groups has the higher rate, with no prior: the exact test, given the total of their events.

If the rates are equal, one group's part of the total is hypergeometric for trials (Fisher's test), and binomial for
exposures. The mid-p value counts half of the outcome seen (Lancaster 1961), so that no events at all give 1/2.
"""

from typing import NamedTuple

from scipy import special

from conjugate_api.numerics.elementwise import Real
from conjugate_api.numerics.special.beta_comparison import beta_exceeds

_NEAR_ZERO = 1e-30  # a beta needs shapes above 0


class Events(NamedTuple):
    """The count that a quantity rests on."""

    events: Real
    size: Real  # the trials, the exposure or the time in which they were counted
    in_trials: bool = False
    raises_quantity: bool = True  # false for a life, which more failures shorten

    def scaled(self, weight: Real) -> "Events":
        return self._replace(events=self.events * weight, size=self.size * weight)


def support_for_higher(own: Events, other: Events) -> float:
    """One less the mid-p value for `own` having the higher quantity. It reads like a posterior probability."""
    if not own.raises_quantity:
        own, other = other, own
    return float(_fewer(own, other, _NEAR_ZERO, 1) + _fewer(own, other, 1, _NEAR_ZERO)) / 2


def _fewer(own: Events, other: Events, added: float, other_added: float) -> Real:
    """The chance that `own` would get fewer than its events plus `added`. It is a beta tail (Altham 1969)."""
    count, other_count = own.events + added, other.events + other_added
    if own.in_trials:
        failures, other_failures = own.size - own.events + other_added, other.size - other.events + added
        return beta_exceeds(count, failures, other_count, other_failures)[0]
    return special.betainc(other_count, count, other.size / (own.size + other.size))
