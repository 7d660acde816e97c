"""Each unit's own posterior, with the population integrated out."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.cubed_normal import CubedNormal
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.mixtures.node_mixture import NodeMixture
from conjugate_api.errors import Refusal
from conjugate_api.likelihoods.hierarchical.posterior import Posterior
from conjugate_api.likelihoods.hierarchical.units import Units, distinct
from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real, Tails

_EXACT_ROWS = 1_000  # up to here, every node serves
_CLOSE = 3e-4  # of an interval's width, in the rows tried: a third of what is promised past those rows
_LEFT_OUT = 1e-8  # the probability of the lightest nodes together
_CONJUGATE_COST = 2  # of a node with an incomplete beta or gamma, against a nearly normal one, at the least
_CHUNK = 65_536  # rows times nodes at a time

Join = Callable[[Array, Real, Real], Distribution]  # from the spreads' weights, and the means and sds at them
Rule = Callable[[Array, Array], Distribution]  # from units' values and sizes, to their posteriors


def _gauss_rule(points: Array, weights: Array, order: int) -> tuple[Array, Array]:
    """Gauss's rule for a discrete distribution, by Lanczos's method (Golub and Welsch 1969)."""
    basis = [weights**0.5]
    for _ in range(order - 1):
        step = points * basis[-1]
        for earlier in basis * 2:  # twice, or rounding would undo it
            step = step - (step @ earlier) * earlier
        basis.append(step / np.linalg.norm(step))
    nodes, vectors = np.linalg.eigh((np.array(basis) * points) @ np.array(basis).T)
    return nodes, vectors[0] ** 2


class UnitPosteriors:
    """Many rows pin the population down, so a few nodes serve. Cheap rules are tried against all the nodes."""

    def __init__(self, posterior: Posterior[Any], rows: int, level: float) -> None:
        self.posterior, self.level = posterior, level
        self.units: Units = posterior.units
        weights = posterior.node_weights
        order = weights.argsort()
        self.nodes = np.sort(order[weights[order].cumsum() > _LEFT_OUT])
        self.weights = weights[self.nodes] / weights[self.nodes].sum()
        self.rule, self.cost = (
            self._cheapest_rule() if rows > _EXACT_ROWS else (self._exact, _CONJUGATE_COST * self.nodes.size)
        )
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
        return NodeMixture(self.weights, self.posterior.given_nodes(rows, self.nodes))

    def _collapsed(self, order: int, join: Join) -> Rule:
        """At each of a few spreads, only a row's mean and sd are kept."""
        slices = self.posterior.slices
        squares, weights = _gauss_rule(slices.axis**2, slices.weights, order)
        moments_given = self.posterior.unit_moments(
            slices.dispersion[0] / np.sinh(slices.axis[0]) * np.sinh(squares**0.5)
        )

        return lambda values, sizes: join(weights, *moments_given(self.units.plain(values[:, None], sizes[:, None])))

    def _one_conjugate(self, weights: Array, means: Real, sds: Real) -> Distribution:
        whole = NodeMixture(weights, Normal(means, sds))
        return self.units.matching(whole.mean, whole.sd)

    def _nearly_normal(self, weights: Array, means: Real, sds: Real) -> Distribution:
        return NodeMixture(weights, CubedNormal(means, sds, self.units.skewness(means, sds)))

    def _conjugates(self, weights: Array, means: Real, sds: Real) -> Distribution:
        return NodeMixture(weights, self.units.matching(means, sds))

    def _cheapest_rule(self) -> tuple[Rule, int]:
        values, sizes = self.units.values, self.units.sizes
        spaced = np.linspace(0, values.size - 1, 10).astype(int)
        estimates = self.units.plain(values, sizes).best_fit
        surprising = (estimates - np.median(estimates)) / self._collapsed(1, self._one_conjugate)(values, sizes).sd
        tried = np.unique([np.argsort(key)[spaced] for key in (values, sizes, estimates, surprising)])
        exact = np.array(self._exact(values[tried], sizes[tried]).interval(self.level))
        rules = [(order, self._one_conjugate, 1) for order in (1, 2, 4)]
        rules += [(order, self._nearly_normal, order) for order in (4, 6, 9, 14)]
        rules += [(order, self._conjugates, _CONJUGATE_COST * order) for order in (4, 6, 9, 14)]
        for order, join, cost in rules:
            if order < self.posterior.slices.axis.size:
                rule = self._collapsed(order, join)
                gaps = abs(np.array(rule(values[tried], sizes[tried]).interval(self.level)) - exact)
                if (gaps < _CLOSE * (exact[1] - exact[0])).all():
                    return rule, cost
        return self._exact, _CONJUGATE_COST * self.nodes.size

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
