"""The prior of `revenue`, with what it records about the shape of order values."""

from dataclasses import replace
from typing import Annotated, Literal, TypeAlias

import numpy as np

from conjugate_api.distributions.base import Belief, Params
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.joint.revenue import ConversionAndSpend, OrderTotals
from conjugate_api.errors import require, within
from conjugate_api.likelihoods.orders import Orders
from conjugate_api.numerics.elementwise import ZERO, Real, clip, where
from conjugate_api.schemas.base import Form, optional, required
from conjugate_api.schemas.numbers import NON_NEGATIVE, SHAPE, Maybe
from conjugate_api.schemas.prior import Prior
from conjugate_api.schemas.scalar_priors import PlainBetaPrior, RateOrMeanForms, described_quantity

# In a batch's `params` these are null in a row that was skipped before any data gave it a shape.
RecordedShape: TypeAlias = Annotated[Real, replace(SHAPE, blanks=True)]
RecordedTotal: TypeAlias = Annotated[Real, replace(NON_NEGATIVE, blanks=True)]


class ConversionPrior(PlainBetaPrior):
    """A beta distribution for the probability of an order."""

    of: Literal["conversion", "probability"] | None = described_quantity()  # type: ignore[assignment]


class SpendPrior(RateOrMeanForms):
    """A gamma distribution for the rate of order values. The mean order value is their shape over that rate."""

    of: Literal["order_value", "rate"] | None = described_quantity()


class EarlierOrders(Form):
    """The orders that a shape was taken from. Later orders join them, so that a chain equals one update."""

    orders: RecordedTotal = required("How many there were.")
    revenue: RecordedTotal = required("Their total.")
    sum_squares: RecordedTotal = required("The sum of their squares.")


class RevenuePrior(Prior[Orders]):
    """Independent priors for whether a visitor orders, and for how much."""

    forms = (("conversion", "spend"),)
    extras = ("known_shape", "shape_from")

    conversion: Maybe[ConversionPrior] = optional("A beta prior on the probability of an order.")
    spend: Maybe[SpendPrior] = optional('A prior on order values, such as {"mean": 50, "sd": 20, "of": "order_value"}.')
    known_shape: Maybe[RecordedShape] = optional(
        "The shape that `spend` was made under. Data with another leave the belief about order value where it was."
    )
    shape_from: EarlierOrders | None = optional("Returned when the shape came from the data. Send it back unchanged.")

    @property
    def earlier_orders(self) -> OrderTotals:
        if not self.shape_from:
            return OrderTotals(ZERO, ZERO, ZERO)
        return OrderTotals(**{name: where(total > 0, total, ZERO) for name, total in self.shape_from.sent().items()})

    def distribution(self, likelihood: Orders) -> ConversionAndSpend:
        with within("conversion"):
            conversion = self.conversion.build(likelihood.conversion)
        with within("spend"):
            self.spend.check_for("order_value")
            spend = self.spend.build(likelihood.spend)
        assert isinstance(conversion, Beta)
        assert isinstance(spend, Gamma)
        shape, earlier = likelihood.spend.shape, self.earlier_orders if likelihood.estimates_shape else None
        require(not self.shape_from or self.known_shape is not None, "is required with shape_from", "known_shape")
        if self.known_shape is not None and self.spend.of != "order_value" and not self.spend.name:
            shape = where(shape > 0, shape, self.known_shape)
            rescaled = _under_new_shape(spend, self.known_shape, shape, earlier or OrderTotals(ZERO, ZERO, ZERO))
            recorded = self.known_shape > 0
            spend = Gamma(where(recorded, rescaled.shape, spend.shape), where(recorded, rescaled.rate, spend.rate))
        return ConversionAndSpend(conversion, spend, shape, earlier)

    def belief(self, likelihood: Orders) -> Belief:
        """Each part has checked its own range, and may be improper."""
        return self.distribution(likelihood)

    def params_of(self, prior: Belief) -> Params:
        assert isinstance(prior, ConversionAndSpend)
        parts = {"conversion": self.conversion.params_of(prior.conversion), "spend": self.spend.params_of(prior.spend)}
        return parts if self.spend.name else {**prior.params, **parts}


def _under_new_shape(spend: Gamma, old: Real, new: Real, recounted: OrderTotals) -> Gamma:
    """The `recounted` orders count as if they had come under the new shape. The rest keeps its view of order value."""
    rest = clip(spend.rate - recounted.revenue, 0, np.inf)
    return Gamma(spend.shape + recounted.orders * (new - old), spend.rate + rest * (old / new - 1))
