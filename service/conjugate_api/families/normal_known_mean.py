from collections.abc import Iterable
from typing import Literal

from conjugate_api.distributions.base import Belief
from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.joint.normal_inverse_gamma import scale_mixed_normal
from conjugate_api.families.gamma_totals import Totals
from conjugate_api.families.scalar import ITSELF, Power, ScalarFamily
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.gamma import GammaScale
from conjugate_api.likelihoods.normal_sample import squares
from conjugate_api.numerics.elementwise import ONE, Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Count, Finite, Maybe, NonNegative, Values
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import MixturePrior
from conjugate_api.schemas.scalar_priors import InverseGammaForms, described_quantity

POWERS = {"variance": ITSELF, "sd": Power(ONE / 2), "precision": Power(-ONE)}


class PlainVariancePrior(InverseGammaForms):
    """An inverse-gamma distribution for the variance."""

    parameter = "variance"

    of: Literal["variance", "sd", "precision"] | None = described_quantity()

    def power_of_gamma(self, likelihood: GammaScale) -> tuple[Real, Real]:
        return -POWERS[self.of or self.parameter].power, ONE


class VariancePrior(MixturePrior[PlainVariancePrior], PlainVariancePrior):
    """An inverse-gamma prior, or a mixture of them."""


class NormalKnownMeanData(Totals[GammaScale]):
    """Measurements about a known mean."""

    forms = ("n", "sum_squared_deviations"), ("values",)
    constants = (("known_mean",),)
    improper_unless = "some value differs from known_mean, and these are all equal to it"

    known_mean: Maybe[Finite] = optional("The true mean, in the data's unit.")
    n: Maybe[Count] = optional("How many measurements there are.")
    sum_squared_deviations: Maybe[NonNegative] = optional("Σ (value - known_mean)², in the data's unit squared.")
    values: Maybe[Values] = optional("The measurements.")

    @property
    def transformed(self) -> Array:
        return (self.values - self.known_mean) ** 2

    def likelihood(self) -> GammaScale:
        return squares(self.n, self.sum_squared_deviations)

    def log_constant(self) -> Real:
        return self.likelihood().log_peak - self.n * LOG_ROOT_TWO_PI

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.known_mean(self.values, self.known_mean, groups)
        yield checks.normality(self.values, groups)


class NormalKnownMeanPrediction(Prediction[InverseGamma, NormalKnownMeanData]):
    """Predicts one further measurement."""

    def distribution(self, belief: InverseGamma, data: NormalKnownMeanData, quantity: str) -> StudentT:
        return scale_mixed_normal(belief, data.known_mean, ONE)


class NormalKnownMeanFamily(ScalarFamily[NormalKnownMeanData]):
    name = "normal-known-mean"
    measures = "The spread of measurements about a known mean: precision, volatility"
    model = "The values are normal about a known mean with a variance, which has an inverse-gamma prior."
    prior_form, data_form, prediction_form = VariancePrior, NormalKnownMeanData, NormalKnownMeanPrediction
    quantities = tuple(POWERS)

    def transform(self, quantity: str, belief: Belief | None, data: NormalKnownMeanData) -> Power:
        return POWERS[quantity]

    examples = {
        "The variance of 100 exposures": {
            "prior": {"name": "jeffreys"},
            "data": {"known_mean": 225, "n": 100, "sum_squared_deviations": 220821.6},
        },
        "A gauge's sd, from readings of a 10 mm standard": {
            "prior": {"name": "jeffreys"},
            "data": {"known_mean": 10, "values": [10.02, 9.97, 10.01, 9.99, 10.04, 9.98]},
            "quantity": "sd",
            "thresholds": [0.03],
        },
    }
    example_groups = {
        "old line": {"known_mean": 225, "n": 100, "sum_squared_deviations": 220821.6},
        "new line": {"known_mean": 225, "n": 60, "sum_squared_deviations": 61400},
    }
