"""The request to `compare` and `compare/plot`."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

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


class GroupPrior(Model):
    prior: Prior = required("In place of the prior that this group has in the request.")


class Alternative(Model):
    """Other priors for the same data. A prior by itself is short for an object that holds it as `prior`."""

    prior: Prior | None = optional("In place of the shared prior. If there is none, in place of every group's.")
    groups: dict[Name, GroupPrior] | None = optional("The groups whose priors are replaced, by name.")

    @model_validator(mode="before")
    @classmethod
    def _prior_by_itself(cls, sent: object) -> object:
        """This is how `update` takes its alternatives."""
        return {"prior": sent} if type(sent) is dict and sent and not sent.keys() & cls.model_fields.keys() else sent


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
    alternative_priors: dict[Name, Alternative] | None = optional(
        "Other priors by name, to see how much the ranking rests on the choice. Each may replace the shared prior, "
        "or only some groups' priors."
    )
    include: list[Literal["explanation"]] | None = optional("`explanation` adds the result in words.", max_length=10)
    figure: Figure | None = optional("Options for the picture.")

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        group = specialise(Group, family, **super().field_types(family))
        replaced = by_name(specialise(GroupPrior, family, prior=family.prior_form), 0, limits.GROUPS)
        alternative = specialise(Alternative, family, prior=family.prior_form, groups=replaced)
        return {
            "prior": family.prior_form,
            "groups": by_name(group, 2, limits.GROUPS),
            "alternative_priors": by_name(alternative, 0, limits.ALTERNATIVES),
        }
