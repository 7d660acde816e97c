"""The difference and the ratio of two independent quantities.

    P(X - Y ≤ d) = ∫ p_Y(y) · P(X ≤ y + d) dy,    and a ratio is a difference of logs.

The reference method warps both variables onto one axis on which X = Y + d, and integrates by `probability_less`. Its
quantiles come from Brent's method. Two accelerators come first: smooth pairs are convolved by an FFT, and the quantiles
of other pairs are interpolated from a few integrals.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np
from scipy import special

from conjugate_api.analysis.convolution import convolve
from conjugate_api.analysis.probability_less import IntegrandPair, TailsAndDensity, probability_less
from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.links import IDENTITY, LOG, LOGIT
from conjugate_api.distributions.univariate import Linked
from conjugate_api.numerics.elementwise import EPSILON, ONE, ZERO, Array, Real, Tails, absolute, swap
from conjugate_api.numerics.fourier_series import FourierSeries
from conjugate_api.numerics.integration.warps import CutWarp, narrowest_gap
from conjugate_api.numerics.interpolation import hermite
from conjugate_api.numerics.roots import bracketed_root
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI

COARSENESS = 1e5  # A peak this many times narrower than a distance can be taken as a point, to 1e-10.


class Contrast(ABC):
    """The distribution of X - Y or of X / Y. The methods work on the gap, which is `gap_link.forward` of that."""

    scale = IDENTITY  # On this scale the contrast is a difference.
    gap_link = IDENTITY
    largest_gap = 1e308  # Beyond this gap, the contrast overflows a double.
    unit = math.inf  # An error in the gap is judged against its sd, or against this if that is smaller.

    def __init__(self, x: Continuous, y: Continuous) -> None:
        self.x, self.y = x, y

    @property
    @abstractmethod
    def mean(self) -> Real: ...

    @abstractmethod
    def _guesses(self, probits: list[float]) -> list[Real]:
        """Roughly, the gaps at which the cdf has these probits."""

    @abstractmethod
    def _bracket(self, below: Real, above: Real) -> tuple[Real, Real]:
        """Two gaps, between which lies the one with these tails. An end with no known bound is NaN."""

    @abstractmethod
    def at(self, gap: Real) -> TailsAndDensity:
        """The tails and the density at this gap, by the reference method."""

    @cached_property
    def _convolution(self) -> FourierSeries | None:
        return convolve(self.x, self.y, self.scale)

    def tails(self, value: Real) -> Tails:
        convolved = self._convolution and self._convolution.tails(self.scale.forward(value))
        return convolved or self.at(self.gap_link.forward(value))[:2]

    def quantiles(self, targets: Sequence[Tails]) -> list[Real]:
        wanted = [float(_probit(*tails)) for tails in targets]
        guesses = self._guesses(wanted)
        if self._convolution:
            starts = guesses if self.gap_link is self.scale else list(map(self.scale.forward, guesses))
            if (found := self._convolution.quantiles(np.array(targets)[:, 0], np.array(starts))) is not None:
                return list(np.asarray(self.scale.inverse(found)))
        gaps = self._interpolate(wanted, guesses) or [self._search(*tails) for tails in targets]
        return list(map(self.gap_link.inverse, gaps))

    def _interpolate(self, wanted: list[float], gaps: Sequence[Real]) -> list[Real] | None:
        """The gaps with the wanted probits, by Hermite interpolation, or None if that does not settle.

        The gap is nearly a straight line in the probit. So one polynomial, through the value and the slope at a guess
        near each target, often finds them all. Each further round is a step of Newton's method.
        """
        near = 0.05 if _is_smooth(self.x) and _is_smooth(self.y) else 1e-6
        for _ in range(7):
            known = [self._probe(gap) for gap in gaps if absolute(gap) < self.largest_gap]
            if len({z for z, _, slope in known if 0 < slope < math.inf}) < len(wanted):
                break
            fits = [hermite(known, z) for z in wanted]
            gaps, error = [gap for gap, _ in fits], max(error for _, error in fits)
            miss = max(abs(z - seen) for z, (seen, _, _) in zip(wanted, known, strict=True))
            if miss < near and error < 2e-9 * min(self.unit, *(slope for _, _, slope in known)):
                return list(map(np.float64, gaps))
        return None

    def _probe(self, gap: Real) -> tuple[float, float, float]:
        """The probit at a gap, the gap, and its slope in the probit."""
        point = self.at(np.float64(gap))
        z = _probit(point.below, point.above)
        return float(z), float(gap), float(np.exp(-0.5 * z * z - LOG_ROOT_TWO_PI) / point.density)

    def _search(self, below: Real, above: Real) -> Real:
        """The gap with these tails. The search is on its signed log, since it may be of any order of magnitude."""

        def gap(signed_log: Real) -> Real:
            return cast(Real, np.copysign(np.exp(absolute(signed_log) - 690) - np.exp(-690), signed_log))

        def miss(signed_log: Real) -> Real:
            error = _probit(*self.at(gap(signed_log))[:2]) - _probit(below, above)
            return error * (absolute(error) > 1e-12)

        limit = np.log(self.largest_gap) + 690
        start, end = (
            np.copysign(np.clip(np.log(absolute(x)) + 690, 0, limit), x) + side * 1e-3 if x == x else side * limit
            for x, side in zip(self._bracket(below, above), (-1, 1), strict=True)
        )
        if end > limit - 1 and miss(end) < 0:
            return np.inf
        if start < 1 - limit and miss(start) > 0:
            return -np.inf
        return gap(bracketed_root(miss, start, end, 1e-12))


class ScaledDifference(Contrast):
    """A contrast whose gap is a difference on some scale, so it changes sign when X and Y change places."""

    @abstractmethod
    def _pair(self, x: Continuous, y: Continuous, gap: Real) -> IntegrandPair:
        """X and Y on an axis on which they are equal just when they differ by this gap, which is 0 or more."""

    @abstractmethod
    def _own_scale(self, distribution: Continuous, below: Real, above: Real) -> Real:
        """A quantile, on the scale on which the gap is a difference."""

    @abstractmethod
    def _normal_fit(self) -> tuple[Real, Real]:
        """The gap's rough mean and sd."""

    def _guesses(self, probits: list[float]) -> list[Real]:
        centre, spread = self._normal_fit()
        if absolute(centre) + spread < np.inf:
            return [centre + spread * z for z in probits]
        # Where there are no moments, each variable's distance from its median at that probit stands in for z sds.
        x, y = (self._own_scale(each, 0.5, 0.5) for each in (self.x, self.y))

        def distance(below: Real, above: Real) -> Real:
            return np.hypot(self._own_scale(self.x, below, above) - x, self._own_scale(self.y, above, below) - y)

        return [x - y + np.sign(z) * distance(special.ndtr(z), special.ndtr(-z)) for z in probits]

    @cached_property
    def _power_tails(self) -> bool:
        return not self.x.linked.rough_sd + self.y.linked.rough_sd < np.inf

    def at(self, gap: Real) -> TailsAndDensity:
        if gap >= 0:
            return probability_less(self._pair(self.x, self.y, gap), self._power_tails)
        above, below, density = probability_less(self._pair(self.y, self.x, -gap), self._power_tails)
        return TailsAndDensity(below, above, density)

    def _bracket(self, below: Real, above: Real) -> tuple[Real, Real]:
        """The gap can pass either end only if X or Y lies in a tail that has half of the probability."""

        def end(tails: Tails, side: int) -> Real:
            x, y = self._own_scale(self.x, *tails), self._own_scale(self.y, *tails[::-1])
            return x - y + side * 4 * EPSILON * (absolute(x) + absolute(y))  # Both may have rounded to one number.

        return end((below / 2, 1 - below / 2), -1), end((1 - above / 2, above / 2), 1)


