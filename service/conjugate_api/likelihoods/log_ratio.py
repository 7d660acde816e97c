"""Two arms' sums, as an estimate of log(treatment / control) and its variance, by the delta method.

Each user has a value y and perhaps a second number x. To first order, the user moves the arm's log estimate by
(y / m - k · x) / n, so the variance is the sum over both arms of var(y / m - k · x) / n.

    metric      m                           k
    a mean      mean(y)                     0
    a ratio     mean(y)                     1 / mean(x), and the arm's estimate is m · k
    CUPED       mean(y) - θ · (mean(x) - X) θ · Σ (the other arm's share of the users) / m, over both arms

For CUPED, X is the mean of x over both arms, and θ is the slope of y on x within the arms.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.sums import MARGIN, SHORT_ROUNDING, Sums
from conjugate_api.numerics.elementwise import NAN, ZERO, Mask, Real, absolute, where


@dataclass
class Arm:
    y: Sums
    x: Sums | None = None  # the covariate or the denominator
    products: Real = ZERO

    @property
    def codeviations(self) -> Real:
        """Σ (x - mean(x)) · (y - mean(y))."""
        return self.products - self.x.total * self.y.mean if self.x else ZERO

    @property
    def products_possible(self) -> Mask:
        """Whether the correlation of x and y is within ±1, but for rounding."""
        assert self.x
        x_most, y_most = (np.sqrt(each.deviations + 2 * SHORT_ROUNDING * each.squares) for each in (self.x, self.y))
        return absolute(self.codeviations) <= x_most * y_most

    def log_variance(self, m: Real, k: Real) -> tuple[Real, Real]:
        """The arm's part of the variance, and its rounding error."""
        spread, rounding = self.y.deviations / m / m, self.y.rounding / m / m
        if self.x:
            spread = spread + k * (k * self.x.deviations - 2 * self.codeviations / m)
            rounding = 2 * (rounding + k * k * self.x.rounding) + 1e-14 * self.y.squares / m / m
        pairs = self.y.n * (self.y.n - 1)
        return np.maximum(spread, 0) / pairs, rounding / pairs


class Estimate(NamedTuple):
    """Of the log ratio."""

    value: Real
    variance: Real
    rounding: Real = ZERO  # of the variance

    @property
    def has_digits(self) -> Mask:
        return (self.variance > MARGIN * self.rounding) & (absolute(self.value) + self.variance < np.inf)


def _estimate(ratio: Real, treatment: tuple[Real, Real], control: tuple[Real, Real]) -> Estimate:
    return Estimate(np.log(ratio), treatment[0] + control[0], treatment[1] + control[1])


def of_proportions(treatment: Arm, control: Arm) -> Estimate:
    """The variance of a log proportion is failures / (successes · trials)."""
    parts = (((arm.y.n - arm.y.total) / (arm.y.total * arm.y.n), ZERO) for arm in (treatment, control))
    return _estimate(treatment.y.mean / control.y.mean, *parts)


def of_means(treatment: Arm, control: Arm) -> Estimate:
    parts = (arm.log_variance(arm.y.mean, ZERO) for arm in (treatment, control))
    return _estimate(treatment.y.mean / control.y.mean, *parts)


def of_ratios(treatment: Arm, control: Arm) -> Estimate:
    assert treatment.x
    assert control.x
    return _estimate(
        (treatment.y.total / treatment.x.total) / (control.y.total / control.x.total),
        treatment.log_variance(treatment.y.mean, 1 / treatment.x.mean),
        control.log_variance(control.y.mean, 1 / control.x.mean),
    )


def of_adjusted_means(treatment: Arm, control: Arm) -> Estimate:
    """A covariate with no spread, or whose spread is lost to rounding, adjusts nothing."""
    assert treatment.x
    assert control.x
    spread = treatment.x.deviations + control.x.deviations
    varies = spread > MARGIN * (treatment.x.rounding + control.x.rounding)
    slope = where(varies, (treatment.codeviations + control.codeviations) / spread, ZERO)
    treated = treatment.y.n / (treatment.y.n + control.y.n)
    head_start = slope * (treatment.x.mean - control.x.mean)
    first, second = treatment.y.mean - (1 - treated) * head_start, control.y.mean + treated * head_start
    k = slope * ((1 - treated) / first + treated / second)
    ratio = where((first > 0) & (second > 0), first / second, NAN)
    return _estimate(ratio, treatment.log_variance(first, k), control.log_variance(second, k))


class LogRatio(Gaussian):
    """An estimate from n users, whose `sd` is that of one user. With no users, it is only a placeholder."""

    def size_of(self, prior: Normal) -> Real:
        return where(self.n > 0, super().size_of(prior), NAN)
