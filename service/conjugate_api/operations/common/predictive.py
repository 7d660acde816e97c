"""The distribution of new data."""

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.errors import require, within
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.summary import defined
from conjugate_api.schemas.prediction import Prediction


def predictive(inference: Inference, quantity: str, prediction: Prediction) -> Distribution:
    with within("predict"):
        require(
            prediction.terms * component_count(inference.posterior) <= limits.PREDICTED_TERMS,
            "is too much work: use a smaller size, or fewer quantiles or mixture components",
        )
        return defined(prediction.of(inference.posterior, inference.data, quantity))
