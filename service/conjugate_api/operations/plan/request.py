"""The request to `plan` and `plan/plot`."""

from typing import Annotated, Literal

from conjugate_api import limits
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.base import Request
from conjugate_api.operations.common.figure import Figure
from conjugate_api.schemas.base import Model, optional, required
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.numbers import Domain, Level, ListOf, Maybe, Threshold, Values, whole_numbers
from conjugate_api.schemas.prior import Prior


class Rule(Model):
    """The study succeeds if the final posterior gives at least `probability` to one side of the threshold."""

    direction: Literal["above", "below"] = required("The side of the threshold that counts as success.")
    threshold: Threshold = required("In the quantity's unit.")
    probability: Level = required("How sure the final posterior must be, such as 0.95.")


class PlanRequest(Request):
    """Today's knowledge, a rule for success, and the sizes to try."""

    prior: Prior = required("As in `update`.")
    data: Data | None = optional("The data so far, and any known constant.")
    rule: Rule = required("What counts as success.")
    sizes: Maybe[Values] = optional("Further trials, exposure, time on test or observations.")
    true_value: Threshold | None = optional(
        "Gives the power at this value of the quantity, not the average over today's posterior."
    )
    target: Level | None = optional("With `max_size`: finds the sizes that reach this probability of success.")
    max_size: Maybe[Annotated[float, whole_numbers(1, limits.PLAN_WORK)]] = optional("The largest size to search.")
    figure: Figure | None = optional("Options for the picture.")

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        assert family.study
        size = whole_numbers(0, 1e12) if family.study.whole_sizes else Domain("a number from 0 to 1e12", 0, 1e12, "[]")
        return super().field_types(family) | {"sizes": Annotated[Array, ListOf(size, limits.PLAN_SIZES)]}
