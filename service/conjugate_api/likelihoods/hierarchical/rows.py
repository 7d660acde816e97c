"""Each unit's own posterior, with the population integrated out."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.cubed_normal import CubedNormal
from conjugate_api.distributions.mixtures.column_mixture import ColumnMixture
from conjugate_api.distributions.mixtures.node_mixture import mixed_moments
from conjugate_api.errors import NumericalError, Refusal
from conjugate_api.likelihoods.hierarchical.posterior import Posterior
from conjugate_api.likelihoods.hierarchical.units import Units, distinct
from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real, Tails
from conjugate_api.numerics.integration.gauss_rules import gauss_rule

_EXACT_ROWS = 1_000  # up to here, a row is a mixture of its exact posteriors at the nodes
_CLOSE = 3e-4  # of an interval's width, in the rows tried: a third of what is promised past those rows
_TOLERANCE = 4e-7  # in that mixture's cdf, as a share of the least probability that the answer rests on
# Of Newton's method, for an interval that holds nearly everything. Their squares are well inside each promise.
_LAST_STEP, _LAST_ROUGH_STEP = 2e-3, 1e-2
_CONJUGATE_COST = 2  # of a node with an incomplete beta or gamma, against a nearly normal one, at the least
_CHUNK = 65_536  # rows times nodes at a time

Join = Callable[[Array, Real, Real], Distribution]  # from the spreads' weights, and the means and sds at them
Rule = Callable[[Array, Array], Distribution]  # from units' values and sizes, to their posteriors


class UnitPosteriors:
    """Many rows leave little doubt about the population, so a few nodes serve. Cheap rules are tried against all."""

    def __init__(self, posterior: Posterior[Any], rows: int, level: float, quantiles: Sequence[float] = ()) -> None:
        self.posterior, self.level = posterior, level
        self.units: Units = posterior.units
        self._asked = [(1 - level) / 2, (1 + level) / 2, *([min(quantiles), max(quantiles)] if quantiles else [])]
        least = min(0.025, level / 2, *(min(p, 1 - p) for p in self._asked))
        weights, self._given_nodes = posterior.unit_mixture(_TOLERANCE * least)
        self.weights = weights / weights.sum()
        cheaper = self._cheapest_rule() if rows > _EXACT_ROWS else None
        self.rule, self.cost = cheaper or (self._exact, _CONJUGATE_COST * weights.size)
        if self.cost * self.units.values.size > limits.EMPIRICAL_WORK:
            raise Refusal(
                f"is limited to {limits.EMPIRICAL_WORK // self.cost:,} different rows when they say this little about "
                "their population. Round the sizes so that rows repeat, or send the hierarchical family's "
                "new_unit_prior as the prior",
                "prior",
                "name",
            )

    def _exact(self, values: Array, sizes: Array) -> Distribution:
        rows = self.units.plain(values[:, None], sizes[:, None])
        return ColumnMixture(self.weights, self._given_nodes(rows), self.units.matching, _LAST_STEP * self.level)

    def _collapsed(self, order: int, join: Join) -> Rule:
        """At each of a few spreads, only a row's mean and sd are kept."""
        slices = self.posterior.slices
        squares, weights = gauss_rule(slices.axis**2, slices.weights, order)
        scale = slices.dispersion[0] / np.sinh(slices.axis[0])
        moments_given = self.posterior.unit_moments(scale * np.sinh(squares**0.5))
        return lambda values, sizes: join(weights, *moments_given(self.units.plain(values[:, None], sizes[:, None])))

    def _one_conjugate(self, weights: Array, means: Real, sds: Real) -> Distribution:
        return self.units.matching(*mixed_moments(weights, means, sds))

    def _cubed_normal(self, mean: Real, sd: Real) -> Distribution:
        return CubedNormal(mean, sd, self.units.skewness(mean, sd))

    def _nearly_normal(self, weights: Array, means: Real, sds: Real) -> Distribution:
        return ColumnMixture(weights, self._cubed_normal(means, sds), self._cubed_normal, _LAST_ROUGH_STEP * self.level)

    def _conjugates(self, weights: Array, means: Real, sds: Real) -> Distribution:
        return ColumnMixture(
            weights, self.units.matching(means, sds), self.units.matching, _LAST_ROUGH_STEP * self.level
        )

    def _cheapest_rule(self) -> tuple[Rule, int] | None:
        values, sizes = self.units.values, self.units.sizes
        spaced = np.linspace(0, values.size - 1, 10).astype(int)
        estimates = self.units.plain(values, sizes).best_fit
        surprising = (estimates - np.median(estimates)) / self._collapsed(1, self._one_conjugate)(values, sizes).sd
        tried = np.unique([np.argsort(key)[spaced] for key in (values, sizes, estimates, surprising)])

        def quantiles(rule: Rule) -> Array:
            rows = rule(values[tried], sizes[tried])
            return np.array([rows.quantile(p) for p in self._asked])

        exact = quantiles(self._exact)
        rules = [(order, self._one_conjugate, 1) for order in (1, 2, 4)]
        rules += [(order, self._nearly_normal, order) for order in (4, 6, 9, 14)]
        rules += [(order, self._conjugates, _CONJUGATE_COST * order) for order in (4, 6, 9, 14)]
        for order, join, cost in rules:
            if order < self.posterior.slices.axis.size:
                rule = self._collapsed(order, join)
                with suppress(NumericalError):  # with very few events, a cheap rule may have no quantiles at all
                    if (abs(quantiles(rule) - exact) < _CLOSE * (exact[1] - exact[0])).all():
                        return rule, cost
        return None

    def of(self, values: Array, sizes: Array) -> list[tuple[slice, Distribution]]:
        """For units with data, a run of them at a time."""
        step = max(_CHUNK // self.cost, 1)
        runs = (slice(start, start + step) for start in range(0, values.size, step))
        return [(run, self.rule(values[run], sizes[run])) for run in runs]


class RowPosteriors(Distribution):
    """A column: each row's posterior, where a row with no data has that of a new unit."""

    def __init__(self, units: UnitPosteriors, values: Array, sizes: Array) -> None:
        self._units, self._seen = units, (sizes > 0) & (sizes < np.inf)
        self._values, self._sizes = values[self._seen], sizes[self._seen]
        self.link = link = units.units.link
        self.support = (link.inverse(-np.inf), link.inverse(np.inf))

    @cached_property
    def _distinct(self) -> tuple[list[tuple[slice, Distribution]], Indices]:
        values, sizes, index = distinct(self._values, self._sizes)
        return self._units.of(values, sizes), index

    def _each(self, figure: Callable[..., Real], *arguments: Real) -> Array:
        """A figure of each row. Unless the arguments are columns, it is worked out once for rows that are alike."""
        seen, found = self._seen, np.empty(self._seen.size)
        if not seen.all():
            found[~seen] = figure(self._units.posterior.new_unit, *(_taken(each, ~seen) for each in arguments))
        if seen.any():
            in_columns = any(map(np.ndim, arguments))
            runs, index = (self._units.of(self._values, self._sizes), slice(None)) if in_columns else self._distinct
            of_seen = [_taken(each, seen) for each in arguments]
            parts = [np.asarray(figure(rows, *(_taken(each, run) for each in of_seen))) for run, rows in runs]
            found[seen] = np.concatenate(parts)[index]
        return found

    def tails(self, x: Real) -> Tails:
        above = self._each(lambda rows, x: rows.tails(x)[1], x)
        return 1 - above, above

    def inverse(self, below: Real, above: Real) -> Real:
        return self._each(lambda rows, *tails: rows.inverse(*tails), below, above)

    def log_density(self, x: Real) -> Real:
        return self._each(lambda rows, x: rows.log_density(x), x)

    @cached_property
    def mean(self) -> Real:
        return self._each(lambda rows: rows.mean)

    @cached_property
    def sd(self) -> Real:
        return self._each(lambda rows: rows.sd)


def _taken(number: Real, rows: Flags | slice) -> Real:
    return number[rows] if isinstance(number, np.ndarray) else number
