import math
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate, Params, blend, brief, is_shape
from conjugate_api.distributions.links import LOGIT
from conjugate_api.distributions.univariate import Linked, Support
from conjugate_api.numerics.elementwise import INFINITY, NAN, Array, Flags, Mask, Real, Tails, clip, patch, take, where
from conjugate_api.numerics.integration.quadrature import Breakpoints, around, doubled_until, log_gamma_offsets
from conjugate_api.numerics.special import incomplete_beta
from conjugate_api.numerics.special.saddle_point import log_beta_peak
from conjugate_api.numerics.tolerances import BREAKPOINT_DEPTH, LARGEST_PRODUCT_SHAPE


class Beta(Conjugate):
    """p(x) = x^(alpha - 1) · (1 - x)^(beta - 1) / B(alpha, beta), on (0, 1)."""

    name = "beta"
    link = LOGIT
    support: Support = (0.0, 1.0)

    def __init__(self, alpha: Real, beta: Real) -> None:
        self.alpha, self.beta = alpha, beta

    @classmethod
    def with_moments(cls, mean: Real, sd: Real) -> Self:
        size = mean * (1 - mean) / sd**2 - 1
        return cls(mean * size, (1 - mean) * size)

    def faded(self, keep: Real, toward: Self) -> "Beta":
        return Beta(blend(keep, self.alpha, toward.alpha), blend(keep, self.beta, toward.beta))

    @property
    def params(self) -> Params:
        return {"alpha": self.alpha, "beta": self.beta}

    @property
    def label(self) -> str:
        return f"Beta({brief(self.alpha)}, {brief(self.beta)})"

    @property
    def proper(self) -> Mask:
        return (self.alpha > 0) & (self.beta > 0)

    @property
    def in_range(self) -> Mask:
        return is_shape(self.alpha) & is_shape(self.beta)

    def tails(self, x: Real) -> Tails:
        x = clip(x, 0, 1)
        return incomplete_beta.tails(self.alpha, self.beta, x, 1 - x)

    def inverse(self, below: Real, above: Real) -> Real:
        x = incomplete_beta.checked_quantile(self.alpha, self.beta, below)
        return incomplete_beta.solved_quantile(self.alpha, self.beta, below, above) if x is None else x

    def log_density(self, x: Real) -> Real:
        a, b = self.alpha, self.beta
        inside = self.linked.peak + incomplete_beta.log_kernel(a, b, x, 1 - x) - np.log(x * (1 - x))
        return patch(inside, (x <= 0) | (x >= 1), _log_density_at_ends, a, b, x)

    @property
    def mean(self) -> Real:
        return self.alpha / (self.alpha + self.beta)

    @property
    def variance(self) -> Real:
        total = self.alpha + self.beta
        return self.alpha * self.beta / (total * total * (total + 1))

    @property
    def sd(self) -> Real:
        return self.variance**0.5

    @property
    def mode(self) -> Real:
        rise, fall = self.alpha - 1, self.beta - 1
        if rise > 0 and fall > 0:
            return rise / (rise + fall)
        flat_or_u_shaped = (rise < 0 and fall < 0) or rise == fall
        return NAN if flat_or_u_shaped else float(rise > fall)

    @property
    def reciprocal_mean(self) -> Real:
        return where(self.alpha > 1, 1 + self.beta / (self.alpha - 1), INFINITY)

    def turning_points(self) -> list[float]:
        rise, fall = self.alpha - 1, self.beta - 1
        return [float(np.log(rise / fall))] if rise * fall > 0 else []

    @property
    def flat(self) -> bool:
        return bool(self.alpha == self.beta == 1)

    @cached_property
    def linked(self) -> "LogitBeta":
        return LogitBeta(self.alpha, self.beta)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return rng.beta(self.alpha, self.beta, n)


def _log_density_at_ends(a: Real, b: Real, x: Real) -> Real:
    limit = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
    return where((x < 0) | (x > 1), -np.inf, limit)


class LogitBeta(Linked):
    """The logit of a beta variable: p(u) = e^(alpha · u) / (1 + e^u)^(alpha + beta) / B(alpha, beta)."""

    def __init__(self, alpha: Real, beta: Real) -> None:
        self.alpha, self.beta = alpha, beta

    @cached_property
    def peak(self) -> Real:
        return log_beta_peak(self.alpha, self.beta)

    @cached_property
    def _kernel(self) -> incomplete_beta.LogitKernel:
        return incomplete_beta.LogitKernel(self.alpha, self.beta)

    def tails(self, x: Real) -> Tails:
        return incomplete_beta.logit_tails(self.alpha, self.beta, x)

    def inverse(self, below: Real, above: Real) -> Real:
        return incomplete_beta.logit_quantile(self.alpha, self.beta, below, above)

    def log_density(self, x: Real) -> Real:
        return self.peak + self._kernel.log(x)

    def score(self, x: Real) -> Real:
        return self._kernel.slope(x)

    @cached_property
    def breakpoints(self) -> Breakpoints:
        # The logit is a difference of two log-gammas. A shape below 1 bends where 1 does, and then has a long tail.
        a, b = max(float(self.alpha), 1.0), max(float(self.beta), 1.0)
        (a_left, a_right), (b_left, b_right) = log_gamma_offsets(a), log_gamma_offsets(b)
        left, right = list(map(math.hypot, a_left, b_right)), list(map(math.hypot, a_right, b_left))
        left_reach, right_reach = BREAKPOINT_DEPTH / self.alpha, BREAKPOINT_DEPTH / self.beta
        return around(math.log(a / b), doubled_until(left, left_reach), doubled_until(right, right_reach))

    @property
    def rough_mean(self) -> Real:
        return special.digamma(self.alpha) - special.digamma(self.beta)

    @property
    def rough_sd(self) -> Real:
        """The variance is ψ'(α) + ψ'(β), and 1 / x² + 1 / (x + ½) is above ψ'(x) by under 1.5%."""
        return np.sqrt(sum(1 / shape / shape + 1 / (shape + 0.5) for shape in (self.alpha, self.beta)))

    def take(self, rows: Flags) -> "LogitBeta":
        return LogitBeta(take(self.alpha, rows), take(self.beta, rows))

    def log_density_table(self, x: Array) -> Array:
        """The log density is α log expit(x) + β log expit(-x) + a constant, so the table is a product of matrices."""
        a, b = self.alpha, self.beta
        constants = self.peak + a * np.log1p(b / a) + b * np.log1p(a / b)
        statistics = np.array([special.log_expit(x), special.log_expit(-x), np.ones_like(x)])
        table = statistics.T @ np.array([a, b, constants])
        if (large := np.minimum(a, b) > LARGEST_PRODUCT_SHAPE).any():
            table[:, large] = self.take(large).log_density(x[:, None])
        return np.asarray(table)
