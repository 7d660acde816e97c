from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypeAlias, cast

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Belief, Distribution, Params
from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.continuous.gamma_ratio import GammaRatio
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.errors import require
from conjugate_api.families.gamma_totals import Lifetimes
from conjugate_api.families.population import OF_POSITIVE_VALUES, RANKING_LIFETIMES
from conjugate_api.families.scalar import Power, ScalarFamily, Surviving
from conjugate_api.likelihoods.gamma import GammaScale
from conjugate_api.numerics.elementwise import NAN, ONE, ZERO, Array, Real, absolute, every
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Domain, Maybe, NonNegative
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import MixturePrior
from conjugate_api.schemas.scalar_priors import InverseGammaForms, described_quantity

WeibullShape: TypeAlias = Annotated[Real, Domain("a number from 0.01 to 1,000", 0.01, 1000, "[]")]


class LifePower(InverseGamma):
    """A belief about life^k. It means nothing under another k, so it carries its own."""

    def __init__(self, belief: InverseGamma, known_shape: Real) -> None:
        super().__init__(belief.shape, belief.scale)
        self.known_shape = known_shape

    def plus(self, count: Real, total: Real) -> "LifePower":
        return LifePower(super().plus(count, total), self.known_shape)

    def faded(self, keep: Real, toward: InverseGamma) -> "LifePower":
        assert isinstance(toward, LifePower)
        differs = absolute(self.known_shape - toward.known_shape) > 0  # false where either was not sent
        require(np.logical_not(differs), "is for another known_shape than `prior`", "toward")
        shape = self.known_shape if every(self.known_shape > 0) else toward.known_shape
        return LifePower(super().faded(keep, toward), shape)

    @property
    def params(self) -> Params:
        return {**super().params, **({"known_shape": self.known_shape} if np.all(self.known_shape > 0) else {})}


@dataclass
class Powers(GammaScale):
    known_shape: Real = NAN

    def named_prior(self, name: str) -> LifePower:
        prior = InverseGamma(ONE, ZERO) if name == "uniform" else super().named_prior(name)
        return LifePower(prior, self.known_shape)


def _life(quantity: str | None, shape: Real) -> Power:
    """The mean or the characteristic life, from life^k."""
    return Power(1 / shape, special.gamma(1 + 1 / shape) if quantity == "mean_time" else ONE)


class PlainWeibullPrior(InverseGammaForms):
    """An inverse-gamma distribution for characteristic_life^known_shape."""

    extras = ("of", "known_shape")
    parameter = "life^k"

    name: Literal["jeffreys", "uniform"] | None = optional(  # type: ignore[assignment]
        "`jeffreys` is flat on the log of the life, and needs a failure. `uniform` is flat on life^-k, and needs none: "
        "its lower limit is the classical one (Weibayes). Both are improper, so they need data."
    )
    of: Literal["characteristic_life", "mean_time"] | None = described_quantity()
    known_shape: Maybe[WeibullShape] = optional(
        "The Weibull shape that this prior is for. Data with another are refused."
    )

    def power_of_gamma(self, likelihood: GammaScale) -> tuple[Real, Real]:
        assert isinstance(likelihood, Powers)
        self.check_for("characteristic_life")
        require(
            every(likelihood.known_shape > 0),
            "is required, here or in the data, to turn a life into life^k",
            "known_shape",
        )
        life = _life(self.of, likelihood.known_shape)
        return -life.power, life.factor

    def stated_shapes(self) -> list[Real]:
        return [] if self.known_shape is None else [self.known_shape]

    def build(self, likelihood: GammaScale) -> Belief:
        assert isinstance(likelihood, Powers)
        for shape in self.stated_shapes():
            agrees = (shape == likelihood.known_shape) | np.isnan(likelihood.known_shape)
            require(
                agrees,
                "is for another known_shape than the data or its other parts: "
                "a belief about life^k holds only for its own k",
            )
            likelihood = replace(likelihood, known_shape=shape)
        return super().build(likelihood)

    def distribution(self, likelihood: GammaScale) -> LifePower:
        assert isinstance(likelihood, Powers)
        return LifePower(super().distribution(likelihood), likelihood.known_shape)


