"""For each count in arm Y, the least count in arm X that is high enough."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate_api.analysis.contrasts import Difference
from conjugate_api.analysis.many_differences import chances_above
from conjugate_api.distributions.mixtures.array_mixture import ArrayMixture
from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI
from conjugate_api.studies.arms import Budget, GapRule, strictest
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

    def mirrored(self) -> "CutoffSearch":
        """The search for Y's cutoffs."""
        return CutoffSearch(self.y, self.x, self.rule.mirrored(), self.budget)

    def at(self, y_counts: Array, looks: Indices | int = 0) -> Cutoffs:
        """`looks` says which look each count belongs to."""
        self.budget.spend(y_counts.size)
        x, y_posterior = self.x.at(looks), self.y.at(looks).posteriors(y_counts)
        searches = (self._search(x, y_posterior, *each) for each in self.rule.at(looks).levels)
        counts, crossings, errors = zip(*searches, strict=True)
        wants_high = self.rule.wants_high
        return Cutoffs(strictest([*counts], wants_high), strictest([*crossings], wants_high), np.max(errors, axis=0))

    def above(
        self, gap: float, x_counts: Array, y_counts: Array, looks: Indices, *, precise: bool
    ) -> tuple[Array, Array]:
        """P(X - Y > gap) after each pair of counts, and its error."""
        x, y = self.x.at(looks).posteriors(x_counts), self.y.at(looks).posteriors(y_counts)
        return self._chances(x, y, gap, lambda _, errors: errors < (0 if precise else 1))

    def _search(self, x: CountArm, y_posterior: ArrayMixture, gap: float, level: Real) -> Cutoffs:
        """Each step tries a count and the one before it. Their probits give Newton's step, or straddle the level."""
        guess = _guess(x, y_posterior, gap, special.ndtri(level))
        mosts, levels = np.full_like(guess, x.most), np.full_like(guess, level)
        rows, found = np.arange(guess.size), np.empty((3, guess.size))
        low, high = np.zeros_like(guess), np.maximum(mosts, 1)  # low < the last count tried ≤ high
        for step in count():
            tried, twice = np.ceil(guess).clip(low + 1, high), np.tile(rows, 2)
            most, level = mosts[rows], levels[rows]
            x_posterior = x.at(twice).posteriors(np.concatenate([tried - 1, np.minimum(tried, most)]))
            solved = self._chances(x_posterior, y_posterior.take(twice), gap, partial(_clear_of, levels[twice]))
            chances, errors = np.reshape(solved, (2, 2, -1))
            before, after = probits = special.ndtri(chances.clip(1e-300, 1 - 2e-16))
            too_high, too_low = chances[0] >= level, chances[1] < level
            share = (special.ndtri(level) - before) / (after - before)
            guess = tried - 1 + share
            errors *= np.exp(0.5 * probits**2 + LOG_ROOT_TWO_PI) / (after - before)
            found[:, rows] = tried, guess, errors[0] * (1 - share) + errors[1] * share
            always, never = too_high & (tried == 1), too_low & (tried >= most)
            found[:, rows[always]] = np.array([[0], [-np.inf], [0]])
            found[0, rows[never]], found[1:, rows[never]] = most[never] + 1, np.array([[np.inf], [0]])
            if not (going := (too_high | too_low) & ~always & ~never).any():
                break
            low, high = np.where(too_high, low, tried), np.where(too_high, tried - 1, high)
            trusted = (after > before) & (step < NEWTON_STEPS or step % 2 == 0)
            guess = np.where(trusted, guess, np.minimum((low + high) / 2, 4 * low + 4))
            rows, guess, low, high = rows[going], guess[going], low[going], high[going]
        return Cutoffs(*found)

    def _chances(
        self, x: ArrayMixture, y: ArrayMixture, gap: float, good_enough: Callable[[Array, Array], Flags]
    ) -> tuple[Array, Array]:
        """With their errors. Adaptive quadrature settles any that the quick rule leaves in doubt."""
        self.budget.spend(500 + 50 * len(x.weights) * y.weights.size)
        chances, errors = chances_above(x, y, gap)
        doubtful = ~good_enough(chances, errors)
        if doubtful.any() and gap == 0 and x.params.shape == y.params.shape:
            alike = (x.params == y.params).all(axis=(0, 1)) & (x.weights == y.weights).all(axis=0)
            chances[alike], errors[alike], doubtful[alike] = 0.5, 1e-12, False
        for row in np.flatnonzero(doubtful).tolist():
            self.budget.spend(500 * (len(x.weights) + len(y.weights)))
            chances[row], errors[row] = Difference(x.row(row), y.row(row)).at(np.float64(gap)).above, 1e-12
        return chances, errors


def _clear_of(levels: Array, chances: Array, errors: Array) -> Flags:
    return abs(chances - levels) > errors


def _guess(x: CountArm, y_posterior: ArrayMixture, gap: float, z: Real) -> Array:
    """As if both posteriors were normal. A count moves X's mean by about 1 over its whole sample size."""
    y_mean, y_variance = y_posterior.mean, y_posterior.variance
    counts = np.asarray((y_mean + gap) * x.size).clip(0, x.most)
    for _ in range(3):
        x_posterior = x.posteriors(counts)
        mean, variance = x_posterior.mean, x_posterior.variance
        shortfall = y_mean + gap + z * np.sqrt(variance + y_variance) - mean
        counts = (counts + shortfall * (x.size + x.worths.min())).clip(0, x.most)
    return np.asarray(np.nan_to_num(counts))
