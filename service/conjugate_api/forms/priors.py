"""The ways to state a prior on one parameter."""

from abc import abstractmethod
from typing import Any, Generic, Literal, TypeVar

from conjugate_api import limits
from conjugate_api.distributions import matching
from conjugate_api.distributions.base import Belief
from conjugate_api.distributions.beta import Beta
from conjugate_api.distributions.gamma import Gamma, InverseGamma
from conjugate_api.distributions.mixture import Mixture
from conjugate_api.distributions.normal import Normal
from conjugate_api.errors import Refusal, require, within
from conjugate_api.forms.base import Form, Model, optional, required
from conjugate_api.forms.numbers import Finite, Maybe, NonNegative, Positive, Probability, Shape
from conjugate_api.numerics.elementwise import every, where

OUT_OF_RANGE = "has a shape outside 1e-12 to 1e15, or a parameter that a double cannot hold"


class Prior(Form):
    @abstractmethod
    def distribution(self, likelihood: Any) -> Belief:
        """The prior that the sent form describes, for any form but a name or a mixture."""

    @property
    def parts(self) -> int:
        return len(self.__dict__.get("mixture") or [self])

    @property
    def effort(self) -> int:
        """Roughly how many plain priors' worth of work this is."""
        parts = self.__dict__.get("mixture")
        return sum(part.prior.effort for part in parts) if parts else 8 if self.__dict__.get("quantiles") else 1

    def params_of(self, prior: Belief) -> dict[str, Any]:
        """An improper prior has no valid parameters, so it keeps its name."""
        if every(prior.proper):
            return prior.params
        return {
            name: value.params_of(getattr(prior, name)) if isinstance(value, Prior) else value
            for name, value in self.sent().items()
        }

    def build(self, likelihood: Any) -> Belief:
        """The likelihood gives meaning to a name such as `jeffreys`, and a unit to `sample_size`."""
        sent = self.sent()
        self.require_one_form(sent)
        if "mixture" in sent:
            return _mix(sent["mixture"], likelihood)
        if "name" in sent:
            named: Belief = likelihood.named_prior(sent["name"])
            return named
        prior = self.distribution(likelihood)
        require(prior.in_range, f"describes a distribution that {OUT_OF_RANGE}")
        return prior


P = TypeVar("P", bound=Prior)


class Component(Model, Generic[P]):
    """One part of a mixture."""

    weight: NonNegative = required("Relative weight, 0 or more. The weights are normalised to sum to 1.")
    prior: P = required("A proper prior, in any form but a mixture.")


def components() -> Any:
    return optional(
        "A weighted mixture of priors, such as history plus a vague part.", min_length=1, max_length=limits.COMPONENTS
    )


def _mix(parts: list[Component[Any]], likelihood: Any) -> Mixture:
    priors = []
    for index, part in enumerate(parts):
        with within("mixture", index, "prior"):
            priors.append(part.prior.build(likelihood))
            if not every(priors[-1].in_range):
                raise Refusal("is improper, and a mixture's components must be proper: give parameters")
    total = sum(part.weight for part in parts)
    require((total > 0) & (total < float("inf")), "needs weights with a finite sum above 0", "mixture")
    total = where(abs(total - 1) < 1e-14, 1.0, total)  # weights that were normalised already come back unchanged
    return Mixture([part.weight / total for part in parts], priors)


class Quantile(Model):
    """A belief such as "I am 90% sure that it is below 0.4"."""

    p: Probability = required("The probability of being at or below `value`.")
    value: Finite = required("In the parameter's unit.")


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


class PlainBetaPrior(Prior):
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

    def distribution(self, likelihood: Any) -> Belief:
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


class PlainGammaPrior(Prior):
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

    def distribution(self, likelihood: Any) -> Belief:
        if self.shape is not None:
            return Gamma(self.shape, 1 / self.scale if self.rate is None else self.rate)
        if self.quantiles:
            return matching.match_gamma(*_points(self.quantiles, 0, float("inf")))
        if self.sd is not None:
            return Gamma((self.mean / self.sd) ** 2, self.mean / self.sd / self.sd)
        prior: Gamma = likelihood.prior_worth(self.mean, self.sample_size)
        return prior


class PlainInverseGammaPrior(Prior):
    """An inverse-gamma distribution for a positive parameter."""

    forms = ("shape", "scale"), ("mean", "sd"), ("quantiles",), ("name",), ("mixture",)

    shape: Maybe[Shape] = optional("Shape. The density is ∝ x^(-shape - 1) · exp(-scale / x).")
    scale: Maybe[Positive] = optional("Scale, in the parameter's unit. The mean is scale / (shape - 1).")
    mean: Maybe[Positive] = optional("Prior mean of the parameter (a variance, not an sd), with `sd`.")
    sd: Maybe[Positive] = optional("Prior standard deviation of the parameter.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["jeffreys"] | None = optional("Density ∝ 1 / x. It is improper, so it needs data.")

    def distribution(self, likelihood: Any) -> InverseGamma:
        if self.shape is not None:
            return InverseGamma(self.shape, self.scale)
        if self.quantiles:
            return matching.match_inverse_gamma(*_points(self.quantiles, 0, float("inf")))
        shape = (self.mean / self.sd) ** 2 + 2
        return InverseGamma(shape, self.mean * (shape - 1))


class PlainNormalPrior(Prior):
    """A normal distribution for a mean."""

    forms = ("mean", "sd"), ("mean", "variance"), ("quantiles",), ("name",), ("mixture",)

    mean: Maybe[Finite] = optional("Prior mean, in the data's unit.")
    sd: Maybe[Positive] = optional("How unsure you are of the mean, in the data's unit. Not the spread of the data.")
    variance: Maybe[Positive] = optional("sd², in place of `sd`.")
    quantiles: list[Quantile] | None = two_quantiles()
    name: Literal["jeffreys"] | None = optional("A flat density. It is improper, so it needs data.")

    def distribution(self, likelihood: Any) -> Belief:
        if self.quantiles:
            return matching.match_normal(*_points(self.quantiles, -float("inf"), float("inf")))
        return Normal(self.mean, self.variance**0.5 if self.sd is None else self.sd)


class BetaPrior(PlainBetaPrior):
    """A beta prior, or a mixture of them."""

    mixture: list[Component[PlainBetaPrior]] | None = components()


class GammaPrior(PlainGammaPrior):
    """A gamma prior, or a mixture of them."""

    mixture: list[Component[PlainGammaPrior]] | None = components()


class InverseGammaPrior(PlainInverseGammaPrior):
    """An inverse-gamma prior, or a mixture of them."""

    mixture: list[Component[PlainInverseGammaPrior]] | None = components()


class NormalPrior(PlainNormalPrior):
    """A normal prior, or a mixture of them."""

    mixture: list[Component[PlainNormalPrior]] | None = components()
