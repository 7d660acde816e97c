"""One look at a mixture's whole density, which its quantiles, peaks and information all start from."""

from collections.abc import Callable, Sequence

import numpy as np

from conjugate_api.distributions.quadrature import Landmarks, Panels, place_edges, refine, span
from conjugate_api.numerics.elementwise import Real, Tails

# The log density, and each part's share of it and score.
Scores = tuple[Real, list[tuple[Real, Real]]]


class Survey:
    def __init__(self, scores: Callable[[Real], Scores], landmarks: Landmarks, jumps: Sequence[Real]) -> None:
        self._scores = scores
        self.panels = Panels(place_edges(landmarks, *span(landmarks), jumps))
        self.points = self.panels.nodes.ravel()
        self.log_density, self.parts = scores(self.points)
        below, above = self.panels.running(np.exp(self.log_density).reshape(self.panels.nodes.shape) * self.panels.half)
        self._logits = np.fmax.accumulate(np.log(abs(below / above)).ravel().clip(-1e3, 1e3))

    def rough_quantile(self, tails: Tails) -> Real:
        return np.interp(np.log(tails[0] / tails[1]), self._logits, self.points)

    def integral(self, function: Callable[[Real, Scores], Real]) -> Real:
        """Of a function of order 1, of a point and the scores there."""

        def attempt(panels: Panels) -> tuple[Real, Real]:
            points = panels.nodes.ravel()
            scores = (self.log_density, self.parts) if panels.edges is self.panels.edges else self._scores(points)
            masses = function(points, scores).reshape(panels.nodes.shape) * panels.half
            total = panels.total(masses)
            return total, panels.error(masses) > 1e-5 * max(1, total)  # a total's error is about this squared

        return refine(self.panels.edges, attempt)


def overall_score(parts: list[tuple[Real, Real]]) -> Real:
    return sum(share * score for share, score in parts)
