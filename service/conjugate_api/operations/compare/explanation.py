"""A comparison in words."""

from collections.abc import Mapping

from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.common.wording import chance, percent, rounded
from conjugate_api.operations.compare.answer import Gap, GroupAnswer
from conjugate_api.operations.compare.request import CompareRequest

SURE = 0.95  # the usual bar for calling a test


def explain(
    request: CompareRequest,
    subject: str,
    groups: Mapping[str, GroupAnswer],
    rival: str,
    lead: Gap,
    warnings: list[ModelWarning],
) -> str:
    """`lead` is the leader's difference from its `rival`."""
    leader = ranked(groups)[0]
    first, sure = groups[leader], chance(groups[leader]["probability_best"])
    verdict = "leads" if first["probability_best"] >= SURE else "leads, but not surely"
    sentences = [
        f"{leader} {verdict}: the chance that its {subject} is the {request.best} is {sure}.",
        f"Its {subject} minus that of {rival} is {_estimate(lead)}.",
    ]
    if ratio := first.get("versus_control", {}).get("ratio"):
        sentences.append(f"That is a change of {_estimate(ratio, 1, 100, '%')} against the control.")
    if first["expected_loss"] < float("inf"):
        sentences.append(f"Choosing {leader} now has an expected loss of {rounded(first['expected_loss'])}.")
    codes = dict.fromkeys(
        each["code"] for some in (warnings, *(g["warnings"] for g in groups.values())) for each in some
    )
    if codes:
        sentences.append(f"Read the warnings before you act on this: {', '.join(codes)}.")
    return " ".join(sentences)


def ranked(groups: Mapping[str, GroupAnswer]) -> list[str]:
    """The likeliest to be best comes first. Names settle a tie, so that the order of groups does not matter."""
    return sorted(groups, key=lambda name: (-groups[name]["probability_best"], groups[name]["expected_loss"], name))


def _estimate(gap: Gap, origin: float = 0, factor: float = 1, unit: str = "") -> str:
    interval = gap["interval"]
    median, lower, upper = ((each - origin) * factor for each in (gap["median"], interval["lower"], interval["upper"]))
    middle, low, high = (rounded(each, upper - lower) + unit for each in (median, lower, upper))
    return f"about {middle} ({percent(interval['level'])} interval {low} to {high})"
