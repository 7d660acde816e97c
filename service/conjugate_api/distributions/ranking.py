"""Which of several independent quantities is the best, and what choosing each would cost. No sampling."""

from collections.abc import Sequence

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.links import IDENTITY, LOGIT
from conjugate_api.distributions.quadrature import (
    TOLERANCE,
    Landmarks,
    Panels,
    place_panels,
    refine,
    span,
    verify_total,
)
from conjugate_api.distributions.tracks import Track, decay_rate, finest, lengthened, stretch_all
from conjugate_api.numerics.elementwise import Real, swap

MOST_CELLS = 400_000  # groups times panels


class Ranking:
    """All groups share one set of panels on the linked scale. Their cdfs are running integrals of their densities."""

    def __init__(self, groups: Sequence[Distribution], highest: bool) -> None:
        self.highest, self.link = highest, groups[0].link
        linked = [group.linked for group in groups]
        self.origin = 0.0
        if self.link is not LOGIT:  # far from zero, a narrow density's nodes would be rounded
            self.origin, _ = finest([points for each in linked for points in each.landmarks])
            linked = [each.shifted(-self.origin) for each in linked]
        self.heavy = [index for index, group in enumerate(groups) if not group.sd < np.inf]
        self.stretched = stretch_all(linked) if any(not linked[index].sd < np.inf for index in self.heavy) else None
        self.tracks: Sequence[Track] = self.stretched or linked
        self.diverges = self._divergent_losses(groups) if self.heavy else np.zeros(len(groups), bool)
        self.landmarks = [track.landmarks for track in self.tracks]
        self.spans = np.array([span(marks) for marks in self.landmarks])
        for index in self.heavy:
            self.landmarks[index] = self._to_where_the_mean_ends(index)

    def _divergent_losses(self, groups: Sequence[Distribution]) -> Real:
        """A mean of +infinity has an endless upper tail, and a mean of NaN has two."""
        means = np.array([group.mean for group in groups])
        rival, own = swap(not self.highest, ~(means < np.inf), np.isnan(means))
        return own | (rival.sum() - rival > 0)

    def _to_where_the_mean_ends(self, index: int) -> Landmarks:
        """A loss weighs each tail by the value, which slows its decay by a rate of 1."""
        log_density, (low, high) = self.tracks[index].log_density, self.spans[index]
        left = decay_rate(log_density, low, -30) - 1 if self.link is IDENTITY else 0
        right = decay_rate(log_density, high, 30) - 1
        return [
            lengthened(points, *(rate * (rate > 1e-9) for rate in (left, right))) for points in self.landmarks[index]
        ]

    def solve(self) -> tuple[Real, Real]:
        """Each group's probability of being best, and its expected shortfall from the best."""
        marks = [points for group in self.landmarks for points in group]
        jumps = [jump for track in self.tracks for jump in track.jumps]
        probabilities, losses = refine(place_panels(marks, *span(marks), jumps), self._attempt)
        verify_total(total := probabilities.sum())
        return (probabilities / total).clip(0, 1), np.where(self.diverges, np.inf, np.maximum(losses, 0))

    def _attempt(self, panels: Panels) -> tuple[tuple[Real, Real], Real]:
        if len(self.tracks) * len(panels.half) > MOST_CELLS:
            raise FloatingPointError("too many panels")
        masses = np.zeros((len(self.tracks), *panels.nodes.shape))
        for row, track, (first, last) in zip(
            masses, self.tracks, panels.edges.searchsorted(self.spans).tolist(), strict=True
        ):
            own = slice(max(first - 1, 0), last)  # elsewhere it has no mass, which keeps the cost linear
            row[own] = np.exp(track.log_density(panels.nodes[own]))
        masses *= panels.half
        below, above = panels.up_to(masses), panels.on_from(masses)
        weighted_below, weighted_above = self._weigh(panels, below, above)
        beaten = below if self.highest else above
        behind, ahead = swap(not self.highest, weighted_below, weighted_above)

        # Leave each group out in turn, through products from both ends. `ahead` adds up 1 - Π with no cancellation.
        before, after = np.ones((2, *masses.shape))
        beaten[:-1].cumprod(axis=0, out=before[1:])
        beaten[:0:-1].cumprod(axis=0, out=after[-2::-1])
        rivals_before, rivals_after = np.zeros((2, *masses.shape))
        (ahead * before)[:-1].cumsum(axis=0, out=rivals_before[1:])
        for index in range(len(masses) - 2, -1, -1):
            rivals_after[index] = ahead[index + 1] + beaten[index + 1] * rivals_after[index + 1]
        wins = masses * before * after
        shortfalls = behind * (rivals_before + before * rivals_after) * panels.half
        shortfalls[self.diverges] = 0

        losses = panels.total(shortfalls)
        # These two are only totalled, and Gauss's rule is far more exact for a total than for a running integral.
        totals = np.array([wins.sum(axis=0), shortfalls.sum(axis=0) / (losses.sum() + 1e-300)])
        return (panels.total(wins), losses), np.maximum(panels.error(masses), panels.error(totals) / 100) > TOLERANCE

    def _weigh(self, panels: Panels, below: Real, above: Real) -> tuple[Real, Real]:
        """The tails, with the quantity's step given to the small one, so that huge steps meet tiny tails."""
        u, log_slope = self.stretched[0].to_base(panels.nodes) if self.stretched else (panels.nodes, 0.0)
        log_step = self.link.log_stretch(u + self.origin) + log_slope
        if not self.heavy:
            return below, above * np.exp(log_step)
        right = panels.nodes > 0 if self.link is IDENTITY else np.True_
        log_steps = np.where(right, 0, log_step), np.where(right, log_step, 0)
        weighted = [tail * np.exp(np.minimum(log, 700)) for tail, log in zip((below, above), log_steps, strict=True)]
        for index in self.heavy:
            track = self.tracks[index]
            for side, tail in enumerate(track.tails(panels.nodes)):
                # Where a tail underflows it is exponential, so it is the density over the rate.
                rate = decay_rate(track.log_density, self.spans[index][side], 60 * side - 30)
                log_tail = np.where(tail > 1e-200, np.log(tail), track.log_density(panels.nodes) - np.log(rate))
                weighted[side][index] = np.exp(np.minimum(log_tail + log_steps[side], 700))
        return weighted[0], weighted[1]
