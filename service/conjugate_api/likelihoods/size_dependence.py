"""Whether the rates of units depend on their sizes, as when heavy users click less often than light ones.

A hierarchical model gives every unit's own rate y = count / size the same mean m, and the variance a / size + v, where
v is the variance between units. The test is the score for a slope of y on log size, weighted by 1 / variance.
"""

import numpy as np
from scipy import special

from conjugate_api.likelihoods.checks import WITH_REFERENCE, Check
from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.groups import Groups

FEWEST_UNITS = 8  # with fewer, a trend cannot be told from the spread between units


def size_dependence(counts: Array, sizes: Array, groups: Groups, *, binomial: bool) -> Check:
    """`sizes` are trials if `binomial`, and exposures otherwise."""
    seen = sizes > 0
    rates, log_sizes = np.where(seen, counts / sizes, 0), np.where(seen, np.log(sizes), 0)
    weights = np.where(seen, 1 / _variances(rates, sizes, groups, binomial=binomial), 0)
    trend = groups.centre(log_sizes, weights)
    residuals, units = groups.centre(rates, weights), groups.sum(seen)
    scores, scatter = weights * trend * residuals, groups.sum(weights * residuals**2) / (units - 1)
    # The model's variance is too small if a rare unit is far out, and the observed one if small units have no events.
    variance = np.maximum(np.maximum(scatter, 1) * groups.sum(weights * trend**2), groups.sum(scores**2))
    z = groups.sum(scores) / np.sqrt(variance)
    testable = (units >= FEWEST_UNITS) & (groups.max(seen * abs(trend)) > 1e-9)
    own_rate = "successes / trials" if binomial else "value / exposure"
    message = (
        "Larger units have higher rates than smaller ones (statistic above 0) or lower, which this model rules out. "
        "Its mean is then neither the average unit's rate nor the overall rate, and a comparison can pick the wrong "
        f"group. For the average unit, work out each unit's {own_rate}, and send the `n`, `mean` and `sd` of those "
        f"rates to the normal family, {WITH_REFERENCE}."
    )
    p = np.where(testable, 2 * special.ndtr(-abs(z)), np.nan)
    return Check("size-dependence", "z of the trend in the rate with log size", z, p, message)


def _variances(rates: Array, sizes: Array, groups: Groups, *, binomial: bool) -> Array:
    """Each rate's variance, with v from the method of moments (DerSimonian and Laird 1986)."""
    df, total, mean = groups.sum(sizes > 0) - 1, groups.sum(sizes), groups.mean(rates, sizes)
    within = mean * (1 - mean) if binomial else mean
    excess = groups.sum(sizes * (rates - groups.spread(mean)) ** 2) - df * within
    between = np.fmax(excess / (total - groups.sum(sizes**2) / total - df * binomial), 0)
    if binomial:  # one trial's variance is m (1 - m), however it is shared between the two sources
        between = np.minimum(between, within)
        within = within - between
    return np.asarray(groups.spread(within) / sizes + groups.spread(between))
