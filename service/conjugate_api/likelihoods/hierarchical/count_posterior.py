"""For counts, the mean has no closed form given the spread, so each slice has quadrature nodes of its own."""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any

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
_NEGLIGIBLE = 1e-11  # the probability of such a slice below which it is left out


class CountPosterior(Posterior[CountUnits]):
    widest = 2.0

    def _log_joint(self, dispersion: Array) -> LogDensities:
        """Likelihood times the prior of the linked mean, at each dispersion."""
        log_likelihood, prior = self.units.log_likelihood(dispersion), self.mean_prior
        if not prior.proper:
            return log_likelihood
        return lambda rows, u: log_likelihood(rows, u) + prior.linked.log_density(u)

    @cached_property
    def _in_slices(self) -> LogDensities:
        return self._log_joint(self.slices.dispersion)

    def mean_peaks(self, dispersion: Array) -> Peaks:
        units = self.units
        start = units.pooled if units.count else self.mean_prior.linked.mode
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

        def in_near(rows: Indices, u: Array) -> Array:
            return log_joint(near[rows], u)

        spacing = np.fmin(0.6 * peaks.width, 2 * _LONGEST_SPACING)
        nodes = trapezoid_nodes(in_near, peaks.place, reach(in_near, peaks, 22.0), spacing, 6 * spacing)
        logs[near] = peaks.height + np.log(np.bincount(nodes.row, np.exp(nodes.log_mass - peaks.height[nodes.row])))
        return logs

    @cached_property
    def _peaks(self) -> Peaks:
        return self._followed_peaks(self._in_slices, self.slices.dispersion)

    @property
    def _long(self) -> Flags:
        """Under a flat prior on a log rate, wide slices have a tail that falls only as exp(-units · u / spread²)."""
        return (self.slices.dispersion > 1) & (not self.mean_prior.proper)

    def _far_along(self, rows: Indices, x: Array) -> Array:
        """A new unit's log density in those tails: for u with the rate λ, u + log G has it too, times E[G^λ]."""
        dispersion = self.slices.dispersion
        shape = dispersion[rows] ** -2
        logs = self._in_slices(rows, x + np.log(shape)[:, None]).T + self._nodes[1][rows]
        return log_sum(logs + special.gammaln(shape * (1 + self.units.count)) - special.gammaln(shape))

    @cached_property
    def _nodes(self) -> tuple[Nodes, Array, Flags]:
        """The nodes with their log probabilities, what makes each slice a joint log density, and which are even."""
        (dispersion, weights, _), peaks = self.slices, self._peaks
        log_joint = self._in_slices
        distances = reach(log_joint, peaks, np.fmax(DEPTH + np.log(weights), 8))
        # A unit's distribution is a bump in the mean too, and the nodes must resolve it wherever it lies.
        narrowest = np.clip(0, peaks.place - distances[:, 0] / 2, peaks.place + distances[:, 1] / 2)
        widths = (1.5 * peaks.width**-2 + (dispersion * self.units.width(narrowest)) ** -2) ** -0.5
        spacing, length = np.fmin(_PER_SD * widths, _LONGEST_SPACING), distances.sum(axis=1)
        even = length < _MOST_EVEN * spacing
        spacing = np.where(even, spacing, np.fmax(spacing, np.fmin(peaks.width / 50, _LONGEST_SPACING)))
        bend = np.where(even, 4 * length, 8 * np.fmin(peaks.width, 1))
        place = peaks.place
        if (long := self._long & ~even).any():  # even about the bend in the likelihood, and geometric along its tail
            exposures = np.log(self.units.sizes[[self.units.sizes.argmin(), self.units.sizes.argmax()]])
            place = np.where(long, -2 * np.log(dispersion) - exposures.mean(), place)
            distances = np.fmax(distances + (place - peaks.place)[:, None] * [1, -1], 1)
            spacing, bend = np.where(long, 0.25, spacing), np.where(long, _STRAIGHT + np.ptp(exposures), bend)
        row, u, logs = trapezoid_nodes(log_joint, place, distances, spacing, bend)
        offsets = np.log(weights / np.bincount(row, np.exp(logs - peaks.height[row]))) - peaks.height
        return Nodes(row, u, logs + offsets[row]), offsets, even

    @cached_property
    def _typical(self) -> tuple[float, float, float]:
        """The linked mean's peak and its width, and the dispersion, in the likeliest slice."""
        best = int(self.slices.weights.argmax())
        return self._peaks.place[best], min(self._peaks.width[best], 1e3), self.slices.dispersion[best]

    @cached_property
    def mean(self) -> Distribution:
        if not self.units.count:
            return self.mean_prior
        (rows,), offsets = (self.slices.weights > np.exp(-DEPTH)).nonzero(), self._nodes[1]

        def log_density(u: Array) -> Array:
            return log_sum(self._in_slices(rows, u[None]).T + offsets[rows])

        table, link = Interpolated(log_density, *self._typical[:2], noise=self.noise), self.units.link
        values, (has_moments, has_reciprocal) = link.inverse(table.points), self.units.mean_moments(self.mean_prior)
        moments = table.moments(values) if has_moments else (INFINITY, INFINITY)
        return Integrated(table, link, *moments, table.moments(1 / values)[0] if has_reciprocal else INFINITY)

    def _slice(self, row: int) -> Interpolated:
        """The linked mean's distribution in one slice."""
        log_joint = partial(self._in_slices, np.array([row]))
        width = min(self._peaks.width[row], 10)
        return Interpolated(lambda u: log_joint(u[None])[0], self._peaks.place[row], width, DEPTH, self.noise)

    @cached_property
    def new_unit(self) -> Integrated:
        units, (dispersion, weights, _), (nodes, _, even) = self.units, self.slices, self._nodes
        matters = ~even & (weights > _NEGLIGIBLE)
        long = matters & self._long
        uneven = {row: self._slice(row) for row in np.flatnonzero(matters & ~long).tolist()}

        def over_nodes(slices: Flags) -> Callable[[Array], Array]:
            if not (kept := slices[nodes.row] & (nodes.log_mass > -DEPTH)).any():
                return lambda x: np.full(x.size, -np.inf)
            return units.mixed_log_density(nodes.log_mass[kept], nodes.point[kept], dispersion[nodes.row[kept]])

        in_even_slices, near_in_long_slices = over_nodes(even), over_nodes(long)

        def in_long_slices(x: Array) -> Array:
            far, logs = x > _STRAIGHT - np.log(units.sizes.min() / (1 + units.values.max())), np.empty(x.size)
            logs[far], logs[~far] = self._far_along(np.flatnonzero(long), x[far]), near_in_long_slices(x[~far])
            return logs

        def in_slice(row: int, x: Array) -> Array:
            def given(points: Indices, u: Array) -> Real:
                return units.linked_conjugate(u, dispersion[row]).log_density(x[points])

            return np.asarray(np.log(weights[row]) + uneven[row].log_average(given, x.size))

        parts = [in_even_slices, *(partial(in_slice, row) for row in uneven), *[in_long_slices] * bool(long.any())]

        def log_density(x: Array) -> Array:
            return np.asarray(reduce(np.logaddexp, (part(x) for part in parts)))

        centre, width, typical = self._typical
        width = float(np.hypot(width, np.minimum(typical * units.width(centre), 2)))
        table = Interpolated(log_density, centre, width, noise=max(self.noise, 1e-7 * bool(uneven)))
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
        row, u, logs = trapezoid_nodes(
            log_joint, peaks.place, reach(log_joint, peaks, 22.0), peaks.width / 2, 8 * peaks.width
        )
        masses, means = np.exp(logs - peaks.height[row]), self.units.link.inverse(u)
        masses /= np.bincount(row, masses)[row]
        mean = np.bincount(row, masses * means).astype(float)
        sd = np.bincount(row, masses * (means - mean[row]) ** 2) ** 0.5
        sides = [self.units.conjugate(self.units.link.forward(mean + side * sd), dispersion) for side in (-1, 1)]

        def moments(rows: ScalarLikelihood[Any]) -> tuple[Real, Real]:
            low, high = map(rows.update_one, sides)
            return (low.mean + high.mean) / 2, np.sqrt(
                (low.variance + high.variance) / 2 + (high.mean - low.mean) ** 2 / 4
            )

        return moments

    def unit_mixture(self, tolerance: float) -> tuple[Array, Callable[[ScalarLikelihood[Any]], Distribution]]:
        """A unit's cdf is about as smooth in the mean as the population is wide, so a wide slice needs few nodes."""
        (dispersions, weights, _), nodes, rules = self.slices, self._nodes[0], []
        for row in heaviest(weights, tolerance / 2):
            u, shares = nodes.point[nodes.row == row], np.exp(nodes.log_mass[nodes.row == row]) / weights[row]
            scale = min(dispersions[row] * self.units.width(np.clip(0, u[0], u[-1])), 0.5)
            u, shares = thinned(u, shares, scale, tolerance / weights[row])
            rules.append([u, np.full(u.size, dispersions[row]), shares * weights[row]])
        u, dispersion, masses = np.hstack(rules)
        kept = heaviest(masses, tolerance / 2)
        populations = self.units.conjugate(u[kept], dispersion[kept])
        return masses[kept], lambda rows: rows.update_one(populations)
