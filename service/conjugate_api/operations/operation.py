"""What an operation tells the transport about itself, and the request fields that operations share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, Field

from conjugate_api import limits
from conjugate_api.families.base import Examples, Family
from conjugate_api.forms.base import Model, Name, optional, reshape
from conjugate_api.forms.numbers import Finite, Probability

M = TypeVar("M", bound=BaseModel)
Thresholds: TypeAlias = Annotated[list[Finite], Field(max_length=limits.POINTS)] | None


class Request(Model):
    quantity: Name | None = optional("What the summaries describe. The default is the family's first quantity.")

    def is_quick(self, family: Family) -> bool:
        """Whether the answer takes no more than a few milliseconds, so that it need not wait for a worker."""
        return False


class SummaryRequest(Request):
    level: Probability = Field(0.95, description="The probability inside each credible interval.")
    thresholds: Thresholds = optional("Gives P(quantity > t) and P(quantity ≤ t) for each t, in the quantity's unit.")


@dataclass(frozen=True, kw_only=True)
class Operation:
    path: str
    summary: str
    description: str
    request: Callable[[Family], type[Request]]
    # By format, with the default first. Each takes the family and the request, and gives a dict, a chart or bytes.
    runs: Mapping[str, Callable[[Family, Any], Any]]
    answer: Callable[[Family], Any] | None = None
    examples: Callable[[Family], Examples]
    serves: Callable[[Family], bool] = lambda _: True
    # How the request arrives: as a JSON body, as JSON in the query string, or as a form with a file.
    carriers: tuple[Literal["body", "query", "form"], ...] = ("body",)


def pictures(chart: Callable[[Family, Any], Any]) -> dict[str, Callable[[Family, Any], Any]]:
    return {"png": chart, "svg": chart}


def answer_type(generic: Any, *forms: Any) -> Any:
    """A generic answer, for forms that are known only at run time."""
    return generic[forms]


def type_name(family: Family) -> str:
    return family.name.title().replace("-", "")


def specialise(base: type[M], family: Family, **types: Any) -> type[M]:
    """The family's own version of a model, with these fields retyped. A type of None removes the field."""
    if "quantity" in base.model_fields and not any("<" in name for name in family.quantities):
        types["quantity"] = Literal[tuple(family.quantities)] | None
    return reshape(base, type_name(family) + base.__name__, **types)
