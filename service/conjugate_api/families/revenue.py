from collections.abc import Iterable
from typing import Annotated, Self

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma_ratio import GammaRatio, SometimesZero
from conjugate_api.distributions.continuous.revenue_per_visitor import revenue_per_visitor
from conjugate_api.distributions.joint.revenue import ConversionAndSpend, OrderTotals
from conjugate_api.errors import require
from conjugate_api.families.base import Family, Profile
from conjugate_api.families.gamma_totals import log_gamma_fit
from conjugate_api.families.scalar import ITSELF, Power
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.likelihoods.gamma import GammaRate
from conjugate_api.likelihoods.orders import Orders
from conjugate_api.likelihoods.sums import SHORT_ROUNDING
from conjugate_api.numerics.elementwise import NAN, ONE, ZERO, Array, Real, clip, where
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, optional
from conjugate_api.schemas.numbers import Count, Domain, ListOf, Maybe, NonNegative, Shape
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.revenue_prior import RevenuePrior
from conjugate_api.schemas.tabular import Columns, TabularData

SPEND = Domain(
    "a spend of 0 or more",
    0,
    closed="[",
    advice="Subtract a refund from that visitor's order, and send 0 if nothing is left",
)
REPEAT_ORDERS = (
    "Count each visitor who ordered once, with their total spend as the order. Or send each arm's sums over its "
    "visitors to lift"
)
FIXED_PRICE = "For one fixed price, use beta-binomial"


class RevenueData(TabularData[Orders]):
    """Visitors, of whom some order."""

    forms = ("visitors", "orders", "revenue"), ("visitors", "orders", "revenue", "sum_squares"), ("values",)
    extras = ("known_shape",)
    improper_unless = "there is at least one order. With none, give `spend` a mean and an sd, of order_value"

    known_shape: Maybe[Shape] = optional(
        "The gamma shape of order values: (their mean / their sd)². Leave it out to take it from the data."
    )
    visitors: Maybe[Count] = optional("How many visitors there were.")
    orders: Maybe[Count] = optional("How many of them ordered.")
    revenue: Maybe[Annotated[Real, SPEND]] = optional("The total of all orders, in your currency.")
    sum_squares: Maybe[NonNegative] = optional("The sum of each order's value squared, which gives their shape.")
    values: Maybe[Annotated[Array, ListOf(SPEND)]] = optional("Each visitor's spend, with 0 for no order.")

    _shape: Real = NAN  # the one that the update uses

    def each_value(self) -> Columns:
        squares: Columns = {"sum_squares": self.values**2} if self.known_shape is None else {}
        return {"visitors": 1, "orders": np.sign(self.values), "revenue": self.values, **squares}

    def check_summary(self) -> None:
        require(self.orders <= self.visitors, f"must not be more than visitors. {REPEAT_ORDERS}", "orders")
        require((self.orders > 0) == (self.revenue > 0), "must be above 0 just when there are orders", "revenue")
        if self.sum_squares is not None:
            most = self.revenue**2 / clip(self.orders, 1e-300, 1) * (1 + SHORT_ROUNDING)
            least = self.revenue**2 / clip(self.orders, 1, np.inf) * (1 - SHORT_ROUNDING)
            possible = (least <= self.sum_squares) & (self.sum_squares <= most)
            advice = "must be from revenue² / orders to revenue²: square each order, then add"
            require(possible, f"{advice}. {FIXED_PRICE}", "sum_squares")
        elif self.known_shape is None:
            advice = "is required, to give the spread of order values. Or send `values`, or known_shape"
            require(self.orders <= 1, f"{advice}. {FIXED_PRICE}", "sum_squares")

    def reduced(self, prior: Form) -> Self:
        assert isinstance(prior, RevenuePrior)
        data = super().reduced(prior).model_copy()
        data._shape = data._estimated_shape(prior) if self.known_shape is None else self.known_shape
        return data

    @property
    def _squares(self) -> Real:
        """One order gives its own square, with no rounding."""
        own = self.revenue**2 / clip(self.orders, 1e-300, 1)
        return own if self.sum_squares is None else where(self.orders > 1, self.sum_squares, own)

    def _estimated_shape(self, prior: RevenuePrior) -> Real:
        weight = ONE if self.weight is None else self.weight
        totals = prior.earlier_orders + OrderTotals(self.orders, self.revenue, self._squares).scaled(weight)
        fallback = prior.known_shape
        if fallback is None:
            # A belief about order value is the same under any shape, so 1 serves until orders give one.
            fallback = where(self.orders <= 1, ONE, NAN) if prior.spend and prior.spend.of == "order_value" else NAN
        shape = where(totals.shape > 0, totals.shape, fallback)
        # With no order, a named prior is refused later, and for a better reason.
        needed = (self.orders if prior.spend and prior.spend.name else self.visitors) > 0
        cause = "is required when the orders are all equal, or fewer than two, and so have no spread to give it"
        require(np.logical_or(shape > 0, np.logical_not(needed)), f"{cause}. {FIXED_PRICE}", "known_shape")
        return shape

    def events_behind(self, quantity: str) -> Events | None:
        if quantity == "conversion":
            return Events(self.orders, self.visitors, in_trials=True)
        if quantity == "order_value" or self.orders == 0:
            return None
        # Orders come at the rate of revenue_per_visitor in a size of visitors / order value.
        return Events(self.orders, self.visitors * self.orders / self.revenue)

    def likelihood(self) -> Orders:
        conversion = Binomial(self.orders, self.visitors - self.orders)
        squares = self._squares if self.known_shape is None else NAN
        return Orders(conversion, GammaRate(self.orders, self.revenue, self._shape), squares)

    def log_constant(self) -> Real:
        if self.values is None or self.known_shape is None:
            return where(self.orders > 0, NAN, ZERO)
        spends = log_gamma_fit(self.values, self.known_shape, self.revenue / self.orders) - np.log(self.values)
        return self.likelihood().conversion.log_peak + self.total_of(np.where(self.values > 0, spends, 0))

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        if self.known_shape is not None:
            yield checks.known_shape(self.values, self.known_shape, groups, "Leave it out, to take it from the data.")


