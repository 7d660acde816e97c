from typing import Literal

import numpy as np

from conjugate_api.distributions.base import Belief, Distribution
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.gamma_ratio import GammaRatio
from conjugate_api.families.gamma_totals import Lifetimes
from conjugate_api.families.population import OF_POSITIVE_VALUES
from conjugate_api.families.scalar import ITSELF, Power, ScalarFamily, Surviving
from conjugate_api.likelihoods.gamma import GammaRate
from conjugate_api.numerics.elementwise import ONE, Array, Real
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Maybe, NonNegative
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import MixturePrior
from conjugate_api.schemas.scalar_priors import RateOrMeanForms, described_quantity
from conjugate_api.studies.kinds import Exposure


class PlainFailureRatePrior(RateOrMeanForms):
    """A gamma distribution for the rate of failure."""

    of: Literal["rate", "mean_time"] | None = described_quantity()


class FailureRatePrior(MixturePrior[PlainFailureRatePrior], PlainFailureRatePrior):
    """A gamma prior, or a mixture of them."""


class GammaExponentialData(Lifetimes[GammaRate]):
    """Lifetimes or waiting times, with right-censoring."""

    forms = ("events", "total_time"), ("values",), ("values", "observed")
    improper_unless = (
        "there is at least one event. With zero failures, send the prior named `uniform`, "
        "which gives the classical bound"
    )
    misfit = (
        "The hazard is not constant: it rises with age (statistic above 0) or falls. The interval is unsound, and "
        "predictions for long times most of all. "
        "Send the same data to the weibull family, which fits the ageing, with the prior named `reference`."
    )

    total_time: Maybe[NonNegative] = optional(
        "The time on test of all units, censored ones included. The rate is per unit of this."
    )

    @property
    def transformed(self) -> Array:
        return self.values

    def likelihood(self) -> GammaRate:
        return GammaRate(self.events, self.total_time)

    def log_constant(self) -> Real:
        return self.likelihood().log_peak


class LifetimePrediction(Prediction[Gamma, GammaExponentialData]):
    """Predicts one further lifetime. At a threshold, `above` is the probability of surviving past that time."""

    def distribution(self, belief: Gamma, data: GammaExponentialData, quantity: str) -> Distribution:
        return GammaRatio(ONE, belief.shape, belief.rate)


class GammaExponentialFamily(ScalarFamily[GammaExponentialData]):
    name = "gamma-exponential"
    measures = "Lifetimes or waiting times with a constant hazard, some perhaps censored"
    model = "Lifetimes are exponential with a constant rate, which has a gamma prior."
    prior_form, data_form, prediction_form = FailureRatePrior, GammaExponentialData, LifetimePrediction
    quantities = ("rate", "mean_time")
    population_quantities = OF_POSITIVE_VALUES
    views = ("predictive", "survival")
    lives = ("mean_time", "quantile")
    ranking_advice = 'Send mean_time to rank the longest life first, or rate with `best` as "lowest"'
    study = Exposure("time on test")

    def transform(self, quantity: str, belief: Belief | None, data: GammaExponentialData) -> Power:
        if quantity == "rate":
            return ITSELF
        if quantity == "share_above":
            return Surviving(ONE, self.at)
        return Power(-ONE, -np.log1p(-self.at) if quantity == "quantile" else ONE)

    def longest_time(self, posterior: Belief, data: GammaExponentialData) -> Real:
        return data.longest_time

    examples = {
        "Mean time between failures, after 2 in 1,909 hours": {
            "prior": {"name": "jeffreys"},
            "data": {"events": 2, "total_time": 1909},
            "quantity": "mean_time",
            "thresholds": [500],
            "predict": {"thresholds": [500]},  # one unit's survival, beside the mean life
        },
        "No failures in 5,000 hours: the life that is 90% sure, on a flat prior": {
            "prior": {"name": "uniform"},
            "data": {"events": 0, "total_time": 5000},
            "quantity": "mean_time",
            "quantiles": [0.1],
        },
        "A prior in months, for the mean life": {
            "prior": {"mean": 24, "sd": 12, "of": "mean_time"},
            "data": {"events": 5, "total_time": 123},
            "quantity": "mean_time",
        },
        "Censored survival times, and survival past 12 weeks": {
            "prior": {"name": "jeffreys"},
            "data": {"values": [4, 9, 11, 15, 22, 30, 30], "observed": [1, 1, 0, 1, 1, 0, 0]},
            "predict": {"thresholds": [12]},
        },
    }
    example_groups = {"old seal": {"events": 9, "total_time": 5200}, "new seal": {"events": 4, "total_time": 6100}}
    example_plan = {
        "prior": {"name": "uniform"},  # under `jeffreys`, any test with no failure would pass
        "quantity": "mean_time",
        "rule": {"direction": "above", "threshold": 500, "probability": 0.9},
        "true_values": [1000],
        "target": 0.8,
        "max_size": 20000,
    }
