"""The posterior of one unknown v on the real line, and of quantities whose distribution is known given v.

    p(x) = ∫ p(x | v) · p(v) dv

p(v) is interpolated once. The integral takes the rule in `rules.py`, whose step is halved for any x that fails its
check. An x that still fails gets adaptive Gauss-Legendre panels of its own, which is the reference method.

    log_shape = Unknown(log_density, highest_peak(log_density, guesses))
    log_life = log_shape.integrate_out(lambda v: LogGamma(failures, shift(v), -np.exp(-v)))
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.distributions.univariate import Linked
from conjugate_api.errors import NumericalError
from conjugate_api.integrated.rules import Rule, checked_log_sums, trapezoid_rule
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.numerics.peaks import find_peaks
from conjugate_api.numerics.tolerances import INTEGRAND_DEPTH, ROUGH_MARGIN, TABLE_DEPTH

LogDensity: TypeAlias = Callable[[Array], Array]  # It takes a flat array.

# The first step is at most this many sds of the integrand, and at most this long, since a density in the log of a
# scale falls as exp(-e^2v), however wide it is.
_STEP_IN_SDS, _LONGEST_STEP = 0.5, 0.15
_LEAD = 4.0  # The check's tolerance starts to grow this much nearer to the peak than the table's does.
_WORST_MEASURE = 0.05  # Above this, the nodes may have missed a narrow peak altogether.
_MOST_NODES = 2_000  # Past this many, adaptive panels cost less.
_MOST_NOISE = 1e-4  # Rounding in a log density is unbiased, so the integrals average this much of it away.


class Peak(NamedTuple):
    place: float
    width: float


class Terms(NamedTuple):
    """p(x | v) at each node of a rule, as a sum of terms."""

    node: Indices  # This is the node that each term belongs to.
    logs: Callable[[Array], Array]  # For some x, this gives a row of the terms' logs for each.
    log_weights: Real = 0.0  # Each term is multiplied by its weight.
    least_points: int = 1  # `logs` is slow unless it is given at least this many x at a time.


class Conditional(ABC):
    """A quantity's distribution given v."""

    # The rule's measure must be under this. For one smooth peak the error is under the square of the measure, but it is
    # nearer a hundredth of it where a faint, sharp feature lies on a broad one.
    tolerance = 1e-5
    most_halvings = 8

    def unchecked_margin(self, nodes: Array) -> Real:
        """A sum that lies this far below the depth of the table is accepted unchecked.

        If the conditional moves by d sds from one of the even nodes to the next, a peak between them can be d² / 8
        higher than either. The moments are rough, so the margin is several times that.
        """
        means, sds, _ = np.broadcast_arrays(*self.rough_moments(nodes), nodes)
        return 10 + float(np.fmax.reduce((np.diff(means) / sds[1:]) ** 2, initial=0))

    @abstractmethod
    def rough_moments(self, v: Array) -> tuple[Real, Real]:
        """Figures near its mean and sd."""

    @abstractmethod
    def terms(self, rule: Rule, unknown: Interpolated) -> Terms: ...

    def adaptive_log_density(self, x: Array, unknown: Interpolated) -> Array:
        """log p(x) by the reference method, for a conditional that can be evaluated at any v."""
        raise NumericalError("an integral did not converge")


class ClosedForm(Conditional):
    def __init__(self, given: Callable[[Array], Linked]) -> None:
        self.given = given

    def rough_moments(self, v: Array) -> tuple[Real, Real]:
        conditional = self.given(v)
        return conditional.rough_mean, conditional.rough_sd

    def terms(self, rule: Rule, unknown: Interpolated) -> Terms:
        return Terms(np.arange(rule.nodes.size), self.given(rule.nodes).log_density_table)

    def adaptive_log_density(self, x: Array, unknown: Interpolated) -> Array:
        return unknown.log_average(lambda rows, v: self.given(v).log_density(x[rows]), x.size)


