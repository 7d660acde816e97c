"""The posterior of a location u and a scale v, from a model's log density alone.

    p(v) = ∫ p(u, v) du                                       the scale's marginal, whose total is the evidence
    p(x) = ∫ p((x - shift(v)) / stretch(v), v) / |stretch(v)| dv    a quantity that is linear in u, given v
    p(x) = ∫ p(u, v(x, u)) · dv/dx du                         a quantity that rises with v, given u
    p(x) = ∬ p(x | u, v) · p(u, v) du dv                      a new value from the population

`slices.py` integrates over u, and `one_parameter.py` over v. Everything is on the linked scale.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np
from scipy import special
from scipy.interpolate import RegularGridInterpolator

from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.univariate import Linked
from conjugate_api.integrated.one_parameter import (
    Conditional,
    LogDensity,
    Peak,
    Terms,
    Unknown,
    depth_for_moments,
    highest_peak,
    rounding_noise,
)
from conjugate_api.integrated.rules import Rule, checked_log_sums, even_checks, log_sums
from conjugate_api.integrated.slices import DenseNodes, Model, Slices, evaluate
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.numerics.integration.trapezoid import Bend, Nodes, nodes_about_two_bends
from conjugate_api.numerics.tolerances import INTEGRAND_DEPTH, TABLE_DEPTH

Line: TypeAlias = Callable[[Array], tuple[Real, Real]]  # For some v, this gives a shift and a stretch.
# For a quantity's value and some u, this gives the v that they imply, and the log of its slope in the value.
SolvedForScale: TypeAlias = Callable[[Array, Array], tuple[Real, Real]]
LocationFor: TypeAlias = Callable[[Array, Real], Real]
Population: TypeAlias = Callable[[Array, Array], Linked]  # For some u and v, this gives a new value's distribution.

# Beyond the scan, a slice whose log is this far below the highest is not searched, since rounding would hide its peak.
_HOPELESS = 1e7
_FAR_BELOW = 200.0  # A log density this far below 0 needs no accuracy.
_POINTS_AT_A_TIME = 48  # Each integral in a slice is for this many x at once, to share its overhead.
_SLICE_TOLERANCE = 5e-4  # The error of an integral over u is under the square of its measure.
_NEGLIGIBLE_SLICE = np.log(1e-11)  # A slice that needs adaptive integrals is left out if its log probability is less.


class JointPosterior:
    """Each part is worked out when it is first asked for. `depth` is how far its quantities' tails are followed."""

    def __init__(self, model: Model, depth: float = TABLE_DEPTH) -> None:
        self.model, self.depth = model, depth

    @cached_property
    def _scan(self) -> Slices:
        return Slices.found_from(self.model, self.model.scan, *self.model.guess(self.model.scan))

    def rough_peaks(self, v: Array) -> tuple[Array, Array]:
        """The model's guess at the place and width of each slice's peak, corrected by its error along the scan."""
        scan, (place, width), (scan_place, scan_width) = self._scan, self.model.guess(v), self.model.guess(self._scan.v)
        offset = np.interp(v, scan.v, (scan.peaks.place - scan_place) / scan_width)
        return place + offset * width, width * np.interp(v, scan.v, scan.peaks.width / scan_width)

    def slices(self, v: Array) -> Slices:
        return Slices.found_from(self.model, v, *self.rough_peaks(v))

    def _log_scale_density(self, v: Array) -> Array:
        scan, (place, width) = self._scan, self.rough_peaks(v)
        logs = evaluate(self.model, place[:, None], v[:, None])[:, 0]
        searched = (logs > scan.peaks.height.max() - _HOPELESS) | ((scan.v[0] <= v) & (v <= scan.v[-1]))
        if searched.any():
            logs[searched] = Slices.found_from(self.model, v[searched], place[searched], width[searched]).log_totals()
        return logs

    @cached_property
    def scale_peak(self) -> Peak:
        return highest_peak(self._log_scale_density, self._scan.v, self._scan.laplace_log_totals)

    @cached_property
    def location_peak(self) -> Peak:
        """The peak of u, in the slice at the peak of v."""
        (place,), (width,), _ = self.slices(np.array([self.scale_peak.place])).peaks
        return Peak(place, width)

    @cached_property
    def scale(self) -> Unknown:
        """The marginal of v."""
        model, v = self.model, np.array([self.scale_peak.place])
        (place,), (width,) = self.rough_peaks(v)
        noise = rounding_noise(lambda u: evaluate(model, u[None], v[None])[0], Peak(place, min(width, 1)))
        depth = depth_for_moments(model.tail_order) + self.depth - TABLE_DEPTH
        return Unknown(self._log_scale_density, self.scale_peak, depth, max(noise, model.noise), model.small_spread)

    @property
    def log_evidence(self) -> float:
        return self.scale.log_evidence

    @cached_property
    def location(self) -> Interpolated:
        """The marginal of u."""
        return self.linear(lambda _: (0.0, 1.0))

    def linear(self, line: Line) -> Interpolated:
        """The marginal of shift(v) + stretch(v) · u."""
        return self.scale.marginal(_Linear(self, line), self.depth)

    def adaptive_linear_log_density(self, line: Line, x: Array) -> Array:
        """The log density of the same quantity at some x, by the reference method."""
        return _Linear(self, line).adaptive_log_density(x, self.scale.table)

    def of_scale(self, quantity: Callable[[Array, Array], Real], solved: SolvedForScale) -> Interpolated:
        """The marginal of quantity(u, v), which rises with v. Here it is u that is integrated out last.

        The rule for that is even in s, where u = centre + width · sinh(s), since the tails of u may be long.
        """
        location = self.location
        on_axis = Unknown(location.log_density_on_axis, Peak(0.0, 1.0), self.depth, noise=0.0)
        return on_axis.marginal(_OfScale(self, quantity, solved), self.depth)

    def predictive(self, population: Population, location_for: LocationFor = lambda x, _: x) -> Interpolated:
        """The marginal of a new value, which has the distribution `population(u, v)`.

        As a function of u, that density at x changes fastest near `location_for(x, v)`.
        """
        return self.scale.marginal(_Predictive(self, population, location_for), self.depth)

    def dense_nodes(self, rule: Rule, population: Population) -> Nodes:
        """Nodes in u for each of the rule's slices, close enough to average the population's density or cdf over."""
        return _population_nodes(self.slices(rule.nodes), rule, population).nodes

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Joint draws of u and v. The quantiles of u are interpolated between closely spaced slices."""
        scores = np.linspace(-5.5, 5.5, 177)
        levels = special.ndtr(scores)
        knots = np.unique(self.scale.table.quantile(levels))
        quantiles = RegularGridInterpolator((knots, scores), self.slices(knots).rough_quantiles(levels))
        v = self.scale.table.draw(rng, n)
        return quantiles((v.clip(knots[0], knots[-1]), rng.standard_normal(n).clip(scores[0], scores[-1]))), v


class _ChangeOfVariable(Conditional):
    """A quantity that takes the place of one parameter. The other, here called t, is integrated out."""

    @abstractmethod
    def log_joint(self, x: Array, t: Array) -> Array:
        """log p(x, t), where x is one row or a column, and t is a column."""

    def terms(self, rule: Rule, unknown: Interpolated) -> Terms:
        log_marginal = unknown.log_density(rule.nodes)
        return Terms(
            np.arange(rule.nodes.size), lambda x: self.log_joint(x[None], rule.nodes[:, None]).T, -log_marginal
        )

    def adaptive_log_density(self, x: Array, unknown: Interpolated) -> Array:
        def log_conditional(rows: Indices, t: Array) -> Real:
            points, t = np.broadcast_arrays(x[rows], t)
            return self.log_joint(points.reshape(-1, 1), t.reshape(-1, 1)).reshape(t.shape) - unknown.log_density(t)

        return unknown.log_average(log_conditional, x.size)


class _Linear(_ChangeOfVariable):
    tolerance = 1e-4

    def __init__(self, posterior: JointPosterior, line: Line) -> None:
        self.posterior, self.line = posterior, line

    def rough_moments(self, v: Array) -> tuple[Real, Real]:
        (place, width), (shift, stretch) = self.posterior.rough_peaks(v), self.line(v)
        return shift + stretch * place, np.abs(stretch) * width

    def log_joint(self, x: Array, t: Array) -> Array:
        shift, stretch = self.line(t)
        logs = evaluate(self.posterior.model, np.asarray((x - shift) / stretch), t)
        return np.asarray(logs - np.log(np.abs(stretch)) - self.posterior.log_evidence)


class _OfScale(_ChangeOfVariable):
    most_halvings = 1

    def __init__(
        self, posterior: JointPosterior, quantity: Callable[[Array, Array], Real], solved: SolvedForScale
    ) -> None:
        self.posterior, self.quantity, self.solved = posterior, quantity, solved

    def rough_moments(self, v: Array) -> tuple[Real, Real]:
        u = self.posterior.location.from_axis(v)
        low, middle, high = np.asarray(self.quantity(u, self.posterior.scale.typical[:, None]))
        return middle, (high - low) / 2

    def log_joint(self, x: Array, t: Array) -> Array:
        location = self.posterior.location
        v, log_slope = self.solved(x, u := location.from_axis(t))
        logs = evaluate(self.posterior.model, u, np.asarray(v))
        return np.asarray(logs + log_slope + location.log_slope(t) - self.posterior.log_evidence)


def _population_nodes(slices: Slices, rule: Rule, population: Population) -> DenseNodes:
    """As a function of u, a new value's density is a peak as wide as the population, which the nodes must resolve."""
    return slices.dense_nodes(rule.log_weights, lambda rows, u: population(u, slices.v[rows]).rough_sd)


