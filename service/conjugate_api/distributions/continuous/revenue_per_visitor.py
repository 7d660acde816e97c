"""A beta conversion rate times an inverse-gamma mean order value."""

from functools import cached_property
from typing import cast

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, GammaPower
from conjugate_api.distributions.continuous.tabulated import Tabulated
from conjugate_api.distributions.continuous.transformed import Affine, Unlinked, product_sd
from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import ONE, ZERO, Array, Mask, Real, Tails
from conjugate_api.numerics.roots import bracketed_root


class RevenuePerVisitor(Unlinked):
    """c · scale / G, for a beta c and a Gamma(shape, 1) G: p(x) = ∫ beta(c) · inverse-gamma(x / c) / c dc."""

    def __init__(self, conversion: Beta, shape: Real, scale: Real) -> None:
        self.conversion, self.value = conversion, GammaPower(shape, scale, -ONE)

    @property
    def proper(self) -> Mask:
        return self.conversion.proper & self.value.proper

    @property
    def _shapes(self) -> Array:
        return np.array([self.conversion.alpha, self.conversion.beta, self.value.shape])

    @cached_property
    def linked(self) -> Distribution:
        a, b, k = self._shapes
        mean = special.digamma(a) - special.digamma(a + b) - special.digamma(k)
        sd = np.sqrt(max(special.zeta(2, a) - special.zeta(2, a + b), 0) + special.zeta(2, k))
        # The table is centred on the bend, so that a narrow density's nodes keep their digits.
        bend = np.log(max(a, 1) / (max(a, 1) + b) / max(k, 1))
        bends = [(ZERO, min(sd, 1))]
        if (
            self.conversion.tails(1 - 1e-3 * min(sd, 1))[1] > 1e-120
        ):  # near p = 1, only the gamma factor softens the edge
            bends.append((-np.log(max(k, 1)) - bend, min(k**-0.5, 0.5)))
        table = Tabulated(lambda u: self._log_density(u + bend), mean - bend, sd, bends)
        return Affine(table, np.log(self.value.rate) + bend)

    def _log_density(self, u: Array) -> Array:
        """Of log(p / G), by the trapezoid rule over logit p. The integrand's peak solves a quadratic."""
        a, b, k = self._shapes
        # Beyond ±300 both tails are exactly exponential.
        inner = np.clip(u, -300, 300)[..., None]
        slope = np.exp(-inner) + b - a - k
        root = np.hypot(slope, 2 * np.sqrt((a + k) * b))
        odds = np.where(slope > 0, 2 * (a + k) / (slope + root), (root - slope) / (2 * b))
        width = np.minimum((1 + odds) / np.sqrt(a + k + b * odds * odds), 1)
        logit, log_gamma = self.conversion.linked, Gamma(k, ONE).linked

        def terms(steps: Array) -> Array:
            t = np.log(odds) + 2 * width * np.sinh(steps)
            return np.asarray(
                logit.log_density(t)
                + log_gamma.log_density(special.log_expit(t) - inner)
                + np.log(2 * width * np.cosh(steps))
            )

        # A peak a quarter as wide as the widest can still have a plateau beside it, which falls at the slowest rate.
        slowest = min(a + k, b)
        reach = np.arcsinh(4 + max(50 / slowest, 14 / np.sqrt(slowest)))
        tolerance = 3e-5 * min(1, np.sqrt(slowest))  # a long plateau dilutes the error at its edge
        step, peak = reach / np.ceil(reach / 0.3), terms(np.zeros(1))
        total = step * np.exp(terms(np.arange(-reach, reach + step / 2, step)) - peak).sum(axis=-1)
        for _ in range(7):
            more = step * np.exp(terms(np.arange(step / 2 - reach, reach, step)) - peak).sum(axis=-1)
            total, change, step = (total + more) / 2, abs(more - total) / total, step / 2
            # The rule's error squares with each halving. Far below the peak, only a rough height is needed.
            if not np.any((change > tolerance) & (peak[..., 0] > -400)):
                beyond = u - inner[..., 0]
                return np.asarray(np.fmax(peak[..., 0] + np.log(total), -1e300) + np.where(beyond < 0, a, -k) * beyond)
        raise NumericalError("the revenue integral did not converge")

    @cached_property
    def _rows(self) -> list["RevenuePerVisitor"]:
        """A column of parameters needs a table for each row."""
        columns = np.broadcast_arrays(self.conversion.alpha, self.conversion.beta, self.value.shape, self.value.rate)
        return [RevenuePerVisitor(Beta(a, b), shape, scale) for a, b, shape, scale in zip(*columns, strict=True)]

    @property
    def _is_column(self) -> bool:
        return bool(np.ndim(self.proper))

    def tails(self, x: Real) -> Tails:
        if not self._is_column:
            return super().tails(x)
        each = zip(self._rows, np.broadcast_to(x, len(self._rows)), strict=True)
        below, above = np.array([row.tails(point) for row, point in each]).reshape(-1, 2).T
        return below, above

    def inverse(self, below: Real, above: Real) -> Real:
        if not self._is_column:
            return super().inverse(below, above)
        return np.array([row.inverse(below, above) for row in self._rows])

    @property
    def mean(self) -> Real:
        return self.conversion.mean * self.value.mean

    @property
    def sd(self) -> Real:
        return product_sd(self.conversion, self.value)

    @property
    def reciprocal_mean(self) -> Real:
        return self.conversion.reciprocal_mean * self.value.reciprocal_mean

    @property
    def mode(self) -> Real:
        linked, (marks,) = self.linked, self.linked.breakpoints
        if self.conversion.alpha <= 1 or linked.score(marks[0]) <= 1:
            return ZERO
        return cast(
            Real, np.exp(bracketed_root(lambda u: linked.score(u) - 1, marks[0], marks[-1], 1e-10 * min(linked.sd, 1)))
        )

    def turning_points(self) -> None:
        return None
