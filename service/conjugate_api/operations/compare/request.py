"""The request to `compare` and `compare/plot`."""

from typing import Annotated, Literal

from pydantic import Field

from conjugate_api import limits
from conjugate_api.families.base import Family
from conjugate_api.operations.base import SummaryRequest, Thresholds, by_name, specialise
from conjugate_api.operations.common.figure import Figure
from conjugate_api.schemas.base import Model, Name, optional, required
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.numbers import POSITIVE
from conjugate_api.schemas.prior import Prior


class Group(Model):
    prior: Prior | None = optional("This group's own prior, in place of the shared one.")
    data: Data | None = optional("This group's data, if it has any yet.")


class CompareRequest(SummaryRequest):
    """Independent groups, such as the arms of an experiment."""

    prior: Prior | None = optional("The prior for each group that has none of its own.")
    groups: dict[Name, Group] = required("From 2 to 100 groups, by name.")
    control: Name | None = optional("The group to measure the others against.")
    best: Literal["highest", "lowest"] = Field("highest", description="Which end of the quantity is better.")
    difference_thresholds: Thresholds = optional("Gives P(group - control > t), with t in the quantity's unit.")
    ratio_thresholds: list[Annotated[float, POSITIVE]] | None = optional(
        "Gives P(group / control > t): 1.05 is a lift of 5%.", max_length=limits.POINTS
    )
    split: dict[Name, Annotated[float, POSITIVE]] | None = optional(
        "Each group's planned share of the units, on any scale. Warns if the groups' sizes refute it."
    )
    include: list[Literal["explanation"]] | None = optional("`explanation` adds the result in words.", max_length=10)
    figure: Figure | None = optional("Options for the picture.")

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        group = specialise(Group, family, **super().field_types(family))
        return {"prior": family.prior_form, "groups": by_name(group, 2, limits.GROUPS)}
