"""The same comparison under other priors, as a tipping-point analysis needs."""

from conjugate_api.errors import listed, require, within
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.compare.posteriors import Comparison
from conjugate_api.operations.compare.request import Alternative, CompareRequest


def alternative_comparisons(main: Comparison, request: CompareRequest) -> dict[str, Comparison]:
    comparisons = {}
    for name, alternative in (request.alternative_priors or {}).items():
        with within("alternative_priors", name):
            inferences = main.inferences | _replaced(main, request, alternative)
            comparisons[name] = Comparison.from_inferences(inferences, main.quantity, request)
    return comparisons


def _replaced(main: Comparison, request: CompareRequest, alternative: Alternative) -> dict[str, Inference]:
    """The groups that the alternative gives another prior."""
    named, replaced = alternative.groups or {}, {}
    require(bool(alternative.prior or named), "must hold a `prior`, or `groups` with a prior for some of them")
    for name, group in named.items():
        require(name in request.groups, f"is not one of the groups: {listed(list(request.groups))}", "groups", name)
        replaced[name] = main.inferences[name].under(group.prior, ("groups", name, "prior"))
    if alternative.prior:
        # With no shared prior to replace, as in a table, it can only be meant for every group.
        sharing = [name for name, group in request.groups.items() if not (request.prior and group.prior)]
        replaced |= {
            name: main.inferences[name].under(alternative.prior, ("prior",)) for name in sharing if name not in named
        }
    return replaced


def log_bayes_factor(other: Comparison, main: Comparison) -> float:
    """The groups are independent, so those whose prior is the same cancel, even if it is improper."""
    pairs = ((other.inferences[name], own) for name, own in main.inferences.items())
    return sum(theirs.log_evidence() - own.log_evidence() for theirs, own in pairs if theirs is not own)
