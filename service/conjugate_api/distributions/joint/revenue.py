from conjugate_api.distributions.base import Belief, Params
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.numerics.elementwise import Mask


class ConversionAndSpend(Belief):
    """p(c, r) = beta(c) · gamma(r), for the probability of an order and the rate of order values."""

    name = "beta-and-gamma"

    def __init__(self, conversion: Beta, spend: Gamma) -> None:
        self.conversion, self.spend = conversion, spend

    @property
    def params(self) -> Params:
        return {"conversion": self.conversion.params, "spend": self.spend.params}

    @property
    def label(self) -> str:
        return f"{self.conversion.label} and {self.spend.label}"

    @property
    def proper(self) -> Mask:
        return self.conversion.proper & self.spend.proper

    @property
    def in_range(self) -> Mask:
        return self.conversion.in_range & self.spend.in_range
