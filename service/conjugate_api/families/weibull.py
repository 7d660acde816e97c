from collections.abc import Iterable
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field
from scipy import special
from typing_extensions import TypedDict

from conjugate_api.distributions.base import Belief, Distribution, Params
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.families.population import OF_POSITIVE_VALUES, RANKING_LIFETIMES
from conjugate_api.likelihoods.checks import Check
from conjugate_api.likelihoods.gamma import GammaRate
from conjugate_api.likelihoods.weibull_fit import weibull_fit
from conjugate_api.models.weibull import LifetimeTally, WeibullBelief, WeibullLifetimes
from conjugate_api.numerics.elementwise import NAN, ZERO, Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, Model, optional, required
from conjugate_api.schemas.data import as_count
from conjugate_api.schemas.listed import ListedData
from conjugate_api.schemas.numbers import BinaryValues, Maybe, NonNegativeValues, Positive, PositiveValues, Shape
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import Prior
from conjugate_api.schemas.scalar_priors import PlainGammaPrior

# One failure's information about the log of the shape, when the life is not known: what a prior's strength counts.
_SHAPE_INFORMATION = GammaRate(ZERO, ZERO, np.pi**2 / 6)
_TOO_FEW = (
    "is improper, and these data are too few to make the posterior proper. `reference` needs two failures, one of "
    "them before the longest time. With one failure add a `shape` prior, and with none add a `life` prior too"
)


class LifeGuess(Model):
    """What is believed of the characteristic life, by which 63% have failed."""

    guess: Positive = required("The characteristic life, in the data's unit.")
    failures: Shape = required("How many failures the guess is worth. With 1, it may be out by a factor of ten or so.")


class SeenLifetimes(Model):
    """The lifetimes of earlier requests, as `posterior.params` holds them."""

    values: PositiveValues = required("Each distinct time.")
    observed: BinaryValues = required("For each: 1 for a failure, and 0 for censoring.")
    repeats: NonNegativeValues = required("For each: how many units it stands for, after any weight.")

    def tally(self) -> LifetimeTally:
        for name in ("observed", "repeats"):
            require(getattr(self, name).size == self.values.size, "must have as many items as values", name)
        return LifetimeTally(self.values, self.observed, self.repeats).merged()


class LifeAndShapePrior(Prior[WeibullLifetimes]):
    """A prior for the shape, for the life, or for both. A part that is left out is as in `reference`."""

    forms = ("name",), ("shape",), ("life",), ("shape", "life")
    extras = ("seen",)

    name: Literal["reference"] | None = optional("The default: nearly flat on both log scales. It needs two failures.")
    shape: Maybe[PlainGammaPrior] = optional("A gamma prior on the shape, which is above 1 for wear-out.")
    life: Maybe[LifeGuess] = optional("A guess at the characteristic life, and its worth.")
    seen: Maybe[SeenLifetimes] = optional("Lifetimes that were seen since this prior was set.")

    def distribution(self, likelihood: WeibullLifetimes) -> WeibullBelief:
        with within("shape"):
            shape = self.shape.build(_SHAPE_INFORMATION) if self.shape else Gamma(ZERO, ZERO)
        assert isinstance(shape, Gamma)
        with within("seen"):
            seen = self.seen.tally() if self.seen else LifetimeTally()
        guess = (
            LifetimeTally(*np.array([[self.life.guess], [1], [self.life.failures]])) if self.life else LifetimeTally()
        )
        return WeibullBelief(shape, guess, seen)

    def belief(self, likelihood: WeibullLifetimes) -> Belief:
        prior = self.distribution(likelihood)
        require(prior.proper or likelihood.update(prior).proper, _TOO_FEW)
        return prior


class LifetimesSummary(TypedDict):
    n: Annotated[float, Field(description="How many units there were.")]
    events: Annotated[float, Field(description="How many of them failed.")]


