"""The difference and the ratio of two independent quantities.

X - Y ≤ d is the event that one track lies below another, once both are warped onto an axis on which X = Y + d.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.links import IDENTITY, LOG, LOGIT
from conjugate_api.distributions.quadrature import TOLERANCE, Panels, place_edges, refine, span, verify_total
from conjugate_api.distributions.student_t import StudentT
from conjugate_api.distributions.tracks import Beyond, Stretched, Track, finest, stretch_all
from conjugate_api.numerics.elementwise import ONE, ZERO, Real, Tails, swap
from conjugate_api.numerics.roots import bracketed_root
from conjugate_api.numerics.saddle_point import LOG_ROOT_TWO_PI

COARSENESS = 1e5  # a core this much narrower than a distance can be taken as a point, to 1e-10


class Pairing(NamedTuple):
    x: Track
    y: Track
    log_pace: Callable[[Real], Real] = lambda _: 0.0  # of the contrast's own scale along the axis


class Point(NamedTuple):
    below: Real
    above: Real
    density: Real


class Contrast(ABC):
    """A gap between X and Y that changes sign when they change places."""

    largest_gap = 1e308  # beyond it, the figure overflows a double

    def __init__(self, x: Distribution, y: Distribution) -> None:
        self.x, self.y = x, y
        self.power_tails = not x.linked.sd + y.linked.sd < np.inf
        # A mixture can hide a narrow bump between a probe and its target.
        self.smooth = all(len(each.linked.landmarks) == 1 and not each.linked.jumps for each in (x, y))
        self.centre, self.spread = self._normal_fit()

    @abstractmethod
    def _normal_fit(self) -> tuple[Real, Real]: ...

    @abstractmethod
    def _pair(self, x: Distribution, y: Distribution, gap: Real) -> Pairing:
        """For a gap of 0 or more."""

    @abstractmethod
    def _own_scale(self, distribution: Distribution, below: Real, above: Real) -> Real:
        """A quantile, on the scale on which the gap is a difference."""

    def at(self, gap: Real) -> Point:
        if gap >= 0:
            return _overlap(self._pair(self.x, self.y, gap), self.power_tails)
        above, below, density = _overlap(self._pair(self.y, self.x, -gap), self.power_tails)
        return Point(below, above, density)

    def gaps_with_tails(self, targets: Sequence[Tails]) -> list[Real]:
        """As a function of the probit the gap is nearly straight, so one polynomial through a value and a slope near
        each target often finds them all. Repeated, that is Newton's method. A search takes the hard cases.
        """
        wanted = [float(_probit(*tails)) for tails in targets]
        gaps = [self.centre + self.spread * z for z in wanted]
        for _ in range(7):
            known = [self._probe(gap) for gap in gaps if abs(gap) < self.largest_gap]
            if len({z for z, _, slope in known if 0 < slope < math.inf}) < len(wanted):
                break
            gaps, errors = zip(*(_hermite(known, z) for z in wanted), strict=True)  # type: ignore[assignment]
            misses = [abs(z - seen) for z, (seen, _, _) in zip(wanted, known, strict=True)]
            if max(misses) < (0.05 if self.smooth else 1e-6) and max(errors) < 2e-9 * min(
                slope for _, _, slope in known
            ):
                return list(map(np.float64, gaps))
        return [self._search(*tails) for tails in targets]

    def _probe(self, gap: Real) -> tuple[float, float, float]:
        """The probit at a gap, the gap, and its slope in the probit."""
        point = self.at(np.float64(gap))
        z = _probit(point.below, point.above)
        return float(z), float(gap), float(np.exp(-0.5 * z * z - LOG_ROOT_TWO_PI) / point.density)

    def _search(self, below: Real, above: Real) -> Real:
        """Over signed logs, since the gap may be of any order of magnitude."""

        def gap(signed_log: Real) -> Real:
            return np.copysign(np.exp(abs(signed_log) - 690) - np.exp(-690), signed_log)

        def miss(signed_log: Real) -> Real:
            error = _probit(*self.at(gap(signed_log))[:2]) - _probit(below, above)
            return error * (abs(error) > 1e-12)

        # Each end needs X or Y to be in a tail of half the probability, so the gap lies between them.
        low, high = (below / 2, 1 - below / 2), (1 - above / 2, above / 2)
        ends = [self._own_scale(self.x, *tails) - self._own_scale(self.y, *tails[::-1]) for tails in (low, high)]
        limit = np.log(self.largest_gap) + 690
        start, end = (
            np.copysign(np.clip(np.log(abs(x)) + 690, 0, limit), x) + side * 1e-3 if x == x else side * limit
            for x, side in zip(ends, (-1, 1), strict=True)
        )
        if end > limit - 1 and miss(end) < 0:
            return np.inf
        if start < 1 - limit and miss(start) > 0:
            return -np.inf
        return gap(bracketed_root(miss, start, end, 1e-12))


class Difference(Contrast):
    def at(self, gap: Real) -> Point:
        x, y = self.x, self.y
        if isinstance(x, StudentT) and isinstance(y, StudentT):
            distance = gap - (x.location - y.location)
            if abs(distance) > 2 * COARSENESS * max(x.scale, y.scale):
                return _across_a_gulf(x, y, distance)
        return super().at(gap)

    @property
    def mean(self) -> Real:
        return self.centre

    def tails(self, value: Real) -> Tails:
        return self.at(value)[:2]

    def quantiles(self, targets: Sequence[Tails]) -> list[Real]:
        return self.gaps_with_tails(targets)

    def _normal_fit(self) -> tuple[Real, Real]:
        return self.x.mean - self.y.mean, np.hypot(self.x.sd, self.y.sd)

    def _own_scale(self, distribution: Distribution, below: Real, above: Real) -> Real:
        return distribution.inverse(below, above)

    def _pair(self, x: Distribution, y: Distribution, gap: Real) -> Pairing:
        if x.link is IDENTITY:
            return _slide(x, y, gap)
        log_gap = np.log(gap)
        if x.link is LOG:  # Y = e^(origin + t)
            origin, _ = finest(x.linked.landmarks + y.linked.landmarks)
            return Pairing(
                Beyond(x.linked.shifted(-origin), log_gap - origin), y.linked.shifted(-origin), lambda t: t + origin
            )
        log_room = np.log1p(-min(gap, 1))  # Y = (1 - gap) · expit(t)
        pair = Beyond(x.linked, log_gap, log_room), Beyond(y.linked, log_gap, log_room, -1.0)
        return Pairing(*pair, lambda t: log_room + LOGIT.log_stretch(t))


class Ratio(Contrast):
    """Its gap is the log of the ratio."""

    largest_gap = 750.0

    @property
    def mean(self) -> Real:
        return self.x.mean * self.y.reciprocal_mean

    def tails(self, value: Real) -> Tails:
        return self.at(np.log(value))[:2]

    def quantiles(self, targets: Sequence[Tails]) -> list[Real]:
        return list(np.exp(self.gaps_with_tails(targets)))

    def _normal_fit(self) -> tuple[Real, Real]:
        if self.x.link is LOG:
            return self.x.linked.mean - self.y.linked.mean, np.hypot(self.x.linked.sd, self.y.linked.sd)
        x, y = (np.log1p((each.sd / each.mean) ** 2) for each in (self.x, self.y))
        return np.log(self.x.mean / self.y.mean) - (x - y) / 2, np.sqrt(x + y)

    def _own_scale(self, distribution: Distribution, below: Real, above: Real) -> Real:
        u = distribution.linked.inverse(below, above)
        return u if distribution.link is LOG else special.log_expit(u)

    def _pair(self, x: Distribution, y: Distribution, gap: Real) -> Pairing:
        if x.link is LOG:
            return _slide(x.linked, y.linked, gap)
        # X = expit(t), and Y is that over the ratio.
        return Pairing(x.linked, Beyond(y.linked, np.log(-np.expm1(-gap)), -gap, -1.0), lambda t: special.log_expit(-t))


def _across_a_gulf(x: StudentT, y: StudentT, distance: Real) -> Point:
    """No one axis resolves two cores this far apart. From afar, each is a point mass and a wider t with its tails."""
    x_far, y_far = (StudentT(each.df, ZERO, ONE / COARSENESS) for each in (x, y))
    x_share, y_share = (np.exp(each.df * (np.log(COARSENESS * each.scale) - np.log(abs(distance)))) for each in (x, y))
    beyond = x_share * (1 - y_share) * x_far.tails(ONE)[1] + y_share * (1 - x_share) * y_far.tails(ONE)[1]
    beyond += x_share * y_share * Difference(x_far, y_far).at(ONE).above
    return Point(*swap(distance > 0, beyond, 1 - beyond), density=ZERO)


def _slide(x: Distribution, y: Distribution, gap: Real) -> Pairing:
    """Measured from the narrower one, whose nodes would otherwise be rounded."""
    (x_place, x_width), (y_place, y_width) = finest(x.landmarks), finest(y.landmarks)
    if x_width < y_width:
        return Pairing(x.shifted(-x_place), y.shifted(-x_place).shifted(gap))
    return Pairing(x.shifted(-y_place).shifted(-gap), y.shifted(-y_place))


def _hermite(known: Sequence[tuple[float, float, float]], z: float) -> tuple[float, float]:
    """The polynomial through these (place, value, slope), at z, and its likely error."""
    known = sorted(known, key=lambda point: abs(point[0] - z))
    places = [place for place, _, _ in known for _ in range(2)]
    table = [value for _, value, _ in known for _ in range(2)]
    total, product, last, error = table[0], 1.0, 0.0, 0.0
    for order in range(1, len(places)):
        table = [
            known[i // 2][2]
            if order == 1 and i % 2 == 0
            else (table[i + 1] - table[i]) / (places[i + order] - places[i])
            for i in range(len(table) - 1)
        ]
        product *= z - places[order - 1]
        term = table[0] * product
        total, error = total + term, abs(term) + 0.1 * last  # the last term alone can vanish by chance
        last = abs(term)
    return total, error


def _probit(below: Real, above: Real) -> Real:
    return max(special.ndtri(below), -40.0) if below < above else -max(special.ndtri(above), -40.0)


def _stretched_pace(track: Stretched, log_pace: Callable[[Real], Real], t: Real) -> Real:
    u, log_slope = track.to_base(t)
    return log_pace(u) + log_slope


def _overlap(pairing: Pairing, power_tails: bool) -> Point:
    """Integrates only where both have mass. Their exact tails account for the rest."""
    x, y, log_pace = pairing
    if power_tails:
        x, y = stretched = stretch_all([x, y])
        log_pace = partial(_stretched_pace, stretched[0], log_pace)

    x_marks, y_marks = x.landmarks, y.landmarks
    (x_low, x_high), (y_low, y_high) = span(x_marks), span(y_marks)
    low, high = np.float64(max(x_low, y_low)), np.float64(min(x_high, y_high))
    if not low < high:
        return Point(ONE, ZERO, ZERO) if x_high <= y_low else Point(ZERO, ONE, ZERO)
    x_start, y_start = (track.tails(low) if own < low else (ZERO, ONE) for track, own in ((x, x_low), (y, y_low)))
    x_end, y_end = (track.tails(high) if own > high else (ONE, ZERO) for track, own in ((x, x_high), (y, y_high)))

    def attempt(panels: Panels) -> tuple[Point, Real]:
        logs = np.array([x.log_density(panels.nodes), y.log_density(panels.nodes)])
        masses = np.exp(logs) * panels.half
        before, after = panels.running(masses[0])
        parts = np.array(
            [
                masses[1] * (x_start[0] + before),
                masses[1] * (x_end[1] + after),
                np.exp(logs[0] + logs[1] - log_pace(panels.nodes)) * panels.half,
            ]
        )
        below, above, density = panels.total(parts)
        below, above = max(below, ZERO) + y_end[1] * x_end[0], max(above, ZERO) + y_start[0] * x_start[1]
        error = panels.error(masses)
        if 1e-15 < min(below, above) < 1e-3:  # an interval's end far out needs its tail to relative accuracy
            error = np.maximum(error, panels.error(parts[int(above < below)]) / min(below, above) / 100)
        return Point(below, above, density), error > TOLERANCE

    below, above, density = refine(place_edges(x_marks + y_marks, low, high, x.jumps + y.jumps), attempt)
    verify_total(total := below + above)
    return Point(below / total, above / total, density)
