"""For counts, the mean has no closed form given the spread, so each slice has quadrature nodes of its own."""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from scipy.interpolate import RegularGridInterpolator

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.mixtures.integrated import Integrated
from conjugate_api.distributions.mixtures.node_mixture import heaviest, log_sum, mixed_moments
from conjugate_api.likelihoods.hierarchical.counts import CountUnits
from conjugate_api.likelihoods.hierarchical.posterior import DEPTH, Posterior
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import INFINITY, Array, Flags, Indices, Real
from conjugate_api.numerics.integration.gauss_rules import thinned
from conjugate_api.numerics.integration.trapezoid import Nodes, reach, trapezoid_nodes
from conjugate_api.numerics.peaks import LogDensities, Peaks, find_peaks
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI

# Node spacings at which the trapezoid rule errs by under 1e-9: in sds of a normal bump, and on the linked scale,
# where a small shape makes a density fall as exp(-e^u).
_PER_SD, _LONGEST_SPACING = 0.8, 0.4
_MOST_EVEN = 1_500  # nodes in a slice. One that needs more is integrated afresh for each point, which is then cheaper
_STRAIGHT = 20.0  # this far past its bend, a log likelihood is straight to 2e-9
_NEGLIGIBLE = 1e-11  # the probability of a slice with uneven nodes below which it is left out
_EVIDENCE_DEPTH = 22.0  # a density followed this far below its peak leaves out under 1e-9 of its integral

LogDensity = Callable[[Array], Array]


class _MeanNodes(NamedTuple):
    nodes: Nodes  # with their log probabilities
    offsets: Array  # for each slice, what turns likelihood times prior into the joint log density
    even: Flags  # the slices whose nodes are close enough for a new unit's density


def _log_totals(nodes: Nodes, peaks: Peaks) -> Array:
    return np.asarray(peaks.height + np.log(np.bincount(nodes.row, np.exp(nodes.log_mass - peaks.height[nodes.row]))))


def _evidence_nodes(log_joint: LogDensities, peaks: Peaks) -> Nodes:
    step, distances = np.fmin(0.6 * peaks.width, 2 * _LONGEST_SPACING), reach(log_joint, peaks, _EVIDENCE_DEPTH)
    # Nodes further apart than the longest spacing can pass the rule's own check by chance, and be 5e-6 off.
    return trapezoid_nodes(log_joint, peaks.place, distances, np.fmin(step, _LONGEST_SPACING), 6 * step)


