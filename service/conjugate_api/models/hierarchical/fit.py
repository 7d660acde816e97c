"""Whether one population explains all the units. The units are held against the population that fits them best."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate
from conjugate_api.errors import NumericalError
from conjugate_api.likelihoods.checks import Check
from conjugate_api.likelihoods.conflict import two_sided
from conjugate_api.models.hierarchical.counts import CountUnits
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.models.hierarchical.units import Units
from conjugate_api.numerics.elementwise import NAN, Real

_FEWEST = 10  # With fewer units, the fitted spread takes in any outlier.
_TRIED = 20  # Exact tails are worked out for this many of the furthest units on each side.
# Among fewer units than _MANY, an outlier widens the best fit enough to hide in it. So a unit whose corrected p-value
# is under _SUSPECT is also held against the other units alone, at this many spreads.
_MANY, _SUSPECT, _SPREADS = 60, 0.5, 12
# A unit is named by its data, in words that hold whichever form they were sent in. The keys are `Units.fields`.
_IN_WORDS: dict[tuple[str, ...], str] = {
    ("successes", "trials"): "{:.0f} successes in {:.0f} trials",
    ("values", "exposures"): "a count of {:.0f} in an exposure of {:.10g}",
    ("values", "standard_errors"): "the estimate {:.10g} and a standard error of {:.6g}",
}


class _Finding(NamedTuple):
    statistic: Real = NAN
    p_value: Real = NAN
    message: str = ""


def _best_fit(units: Units) -> Conjugate | None:
    reference = Population(units)
    if units.count < _FEWEST or not reference.proper:
        return None
    ((_, posterior),) = reference.posteriors
    return posterior.best_fit


def _tail_given_the_rest(units: Units, unit: int) -> Real:
    """The unit's two-sided tail in the posterior predictive distribution that all the other units give."""
    rest = Population(units.tally(*units.data, units.weights - (np.arange(units.weights.size) == unit)))
    weights, members, shares = rest.joined(lambda posterior: posterior.few_populations(_SPREADS))
    tails = units.plain(units.values[unit], units.sizes[unit]).predictive_tails(members)
    return two_sided(*(weights @ (shares * tail).sum(axis=0).ravel() for tail in tails))


def _outlier(units: Units, population: Conjugate) -> _Finding:
    """The least two-sided tail of any unit, with Bonferroni's correction."""
    moved = units.plain(units.values, units.sizes).update_one(population)
    order = np.argsort((moved.mean - population.mean) / moved.sd)
    tried = np.union1d(order[:_TRIED], order[-_TRIED:])
    tails = np.asarray(units.plain(units.values[tried], units.sizes[tried]).surprise(population))
    least, furthest = tails.min(), tried[tails.argmin()]
    if units.count < _MANY and least * units.count < _SUSPECT:
        with suppress(NumericalError):
            least = min(least, _tail_given_the_rest(units, furthest))
    unit = _IN_WORDS[units.fields].format(units.values[furthest], units.sizes[furthest])
    message = (
        f"The unit with {unit} lies further out than one population explains, so `spread` is inflated, and the "
        "intervals for a new unit are unsound. Check it for a slip. If it is another kind of unit, leave it out and "
        "send the rest again: the answer then holds for units like those."
    )
    return _Finding(-special.ndtri(max(least / 2, 1e-300)), min(least * units.count, 1.0), message)


def _zeros(units: Units, population: Conjugate) -> _Finding:
    """The excess of units with no events, and its p-value. A Poisson tail of the same variance bounds the true tail."""
    chances = np.exp(units.plain(0 * units.sizes, units.sizes).log_evidence(population))
    zeros = units.weights @ (units.values == 0)
    excess, variance = zeros - units.weights @ chances, units.weights @ (chances * (1 - chances))
    message = (
        "There are more zeros than one population explains, so `mean` blends units where events cannot happen with "
        "units where they can. It still serves as their average, but `new_unit` and predictions are unsound. For the "
        f"share of units with any event, send `successes` {units.count - zeros:.0f} and `trials` {units.count:.0f} "
        "to beta-binomial, with the prior named `jeffreys`. For the units where events can happen, leave out those "
        f"with 0 in `{units.fields[0]}` and send the rest again. That overstates their mean if many zeros are chance."
    )
    return _Finding(excess, special.gammainc(excess + variance, variance) if excess > 0 else 1.0, message)


def fit_checks(groups: Sequence[Units]) -> Iterator[Check]:
    """Each check has the message of the group that fails it worst."""
    tests = [("poor-fit", "z of the furthest unit", _outlier)]
    if isinstance(groups[0], CountUnits):
        tests.append(("excess-zeros", "zeros less expected zeros", _zeros))
    fits = [_best_fit(units) for units in groups]
    for code, name, test in tests:
        findings = [test(units, fit) if fit else _Finding() for units, fit in zip(groups, fits, strict=True)]
        statistics, p_values = np.array([finding[:2] for finding in findings], float).T
        message = findings[np.nan_to_num(p_values, nan=2).argmin()].message
        yield Check(
            code, name, statistics, p_values, message + " These figures are the worst group's." * (len(groups) > 1)
        )
