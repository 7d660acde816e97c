"""The ways to state a prior on one parameter."""

from typing import Any, Literal

from conjugate_api.analysis import matching
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, InverseGamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.errors import require
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import GammaRate, GammaScale, Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.schemas.base import Model, optional, required
from conjugate_api.schemas.numbers import Finite, Level, Maybe, Positive, Probability, Shape, Threshold
from conjugate_api.schemas.prior import MixturePrior, NamedPrior


class Quantile(Model):
    """A belief such as "I am 90% sure that it is below 0.4"."""

    p: Level = required("The probability of being at or below `value`.")
    value: Threshold = required("In the parameter's unit.")


def two_quantiles() -> Any:
    return optional("Two quantiles for the prior to match.", min_length=2, max_length=2)


def _points(quantiles: list[Quantile], low: float, high: float) -> list[matching.Point]:
    for index, quantile in enumerate(quantiles):
        inside = low < quantile.value < high
        require(inside, f"must be between {low:g} and {high:g}, where this parameter lies", "quantiles", index, "value")
    first, second = sorted((quantile.p, quantile.value) for quantile in quantiles)
    possible = first[0] < second[0] and first[1] < second[1]
    require(
        possible, "fit no distribution: the two p must differ, and the larger p must have the larger value", "quantiles"
    )
    return [first, second]


class PlainBetaPrior(NamedPrior[Binomial]):
    """A beta distribution for a probability."""

    forms = ("alpha", "beta"), ("mean", "sd"), ("mean", "sample_size"), ("quantiles",), ("name",), ("mixture",)

    alpha: Maybe[Shape] = optional("First shape: prior successes. The density is ∝ p^(alpha - 1) · (1 - p)^(beta - 1).")
    beta: Maybe[Shape] = optional("Second shape: prior failures.")
    mean: Maybe[Probability] = optional("Prior mean of the probability, with `sd` or `sample_size`.")
    sd: Maybe[Positive] = optional("Prior standard deviation, below sqrt(mean · (1 - mean)).")
    sample_size: Maybe[Positive] = optional("The prior's strength in trials: alpha + beta.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["uniform", "jeffreys"] | None = optional(
        "`uniform` is Beta(1, 1). `jeffreys` is the family's Jeffreys prior."
    )

    def distribution(self, likelihood: Binomial) -> Beta:
        if self.alpha is not None:
            return Beta(self.alpha, self.beta)
        if self.quantiles:
            return matching.match_beta(*_points(self.quantiles, 0, 1))
        size = self.sample_size
        if size is None:
            widest = self.mean * (1 - self.mean)
            size = widest / self.sd**2 - 1
            limit = f" = {widest**0.5:.6g}" if isinstance(widest, float) else ""
            require(size > 0, f"is too large: a beta's sd is below sqrt(mean · (1 - mean)){limit}", "sd")
        return Beta(self.mean * size, (1 - self.mean) * size)


class PlainGammaPrior(NamedPrior[Poisson | GammaRate]):
    """A gamma distribution for a positive parameter."""

    forms = (
        ("shape", "rate"),
        ("shape", "scale"),
        ("mean", "sd"),
        ("mean", "sample_size"),
        ("quantiles",),
        ("name",),
        ("mixture",),
    )

    shape: Maybe[Shape] = optional("Shape: prior events. The density is ∝ x^(shape - 1) · exp(-rate · x).")
    rate: Maybe[Positive] = optional("Rate: prior exposure or time, in the data's unit. The mean is shape / rate.")
    scale: Maybe[Positive] = optional("1 / rate, in place of `rate`.")
    mean: Maybe[Positive] = optional("Prior mean, in the parameter's unit, with `sd` or `sample_size`.")
    sd: Maybe[Positive] = optional("Prior standard deviation, in the parameter's unit.")
    sample_size: Maybe[Positive] = optional("The prior's strength: exposure for counts, and otherwise observations.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["jeffreys"] | None = optional("The family's Jeffreys prior. It is improper, so it needs data.")

    def distribution(self, likelihood: Poisson | GammaRate) -> Gamma:
        if self.shape is not None:
            return Gamma(self.shape, 1 / self.scale if self.rate is None else self.rate)
        if self.quantiles:
            return matching.match_gamma(*_points(self.quantiles, 0, float("inf")))
        if self.sd is not None:
            return Gamma((self.mean / self.sd) ** 2, self.mean / self.sd / self.sd)
        return likelihood.prior_worth(self.mean, self.sample_size)


class PlainInverseGammaPrior(NamedPrior[GammaScale]):
    """An inverse-gamma distribution for a positive parameter."""

    forms = ("shape", "scale"), ("mean", "sd"), ("quantiles",), ("name",), ("mixture",)

    shape: Maybe[Shape] = optional("Shape. The density is ∝ x^(-shape - 1) · exp(-scale / x).")
    scale: Maybe[Positive] = optional("Scale, in the parameter's unit. The mean is scale / (shape - 1).")
    mean: Maybe[Positive] = optional("Prior mean of the parameter (a variance, not an sd), with `sd`.")
    sd: Maybe[Positive] = optional("Prior standard deviation of the parameter.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["jeffreys"] | None = optional("Density ∝ 1 / x. It is improper, so it needs data.")

    def distribution(self, likelihood: GammaScale) -> InverseGamma:
        if self.shape is not None:
            return InverseGamma(self.shape, self.scale)
        if self.quantiles:
            return matching.match_inverse_gamma(*_points(self.quantiles, 0, float("inf")))
        shape = (self.mean / self.sd) ** 2 + 2
        return InverseGamma(shape, self.mean * (shape - 1))


class PlainNormalPrior(NamedPrior[Gaussian]):
    """A normal distribution for a mean."""

    forms = ("mean", "sd"), ("mean", "variance"), ("quantiles",), ("name",), ("mixture",)

    mean: Maybe[Finite] = optional("Prior mean, in the data's unit.")
    sd: Maybe[Positive] = optional("How unsure you are of the mean, in the data's unit. Not the spread of the data.")
    variance: Maybe[Positive] = optional("sd², in place of `sd`.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["jeffreys"] | None = optional("A flat density. It is improper, so it needs data.")

    def distribution(self, likelihood: Gaussian) -> Normal:
        if self.quantiles:
            return matching.match_normal(*_points(self.quantiles, -float("inf"), float("inf")))
        return Normal(self.mean, self.variance**0.5 if self.sd is None else self.sd)


class BetaPrior(MixturePrior[PlainBetaPrior], PlainBetaPrior):
    """A beta prior, or a mixture of them."""


class GammaPrior(MixturePrior[PlainGammaPrior], PlainGammaPrior):
    """A gamma prior, or a mixture of them."""


class InverseGammaPrior(MixturePrior[PlainInverseGammaPrior], PlainInverseGammaPrior):
    """An inverse-gamma prior, or a mixture of them."""


class NormalPrior(MixturePrior[PlainNormalPrior], PlainNormalPrior):
    """A normal prior, or a mixture of them."""