class Difference(ScaledDifference):
    def at(self, gap: Real) -> TailsAndDensity:
        x, y = self.x, self.y
        if x.link is LOGIT and absolute(gap) >= 1:
            return TailsAndDensity(*swap(gap < 0, ONE, ZERO), density=ZERO)
        if isinstance(x, StudentT) and isinstance(y, StudentT):
            distance = gap - (x.location - y.location)
            if absolute(distance) > 2 * COARSENESS * np.maximum(x.scale, y.scale):
                return _far_apart(x, y, distance)
        return super().at(gap)

    def density(self, gaps: Array) -> Array:
        """The density, for a picture. Its error may be absolute."""
        if self._convolution:
            return self._convolution.density(gaps)
        return np.array([self.at(gap).density for gap in gaps])

    @property
    def mean(self) -> Real:
        return self.x.mean - self.y.mean

    def _normal_fit(self) -> tuple[Real, Real]:
        return self.mean, np.hypot(self.x.sd, self.y.sd)

    def _own_scale(self, distribution: Continuous, below: Real, above: Real) -> Real:
        return distribution.inverse(below, above)

    def _pair(self, x: Continuous, y: Continuous, gap: Real) -> IntegrandPair:
        if x.link is IDENTITY:
            return _shifted_pair(x.linked, y.linked, gap)
        log_gap = np.log(gap)
        if x.link is LOG:  # Here Y = e^(y_place + t). Each is measured from its own peak, to avoid rounding.
            (x_place, _), (y_place, _) = narrowest_gap(x.linked.breakpoints), narrowest_gap(y.linked.breakpoints)
            beyond = CutWarp(x.linked.shifted(-x_place), log_gap - y_place, x_place - y_place)
            return IntegrandPair(beyond, y.linked.shifted(-y_place), lambda t: t + y_place)
        log_room = np.log1p(-gap)  # Here Y = (1 - gap) · expit(t).
        pair = CutWarp(x.linked, log_gap, log_room), CutWarp(y.linked, log_gap, log_room, -1.0)
        return IntegrandPair(*pair, lambda t: log_room + LOGIT.log_jacobian(t))


