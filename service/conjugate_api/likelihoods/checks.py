"""Tests of whether raw values follow their model. Each works on all groups at once.

None depends on the prior, and each stays near or below its nominal rate when counts are small.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate_api.numerics.elementwise import Array, Mask, Real
from conjugate_api.numerics.groups import Groups

# Another family takes another form of prior, so advice that names a family names a prior too.
WITH_REFERENCE = "with the prior named `reference`"
_WITHOUT_CONSTANT = f"send `values` alone to normal, {WITH_REFERENCE} (or several variables to multivariate-normal)"


class Check(NamedTuple):
    code: str
    name: str
    statistic: Array
    p_value: Array  # NaN in a group that is too small to test
    message: str


def poisson_dispersion(counts: Array, exposures: Array, groups: Groups, sent: str = "the same data") -> Check:
    """Pearson's statistic given the total, against its first three exact moments (Haldane 1937)."""
    exposed = exposures > 0
    total, k = groups.sum(counts), groups.sum(exposed)
    odds = np.where(exposed, groups.spread(groups.sum(exposures)) / exposures, 0)
    pearson = groups.sum((counts * odds - groups.spread(total)) ** 2 / np.where(exposed, odds, np.inf)) / total
    r, s = groups.sum(odds), groups.sum(odds**2)
    variance = 2 * (k - 1) + (r - k * k - 2 * k + 2) / total
    third = 8 * (k - 1) + (22 * r - 18 * k * k - 36 * k + 32) / total
    third += (s - (3 * k + 22) * r + 2 * k**3 + 18 * k * k + 28 * k - 24) / total**2
    half_step = k / total
    p = skewed_tail((pearson - half_step - (k - 1)) / np.sqrt(variance), third / variance**1.5)
    message = (
        "The counts vary more than a Poisson model allows, so the interval and predictions are too narrow. "
        f"Send {sent} to hierarchical-poisson, which lets each unit have its own rate, {WITH_REFERENCE}."
    )
    return Check("overdispersion", "variance over mean", pearson / (k - 1), _if((total > 1) & (k > 1), p), message)


def poisson_zeros(counts: Array, exposures: Array, groups: Groups, sent: str = "the same data") -> Check:
    """The number of zeros given the total. A Poisson tail of the same variance bounds its skew."""
    total, k = groups.sum(counts), groups.sum(exposures > 0)
    share = exposures / groups.spread(groups.sum(exposures))
    mean = share * groups.spread(total)
    zeros, expected = groups.sum(counts == 0), groups.sum(np.exp(special.xlog1py(groups.spread(total), -share)))
    empty = np.exp(-mean)
    variance = np.maximum(groups.sum(empty * (1 - empty)) - groups.sum(mean * empty) ** 2 / total, 1e-300)
    p = np.where(zeros > expected, special.gammainc(zeros - expected + variance, variance), 1.0)
    message = (
        "There are more zeros than a Poisson model allows, so the rate blends units where events cannot happen with "
        "units where they can, and the interval is too narrow. "
        f"For the average rate, send {sent} to hierarchical-poisson, {WITH_REFERENCE}."
    )
    return Check("excess-zeros", "zeros less expected zeros", zeros - expected, _if((total > 1) & (k > 1), p), message)


def negative_binomial_dispersion(failures: Array, successes: Real, groups: Groups) -> Check:
    """Σ y(y - 1) given the total, against its exact mean and variance."""
    total, n, r = groups.sum(failures), groups.counts, successes

    def moment(*orders: int) -> Array:
        steps = [step for order in orders for step in range(order)]
        return np.asarray(
            np.prod([(total - done) * (r + step) / (n * r + done) for done, step in enumerate(steps)], axis=0)
        )

    mean = n * moment(2)
    sd = np.sqrt(n * (moment(4) + 4 * moment(3) + 2 * moment(2)) + n * (n - 1) * moment(2, 2) - mean**2)
    pairs = groups.sum(failures * (failures - 1))
    skew = np.maximum((3 + 7 / r) / np.sqrt(n), 3 * sd / mean)  # no less than for many large, or few small, counts
    p = skewed_tail((pairs - 1 - mean) / sd, np.minimum(skew, 4))
    message = (
        "The runs vary more than one success probability allows, so the interval and predictions are too narrow. "
        "Send each run's `successes` and `trials` (its successes plus its failures) to hierarchical-binomial, which "
        f"lets each have its own probability, {WITH_REFERENCE}."
    )
    return Check(
        "overdispersion", "Σ y(y - 1) over its expectation", pairs / mean, _if((total > 1) & (n > 2), p), message
    )


