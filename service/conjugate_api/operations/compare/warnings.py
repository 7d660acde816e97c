"""Reasons to doubt a comparison as a whole."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy import special

from conjugate_api.analysis.close_ranking import rank
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.errors import NumericalError, listed, require
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import chance, p_value
from conjugate_api.operations.compare.posteriors import Comparison
from conjugate_api.schemas.default_prior import default_prior

DECISIVE = 0.1  # a move in `probability_best` that could change a decision
MISMATCH = 0.001  # the usual bar, since a split is checked at every look
WAIT = "Gather more data before you choose, unless the prior is one that you would act on by itself."


def comparison_warnings(comparison: Comparison, split: Mapping[str, float] | None) -> list[ModelWarning]:
    found = {
        "sample-ratio-mismatch": split and _mismatch(comparison, split),
        "prior-decides": _prior_decides(comparison),
    }
    return [{"code": code, "message": message} for code, message in found.items() if message]


def group_warnings(inferences: Mapping[str, Inference], quantity: str | None = None) -> list[ModelWarning]:
    """Each group's own, as one list."""
    return [
        {"code": warning["code"], "message": f"{name}: {warning['message']}"}
        for name, inference in inferences.items()
        for warning in diagnose(inference, quantity)
    ]


def _prior_decides(comparison: Comparison) -> str | None:
    inferences, quantity = comparison.inferences, comparison.quantity
    if empty := [name for name, inference in inferences.items() if not inference.informative]:
        return f"There are no data for {listed(empty)}, so the ranking rests on a prior. {WAIT}"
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


def _under_default_priors(comparison: Comparison) -> Iterator[tuple[str, Distribution]]:
    """Leaves out any group whose posterior would be improper."""
    for name, inference in comparison.inferences.items():
        is_default = getattr(inference.prior_form, "name", None) in ("jeffreys", "reference")
        if not is_default and (other := inference.under_default_prior()):
            yield name, other.marginal(comparison.quantity)
        elif is_default or not default_prior(inference.prior_form):
            yield name, comparison.marginals[name]


def _rough_move(comparison: Comparison, others: Mapping[str, Distribution]) -> float:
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
            if low > -np.inf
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


def _mismatch(comparison: Comparison, split: Mapping[str, float]) -> str | None:
    """Pearson's test, or the exact binomial tails where some group expects too few units for that."""
    names = list(comparison.inferences)
    require(split.keys() == set(names), f"must give a share for each of the groups: {listed(names)}", "split")
    units = np.array([each.data.unit_count if each.observed else 0 for each in comparison.inferences.values()], float)
    require(
        not np.isnan(units).any(),
        "cannot be checked, as these data do not say how many units each group has: send raw values, or leave it out",
        "split",
    )
    shares = np.array([split[name] for name in names]) / max(split.values())
    shares, total = shares / shares.sum(), units.sum()
    expected = shares * total
    if expected.min() >= 100:
        p = special.chdtrc(len(names) - 1, ((units - expected) ** 2 / expected).sum())
    else:
        at_least, at_most = (
            special.betainc(units, total - units + 1, shares),
            special.betaincc(units + 1, total - units, shares),
        )
        p = np.fmin(at_least, at_most).min() * (2 if len(names) == 2 else 2 * len(names))
    if not p < MISMATCH:
        return None
    worst = int((abs(units - expected) / np.sqrt(expected)).argmax())
    return (
        f"{names[worst]} has {units[worst] / total:.2%} of the units, where {shares[worst]:.2%} was planned "
        f"({p_value(p)}). Units were lost or misassigned, so the groups may differ "
        "for that reason alone. Find the fault before you trust this comparison."
    )
