"""The distribution of new data."""

from conjugate_api.distributions.base import Distribution
from conjugate_api.errors import within
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.summary import defined
from conjugate_api.schemas.prediction import Prediction


def predictive(inference: Inference, quantity: str, prediction: Prediction) -> Distribution:
    with within("predict"):
        return defined(prediction.of(inference.posterior, inference.data, quantity))
