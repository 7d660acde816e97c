"""The groups' ranking, and each one's difference and ratio against a control."""

from conjugate_api.analysis.contrasts import Contrast, Difference, Ratio
from conjugate_api.analysis.signed_ratio import SignedRatio
from conjugate_api.distributions.base import Distribution
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import ZERO
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.common.summary import Questions, exceedance, summarise_posterior
from conjugate_api.operations.compare.answer import CompareAnswer, Gap, GroupAnswer, VersusControl
from conjugate_api.operations.compare.explanation import explain, ranked
from conjugate_api.operations.compare.posteriors import Comparison
from conjugate_api.operations.compare.request import CompareRequest
from conjugate_api.operations.compare.warnings import comparison_warnings

SURELY_POSITIVE = 0.999  # a control that may well be 0 or less gives a ratio no meaning


def compare(family: Family, request: CompareRequest) -> CompareAnswer:
    comparison = Comparison.of(family, request)
    asked = Questions(request.level, request.thresholds)
    groups: dict[str, GroupAnswer] = {}
    for name in request.groups:
        inference = comparison.inferences[name]
        groups[name] = {
            "posterior": summarise_posterior(inference, comparison.quantity, asked),
            "influence": inference.influence(comparison.quantity),
            "warnings": diagnose(inference, comparison.quantity),
            "probability_best": comparison.chances[name],
            "expected_loss": comparison.losses[name],
        }
        if request.control not in (None, name):
            groups[name]["versus_control"] = _versus(
                comparison.marginals[name], comparison.marginals[str(request.control)], request
            )
    warnings = comparison_warnings(comparison, request.split)
    answer: CompareAnswer = {
        "warnings": warnings,
        "groups": groups,
        "family": family.name,
        "quantity": comparison.quantity,
    }
    if not request.include:
        return answer
    leader, runner_up, *_ = ranked(groups)
    rival = runner_up if request.control in (None, leader) else str(request.control)
    lead = describe_gap(Difference(comparison.marginals[leader], comparison.marginals[rival]), request.level, [])
    return {
        "explanation": explain(request, family.in_words(comparison.quantity), groups, rival, lead, warnings),
        **answer,
    }


def _versus(group: Distribution, control: Distribution, request: CompareRequest) -> VersusControl:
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
