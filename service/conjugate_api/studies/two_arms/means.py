"""The chance of success where both results are normal means: ∫ p(Y's mean) · P(X's mean is on the right side)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate, Continuous
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.mixtures.array_mixture import ArrayMixture
from conjugate_api.distributions.mixtures.mixture import per_component
from conjugate_api.distributions.univariate import Linked
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.numerics.elementwise import Array, Flags, Real
from conjugate_api.numerics.integration.quadrature import TOLERANCE, Panels, place_panels, refine, span
from conjugate_api.numerics.roots import solve
from conjugate_api.studies.arms import Arm, Budget, GapRule, Truths, strictest, weighted_parts

LEAST_SIZE = 1e-30  # stands for no data: it moves a posterior by 1e-15 of its sd
BLOCK = 500_000  # means times pairs of components at a time, to bound the memory


@dataclass(frozen=True)
class MeansArm(Arm):
    sd: Real

    whole, least = False, -np.inf

    @property
    def most(self) -> Real:
        return np.inf

    def moments(self, truth: float) -> tuple[Array, Array]:
        return np.multiply(truth, self.size), np.asarray(self.sd * np.sqrt(self.size))

    def log_masses(self, totals: Array, truth: float) -> Real:
        return Normal(*self.moments(truth)).log_density(totals)

    def total(self, results: Real) -> Real:
        return results * self.size

    def result(self, totals: Real) -> Real:
        return totals / self.size

    def likelihood(self, results: Real) -> Gaussian:
        return Gaussian(np.float64(self.size), results, self.sd)


def predicted_means(belief: Conjugate, truth: float | None, error: Real) -> Continuous:
    """Of new data with this standard error, at a true value or averaged over the belief."""
    if truth is not None:
        return Normal(truth, error)
    return per_component(belief, Normal, lambda part: Normal(part.mean, np.hypot(part.sd, error)))


def mean_chances(x: MeansArm, y: MeansArm, rule: GapRule, cases: Sequence[Truths], budget: Budget) -> list[float]:
    return [_chance(x, y, rule, truths, budget) for truths in cases]


def _centred(arm: MeansArm, truth: float | None, origin: Real) -> tuple[MeansArm, Linked]:
    """The arm and its mean's distribution, measured from an origin. Far from 0, nodes would be rounded."""
    belief = per_component(arm.belief, Normal, lambda part: part.shifted(-origin))
    arm = replace(arm, belief=cast(Conjugate, belief), size=max(arm.size, LEAST_SIZE))
    centred_truth = None if truth is None else float(truth - origin)
    return arm, predicted_means(arm.belief, centred_truth, arm.likelihood(0.0).standard_error).linked


def _chance(x: MeansArm, y: MeansArm, rule: GapRule, truths: Truths, budget: Budget) -> float:
    (x_truth, y_truth), origin = truths or (None, None), truths[1] if truths else y.belief.mean
    (x, x_means), (y, y_means) = _centred(x, x_truth, origin), _centred(y, y_truth, origin)
    # Where the boundary passes through X's mass the integrand may step sharply, so those places are breakpoints too.
    x_marks = np.array(x_means.breakpoints)
    crossings = np.sort(mean_cutoffs(y, x, rule.mirrored(), x_marks.ravel(), budget).reshape(x_marks.shape))

    def attempt(panels: Panels) -> tuple[float, Flags]:
        cutoffs = mean_cutoffs(x, y, rule, panels.nodes.ravel(), budget).reshape(panels.nodes.shape)
        masses = np.exp(y_means.log_density(panels.nodes)) * x_means.tails(cutoffs)[rule.wants_high] * panels.half
        return float(panels.total(masses)), panels.error(masses) > TOLERANCE / 10

    return refine(place_panels(y_means.breakpoints + crossings.tolist(), *span(y_means.breakpoints)), attempt)


def mean_cutoffs(x: MeansArm, y: MeansArm, rule: GapRule, y_means: Array, budget: Budget) -> Array:
    """For each mean in Y, the least mean in X that is high enough."""
    pairs = len(weighted_parts(x.belief)) * len(weighted_parts(y.belief))
    y_posteriors = map(y.posteriors, np.array_split(y_means, 1 + pairs * y_means.size // BLOCK))
    blocks = ([_cutoff(x, block, *each, budget) for each in rule.levels] for block in y_posteriors)
    return np.concatenate([strictest(cutoffs, rule.wants_high) for cutoffs in blocks])


def _cutoff(x: MeansArm, y_posterior: ArrayMixture, gap: float, level: Real, budget: Budget) -> Array:
    # Each component's posterior mean is a straight line in X's mean, and its sd does not depend on it.
    at_zero, error = x.posteriors(np.zeros(1)).components, x.likelihood(0.0).standard_error
    slopes = np.asarray(at_zero.sd / error)[:, None] ** 2
    spreads = np.hypot(np.asarray(at_zero.sd)[:, None], y_posterior.components.sd)
    starts = np.asarray(at_zero.mean)[:, None] - y_posterior.components.mean - gap
    z = special.ndtri(level)

    def miss(means: Real) -> tuple[Real, Real]:
        budget.spend(300 + 0.1 * starts.size)
        weights = x.posteriors(np.asarray(means)).weights[:, None] * y_posterior.weights
        above = (weights * special.ndtr((starts + slopes * means) / spreads)).sum(axis=(0, 1))
        return np.where(abs(above - level) < 1e-13 * min(level, 1 - level), 0.0, above - level) / level, np.nan

    # A mixture's cutoff lies among those of its pairs of components.
    each = (z * spreads - starts) / slopes
    low, high = each.min(axis=(0, 1)), each.max(axis=(0, 1))
    return np.asarray(solve(miss, (low + high) / 2, low, high))
