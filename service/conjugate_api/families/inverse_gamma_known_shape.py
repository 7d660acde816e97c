from typing import Literal

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.gamma_ratio import GammaRatio
from conjugate_api.families.gamma_totals import KnownShape
from conjugate_api.families.scalar import ScalarFamily
from conjugate_api.numerics.elementwise import Array
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Maybe, NonNegative
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import MixturePrior
from conjugate_api.schemas.scalar_priors import GammaForms, described_quantity


class PlainScalePrior(GammaForms):
    """A gamma distribution for the values' scale."""

    parameter = "scale"

    of: Literal["scale"] | None = described_quantity()


class ScalePrior(MixturePrior[PlainScalePrior], PlainScalePrior):
    """A gamma prior, or a mixture of them."""


class InverseGammaKnownShapeData(KnownShape):
    """Positive values whose reciprocals are gamma."""

    forms = ("n", "sum_reciprocals"), ("values",)

    sum_reciprocals: Maybe[NonNegative] = optional("Σ 1 / value.")

    @property
    def transformed(self) -> Array:
        return 1 / self.values


class InverseGammaValuePrediction(Prediction[Gamma, InverseGammaKnownShapeData]):
    """Predicts one further value."""

    def distribution(self, belief: Gamma, data: InverseGammaKnownShapeData, quantity: str) -> Distribution:
        return GammaRatio(belief.shape, data.known_shape, 1 / belief.rate)


class InverseGammaKnownShapeFamily(ScalarFamily[InverseGammaKnownShapeData]):
    name = "inverse-gamma-known-shape"
    measures = "Positive values with a heavy tail, whose reciprocals are gamma"
    model = "The values are inverse-gamma with a known shape and a scale, which has a gamma prior."
    prior_form, data_form, prediction_form = ScalePrior, InverseGammaKnownShapeData, InverseGammaValuePrediction
    quantities = ("scale",)

    examples = {
        "Response times with a long tail, in seconds": {
            "prior": {"name": "jeffreys"},
            "data": {"known_shape": 3, "values": [1.1, 2.4, 0.9, 1.6, 5.8, 1.3, 2.0]},
            "predict": {"thresholds": [5]},
        }
    }
    example_groups = {
        "before": {"known_shape": 3, "n": 40, "sum_reciprocals": 26.5},
        "after": {"known_shape": 3, "n": 35, "sum_reciprocals": 29.8},
    }
