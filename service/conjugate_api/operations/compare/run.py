"""The groups' ranking, and each one's difference and ratio against a control."""

from collections.abc import Mapping

from conjugate_api.analysis.contrasts import Contrast, Difference, Ratio
from conjugate_api.analysis.signed_ratio import SignedRatio
from conjugate_api.distributions.base import Continuous
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import ZERO
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.common.diagnostics import diagnose, prior_warnings
from conjugate_api.operations.common.summary import Questions, exceedance, summarise_posterior
from conjugate_api.operations.compare.alternatives import alternative_comparisons, log_bayes_factor
from conjugate_api.operations.compare.answer import AlternativeRanking, CompareAnswer, Gap, GroupAnswer, VersusControl
from conjugate_api.operations.compare.explanation import explain
from conjugate_api.operations.compare.posteriors import Comparison
from conjugate_api.operations.compare.request import CompareRequest
from conjugate_api.operations.compare.warnings import comparison_warnings

SURELY_POSITIVE = 0.999  # a control that may well be 0 or less gives a ratio no meaning


def compare(family: Family, request: CompareRequest) -> CompareAnswer:
    comparison = Comparison.of(family, request)
    own_warnings = {name: diagnose(each, comparison.quantity) for name, each in comparison.inferences.items()}
    answer: CompareAnswer = {
        "warnings": comparison_warnings(comparison, request.split, own_warnings),
        "groups": _describe_groups(comparison, request, own_warnings),
        "family": family.name,
        "quantity": comparison.quantity,
    }
    if alternatives := alternative_comparisons(comparison, request):
        answer["sensitivity"] = {
            name: _describe_alternative(other, comparison, request) for name, other in alternatives.items()
        }
    if not request.include:
        return answer
    leader, rival = comparison.leader_and_rival(request.control)
    lead = describe_gap(Difference(comparison.marginals[leader], comparison.marginals[rival]), request.level, [])
    return {"explanation": explain(request, comparison, answer, lead), **answer}


def _describe_groups(
    comparison: Comparison, request: CompareRequest, warnings: Mapping[str, list[ModelWarning]]
) -> dict[str, GroupAnswer]:
    asked = Questions(request.level, request.thresholds)
    groups: dict[str, GroupAnswer] = {}
    for name in request.groups:
        inference = comparison.inferences[name]
        groups[name] = {
            "posterior": summarise_posterior(inference, comparison.quantity, asked),
            "influence": inference.influence(comparison.quantity),
            "warnings": warnings[name],
            "probability_best": comparison.chances[name],
            "expected_loss": comparison.losses[name],
        }
        if request.control not in (None, name):
            groups[name]["versus_control"] = _versus(
                comparison.marginals[name], comparison.marginals[str(request.control)], request
            )
    return groups


def _describe_alternative(other: Comparison, main: Comparison, request: CompareRequest) -> AlternativeRanking:
    warnings = {name: prior_warnings(each) for name, each in other.inferences.items()}
    return {"groups": _describe_groups(other, request, warnings), "log_bayes_factor": log_bayes_factor(other, main)}


def _versus(group: Continuous, control: Continuous, request: CompareRequest) -> VersusControl:
    difference = Difference(group, control)
    answer: VersusControl = {
        "probability_better": float(difference.tails(ZERO)[request.best == "highest"]),
        "difference": describe_gap(difference, request.level, request.difference_thresholds or []),
    }
    if group.support[0] >= 0:
        answer["ratio"] = describe_gap(Ratio(group, control), request.level, request.ratio_thresholds or [])
    elif control.tails(ZERO)[1] > SURELY_POSITIVE:
        answer["ratio"] = describe_gap(SignedRatio(group, control), request.level, request.ratio_thresholds or [])
    else:
        unclear = f"need a control that is above 0 with probability over {SURELY_POSITIVE}: use difference_thresholds"
        require(not request.ratio_thresholds, unclear, "ratio_thresholds")
    return answer


def describe_gap(contrast: Contrast, level: float, thresholds: list[float]) -> Gap:
    tail = (1 - level) / 2
    lower, median, upper = map(float, contrast.quantiles([(tail, 1 - tail), (0.5, 0.5), (1 - tail, tail)]))
    return {
        "mean": float(contrast.mean),
        "median": median,
        "interval": {"level": level, "lower": lower, "upper": upper},
        "exceedance": exceedance(thresholds, [contrast.tails(threshold) for threshold in thresholds]),
    }
