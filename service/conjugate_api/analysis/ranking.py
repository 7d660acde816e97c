"""Which of several independent quantities is the best, and what choosing each would cost. If the highest is best:

    P(i is best) = ∫ p_i(x) · Π_j≠i F_j(x) dx
    expected loss of i = ∫ F_i(x) · (1 - Π_j≠i F_j(x)) dx

The method is adaptive Gauss-Legendre quadrature on the linked scale. It needs no sampling.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import reduce
from typing import cast

import numpy as np

from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.joint.dirichlet import Dirichlet
from conjugate_api.distributions.links import IDENTITY, LOGIT
from conjugate_api.distributions.mixtures.linked_mixture import LinkedMixture
from conjugate_api.distributions.mixtures.mixture import Mixture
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

MOST_CELLS = 400_000  # At this many groups times panels, each array takes 77 MB.
SLOWEST_DECAY = 5e-7  # A tail's rate is measured to about 1e-15, and a loss is inversely proportional to it.


class Ranking:
    """All groups share one set of panels on the linked scale. Their cdfs are running integrals of their densities."""

    def __init__(self, groups: Sequence[Continuous], highest: bool) -> None:
        self.highest, self.link = highest, groups[0].link
        linked = [group.linked for group in groups]
        self.origin = 0.0
        if self.link is not LOGIT:  # Far from zero, a narrow density's nodes would be rounded.
            self.origin, _ = narrowest_gap([points for each in linked for points in each.breakpoints])
            linked = [each.shifted(-self.origin) for each in linked]
        self.heavy = [index for index, group in enumerate(groups) if not group.sd < np.inf]
        # Past its end, an interpolated density of log x falls only as a power of log x. A loss multiplies that tail
        # by x, which would blow it up, so only other groups' tails are carried on past their ends.
        self.known_far_out = [i for i in self.heavy if self.link is IDENTITY or not _is_interpolated(groups[i])]
        power_tails = any(self.link is IDENTITY or not linked[index].rough_sd < np.inf for index in self.heavy)
        self.warps = sinh_warps(linked) if power_tails else None
        self.integrands: Sequence[Integrand] = self.warps or linked
        self.diverges = self._divergent_losses(groups) if self.heavy else []
        self.breakpoints = [integrand.breakpoints for integrand in self.integrands]
        self.spans = [span(marks) for marks in self.breakpoints]
        # With a finite mean and no sd, much of a loss can lie where the tail itself is negligible.
        means = {index: mean for index in self.heavy if (mean := float(groups[index].mean)) < np.inf}
        self.positive_means = {} if self.link is IDENTITY else means
        for index in means.keys() - self.positive_means.keys():
            self.breakpoints[index] = self._breakpoints_for_loss(index)

    def _divergent_losses(self, groups: Sequence[Continuous]) -> list[int]:
        """The groups whose loss is infinite. A mean of +infinity marks too heavy an upper tail, and NaN marks two."""
        means = np.array([group.mean for group in groups])
        upper, both = ~(means < np.inf), np.isnan(means)
        rival, own = (upper, both) if self.highest else (both, upper)
        return [index for index in range(len(groups)) if own[index] or rival.sum() > rival[index]]

    def _breakpoints_for_loss(self, index: int) -> Breakpoints:
        """A group's breakpoints, carried further. A loss weighs a tail by the value, which slows its decay by 1."""
        log_density, (low, high) = self.integrands[index].log_density, self.spans[index]
        left, right = decay_rate(log_density, low, -30) - 1, decay_rate(log_density, high, 30) - 1
        if min(left, right) < SLOWEST_DECAY:
            raise NumericalError("a loss is too near to diverging")
        return [extended(points, left, right) for points in self.breakpoints[index]]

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
            # Each group is evaluated only on the panels where it has mass, which keeps the cost linear in the groups.
            own = slice(max(bisect_left(edges, low) - 1, 0), bisect_left(edges, high))
            np.exp(self.integrands[index].log_density(panels.nodes[own]), masses[index, own])
        masses *= panels.half
        below, above = panels.up_to(masses), panels.on_from(masses)
        beaten = below if self.highest else above
        weighted = self._tails_times_step(panels, below, above)
        behind, ahead = weighted[:: 1 if self.highest else -1]

        # A product over all the other groups is that of the groups before it times that of the groups after it.
        before, rivals_before = _running_products(beaten, ahead)
        after, rivals_after = _running_products(beaten[::-1], ahead[::-1])[:, ::-1]
        parts = np.array([masses * before * after, behind * (rivals_before + before * rivals_after) * panels.half])
        if self.diverges:
            parts[1, self.diverges] = 0
        wins, losses = panels.total(parts).tolist()

        # These integrands are only totalled. Gauss's rule is far more exact for a total than for a running integral,
        # so their errors count for a hundredth.
        totals = [parts[0].sum(axis=0), parts[1].sum(axis=0) / (sum(losses) + 1e-300)]
        for index, mean in self.positive_means.items():
            totals.append(shares := weighted[1][index] * panels.half / mean)
            beyond = self._beyond(panels, shares, mean)
            # Out there this group is the highest: it adds to the others' losses, or to its own if the lowest is best.
            losses = [loss + beyond * ((each == index) != self.highest) for each, loss in enumerate(losses)]
        return [wins, losses], panels.error(np.concatenate([masses, np.array(totals) / 100])) > TOLERANCE

    def _beyond(self, panels: Panels, shares: Array, mean: float) -> float:
        """A positive quantity's mean is the integral of its upper tail. This is the part past the last panel."""
        start = self.warps[0].to_base(panels.edges[0])[0] if self.warps else panels.edges[0]
        share = 1 - self.link.inverse(start + self.origin) / mean - panels.total(shares)
        return float(share * mean) if share > 1e-12 else 0.0  # Less is rounding, and would swamp a tiny loss.

    def _tails_times_step(self, panels: Panels, below: Array, above: Array) -> tuple[Array, Array]:
        """Both tails, with the smaller one multiplied by dx / dt, which a loss needs.

        Far out, dx / dt is huge just where that tail is tiny, so a heavy tail's product is formed in logs.
        """
        u, log_slope = self.warps[0].to_base(panels.nodes) if self.warps else (panels.nodes, 0.0)
        log_step = self.link.log_jacobian(u + self.origin) + log_slope
        if not self.heavy:
            return below, above * np.exp(log_step)
        right = panels.nodes > 0 if self.link is IDENTITY else np.True_
        log_steps = np.where(right, 0, log_step), np.where(right, log_step, 0)
        weighted = [tail * np.exp(np.minimum(log, 700)) for tail, log in zip((below, above), log_steps, strict=True)]
        for index in self.known_far_out:
            for side, log_tail in enumerate(_log_tails(self.integrands[index], panels.nodes)):
                weighted[side][index] = np.exp(np.minimum(log_tail + log_steps[side], 700))
        return weighted[0], weighted[1]


def _is_interpolated(group: Continuous) -> bool:
    if isinstance(group, Mixture):
        return any(_is_interpolated(part) for _, part in group.parts)
    return isinstance(group, Integrated)


def _log_tails(integrand: Integrand, nodes: Array) -> Array:
    """The logs of both tails. One that underflows is exponential by then, so it is the density over its rate."""
    if isinstance(integrand, LinkedMixture):
        return reduce(np.logaddexp, (np.log(weight) + _log_tails(part, nodes) for weight, part in integrand.parts))
    (low, high), log_density = span(integrand.breakpoints), integrand.log_density
    rates = np.array([decay_rate(log_density, low, -30), decay_rate(log_density, high, 30)])
    tails = np.array(integrand.tails(nodes))
    return cast(Array, np.where(tails > 1e-200, np.log(tails), log_density(nodes) - np.log(rates)[:, None, None]))


def _running_products(beaten: Array, ahead: Array) -> Array:
    """For each group, the product of `beaten` over the groups before it, and 1 less that, with no cancellation."""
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
