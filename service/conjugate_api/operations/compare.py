"""`compare`: independent groups side by side."""

from typing import Annotated, Any, Generic, NotRequired, TypeVar

from typing_extensions import TypedDict

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.contrasts import Difference, Ratio
from conjugate_api.errors import require
from conjugate_api.families.base import Examples, Family
from conjugate_api.numerics.elementwise import ZERO, Real
from conjugate_api.operations.answers import Caution, Exceedance, Influence, Interval, Number, Summary, about
from conjugate_api.operations.comparison import CompareRequest, Comparison, compare_request
from conjugate_api.operations.diagnostics import diagnose
from conjugate_api.operations.operation import Operation, answer_type
from conjugate_api.operations.summary import Questions, exceedance, summarise_posterior

P = TypeVar("P")


class Gap(TypedDict):
    mean: Annotated[Number, about("Null if it diverges.")]
    median: Annotated[Number, about("The posterior median.")]
    interval: Annotated[Interval, about("The equal-tailed credible interval.")]
    exceedance: Annotated[list[Exceedance], about("One for each threshold, in the order asked.")]


class VersusControl(TypedDict):
    probability_better: Annotated[
        float, about("The probability that this group beats the control, in the direction of `best`.")
    ]
    difference: Annotated[Gap, about("Group minus control, in the quantity's unit.")]
    ratio: NotRequired[Annotated[Gap, about("Group over control, for a positive quantity.")]]


class GroupAnswer(TypedDict, Generic[P]):
    posterior: Annotated[Summary[P], about("As in `update`.")]
    influence: Annotated[Influence, about("As in `update`.")]
    warnings: Annotated[list[Caution], about("As in `update`.")]
    probability_best: Annotated[float, about("The probability that this group is the best.")]
    expected_loss: Annotated[
        Number, about("The expected shortfall from the best group, in the quantity's unit. Null if it diverges.")
    ]
    versus_control: NotRequired[Annotated[VersusControl, about("With a `control`, for every other group.")]]


class CompareAnswer(TypedDict, Generic[P]):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What was compared.")]
    groups: Annotated[dict[str, GroupAnswer[P]], about("By name.")]


def compare(family: Family, request: CompareRequest) -> dict[str, Any]:
    comparison = Comparison.of(family, request)
    ranking, asked = comparison.ranking(request.best), Questions(request.level, request.thresholds)
    groups = {}
    for name in request.groups:
        inference = comparison.inferences[name]
        groups[name] = {
            "posterior": summarise_posterior(inference, comparison.quantity, asked),
            "influence": inference.influence(),
            "warnings": diagnose(inference),
            "probability_best": ranking[name][0],
            "expected_loss": ranking[name][1],
        }
        if request.control not in (None, name):
            groups[name]["versus_control"] = _versus(
                comparison.marginals[name], comparison.marginals[str(request.control)], request
            )
    return {"family": family.name, "quantity": comparison.quantity, "groups": groups}


def _versus(group: Distribution, control: Distribution, request: CompareRequest) -> VersusControl:
    difference = Difference(group, control)
    answer: VersusControl = {
        "probability_better": difference.tails(ZERO)[request.best == "highest"],
        "difference": describe_gap(difference, request.level, request.difference_thresholds or []),
    }
    if group.support[0] >= 0:
        answer["ratio"] = describe_gap(Ratio(group, control), request.level, request.ratio_thresholds or [])
    else:
        require(not request.ratio_thresholds, "need a positive quantity: use difference_thresholds", "ratio_thresholds")
    return answer


def describe_gap(contrast: Difference | Ratio, level: float, thresholds: list[Real]) -> Gap:
    tail = (1 - level) / 2
    lower, median, upper = contrast.quantiles([(tail, 1 - tail), (0.5, 0.5), (1 - tail, tail)])
    return {
        "mean": contrast.mean,
        "median": median,
        "interval": {"level": level, "lower": lower, "upper": upper},
        "exceedance": exceedance(thresholds, [contrast.tails(threshold) for threshold in thresholds]),
    }


def compare_examples(family: Family) -> Examples:
    first = next(iter(family.examples.values()))
    request: dict[str, Any] = {key: first[key] for key in ("prior", "quantity") if key in first}
    request["groups"] = {name: {"data": data} for name, data in family.example_groups.items()}
    control = next(iter(family.example_groups))
    return {
        f"Against {control}, as the control": request | {"control": control},
        "Which is lowest?": request | {"best": "lowest"},
    }


COMPARE = Operation(
    path="compare",
    summary="Compare groups",
    description=(
        "Each group's probability of being best and expected loss, and its difference and ratio against a "
        "control. There is no sampling."
    ),
    request=compare_request,
    runs={"json": compare},
    answer=lambda family: answer_type(CompareAnswer, family.prior_form),
    examples=compare_examples,
)
