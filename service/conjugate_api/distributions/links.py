"""Maps from a support to the whole real line, where no mass is lost to underflow or to rounding near 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate_api.numerics.elementwise import Real, absolute, clip, where


@dataclass(frozen=True)
class Link:
    forward: Callable[[Real], Real]  # This maps x to u, and gives ±infinity outside the support.
    inverse: Callable[[Real], Real]
    log_jacobian: Callable[[Real], Real]  # This is log(dx / du), at u.
    log_jacobian_slope: Callable[[Real], Real]

    def rough_moments(self, mean: Real, sd: Real) -> tuple[Real, Real]:
        """The mean and sd of the linked value, to first order, from those of the value itself."""
        centre = self.forward(mean)
        return centre, sd / np.exp(self.log_jacobian(centre))

    def is_sharp(self, u: Real, error: float) -> bool:
        """Whether a linked value with this error gives the value itself to ten digits."""
        low, high = self.inverse(u - error), self.inverse(u + error)
        return bool(high - low < 2e-10 * absolute(low))


IDENTITY = Link(lambda x: x, lambda u: u, lambda _: 0.0, lambda _: 0.0)
LOG = Link(lambda x: np.log(clip(x, 0, np.inf)), np.exp, lambda u: u, lambda _: 1.0)
LOGIT = Link(
    lambda x: special.logit(clip(x, 0, 1)),
    lambda u: special.expit(u),
    lambda u: -absolute(u) - 2 * np.log1p(np.exp(-absolute(u))),
    lambda u: 1 - 2 * special.expit(u),
)


def log_ratio(x: Real, y: Real) -> Real:
    """log(x / y), which keeps its digits where they are close, and cannot overflow."""
    return where(absolute(x - y) < 0.5 * y, np.log1p((x - y) / y), LOG.forward(x) - np.log(y))
