import numpy as np
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.numerics.elementwise import Real, Tails, absolute, swap, where
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI


class CubedNormal(Distribution):
    """Wilson and Hilferty's (1931) approximation to a slightly skewed distribution. It needs no incomplete beta.

    P(X ≤ x) = Φ(6 / skew · (∛(1 + skew · z / 2) - 1) + skew / 6), where z = (x - mean) / sd.
    """

    def __init__(self, mean: Real, sd: Real, skew: Real) -> None:
        self.location, self.scale = mean, sd
        self.skew = where(absolute(skew) < 1e-6, 1e-6, skew)  # less would be lost in rounding

    def _score_and_root(self, x: Real) -> tuple[Real, Real]:
        root = np.cbrt(1 + self.skew / (2 * self.scale) * (x - self.location))
        return 6 / self.skew * (root - 1) + self.skew / 6, root

    def tails(self, x: Real) -> Tails:
        score, _ = self._score_and_root(x)
        tail = special.ndtr(-absolute(score))
        return swap(score > 0, tail, 1 - tail)

    def inverse(self, below: Real, above: Real) -> Real:
        root = 1 + self.skew / 6 * (special.ndtri(below) - self.skew / 6)
        return self.location + 2 * self.scale / self.skew * (root * root * root - 1)

    def log_density(self, x: Real) -> Real:
        score, root = self._score_and_root(x)
        return -0.5 * score * score - LOG_ROOT_TWO_PI - np.log(self.scale * root * root)

    @property
    def mean(self) -> Real:
        return self.location

    @property
    def sd(self) -> Real:
        return self.scale
