"""Each two-arm unit's own ratio: from its data alone, and given all the units.

    p(θ_i | all units) = L_i(θ_i) · Σ weight_k · Normal(θ_i; u_k, τ_k) / m_i(u_k, τ_k)

The sum is over quadrature nodes k of the population's posterior, and the integral m_i makes each term a density.
"""

import numpy as np
from scipy import special

from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.integrated.random_effects import RandomEffects
from conjugate_api.integrated.rules import log_sums
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.models.hierarchical.ratio import RatioPosterior
from conjugate_api.models.hierarchical.two_arms import TwoArmUnits
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.integration.gauss_rules import heaviest
from conjugate_api.numerics.roots import bisect
from conjugate_api.numerics.tolerances import ROUGH_MARGIN

_LEFT_OUT = 1e-5  # The lightest nodes are dropped, up to this share of the probability beyond an interval's end.
_NOISE = 1e-6  # A unit's log density is interpolated to ten times this.
# A spread is taken as at least this share of the sd of u at the smallest spread, so that few nodes resolve it. That
# widens an interval by about 2e-4 of itself.
_LEAST_SPREAD = 0.02


def likelihood_intervals(units: TwoArmUnits, level: float) -> Array:
    """Three rows: each unit's likeliest ratio, and the ends at which its log likelihood has fallen by z² / 2.

    A unit whose likelihood is a step is likeliest at 0 or infinity. Its other end is the exact limit, at which the
    outcome seen has the probability of one tail.
    """
    effects, each, tail = units.effects, np.arange(units.weights.size), (1 - level) / 2
    (centre, _, reach), (rises, falls) = effects.outline, (room > 0 for room in units.room(*units.data))
    low, high = centre - 2 * reach, centre + 2 * reach
    best = bisect(lambda theta: effects.slope(each, theta) > 0, low, high)
    best = np.where(rises, np.where(falls, best, high), low)
    floor = np.where(rises & falls, effects.log_likelihood(each, best) - special.ndtri(tail) ** 2 / 2, np.log(tail))
    lower = bisect(lambda theta: effects.log_likelihood(each, theta) < floor, low, best)
    upper = bisect(lambda theta: effects.log_likelihood(each, theta) > floor, best, high)
    infinity = np.full(each.size, np.inf)
    return np.exp(
        np.where(
            [rises & falls, rises, falls], [best, lower, upper], [np.where(rises, np.inf, -np.inf), -infinity, infinity]
        )
    )


def shrunken_ratios(belief: Population[TwoArmUnits], units: TwoArmUnits, level: float) -> Array:
    """Four rows: the mean, the median and the interval's ends of each unit's ratio."""
    tail = (1 - level) / 2
    u, tau, weights = np.hstack([_nodes(posterior) * [[1], [1], [share]] for share, posterior in belief.posteriors])
    kept = heaviest(weights, _LEFT_OUT * tail)
    populations, figures = Normal(u[kept], tau[kept]), np.empty((4, units.weights.size))
    for unit in range(units.weights.size):
        table = _log_ratio(units.effects, unit, populations, weights[kept], ROUGH_MARGIN + 4 - np.log(tail))
        figures[0, unit] = table.weights @ np.exp(table.points)
        figures[1:, unit] = np.exp(table.quantile(np.array([0.5, tail, 1 - tail])))
    # Where a unit's data put no upper bound on its ratio, the mean rests on the population's far tail.
    figures[0, units.room(*units.data)[1] == 0] = np.nan
    return figures


def _nodes(posterior: RatioPosterior) -> Array:
    """Three rows: the u, the τ and the weight of each node."""
    joint = posterior.joint
    rule = joint.scale.rule(joint.scale.step())
    _, u, log_mass = joint.slices(rule.nodes.min(keepdims=True)).sparse_nodes()
    least = _LEAST_SPREAD * np.sqrt(np.cov(u, aweights=np.exp(log_mass), ddof=0))
    row, u, log_mass = joint.dense_nodes(rule, lambda u, v: Normal(u, np.hypot(np.exp(v), least)))
    return np.array([u, np.hypot(np.exp(rule.nodes[row]), least), np.exp(log_mass + rule.log_weights[row])])


def _log_ratio(effects: RandomEffects, unit: int, populations: Normal, weights: Array, depth: float) -> Interpolated:
    index, u, tau = np.array([unit]), np.asarray(populations.mean), np.asarray(populations.sd)
    log_weights = np.log(weights) - effects.log_marginal(index, u, tau)

    def log_density(theta: Array) -> Array:
        return effects.log_likelihood(index, theta) + log_sums(populations.log_density_table(theta) + log_weights)

    modes, sds = effects.rough_posterior(index, u, tau)
    centre = weights @ modes / weights.sum()
    width = np.sqrt(weights @ (sds**2 + (modes - centre) ** 2))
    return Interpolated(lambda theta: in_chunks(log_density, u.size, theta), centre, width, depth, _NOISE)