def known_sd(values: Array, sd: Real, groups: Groups) -> Check:
    df = groups.counts - 1
    chi_square = groups.sum((groups.centre(values) / sd) ** 2)
    message = (
        "The spread of the values refutes the known sd, so the interval is too narrow (statistic above 1) or too wide. "
        f"To estimate the spread, {_WITHOUT_CONSTANT}."
    )
    return Check(
        "poor-fit",
        "sample variance over known variance",
        chi_square / df,
        _gamma_both_tails(df / 2, chi_square / 2),
        message,
    )


def known_mean(values: Array, mean: Real, groups: Groups) -> Check:
    n = groups.counts
    t = groups.mean(values - mean) / np.sqrt(groups.sum(groups.centre(values) ** 2) / (n * (n - 1)))
    message = (
        "The values are not centred on the known mean, so their offset is counted as spread and the variance "
        "is too large. "
        f"To estimate the mean, {_WITHOUT_CONSTANT}."
    )
    return Check("poor-fit", "t statistic of the known mean", t, 2 * special.stdtr(n - 1, -abs(t)), message)


def normality(
    values: Array,
    groups: Groups,
    what: str = "values",
    advice: str = "If they are positive with a long upper tail, send their logs.",
) -> Check:
    """Skewness (D'Agostino 1970) and heavy tails (Anscombe and Glynn 1983). Rounding barely moves these."""
    n = groups.counts
    deviations = groups.centre(values)
    z = deviations / groups.spread(np.sqrt(groups.sum(deviations**2) / n))
    skewness, kurtosis = groups.sum(z * z * z) / n, groups.sum((z * z) ** 2) / n

    w = np.sqrt(6 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9)) - 2) - 1
    z_skewness = np.arcsinh(skewness * np.sqrt((w - 1) * (n + 1) * (n + 3) / (12 * (n - 2)))) / np.sqrt(np.log(w) / 2)

    excess = (kurtosis - 3 * (n - 1) / (n + 1)) / np.sqrt(
        24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    )
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9)) * np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    cube = (1 - 2 / a) / np.maximum(1 + excess * np.sqrt(2 / (a - 4)), 1e-9)
    z_kurtosis = np.where((n < 20) & (excess < 0), 0, (1 - 2 / (9 * a) - np.cbrt(cube)) / np.sqrt(2 / (9 * a)))

    worst = np.maximum(abs(z_skewness), abs(z_kurtosis))
    message = (
        f"The {what} are too skewed, or their tails too heavy or light, to be normal. "
        "Intervals for a variance, a quantile or a prediction are unsound. So is that for a mean, unless the sample is "
        f"large. Look for slips and mixed groups. {advice}"
    )
    return Check(
        "poor-fit", "z of skewness or kurtosis", worst, _if(n >= 8, np.minimum(4 * special.ndtr(-worst), 1)), message
    )


def constant_hazard(times: Array, observed: Real, groups: Groups, message: str) -> Check:
    """Under a constant hazard, events are spread evenly over the total time on test, with or without censoring."""
    order = np.lexsort((times, groups.spread(groups.starts)))
    times, observed = times[order], np.broadcast_to(observed, times.shape)[order]
    repeats = np.ones_like(times) if groups.repeats is None else groups.repeats[order]
    groups = groups.repeated(repeats)
    # As shares of each group's longest time and of its units, so that groups can share one running sum.
    times = np.minimum(times / groups.spread(np.maximum(groups.max(times), 1e-300)), 1)
    units = repeats / groups.spread(np.maximum(groups.counts, 1))

    def of_earlier_rows(column: Array) -> Array:
        before = column.cumsum() - column
        return np.asarray(before - groups.spread(before[groups.starts]))

    on_test = observed * (of_earlier_rows(units * times) + times * (1 - of_earlier_rows(units)))
    return _evenly_spread(on_test, groups.sum(observed), groups, "z of the trend in the hazard", message)