class CountPosterior(Posterior[CountUnits]):
    widest = 2.0

    def _log_joint(self, dispersion: Array) -> LogDensities:
        """Likelihood times the prior of the linked mean, at each dispersion."""
        log_likelihood, prior = self.units.log_likelihood(dispersion), self.mean_prior
        if not prior.proper:
            return log_likelihood
        return lambda rows, u: log_likelihood(rows, u) + prior.linked.log_density(u)

    @cached_property
    def _slice_log_joint(self) -> LogDensities:
        return self._log_joint(self.slices.dispersion)

    def mean_peaks(self, dispersion: Array) -> Peaks:
        units = self.units
        start = units.rough_mean(dispersion) if units.count else self.mean_prior.linked.mode
        events = units.total / units.width(start) ** 2
        step = np.hypot((1 + events) ** -0.5, np.fmin(dispersion * units.width(start), 2) / (1 + units.count) ** 0.5)
        return find_peaks(self._log_joint(dispersion), start + 0 * dispersion, step)

    def _followed_peaks(self, log_joint: LogDensities, dispersion: Array) -> Peaks:
        """`mean_peaks`, but quicker for starting between those that the scan found."""
        linked_spreads, peaks = self.scan
        at = self.units.linked_spread(dispersion)[0]
        return find_peaks(log_joint, *(np.interp(at, linked_spreads, each) for each in (peaks.place, peaks.width)))

    def log_evidence(self, dispersion: Array) -> Array:
        log_joint = self._log_joint(dispersion)
        peaks = self._followed_peaks(log_joint, dispersion)
        # Laplace's approximation is enough for slices far below the others.
        logs: Array = peaks.height + np.log(peaks.width) + LOG_ROOT_TWO_PI
        (near,) = (logs > np.nanmax(logs, initial=-np.inf) - 300).nonzero()
        peaks = Peaks(*(each[near] for each in peaks))
        logs[near] = _log_totals(_evidence_nodes(lambda rows, u: log_joint(near[rows], u), peaks), peaks)
        return logs

    @cached_property
    def _peaks(self) -> Peaks:
        return self._followed_peaks(self._slice_log_joint, self.slices.dispersion)

    @property
    def _long_tailed(self) -> Flags:
        """Under a flat prior on a log rate, wide slices have a tail that falls only as exp(-units · u / spread²)."""
        return (self.slices.dispersion > 1) & (not self.mean_prior.proper)

    @cached_property
    def _nodes(self) -> _MeanNodes:
        (dispersion, weights, _), peaks, log_joint = self.slices, self._peaks, self._slice_log_joint
        distances = reach(log_joint, peaks, np.fmax(DEPTH + np.log(weights), 8))
        # A unit's distribution is a bump in the mean too, and the nodes must resolve it wherever it lies.
        narrowest = np.clip(0, peaks.place - distances[:, 0] / 2, peaks.place + distances[:, 1] / 2)
        widths = (1.5 * peaks.width**-2 + (dispersion * self.units.width(narrowest)) ** -2) ** -0.5
        spacing, length = np.fmin(_PER_SD * widths, _LONGEST_SPACING), distances.sum(axis=1)
        even = length < _MOST_EVEN * spacing
        spacing = np.where(even, spacing, np.fmax(spacing, np.fmin(peaks.width / 50, _LONGEST_SPACING)))
        bend = np.where(even, 4 * length, 8 * np.fmin(peaks.width, 1))
        place = peaks.place
        if (long := self._long_tailed & ~even).any():  # even about the likelihood's bend, and geometric along its tail
            exposures = np.log([self.units.sizes.min(), self.units.sizes.max()])
            place = np.where(long, -2 * np.log(dispersion) - exposures.mean(), place)
            distances = np.fmax(distances + (place - peaks.place)[:, None] * [1, -1], 1)
            spacing, bend = np.where(long, 0.25, spacing), np.where(long, _STRAIGHT + np.ptp(exposures), bend)
        nodes = trapezoid_nodes(log_joint, place, distances, spacing, bend)
        offsets = np.log(weights) - _log_totals(nodes, peaks)
        return _MeanNodes(nodes._replace(log_mass=nodes.log_mass + offsets[nodes.row]), offsets, even)

    @cached_property
    def _typical(self) -> tuple[float, float, float]:
        """The linked mean's peak and its width, and the dispersion, in the likeliest slice."""
        best = int(self.slices.weights.argmax())
        return self._peaks.place[best], min(self._peaks.width[best], 1e3), self.slices.dispersion[best]

    @cached_property
    def mean(self) -> Distribution:
        if not self.units.count:
            return self.mean_prior
        (rows,), offsets = (self.slices.weights > np.exp(-DEPTH)).nonzero(), self._nodes.offsets

        def log_density(u: Array) -> Array:
            return log_sum(self._slice_log_joint(rows, u[None]).T + offsets[rows])

        table, link = Interpolated(log_density, *self._typical[:2], noise=self.noise), self.units.link
        values, (has_moments, has_reciprocal) = link.inverse(table.points), self.units.mean_moments(self.mean_prior)
        moments = table.moments(values) if has_moments else (INFINITY, INFINITY)
        return Integrated(table, link, *moments, table.moments(1 / values)[0] if has_reciprocal else INFINITY)

    def _slice(self, row: int) -> Interpolated:
        """The linked mean's distribution in one slice."""
        log_joint = partial(self._slice_log_joint, np.array([row]))
        width = min(self._peaks.width[row], 10)
        return Interpolated(lambda u: log_joint(u[None])[0], self._peaks.place[row], width, DEPTH, self.noise)

    def _new_unit_at_nodes(self, slices: Flags) -> LogDensity:
        """These slices' part of a new unit's linked density. So are the next two."""
        row, u, logs = self._nodes.nodes
        if not (kept := slices[row] & (logs > -DEPTH)).any():
            return lambda x: np.full(x.size, -np.inf)
        return self.units.mixed_log_density(logs[kept], u[kept], self.slices.dispersion[row[kept]])

    def _new_unit_in_long_tails(self, slices: Flags) -> LogDensity:
        """Far out, u has an exponential tail with some rate λ. Then u + log G has that tail too, times E[G^λ]."""
        units, (rows,), near = self.units, slices.nonzero(), self._new_unit_at_nodes(slices)
        shape = self.slices.dispersion[rows] ** -2
        offsets = self._nodes.offsets[rows] + special.gammaln(shape * (1 + units.count)) - special.gammaln(shape)

        def log_density(x: Array) -> Array:
            far, logs = x > _STRAIGHT - np.log(units.sizes.min() / (1 + units.values.max())), np.empty(x.size)
            logs[far] = log_sum(self._slice_log_joint(rows, x[far] + np.log(shape)[:, None]).T + offsets)
            logs[~far] = near(x[~far])
            return logs

        return log_density

    def _new_unit_in_slice(self, row: int) -> LogDensity:
        mean, dispersion, log_weight = self._slice(row), self.slices.dispersion[row], np.log(self.slices.weights[row])

        def log_density(x: Array) -> Array:
            def given(points: Indices, u: Array) -> Real:
                return self.units.linked_conjugate(u, dispersion).log_density(x[points])

            return np.asarray(log_weight + mean.log_average(given, x.size))

        return log_density

    @cached_property
    def new_unit(self) -> Integrated:
        units, (dispersion, weights, _), (nodes, _, even) = self.units, self.slices, self._nodes
        uneven = ~even & (weights > _NEGLIGIBLE)
        long, adaptive = uneven & self._long_tailed, uneven & ~self._long_tailed
        parts = [self._new_unit_at_nodes(even), *map(self._new_unit_in_slice, np.flatnonzero(adaptive).tolist())]
        if long.any():
            parts.append(self._new_unit_in_long_tails(long))

        def log_density(x: Array) -> Array:
            return np.asarray(reduce(np.logaddexp, (part(x) for part in parts)))

        centre, width, typical = self._typical
        width = float(np.hypot(width, np.minimum(typical * units.width(centre), 2)))
        table = Interpolated(log_density, centre, width, noise=max(self.noise, 1e-7 * adaptive.any()))
        if not units.mean_moments(self.mean_prior)[0]:
            return Integrated(table, units.link, INFINITY, INFINITY)
        populations = units.conjugate(nodes.point, dispersion[nodes.row])
        mean, sd = mixed_moments(np.exp(nodes.log_mass), populations.mean, populations.sd)
        return Integrated(table, units.link, mean, self.existing(mean, sd)[1])

    def draw_mean(self, dispersion: Array, rng: np.random.Generator) -> Array:
        """Each quantile is interpolated between the slices on either side."""
        (rows,), scores = (self.slices.weights > 1e-8).nonzero(), np.linspace(-6, 6, 241)
        quantiles = np.array([self._slice(row).rough_quantile(scores) for row in rows.tolist()])
        logs = np.log(self.slices.dispersion[rows])
        points = np.log(dispersion).clip(logs[0], logs[-1]), rng.standard_normal(dispersion.size).clip(-6, 6)
        return np.asarray(RegularGridInterpolator((logs, scores), quantiles)(points))

    def unit_moments(self, dispersion: Array) -> Callable[[ScalarLikelihood[Any]], tuple[Real, Real]]:
        """A unit's mean is nearly straight in the population's, so two nodes serve: one sd to either side."""
        log_joint, peaks = self._log_joint(dispersion), self.mean_peaks(dispersion)
        row, u, logs = nodes = _evidence_nodes(log_joint, peaks)
        masses, means = np.exp(logs - _log_totals(nodes, peaks)[row]), self.units.link.inverse(u)
        mean = np.bincount(row, masses * means).astype(float)
        sd = np.bincount(row, masses * (means - mean[row]) ** 2) ** 0.5
        sides = [self.units.conjugate(self.units.link.forward(mean + side * sd), dispersion) for side in (-1, 1)]

        def moments(rows: ScalarLikelihood[Any]) -> tuple[Real, Real]:
            low, high = map(rows.update_one, sides)
            variance = (low.variance + high.variance) / 2 + (high.mean - low.mean) ** 2 / 4
            return (low.mean + high.mean) / 2, np.sqrt(variance)

        return moments

    def unit_mixture(self, tolerance: float) -> tuple[Array, Callable[[ScalarLikelihood[Any]], Distribution]]:
        """A unit's cdf is about as smooth in the mean as the population is wide, so a wide slice needs few nodes."""
        (dispersions, weights, _), nodes, rules = self.slices, self._nodes.nodes, []
        for row in heaviest(weights, tolerance / 2):
            u, shares = nodes.point[nodes.row == row], np.exp(nodes.log_mass[nodes.row == row]) / weights[row]
            scale = min(dispersions[row] * self.units.width(np.clip(0, u[0], u[-1])), 0.5)
            u, shares = thinned(u, shares, scale, tolerance / weights[row])
            rules.append([u, np.full(u.size, dispersions[row]), shares * weights[row]])
        u, dispersion, masses = np.hstack(rules)
        kept = heaviest(masses, tolerance / 2)
        populations = self.units.conjugate(u[kept], dispersion[kept])
        return masses[kept], lambda rows: rows.update_one(populations)