class WeibullData(ListedData[WeibullLifetimes]):
    """Lifetimes, with right-censoring."""

    forms = ("values",), ("values", "observed")

    values: Maybe[NonNegativeValues] = optional("Each unit's time to failure, or to censoring.")
    observed: Maybe[BinaryValues] = optional(
        "For each value: true or 1 if the failure was seen, false or 0 if it was censored."
    )

    @property
    def sample(self) -> Array | None:
        return self.values

    @property
    def _rows(self) -> LifetimeTally:
        ones = np.ones(self.sample_size)
        columns = (self.values, self.observed, self.repeats)
        return LifetimeTally(*(ones if column is None else column for column in columns))

    def reduced(self, prior: Form) -> Self:
        data = super().reduced(prior)
        for name in ("observed", "repeats"):
            self.require_paired(name, getattr(self, name))
        values, observed, repeats = self._rows
        if (at_zero := np.flatnonzero((values == 0) & (observed * repeats > 0))).size:
            advice = "is a failure at time 0, which no Weibull allows: give its true time, or leave it out"
            raise Refusal(advice, "values", int(at_zero[0]))
        return data

    def likelihood(self) -> WeibullLifetimes:
        return WeibullLifetimes(self._rows.merged())

    def log_constant(self) -> Real:
        return ZERO

    def summary(self) -> Params:
        return {"n": as_count(self._rows.repeats.sum()), "events": as_count(float(self._rows.failures))}

    def model_checks(self, groups: Groups) -> Iterable[Check]:
        yield weibull_fit(self.values, self._rows.observed, groups)


class NextLifetime(Prediction[WeibullBelief, WeibullData]):
    """Predicts one further lifetime. At a threshold, `above` is the probability of surviving past that time."""

    def distribution(self, belief: WeibullBelief, data: WeibullData, quantity: str) -> Distribution:
        return belief.next_lifetime()


class WeibullFamily(Family[WeibullBelief, WeibullData]):
    name = "weibull"
    measures = "Lifetimes that age in an unknown way, some perhaps censored"
    model = (
        "Lifetimes are Weibull with an unknown life and shape. "
        "Given the shape the update is conjugate, and the shape is integrated out."
    )
    integrated = True
    comparison_cost = 10  # a group of two failures has such long tails that it takes 0.15 s
    prior_form, data_form, prediction_form = LifeAndShapePrior, WeibullData, NextLifetime
    summary_form = LifetimesSummary
    quantities = ("characteristic_life", "shape", "mean_time")
    population_quantities = OF_POSITIVE_VALUES
    views = ("predictive", "survival")
    lives = ("characteristic_life", "mean_time", "quantile")
    ranking_advice = RANKING_LIFETIMES

    def _log_factor(self, quantity: str, power: Array) -> Real:
        """The log of a time over the characteristic life, where `power` is 1 / shape."""
        if quantity == "quantile":
            return power * np.log(-np.log1p(-self.at))
        return special.gammaln(1 + power) if quantity == "mean_time" else ZERO

    def marginal(self, belief: WeibullBelief, quantity: str, data: WeibullData) -> Distribution:
        if quantity in ("characteristic_life", "shape"):
            return belief.shape if quantity == "shape" else belief.life
        if quantity == "share_above":
            return belief.share_above(self.at)
        return belief.time(lambda power: self._log_factor(quantity, power))

    def longest_time(self, posterior: WeibullBelief, data: WeibullData) -> Real:
        return posterior.seen.values.max() if posterior.seen.values.size else NAN

    def draw(self, belief: WeibullBelief, data: WeibullData, rng: np.random.Generator, n: int) -> dict[str, Array]:
        log_lives, shapes = belief.draw(rng, n)

        def drawn(quantity: str) -> Array:
            if quantity == "share_above":
                return np.exp(-np.exp(shapes * (np.log(self.at) - log_lives)))
            return shapes if quantity == "shape" else np.exp(log_lives + self._log_factor(quantity, 1 / shapes))

        return {quantity: drawn(quantity) for quantity in self.quantities}

    examples = {
        "Pump seals, with four still running": {
            "prior": {"name": "reference"},
            "data": {
                "values": [410, 640, 780, 950, 1080, 1200, 1390, 1500],
                "observed": [1, 1, 1, 1, 1, 1, 1, 0],
                "repeats": [1, 1, 1, 1, 1, 1, 1, 4],
            },
            "predict": {"thresholds": [500]},
        },
        "Reliability at 2,000 hours, from one failure and a known kind of wear": {
            "prior": {"shape": {"mean": 2.5, "sd": 0.6}},
            "data": {"values": [1650, 2400], "observed": [1, 0], "repeats": [1, 19]},
            "quantity": "share_above",
            "at": 2000,
        },
    }
    example_groups = {
        "steel": {"values": [410, 640, 780, 950, 1080, 1200, 1390]},
        "ceramic": {"values": [820, 1150, 1420, 1610, 1900, 2000, 2000], "observed": [1, 1, 1, 1, 1, 0, 0]},
    }
    example_ranking = {"quantity": "share_above", "at": 1000}
