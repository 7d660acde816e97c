"""Each group's posterior, and their ranking."""

from collections.abc import Mapping
from dataclasses import dataclass

from conjugate_api import limits
from conjugate_api.analysis.close_ranking import rank
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.errors import Refusal, require
from conjugate_api.families.base import Family
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.operations.common.thresholds import check_differences, check_thresholds
from conjugate_api.operations.compare.request import CompareRequest, Group
from conjugate_api.schemas.prior import Prior


@dataclass
class Comparison:
    """Groups are held in order of name, so that the order in which they were sent cannot move a digit."""

    quantity: str
    inferences: dict[str, Inference]
    marginals: dict[str, Distribution]
    highest: bool
    chances: dict[str, float]  # of being the best
    losses: dict[str, float]

    @classmethod
    def of(cls, family: Family, request: CompareRequest) -> "Comparison":
        control = request.control
        for name in ("difference_thresholds", "ratio_thresholds"):
            require(control is not None or not getattr(request, name), "needs a `control` to measure against", name)
        if family.ranking_advice and request.quantity is None:
            raise Refusal(f"is required, to say what to rank. {family.ranking_advice}", "quantity")
        inferences = infer_groups(family, request.prior, request.groups, control)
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
        sizes = {name: component_count(each.posterior) for name, each in inferences.items()}
        _limit_work(request, sizes, family.comparison_cost, signed=bool(marginals[name].support[0] < 0))
        check_thresholds(marginals[name], request.thresholds)
        check_differences(marginals[name], request.difference_thresholds, "difference_thresholds")
        highest = request.best == "highest"
        chances, losses = (dict(zip(marginals, each, strict=True)) for each in rank(list(marginals.values()), highest))
        return cls(quantity, inferences, marginals, highest, chances, losses)


def infer_groups(
    family: Family, shared: Prior | None, groups: Mapping[str, Group], control: str | None, *, improper: bool = False
) -> dict[str, Inference]:
    """In order of name."""
    if control is not None and control not in groups:
        raise Refusal(f"must be one of the groups: {', '.join(groups)}", "control")
    inferences = {}
    for name, group in sorted(groups.items()):
        if (prior := group.prior or shared) is None:
            raise Refusal(f"is required, unless every group has its own, and {name} has none", "prior")
        prior_path = ("groups", name, "prior") if group.prior else ("prior",)
        try:
            inferences[name] = infer(family, prior, group.data, prior_path, ("groups", name, "data"), improper=improper)
        except Refusal as refusal:
            raise (
                refusal if refusal.path[0] == "groups" else Refusal(f"{refusal.detail} (for {name})", *refusal.path)
            ) from None
    return inferences


def _limit_work(request: CompareRequest, sizes: dict[str, int], cost: int, *, signed: bool) -> None:
    total, most = sum(sizes.values()), limits.COMPARED_COMPONENTS // cost
    require(total <= most, f"hold over {most:,} mixture components in all, where a plain belief is one", "groups")
    if request.control is not None:
        points = 20 + len(request.difference_thresholds or ()) + len(request.ratio_thresholds or ())
        if signed:  # its ratio needs the tails at every node
            points += 30 + len(request.ratio_thresholds or ())
        work = (total + (len(sizes) - 2) * sizes[request.control]) * points * cost
        advice = "use fewer groups, mixture components, or difference and ratio thresholds"
        require(work <= limits.CONTRAST_WORK, f"are too much work against a control: {advice}", "groups")
