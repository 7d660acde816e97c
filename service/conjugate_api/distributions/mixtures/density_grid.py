"""A mixture's density at quadrature nodes, from which its quantiles, modes and information are all read."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from conjugate_api.numerics.elementwise import Flags, Real
from conjugate_api.numerics.integration.panel_roots import Root, panel_root
from conjugate_api.numerics.integration.quadrature import Breakpoints, Panels, place_panels, refine, span


class MixtureValues(NamedTuple):
    """A mixture's density and score at some points."""

    log_density: Real
    score: Real
    parts: Sequence[tuple[Real, Real]]  # Each part has its share of the density, and its own score.


class DensityGrid:
    """A mixture's density and cdf at quadrature nodes, from which its quantiles and modes are found."""

    def __init__(self, evaluate: Callable[[Real], MixtureValues], breakpoints: Breakpoints, jumps: list[Real]) -> None:
        self.panels = panels = place_panels(breakpoints, *span(breakpoints), jumps)
        self.points = panels.nodes.ravel()
        self.at_nodes = evaluate(self.points)
        self.density = np.exp(self.at_nodes.log_density)
        self._cdf = panels.up_to(self.density.reshape(panels.nodes.shape) * panels.half).ravel()
        self._missing = abs(self._cdf.item(-1) - 1)

    def rough_quantile(self, p: Real) -> Real:
        return np.interp(p, self._cdf, self.points)

    def quantile(self, p: Real) -> Root | None:
        """It declines, with None, unless the quantile is surely among the points. A power-law tail runs past them."""
        if not (self._missing < 1e-8 and self._cdf[0] + 1e-6 < p < 1 - 1e-6):
            return None
        return panel_root(self.panels, self._cdf, float(p), int(self._cdf.searchsorted(p)) - 1, self._missing)

    def average(
        self, function: Callable[[Real, MixtureValues], Real], evaluate: Callable[[Real], MixtureValues]
    ) -> Real:
        """E[function(x, the mixture's values at x)], for a function that is never negative and is of order 1."""

        def attempt(panels: Panels) -> tuple[Real, Flags]:
            points = panels.nodes.ravel()
            at_nodes = self.at_nodes if panels is self.panels else evaluate(points)
            values = np.exp(at_nodes.log_density) * function(points, at_nodes)
            masses = np.fmax(values, 0.0).reshape(panels.nodes.shape) * panels.half  # 0 · infinity counts as 0.
            total = panels.total(masses)
            return total, panels.error(masses) > 1e-5 * max(1, float(total))  # The error is about its square.

        return refine(self.panels, attempt)
