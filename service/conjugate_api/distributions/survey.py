"""One look at a mixture's whole density, which its quantiles, peaks and information all start from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from conjugate_api.distributions.crossing import crossing
from conjugate_api.distributions.quadrature import Landmarks, Panels, place_panels, refine, span
from conjugate_api.numerics.elementwise import Real


class Sighting(NamedTuple):
    """A mixture at some points."""

    log_density: Real
    score: Real
    parts: list[tuple[Real, Real]]  # each one's share of the density, and its own score


class Survey:
    def __init__(self, look: Callable[[Real], Sighting], landmarks: Landmarks, jumps: list[Real]) -> None:
        self.panels = panels = place_panels(landmarks, *span(landmarks), jumps)
        self.points = panels.nodes.ravel()
        self.seen = look(self.points)
        self.density = np.exp(self.seen.log_density)
        self._cdf = panels.up_to(self.density.reshape(panels.nodes.shape) * panels.half).ravel()
        self._missing = abs(self._cdf.item(-1) - 1)

    def holds(self, p: Real) -> bool:
        """Whether a quantile is surely among the points. Tails that fall as a power can leave much mass outside."""
        return bool(self._missing < 1e-8 and self._cdf[0] + 1e-6 < p < 1 - 1e-6)

    def rough_quantile(self, p: Real) -> Real:
        return np.interp(p, self._cdf, self.points)

    def quantile(self, p: Real) -> tuple[Real, float]:
        """For one that it holds. A bound on the error comes with it."""
        return crossing(self.panels, self._cdf, float(p), int(self._cdf.searchsorted(p)) - 1, self._missing)

    def average(self, function: Callable[[Real, Sighting], Real], look: Callable[[Real], Sighting]) -> Real:
        """The mean, of order 1, of a function of a point and the mixture there, which is never negative."""

        def attempt(panels: Panels) -> tuple[Real, Real]:
            points = panels.nodes.ravel()
            seen = self.seen if panels is self.panels else look(points)
            values = np.exp(seen.log_density) * function(points, seen)
            masses = np.fmax(values, 0.0).reshape(panels.nodes.shape) * panels.half  # 0 · infinity counts as 0
            total = panels.total(masses)
            return total, panels.error(masses) > 1e-5 * max(1, total)  # a total's error is about this squared

        return refine(self.panels, attempt)
