"""The request to `batch`, and the fields that `table` shares with it."""

from functools import cache
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, GetPydanticSchema, create_model

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.forms.base import optional, required
from conjugate_api.forms.columns import columnar
from conjugate_api.forms.data import Data, TabularData
from conjugate_api.forms.numbers import Maybe, validated_by
from conjugate_api.forms.priors import Prior
from conjugate_api.operations.operation import SummaryRequest, specialise, type_name


def _ids(sent: Any) -> Any:
    """Checked in bulk: a union type would take longer than the updates."""
    kinds = set(map(type, sent)) if type(sent) is list else {None}
    require(kinds <= {str, int}, "must be a list of texts or whole numbers")
    require(
        int not in kinds or all(abs(each) < 2**63 for each in sent if type(each) is int),
        "holds a number past 2^63: send it as text",
    )
    return sent


_IDS_SCHEMA = {"type": "array", "items": {"type": ["string", "integer"]}, "maxItems": limits.ROWS}
Ids = Annotated[Any, GetPydanticSchema(lambda *_: validated_by(_ids, _IDS_SCHEMA))]


class RowsRequest(SummaryRequest):
    prior: Prior = required("One prior for every row, or a column in place of any of its numbers.")
    ids: Maybe[Ids] = optional("A name for each row, returned as sent.")
    on_error: Literal["refuse", "skip"] = Field(
        "refuse", description="Whether a bad row refuses the request, or is left out and listed."
    )


class BatchRequest(RowsRequest):
    """Many independent updates, in columns."""

    data: Data | None = optional("Summary data. Each field is a column, or one number that serves every row.")


def takes_rows(family: Family) -> bool:
    return issubclass(family.data_form, TabularData)


@cache
def rows_prior(family: Family) -> Any:
    prior = columnar(family.prior_form)
    if not family.empirical_priors:
        return prior
    names = get_args(get_args(prior.model_fields["name"].annotation)[0])
    about = f"{prior.model_fields['name'].description} `empirical` fits one prior to all the rows."
    name: Any = Literal[(*names, "empirical")] | None, optional(about)
    return create_model(f"{type_name(family)}PriorColumns", __base__=prior, __doc__=prior.__doc__, name=name)


@cache
def batch_request(family: Family) -> type[BatchRequest]:
    return specialise(BatchRequest, family, prior=rows_prior(family), data=columnar(family.data_form) | None)
