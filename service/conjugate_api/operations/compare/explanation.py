"""A comparison in words."""

import math
from collections.abc import Iterator, Mapping

from conjugate_api.errors import listed
from conjugate_api.operations.common.diagnostics import PRIOR_DECIDES
from conjugate_api.operations.common.wording import chance, estimate, quantity_in_words, rounded
from conjugate_api.operations.compare.answer import AlternativeRanking, CompareAnswer, Gap
from conjugate_api.operations.compare.posteriors import Comparison
from conjugate_api.operations.compare.prior_decides import SURE
from conjugate_api.operations.compare.request import CompareRequest

LIKELY = 0.8  # of two equal groups, one gets a higher chance than this in 2 tests out of 5


def explain(request: CompareRequest, comparison: Comparison, answer: CompareAnswer, lead: Gap) -> str:
    """`lead` is the leader's difference from its rival."""
    leader = comparison.ranked[0]
    subject = quantity_in_words(comparison.inferences[leader].family, comparison.quantity)
    messages = {warning["code"]: warning["message"] for warning in answer["warnings"]}
    if reason := messages.pop(PRIOR_DECIDES.code, None):
        sentences = [f"These data do not say which group's {subject} is the {request.best}.", reason]
    else:
        sentences = list(_the_lead(request, comparison, answer, lead, subject))
    if alternatives := answer.get("sensitivity"):
        sentences += _under_alternatives(alternatives, leader, comparison.chances[leader])
    if messages:
        sentences.append(f"Read the warnings before you act on this: {', '.join(messages)}.")
    return " ".join(sentences)


def _the_lead(
    request: CompareRequest, comparison: Comparison, answer: CompareAnswer, lead: Gap, subject: str
) -> Iterator[str]:
    leader, rival = comparison.leader_and_rival(request.control)
    group, sure = answer["groups"][leader], comparison.chances[leader]
    if sure >= LIKELY:
        verdict = "leads" if sure >= SURE else "leads, but not surely"
        yield f"{leader} {verdict}: the chance that its {subject} is the {request.best} is {chance(sure)}."
    else:
        yield f"No group is clearly ahead. The chance that {leader} has the {request.best} {subject} is {chance(sure)}."
    if difference := estimate(lead["median"], lead["interval"]):
        yield f"Its {subject} minus that of {rival} is {difference}."
    if ratio := group.get("versus_control", {}).get("ratio"):
        yield from _the_change(comparison, (leader, rival), ratio)
    if math.isfinite(group["expected_loss"]):
        yield f"Choosing {leader} now has an expected loss of {rounded(group['expected_loss'])}."
    else:
        yield f"The expected loss is null, because some group's {subject} has too long a tail to have a mean."


def _the_change(comparison: Comparison, pair: tuple[str, str], ratio: Gap) -> Iterator[str]:
    """Where a group has no events, only the prior keeps a ratio from being 0 or infinite."""
    if empty := [name for name in pair if (seen := comparison.events(name)) and seen.events == 0]:
        yield f"There were no events in {listed(empty)}, so the data give no percentage change."
    elif change := estimate(ratio["median"], ratio["interval"], as_change=True):
        yield f"That is a change of {change} against the control."


def _under_alternatives(alternatives: Mapping[str, AlternativeRanking], leader: str, main: float) -> Iterator[str]:
    chances = {name: other["groups"][leader]["probability_best"] for name, other in alternatives.items()}
    each = listed([f"{chance(probability)} under '{name}'" for name, probability in chances.items()])
    yield f"With the alternative priors, the chance that {leader} is best is {each}."
    if main >= SURE and (tipped := [f"'{name}'" for name, probability in chances.items() if probability < SURE]):
        yield f"It falls below {SURE:.0%} under {listed(tipped)}."
