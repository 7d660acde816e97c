"""Reasons to doubt an answer: a prior at odds with the data, or data at odds with the model."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from scipy import special

from conjugate_api.likelihoods.base import Caution
from conjugate_api.likelihoods.checks import Check
from conjugate_api.likelihoods.conflict import PriorCheck, joint_surprise
from conjugate_api.numerics.elementwise import ONE, ZERO, Array, Mask, Real, clip, where
from conjugate_api.operations.common.answers import CheckResult, ModelWarning
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import p_value

ALARM = 0.01  # so that sound data raise a false warning once in 100
CONFLICT = "prior-data-conflict"
CONFLICT_SURPRISE = 2 * ALARM  # that rate in each tail
# In posterior sds. A vague prior can be surprised, and still leave the estimate where the data put it.
CONFLICT_SHIFT = 0.1
CONFLICT_ADVICE = (
    "The posterior is a compromise that neither supports, and its interval may miss the truth. "
    "Check the prior's units and source. If it is in doubt, send a vaguer one or, in a family with one parameter, "
    "a `mixture` of it and a vague one."
)
PRIOR_DECIDES = Caution(
    "prior-decides",
    "the prior is nearly improper, and the data have not made up for it",
    "The estimate and the interval come from the prior's tiny shape, not from the data. "
    "Send a prior that you believe, or for counts with no events the prior named `uniform`.",
)
FAR_BEYOND = 3  # times the longest time seen
EXTRAPOLATED = Caution(
    "extrapolated",
    f"the life that is asked about is over {FAR_BEYOND} times the longest time seen",
    "It rests on the model's tail, which no data have tested: a new way of failing could cut it short, and the "
    "interval does not allow for that. Ask for the `quantity` share_above, with `at` no later than the longest time "
    "seen, or test for longer.",
)


def _prior_checks(inference: Inference) -> list[PriorCheck]:
    return list(inference.likelihood.prior_checks(inference.prior, inference.posterior)) if inference.observed else []


def conflict(inference: Inference) -> tuple[Real, Mask]:
    """The surprise where the prior and the data conflict, and whether they do."""
    least: Real = ONE
    checks = _prior_checks(inference)
    for shift, surprise in checks:
        if type(moved := shift > CONFLICT_SHIFT) is np.ndarray or moved:
            found = surprise(where(moved, CONFLICT_SURPRISE / len(checks), ZERO)) * len(checks)
            least = where(moved & (found < least), found, least)
    return least, least < CONFLICT_SURPRISE


def cautions(inference: Inference, quantity: str | None = None) -> Iterator[tuple[Caution, Mask]]:
    """The doubts that need no test, each with where it applies."""
    likelihood, posterior = inference.likelihood, inference.posterior
    yield PRIOR_DECIDES, likelihood.prior_decides(inference.prior, posterior)
    yield from likelihood.cautions(posterior)
    if quantity and inference.family.lives:
        yield EXTRAPOLATED, _extrapolated(inference, quantity)


def _extrapolated(inference: Inference, quantity: str) -> bool:
    family = inference.family
    longest = family.longest_time(inference.posterior, inference.data)
    if not (longest > 0 and inference.posterior.proper):
        return False
    if quantity in family.lives:
        # A few failures can put the median far out by chance, so the life must also surely pass the longest time.
        life = inference.marginal(quantity)
        return bool(life.tails(FAR_BEYOND * longest)[1] > 0.5 and life.tails(longest)[1] > 0.95)
    return bool(family.at > FAR_BEYOND * longest)  # `at` is NaN unless the quantity is survival to that time


def prior_warnings(inference: Inference, quantity: str | None = None) -> list[ModelWarning]:
    """The warnings that depend on the prior, with those about the quantity if one is given."""
    warnings: list[ModelWarning] = []
    surprise, found = conflict(inference)
    if found:
        message = f"The prior makes data this extreme very unlikely ({p_value(surprise)}). {CONFLICT_ADVICE}"
        warnings.append({"code": CONFLICT, "message": message})
    for caution, applies in cautions(inference, quantity):
        if applies and inference.posterior.proper:
            warnings.append({"code": caution.code, "message": f"{caution.finding.capitalize()}. {caution.advice}"})
    return warnings


def diagnose(
    inference: Inference, quantity: str | None = None, report: list[CheckResult] | None = None
) -> list[ModelWarning]:
    """All the warnings: those about the prior, and the fit checks. Each check's figures are added to `report`."""
    warnings = prior_warnings(inference, quantity)
    if report is not None and inference.informative and (checks := _prior_checks(inference)):
        name = "posterior sds by which the prior moves the estimate; the p-value is the surprise"
        shift = reduce(np.fmax, (clip(check.shift, 0, np.inf) for check in checks))
        report.append(
            {"code": CONFLICT, "name": name, "statistic": float(shift), "p_value": float(joint_surprise(checks))}
        )
    if inference.data.sample_size and (sample := inference.data.whole_sample).counts[0] > 1:
        for check in inference.data.fit_checks(sample):
            statistic, p = check.statistic[0], check.p_value[0]
            if p < ALARM:
                warnings.append({"code": check.code, "message": f"{check.message} ({figures(check, 0)}.)"})
            if report is not None:
                report.append({"code": check.code, "name": check.name, "statistic": statistic, "p_value": p})
    return warnings


def beyond_chance(p_values: Array, level: float, alarm: float = ALARM) -> bool:
    """Whether more of many tests fail at this level than chance explains, or the worst is below `alarm` / tests."""
    tested, failed = np.isfinite(p_values).sum(), (p_values < level).sum()
    # The margin of a half allows for tests that are only approximate.
    return bool(
        failed and (np.nanmin(p_values) * tested < alarm or special.bdtrc(failed - 1, tested, 1.5 * level) < ALARM / 2)
    )


def figures(check: Check, group: int) -> str:
    return f"Statistic: {check.name} = {check.statistic[group]:.3g}; {p_value(check.p_value[group])}"
