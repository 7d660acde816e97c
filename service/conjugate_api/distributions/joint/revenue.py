import operator
from dataclasses import dataclass
from typing import Self

import numpy as np

from conjugate_api.distributions.base import Belief, Params, Tree
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.numerics.elementwise import Mask, Real, clip, where


@dataclass(frozen=True)
class OrderTotals:
    """The sums that give the shape of order values."""

    orders: Real
    revenue: Real
    sum_squares: Real

    def __add__(self, other: "OrderTotals") -> "OrderTotals":
        return OrderTotals(*map(operator.add, vars(self).values(), vars(other).values()))

    def scaled(self, weight: Real) -> "OrderTotals":
        return OrderTotals(weight * self.orders, weight * self.revenue, weight * self.sum_squares)

    @property
    def shape(self) -> Real:
        """The gamma shape, (mean / sd)², or NaN where the orders differ by no more than rounding."""
        variation = self.sum_squares / self.revenue * self.orders / self.revenue - 1
        # The divisor is n - 1. Discounted orders may add up to less than 2.
        return where(variation > 1e-9, clip(1 - 1 / self.orders, 0.5, 1) / variation, np.nan)


class ConversionAndSpend(Belief):
    """p(c, r) = beta(c) · gamma(r), for the probability of an order and the rate of order values."""

    name = "beta-and-gamma"

    def __init__(self, conversion: Beta, spend: Gamma, known_shape: Real, shape_from: OrderTotals | None) -> None:
        """The rate means nothing without the order values' shape, which is NaN until something gives it."""
        self.conversion, self.spend, self.known_shape, self.shape_from = conversion, spend, known_shape, shape_from

    def faded(self, keep: Real, toward: Self) -> "ConversionAndSpend":
        """Each part fades by itself. Both beliefs were built for the same data, and so under the same shape."""
        conversion, spend = self.conversion.faded(keep, toward.conversion), self.spend.faded(keep, toward.spend)
        return ConversionAndSpend(conversion, spend, self.known_shape, self.shape_from and self.shape_from.scaled(keep))

    @property
    def params(self) -> Params:
        params: dict[str, Tree] = {"conversion": self.conversion.params, "spend": self.spend.params}
        if np.any(self.known_shape > 0):
            params["known_shape"] = self.known_shape
        if self.shape_from and np.any(self.shape_from.orders > 0):
            params["shape_from"] = dict(vars(self.shape_from))
        return params

    @property
    def label(self) -> str:
        return f"{self.conversion.label} and {self.spend.label}"

    @property
    def proper(self) -> Mask:
        return self.conversion.proper & self.spend.proper

    @property
    def in_range(self) -> Mask:
        return self.conversion.in_range & self.spend.in_range
