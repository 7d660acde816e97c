"""Whether one population explains all the units. The units are held against the population that fits them best."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate
from conjugate_api.likelihoods.checks import Check
from conjugate_api.models.hierarchical.counts import CountUnits
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.models.hierarchical.units import Units
from conjugate_api.numerics.elementwise import NAN, Real

_FEWEST = 10  # With fewer units, the fitted spread takes in any outlier.
_TRIED = 20  # Exact tails are worked out for this many of the furthest units on each side.
_OUTLIER = (
    "A unit lies further out than one population explains, so the spread is inflated, and the intervals for a new unit "
    "are unsound. Look for a slip in the data, or analyse the different kinds of unit apart."
)
_ZEROS = (
    "There are more zeros than one population explains, so the mean blends units where events cannot happen with units "
    "where they can. Its interval is fairly robust, but predictions are not: model presence apart, with beta-binomial."
)


def _best_fit(units: Units) -> Conjugate | None:
    reference = Population(units)
    if units.count < _FEWEST or not reference.proper:
        return None
    ((_, posterior),) = reference.posteriors
    return posterior.best_fit


def _outlier(units: Units, population: Conjugate) -> tuple[Real, Real]:
    """The least two-sided tail of any unit, with Bonferroni's correction."""
    moved = units.plain(units.values, units.sizes).update_one(population)
    order = np.argsort((moved.mean - population.mean) / moved.sd)
    tried = np.union1d(order[:_TRIED], order[-_TRIED:])
    least = np.min(units.plain(units.values[tried], units.sizes[tried]).surprise(population))
    return -special.ndtri(max(least / 2, 1e-300)), min(least * units.count, 1.0)


def _zeros(units: Units, population: Conjugate) -> tuple[Real, Real]:
    """The excess of units with no events, and its p-value. A Poisson tail of the same variance bounds the true tail."""
    chances = np.exp(units.plain(0 * units.sizes, units.sizes).log_evidence(population))
    excess, variance = units.weights @ ((units.values == 0) - chances), units.weights @ (chances * (1 - chances))
    return excess, special.gammainc(excess + variance, variance) if excess > 0 else 1.0


def fit_checks(groups: Sequence[Units]) -> Iterator[Check]:
    tests = [("poor-fit", "z of the furthest unit", _outlier, _OUTLIER)]
    if isinstance(groups[0], CountUnits):
        tests.append(("excess-zeros", "zeros less expected zeros", _zeros, _ZEROS))
    fits = [_best_fit(units) for units in groups]
    for code, name, test, message in tests:
        results = [test(units, fit) if fit else (NAN, NAN) for units, fit in zip(groups, fits, strict=True)]
        statistics, p_values = np.array(results, float).T
        yield Check(code, name, statistics, p_values, message)