class Unknown:
    def __init__(
        self,
        log_density: LogDensity,
        peak: Peak,
        depth: float = INTEGRAND_DEPTH,
        noise: float | None = None,
        small_spread: float = 0.0,
    ) -> None:
        """`log_density` is the log of prior times likelihood. `noise` is its rounding error, which is measured if None.

        A quantity's far tails are only as good as those of v, so `depth` should be greater than any quantity's.
        `small_spread` is as in `trapezoid_rule`.
        """
        self.noise = rounding_noise(log_density, peak) if noise is None else noise
        self.table = Interpolated(log_density, *peak, depth, self.noise)
        self.small_spread = small_spread
        self._rules: dict[tuple[float, int], Rule] = {}

    @property
    def log_evidence(self) -> float:
        return self.table.log_total

    @cached_property
    def typical(self) -> Array:
        """The median of v, between the points that lie about one sd to either side of it."""
        return self.table.rough_quantile(np.array([0.16, 0.5, 0.84]))

    def step(self, narrowing: Real = 1.0) -> float:
        """The first step to try, for an integrand whose sd is this share of the sd of v."""
        sd = narrowing * np.ptp(self.typical) / 2
        step = 1 / np.hypot(1 / (_STEP_IN_SDS * sd), 1 / _LONGEST_STEP)
        return float(2 ** (np.floor(8 * np.log2(step)) / 8))  # Rounding lets quantities share a rule.

    def rule(self, step: float, halvings: int = 0) -> Rule:
        if (step, halvings) not in self._rules:
            self._rules[step, halvings] = trapezoid_rule(
                self.table, step / 2**halvings, self.small_spread / 2**halvings
            )
        return self._rules[step, halvings]

    def _is_short(self, step: float) -> bool:
        """Whether a rule with this step has few enough nodes. Those at small spreads are merged, and cost little."""
        low, high = self.table.extent
        unmerged = high - np.clip(np.log(self.small_spread), low, high)
        return bool(unmerged + (high - low) / 100 < _MOST_NODES * step)

    def integrate_out(self, given: Callable[[Array], Linked], depth: float = TABLE_DEPTH) -> Interpolated:
        """The marginal of a quantity whose conditional has a closed form.

        `given` takes an array of v, of any shape, and returns one distribution with parameters of that shape.
        """
        return self.marginal(ClosedForm(given), depth)

    def marginal(self, conditional: Conditional, depth: float = TABLE_DEPTH) -> Interpolated:
        means, sds, _ = np.broadcast_arrays(*conditional.rough_moments(self.typical), self.typical)
        centre, width = means[1], np.hypot(sds[1], np.ptp(means) / 2)
        # The integrand is narrower than p(v) by as much as the conditional is narrower than the marginal.
        step, (low, high) = self.step(sds[1] / width), self.table.extent
        unchecked = depth + conditional.unchecked_margin(np.arange(low, high, max(step, (high - low) / _MOST_NODES)))
        allowed_halvings = [n for n in range(conditional.most_halvings + 1) if self._is_short(step / 2**n)]
        sums = cache(lambda halvings: self._checked_sums(conditional, self.rule(step, halvings)))

        def log_density(x: Array) -> Array:
            logs, unsettled = np.empty(x.size), np.arange(x.size)
            for halvings in allowed_halvings:
                found, measure = sums(halvings)(x[unsettled]).T
                logs[unsettled] = found
                # The table asks less of a density far out in its tails, and so does this check.
                fall = -found - np.log(np.hypot(width, x[unsettled] - centre))
                tolerance = conditional.tolerance * np.exp(np.fmax(fall - (depth - ROUGH_MARGIN - _LEAD), 0) / 2)
                rough = measure > np.fmin(tolerance, _WORST_MEASURE) + self.noise
                if not (unsettled := unsettled[rough & (fall < unchecked)]).size:
                    return logs
            logs[unsettled] = conditional.adaptive_log_density(x[unsettled], self.table)
            return logs

        return Interpolated(log_density, centre, width, depth, self.noise)

    def _checked_sums(self, conditional: Conditional, rule: Rule) -> Callable[[Array], Array]:
        node, logs, own_log_weights, least_points = conditional.terms(rule, self.table)
        log_weights, checks = rule.log_weights[node] + own_log_weights, rule.checks[node]
        return lambda x: in_chunks(
            lambda some: checked_log_sums(logs(some) + log_weights, checks), node.size, x, least=least_points
        )


def highest_peak(log_density: LogDensity, scan: Array, rough_logs: Array | None = None) -> Peak:
    """The peak nearest to the best of some evenly spaced guesses. A scan of the whole axis finds the higher of two.

    `rough_logs` may stand in for the log density at the guesses, where that is costly.
    """
    logs = np.nan_to_num(log_density(scan) if rough_logs is None else rough_logs, nan=-np.inf)
    best = int(logs.argmax())
    if 0 < best < scan.size - 1 and (bend := 2 * logs[best] - logs[best - 1] - logs[best + 1]) < 4:
        # The scan resolves so gentle a peak, and its second difference gives the width.
        return Peak(scan[best], min((scan[best + 1] - scan[best]) / max(bend, 0.1) ** 0.5, 1.0))
    (place,), (width,), _ = find_peaks(lambda _, v: log_density(v[0])[None], scan[best], 0.25)
    return Peak(place, min(width, 1.0))


def rounding_noise(log_density: LogDensity, peak: Peak) -> float:
    """The rounding error of a log density. Over tiny steps, third differences show nothing else."""
    noise = abs(np.diff(log_density(peak.place + 1e-4 * peak.width * np.arange(12)), 3)).max() / 4
    if not noise < _MOST_NOISE:
        raise NumericalError("the likelihood is lost in rounding")
    return float(noise)


def depth_for_moments(tail_order: float) -> float:
    """How far to follow v, if e^v has moments only below this order. One that barely exists lies far out."""
    order = max((order for order in (1, 2) if order < tail_order), default=0)
    return min(max(ROUGH_MARGIN / (1 - order / tail_order), INTEGRAND_DEPTH), 150)
