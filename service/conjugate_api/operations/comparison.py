"""The request to `compare` and `compare/plot`, and the posteriors that it sets side by side."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.mixture import component_count
from conjugate_api.distributions.ranking import Ranking
from conjugate_api.errors import Refusal, require
from conjugate_api.families.base import Family
from conjugate_api.forms.base import Model, Name, optional, required
from conjugate_api.forms.data import Data
from conjugate_api.forms.numbers import Positive
from conjugate_api.forms.priors import Prior
from conjugate_api.numerics.elementwise import Real
from conjugate_api.operations.figure import Figure
from conjugate_api.operations.inference import Inference, infer
from conjugate_api.operations.operation import SummaryRequest, Thresholds, specialise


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
    ratio_thresholds: list[Positive] | None = optional(
        "Gives P(group / control > t): 1.05 is a lift of 5%.", max_length=limits.POINTS
    )
    figure: Figure | None = optional("Options for the picture.")

    def is_quick(self, family: Family) -> bool:
        priors = [group.prior or self.prior for group in self.groups.values()]
        work = sum(prior.effort for prior in priors if prior) * (10 + len(self.thresholds or ()))
        return family.quick and self.control is None and work <= 100


@cache
def compare_request(family: Family) -> type[CompareRequest]:
    group: Any = specialise(Group, family, prior=family.prior_form | None, data=family.data_form | None)
    groups = Annotated[dict[Name, group], Field(min_length=2, max_length=limits.GROUPS)]
    return specialise(CompareRequest, family, prior=family.prior_form | None, groups=groups)


@dataclass
class Comparison:
    """Groups are held in order of name, so that the order in which they were sent cannot move a digit."""

    quantity: str
    inferences: dict[str, Inference]
    marginals: dict[str, Distribution]

    @classmethod
    def of(cls, family: Family, request: CompareRequest) -> "Comparison":
        control = request.control
        if control is not None and control not in request.groups:
            raise Refusal(f"must be one of the groups: {', '.join(request.groups)}", "control")
        for name in ("difference_thresholds", "ratio_thresholds"):
            require(control is not None or not getattr(request, name), "needs a `control` to measure against", name)
        inferences = {}
        for name, group in sorted(request.groups.items()):
            if (prior := group.prior or request.prior) is None:
                raise Refusal(f"is required, unless every group has its own, and {name} has none", "prior")
            prior_path = ("groups", name, "prior") if group.prior else ("prior",)
            try:
                inferences[name] = infer(family, prior, group.data, prior_path, ("groups", name, "data"))
            except Refusal as refusal:
                raise (
                    refusal if refusal.path[0] == "groups" else Refusal(f"{refusal.detail} (for {name})", *refusal.path)
                ) from None
        quantity = next(iter(inferences.values())).choose(request.quantity)
        marginals = {}
        for name, inference in inferences.items():
            require(
                quantity in family.quantities_of(inference.posterior), f"has no {quantity} to compare", "groups", name
            )
            marginals[name] = inference.marginal(quantity)
            require(
                marginals[name].proper,
                f"needs the family's known constant, to define {quantity}",
                "groups",
                name,
                "data",
            )
        _limit_work(request, {name: component_count(marginal) for name, marginal in marginals.items()})
        return cls(quantity, inferences, marginals)

    def ranking(self, best: str) -> dict[str, tuple[Real, Real]]:
        probabilities, losses = Ranking(list(self.marginals.values()), best == "highest").solve()
        return dict(zip(self.marginals, zip(probabilities, losses, strict=True), strict=True))


def _limit_work(request: CompareRequest, sizes: dict[str, int]) -> None:
    total = sum(sizes.values())
    require(
        total <= limits.COMPARED_COMPONENTS,
        f"hold over {limits.COMPARED_COMPONENTS:,} mixture components in all",
        "groups",
    )
    if request.control is not None:
        points = 20 + len(request.difference_thresholds or ()) + len(request.ratio_thresholds or ())
        work = (total + (len(sizes) - 2) * sizes[request.control]) * points
        advice = "use fewer groups, mixture components, or difference and ratio thresholds"
        require(work <= limits.CONTRAST_WORK, f"are too much work against a control: {advice}", "groups")
