"""`update`: the posterior, and everything that a caller may ask about it."""

from typing import Annotated, Any, Generic, NotRequired, TypeVar

import numpy as np
from typing_extensions import TypedDict

from conjugate_api import limits
from conjugate_api.distributions.mixture import component_count, per_component
from conjugate_api.errors import require, within
from conjugate_api.families.base import Family, Prediction
from conjugate_api.numerics.elementwise import NAN, ZERO, Real, apply
from conjugate_api.numerics.groups import Groups
from conjugate_api.operations.answers import Caution, Description, Influence, Number, Summary, about
from conjugate_api.operations.diagnostics import CheckResult, diagnose
from conjugate_api.operations.explanation import explain
from conjugate_api.operations.inference import Inference
from conjugate_api.operations.operation import Operation, answer_type
from conjugate_api.operations.plot import Curves, trace
from conjugate_api.operations.summary import Questions, defined, describe, summarise_posterior, summarise_prior
from conjugate_api.operations.update_request import Draws, UpdateRequest, update_request

P = TypeVar("P")
D = TypeVar("D")


class Sample(TypedDict):
    n: Annotated[int, about("How many raw values were sent.")]
    mean: Annotated[Number, about("Their mean, in the data's unit.")]
    variance: Annotated[Number, about("Their variance, with divisor n - 1.")]


class CountProbability(TypedDict):
    value: Annotated[float, about("As asked.")]
    probability: Annotated[Number, about("The probability of exactly that count.")]


class Predictive(Description):
    """New data, with the uncertainty in the parameters included."""

    probabilities: NotRequired[Annotated[list[CountProbability], about("For counts: one for each of `predict.at`.")]]


class Sensitivity(TypedDict, Generic[P]):
    posterior: Annotated[Summary[P], about("The posterior under this prior.")]
    log_bayes_factor: Annotated[
        Number, about("Natural log; above 0 the data favour this prior. Null if either is improper.")
    ]


class UpdateAnswer(TypedDict, Generic[P, D]):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What the summaries describe.")]
    prior: Annotated[Summary[P], about("The prior. An improper one has null figures.")]
    data: Annotated[D, about("The summary of what was sent, before `weight`.")]
    posterior: Annotated[Summary[P], about("The posterior.")]
    influence: Annotated[Influence, about("What the prior is worth, beside the data.")]
    warnings: Annotated[list[Caution], about("Reasons to doubt the answer.")]
    sample: NotRequired[Annotated[Sample, about("With raw numeric values.")]]
    predictive: NotRequired[Annotated[Predictive, about("With `predict`.")]]
    sensitivity: NotRequired[Annotated[dict[str, Sensitivity[P]], about("With `alternative_priors`, by name.")]]
    log_marginal_likelihood: NotRequired[
        Annotated[
            Number,
            about(
                "With `evidence`: the natural log of the data's probability or density. Null if that is not determined."
            ),
        ]
    ]
    checks: NotRequired[Annotated[list[CheckResult], about("With `checks`.")]]
    explanation: NotRequired[Annotated[str, about("With `explanation`.")]]
    curves: NotRequired[Annotated[Curves, about("With `curves`: the plot's points.")]]
    draws: NotRequired[
        Annotated[dict[str, list[Number]], about("With `draws`, by quantity. Each position is one joint draw.")]
    ]


def update(family: Family, request: UpdateRequest) -> dict[str, Any]:
    inference, quantity, alternatives = request.infer(family)
    include = request.include or ()
    asked = Questions(request.level, request.thresholds, request.quantiles, "hdi" in include)
    checks: list[CheckResult] | None = [] if "checks" in include else None
    answer: dict[str, Any] = {
        "family": family.name,
        "quantity": quantity,
        "prior": summarise_prior(inference, quantity, asked),
        "data": inference.data.echo(),
        "posterior": summarise_posterior(inference, quantity, asked),
        "influence": inference.influence(),
        "warnings": diagnose(inference, checks),
    }
    if (values := inference.data.sample) is not None:
        answer["sample"] = _sample(values)
    if request.predict:
        answer["predictive"] = _predict(inference, quantity, request.predict, asked)
    if alternatives:
        evidence = inference.log_evidence()
        answer["sensitivity"] = {
            name: {
                "posterior": summarise_posterior(other, quantity, asked),
                "log_bayes_factor": other.log_evidence() - evidence,
            }
            for name, other in alternatives.items()
        }
    if request.draws:
        answer["draws"] = _draw(inference, request.draws)
    if "evidence" in include:
        answer["log_marginal_likelihood"] = _evidence(inference)
    if checks is not None:
        answer["checks"] = checks
    if "explanation" in include:
        answer["explanation"] = explain(inference, answer)
    if "curves" in include:
        answer["curves"] = trace(inference, quantity, alternatives, request)
    return answer


def _sample(values: Real) -> Sample:
    if not (n := values.size):
        return {"n": 0, "mean": None, "variance": None}
    whole = Groups([n])
    return {"n": n, "mean": whole.mean(values)[0], "variance": (whole.centre(values) ** 2).sum() / np.float64(n - 1)}


def _predict(inference: Inference, quantity: str, prediction: Prediction, asked: Questions) -> dict[str, Any]:
    posterior = inference.posterior
    with within("predict"):
        work = prediction.terms * component_count(posterior)
        require(
            work <= limits.PREDICTED_TERMS,
            "is too much work: use a smaller size, or fewer quantiles or mixture components",
        )
        new_data = defined(
            per_component(posterior, lambda part: prediction.distribution(part, inference.data, quantity))
        )
    answer = describe(new_data, Questions(asked.level, prediction.thresholds, prediction.quantiles, asked.hdi))
    if new_data.discrete:
        at = getattr(prediction, "at", None) or []
        answer["probabilities"] = [
            {"value": count, "probability": np.exp(log)}
            for count, log in zip(at, apply(new_data.log_density, at), strict=True)
        ]
    return answer


def _draw(inference: Inference, draws: Draws) -> dict[str, Real]:
    family, n = inference.family, int(draws.n)
    most = limits.ROWS // len(family.quantities_of(inference.posterior))
    require(n <= most, f"must be at most {most:,}: all quantities together get {limits.ROWS:,} numbers", "draws", "n")
    return family.draw(inference.posterior, inference.data, np.random.default_rng(int(draws.seed)), n)


def _evidence(inference: Inference) -> Real:
    if inference.data.weight not in (None, 1):
        return NAN
    return inference.log_evidence() + (inference.data.log_constant() if inference.informative else ZERO)


UPDATE = Operation(
    path="update",
    summary="Update a prior with data",
    description=(
        "Gives the exact posterior with its moments, interval and exceedance probabilities, and checks the model."
    ),
    request=update_request,
    runs={"json": update},
    answer=lambda family: answer_type(UpdateAnswer, family.prior_form, family.summary_form or family.data_form),
    examples=lambda family: family.examples,
)
