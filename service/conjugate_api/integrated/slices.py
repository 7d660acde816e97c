"""Slices through a density in two parameters: the location u, at each of some fixed values of the scale v.

A slice has one peak. It is integrated by the trapezoid rule about that peak, out to where it has died away.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real
from conjugate_api.numerics.integration.trapezoid import Nodes, reach, trapezoid_nodes
from conjugate_api.numerics.peaks import Peaks, find_peaks
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI
from conjugate_api.numerics.tolerances import INTEGRAND_DEPTH

# At these spacings the trapezoid rule errs by under 1e-9. The first is in sds of a normal peak. The second is on a log
# or logit scale, where a density can fall as exp(-e^u), however wide it is.
_SPACING_IN_SDS, _LONGEST_SPACING = 0.8, 0.4
_TOTAL_DEPTH = 22.0  # A slice that is followed this far below its peak leaves out under 1e-9 of its integral.
_MOST_EVEN_NODES = 5_000  # A slice that needs more is integrated afresh for each point, which is then cheaper.
# A feature is measured at these shares of a slice's reach to the left and to the right.
_SHARES = np.linspace(-1, 1, 13)
_PROBES = np.array([_SHARES.clip(max=0), _SHARES.clip(min=0)])
_CLOSER = np.linspace(0, 1, 17)[1:-1]  # A slice's reach may be cut back to these shares of itself.
_WIDEST_GAP = 1.0  # Nodes that are this many of a feature's sds apart leave ripples of 5e-9 in a sum of such features.
_LONG_TAIL = 200  # Even nodes follow a tail for at most this many of the longest spacing.
_FAR_BELOW = 300.0  # Laplace's approximation serves for a slice whose log is this far below the highest one's.

Feature: TypeAlias = Callable[[Indices, Array], Real]


class DenseNodes(NamedTuple):
    nodes: Nodes  # Each has its log probability given v.
    # Each slice has a row with the least and the greatest u at which its nodes resolve the feature. A slice that would
    # have needed too many nodes has only enough for itself, and a row of NaN.
    covered: Array


class Model(ABC):
    """A posterior density in a location u and a scale v, each linked to the whole real line."""

    terms = 1  # This is about how many terms the log density sums at each point. It bounds the memory in use.
    tail_order = np.inf  # The moments of e^v exist below this order.
    small_spread = 0.0  # While e^v is below this, everything given v is a smooth function of e^2v.
    noise = 0.0  # The log density may jump by this much, as where a quadrature of its own changes its nodes.

    @abstractmethod
    def log_density(self, u: Array, v: Array) -> Array:
        """The log of prior times likelihood. u and v broadcast to a table, and one of them is often a column."""

    @property
    @abstractmethod
    def scan(self) -> Array:
        """Guesses at v, ascending and about 0.5 apart, that cover any peak that it may have."""

    @abstractmethod
    def guess(self, v: Array) -> tuple[Real, Real]:
        """Roughly, the likeliest u at each v, and its sd."""

    def longest_spacing(self, v: Array) -> Real:
        """The most that nodes in u may lie apart, however wide a slice is. The default suits a log or a logit."""
        return _LONGEST_SPACING


def evaluate(model: Model, u: Array, v: Array) -> Array:
    """The model's log density on a table, a few rows at a time. Either argument may be one row, or one column."""
    rows = max(len(u), len(v))
    u, v = (each if len(each) == rows else np.broadcast_to(each, (rows, each.shape[1])) for each in (u, v))
    return np.fmax(in_chunks(model.log_density, model.terms * max(u.shape[1], v.shape[1]), u, v), -1e300)


