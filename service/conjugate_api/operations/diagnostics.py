"""Reasons to doubt an answer: a prior at odds with the data, or data at odds with the model."""

from typing import Annotated

import numpy as np
from scipy import special
from typing_extensions import TypedDict

from conjugate_api.likelihoods.checks import Check
from conjugate_api.numerics.elementwise import Real, every, where
from conjugate_api.numerics.groups import Groups
from conjugate_api.operations.answers import Caution, Number, about
from conjugate_api.operations.inference import Inference

ALARM = 0.01
CONFLICT = "prior-data-conflict"
CONFLICT_ADVICE = (
    "The posterior is a compromise that neither supports, and its interval may miss the truth. "
    "Check the units and the prior's source, or mix in a vague component."
)


class CheckResult(TypedDict):
    code: Annotated[str, about("The warning that this check can raise.")]
    name: Annotated[str, about("What the statistic is.")]
    statistic: Annotated[Number, about("The test statistic, with no unit.")]
    p_value: Annotated[Number, about("Fit checks warn below 0.01. Null if there are too few values to test.")]


def conflict(inference: Inference) -> tuple[Real, Real]:
    """How many prior-predictive sds the data lie from the prior's expectation, and whether that is a conflict."""
    worst, found = np.float64(np.nan), np.False_
    if inference.observed and every(inference.prior.proper):
        for value, noise, prior, posterior in inference.likelihood.estimates(inference.prior, inference.posterior):
            z = (value - prior.mean) / (prior.variance + noise) ** 0.5
            worst = where(abs(z) <= abs(worst), worst, where(z == z, z, worst))
            if not every(abs(z) <= 3):
                # A vague prior can be surprised and still leave the estimate where the data put it.
                found = found | ((abs(z) > 3) & (abs(posterior.mean - value) > 0.1 * posterior.sd))
    return worst, found


def diagnose(inference: Inference, report: list[CheckResult] | None = None) -> list[Caution]:
    """The warnings. Each check's figures are added to `report`."""
    cautions: list[Caution] = []
    z, found = conflict(inference)
    if found:
        message = f"The data lie {abs(z):.3g} prior-predictive sds from what the prior expects. {CONFLICT_ADVICE}"
        cautions.append({"code": CONFLICT, "message": message})
    if report is not None and z == z:
        name = "prior-predictive sds from the prior's expectation; the p-value treats it as normal"
        report.append({"code": CONFLICT, "name": name, "statistic": z, "p_value": 2 * special.ndtr(-abs(z))})
    if (size := inference.data.sample_size) > 1:
        for check in inference.data.fit_checks(Groups([size])):
            statistic, p = check.statistic[0], check.p_value[0]
            if p < ALARM:
                cautions.append({"code": check.code, "message": f"{check.message} ({figures(check, 0)}.)"})
            if report is not None:
                report.append({"code": check.code, "name": check.name, "statistic": statistic, "p_value": p})
    return cautions


def figures(check: Check, group: int) -> str:
    p = check.p_value[group]
    return f"Statistic: {check.name} = {check.statistic[group]:.3g}; {f'p = {p:.2g}' if p > 1e-12 else 'p < 1e-12'}"
