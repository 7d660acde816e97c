"""Which of several independent quantities is the best, and what choosing each would cost. No sampling."""

from bisect import bisect_left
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
        self.diverges = self._divergent_losses(groups) if self.heavy else []
        self.landmarks = [track.landmarks for track in self.tracks]
        self.spans = [span(marks) for marks in self.landmarks]
        for index in self.heavy:
            self.landmarks[index] = self._to_where_the_mean_ends(index)

    def _divergent_losses(self, groups: Sequence[Distribution]) -> list[int]:
        """A mean of +infinity has an endless upper tail, and a mean of NaN has two."""
        means = np.array([group.mean for group in groups])
        rival, own = swap(not self.highest, ~(means < np.inf), np.isnan(means))
        return [index for index in range(len(groups)) if own[index] or rival.sum() > rival[index]]

    def _to_where_the_mean_ends(self, index: int) -> Landmarks:
        """A loss weighs each tail by the value, which slows its decay by a rate of 1."""
        log_density, (low, high) = self.tracks[index].log_density, self.spans[index]
        left = decay_rate(log_density, low, -30) - 1 if self.link is IDENTITY else 0
        right = decay_rate(log_density, high, 30) - 1
        return [
            lengthened(points, *(rate * (rate > 1e-9) for rate in (left, right))) for points in self.landmarks[index]
        ]

    def solve(self) -> tuple[list[float], list[float]]:
        """Each group's probability of being best, and its expected shortfall from the best."""
        marks = [points for group in self.landmarks for points in group]
        jumps = [jump for track in self.tracks for jump in track.jumps]
        wins, losses = refine(place_panels(marks, *span(marks), jumps), self._attempt)
        verify_total(total := sum(wins))
        return (
            [min(max(win / total, 0.0), 1.0) for win in wins],
            [np.inf if index in self.diverges else max(loss, 0.0) for index, loss in enumerate(losses)],
        )

    def _attempt(self, panels: Panels) -> tuple[list[list[float]], Real]:
        if len(self.tracks) * len(panels.half) > MOST_CELLS:
            raise FloatingPointError("too many panels")
        masses, edges = np.zeros((len(self.tracks), *panels.nodes.shape)), panels.edges.tolist()
        for index, (low, high) in enumerate(self.spans):
            # Elsewhere it has no mass, which keeps the cost linear.
            own = slice(max(bisect_left(edges, low) - 1, 0), bisect_left(edges, high))
            np.exp(self.tracks[index].log_density(panels.nodes[own]), masses[index, own])
        masses *= panels.half
        below, above = panels.up_to(masses), panels.on_from(masses)
        beaten = below if self.highest else above
        behind, ahead = swap(not self.highest, *self._weigh(panels, below, above))

        # Leave each group out in turn, by working in from both ends of the list.
        before, rivals_before = _so_far(beaten, ahead)
        after, rivals_after = _so_far(beaten[::-1], ahead[::-1])[:, ::-1]
        parts = np.array([masses * before * after, behind * (rivals_before + before * rivals_after) * panels.half])
        if self.diverges:
            parts[1, self.diverges] = 0
        wins, losses = panels.total(parts).tolist()

        # These two are only totalled, and Gauss's rule is far more exact for a total than for a running integral.
        totals = parts.sum(axis=1)
        totals[1] /= sum(losses) + 1e-300
        return [wins, losses], panels.error(np.concatenate([masses, totals / 100])) > TOLERANCE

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


def _so_far(beaten: Real, ahead: Real) -> Real:
    """For each group, the chance that all before it are beaten, and the complement, summed with no cancellation."""
    products, complements = both = np.zeros((2, *beaten.shape))
    products[0] = 1.0
    for index in range(1, len(beaten)):
        product = products[index - 1]
        np.multiply(product, beaten[index - 1], products[index])
        np.add(complements[index - 1], product * ahead[index - 1], complements[index])
    return both
