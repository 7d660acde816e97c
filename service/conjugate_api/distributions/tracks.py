"""Densities on a shared axis, warped so that quadrature meets no kink, pole or overflow."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np

from conjugate_api.distributions.quadrature import DEPTH, Landmarks, around, outward, span
from conjugate_api.numerics.elementwise import INFINITY, Real, Tails, clip, swap, where
from conjugate_api.numerics.incomplete_gamma import extend_below_floor

_BEND = (2, 5, 10, 20, 40)


class Track(Protocol):
    """What quadrature needs of a distribution. Every linked distribution is one."""

    @property
    def jumps(self) -> list[Real]: ...
    @property
    def landmarks(self) -> Landmarks: ...
    def log_density(self, x: Real) -> Real: ...
    def tails(self, x: Real) -> Tails: ...


class Warped(ABC):
    """A track seen through a rising change of variable."""

    def __init__(self, base: Track) -> None:
        self.base = base

    @abstractmethod
    def to_base(self, t: Real) -> tuple[Real, Real]:
        """The base's point, and the log of its slope in t."""

    @abstractmethod
    def from_base(self, u: Real) -> Real: ...

    @property
    def jumps(self) -> list[Real]:
        return [self.from_base(jump) for jump in self.base.jumps]

    @property
    def landmarks(self) -> Landmarks:
        return [self.from_base(np.array(points)).tolist() for points in self.base.landmarks]

    def log_density(self, x: Real) -> Real:
        u, log_slope = self.to_base(x)
        return self.base.log_density(u) + log_slope

    def tails(self, x: Real) -> Tails:
        return self.base.tails(self.to_base(x)[0])


class Beyond(Warped):
    """u = log(e^t + offset) - log(scale): the part of a track above an offset, with that cut moved to -infinity.

    With a sign of -1 it is the mirror image, for a cut above.
    """

    def __init__(self, base: Track, log_offset: Real, log_scale: Real = 0.0, sign: float = 1.0) -> None:
        super().__init__(base)
        self.log_offset, self.log_scale, self.sign = log_offset, log_scale, sign

    @property
    def landmarks(self) -> Landmarks:
        marks = super().landmarks
        low, high = span(marks)
        if high - low > 100:  # the cut runs through the mass, or a slow tail's panels could step over the bend
            marks += around(self.sign * self.log_offset, _BEND, _BEND)
        return marks

    def to_base(self, t: Real) -> tuple[Real, Real]:
        # Scaling first keeps the digits of a narrow base that lies at 0.
        inward = self.sign * t - self.log_scale
        log_sum = np.logaddexp(inward, self.log_offset - self.log_scale)
        return self.sign * log_sum, inward - log_sum

    def from_base(self, u: Real) -> Real:
        log_sum = self.sign * u
        log_share = np.log(-np.expm1(clip(self.log_offset - self.log_scale - log_sum, -np.inf, 0)))
        return self.sign * (log_sum + log_share + self.log_scale)


class Stretched(Warped):
    """u = centre + scale · sinh(t), for power-law tails. Past `EDGE` they go on as exponentials, where u cannot."""

    EDGE = 200.0

    def __init__(self, base: Track, centre: float, scale: float) -> None:
        super().__init__(base)
        self.centre, self.scale = centre, scale

    def to_base(self, t: Real) -> tuple[Real, Real]:
        return self.centre + self.scale * np.sinh(t), np.log(self.scale / 2) + np.logaddexp(t, -t)

    def from_base(self, u: Real) -> Real:
        return np.arcsinh((u - self.centre) / self.scale)

    @cached_property
    def _rates(self) -> tuple[Real, Real]:
        inside = super().log_density
        return decay_rate(inside, 30 - self.EDGE, -30), decay_rate(inside, self.EDGE - 30, 30)

    @property
    def landmarks(self) -> Landmarks:
        return [lengthened(points, *self._rates) for points in super().landmarks]

    def log_density(self, x: Real) -> Real:
        inner = clip(x, -self.EDGE, self.EDGE)
        return super().log_density(inner) - where(x < 0, *self._rates) * abs(x - inner)

    def tails(self, x: Real) -> Tails:
        inner = clip(x, -self.EDGE, self.EDGE)
        near, far = swap(x > 0, *super().tails(inner))
        # What a cut has moved to infinity stays there.
        stays, _ = swap(x > 0, *self.base.tails(where(x > 0, INFINITY, -INFINITY)))
        near, far = extend_below_floor(where(x < 0, *self._rates), abs(x - inner), near - stays, far)
        return swap(x > 0, near + stays, far)


def decay_rate(log_density: Callable[[Real], Real], start: float, step: float) -> Real:
    """How fast a tail falls. It is exact for an exponential one."""
    rate = (log_density(np.float64(start)) - log_density(np.float64(start + step))) / abs(step)
    return rate if 0 < rate < 1e100 else np.float64(1e100)


def lengthened(points: list[float], left_rate: Real, right_rate: Real) -> list[float]:
    """Landmarks carried on until tails with these rates have died out. A rate of 0 or less leaves its side alone."""
    left, right = (outward([2.0], DEPTH / rate) if 0 < rate < 10 else [] for rate in (left_rate, right_rate))
    return [*(points[0] - step for step in reversed(left)), *points, *(points[-1] + step for step in right)]


def finest(landmarks: Landmarks) -> tuple[float, float]:
    """The place and the width of the narrowest feature."""
    gaps = ((b - a, a) for points in landmarks for a, b in pairwise(points))
    width, place = min((gap for gap in gaps if gap[0] > 0), default=(1.0, landmarks[0][0]))
    return place, width


def stretch_all(tracks: Sequence[Track]) -> list[Stretched]:
    centre, scale = finest([points for track in tracks for points in track.landmarks])
    return [Stretched(track, centre, scale) for track in tracks]
