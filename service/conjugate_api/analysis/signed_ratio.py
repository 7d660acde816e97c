"""The ratio of two independent quantities that can be negative, such as the lift of a normal mean."""

import numpy as np

from conjugate_api.analysis.contrasts import Contrast
from conjugate_api.analysis.probability_less import TailsAndDensity
from conjugate_api.distributions.links import LOG
from conjugate_api.numerics.elementwise import NAN, Flags, Real
from conjugate_api.numerics.integration.quadrature import TOLERANCE, Panels, place_panels, refine, span, verify_total
from conjugate_api.numerics.integration.warps import narrowest_gap


class SignedRatio(Contrast):
    """P(X / Y ≤ r) = ∫ p(y) · P(X ≤ r · y) dy, with the other tail of X where y is negative. Its gap is the ratio."""

    scale = LOG  # The FFT works on the logs, so it serves only while neither has mass below 0.
    largest_gap = 1e150

    @property
    def mean(self) -> Real:
        return NAN  # Y has some density at 0, however little, so the ratio has no mean.

    def _guesses(self, probits: list[float]) -> list[Real]:
        """Fieller's limits, at which X - r · Y lies z sds from 0 if both are normal."""
        ratio, x_sd, y_sd = (each / self.y.mean for each in (self.x.mean, self.x.sd, self.y.sd))
        rooms = [1 - (z * y_sd) ** 2 for z in probits]
        return [
            (ratio + z * np.sqrt((ratio * y_sd) ** 2 + room * x_sd**2)) / room
            for z, room in zip(probits, rooms, strict=True)
        ]

    def _bracket(self, below: Real, above: Real) -> tuple[Real, Real]:
        """The least and greatest ratio within a box that X and Y leave with less probability than the smaller tail."""
        level = 1 - float(min(below, above)) / 2
        x, y = np.array(self.x.interval(level)), np.array(self.y.interval(level))
        ratios = np.divide.outer(x, y)
        return (ratios.min(), ratios.max()) if y[0] > 0 else (NAN, NAN)

    def at(self, gap: Real) -> TailsAndDensity:
        x, y = self.x.linked, self.y.linked
        place, width = narrowest_gap(y.breakpoints)
        origin = place if place > 1e4 * width else 0.0  # Far from 0, a narrow density's nodes would be rounded.
        if origin:
            x, y = x.shifted(-gap * origin), y.shifted(-origin)
        x_marks = [sorted(point / float(gap) for point in points) for points in x.breakpoints] if gap else []
        low, high = span(y.breakpoints)

        def attempt(panels: Panels) -> tuple[TailsAndDensity, Flags]:
            values, limits = panels.nodes + origin, gap * panels.nodes
            masses, tails = np.exp(y.log_density(panels.nodes)) * panels.half, np.array(x.tails(limits))
            parts = masses * np.where(values > 0, tails, tails[::-1])
            below, above = panels.total(parts).clip(0)
            density = panels.total(masses * abs(values) * np.exp(x.log_density(limits)))
            # An interval's end far out needs its tail to relative accuracy.
            size = np.clip(100 * min(below, above), 1e-11, 1)
            error = np.maximum(panels.error(parts), panels.error(parts[int(above < below)]) / size)
            rough = error > 10 * TOLERANCE  # A total is more exact than its bound.
            return TailsAndDensity(below, above, density), rough

        below, above, density = refine(place_panels(y.breakpoints + x_marks, low, high, [-origin]), attempt)
        verify_total(total := below + above)
        return TailsAndDensity(below / total, above / total, density)
