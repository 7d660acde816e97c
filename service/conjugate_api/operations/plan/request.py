"""The request to `plan` and `plan/plot`, and what it shares with the one for two arms."""

from typing import Annotated, Literal

from conjugate_api import limits
from conjugate_api.errors import Path, require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.base import Request
from conjugate_api.operations.common.figure import Figure
from conjugate_api.schemas.base import Model, optional, required
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.numbers import Domain, Level, ListOf, Maybe, Threshold, Values, whole_numbers
from conjugate_api.schemas.prior import Prior


class Criterion(Model):
    threshold: Threshold = required("In the quantity's unit. With two arms, it is a margin on group - control.")
    probability: Level = required("How sure the final posterior must be, such as 0.95.")


class Rule(Criterion):
    """The study succeeds if the final posterior gives at least `probability` to one side of the threshold."""

    direction: Literal["above", "below"] = required("The side of the threshold that counts as success.")
    also: list[Criterion] | None = optional(
        "Further criteria in the same direction, which must hold too.", max_length=limits.FURTHER_CRITERIA
    )

    @property
    def criteria(self) -> dict[Path, Criterion]:
        """By their paths in the request."""
        return {("rule",): self} | {("rule", "also", index): each for index, each in enumerate(self.also or ())}


class StudyRequest(Request):
    rule: Rule = required("What counts as success.")
    sizes: Maybe[Values] = optional("Further trials, exposure, time on test or observations.")
    target: Level | None = optional("With `max_size`: finds the size that reaches this probability of success.")
    max_size: Maybe[Annotated[float, whole_numbers(1, limits.PLAN_WORK)]] = optional("The largest size to search.")
    figure: Figure | None = optional("Options for the picture.")

    def check_sizes(self) -> None:
        require(self.target is None or self.max_size is not None, "is required with target", "max_size")
        require(self.max_size is None or self.target is not None, "is required with max_size", "target")
        require(
            self.target is not None or self.sizes is not None,
            "is required, unless you send target and max_size",
            "sizes",
        )

    def check_belief(self, *, met: bool, has_chance: bool) -> None:
        """`met` is whether the rule needs no data, and `has_chance` whether there is a power or an average."""
        if self.target is not None:
            require(
                not met,
                "cannot size this study: today's belief already meets the rule, so the smallest study would pass on "
                "that alone. Use a prior that leaves the rule in doubt, or a stricter rule",
                "target",
            )
            self.require_chance(has_chance)

    @staticmethod
    def require_chance(has_chance: bool) -> None:
        require(has_chance, "is required here, as an improper belief has no average chance of success", "true_values")


def size_list(family: Family, largest: float, longest: int) -> object:
    """The type of `sizes`."""
    assert family.study
    any_size = Domain(f"a number from 0 to {largest:,.0f}", 0, largest, "[]")
    return Annotated[Array, ListOf(whole_numbers(0, largest) if family.study.whole_sizes else any_size, longest)]


class PlanRequest(StudyRequest):
    """Today's knowledge, a rule for success, and the sizes to try."""

    prior: Prior = required("As in `update`.")
    data: Data | None = optional("The data so far, and any known constant.")
    true_value: Threshold | None = optional(
        "Makes `probability_of_success`, and so `target`, the power at this value of the quantity."
    )
    true_values: list[Threshold] | None = optional(
        "Adds the power at each of these values of the quantity.", max_length=limits.TRUE_VALUES
    )

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        return super().field_types(family) | {"sizes": size_list(family, 1e12, limits.PLAN_SIZES)}