class _Predictive(Conditional):
    # Given x, the integrand is a nearly normal peak in v, whose error is under the cube of the measure. Finer rules are
    # costly here, so the check asks no more than that needs.
    tolerance, most_halvings = 3e-3, 3

    def unchecked_margin(self, nodes: Array) -> Real:
        """A new value's tails are promised only to 1e-10, absolute, so those beyond 2e-9 need no check."""
        return -12.0

    def __init__(self, posterior: JointPosterior, population: Population, location_for: LocationFor) -> None:
        self.posterior, self.population, self.location_for = posterior, population, location_for

    def rough_moments(self, v: Array) -> tuple[Real, Real]:
        (place, width), longest = self.posterior.rough_peaks(v), self.posterior.model.longest_spacing(v)
        # A population with a tiny shape has a huge sd, but still has a bend about as wide as the longest spacing.
        return place, np.hypot(width, np.fmin(self.population(place, v).rough_sd, 5 * longest))

    def terms(self, rule: Rule, unknown: Interpolated) -> Terms:
        """A slice has a term for each of its nodes. If those do not cover every x, it has one term in all."""
        slices = self.posterior.slices(rule.nodes)
        dense = (row, u, log_mass), covered = _population_nodes(slices, rule, self.population)
        is_partial = ~np.isinf(covered).all(axis=1) & (rule.log_weights > _NEGLIGIBLE_SLICE)
        kept = ~(np.isnan(covered[:, 0]) | is_partial)[row] & (log_mass + rule.log_weights[row] > -INTEGRAND_DEPTH)
        row, log_mass, at_nodes = row[kept], log_mass[kept], self.population(u[kept], rule.nodes[row[kept]])
        (partial,) = is_partial.nonzero()
        partial_terms = [self._partial_slice(slices, dense, index) for index in partial.tolist()]

        def logs(x: Array) -> Array:
            table = at_nodes.log_density_table(x) if row.size else np.empty((x.size, 0))
            return np.column_stack([table, *(term(x) for term in partial_terms)]) if partial_terms else table

        log_weights = np.append(log_mass, np.zeros(partial.size))
        return Terms(np.append(row, partial), logs, log_weights, _POINTS_AT_A_TIME if partial_terms else 1)

    def _partial_slice(self, slices: Slices, dense: DenseNodes, row: int) -> LogDensity:
        """A new value's log density in one slice: a sum where the nodes cover x, and an integral elsewhere."""
        (rows, u, log_mass), (low, high), v = dense.nodes, dense.covered[row], slices.v[row]
        own = slice(*rows.searchsorted([row, row + 1]))
        at_nodes, integral = self.population(u[own], v), cache(lambda: self._integral_in_slice(slices, row))

        def summed(x: Array) -> Array:
            return log_sums(at_nodes.log_density_table(x) + log_mass[own])

        def log_density(x: Array) -> Array:
            places, logs = self.location_for(x, v), np.empty(x.size)
            if (near := np.asarray((low < places) & (places < high))).any():
                logs[near] = in_chunks(summed, own.stop - own.start, x[near])
            if not near.all():
                logs[~near] = integral()(x[~near])
            return logs

        return log_density

    def _integral_in_slice(self, slices: Slices, row: int) -> LogDensity:
        """Each x gets nodes that crowd both about the slice's sharpest bend and about the population's.

        Where those fail their check, the reference method takes over: adaptive Gauss-Legendre panels.
        """
        location, v = slices.interpolated(row, self.posterior.scale.noise), slices.v[row]
        (low, high), longest = location.edges[[0, -1]], self.posterior.model.longest_spacing(v)
        bend = Bend(location.sharpest_bend, np.fmin(2.5 * slices.peaks.width[row], 4 * longest))

        def log_density(x: Array) -> Array:
            place = np.clip(self.location_for(x, v), low, high)
            other = Bend(place, np.fmin(2.5 * self.population(place, v).rough_sd + 0 * x, 4 * longest))
            u, log_steps = nodes_about_two_bends(low, high, bend, other)
            terms = location.log_density(u) + self.population(u, v).log_density(x[:, None]) + log_steps
            logs, measure = checked_log_sums(terms, even_checks(u.shape[1])).T
            if (rough := (measure > _SLICE_TOLERANCE) & (logs > -_FAR_BELOW)).any():
                logs[rough] = location.log_average(
                    lambda rows, u: self.population(u, v).log_density(x[rough][rows]), int(rough.sum())
                )
            return np.asarray(logs)

        return log_density
