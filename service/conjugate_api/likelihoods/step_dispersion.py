"""Whether the steps of a series scatter more than their family allows, however their level moves.

A step's excursion is how far it lies beyond both of its neighbours: the smaller of the two differences, each over its
sd given the three steps' total, or 0 if the step lies between them. Scatter makes excursions large, but a drift or a
jump does not. Their squares are capped, so that a few slips count for little, and their sum is taken to be gamma.
"""

from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import GammaTotal, Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.normal_sample import NormalSample
from conjugate_api.numerics.elementwise import NAN, Array, Real

CAP = 4.0  # on a squared excursion
# For each step, what a sum of capped squares gains when the steps are normal. The variance counts their overlap.
MEAN, VARIANCE = 0.381, 0.752
TOLERATED = 1.15  # a dispersion that is too slight to matter, and that frequent jumps or skewed counts would give
NEARLY_NORMAL = 10  # values in a step, from which its estimate is near enough to normal
FEWEST = 5  # excursions
FEWEST_EVENTS = 2  # in three steps. One event must fall somewhere, so it says nothing of scatter


class Dispersion(NamedTuple):
    ratio: float  # the variance seen, over the family's
    p_value: float


def step_dispersion(steps: object, weight: Real) -> Dispersion:
    """`steps` is a likelihood whose statistics are columns, before `weight`. NaN where there is no test."""
    squares = _squared_excursions(steps, weight)
    squares = squares[np.isfinite(squares)]
    if squares.size < FEWEST:
        return Dispersion(NAN, NAN)
    capped, count = np.minimum(squares, CAP), squares.size - 1
    total = capped.sum() - capped.max()  # in a short series, even one slip would decide the test
    ratio = squares.mean() / MEAN
    for _ in range(20):  # Huber's estimate of scale, in which the cap follows the estimate down
        ratio = np.minimum(squares, CAP * ratio).mean() / MEAN
    p = special.gammaincc(count * MEAN**2 / VARIANCE, total / TOLERATED * MEAN / VARIANCE)
    return Dispersion(float(ratio), float(p))


@singledispatch
def _squared_excursions(steps: object, weight: Real) -> Array:
    return np.empty(0)


@_squared_excursions.register
def _poisson(steps: Poisson, weight: Real) -> Array:
    events, exposures, weights = _with_data(steps.total, steps.n, steps.total, weight)
    total = _by_threes(events)
    rate = np.where(total >= FEWEST_EVENTS, total / _by_threes(exposures), NAN)
    return _from_estimates(events / exposures, exposures * weights, rate)


@_squared_excursions.register
def _binomial(steps: Binomial, weight: Real) -> Array:
    successes, trials, weights = _with_data(steps.size, steps.successes, steps.size, weight)
    total = _by_threes(trials)
    share = _by_threes(successes) / total
    enough = np.minimum(_by_threes(successes), _by_threes(trials - successes)) >= FEWEST_EVENTS
    variance = np.where(enough, share * (1 - share) * total / (total - 1), NAN)  # the hypergeometric's
    return _from_estimates(successes / trials, trials * weights, variance) if type(steps) is Binomial else np.empty(0)


@_squared_excursions.register
def _gaussian(steps: Gaussian, weight: Real) -> Array:
    means, errors, weights = _with_data(steps.n, steps.mean, steps.standard_error, weight)
    return _from_estimates(means, weights / errors**2, 1.0)


@_squared_excursions.register(GammaTotal)
def _gamma(steps: GammaTotal[Any], weight: Real) -> Array:
    """The log of a rate has a variance of 1 / count, whether each step stopped at a time or at a number of events."""
    counts, totals, weights = _with_data(
        np.where(steps.count >= NEARLY_NORMAL, steps.total, 0), steps.count, steps.total, weight
    )
    return _from_estimates(np.log(counts / totals), counts * weights, 1.0)


@_squared_excursions.register
def _normal(steps: NormalSample, weight: Real) -> Array:
    """Steps of several values show their own variance, which their means may outdo."""
    means, n, squares, weights = _with_data(steps.n, steps.mean, steps.n, steps.sum_of_squares, weight)
    df = _by_threes(n - 1)
    return _from_estimates(means, n * weights, np.where(df >= 3 * NEARLY_NORMAL, _by_threes(squares) / (df - 2), NAN))


def _with_data(sizes: Real, *columns: Real) -> list[Array]:
    return [np.broadcast_to(column, np.shape(sizes))[sizes > 0] for column in columns]


def _by_threes(column: Array) -> Array:
    return column[:-2] + column[1:-1] + column[2:]


def _from_estimates(estimates: Array, sizes: Array, unit_variance: Real) -> Array:
    """An estimate's variance is `unit_variance` over its size."""
    rises = np.diff(estimates) / np.sqrt(1 / sizes[:-1] + 1 / sizes[1:])
    into, out_of = rises[:-1], rises[1:]
    return np.where(into * out_of < 0, np.minimum(into**2, out_of**2), 0) / unit_variance