class Slices:
    def __init__(self, model: Model, v: Array, peaks: Peaks) -> None:
        self.model, self.v, self.peaks = model, v, peaks

    @classmethod
    def found_from(cls, model: Model, v: Array, place: Real, width: Real) -> "Slices":
        """The search for each slice's peak starts at this place, with steps of this width."""
        return cls(model, v, find_peaks(lambda rows, u: evaluate(model, u, v[rows, None]), place + 0 * v, width))

    def take(self, rows: Indices | Flags) -> "Slices":
        return Slices(self.model, self.v[rows], Peaks(*(each[rows] for each in self.peaks)))

    def log_density(self, rows: Indices, u: Array) -> Array:
        return evaluate(self.model, u, self.v[rows, None])

    @property
    def laplace_log_totals(self) -> Array:
        return np.asarray(self.peaks.height + np.log(self.peaks.width) + LOG_ROOT_TWO_PI)

    def log_totals(self) -> Array:
        """The log of each slice's integral over u."""
        logs = self.laplace_log_totals
        near = logs > np.nanmax(logs, initial=-np.inf) - _FAR_BELOW
        slices = self.take(near)
        logs[near] = slices._log_sums(slices._sparse_nodes())
        return logs

    def _sparse_nodes(self) -> Nodes:
        """The fewest nodes that give each slice's integral. They spread out geometrically along a slow tail."""
        longest, distances = self.model.longest_spacing(self.v), reach(self.log_density, self.peaks, _TOTAL_DEPTH)
        step = np.fmin(0.6 * self.peaks.width, 2 * longest)
        # Nodes further apart than the longest spacing can pass the rule's own check by chance, and be 5e-6 off.
        return trapezoid_nodes(self.log_density, self.peaks.place, distances, np.fmin(step, longest), 6 * step)

    def _log_sums(self, nodes: Nodes) -> Array:
        height = self.peaks.height
        return np.asarray(height + np.log(np.bincount(nodes.row, np.exp(nodes.log_mass - height[nodes.row]))))

    def _normalised(self, nodes: Nodes) -> Nodes:
        return nodes._replace(log_mass=nodes.log_mass - self._log_sums(nodes)[nodes.row])

    def sparse_nodes(self) -> Nodes:
        """Nodes, with their log probabilities given v, that serve to average a slowly varying function of u."""
        return self._normalised(self._sparse_nodes())

    def _close_reach(self, depths: Array) -> Array:
        """`reach` overshoots the steep side of a lopsided slice, where dense nodes would be wasted. This is closer."""
        (place, _, height), rows = self.peaks, np.arange(self.v.size)
        distances = reach(self.log_density, self.peaks, depths)
        offsets = distances[..., None] * [[-1], [1]] * _CLOSER
        logs = self.log_density(rows, place[:, None] + offsets.reshape(rows.size, -1)).reshape(offsets.shape)
        inside = (logs > (height - depths)[:, None, None]).sum(axis=2)
        return np.asarray(distances * np.append(_CLOSER, 1)[inside])

    def dense_nodes(self, log_weights: Array, feature: Feature) -> DenseNodes:
        """Nodes that also resolve a peak whose sd is `feature(rows, u)`. A light slice is not followed far."""
        (place, width, _), rows = self.peaks, np.arange(self.v.size)
        distances = self._close_reach(np.fmax(INTEGRAND_DEPTH + log_weights, 8))
        # A weak prior leaves one very long tail. The nodes stop short in it, and the last one takes all the rest.
        limit = np.reshape(_LONG_TAIL * self.model.longest_spacing(self.v), (-1, 1))
        is_cut = (distances > limit) & (distances[:, ::-1] < limit)
        distances = np.where(is_cut, limit, distances)
        longest, length = self.model.longest_spacing(self.v), distances.sum(axis=1)
        offsets = distances @ _PROBES
        features = feature(rows[:, None], place[:, None] + offsets) + 0 * offsets
        needed = np.fmin(
            _SPACING_IN_SDS * (1.5 * width[:, None] ** -2 + features**-2) ** -0.5, np.reshape(longest, (-1, 1))
        )
        # The nodes are closest where the feature is narrowest, and spread out as fast as every other probe allows.
        narrowest = needed.argmin(axis=1)
        spacing, shift = needed[rows, narrowest], offsets[rows, narrowest]
        bends = abs(offsets - shift[:, None]) / np.sqrt((needed / spacing[:, None]) ** 2 - 1)
        bend = np.fmin(np.fmax.reduce(bends, axis=1), 4 * length)
        resolved = bend * np.arcsinh(length / bend) < _MOST_EVEN_NODES * spacing
        shift = np.where(resolved, shift, 0)
        spacing = np.where(resolved, spacing, np.fmax(spacing, np.fmin(width / 50, longest)))
        bend = np.where(resolved, bend, 8 * np.fmin(width, 2.5 * longest))
        nodes = trapezoid_nodes(self.log_density, place + shift, distances + shift[:, None] * [1, -1], spacing, bend)
        log_totals, (cut_rows, sides) = self._log_sums(nodes), is_cut.nonzero()
        log_kept = log_totals[cut_rows]
        if cut_rows.size:
            log_totals[cut_rows] = np.fmax(self.take(cut_rows).log_totals(), log_kept)
        log_masses = nodes.log_mass - log_totals[nodes.row]
        ends = nodes.row.searchsorted(cut_rows + sides) - sides
        log_masses[ends] = np.logaddexp(log_masses[ends], np.log(-np.expm1(log_kept - log_totals[cut_rows])))
        resolved[_too_sparse(nodes, feature)] = False
        covered = np.where(is_cut, place[:, None] + 0.8 * limit * [-1, 1], [-np.inf, np.inf])
        return DenseNodes(nodes._replace(log_mass=log_masses), np.where(resolved[:, None], covered, np.nan))

    def interpolated(self, row: int, noise: float) -> Interpolated:
        """The distribution of u in one slice."""
        rows, longest = np.array([row]), np.max(self.model.longest_spacing(self.v[row : row + 1]))
        width = min(self.peaks.width[row], 25 * longest)
        return Interpolated(
            lambda u: self.log_density(rows, u[None])[0], self.peaks.place[row], width, INTEGRAND_DEPTH, noise
        )

    def rough_quantiles(self, levels: Array) -> Array:
        """A row of quantiles for each slice, to about 1e-3 of its width, from its cdf on a fine grid."""
        place, width, _ = self.peaks
        scale = np.fmin(width, 2.5 * self.model.longest_spacing(self.v))[:, None]
        left, right = np.arcsinh(reach(self.log_density, self.peaks, _TOTAL_DEPTH) / scale).T
        edges = np.linspace(-left, right, 257, axis=1)
        middles = (edges[:, 1:] + edges[:, :-1]) / 2
        logs = self.log_density(np.arange(place.size), place[:, None] + scale * np.sinh(middles))
        sums = (np.exp(logs - logs.max(axis=1, keepdims=True)) * np.cosh(middles)).cumsum(axis=1)
        found = [np.interp(levels * row[-1], np.append(0, row), own) for row, own in zip(sums, edges, strict=True)]
        return np.asarray(place[:, None] + scale * np.sinh(found))


def _too_sparse(nodes: Nodes, feature: Feature) -> Indices:
    """The slices whose nodes miss the feature where it narrows between two probes. Every sixth gap is measured."""
    rows, starts, ends = nodes.row[:-1:6], nodes.point[:-1:6], nodes.point[1::6]
    is_wide = np.asarray(ends - starts > _WIDEST_GAP * feature(rows, starts))
    return np.extract(is_wide & (rows == nodes.row[1::6]), rows)
