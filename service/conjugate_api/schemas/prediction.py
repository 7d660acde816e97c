"""What every family's `predict` holds."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Generic

from pydantic import Field
from typing_extensions import TypeVar

from conjugate_api import limits
from conjugate_api.distributions.base import Belief, Distribution
from conjugate_api.distributions.mixtures.mixture import Mixture, mixed
from conjugate_api.numerics.elementwise import Real
from conjugate_api.schemas.base import Model, optional
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.numbers import Level, Threshold, whole_numbers

B = TypeVar("B", bound=Belief, default=Belief)
D = TypeVar("D", bound=Data[Any], default=Data)


class Prediction(Model, Generic[B, D]):
    """What to ask about new data."""

    size_columns: ClassVar[Mapping[str, str]] = {}  # for a field here, the data field that has each value's own size
    quantile_cost: ClassVar[int] = 20  # in evaluations of a tail, for a batch's limits

    thresholds: list[Threshold] | None = optional(
        "Gives P(new data > t) and P(≤ t), in the data's unit.", max_length=limits.POINTS
    )
    quantiles: list[Level] | None = optional("Probabilities whose quantiles are wanted.", max_length=limits.POINTS)

    @abstractmethod
    def distribution(self, belief: B, data: D, quantity: str) -> Distribution:
        """The new data's distribution, given a belief that is not a mixture."""

    def of(self, belief: B, data: D, quantity: str) -> Distribution:
        if isinstance(belief, Mixture):
            return mixed([(weight, self.distribution(part, data, quantity)) for weight, part in belief.parts])
        return self.distribution(belief, data, quantity)


class CountPrediction(Prediction[B, D]):
    at: list[Threshold] | None = optional("Counts whose exact probabilities are wanted.", max_length=limits.POINTS)


class FurtherTrials(CountPrediction[B, D]):
    trials: Annotated[float, whole_numbers(1, limits.PREDICTED_TRIALS)] = Field(
        1.0, description="How many further trials."
    )


class FurtherValues(Prediction[B, D]):
    n: Annotated[Real, whole_numbers(1, limits.LARGEST_SHAPE)] = Field(
        1.0, description="How many further measurements are averaged."
    )
