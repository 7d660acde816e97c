"""The request to `series` and `series/plot`."""

from collections.abc import Collection

from conjugate_api.families.base import Family
from conjugate_api.operations.batch.request import RowsRequest, takes_rows
from conjugate_api.operations.common.figure import Figure
from conjugate_api.schemas.base import Model, optional, required
from conjugate_api.schemas.columns import columnar
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.forget import forget_form
from conjugate_api.schemas.numbers import Level
from conjugate_api.schemas.prior import Prior


class Changes(Model):
    """Asks when the parameter changed. Each segment's parameter is drawn afresh from the prior."""

    probability: Level = required("That any step after the first starts a new segment: 0.01 expects one in 100 steps.")


class SeriesRequest(RowsRequest):
    """Updates in time order. Each row is a step."""

    prior: Prior = required("What you believed before the first step. A returned `next_prior` is valid here.")
    data: Data | None = optional("Summaries or raw values, one for each step. A plain number serves every step.")
    changes: Changes | None = optional(
        "Asks when the parameter changed. It needs a proper prior, and excludes `forget`."
    )
    figure: Figure | None = optional("Options for the picture. Its x axis counts the steps from 1.")

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        plain = {"prior": family.prior_form, "forget": forget_form(family.prior_form)}
        return super().field_types(family) | plain | {"data": columnar(family.data_form, raw_rows=True)}

    @property
    def included(self) -> Collection[str]:
        return {"surprise", *super().included}


def takes_steps(family: Family) -> bool:
    return takes_rows(family) and family.has_series
