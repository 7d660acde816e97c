from dataclasses import dataclass
from math import exp, lgamma
from typing import Self

import numpy as np
from scipy import special

from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.mixtures.mixture import MixtureBelief
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER, two_sided
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import (
    INFINITY,
    NAN,
    ONE,
    ZERO,
    Mask,
    Real,
    Tails,
    absolute,
    every,
    patch,
    where,
)
from conjugate_api.numerics.special import incomplete_beta
from conjugate_api.numerics.special.beta_comparison import beta_exceeds
from conjugate_api.numerics.special.incomplete_beta import log_kernel, split_logit
from conjugate_api.numerics.special.saddle_point import log_beta_peak, log_poisson_peak, log_table_fit

FEW = frozenset(range(200))  # counts of successes that are quicker to sum over than to find by a continued fraction


@dataclass
class Binomial(ScalarLikelihood[Beta]):
    """p^successes · (1 - p)^failures"""

    successes: Real
    failures: Real

    def update_one(self, prior: Beta) -> Beta:
        return Beta(prior.alpha + self.successes, prior.beta + self.failures)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.successes + other.successes, self.failures + other.failures)

    def scaled(self, weight: Real) -> Self:
        return type(self)(weight * self.successes, weight * self.failures)

    def log_relative(self, parameter: Real) -> Real:
        return log_kernel(self.successes, self.failures, parameter, 1 - parameter)

    def log_evidence_from(self, prior: Beta, posterior: Beta) -> Real:
        # At the posterior's mean no large terms cancel.
        fit = log_table_fit(prior.alpha, prior.beta, self.successes, self.failures)
        return log_beta_peak(prior.alpha, prior.beta) - log_beta_peak(posterior.alpha, posterior.beta) + fit

    @property
    def has_peak(self) -> Mask:
        return True

    @property
    def best_fit(self) -> Real:
        return self.successes / self.size

    @property
    def log_peak(self) -> Real:
        """The greatest log probability of one ordered sequence."""
        return special.rel_entr(self.successes, self.size) + special.rel_entr(self.failures, self.size)

    @property
    def log_total_peak(self) -> Real:
        """The same for the total, in any order."""
        return log_poisson_peak(self.successes) + log_poisson_peak(self.failures) - log_poisson_peak(self.size)

    @property
    def size(self) -> Real:
        return self.successes + self.failures

    def size_of(self, prior: Beta) -> Real:
        return prior.alpha + prior.beta

    def local_size_of(self, prior: Beta) -> Real:
        # Each shape's curvature is worth the other shape. A shape of 1 has none, and below 1 the ratio diverges.
        a, b = prior.alpha, prior.beta
        return NAN if min(a, b) < 1 else b * (a > 1) + a * (b > 1)

    def information(self, u: Real) -> Real:
        success, failure = split_logit(u)
        return success * failure

    def named_prior(self, name: str) -> Beta:
        return Beta(ONE, ONE) if name == "uniform" else Beta(ONE / 2, ONE / 2)

    def prior_worth(self, mean: Real, size: Real) -> Beta:
        return Beta(mean * size, (1 - mean) * size)

    def predictive_tails(self, prior: Beta) -> tuple[Real, Real]:
        fewer, exactly, at_least = self._split(prior)
        return fewer + exactly, at_least

    def _split(self, prior: Beta) -> tuple[Real, Real, Real]:
        """The prior-predictive probabilities of fewer successes, exactly these, and at least these."""
        # There are at least k successes just when the k-th smallest of n uniform values is below the probability.
        k = self.successes + 1e-30  # a beta needs shapes above 0
        at_least, fewer, term = beta_exceeds(prior.alpha, prior.beta, k, self.failures + 1)
        return fewer, term / k * (prior.alpha + prior.beta + self.size) / (prior.beta + self.failures), at_least

    def surprise_below(self, prior: Beta | MixtureBelief[Beta], level: Real) -> Real:
        if level is INFINITY:  # every row is wanted, to every digit
            return self.surprise_if_proper(prior)
        if isinstance(level, np.ndarray) and type(prior.mean) is not np.ndarray:
            # With one prior for all rows, the bound is known to hold between two of its quantiles.
            (low, high), share = prior.interval(1 - 2 * level.max(initial=1e-9)), self.best_fit
            doubtful = (level > 0) & np.logical_not((low < share) & (share < high))
            counts = self.successes, self.failures
            return patch(ONE, doubtful, lambda *some: Binomial(*some).surprise_if_proper(prior), *counts)
        if type(prior) is Beta:
            counts_and_shapes = self.successes, self.failures, prior.alpha, prior.beta
            return patch(ONE, level > 0, _screened_surprise, *counts_and_shapes, level)
        bound = _least_surprise(prior.tails(self.best_fit))
        return bound if every(bound >= level) else self.surprise_if_proper(prior)

    def leaves_improper(self, prior: Beta) -> Mask:
        if every(prior.alpha > NEARLY_IMPROPER) and every(prior.beta > NEARLY_IMPROPER):
            return False
        no_successes = (prior.alpha <= NEARLY_IMPROPER) & (self.successes == 0)
        return no_successes | ((prior.beta <= NEARLY_IMPROPER) & (self.failures == 0))

    def shift_to(self, posterior: Beta) -> Real:
        # Under any prior with shapes from 0 to 1, best_fit · (total - 1) lies between alpha - 1 and alpha.
        total = posterior.alpha + posterior.beta
        return (absolute(self.best_fit * (total - 1) - posterior.alpha + 0.5) - 0.5) / (total * posterior.sd)


