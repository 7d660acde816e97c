"""The ways to state a prior on one parameter."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from conjugate_api.analysis import matching
from conjugate_api.distributions.base import Belief
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, InverseGamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.errors import Refusal, require
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import GammaRate, GammaScale, Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.numerics.elementwise import ONE, ZERO, Real, every
from conjugate_api.schemas.base import Model, literals, optional, required
from conjugate_api.schemas.numbers import Finite, Level, Maybe, Positive, Probability, Shape, Threshold
from conjugate_api.schemas.prior import L, MixturePrior, NamedPrior


class Quantile(Model):
    """A belief such as "I am 90% sure that it is below 0.4"."""

    p: Level = required("The probability of being at or below `value`.")
    value: Threshold = required("In the unit of the quantity described.")


def two_quantiles() -> Any:
    return optional("Two quantiles for the prior to match.", min_length=2, max_length=2)


def described_quantity() -> Any:
    return optional("The quantity that `mean`, `sd` and `quantiles` describe. Required where that is in doubt.")


def _points(quantiles: list[Quantile], low: float, high: float) -> list[matching.Point]:
    for index, quantile in enumerate(quantiles):
        inside = low < quantile.value < high
        require(inside, f"must be between {low:g} and {high:g}, where this quantity lies", "quantiles", index, "value")
    first, second = sorted((quantile.p, quantile.value) for quantile in quantiles)
    possible = first[0] < second[0] and first[1] < second[1]
    require(
        possible, "fit no distribution: the two p must differ, and the larger p must have the larger value", "quantiles"
    )
    return [first, second]


class PlainBetaPrior(NamedPrior[Binomial]):
    """A beta distribution for a probability."""

    forms = ("alpha", "beta"), ("mean", "sd"), ("mean", "sample_size"), ("quantiles",), ("name",), ("mixture",)
    extras = ("of",)

    alpha: Maybe[Shape] = optional("First shape: prior successes. The density is ∝ p^(alpha - 1) · (1 - p)^(beta - 1).")
    beta: Maybe[Shape] = optional("Second shape: prior failures.")
    mean: Maybe[Probability] = optional("Prior mean of the probability, with `sd` or `sample_size`.")
    sd: Maybe[Positive] = optional("Prior standard deviation, below sqrt(mean · (1 - mean)).")
    sample_size: Maybe[Positive] = optional("The prior's strength in trials: alpha + beta.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["uniform", "jeffreys"] | None = optional(
        "`uniform` is Beta(1, 1). `jeffreys` is the family's Jeffreys prior."
    )
    of: Literal["probability"] | None = described_quantity()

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


class GammaPowerPrior(NamedPrior[L]):
    """A gamma or inverse-gamma prior. Its moments or quantiles may describe a power of its parameter."""

    extras: ClassVar[tuple[str, ...]] = ("of",)
    parameter: ClassVar[str]  # the quantity that has this distribution itself, if any does

    if TYPE_CHECKING:  # each subclass has these fields, in its own order
        of: str | None
        mean: Real
        sd: Real
        quantiles: list[Quantile] | None

    def power_of_gamma(self, likelihood: L) -> tuple[Real, Real]:
        """(power, factor), where the quantity described is factor · G^power and G is the underlying gamma."""
        return ONE, ONE

    @property
    def describes_a_quantity(self) -> bool:
        return self.mean is not None or bool(self.quantiles)

    def check_for(self, quantity: str) -> None:
        if self.describes_a_quantity and not self.of and quantity != self.parameter:
            names = literals(type(self).model_fields["of"].annotation)
            if len(names) > 1:
                raise Refusal(f"is required, to say what the prior's numbers describe: {' or '.join(names)}", "of")

    def belief(self, likelihood: L) -> Belief:
        if self.of and self.of != self.parameter:
            require(
                self.describes_a_quantity,
                "goes only with mean or quantiles: parameters and names always describe the conjugate distribution",
                "of",
            )
        return super().belief(likelihood)

    def matched_gamma(self, likelihood: L) -> Gamma:
        if self.quantiles:
            low, high = _points(self.quantiles, 0, float("inf"))
            return matching.match_gamma(low, high, *self.power_of_gamma(likelihood))
        return matching.gamma_with_moments(self.mean, self.sd, *self.power_of_gamma(likelihood))


class GammaForms(GammaPowerPrior[Poisson | GammaRate]):
    """A gamma distribution for a positive parameter. A subclass adds `of`."""

    forms = (
        ("shape", "rate"),
        ("shape", "scale"),
        ("mean", "sd"),
        ("mean", "sample_size"),
        ("quantiles",),
        ("name",),
        ("mixture",),
    )
    parameter = "rate"

    shape: Maybe[Shape] = optional("Shape: prior events. The density is ∝ x^(shape - 1) · exp(-rate · x).")
    rate: Maybe[Positive] = optional("Rate: prior exposure or time, in the data's unit. The mean is shape / rate.")
    scale: Maybe[Positive] = optional("1 / rate, in place of `rate`.")
    mean: Maybe[Positive] = optional("Prior mean of the quantity that `of` names, with `sd` or `sample_size`.")
    sd: Maybe[Positive] = optional("Prior standard deviation of that quantity.")
    sample_size: Maybe[Positive] = optional("The prior's strength: exposure for counts, and otherwise observations.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["jeffreys", "uniform"] | None = optional(
        "`jeffreys` is the family's Jeffreys prior. `uniform` is flat, and can take zero failures. "
        "Both are improper, so they need data."
    )

    def named(self, name: str, likelihood: Poisson | GammaRate) -> Belief:
        return Gamma(ONE, ZERO) if name == "uniform" else super().named(name, likelihood)

    def distribution(self, likelihood: Poisson | GammaRate) -> Gamma:
        if self.shape is not None:
            return Gamma(self.shape, 1 / self.scale if self.rate is None else self.rate)
        if self.sample_size is None:
            return self.matched_gamma(likelihood)
        worth = likelihood.prior_worth(self.mean, self.sample_size)
        if self.of in (None, self.parameter):
            return worth
        require(worth.shape > 1, f"is too small for {self.of} to have a mean: raise it, or send sd", "sample_size")
        return matching.gamma_with_mean(worth.shape, self.mean, *self.power_of_gamma(likelihood))


class PlainGammaPrior(GammaForms):
    """A gamma distribution for a rate."""

    of: Literal["rate"] | None = described_quantity()


class RateOrMeanForms(GammaForms):
    """A gamma distribution for the rate of gamma values. Any other `of` is their mean, which is shape / rate."""

    def power_of_gamma(self, likelihood: Poisson | GammaRate) -> tuple[Real, Real]:
        if self.of in (None, self.parameter):
            return ONE, ONE
        require(every(likelihood.shape > 0), "needs data.known_shape, to turn a mean into a rate", "of")
        return -ONE, likelihood.shape


class InverseGammaForms(GammaPowerPrior[GammaScale]):
    """An inverse-gamma distribution for a positive parameter. A subclass adds `of`."""

    forms = ("shape", "scale"), ("mean", "sd"), ("quantiles",), ("name",), ("mixture",)

    shape: Maybe[Shape] = optional("Shape. The density is ∝ x^(-shape - 1) · exp(-scale / x).")
    scale: Maybe[Positive] = optional("Scale, in the parameter's unit. The mean is scale / (shape - 1).")
    mean: Maybe[Positive] = optional("Prior mean of the quantity that `of` names, with `sd`.")
    sd: Maybe[Positive] = optional("Prior standard deviation of that quantity.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["jeffreys"] | None = optional("Density ∝ 1 / x. It is improper, so it needs data.")

    def distribution(self, likelihood: GammaScale) -> InverseGamma:
        if self.shape is not None:
            return InverseGamma(self.shape, self.scale)
        reciprocal = self.matched_gamma(likelihood)
        return InverseGamma(reciprocal.shape, reciprocal.rate)


class PlainNormalPrior(NamedPrior[Gaussian]):
    """A normal distribution for a mean."""

    forms = ("mean", "sd"), ("mean", "variance"), ("quantiles",), ("name",), ("mixture",)
    extras = ("of",)

    mean: Maybe[Finite] = optional("Prior mean, in the data's unit.")
    sd: Maybe[Positive] = optional("How unsure you are of the mean, in the data's unit. Not the spread of the data.")
    variance: Maybe[Positive] = optional("sd², in place of `sd`.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["jeffreys"] | None = optional("A flat density. It is improper, so it needs data.")
    of: Literal["mean"] | None = described_quantity()

    def distribution(self, likelihood: Gaussian) -> Normal:
        if self.quantiles:
            return matching.match_normal(*_points(self.quantiles, -float("inf"), float("inf")))
        return Normal(self.mean, self.variance**0.5 if self.sd is None else self.sd)


class BetaPrior(MixturePrior[PlainBetaPrior], PlainBetaPrior):
    """A beta prior, or a mixture of them."""


class GammaPrior(MixturePrior[PlainGammaPrior], PlainGammaPrior):
    """A gamma prior, or a mixture of them."""


class NormalPrior(MixturePrior[PlainNormalPrior], PlainNormalPrior):
    """A normal prior, or a mixture of them."""