def uniformity(values: Array, groups: Groups) -> Check:
    message = (
        "The values are not spread evenly from 0, so the bound and its interval are unsound. If they start from a "
        "known value above 0, subtract it from each, and add it to the bound. Otherwise this family does not suit them."
    )
    return _evenly_spread(values, groups.counts, groups, "z of the mean over the maximum", message)


def _evenly_spread(points: Array, count: Array, groups: Groups, name: str, message: str) -> Check:
    """Whether the points below the largest average half of it."""
    z = (groups.sum(points) / groups.max(points) - 1 - (count - 1) / 2) / np.sqrt((count - 1) / 12)
    return Check("poor-fit", name, z, _if(count > 2, 2 * special.ndtr(-abs(z))), message)


def known_shape(values: Array, shape: Real, groups: Groups, advice: str) -> Check:
    """Greenwood's statistic: the positive values' variance over their squared mean, which sets the interval's width."""
    present, k = values > 0, groups.max(shape)
    n = groups.sum(present)
    variation = groups.sum(present * (values / groups.spread(groups.sum(values) / n) - 1) ** 2) / n
    mean = (n - 1) / (n * k + 1)
    sd = n / (n * k + 1) * np.sqrt(2 * k * (k + 1) * (n - 1) / ((n * k + 2) * (n * k + 3)))
    skew = np.minimum((k + 4) * np.sqrt(8 / (k * (k + 1) * (n - 1))), 5)  # as for many values, which overstates it
    above = skewed_tail((variation - mean) / sd, skew)
    below = special.gammainc((mean / sd) ** 2, variation * mean / sd**2)
    message = (
        "The variance of the values refutes known_shape, so the interval is too narrow (statistic above 1) or too "
        f"wide. {advice}"
    )
    p = np.minimum(2 * np.minimum(above, below), 1)
    return Check("poor-fit", "variance over its expectation", variation / mean, _if(n > 2, p), message)


def equal_variances(sizes: Array, trends: Array, repeats: Array) -> Check:
    """Whether absolute residuals follow any row of `trends` (Glejser 1969), against a random pairing's moments."""
    n = repeats.sum()
    d, c = sizes - sizes @ repeats / n, trends - (trends @ repeats / n)[:, None]
    squares = c * c
    variation = squares @ repeats
    varies = variation > 1e-12 * ((trends * trends) @ repeats)
    sd = np.sqrt(variation * ((d * d) @ repeats) / (n - 1))
    z = c @ (d * repeats) / sd
    skew = n / (n - 1) / (n - 2) * ((squares * c) @ repeats) * ((d * d * d) @ repeats) / sd**3
    p = np.where(varies, 2 * skewed_tail(abs(z), np.sign(z) * skew), np.inf)
    worst = int(p.argmin())
    message = (
        "The noise is not equally large in all rows, so the intervals of coefficients and predictions may be far too "
        "narrow. If it grows with `y`, send the logs of `y`. If it differs between groups, send each as a group to "
        "`compare`, with a predictor or intercept as `quantity`."
    )
    return Check(
        "poor-fit",
        "z of the trend in the residuals' size",
        z[[worst]],
        np.minimum(p[[worst]] * varies.sum(), 1),
        message,
    )


def worst_of(checks: list[Check]) -> Check:
    """One check for several variables, with Bonferroni's correction. Each has one group."""
    worst = min(checks, key=lambda check: np.nan_to_num(check.p_value[0], nan=2))
    return worst._replace(p_value=np.minimum(worst.p_value * len(checks), 1))


def skewed_tail(z: Array, skew: Array) -> Array:
    """The upper tail of the gamma distribution with this skewness, z sds above its mean."""
    shape = 4 / np.maximum(skew, 0.01) ** 2
    return np.asarray(special.gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0)))


def _gamma_both_tails(shape: Array, x: Array) -> Array:
    return _if(shape > 0, 2 * np.minimum(special.gammainc(shape, x), special.gammaincc(shape, x)))


def _if(testable: Mask, p_value: Array) -> Array:
    return np.where(testable, p_value, np.nan)