def _least_surprise(prior_tails_at_share: Tails) -> Real:
    """Given a probability beyond the share seen, a total at least this far out has a chance of 1/2 or more."""
    below, above = prior_tails_at_share
    return where(below < above, below, above)


def _screened_surprise(successes: Real, failures: Real, alpha: Real, beta: Real, level: Real) -> Real:
    n = successes + failures
    bound = _least_surprise(incomplete_beta.tails(alpha, beta, successes / n, failures / n))
    return patch(bound, bound < level, _surprise, successes, failures, alpha, beta)


def _surprise(successes: Real, failures: Real, alpha: Real, beta: Real) -> Real:
    if isinstance(total := successes + failures + alpha + beta, float) and total < 1e4 and successes in FEW:
        fewer, exactly = _summed(int(successes), float(failures), float(alpha), float(beta))
        if 1e-100 < fewer + exactly < 0.999999:  # or else it has underflowed, or the complement has lost digits
            return two_sided(fewer + exactly, 1 - fewer)
    return Binomial(successes, failures).surprise_if_proper(Beta(alpha, beta))


def _summed(successes: int, failures: float, alpha: float, beta: float) -> tuple[float, float]:
    """The probabilities of fewer successes and of exactly these. For one request a short sum is ten times as quick."""
    n, fewer = successes + failures, 0.0
    mass = exp(lgamma(beta + n) - lgamma(beta) + lgamma(alpha + beta) - lgamma(alpha + beta + n))
    for k in range(successes):
        fewer += mass
        mass *= (n - k) * (alpha + k) / ((k + 1) * (beta + n - k - 1))
    return fewer, mass


class UntilSuccesses(Binomial):
    """The same kernel, where the successes were fixed and the failures are the total."""

    def named_prior(self, name: str) -> Beta:
        return Beta(ZERO, ONE / 2) if name == "jeffreys" else super().named_prior(name)

    def predictive_tails(self, prior: Beta) -> tuple[Real, Real]:
        fewer, exactly, at_least = self._split(prior)
        # The last trial of a run is a success. With no success yet, the failures are this many or more.
        return at_least, fewer + exactly * where(self.successes > 0, self.best_fit, ONE)

    def surprise_below(self, prior: Beta | MixtureBelief[Beta], level: Real) -> Real:
        return self.surprise_if_proper(prior)  # the binomial's bound does not hold
