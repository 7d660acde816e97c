"""Changes of variable for densities, so that quadrature meets no kink, pole or overflow.

If u = g(t) for a rising g, then the density of t is p(g(t)) · g'(t), and its tails are those of u.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np

from conjugate_api.numerics.elementwise import INFINITY, Real, Tails, absolute, clip, swap, where
from conjugate_api.numerics.integration.quadrature import Breakpoints, around, doubled_until, span
from conjugate_api.numerics.special.incomplete_gamma import extend_below_floor
from conjugate_api.numerics.tolerances import BREAKPOINT_DEPTH

_BEND = (2, 5, 10, 20, 40)  # A cut gets breakpoints this far away. By 40, log(e^t + offset) is straight.


class Integrand(Protocol):
    """What quadrature needs of a distribution. Every linked distribution is one."""

    @property
    def jumps(self) -> list[Real]: ...
    @property
    def breakpoints(self) -> Breakpoints: ...
    def log_density(self, x: Real) -> Real: ...
    def tails(self, x: Real) -> Tails: ...


class Warp(ABC):
    """A density after a rising change of variable."""

    def __init__(self, base: Integrand) -> None:
        self.base = base

    @abstractmethod
    def to_base(self, t: Real) -> tuple[Real, Real]:
        """u = g(t), and the log of g'(t)."""

    @abstractmethod
    def from_base(self, u: Real) -> Real: ...

    @property
    def jumps(self) -> list[Real]:
        return [self.from_base(jump) for jump in self.base.jumps]

    @property
    def breakpoints(self) -> Breakpoints:
        return [np.asarray(self.from_base(np.array(points))).tolist() for points in self.base.breakpoints]

    def log_density(self, x: Real) -> Real:
        u, log_slope = self.to_base(x)
        return self.base.log_density(u) + log_slope

    def tails(self, x: Real) -> Tails:
        return self.base.tails(self.to_base(x)[0])


class CutWarp(Warp):
    """u = log(e^t + offset) - log(scale): the part of a density above an offset, with that cut moved to -infinity.

    With a sign of -1 it is the mirror image, for a cut above.
    """

    def __init__(self, base: Integrand, log_offset: Real, log_scale: Real = 0.0, sign: float = 1.0) -> None:
        super().__init__(base)
        self.log_offset, self.log_scale, self.sign = log_offset, log_scale, sign

    @property
    def breakpoints(self) -> Breakpoints:
        marks = super().breakpoints
        low, high = span(marks)
        if high - low > 100:  # Over so long a range, a slow tail's panels could step over the bend at the cut.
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


class SinhWarp(Warp):
    """u = centre + scale · sinh(t), for power-law tails. Past `EDGE`, near overflow, they go on as exponentials."""

    EDGE = 200.0

    def __init__(self, base: Integrand, centre: float, scale: float) -> None:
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
    def breakpoints(self) -> Breakpoints:
        return [extended(points, *self._rates) for points in super().breakpoints]

    def log_density(self, x: Real) -> Real:
        inner = clip(x, -self.EDGE, self.EDGE)
        return super().log_density(inner) - where(x < 0, *self._rates) * absolute(x - inner)

    def tails(self, x: Real) -> Tails:
        inner = clip(x, -self.EDGE, self.EDGE)
        near, far = swap(x > 0, *super().tails(inner))
        # A `CutWarp` puts the mass beyond its cut at infinity, and that mass must not decay with the tail.
        stays, _ = swap(x > 0, *self.base.tails(where(x > 0, INFINITY, -INFINITY)))
        near, far = extend_below_floor(where(x < 0, *self._rates), absolute(x - inner), near - stays, far)
        return swap(x > 0, near + stays, far)


def decay_rate(log_density: Callable[[Real], Real], start: float, step: float) -> float:
    """The rate at which a log density falls over one step. It is exact for an exponential tail."""
    rate = (log_density(np.float64(start)) - log_density(np.float64(start + step))) / abs(step)
    return np.float64(float(rate) if 0 < rate < 1e100 else 1e100)


def extended(points: list[float], left_rate: Real, right_rate: Real) -> list[float]:
    """Breakpoints carried on until tails with these rates have died out. A rate of 0 or less leaves its side alone."""
    left, right = (
        doubled_until([2.0], BREAKPOINT_DEPTH / rate) if 0 < rate < 10 else [] for rate in (left_rate, right_rate)
    )
    return [*(points[0] - step for step in reversed(left)), *points, *(points[-1] + step for step in right)]


def narrowest_gap(breakpoints: Breakpoints) -> tuple[float, float]:
    """The start and the length of the shortest stretch between neighbouring breakpoints."""
    gaps = ((b - a, a) for points in breakpoints for a, b in pairwise(points))
    width, place = min((gap for gap in gaps if gap[0] > 0), default=(1.0, breakpoints[0][0]))
    return place, width


def sinh_warps(integrands: Sequence[Integrand]) -> list[SinhWarp]:
    centre, scale = narrowest_gap([points for integrand in integrands for points in integrand.breakpoints])
    return [SinhWarp(integrand, centre, scale) for integrand in integrands]
