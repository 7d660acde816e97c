"""Whether a ranking comes from the priors, and not from the data."""

import math
from collections.abc import Iterator, Mapping

from conjugate_api.analysis.close_ranking import rank
from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.errors import NumericalError, listed
from conjugate_api.likelihoods.exact_test import Events, support_for_higher
from conjugate_api.operations.common.wording import chance
from conjugate_api.operations.compare.posteriors import Comparison
from conjugate_api.schemas.default_prior import default_prior

DECISIVE = 0.1  # a move in `probability_best` that could change a decision
SURE = 0.95  # the usual bar for calling a test
UNEQUAL = 1.5  # a ratio of sizes. Below it, a flat prior cannot move a chance by `DECISIVE`
MANY_EVENTS = 100  # beside so many, a prior that is worth an event or so decides nothing
WAIT = "Gather more data before you choose, unless the prior is one that you would act on by itself."


def prior_decides(comparison: Comparison) -> str | None:
    """The warning's message, if it applies."""
    if empty := [name for name, inference in comparison.inferences.items() if not inference.informative]:
        return f"There are no data for {listed(empty)}, so the ranking rests on a prior. {WAIT}"
    return _lead_from_sizes(comparison) or _moved_by_default_prior(comparison)


def _lead_from_sizes(comparison: Comparison) -> str | None:
    """One prior pulls a small group further than a large one. With rare events, even the default prior does."""
    counts = {name: events for name in comparison.inferences if (events := comparison.events(name))}
    sizes = [float(events.size) for events in counts.values()]
    if not sizes or max(sizes) <= UNEQUAL * min(sizes):  # Most experiments split evenly, and end here.
        return None
    leader = comparison.ranked[0]
    if not (own := counts.get(leader)):
        return None
    claimed = comparison.chances[leader]
    for rival in comparison.ranked[1:]:
        other = counts.get(rival)
        if not (other and _rare_and_unequal(own, other) and comparison.share_a_prior(leader, rival)):
            continue
        support = support_for_higher(own, other) if comparison.highest else support_for_higher(other, own)
        falsely_sure = claimed >= SURE > support and 1 - support > 2 * (1 - claimed)
        if claimed - support > DECISIVE or falsely_sure:
            return (
                f"The chance that {leader} is best is {chance(claimed)}, but that comes from unequal sizes: one prior "
                f"pulls a small group further than a large one. By the exact test, which needs no prior, the support "
                f"for {leader} over {rival} is only {chance(support)}. "
                f"Gather more data for {leader if own.size < other.size else rival} before you choose."
            )
    return None


def _rare_and_unequal(first: Events, second: Events) -> bool:
    small, large = sorted([float(first.size), float(second.size)])
    if not 0 < UNEQUAL * small < large:
        return False
    events = first.events + second.events
    rarer = min(events, small + large - events) if first.in_trials else events
    return bool(rarer * small / (small + large) < MANY_EVENTS)


def _moved_by_default_prior(comparison: Comparison) -> str | None:
    inferences, quantity = comparison.inferences, comparison.quantity
    others = dict(_under_default_priors(comparison))
    if few := [name for name in inferences if name not in others]:
        return f"The data for {listed(few)} are too few to give a posterior without your prior. {WAIT}"
    if all(others[name] is marginal for name, marginal in comparison.marginals.items()):
        return None
    if _rough_move(comparison, others) < DECISIVE / 2:
        return None
    try:
        chances, _ = rank(list(others.values()), comparison.highest)
    except NumericalError:
        return f"The data are too few to rank the groups' {quantity} without your prior. {WAIT}"
    name, other = max(zip(others, chances, strict=True), key=lambda pair: abs(pair[1] - comparison.chances[pair[0]]))
    if abs(other - comparison.chances[name]) <= DECISIVE:
        return None
    return (
        f"The chance that {name} is best is {chance(comparison.chances[name])} with your prior, but {chance(other)} "
        f"with the family's default prior. {WAIT}"
    )


def _under_default_priors(comparison: Comparison) -> Iterator[tuple[str, Continuous]]:
    """Leaves out any group whose posterior would be improper."""
    for name, inference in comparison.inferences.items():
        is_default = getattr(inference.prior_form, "name", None) in ("jeffreys", "reference")
        if not is_default and (other := inference.under_default_prior()):
            yield name, other.continuous(comparison.quantity)
        elif is_default or not default_prior(inference.prior_form):
            yield name, comparison.marginals[name]


def _rough_move(comparison: Comparison, others: Mapping[str, Continuous]) -> float:
    """The most that any `probability_best` could move if the posteriors were normal. Infinite if they are far from it.

    It is their total variation distance, after any shift that they share, which moves no rank.
    """
    shifts, weights, widening = [], [], 0.0
    for name, own in comparison.marginals.items():
        other, (low, high) = others[name], own.support
        mean, sd, other_mean, other_sd = float(own.mean), float(own.sd), float(other.mean), float(other.sd)
        # Near an end of its range a posterior is skewed, and from few values a mean's has heavy tails.
        nearly_normal = (
            low + 3 * sd < other_mean < high - 3 * sd
            if low > -math.inf
            else comparison.inferences[name].likelihood.size >= 10
        )
        if not (
            nearly_normal
            and abs(other_mean - mean) < 2 * sd
            and 0 < other_sd / sd < math.inf
            and component_count(own) == 1
        ):
            return math.inf
        shifts.append((other_mean - mean) / sd)
        weights.append(1 / sd)
        widening += math.log(other_sd / sd) ** 2
    shared = sum(shift * weight for shift, weight in zip(shifts, weights, strict=True)) / math.hypot(*weights)
    return 0.4 * math.sqrt(max(math.hypot(*shifts) ** 2 - shared**2, 0) + 2 * widening)
