"""Each unit's own parameter, with the population integrated out.

    p(θ_i | all units) = Σ weight_k · p(θ_i | y_i, population k)

The sum is over quadrature nodes of the population's posterior, and each term is a conjugate update. The reference rule
has hundreds of nodes. Where there are many units, a rule with a few spreads is tried first: at each spread, the unit's
posterior is taken as the one conjugate with the right mean and sd. It is used only if it matches the reference rule on
a sample of the units that includes the most extreme ones.

Sparse counts can need many nodes, but then most units share a count, and their figures are interpolated in the size.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from operator import methodcaller

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Continuous, Distribution
from conjugate_api.distributions.mixtures.array_mixture import ArrayMixture, mixed_moments, parameters
from conjugate_api.errors import NumericalError, Refusal
from conjugate_api.models.hierarchical.outliers import Outliers
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.models.hierarchical.posterior import Populations
from conjugate_api.models.hierarchical.units import distinct, has_data
from conjugate_api.numerics.elementwise import Array, Indices, Real, Tails, take
from conjugate_api.numerics.smooth_runs import smooth_along_runs

_FEW_UNITS = 60  # Up to this many different units, trying a shorter rule would cost more than it saves.
_SPREADS = (1, 2, 4, 7, 12, 20)  # These are the numbers of spreads in the shorter rules.
_CLOSE = 4e-4  # A shorter rule must be within this share of an interval's width. The promise is 1e-3.
# The reference rule's cdf errs by this share of the least probability that the answer rests on. A few units can afford
# the nodes for a smaller one.
_TOLERANCE, _FINE_TOLERANCE = 1e-3, 1e-5
_STRAIGHT = 5e-4  # A line between two units must predict the one between them to this share of its sd.
_CELLS = 65_536  # This many units times nodes are worked on at a time.

# For the units' posteriors and a figure's own arguments, a figure gives a column.
Figure = Callable[..., Real]


class UnitPosteriors:
    """The rule that gives each unit its posterior. `level` and `quantiles` are what will be asked of it."""

    def __init__(
        self, population: Population, level: float, quantiles: Sequence[float] = (), outliers: Outliers | None = None
    ) -> None:
        self.population, self.units, self.outliers = population, population.units, outliers
        self._asked = [(1 - level) / 2, (1 + level) / 2, *([min(quantiles), max(quantiles)] if quantiles else [])]
        least = min(0.025, level / 2, *(min(p, 1 - p) for p in self._asked))
        many = self.units.values.size > _FEW_UNITS
        tolerance = least * (_TOLERANCE if many else _FINE_TOLERANCE)
        self.reference = population.joined(lambda posterior: posterior.populations(tolerance))
        self.rule = (many and self._shorter_rule()) or self.reference
        self.cost = self.rule.weights.size + (outliers.log_weights.size if outliers else 0)

    def under(self, rule: Populations, values: Array, sizes: Array) -> ArrayMixture:
        updated = self.units.plain(values, sizes).update_one(rule.members)
        if len(rule.shares) > 1:
            updated = self.units.conjugate.with_moments(*mixed_moments(rule.shares, updated.mean, updated.sd))
        else:
            updated = self.units.conjugate(*(each[0] for each in parameters(updated)))
        mixture = ArrayMixture.of(rule.weights[:, None], updated)
        return self.outliers.blended(mixture, values, sizes) if self.outliers else mixture

    def _shorter_rule(self) -> Populations | None:
        """It declines, with None, if no short rule is close enough to the reference."""
        values, sizes = self.units.values, self.units.sizes
        estimates, spaced = self.units.plain(values, sizes).best_fit, np.linspace(0, values.size - 1, 8).astype(int)
        typical = self.population.posteriors[0][1].best_fit
        moved = self.units.plain(values, sizes).update_one(typical)
        keys = values, sizes, estimates, (moved.mean - typical.mean) / moved.sd
        tried = np.unique([np.argpartition(key, spaced)[spaced] for key in keys])

        def quantiles(rule: Populations) -> Array:
            posteriors = self.under(rule, values[tried], sizes[tried])
            return np.array([posteriors.quantile(p) for p in self._asked])

        exact = quantiles(self.reference)
        allowed = _CLOSE * np.fmax(exact[1] - exact[0], np.fmax(exact - exact[1], exact[0] - exact))
        for spreads in _SPREADS:
            with suppress(NumericalError):  # With very few events, a short rule may have no quantiles at all.
                rule = self.population.joined(methodcaller("few_populations", spreads))
                if (abs(quantiles(rule) - exact) < allowed).all():
                    return rule
        return None

    def figures(self, figure: Figure, values: Array, sizes: Array, *arguments: Real) -> Array:
        """A figure of each of these units, which all have data."""
        if self.cost * values.size > limits.EMPIRICAL_WORK:
            most = limits.EMPIRICAL_WORK // self.cost
            advice = "Send fewer rows at a time, or the hierarchical family's new_unit_prior as the prior"
            detail = f"is limited to {most:,} different rows when they say this little about their population"
            raise Refusal(f"{detail}. {advice}", "prior", "name")
        step = max(_CELLS // self.cost, 1)
        runs = [slice(start, start + step) for start in range(0, values.size, step)]
        return np.concatenate(
            [
                figure(self.under(self.rule, values[run], sizes[run]), *(take(each, run) for each in arguments))
                for run in runs
            ]
        )

    @cached_property
    def new_unit(self) -> Continuous:
        ordinary = self.population.mixed(lambda posterior: posterior.new_unit)
        return self.outliers.new_unit(ordinary) if self.outliers else ordinary


class RowPosteriors(Distribution):
    """A column with each row's posterior. A row with no data has that of a new unit."""

    def __init__(self, units: UnitPosteriors, values: Array, sizes: Array) -> None:
        self._units, self._seen = units, np.asarray(has_data(sizes))
        self._values, self._sizes = values[self._seen], sizes[self._seen]
        self.support = units.units.conjugate.support

    @cached_property
    def _distinct(self) -> tuple[list[Array], Indices]:
        return distinct(self._values, self._sizes)

    def _for_all_rows(self, of_seen: Callable[[], Array], figure: Figure, *arguments: Real) -> Array:
        seen, found = self._seen, np.empty(self._seen.size)
        if not seen.all():
            found[~seen] = figure(self._units.new_unit, *(take(each, ~seen) for each in arguments))
        if seen.any():
            found[seen] = of_seen()
        return found

    def _each(self, figure: Figure, *arguments: Real) -> Array:
        """A figure of each row. Unless the arguments are columns, it is worked out once for rows that are alike."""

        def of_seen() -> Array:
            if any(map(np.ndim, arguments)):
                own = (take(each, self._seen) for each in arguments)
                return self._units.figures(figure, self._values, self._sizes, *own)
            (values, sizes), index = self._distinct
            return self._units.figures(figure, values, sizes, *arguments)[index]

        return self._for_all_rows(of_seen, figure, *arguments)

    def _interpolated(self, figure: Figure, scale: Callable[[Indices, Array], Real]) -> Array:
        """A figure of each distinct row, to within a small share of `scale`."""
        (values, sizes), _ = self._distinct

        def of_rows(rows: Indices) -> Array:
            return self._units.figures(figure, values[rows], sizes[rows])

        if self._units.cost == 1:  # One conjugate's figures cost less than the search for straight stretches.
            return of_rows(np.arange(values.size))
        return smooth_along_runs(of_rows, values, np.log(sizes), lambda *found: _STRAIGHT * scale(*found))

    @cached_property
    def _distinct_sds(self) -> Array:
        return self._interpolated(lambda rows: rows.sd, lambda _, sds: sds)

    def _place(self, figure: Figure) -> Array:
        """A mean or a quantile of each row."""

        def of_seen() -> Array:
            return self._interpolated(figure, lambda rows, _: self._distinct_sds[rows])[self._distinct[1]]

        return self._for_all_rows(of_seen, figure)

    def tails(self, x: Real) -> Tails:
        above = self._each(lambda rows, x: rows.tails(x)[1], x)
        return 1 - above, above

    def inverse(self, below: Real, above: Real) -> Real:
        if np.ndim(below):
            return self._each(lambda rows, *tails: rows.inverse(*tails), below, above)
        return self._place(lambda rows: rows.inverse(below, above))

    def log_density(self, x: Real) -> Real:
        return self._each(lambda rows, x: rows.log_density(x), x)

    @cached_property
    def mean(self) -> Real:
        return self._place(lambda rows: rows.mean)

    @cached_property
    def sd(self) -> Real:
        return self._for_all_rows(lambda: self._distinct_sds[self._distinct[1]], lambda rows: rows.sd)

    @cached_property
    def expm1_moments(self) -> tuple[Real, Real]:
        return self._each(lambda rows: rows.expm1_moments[0]), self._each(lambda rows: rows.expm1_moments[1])