class Ratio(ScaledDifference):
    """The ratio of two positive quantities. Its gap is the log of the ratio."""

    scale = gap_link = LOG
    largest_gap, unit = 750.0, 0.1

    @property
    def mean(self) -> Real:
        return self.x.mean * self.y.reciprocal_mean

    def _normal_fit(self) -> tuple[Real, Real]:
        x, y = (np.log1p((each.sd / each.mean) ** 2) for each in (self.x, self.y))
        if self.x.link is LOG and not x + y < 0.25:  # They are too skewed for the cheap lognormal fit below.
            return self.x.linked.rough_mean - self.y.linked.rough_mean, np.hypot(
                self.x.linked.rough_sd, self.y.linked.rough_sd
            )
        return np.log(self.x.mean / self.y.mean) - (x - y) / 2, np.sqrt(x + y)

    def _own_scale(self, distribution: Continuous, below: Real, above: Real) -> Real:
        u = distribution.linked.inverse(below, above)
        return u if distribution.link is LOG else special.log_expit(u)

    def _pair(self, x: Continuous, y: Continuous, gap: Real) -> IntegrandPair:
        if x.link is LOG:
            return _shifted_pair(x.linked, y.linked, gap)
        # On this axis X = expit(t), and Y is that over the ratio.
        return IntegrandPair(
            x.linked, CutWarp(y.linked, np.log(-np.expm1(-gap)), -gap, -1.0), lambda t: special.log_expit(-t)
        )


def _far_apart(x: StudentT, y: StudentT, distance: Real) -> TailsAndDensity:
    """The tails of a difference of two Student's t, whose peaks lie too far apart for one axis to resolve both.

    Seen from so far away, each is a mixture of a point mass and a far wider t that has the same power-law tails.
    """
    x_far, y_far = (StudentT(each.df, ZERO, ONE / COARSENESS) for each in (x, y))
    x_share, y_share = (
        np.exp(each.df * (np.log(COARSENESS * each.scale) - np.log(absolute(distance)))) for each in (x, y)
    )
    beyond = x_share * (1 - y_share) * x_far.tails(ONE)[1] + y_share * (1 - x_share) * y_far.tails(ONE)[1]
    beyond += x_share * y_share * Difference(x_far, y_far).at(ONE).above
    return TailsAndDensity(*swap(distance > 0, beyond, 1 - beyond), density=ZERO)


def _shifted_pair(x: Linked, y: Linked, gap: Real) -> IntegrandPair:
    """X - gap and Y, measured from the peak of the narrower, whose nodes would otherwise be rounded."""
    (x_place, x_width), (y_place, y_width) = narrowest_gap(x.breakpoints), narrowest_gap(y.breakpoints)
    if x_width < y_width:
        return IntegrandPair(x.shifted(-x_place), y.shifted(-x_place).shifted(gap))
    return IntegrandPair(x.shifted(-y_place).shifted(-gap), y.shifted(-y_place))


def _is_smooth(distribution: Continuous) -> bool:
    """Whether it has one smooth peak. If not, a bump or a corner could hide between a guess and its target."""
    linked = distribution.linked
    return (
        len(linked.breakpoints) == 1
        and not linked.jumps
        and bool(distribution.link is IDENTITY or linked.rough_sd < 0.35)
    )


def _probit(below: Real, above: Real) -> Real:
    return max(special.ndtri(below), -40.0) if below < above else -max(special.ndtri(above), -40.0)
