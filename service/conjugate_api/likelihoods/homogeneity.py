"""Tests of whether the summary rows that are pooled into a group share one parameter."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any

import numpy as np
from scipy import special

from conjugate_api.likelihoods.binomial import Binomial, UntilSuccesses
from conjugate_api.likelihoods.checks import WITH_REFERENCE, Check, poisson_dispersion, poisson_zeros, skewed_tail
from conjugate_api.likelihoods.gamma import GammaTotal, Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.normal_sample import NormalSample
from conjugate_api.likelihoods.orders import Orders
from conjugate_api.numerics.elementwise import ZERO, Array, Mask, Real, where
from conjugate_api.numerics.groups import Groups

_UNLIKE = "The rows of a group differ by more than chance, so pooling them makes the interval too narrow."
_SPLIT = f"{_UNLIKE} Add what tells them apart to `group_by`."


@singledispatch
def row_checks(rows: object, groups: Groups) -> Iterator[Check]:
    """`rows` is a likelihood whose statistics are columns."""
    yield from ()


@row_checks.register
def _poisson(rows: Poisson, groups: Groups) -> Iterator[Check]:
    events, exposures = _only(rows.total > 0, groups, rows.n, rows.total)
    sent = "the same file, with `events` as `values` and `exposure` as `exposures` in `columns`,"
    yield poisson_dispersion(events, exposures, groups, sent)
    yield poisson_zeros(events, exposures, groups, sent)


@row_checks.register
def _binomial(rows: Binomial, groups: Groups) -> Iterator[Check]:
    """Pearson's statistic given the total, against the leading terms of its first three moments."""
    successes, trials = _only(rows.failures >= 0, groups, rows.successes, rows.successes + rows.failures)
    k, total, inverse = groups.sum(trials > 0), groups.sum(trials), np.where(trials > 0, 1 / trials, 0)
    p = groups.sum(successes) / total
    pq, inverses = p * (1 - p), groups.sum(inverse)
    pearson = groups.sum((successes - trials * groups.spread(p)) ** 2 * inverse) / pq
    imbalance = (1 / pq - 4) * (inverses - k * k / total)
    variance = 2 * (k - inverses) * (k - 1) / k + imbalance
    third = (
        8 * (k - 1) + 22 * imbalance + (groups.sum(inverse**2) - 3 * k * inverses / total + 2 * k**3 / total**2) / pq**2
    )
    z = (pearson - k / (total * np.minimum(p, 1 - p)) - (k - 1) * total / (total - 1)) / np.sqrt(variance)
    skew = np.minimum(third / variance**1.5, 20)
    p_value = np.where((k > 1) & (total > k), skewed_tail(z, skew), np.nan)
    message = (
        f"{_UNLIKE} Send the same file, with `successes` and `trials` in `columns`, to hierarchical-binomial, which "
        f"lets each row have its own probability, {WITH_REFERENCE}."
    )
    yield Check("overdispersion", "variance over binomial variance", pearson / (k - 1), p_value, message)


@row_checks.register
def _until_successes(rows: UntilSuccesses, groups: Groups) -> Iterator[Check]:
    """The trials up to a number of successes are nearly gamma, with less spread."""
    yield _equal_rates(rows.successes, rows.successes + rows.failures, groups)


@row_checks.register(GammaTotal)
def _gamma(rows: GammaTotal[Any], groups: Groups) -> Iterator[Check]:
    yield _equal_rates(rows.n * rows.shape, rows.total, groups)


@row_checks.register
def _orders(rows: Orders, groups: Groups) -> Iterator[Check]:
    yield from (check._replace(message=_SPLIT) for check in row_checks(rows.conversion, groups))
    yield from row_checks(rows.spend, groups)


@row_checks.register
def _gaussian(rows: Gaussian, groups: Groups) -> Iterator[Check]:
    # The rows of a lift each have their own sd, so all are measured in the group's largest.
    unit = groups.spread(groups.max(np.where(rows.n > 0, rows.sd, 0)))
    df, between = _between_rows(where(rows.n > 0, rows.n * (unit / rows.sd) ** 2, ZERO), rows.mean / unit, groups)
    yield Check(
        "poor-fit", "variance of the means over its expectation", between, special.chdtrc(df, df * between), _SPLIT
    )


@row_checks.register
def _normal(rows: NormalSample, groups: Groups) -> Iterator[Check]:
    df, between = _between_rows(rows.n, rows.mean, groups)
    within_df = groups.sum(rows.n) - df - 1
    f = between / (groups.sum(rows.sum_of_squares) / within_df)
    yield Check("poor-fit", "F of the rows' means", f, special.fdtrc(df, within_df, f), _SPLIT)


def _between_rows(n: Real, means: Real, groups: Groups) -> tuple[Array, Array]:
    """The degrees of freedom and the mean square of a one-way analysis of variance."""
    df = groups.sum(np.asarray(n > 0)) - 1
    return df, np.where(df > 0, groups.sum(n * groups.centre(means, n) ** 2) / df, np.nan)


def _equal_rates(shapes: Real, totals: Real, groups: Groups) -> Check:
    """Bartlett's test holds if each row stopped at a number of events, and Pearson's if at a time. Both must fail."""
    counts, times = _only(totals > 0, groups, shapes, totals)
    counts, seen = _only(counts > 0, groups, counts, times)
    df, events = groups.sum(counts > 0) - 1, groups.sum(counts)
    deviance = 2 * groups.sum(special.rel_entr(counts, seen * groups.spread(events / groups.sum(seen))))
    deviance /= 1 + (groups.sum(np.where(counts > 0, 1 / counts, 0)) - 1 / events) / (6 * df)
    p = np.maximum(special.chdtrc(df, deviance), poisson_dispersion(counts, times, groups).p_value)
    return Check("poor-fit", "deviance of the rows over its expectation", deviance / df, p, _SPLIT)


def _only(kept: Mask, groups: Groups, *columns: Real) -> list[Array]:
    """Whole columns, with 0 in the other rows."""
    return [np.where(np.broadcast_to(kept, groups.sizes.sum()), column, 0.0) for column in columns]
