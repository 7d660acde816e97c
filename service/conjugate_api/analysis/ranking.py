"""Which of several independent quantities is the best, and what choosing each would cost. No sampling."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.joint.dirichlet import Dirichlet
from conjugate_api.distributions.links import IDENTITY, LOGIT
from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import ONE, Array, Flags
from conjugate_api.numerics.integration.quadrature import (
    TOLERANCE,
    Breakpoints,
    Panels,
    place_panels,
    refine,
    span,
    verify_total,
)
from conjugate_api.numerics.integration.warps import Integrand, decay_rate, extended, narrowest_gap, sinh_warps

MOST_CELLS = 400_000  # groups times panels: 77 MB an array


class Ranking:
    """All groups share one set of panels on the linked scale. Their cdfs are running integrals of their densities."""

    def __init__(self, groups: Sequence[Distribution], highest: bool) -> None:
        self.highest, self.link = highest, groups[0].link
        linked = [group.linked for group in groups]
        self.origin = 0.0
        if self.link is not LOGIT:  # far from zero, a narrow density's nodes would be rounded
            self.origin, _ = narrowest_gap([points for each in linked for points in each.breakpoints])
            linked = [each.shifted(-self.origin) for each in linked]
        self.heavy = [index for index, group in enumerate(groups) if not group.sd < np.inf]
        self.warps = sinh_warps(linked) if any(not linked[index].sd < np.inf for index in self.heavy) else None
        self.integrands: Sequence[Integrand] = self.warps or linked
        self.diverges = self._divergent_losses(groups) if self.heavy else []
        self.breakpoints = [integrand.breakpoints for integrand in self.integrands]
        self.spans = [span(marks) for marks in self.breakpoints]
        for index in self.heavy:
            self.breakpoints[index] = self._breakpoints_for_loss(index)

    def _divergent_losses(self, groups: Sequence[Distribution]) -> list[int]:
        """A mean of +infinity has an endless upper tail, and a mean of NaN has two."""
        means = np.array([group.mean for group in groups])
        upper, both = ~(means < np.inf), np.isnan(means)
        rival, own = (upper, both) if self.highest else (both, upper)
        return [index for index in range(len(groups)) if own[index] or rival.sum() > rival[index]]

    def _breakpoints_for_loss(self, index: int) -> Breakpoints:
        """A loss weighs each tail by the value, which slows its decay by a rate of 1."""
        log_density, (low, high) = self.integrands[index].log_density, self.spans[index]
        left = decay_rate(log_density, low, -30) - 1 if self.link is IDENTITY else 0
        right = decay_rate(log_density, high, 30) - 1
        return [
            extended(points, *(rate * (rate > 1e-9) for rate in (left, right))) for points in self.breakpoints[index]
        ]

    def solve(self) -> tuple[list[float], list[float]]:
        """Each group's probability of being best, and its expected shortfall from the best."""
        marks = [points for group in self.breakpoints for points in group]
        jumps = [jump for integrand in self.integrands for jump in integrand.jumps]
        wins, losses = refine(place_panels(marks, *span(marks), jumps), self._attempt)
        verify_total(total := sum(wins))
        return (
            [min(max(win / total, 0.0), 1.0) for win in wins],
            [np.inf if index in self.diverges else max(loss, 0.0) for index, loss in enumerate(losses)],
        )

    def _attempt(self, panels: Panels) -> tuple[list[list[float]], Flags]:
        if len(self.integrands) * len(panels.half) > MOST_CELLS:
            raise NumericalError("too many panels")
        masses, edges = np.zeros((len(self.integrands), *panels.nodes.shape)), panels.edges.tolist()
        for index, (low, high) in enumerate(self.spans):
            # Elsewhere it has no mass, which keeps the cost linear.
            own = slice(max(bisect_left(edges, low) - 1, 0), bisect_left(edges, high))
            np.exp(self.integrands[index].log_density(panels.nodes[own]), masses[index, own])
        masses *= panels.half
        below, above = panels.up_to(masses), panels.on_from(masses)
        beaten = below if self.highest else above
        behind, ahead = self._tails_times_step(panels, below, above)[:: 1 if self.highest else -1]

        # Leave each group out in turn, by working in from both ends of the list.
        before, rivals_before = _running_products(beaten, ahead)
        after, rivals_after = _running_products(beaten[::-1], ahead[::-1])[:, ::-1]
        parts = np.array([masses * before * after, behind * (rivals_before + before * rivals_after) * panels.half])
        if self.diverges:
            parts[1, self.diverges] = 0
        wins, losses = panels.total(parts).tolist()

        # These two are only totalled, and Gauss's rule is far more exact for a total than for a running integral.
        totals = parts.sum(axis=1)
        totals[1] /= sum(losses) + 1e-300
        return [wins, losses], panels.error(np.concatenate([masses, totals / 100])) > TOLERANCE

    def _tails_times_step(self, panels: Panels, below: Array, above: Array) -> tuple[Array, Array]:
        """The tails, with the quantity's step given to the small one, so that huge steps meet tiny tails."""
        u, log_slope = self.warps[0].to_base(panels.nodes) if self.warps else (panels.nodes, 0.0)
        log_step = self.link.log_jacobian(u + self.origin) + log_slope
        if not self.heavy:
            return below, above * np.exp(log_step)
        right = panels.nodes > 0 if self.link is IDENTITY else np.True_
        log_steps = np.where(right, 0, log_step), np.where(right, log_step, 0)
        weighted = [tail * np.exp(np.minimum(log, 700)) for tail, log in zip((below, above), log_steps, strict=True)]
        for index in self.heavy:
            integrand = self.integrands[index]
            for side, tail in enumerate(integrand.tails(panels.nodes)):
                # Where a tail underflows it is exponential, so it is the density over the rate.
                rate = decay_rate(integrand.log_density, self.spans[index][side], 60 * side - 30)
                log_tail = np.where(tail > 1e-200, np.log(tail), integrand.log_density(panels.nodes) - np.log(rate))
                weighted[side][index] = np.exp(np.minimum(log_tail + log_steps[side], 700))
        return weighted[0], weighted[1]


def _running_products(beaten: Array, ahead: Array) -> Array:
    """For each group, the chance that all before it are beaten, and the complement, summed with no cancellation."""
    products, complements = both = np.zeros((2, *beaten.shape))
    products[0] = 1.0
    for index in range(1, len(beaten)):
        product = products[index - 1]
        np.multiply(product, beaten[index - 1], products[index])
        np.add(complements[index - 1], product * ahead[index - 1], complements[index])
    return both


def probabilities_largest(shares: Dirichlet) -> Array:
    """The shares are independent gamma variables over their sum, so the largest share has the largest of those."""
    lowest, highest = Gamma(shares.alpha, ONE).interval(1 - 1e-14)
    contenders, probabilities = highest >= np.max(lowest), np.zeros(shares.alpha.size)
    probabilities[contenders] = Ranking([Gamma(shape, ONE) for shape in shares.alpha[contenders]], True).solve()[0]
    return probabilities
