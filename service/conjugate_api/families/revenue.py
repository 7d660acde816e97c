from collections.abc import Iterable

import numpy as np

from conjugate_api.distributions.base import Belief, Distribution, Params
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.gamma_ratio import GammaRatio, SometimesZero
from conjugate_api.distributions.continuous.revenue_per_visitor import RevenuePerVisitor
from conjugate_api.distributions.joint.revenue import ConversionAndSpend
from conjugate_api.errors import require, within
from conjugate_api.families.base import Family, Profile
from conjugate_api.families.gamma_totals import log_gamma_fit
from conjugate_api.families.scalar import ITSELF, Power
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import GammaRate
from conjugate_api.likelihoods.orders import Orders
from conjugate_api.numerics.elementwise import NAN, ONE, ZERO, Array, Real, where
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Count, Maybe, NonNegative, NonNegativeValues, Shape
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import Prior
from conjugate_api.schemas.scalar_priors import PlainBetaPrior, PlainGammaPrior
from conjugate_api.schemas.tabular import Columns, TabularData


class RevenuePrior(Prior[Orders]):
    """Independent priors for whether a visitor orders, and for how much."""

    forms = (("conversion", "spend"),)

    conversion: Maybe[PlainBetaPrior] = optional("A beta prior on the probability of an order.")
    spend: Maybe[PlainGammaPrior] = optional(
        "A gamma prior on the rate of order values. The mean order value is known_shape / that rate."
    )

    def distribution(self, likelihood: Orders) -> ConversionAndSpend:
        with within("conversion"):
            conversion = self.conversion.build(likelihood.conversion)
        with within("spend"):
            spend = self.spend.build(likelihood.spend)
        assert isinstance(conversion, Beta)
        assert isinstance(spend, Gamma)
        return ConversionAndSpend(conversion, spend)

    def belief(self, likelihood: Orders) -> Belief:
        """Each part has checked its own range, and may be improper."""
        return self.distribution(likelihood)

    def params_of(self, prior: Belief) -> Params:
        assert isinstance(prior, ConversionAndSpend)
        return {"conversion": self.conversion.params_of(prior.conversion), "spend": self.spend.params_of(prior.spend)}


class RevenueData(TabularData[Orders]):
    """Visitors, of whom some order."""

    forms = ("visitors", "orders", "revenue"), ("values",)
    constants = (("known_shape",),)

    known_shape: Maybe[Shape] = optional("The gamma shape of order values: (their mean / their sd)². 1 is exponential.")
    visitors: Maybe[Count] = optional("How many visitors there were.")
    orders: Maybe[Count] = optional("How many of them ordered.")
    revenue: Maybe[NonNegative] = optional("The total of all orders, in your currency.")
    values: Maybe[NonNegativeValues] = optional("Each visitor's spend, with 0 for no order.")

    def each_value(self) -> Columns:
        return {"visitors": 1, "orders": np.sign(self.values), "revenue": self.values}

    def check_summary(self) -> None:
        require(self.orders <= self.visitors, "must not be more than visitors", "orders")
        require((self.orders > 0) == (self.revenue > 0), "must be above 0 just when there are orders", "revenue")

    def likelihood(self) -> Orders:
        return Orders(
            Binomial(self.orders, self.visitors - self.orders), GammaRate(self.orders, self.revenue, self.known_shape)
        )

    def log_constant(self) -> Real:
        if self.values is None:
            return where(self.orders > 0, NAN, ZERO)
        spends = log_gamma_fit(self.values, self.known_shape, self.revenue / self.orders) - np.log(self.values)
        return self.likelihood().conversion.log_peak + self.total_of(np.where(self.values > 0, spends, 0))

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.known_shape(self.values, self.known_shape, groups)


class VisitorPrediction(Prediction[ConversionAndSpend, RevenueData]):
    """Predicts one further visitor's spend, which is 0 if there is no order."""

    def distribution(self, belief: ConversionAndSpend, data: RevenueData, quantity: str) -> Distribution:
        rate, spend = belief.conversion, belief.spend
        return SometimesZero(
            rate.mean, Beta(rate.beta, rate.alpha).mean, GammaRatio(data.known_shape, spend.shape, spend.rate)
        )


class RevenueFamily(Family[ConversionAndSpend, RevenueData]):
    name = "revenue"
    measures = "Revenue per visitor, when most visitors spend nothing"
    model = (
        "A visitor orders with a probability, which has a beta prior. "
        "Order values are gamma with a known shape and a rate, which has a gamma prior."
    )
    rule = (
        "conversion gains the orders and the other visitors, and spend gains known_shape for each order, and the "
        "revenue"
    )
    prior_form, data_form, prediction_form = RevenuePrior, RevenueData, VisitorPrediction
    quantities = ("revenue_per_visitor", "conversion", "order_value")
    most_rows = {"revenue_per_visitor": 2000}

    def marginal(self, belief: ConversionAndSpend, quantity: str, data: RevenueData) -> Distribution:
        if quantity == "revenue_per_visitor":
            return RevenuePerVisitor(belief.conversion, belief.spend.shape, data.known_shape * belief.spend.rate)
        return belief.conversion if quantity == "conversion" else belief.spend.raised(-ONE, data.known_shape)

    def draw(self, belief: ConversionAndSpend, data: RevenueData, rng: np.random.Generator, n: int) -> dict[str, Array]:
        conversions, values = belief.conversion.draw(rng, n), data.known_shape / belief.spend.draw(rng, n)
        return {"revenue_per_visitor": conversions * values, "conversion": conversions, "order_value": values}

    def profile(self, quantity: str, data: RevenueData) -> Profile | None:
        likelihood = data.weighted_likelihood()
        if quantity == "order_value" and likelihood.spend.has_data:
            return Power(-ONE, data.known_shape).profile(likelihood.spend)
        return ITSELF.profile(likelihood.conversion) if quantity == "conversion" else None

    examples = {
        "A shop's week": {
            "prior": {"conversion": {"name": "uniform"}, "spend": {"shape": 3, "rate": 60}},
            "data": {"known_shape": 2, "visitors": 4200, "orders": 131, "revenue": 7480},
        }
    }
    example_groups = {
        "A": {"known_shape": 2, "visitors": 4200, "orders": 131, "revenue": 7480},
        "B": {"known_shape": 2, "visitors": 4150, "orders": 152, "revenue": 8310},
        "C": {"known_shape": 2, "visitors": 4230, "orders": 120, "revenue": 7950},
    }
