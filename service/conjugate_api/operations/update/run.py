"""`update`: the posterior, and everything that a caller may ask about it."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import NAN, Array, apply
from conjugate_api.numerics.groups import Groups
from conjugate_api.operations.common.answers import CheckResult
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.common.draws import Draws
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.predictive import predictive
from conjugate_api.operations.common.summary import Questions, describe, summarise_posterior, summarise_prior
from conjugate_api.operations.update.answer import Predictive, Sample, UpdateAnswer
from conjugate_api.operations.update.chart import density_curves
from conjugate_api.operations.update.explanation import explain
from conjugate_api.operations.update.other_models import other_models
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.operations.update.units import unit_columns
from conjugate_api.schemas.prediction import CountPrediction, Prediction


def update(family: Family, request: UpdateRequest) -> UpdateAnswer:
    inference, quantity, alternatives = request.infer(family)
    include = request.include or ()
    asked = Questions(request.level, request.thresholds, request.quantiles, "hdi" in include)
    checks: list[CheckResult] | None = [] if "checks" in include else None
    prior, posterior = summarise_prior(inference, quantity, asked), summarise_posterior(inference, quantity, asked)
    answer: UpdateAnswer = {  # in the order that a reader needs them
        "warnings": diagnose(inference, quantity, checks),
        "posterior": posterior,
        "family": family.name,
        "quantity": quantity,
        "influence": inference.influence(quantity),
        "prior": prior,
        "data": inference.data.summary(),
    }
    if (values := inference.data.sample) is not None:
        answer["sample"] = _sample(values, inference.data.whole_sample)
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
        answer["log_marginal_likelihood"] = float(inference.log_marginal_likelihood())
    if "new_unit_prior" in include:
        answer["new_unit_prior"] = family.new_unit_prior(inference.posterior).params
    if "units" in include:
        answer["units"] = unit_columns(inference, request.ids, request.level)
    if "other_models" in include:
        answer["other_models"] = other_models(inference, quantity, asked)
    if checks is not None:
        answer["checks"] = checks
    if "explanation" in include:
        answer = {"explanation": explain(inference, answer, request.predict), **answer}
    if "curves" in include:
        answer["curves"] = density_curves(inference, quantity, alternatives, request)
    return answer


def _sample(values: Array, whole: Groups) -> Sample:
    if not (n := whole.counts[0]):
        return {"n": 0, "mean": NAN, "variance": NAN}
    return {"n": int(n), "mean": whole.mean(values)[0], "variance": whole.sum(whole.centre(values) ** 2)[0] / (n - 1)}


def _predict(inference: Inference, quantity: str, prediction: Prediction, asked: Questions) -> Predictive:
    new_data = predictive(inference, quantity, prediction)
    questions = Questions(asked.level, prediction.thresholds, prediction.quantiles, asked.hdi)
    answer = cast(Predictive, describe(new_data, questions))
    if new_data.discrete and isinstance(prediction, CountPrediction):
        at = prediction.at or []
        answer["probabilities"] = [
            {"value": count, "probability": float(np.exp(log))}
            for count, log in zip(at, apply(new_data.log_density, at), strict=True)
        ]
    return answer


def _draw(inference: Inference, draws: Draws) -> Mapping[str, Array]:
    family, posterior = inference.family, inference.posterior
    rng = draws.generator(len(family.quantities_of(posterior)))
    return family.draw(posterior, inference.data, rng, int(draws.n))
