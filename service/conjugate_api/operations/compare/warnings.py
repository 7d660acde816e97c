"""Reasons to doubt a comparison as a whole."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy import special

from conjugate_api.errors import listed, require
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.common.diagnostics import PRIOR_DECIDES, diagnose
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import p_value
from conjugate_api.operations.compare.posteriors import Comparison
from conjugate_api.operations.compare.prior_decides import prior_decides

MISMATCH = 0.001  # the usual bar, since a split is checked at every look


def comparison_warnings(
    comparison: Comparison, split: Mapping[str, float] | None, by_group: Mapping[str, list[ModelWarning]]
) -> list[ModelWarning]:
    """One for each code: those about the ranking, and then the groups' own."""
    found = {
        "sample-ratio-mismatch": split and _mismatch(comparison, split),
        PRIOR_DECIDES.code: prior_decides(comparison),
    }
    own: list[ModelWarning] = [{"code": code, "message": message} for code, message in found.items() if message]
    return own + [warning for warning in _summed_up(by_group) if not found.get(warning["code"])]


def group_warnings(inferences: Mapping[str, Inference]) -> list[ModelWarning]:
    """The groups' own, with one for each code."""
    return _summed_up({name: diagnose(inference) for name, inference in inferences.items()})


def _summed_up(by_group: Mapping[str, list[ModelWarning]]) -> list[ModelWarning]:
    """Each code gets the first group's message, and the names of the others."""
    by_code: dict[str, dict[str, str]] = defaultdict(dict)
    for name, warnings in by_group.items():
        for warning in warnings:
            by_code[warning["code"]].setdefault(name, warning["message"])
    summed: list[ModelWarning] = []
    for code, messages in by_code.items():
        first, *others = messages
        also = f" The same warning holds for {listed(others)}." if others else ""
        summed.append({"code": code, "message": f"{first}: {messages[first]}{also}"})
    return summed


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
