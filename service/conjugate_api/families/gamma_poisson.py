from collections.abc import Iterable

import numpy as np
from pydantic import Field

from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.discrete.negative_binomial import NegativeBinomial
from conjugate_api.errors import require
from conjugate_api.families.scalar import ScalarFamily
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.likelihoods.gamma import Poisson
from conjugate_api.models.hierarchical.poisson import PoissonUnits
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.numerics.special.saddle_point import deviance, log_poisson_peak
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Count, CountValues, Maybe, NonNegative, NonNegativeValues, Positive
from conjugate_api.schemas.prediction import CountPrediction
from conjugate_api.schemas.scalar_priors import GammaPrior
from conjugate_api.schemas.tabular import Columns, TabularData
from conjugate_api.studies.kinds import Exposure


class GammaPoissonData(TabularData[Poisson]):
    """Counts of events over some exposure: time, area, effort."""

    forms = ("events", "exposure"), ("values",), ("values", "exposures")

    events: Maybe[Count] = optional("The total number of events.")
    exposure: Maybe[NonNegative] = optional("The total exposure. The rate is in events per unit of this.")
    values: Maybe[CountValues] = optional("One count for each unit observed.")
    exposures: Maybe[NonNegativeValues] = optional("Each count's exposure; 1 each if left out.")

    @property
    def each_exposure(self) -> Array:
        return np.ones_like(self.values) if self.exposures is None else self.exposures

    def each_value(self) -> Columns:
        return {"events": self.values, "exposure": self.each_exposure}

    def check_values(self) -> None:
        require((self.each_exposure > 0) | (self.values == 0), "must be above 0 where there are events", "exposures")

    def check_summary(self) -> None:
        require((self.exposure > 0) | (self.events == 0), "must be above 0 when there are events", "exposure")

    def events_behind(self, quantity: str) -> Events:
        return Events(self.events, self.exposure)

    def likelihood(self) -> Poisson:
        return Poisson(self.events, self.exposure)

    def log_constant(self) -> Real:
        if self.values is None or self.events == 0:
            return log_poisson_peak(self.events)
        return self.total_of(
            log_poisson_peak(self.values) - deviance(self.values, self.each_exposure * self.events / self.exposure)
        )

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.poisson_dispersion(self.values, self.each_exposure, groups)
        yield checks.poisson_zeros(self.values, self.each_exposure, groups)


class ExposurePrediction(CountPrediction[Gamma, GammaPoissonData]):
    """Predicts the events in a further exposure."""

    size_columns = {"exposure": "exposures"}

    exposure: Positive = Field(1.0, description="The further exposure, in the data's unit.")

    def distribution(self, belief: Gamma, data: GammaPoissonData, quantity: str) -> NegativeBinomial:
        events = NegativeBinomial(belief.shape, belief.rate, self.exposure)
        require(events.mean + events.odds < 1e18, "is so large that the predicted counts pass 1e18", "exposure")
        return events


class GammaPoissonFamily(ScalarFamily[GammaPoissonData]):
    name = "gamma-poisson"
    measures = "Counts over time, area or effort: incidents, sightings, arrivals"
    model = "Events happen independently at a constant rate per unit of exposure, which has a gamma prior."
    prior_form, data_form, prediction_form = GammaPrior, GammaPoissonData, ExposurePrediction
    quantities = ("rate",)
    study = Exposure("exposure")
    rows_as_units = PoissonUnits

    examples = {
        "13 insects in 20 square metres": {
            "prior": {"name": "jeffreys"},
            "data": {"events": 13, "exposure": 20},
            "thresholds": [0.75],
        },
        "Counts on transects of unequal length, checked and predicted": {
            "prior": {"name": "jeffreys"},
            "data": {"values": [3, 0, 7, 2, 4], "exposures": [1.5, 0.5, 3, 1, 2.5]},
            "predict": {"exposure": 2, "at": [0, 1, 2]},
            "include": ["checks", "explanation"],
        },
    }
    example_groups = {"meadow": {"events": 31, "exposure": 40}, "field": {"events": 13, "exposure": 35}}
    example_plan = {
        "rule": {"direction": "below", "threshold": 0.8, "probability": 0.975},
        "true_values": [0.5],
        "target": 0.8,
        "max_size": 120,
    }
