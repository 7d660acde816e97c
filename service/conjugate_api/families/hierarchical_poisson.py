from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import Field

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.discrete.mixed_counts import MixedPoisson
from conjugate_api.families.hierarchical import HierarchicalFamily, NewUnitPrediction, PopulationPrior, Seen, UnitsData
from conjugate_api.families.with_units import OwnEstimates
from conjugate_api.likelihoods.checks import Check
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.likelihoods.size_dependence import size_dependence
from conjugate_api.models.hierarchical.counts import CountPosterior
from conjugate_api.models.hierarchical.poisson import PoissonUnits
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional, required
from conjugate_api.schemas.numbers import CountValues, Maybe, NonNegativeValues, Positive
from conjugate_api.schemas.prediction import CountPrediction
from conjugate_api.schemas.scalar_priors import GammaPrior


class SeenCounts(Seen):
    """The units of earlier requests, as `posterior.params` holds them."""

    values: CountValues = required("Each distinct unit's count.")
    exposures: NonNegativeValues = required("Each distinct unit's exposure.")


class HierarchicalPoissonPrior(PopulationPrior):
    """The spread is sd / mean. In `reference` it is exponential with a mean of 1.5, and the mean needs no event."""

    mean: Maybe[GammaPrior] = optional("A proper prior for the population's mean rate.")
    seen: Maybe[SeenCounts] = optional("Units that were seen since this prior was set.")


class HierarchicalPoissonData(UnitsData):
    """A count for each unit: a site, a patient, a user."""

    forms = ("values",), ("values", "exposures")
    kind = PoissonUnits

    values: Maybe[CountValues] = optional("Each unit's count.")
    exposures: Maybe[NonNegativeValues] = optional("Each count's exposure; 1 each if left out.")

    def events_behind(self, quantity: str) -> Events | None:
        if quantity == "spread" or not self.sample_size:
            return None
        return Events(self.total_of(self.values), self.total_of(1.0 if self.exposures is None else self.exposures))

    def model_checks(self, groups: Groups) -> Iterable[Check]:
        yield from super().model_checks(groups)
        if self.exposures is not None:
            yield size_dependence(self.values, self.exposures, groups, binomial=False)


class NewUnitEvents(NewUnitPrediction, CountPrediction[Population, UnitsData]):
    """Predicts the count of a new unit."""

    size_columns = {"exposure": "exposures"}

    exposure: Positive = Field(1.0, description="The new unit's exposure, in the data's unit.")

    def given(self, posterior: CountPosterior) -> Distribution:
        return MixedPoisson(posterior.new_unit, self.exposure)


class HierarchicalPoissonFamily(HierarchicalFamily[HierarchicalPoissonData]):
    name = "hierarchical-poisson"
    measures = "Counts that vary more than a Poisson allows: negative-binomial counts, with exposure"
    model = "Each unit has its own rate, and all are from one gamma distribution, whose spread is integrated out."
    prior_form, data_form, prediction_form = HierarchicalPoissonPrior, HierarchicalPoissonData, NewUnitEvents
    unit_prior_form = GammaPrior
    unit_parameter, counts_heading = "Rate", "Events"

    examples = {
        "Ticks on nine deer, and on the next one": {
            "prior": {"name": "reference"},
            "data": {"values": [2, 14, 0, 7, 31, 4, 9, 1, 12]},
            "predict": {"thresholds": [20]},
        }
    }
    example_groups = {
        "wood": {"values": [2, 14, 0, 7, 31, 4, 9, 1, 12]},
        "moor": {"values": [1, 0, 6, 3, 2, 9, 0, 4, 2]},
    }

    def own_estimates(self, data: HierarchicalPoissonData, level: float) -> OwnEstimates:
        """The interval is Garwood's exact one."""
        events, exposures, _ = data.columns()
        tail = (1 - level) / 2
        lower = np.where(events > 0, Gamma(np.maximum(events, 1), 1.0).inverse(tail, 1 - tail), 0)
        upper = Gamma(events + 1, 1.0).inverse(1 - tail, tail)
        return OwnEstimates(events / exposures, lower / exposures, upper / exposures)

    def unit_counts(self, data: HierarchicalPoissonData) -> Sequence[str]:
        if data.exposures is None:
            return [f"{events:.0f}" for events in data.values]
        return [f"{events:.0f} in {exposure:.7g}" for events, exposure in zip(data.values, data.exposures, strict=True)]
