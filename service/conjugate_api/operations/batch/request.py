"""The request to `batch`, and the fields that `table` shares with it."""

from collections.abc import Collection
from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.operations.base import SummaryRequest, type_name
from conjugate_api.operations.common.draws import Draws
from conjugate_api.schemas.base import literals, optional, required
from conjugate_api.schemas.columns import ThresholdColumns, columnar
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.forget import Forget, forget_form
from conjugate_api.schemas.ids import Ids
from conjugate_api.schemas.numbers import Level
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import Prior
from conjugate_api.schemas.tabular import TabularData


class RowsRequest(SummaryRequest):
    prior: Prior = required("One prior for every row, or a column in place of any of its numbers.")
    ids: Ids | None = optional("A name for each row, returned as sent.")
    forget: Forget | None = optional("Lets old evidence fade before each update.")
    thresholds: ThresholdColumns = optional(  # type: ignore[assignment]
        "Gives P(quantity > t) for each t, in the quantity's unit. A t may be a column, with one number for each row."
    )
    quantiles: list[Level] | None = optional("Probabilities whose quantiles are wanted.", max_length=limits.POINTS)
    include: list[Literal["evidence", "surprise"]] | None = optional("Further columns.", max_length=20)
    predict: Prediction | None = optional("Asks for the distribution of new data. Its size may be a column.")
    draws: Draws | None = optional("Asks for seeded draws from each row's posterior. The rows are independent.")
    on_error: Literal["refuse", "skip"] = Field(
        "refuse", description="Whether a bad row refuses the request, or is left out and listed."
    )

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        forget, predict = forget_form(family.prior_form), family.prediction_form
        if takes_rows(family):
            forget, predict = columnar(forget), columnar(predict)
        return {"prior": rows_prior(family), "forget": forget, "predict": predict}

    def quantity_in(self, family: Family) -> str:
        return self.quantity or family.quantities[0]

    @property
    def included(self) -> Collection[str]:
        return self.include or ()

    @property
    def shared_thresholds(self) -> list[float]:
        """Those that are not columns."""
        return [threshold for threshold in self.thresholds or () if isinstance(threshold, float)]

    @property
    def wants_summaries(self) -> bool:
        return True


class BatchRequest(RowsRequest):
    """Many independent updates, in columns."""

    data: Data | None = optional("Summary data. Each field is a column, or one number that serves every row.")
    summaries: bool = Field(
        True, description="False leaves only `params` in `posterior`, which is quicker for a chain or for draws."
    )

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        return super().field_types(family) | {"data": columnar(family.data_form)}

    @property
    def wants_summaries(self) -> bool:
        for name in ("thresholds", "quantiles"):
            require(self.summaries or not getattr(self, name), "needs `summaries` to be true", name)
        return self.summaries


def takes_rows(family: Family) -> bool:
    return issubclass(family.data_form, TabularData)


@cache
def rows_prior(family: Family) -> type[Prior]:
    prior = columnar(family.prior_form) if takes_rows(family) else family.prior_form
    if not family.rows_as_units:
        return prior
    names = literals(prior.model_fields["name"].annotation)
    about = f"{prior.model_fields['name'].description} `empirical` takes the rows to be from one population."
    name: Any = Literal[(*names, "empirical")] | None, optional(about)
    return create_model(f"{type_name(family)}PriorColumns", __base__=prior, __doc__=prior.__doc__, name=name)
