from collections.abc import Iterable, Sequence

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.discrete.mixed_counts import MixedBinomial
from conjugate_api.families.hierarchical import HierarchicalFamily, NewUnitPrediction, PopulationPrior, Seen, UnitsData
from conjugate_api.families.with_units import OwnEstimates
from conjugate_api.likelihoods.checks import Check
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.likelihoods.size_dependence import size_dependence
from conjugate_api.models.hierarchical.binomial import BinomialUnits
from conjugate_api.models.hierarchical.counts import CountPosterior
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional, required
from conjugate_api.schemas.numbers import CountValues, Maybe
from conjugate_api.schemas.prediction import FurtherTrials
from conjugate_api.schemas.scalar_priors import BetaPrior


class SeenTrials(Seen):
    """The units of earlier requests, as `posterior.params` holds them."""

    successes: CountValues = required("Each distinct unit's successes.")
    trials: CountValues = required("Each distinct unit's trials.")


class HierarchicalBinomialPrior(PopulationPrior):
    """The spread is sd / √(mean · (1 - mean)). In `reference`, the sd of the units' log odds is about 1.5 or less."""

    mean: Maybe[BetaPrior] = optional("A prior for the population's mean probability.")
    seen: Maybe[SeenTrials] = optional("Units that were seen since this prior was set.")


class HierarchicalBinomialData(UnitsData):
    """Successes out of trials for each unit: a trial arm, a user, a litter."""

    forms = ("successes", "trials"), ("successes", "failures")
    kind, raw_field = BinomialUnits, "successes"

    successes: Maybe[CountValues] = optional("Each unit's successes.")
    trials: Maybe[CountValues] = optional("Each unit's trials, successes included.")
    failures: Maybe[CountValues] = optional("Each unit's failures, in place of `trials`.")

    @property
    def sizes(self) -> Array | None:
        return self.trials if self.failures is None else self.successes + self.failures

    def events_behind(self, quantity: str) -> Events | None:
        if quantity == "spread" or not self.sample_size:
            return None
        return Events(self.total_of(self.successes), self.total_of(self.trials), in_trials=True)

    def model_checks(self, groups: Groups) -> Iterable[Check]:
        yield from super().model_checks(groups)
        yield size_dependence(self.successes, self.trials, groups, binomial=True)


class NewUnitTrials(NewUnitPrediction, FurtherTrials[Population, UnitsData]):
    """Predicts the successes of a new unit."""

    size_columns = {"trials": "trials"}

    def given(self, posterior: CountPosterior) -> Distribution:
        return MixedBinomial(posterior.new_unit, self.trials)


class HierarchicalBinomialFamily(HierarchicalFamily[HierarchicalBinomialData]):
    name = "hierarchical-binomial"
    measures = "Successes out of trials in units that differ: past trials, users who click, litters"
    model = "Each unit has its own probability, and all are from one beta distribution, whose spread is integrated out."
    prior_form, data_form, prediction_form = HierarchicalBinomialPrior, HierarchicalBinomialData, NewUnitTrials
    unit_prior_form = BetaPrior
    unit_parameter, counts_heading = "Probability", "Successes"

    examples = {
        "Germination in six trays": {
            "prior": {"name": "reference"},
            "data": {"successes": [14, 22, 9, 31, 18, 12], "trials": [40, 45, 38, 50, 42, 44]},
        },
        "A prior for the next tray": {
            "prior": {"spread": {"half_normal": 0.2}},
            "data": {"successes": [14, 22, 9, 31, 18, 12], "trials": [40, 45, 38, 50, 42, 44]},
            "quantity": "new_unit",
            "include": ["new_unit_prior"],
        },
    }
    example_groups = {
        "A": {"successes": [0, 1, 0, 2, 5], "trials": [1, 1, 6, 6, 6], "repeats": [400, 50, 120, 30, 12]},
        "B": {"successes": [0, 1, 0, 2, 5], "trials": [1, 1, 6, 6, 6], "repeats": [380, 66, 110, 37, 16]},
    }

    def own_estimates(self, data: HierarchicalBinomialData, level: float) -> OwnEstimates:
        """The interval is Clopper and Pearson's."""
        successes, trials, _ = data.columns()
        failures, tail = trials - successes, (1 - level) / 2
        lower = np.where(successes > 0, Beta(np.maximum(successes, 1), failures + 1).inverse(tail, 1 - tail), 0)
        upper = np.where(failures > 0, Beta(successes + 1, np.maximum(failures, 1)).inverse(1 - tail, tail), 1)
        return OwnEstimates(successes / trials, lower, upper)

    def unit_counts(self, data: HierarchicalBinomialData) -> Sequence[str]:
        return [f"{successes:.0f}/{trials:.0f}" for successes, trials, _ in zip(*data.columns(), strict=True)]
