"""The request to `compare/plan` and its plot."""

from typing import Annotated

from pydantic import Field, model_validator

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.operations.base import by_name, specialise
from conjugate_api.operations.compare.request import Group
from conjugate_api.operations.plan.request import StudyRequest, size_list
from conjugate_api.schemas.base import Name, optional, required
from conjugate_api.schemas.numbers import Domain, Maybe, Threshold, whole_numbers
from conjugate_api.schemas.prior import Prior


class ComparePlanRequest(StudyRequest):
    """Today's knowledge of two arms, a rule on group - control, and the sizes to try for the group."""

    prior: Prior | None = optional("The prior for each arm that has none of its own.")
    groups: dict[Name, Group] = required("The two arms, by name, each with any data so far and any known constant.")
    control: Name = required("The arm to measure the other against.")
    control_ratio: Annotated[float, Domain("a number from 0 to 1,000", 0, 1000, "[]")] = Field(
        1.0, description="The control's further size, as a multiple of the other arm's. Trials are rounded."
    )
    true_values: list[dict[Name, Threshold]] | None = optional(
        "Adds the power at each of these, which give both arms' true values by name. `target` is for the first.",
        max_length=limits.TRUE_VALUES,
    )
    max_size: Maybe[Annotated[float, whole_numbers(1, limits.ARM_SIZE)]] = optional("The largest size to search.")

    @model_validator(mode="before")
    @classmethod
    def _without_control_size(cls, sent: object) -> object:
        """An answer has this field, so callers try it in a request."""
        require(
            not (isinstance(sent, dict) and "control_size" in sent),
            "is not a field here. Send control_ratio, the control's size as a multiple of the other arm's: for 6 "
            "against 24, sizes is [24] and control_ratio is 0.25",
            "control_size",
        )
        return sent

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        group = specialise(Group, family, **super().field_types(family))
        sizes = size_list(family, limits.ARM_SIZE, limits.TWO_ARM_SIZES)
        return {"prior": family.prior_form, "groups": by_name(group, 2, 2), "sizes": sizes}