class WeibullPrior(MixturePrior[PlainWeibullPrior], PlainWeibullPrior):
    """An inverse-gamma prior on characteristic_life^known_shape, or a mixture of them."""

    def stated_shapes(self) -> list[Real]:
        return super().stated_shapes() + [shape for part in self.mixture or () for shape in part.prior.stated_shapes()]


class WeibullKnownShapeData(Lifetimes[Powers]):
    """Lifetimes with a known pattern of ageing, and right-censoring."""

    forms = ("events", "sum_powers"), ("values",), ("values", "observed")
    constants = (("known_shape",),)
    improper_unless = "there is at least one event. With zero failures, send the prior named `uniform`"
    misfit = (
        "The lifetimes refute known_shape: the true shape is larger (statistic above 0) or smaller. "
        "The interval and the predictions are unsound. Send the same data, without `known_shape`, to the weibull "
        "family, with the prior named `reference`. A fitted shape put in here would make the intervals too narrow."
    )

    known_shape: Maybe[WeibullShape] = optional(
        "The Weibull shape k: above 1 for wear-out, below 1 for early failures."
    )
    sum_powers: Maybe[NonNegative] = optional("Σ time^k over all units, censored ones included.")

    @property
    def transformed(self) -> Array:
        return self.values**self.known_shape

    def likelihood(self) -> Powers:
        return Powers(self.events, self.sum_powers, known_shape=self.known_shape)

    def log_constant(self) -> Real:
        if self.values is None:
            return NAN
        k = self.known_shape
        log_powers = self.total_of(special.xlogy(self.counted * (k - 1), self.values))
        return cast(Real, self.likelihood().log_peak + self.events * np.log(k) + log_powers)


class WeibullPrediction(Prediction[LifePower, WeibullKnownShapeData]):
    """Predicts one further lifetime. At a threshold, `above` is the probability of surviving past that time."""

    def distribution(self, belief: LifePower, data: WeibullKnownShapeData, quantity: str) -> Distribution:
        return GammaRatio(ONE, belief.shape, belief.scale, 1 / belief.known_shape)


class WeibullKnownShapeFamily(ScalarFamily[WeibullKnownShapeData]):
    name = "weibull-known-shape"
    measures = "Lifetimes that age in a known way, some perhaps censored"
    model = (
        "Lifetimes are Weibull with a known shape k. The characteristic life to the power k has an inverse-gamma prior."
    )
    prior_form, data_form, prediction_form = WeibullPrior, WeibullKnownShapeData, WeibullPrediction
    quantities = ("characteristic_life", "mean_time")
    population_quantities = OF_POSITIVE_VALUES
    views = ("predictive", "survival")
    lives = ("characteristic_life", "mean_time", "quantile")
    ranking_advice = RANKING_LIFETIMES

    def transform(self, quantity: str, belief: Belief | None, data: WeibullKnownShapeData) -> Power:
        first = belief.components[0] if isinstance(belief, Mixture) else belief
        shape = (first if isinstance(first, LifePower) else data).known_shape
        if quantity == "share_above":
            return Surviving(-ONE, self.at**shape)
        if quantity == "quantile":
            return Power(1 / shape, (-np.log1p(-self.at)) ** (1 / shape))
        return _life(quantity, shape)

    def longest_time(self, posterior: Belief, data: WeibullKnownShapeData) -> Real:
        return data.longest_time

    examples = {
        "Bearings that wear out, two still running": {
            "prior": {"name": "jeffreys"},
            "data": {"known_shape": 1.5, "values": [410, 780, 950, 1200, 1500, 1500], "observed": [1, 1, 1, 1, 0, 0]},
            "predict": {"thresholds": [500]},
        },
        "A lower limit on B10 life, from a test with no failure (Weibayes)": {
            "prior": {"name": "uniform"},
            "data": {"known_shape": 2, "values": [1500], "observed": [0], "repeats": [20]},
            "quantity": "quantile",
            "at": 0.1,
            "quantiles": [0.1],
        },
    }
    example_groups = {
        "steel": {"known_shape": 1.5, "events": 8, "sum_powers": 290000},
        "ceramic": {"known_shape": 1.5, "events": 5, "sum_powers": 410000},
    }
    example_ranking = {"quantity": "mean_time"}
