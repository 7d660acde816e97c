"""Reasons to doubt an answer: a prior at odds with the data, or data at odds with the model."""

import numpy as np
from scipy import special

from conjugate_api.likelihoods.checks import Check
from conjugate_api.numerics.elementwise import NAN, Mask, Real, absolute, every, where
from conjugate_api.operations.common.answers import CheckResult, ModelWarning
from conjugate_api.operations.common.inference import Inference

ALARM = 0.01  # so that sound data raise a false warning once in 100
CONFLICT = "prior-data-conflict"
CONFLICT_ADVICE = (
    "The posterior is a compromise that neither supports, and its interval may miss the truth. "
    "Check the units and the prior's source, or mix in a vague component."
)


def conflict(inference: Inference) -> tuple[Real, Mask]:
    """How many prior-predictive sds the data lie from the prior's expectation, and whether that is a conflict."""
    worst: Real = NAN
    found: Mask = np.False_
    if inference.observed and every(inference.prior.proper):
        for value, noise, prior, posterior in inference.likelihood.estimates(inference.prior, inference.posterior):
            z = (value - prior.mean) / (prior.variance + noise) ** 0.5
            worst = where(absolute(z) <= absolute(worst), worst, where(z == z, z, worst))
            if not every(abs(z) <= 3):
                # A vague prior can be surprised and still leave the estimate where the data put it.
                found = found | ((absolute(z) > 3) & (absolute(posterior.mean - value) > 0.1 * posterior.sd))
    return worst, found


def diagnose(inference: Inference, report: list[CheckResult] | None = None) -> list[ModelWarning]:
    """The warnings. Each check's figures are added to `report`."""
    warnings: list[ModelWarning] = []
    z, found = conflict(inference)
    if found:
        message = f"The data lie {abs(z):.3g} prior-predictive sds from what the prior expects. {CONFLICT_ADVICE}"
        warnings.append({"code": CONFLICT, "message": message})
    if report is not None and z == z:
        name = "prior-predictive sds from the prior's expectation; the p-value treats it as normal"
        report.append(
            {"code": CONFLICT, "name": name, "statistic": float(z), "p_value": float(2 * special.ndtr(-absolute(z)))}
        )
    if inference.data.sample_size and (sample := inference.data.whole_sample).counts[0] > 1:
        for check in inference.data.fit_checks(sample):
            statistic, p = check.statistic[0], check.p_value[0]
            if p < ALARM:
                warnings.append({"code": check.code, "message": f"{check.message} ({figures(check, 0)}.)"})
            if report is not None:
                report.append({"code": check.code, "name": check.name, "statistic": statistic, "p_value": p})
    return warnings


def figures(check: Check, group: int) -> str:
    p = check.p_value[group]
    return f"Statistic: {check.name} = {check.statistic[group]:.3g}; {f'p = {p:.2g}' if p > 1e-12 else 'p < 1e-12'}"
