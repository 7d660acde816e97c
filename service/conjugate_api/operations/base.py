"""What an operation is, and the request fields that operations share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Generic, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import Field

from conjugate_api import limits
from conjugate_api.errors import NumericalError, Refusal, within
from conjugate_api.families.base import Examples, Family
from conjugate_api.plots.chart import Chart
from conjugate_api.schemas.base import M, Model, Name, optional, reshape
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.numbers import Level, Threshold
from conjugate_api.schemas.prior import Prior
from conjugate_api.schemas.validation import validate
from conjugate_api.tables.export import Columns, write_csv

Thresholds: TypeAlias = Annotated[list[Threshold], Field(max_length=limits.POINTS)] | None
Format: TypeAlias = Literal["json", "csv", "png", "svg"]
Answer: TypeAlias = Mapping[str, object]
TOO_EXTREME = (
    "holds numbers too extreme for an accurate answer. Use units that keep them nearer to 1, or a less vague prior"
)


class Request(Model):
    quantity: Name | None = optional("What the summaries describe. The default is the family's first quantity.")

    @classmethod
    @cache
    def for_family(cls, family: Family) -> type[Self]:
        types = cls.field_types(family)
        if not family.request_names_quantities:
            types["quantity"] = Literal[tuple(family.all_quantities if "at" in cls.model_fields else family.quantities)]
        if "at" in cls.model_fields and not family.population_quantities:
            types["at"] = None
        return specialise(cls, family, **types)

    def view_of(self, family: Family) -> Family:
        return family

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        """The fields whose type depends on the family."""
        return {"prior": family.prior_form, "data": family.data_form}


class SummaryRequest(Request):
    at: Threshold | None = optional(
        "For `quantile`, the share of the population below it: 0.1 gives B10 life. "
        "For `share_above`, the value, in the data's unit."
    )
    level: Level = Field(0.95, description="The probability inside each credible interval.")
    thresholds: Thresholds = optional("Gives P(quantity > t) and P(quantity ≤ t) for each t, in the quantity's unit.")

    def view_of(self, family: Family) -> Family:
        return family.asked_for(self.quantity, self.at) if family.population_quantities else family


class Tabular(NamedTuple):
    """An answer that has rows. Its flat columns are made only for a CSV or a data frame."""

    answer: Answer
    columns: Callable[[], Columns]


R = TypeVar("R", bound=Request)
Run: TypeAlias = Callable[[Family, R], Answer | Tabular | Chart]


@dataclass(frozen=True, kw_only=True)
class Operation(Generic[R]):
    path: str
    summary: str
    description: str
    request: type[R]
    formats: Mapping[Format, Run[R]]  # the default comes first
    answer: Callable[[Family], object] | None = None  # the JSON answer's type
    examples: Callable[[Family], Examples]
    serves: Callable[[Family], bool] = lambda _: True

    def validate(self, family: Family, fields: object) -> R:
        request = validate(self.request.for_family(family), fields)
        if request.quantity is not None:
            _check_priors(request, request.quantity)
        return request

    def run(self, family: Family, request: R, output_format: Format) -> Answer | bytes:
        result = self.result(family, request, output_format)
        return result.answer if isinstance(result, Tabular) else result

    # Infinities and NaNs are part of the arithmetic, and stand for figures that do not exist.
    @np.errstate(all="ignore")
    def result(self, family: Family, request: R, output_format: Format) -> Answer | Tabular | bytes:
        try:
            result = self.formats[output_format](request.view_of(family), request)
            if isinstance(result, Tabular) and output_format == "csv":
                return write_csv(result.columns())
            if not isinstance(result, Chart):
                return result
            from conjugate_api.plots.render import render  # noqa: PLC0415 - only a process that draws loads Matplotlib

            return render(result, output_format)
        except NumericalError as error:
            raise Refusal(TOO_EXTREME) from error


def _check_priors(part: object, quantity: str) -> None:
    """Holds every prior in a request, wherever it stands, to the quantity that is asked about."""
    if isinstance(part, Prior):
        part.check_for(quantity)
    elif isinstance(part, Model | dict) and not isinstance(part, Data):
        for name, inner in (part if isinstance(part, dict) else vars(part)).items():
            if inner is not None:
                with within(name):
                    _check_priors(inner, quantity)


def json_or_csv(tabular: Run[R]) -> dict[Format, Run[R]]:
    return {"json": tabular, "csv": tabular}


def pictures(chart: Run[R]) -> dict[Format, Run[R]]:
    return {"png": chart, "svg": chart}


def generic(template: Any, *types: object) -> object:
    """A generic type, for arguments that are known only at run time."""
    return template[types]


def by_name(model: type[Model], least: int, most: int) -> object:
    return generic(Annotated, generic(dict, Name, model), Field(min_length=least, max_length=most))


def type_name(family: Family) -> str:
    return family.name.title().replace("-", "")


def specialise(base: type[M], family: Family, **types: object) -> type[M]:
    """The family's own version of a model, with these fields retyped."""
    return reshape(base, type_name(family) + base.__name__, **types)
