"""The request to `plan` and `plan/plot`, and what it shares with the one for two arms."""

from typing import Annotated

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.base import Request
from conjugate_api.operations.common.figure import Figure
from conjugate_api.operations.plan.rule import Looks, Rule, look_shares
from conjugate_api.schemas.base import optional, required
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.numbers import Domain, Level, ListOf, Maybe, Threshold, Values, whole_numbers
from conjugate_api.schemas.prior import Prior


class StudyRequest(Request):
    rule: Rule = required("What counts as success.")
    sizes: Maybe[Values] = optional("Further trials, exposure, time on test or observations.")
    target: Level | None = optional("With `max_size`: finds the size that reaches this probability of success.")
    max_size: Maybe[Annotated[float, whole_numbers(1, limits.PLAN_WORK)]] = optional("The largest size to search.")
    looks: Looks | None = optional(
        "Lets the study stop early: a number of equally spaced looks, or ascending shares of the size that end at 1."
    )
    figure: Figure | None = optional("Options for the picture.")

    @property
    def sizes_field(self) -> str:
        """The field to blame if the curve is too much work."""
        return "max_size" if self.sizes is None else "sizes"

    def checked_shares(self) -> Array | None:
        """Checks the fields that depend on each other, and gives the share of the size at each of any looks."""
        require(self.target is None or self.max_size is not None, "is required with target", "max_size")
        require(self.max_size is None or self.target is not None, "is required with max_size", "target")
        require(
            self.target is not None or self.sizes is not None,
            "is required, unless you send target and max_size",
            "sizes",
        )
        shares = None if self.looks is None else look_shares(self.looks)
        self.rule.check_looks(shares)
        return shares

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
        reason = "an improper belief, or a study with `looks`, has no average chance of success"
        require(has_chance, f"is required here, as {reason}", "true_values")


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
