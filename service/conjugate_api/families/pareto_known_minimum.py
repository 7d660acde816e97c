from collections.abc import Iterable
from typing import Literal

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.gamma_ratio import LogLomax
from conjugate_api.distributions.links import log_ratio
from conjugate_api.errors import require
from conjugate_api.families.gamma_totals import Totals
from conjugate_api.families.scalar import ScalarFamily
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.gamma import GammaRate
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Count, Maybe, NonNegative, Positive, PositiveValues
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import MixturePrior
from conjugate_api.schemas.scalar_priors import GammaForms, described_quantity


class PlainTailIndexPrior(GammaForms):
    """A gamma distribution for the tail index."""

    parameter = "tail_index"

    of: Literal["tail_index"] | None = described_quantity()


class TailIndexPrior(MixturePrior[PlainTailIndexPrior], PlainTailIndexPrior):
    """A gamma prior, or a mixture of them."""


class ParetoKnownMinimumData(Totals[GammaRate]):
    """Values above a known minimum, with a power-law tail."""

    forms = ("n", "sum_log_ratios"), ("values",)
    constants = (("known_minimum",),)
    improper_unless = "some value is above known_minimum, and these are all equal to it"

    known_minimum: Maybe[Positive] = optional("The least possible value, such as a reporting threshold.")
    n: Maybe[Count] = optional("How many values there are.")
    sum_log_ratios: Maybe[NonNegative] = optional("Σ ln(value / known_minimum).")
    values: Maybe[PositiveValues] = optional("The values, none below known_minimum.")

    @property
    def transformed(self) -> Array:
        return np.asarray(log_ratio(self.values, self.known_minimum))

    def check_values(self) -> None:
        require(self.values >= self.known_minimum, "must not be below known_minimum", "values")

    def likelihood(self) -> GammaRate:
        return GammaRate(self.n, self.sum_log_ratios)

    def log_constant(self) -> Real:
        return self.likelihood().log_peak - self.sum_log_ratios - self.n * np.log(self.known_minimum)

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        message = (
            "The values do not follow one power law, so the index and its interval are unsound. "
            "Raise `known_minimum` to where the tail begins, and leave out the values below it."
        )
        yield checks.constant_hazard(self.transformed, 1, groups, message)


class ParetoValuePrediction(Prediction[Gamma, ParetoKnownMinimumData]):
    """Predicts one further value."""

    def distribution(self, belief: Gamma, data: ParetoKnownMinimumData, quantity: str) -> Distribution:
        return LogLomax(data.known_minimum, belief.shape, belief.rate)


class ParetoKnownMinimumFamily(ScalarFamily[ParetoKnownMinimumData]):
    name = "pareto-known-minimum"
    measures = "Sizes with a power-law tail above a threshold: losses, file sizes, fires"
    model = "The values are Pareto above a known minimum with a tail index, which has a gamma prior."
    prior_form, data_form, prediction_form = TailIndexPrior, ParetoKnownMinimumData, ParetoValuePrediction
    quantities = ("tail_index",)

    examples = {
        "Insurance losses above 10, and the chance of one over 100": {
            "prior": {"name": "jeffreys"},
            "data": {"known_minimum": 10, "values": [12.1, 15.7, 10.9, 48.0, 22.3, 11.4, 130.5, 17.2]},
            "thresholds": [1],
            "predict": {"thresholds": [100]},
        }
    }
    example_groups = {
        "fire": {"known_minimum": 10, "n": 45, "sum_log_ratios": 33.1},
        "flood": {"known_minimum": 10, "n": 30, "sum_log_ratios": 15.4},
    }
