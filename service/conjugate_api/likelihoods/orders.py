from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from conjugate_api.distributions.joint.revenue import ConversionAndSpend, OrderTotals
from conjugate_api.likelihoods.base import Caution, Likelihood
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.conflict import PriorCheck
from conjugate_api.likelihoods.gamma import GammaRate
from conjugate_api.numerics.elementwise import NAN, Mask, Real, every

# A 95% interval holds the true order value about 80% of the time with 3 gamma orders, 86% with 5, and 90% with 10.
ENOUGH_ORDERS = 10
FEW_ORDERS = Caution(
    "few-orders",
    f"the shape of order values is taken from fewer than {ENOUGH_ORDERS} orders",
    "The intervals for order_value and revenue_per_visitor leave out the doubt about it, and are too narrow. "
    "Send a known_shape from earlier orders, which is (their mean / their sd)², or wait for more.",
)


@dataclass
class Orders(Likelihood[ConversionAndSpend]):
    """Who ordered and how much they spent are independent, so this is two likelihoods side by side."""

    conversion: Binomial
    spend: GammaRate
    sum_squares: Real = NAN  # of the orders, where the shape is taken from them

    @property
    def estimates_shape(self) -> bool:
        return every(self.sum_squares >= 0)

    def update(self, prior: ConversionAndSpend) -> ConversionAndSpend:
        conversion, spend = self.conversion.update_one(prior.conversion), self.spend.update_one(prior.spend)
        totals = prior.shape_from and prior.shape_from + OrderTotals(self.spend.n, self.spend.total, self.sum_squares)
        return ConversionAndSpend(conversion, spend, prior.known_shape, totals)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.conversion + other.conversion, self.spend + other.spend, self.sum_squares + other.sum_squares
        )

    def scaled(self, weight: Real) -> Self:
        return type(self)(self.conversion.scaled(weight), self.spend.scaled(weight), weight * self.sum_squares)

    def log_evidence(self, prior: ConversionAndSpend) -> Real:
        return self.conversion.log_evidence_of(prior.conversion) + self.spend.log_evidence_of(prior.spend)

    @property
    def size(self) -> Real:
        return self.conversion.size

    def prior_decides(self, prior: ConversionAndSpend, posterior: ConversionAndSpend) -> Mask:
        return self.conversion.leaves_improper(prior.conversion) | self.spend.leaves_improper(prior.spend)

    def cautions(self, posterior: ConversionAndSpend) -> Iterator[tuple[Caution, Mask]]:
        if totals := posterior.shape_from:
            yield FEW_ORDERS, (totals.shape > 0) & (totals.orders < ENOUGH_ORDERS)

    def prior_checks(self, prior: ConversionAndSpend, posterior: ConversionAndSpend) -> list[PriorCheck]:
        conversion = self.conversion.prior_checks(prior.conversion, posterior.conversion)
        return conversion + self.spend.prior_checks(prior.spend, posterior.spend)
