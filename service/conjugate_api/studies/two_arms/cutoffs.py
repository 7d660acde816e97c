"""For each count in arm Y, the least count in arm X that is high enough."""

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate_api.analysis.contrasts import Difference
from conjugate_api.analysis.many_differences import Posteriors, chances_above
from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI
from conjugate_api.studies.two_arms.arms import Budget, GapRule, strictest
from conjugate_api.studies.two_arms.outcomes import CountArm

NEWTON_STEPS = 5  # after these, every other step bisects


class Cutoffs(NamedTuple):
    counts: Array  # above the greatest count, where none is high enough
    crossings: Array  # where between two counts the rule is just met; infinite if that is outside the counts
    errors: Array  # of the crossings, from quadrature


@dataclass(frozen=True)
class CutoffSearch:
    x: CountArm
    y: CountArm
    rule: GapRule
    budget: Budget

    def at(self, y_counts: Array) -> Cutoffs:
        self.budget.spend(y_counts.size)
        y_posterior = self.y.posteriors(y_counts)
        counts, crossings, errors = zip(*(self._search(y_posterior, *each) for each in self.rule.levels), strict=True)
        wants_high = self.rule.wants_high
        return Cutoffs(strictest([*counts], wants_high), strictest([*crossings], wants_high), np.max(errors, axis=0))

    def _search(self, y_posterior: Posteriors, gap: float, level: float) -> Cutoffs:
        """Each step tries a count and the one before it. Their probits give Newton's step, or straddle the level."""
        most, wanted = self.x.most, special.ndtri(level)
        guess = self._guess(y_posterior, gap, wanted)
        rows, found = np.arange(guess.size), np.empty((3, guess.size))
        low, high = np.zeros_like(guess), np.full_like(guess, max(most, 1))  # low < the last count tried ≤ high
        for step in count():
            tried = np.ceil(guess).clip(low + 1, high)
            pair = np.concatenate([tried - 1, np.minimum(tried, most)])
            chances, errors = self._chances(self.x.posteriors(pair), y_posterior.take(np.tile(rows, 2)), gap, level)
            before, after = probits = special.ndtri(chances.clip(1e-300, 1 - 2e-16))
            too_high, too_low = chances[0] >= level, chances[1] < level
            share = (wanted - before) / (after - before)
            guess = tried - 1 + share
            errors *= np.exp(0.5 * probits**2 + LOG_ROOT_TWO_PI) / (after - before)
            found[:, rows] = tried, guess, errors[0] * (1 - share) + errors[1] * share
            always, never = too_high & (tried == 1), too_low & (tried >= most)
            found[:, rows[always]] = np.array([[0], [-np.inf], [0]])
            found[:, rows[never]] = np.array([[most + 1], [np.inf], [0]])
            if not (going := (too_high | too_low) & ~always & ~never).any():
                break
            low, high = np.where(too_high, low, tried), np.where(too_high, tried - 1, high)
            trusted = (after > before) & (step < NEWTON_STEPS or step % 2 == 0)
            guess = np.where(trusted, guess, np.minimum((low + high) / 2, 4 * low + 4))
            rows, guess, low, high = rows[going], guess[going], low[going], high[going]
        return Cutoffs(*found)

    def _guess(self, y_posterior: Posteriors, gap: float, z: float) -> Array:
        """As if both posteriors were normal. A count moves X's mean by about 1 over its whole sample size."""
        y_mean, y_variance = y_posterior.mean_and_variance()
        counts = ((y_mean + gap) * self.x.size).clip(0, self.x.most)
        for _ in range(3):
            mean, variance = self.x.posteriors(counts).mean_and_variance()
            shortfall = y_mean + gap + z * np.sqrt(variance + y_variance) - mean
            counts = (counts + shortfall * (self.x.size + self.x.least_worth)).clip(0, self.x.most)
        return np.asarray(np.nan_to_num(counts))

    def _chances(self, x: Posteriors, y: Posteriors, gap: float, level: float) -> tuple[Array, Array]:
        """With their errors, in two rows. Adaptive quadrature settles any that is too near the level to call."""
        self.budget.spend(500 + 50 * len(x.weights) * y.weights.size)
        chances, errors = chances_above(x, y, gap)
        for row in np.flatnonzero(~(abs(chances - level) > errors)).tolist():
            self.budget.spend(500 * (len(x.weights) + len(y.weights)))
            chances[row], errors[row] = Difference(x.row(row), y.row(row)).at(np.float64(gap)).above, 1e-12
        return chances.reshape(2, -1), errors.reshape(2, -1)
