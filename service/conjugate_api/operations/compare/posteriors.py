"""Each group's posterior, and their ranking."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from conjugate_api import limits
from conjugate_api.analysis.close_ranking import rank
from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.operations.common.thresholds import check_differences, check_thresholds
from conjugate_api.operations.compare.request import CompareRequest, Group
from conjugate_api.schemas.prior import Prior


@dataclass
class Comparison:
    """Groups are held in order of name, so that the order in which they were sent cannot move a digit."""

    quantity: str
    inferences: dict[str, Inference]
    marginals: dict[str, Continuous]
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
        return cls.from_inferences(inferences, next(iter(inferences.values())).choose(request.quantity), request)

    @classmethod
    def from_inferences(cls, inferences: dict[str, Inference], quantity: str, request: CompareRequest) -> "Comparison":
        marginals = {}
        for name, inference in inferences.items():
            family = inference.family
            with within("groups", name):
                require(quantity in family.quantities_of(inference.posterior), f"has no {quantity} to compare")
                marginal = marginals[name] = inference.continuous(quantity)
                require(marginal.proper, f"needs the family's known constant, to define {quantity}", "data")
        sizes = {name: component_count(each.posterior) for name, each in inferences.items()}
        _limit_work(request, sizes, family.comparison_cost, signed=bool(marginal.support[0] < 0))
        check_thresholds(marginal, request.thresholds)
        check_differences(marginal, request.difference_thresholds, "difference_thresholds")
        highest = request.best == "highest"
        chances, losses = (dict(zip(marginals, each, strict=True)) for each in rank(list(marginals.values()), highest))
        return cls(quantity, inferences, marginals, highest, chances, losses)

    @cached_property
    def ranked(self) -> list[str]:
        """The likeliest to be best comes first. Names settle a tie."""
        return sorted(self.chances, key=lambda name: (-self.chances[name], self.losses[name], name))

    def leader_and_rival(self, control: str | None) -> tuple[str, str]:
        """The rival is the control, or the runner-up if there is no control or it leads."""
        leader, runner_up, *_ = self.ranked
        return leader, runner_up if control is None or control == leader else control

    def events(self, name: str) -> Events | None:
        """The count that a group's quantity rests on, if it rests on one."""
        inference = self.inferences[name]
        events, weight = inference.data.events_behind(self.quantity), inference.data.weight
        return events if events is None or weight is None else events.scaled(weight)

    def share_a_prior(self, first: str, second: str) -> bool:
        # Parameters may hold arrays, which `==` does not reduce to one answer.
        return repr(self.inferences[first].prior.params) == repr(self.inferences[second].prior.params)


def infer_groups(
    family: Family, shared: Prior | None, groups: Mapping[str, Group], control: str | None, *, improper: bool = False
) -> dict[str, Inference]:
    """In order of name."""
    if control is not None and control not in groups:
        raise Refusal(f"must be one of the groups: {', '.join(groups)}", "control")
    inferences = {}
    for name, group in sorted(groups.items()):
        if (prior := group.prior or shared) is None:
            advice = family.prior_form.if_missing()
            raise Refusal(f"is required, unless every group has its own, and {name} has none{advice}", "prior")
        prior_path = ("groups", name, "prior") if group.prior else ("prior",)
        try:
            inferences[name] = infer(family, prior, group.data, prior_path, ("groups", name, "data"), improper=improper)
        except Refusal as refusal:
            raise (
                refusal if refusal.path[0] == "groups" else Refusal(f"{refusal.detail} (for {name})", *refusal.path)
            ) from None
    return inferences


def _limit_work(request: CompareRequest, sizes: dict[str, int], cost: int, *, signed: bool) -> None:
    cost *= 1 + len(request.alternative_priors or ())  # each is a comparison of its own
    total, most = sum(sizes.values()), limits.COMPARED_COMPONENTS // cost
    limit = f"hold over {most:,} mixture components in all, where a plain belief is one"
    require(total <= most, limit + ". Send fewer `alternative_priors`" * bool(request.alternative_priors), "groups")
    if request.control is not None:
        points = 20 + len(request.difference_thresholds or ()) + len(request.ratio_thresholds or ())
        if signed:  # its ratio needs the tails at every node
            points += 30 + len(request.ratio_thresholds or ())
        work = (total + (len(sizes) - 2) * sizes[request.control]) * points * cost
        advice = "use fewer groups, mixture components, alternative priors, or difference and ratio thresholds"
        require(work <= limits.CONTRAST_WORK, f"are too much work against a control: {advice}", "groups")