class VisitorPrediction(Prediction[ConversionAndSpend, RevenueData]):
    """Predicts one further visitor's spend, which is 0 if there is no order."""

    def distribution(self, belief: ConversionAndSpend, data: RevenueData, quantity: str) -> Distribution:
        rate, spend = belief.conversion, belief.spend
        return SometimesZero(
            rate.mean, Beta(rate.beta, rate.alpha).mean, GammaRatio(belief.known_shape, spend.shape, spend.rate)
        )


class RevenueFamily(Family[ConversionAndSpend, RevenueData]):
    name = "revenue"
    measures = "Revenue per visitor, when most visitors spend nothing"
    model = (
        "A visitor orders with a probability, which has a beta prior. "
        "Order values are gamma, with a shape that is given or taken from them, and a rate, which has a gamma prior."
    )
    prior_form, data_form, prediction_form = RevenuePrior, RevenueData, VisitorPrediction
    quantities = ("revenue_per_visitor", "conversion", "order_value")
    has_series = False  # the shape of order values is estimated again at each update, so steps do not simply add
    most_rows = {"revenue_per_visitor": 2000}

    def marginal(self, belief: ConversionAndSpend, quantity: str, data: RevenueData) -> Distribution:
        if quantity == "revenue_per_visitor":
            return revenue_per_visitor(belief.conversion, belief.spend.shape, belief.known_shape * belief.spend.rate)
        return belief.conversion if quantity == "conversion" else belief.spend.raised(-ONE, belief.known_shape)

    def draw(self, belief: ConversionAndSpend, data: RevenueData, rng: np.random.Generator, n: int) -> dict[str, Array]:
        conversions, values = belief.conversion.draw(rng, n), belief.known_shape / belief.spend.draw(rng, n)
        return {"revenue_per_visitor": conversions * values, "conversion": conversions, "order_value": values}

    def profile(self, quantity: str, data: RevenueData) -> Profile | None:
        likelihood = data.weighted_likelihood()
        if quantity == "order_value" and likelihood.spend.has_data:
            return Power(-ONE, likelihood.spend.shape).profile(likelihood.spend)
        return ITSELF.profile(likelihood.conversion) if quantity == "conversion" else None

    examples = {
        "A shop's week": {
            "prior": {"conversion": {"name": "jeffreys"}, "spend": {"name": "jeffreys"}},
            "data": {"visitors": 4200, "orders": 131, "revenue": 7480, "sum_squares": 702000},
        },
        "A first day, with a prior on the order value": {
            "prior": {"conversion": {"name": "uniform"}, "spend": {"mean": 55, "sd": 30, "of": "order_value"}},
            "data": {"visitors": 600, "orders": 19, "revenue": 1090, "sum_squares": 98000},
        },
    }
    example_groups = {
        "A": {"visitors": 4200, "orders": 131, "revenue": 7480, "sum_squares": 702000},
        "B": {"visitors": 4150, "orders": 152, "revenue": 8310, "sum_squares": 741000},
        "C": {"visitors": 4230, "orders": 120, "revenue": 7950, "sum_squares": 868000},
    }
