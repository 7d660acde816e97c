"""The posterior of a population's mean and spread, as a stack of slices at fixed spreads."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from conjugate_api.distributions.base import Conjugate, Distribution
from conjugate_api.distributions.continuous.interpolated import EXACT, Interpolated
from conjugate_api.distributions.mixtures.integrated import Integrated
from conjugate_api.errors import NumericalError
from conjugate_api.likelihoods.hierarchical.units import Units
from conjugate_api.likelihoods.scalar import ScalarLikelihood
from conjugate_api.numerics.elementwise import INFINITY, Array, Real
from conjugate_api.numerics.peaks import Peaks, find_peaks

U = TypeVar("U", bound=Units)

DEPTH = 36.0  # slices and nodes are followed a little further than the densities that are made from them
# Steps in t at which a mode, the most sensitive figure, errs by about 1e-7: in sds given the mean, and at the most.
_PER_SD, _LONGEST_STEP = 0.55, 0.2
_NO_SPREAD = 1e-5  # of the first dispersion that matters. Less changes the likelihood by under 1e-10
_MOST_NOISE = 1e-4  # in a log likelihood. It is unbiased, so the integrals average it down


class Slices(NamedTuple):
    dispersion: Array
    weights: Array
    axis: Array  # t, where the dispersion is proportional to sinh(t)


class Posterior(ABC, Generic[U]):
    """For a prior on the mean that is not a mixture. Each part is worked out when it is first asked for."""

    def __init__(self, units: U, mean_prior: Conjugate, half_normal: float | None) -> None:
        self.units, self.mean_prior, self.half_normal = units, mean_prior, half_normal
        self.spread_moments = np.inf if half_normal else units.spread_moments(bool(mean_prior.proper))

    @abstractmethod
    def log_evidence(self, dispersion: Array) -> Array:
        """At each dispersion, with the mean integrated out."""

    @abstractmethod
    def mean_peaks(self, dispersion: Array) -> Peaks:
        """Of likelihood times the prior of the linked mean, at each dispersion."""

    @property
    @abstractmethod
    def widest(self) -> Real:
        """A dispersion beyond which the likelihood only falls."""

    @property
    @abstractmethod
    def mean(self) -> Distribution: ...

    @property
    @abstractmethod
    def new_unit(self) -> Integrated: ...

    @abstractmethod
    def draw_mean(self, dispersion: Array, rng: np.random.Generator) -> Array:
        """A linked mean for each dispersion."""

    @abstractmethod
    def unit_moments(self, dispersion: Array) -> Callable[[ScalarLikelihood[Any]], tuple[Real, Real]]:
        """For some of these very units, which lie along the first axis: nearly their mean and sd at each dispersion."""

    @abstractmethod
    def unit_mixture(self, tolerance: float) -> tuple[Array, Callable[[ScalarLikelihood[Any]], Distribution]]:
        """Weights, and such units' posteriors at nodes with those weights. Their mixture's cdf is about this close."""

    @cached_property
    def first_dispersion(self) -> float:
        """Where units differ by about as much as the pooled mean is in doubt. Much less is as good as none."""
        pooled = self.mean_peaks(np.array([1e-30 * self.widest]))
        return min(
            float(pooled.width[0] / self.units.width(pooled.place[0])), self.half_normal or np.inf, float(self.widest)
        )

    @cached_property
    def scan(self) -> tuple[Array, Peaks]:
        """Linked spreads over all the range that matters, and the mean's peak at each."""
        ends = np.array([self.first_dispersion / 3, 3 * self.widest])
        first, last = np.asarray(self.units.linked_spread(ends)[0])
        if not last - first < 400:
            raise NumericalError("the spread has too wide a range")
        linked_spreads = np.arange(first, last + 1, 0.5)
        return linked_spreads, self.mean_peaks(np.asarray(self.units.dispersion(linked_spreads)))

    def _log_density(self, linked_spread: Array) -> Array:
        dispersion = np.clip(self.units.dispersion(linked_spread), _NO_SPREAD * self.first_dispersion, 1e100)
        logs = np.array(self.units.log_spread_prior(linked_spread, self.half_normal))
        if self.units.count:
            different, index = np.unique(dispersion, return_inverse=True)
            logs += self.log_evidence(different)[index]
        return logs

    @cached_property
    def spread_peak(self) -> tuple[float, float]:
        """Its place and width. One huge unit beside small ones can make two peaks, so the whole axis is scanned."""
        scan, peaks = self.scan
        laplace = peaks.height + np.log(peaks.width) + self.units.log_spread_prior(scan, self.half_normal)
        logs = np.nan_to_num(laplace, nan=-np.inf)
        best = int(logs.argmax())
        if 0 < best < scan.size - 1 and (bend := 2 * logs[best] - logs[best - 1] - logs[best + 1]) < 4:
            return scan[best], min(0.5 / max(bend, 0.1) ** 0.5, 1.0)
        peak = find_peaks(lambda _, y: self._log_density(y[0])[None], scan[best], 0.25)
        return peak.place[0], min(peak.width[0], 1.0)

    @cached_property
    def noise(self) -> float:
        """The rounding error of the log likelihood, which huge counts bring."""
        if not self.units.values.size or self.units.weights @ np.fmax(self.units.sizes, abs(self.units.values)) < 1e5:
            return 0.0
        place, width = self.spread_peak
        logs = self.log_evidence(np.asarray(self.units.dispersion(place + 1e-4 * width * np.arange(8))))
        if not (noise := abs(np.diff(logs, 3)).max() / 4) < _MOST_NOISE:
            raise NumericalError("the likelihood is lost in rounding")
        return float(noise)

    @cached_property
    def linked_spread(self) -> Interpolated:
        """Its `log_total` is the log evidence, plus a constant of the spread's prior."""
        return Interpolated(self._log_density, *self.spread_peak, self._depth, self.noise)

    @property
    def _depth(self) -> float:
        """How far the spread's density is followed. A moment that barely exists lies far out in the tail."""
        order = max((order for order in (1, 2) if order < self.spread_moments), default=0)
        return min(max(EXACT / (1 - order / self.spread_moments), DEPTH), 150)

    def existing(self, mean: Real, sd: Real, missing_mean: Real = INFINITY) -> tuple[Real, Real]:
        """The moments of a quantity whose tail is as heavy as the spread's."""
        return mean if self.spread_moments > 1 else missing_mean, sd if self.spread_moments > 2 else INFINITY

    @cached_property
    def spread(self) -> Integrated:
        table, link = self.linked_spread, self.units.spread_link
        return Integrated(table, link, *self.existing(*table.moments(link.inverse(table.points))))

    def _drift(self, scale: float, low: float, high: float) -> float:
        """The fastest that the mean's peak moves with t between these, in its own widths.

        Given the mean, the spread is that much better known, and the slices must be that much closer.
        """
        linked_spreads, (place, width, _) = self.scan
        t = np.arcsinh(self.units.dispersion(linked_spreads) / scale)
        drifts = abs(np.diff(place)) / np.diff(t) / np.sqrt(width[1:] * width[:-1])
        return float(drifts.max(where=(t[1:] > low) & (t[:-1] < high), initial=0))

    @cached_property
    def slices(self) -> Slices:
        """The midpoint rule in t. Every integrand is even in t, so it converges exponentially, and needs no node near
        a spread of 0, where a unit's distribution would be a step in the mean.
        """
        table, units = self.linked_spread, self.units
        points = table.points[[0, *table.cdf.searchsorted([0.01, 0.16, 0.5, 0.84, 0.99]), -1]]
        marks = np.asarray(units.dispersion(points))
        scale = min(self.first_dispersion, marks[3])
        first, low, lower, _, upper, high, last = np.arcsinh(np.fmin(marks, 1e100) / scale)
        step = min(_LONGEST_STEP, _PER_SD / np.hypot(2 / (upper - lower), self._drift(scale, low, high)))
        for _ in range(8):
            t = step * (np.arange(first // step, last // step + 1) + 0.5)
            linked_spread, slope = units.linked_spread(scale * np.sinh(t))
            weights = np.exp(table.log_density(linked_spread)) * slope * scale * np.cosh(t) * step
            if abs(weights.sum() - 1) < max(3e-8, self.noise):
                kept = weights > np.exp(-self._depth)
                return Slices(scale * np.sinh(t[kept]), weights[kept] / weights.sum(), t[kept])
            step *= 0.7
        raise NumericalError("the slices do not sum to 1")

    def draw(self, rng: np.random.Generator, n: int) -> dict[str, Array]:
        linked_spread = self.linked_spread.draw(rng, n)
        dispersion = np.asarray(self.units.dispersion(linked_spread))
        u = self.draw_mean(dispersion, rng)
        return {
            "mean": np.asarray(self.units.link.inverse(u)),
            "spread": np.asarray(self.units.spread_link.inverse(linked_spread)),
            "new_unit": self.units.conjugate(u, dispersion).draw(rng, n),
        }
