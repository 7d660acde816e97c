"""Whether lifetimes are Weibull, whatever the shape."""

import numpy as np
from scipy import special

from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.numerics.roots import solve

BEND = 0.5  # The test looks for this power of the cumulative hazard, which keeps the score nearly symmetric.
FEWEST_FAILURES = 5  # With fewer, two fitted parameters leave nothing to test.


def _fitted_hazards(times: Array, observed: Real, groups: Groups) -> Array:
    """Each unit's cumulative hazard under its group's best-fitting Weibull."""
    logs = np.log(np.clip(times / groups.spread(groups.max(times)), 1e-300, 1))
    failures = groups.sum(observed)
    mean_log = groups.sum(observed * logs) / failures

    def imbalance(log_shape: Real) -> tuple[Real, Real]:
        shape = np.asarray(np.exp(log_shape))
        powers = np.exp(groups.spread(shape) * logs)
        total = groups.sum(powers)
        centre = groups.sum(powers * logs) / total
        gap, variance = centre - mean_log, groups.sum(powers * logs * logs) / total - centre**2
        return shape * gap - 1, shape * (gap + shape * variance)

    powers = np.exp(groups.spread(np.exp(solve(imbalance, -np.log(-mean_log), -10.0, 30.0))) * logs)
    return np.asarray(powers * groups.spread(failures / groups.sum(powers)))


def weibull_fit(times: Array, observed: Real, groups: Groups) -> tuple[Array, Array]:
    """The z and p-value of a score test for a log hazard that bends against log time, under any right-censoring.

    With H the cumulative hazard, the model's own covariates are 1 and log H, and the added one is H^BEND.
    """
    hazard = np.maximum(_fitted_hazards(times, observed, groups), 1e-300)
    log, bent, failures = np.log(hazard), hazard**BEND, groups.sum(observed)
    # Each integral runs over a unit's time at risk, from 0 to its H.
    of_log, of_bent = groups.sum(hazard * (log - 1)), hazard * bent / (1 + BEND)
    log_variance = groups.sum(hazard * ((log - 1) ** 2 + 1)) - of_log**2 / failures
    covariance = groups.sum(of_bent * (log - 1 / (1 + BEND))) - of_log * groups.sum(of_bent) / failures
    variance = groups.sum(hazard * bent**2) / (1 + 2 * BEND) - groups.sum(of_bent) ** 2 / failures
    z = groups.sum(observed * bent - of_bent) / np.sqrt(variance - covariance**2 / log_variance)
    # With few failures the normal tail would raise false alarms twice as often as it says.
    p = np.where(failures >= FEWEST_FAILURES, 2 * special.stdtr(failures, -abs(z)), np.nan)
    return z, p
