"""The answer in a few sentences that could go into a report."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Params
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.errors import listed
from conjugate_api.numerics.elementwise import Real, absolute
from conjugate_api.operations.common.answers import Description
from conjugate_api.operations.common.diagnostics import PRIOR_DECIDES
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.summary import defined
from conjugate_api.operations.common.wording import chance, estimate, percent, quantity_in_words, rounded
from conjugate_api.operations.update.answer import Predictive, UpdateAnswer
from conjugate_api.schemas.default_prior import default_prior
from conjugate_api.schemas.prediction import Prediction

# The prior's effect is how far it moves the median, in sds, or twice the log of how much it narrows the interval.
SLIGHT, STRONG = 0.3, 1.0
MOST_TOLD = 3  # of a list of thresholds, quantiles or priors


def explain(inference: Inference, answer: UpdateAnswer, prediction: Prediction | None) -> str:
    posterior, quantity = answer["posterior"], quantity_in_words(inference.family, answer["quantity"])
    codes = list(dict.fromkeys(warning["code"] for warning in answer["warnings"]))
    sentences = [inference.family.model, _the_update(inference, answer["data"])]
    if math.isnan(posterior["median"]):
        sentences.append(f"The {quantity} has null figures: it needs the family's known constant, in `data`.")
    else:
        if PRIOR_DECIDES.code in codes:
            sentences.append(
                f"These data alone give no estimate of the {quantity}, so the one that follows comes from the prior."
            )
        sentences += _the_estimate(quantity, posterior)
        if inference.informative:
            sentences += _the_priors_worth(inference, answer)
            sentences += _the_priors_effect(inference, answer) if PRIOR_DECIDES.code not in codes else ()
        if prediction:
            sentences += _the_prediction(prediction, answer["predictive"])
    for name, other in list(answer.get("sensitivity", {}).items())[:MOST_TOLD]:
        if figures := estimate(other["posterior"]["median"], other["posterior"]["interval"]):
            sentences.append(f"Under the prior '{name}' the {quantity} is {figures}.")
    if codes:
        sentences.append(f"Read the warnings before you act on this: {', '.join(codes)}.")
    return " ".join(sentences)


def _the_update(inference: Inference, data: Params) -> str:
    prior, posterior = inference.prior, inference.posterior
    if not inference.informative:
        return "With no data, the posterior is the prior."
    numbers = ", ".join(
        f"{name.replace('_', ' ')} {value:,.10g}"
        for name, value in data.items()
        if isinstance(value, int | float) and name != "fractional"
    )
    # A tally of the data, or a matrix, is too long to quote.
    quotable = all(isinstance(value, float | dict) for value in posterior.params.values())
    if inference.family.integrated or (inference.family.several_parameters and not quotable):
        return f"The update rests on these data: {numbers}."
    change = f"turn the prior {prior.label} into" if prior.proper else "give the posterior"
    return f"The data{numbers and f' ({numbers})'} {change} {posterior.label}."


def _the_estimate(quantity: str, posterior: Description) -> Iterator[str]:
    interval = posterior["interval"]
    lower, median, upper = _in_words(interval["lower"], posterior["median"], interval["upper"])
    if math.isfinite(posterior["median"]):
        span = f"between {lower} and {upper}" if math.isfinite(interval["upper"] - interval["lower"]) else None
        sure = f"given the model and the prior there is a {percent(interval['level'])} chance that it lies {span}"
        yield (
            f"The {quantity} is estimated at {median} (the posterior median), "
            + (f"and {sure}." if span else "but its interval is too wide to write down.")
        )
    else:
        yield f"The {quantity} has no estimate: the posterior is so wide that its median is too large to write down."
    yield from _the_questions(posterior)
    if not math.isfinite(posterior["mean"]):
        yield "The posterior's mean is null, because its tail is too long to give one. Report the median."


def _the_questions(figures: Description) -> Iterator[str]:
    for each in figures["exceedance"][:MOST_TOLD]:
        yield f"The chance that it exceeds {each['threshold']:.10g} is {chance(each['above'])}."
    width = figures["interval"]["upper"] - figures["interval"]["lower"]
    for quantile in figures["quantiles"][:MOST_TOLD]:
        if math.isfinite(quantile["value"]):
            yield f"Its {percent(quantile['p'])} point is {rounded(quantile['value'], width)}."


def _the_prediction(prediction: Prediction, figures: Predictive) -> Iterator[str]:
    asked = {name: value for name, value in prediction if name not in ("thresholds", "quantiles", "at") and value}
    settings = [
        f"{name.replace('_', ' ')} {number:.10g}"
        for field, value in asked.items()
        for name, number in (value if isinstance(value, dict) else {field: value}).items()
    ]
    subject = "A new result" + f" (for {listed(settings)})" * bool(settings)
    if not (predicted := estimate(figures["median"], figures["interval"])):
        yield f"{subject} cannot be predicted: its interval is null."
        return
    yield f"{subject} is predicted to be {predicted}."
    yield from _the_questions(figures)
    for each in figures.get("probabilities", [])[:MOST_TOLD]:
        yield f"The chance that it is exactly {each['value']:.10g} is {chance(each['probability'])}."


def _in_words(lower: Real, median: Real, upper: Real) -> list[str]:
    return [rounded(value, upper - lower) for value in (lower, median, upper)]


def _the_priors_worth(inference: Inference, answer: UpdateAnswer) -> Iterator[str]:
    if not inference.prior.proper or _is_default(inference):
        return
    influence = answer["influence"]
    if influence["prior_weight"] > 0:
        yield f"By sample size, the prior is {chance(influence['prior_weight'])} of the information."
    if math.isnan(influence["prior_sample_size"]):
        reason = (
            "its parts disagree too much, or one is too vague, for any one figure to hold"
            if component_count(inference.prior) > 1
            else "in this model, no number of observations is worth the same"
        )
        yield f"The prior's sample size is null: {reason}."


def _is_default(inference: Inference) -> bool:
    form = default_prior(inference.prior_form)
    return form is not None and form.model_dump() == inference.prior_form.model_dump()


def _the_priors_effect(inference: Inference, answer: UpdateAnswer) -> list[str]:
    """A prior of little weight can still move an estimate far, so the verdict rests on the answer without it."""
    if default_prior(inference.prior_form) is None:
        return []
    if _is_default(inference):
        seen = inference.data.events_behind(answer["quantity"])
        if seen and seen.events == 0:
            return ["The prior is the family's default. With no events the data give only a bound, so report that."]
        return ["The prior is the family's default."]
    if (default := inference.under_default_prior()) is None:
        return ["These data give no estimate by themselves, so the result leans on the prior."]
    other, interval = defined(default.marginal(answer["quantity"])), answer["posterior"]["interval"]
    (lower, upper), median = other.interval(interval["level"]), other.quantile(0.5)
    if not math.isfinite(upper - lower):
        return ["These data give no interval by themselves, so the result leans on the prior."]
    moved = special.ndtri(other.tails(answer["posterior"]["median"])[0])
    narrowed = np.log(np.float64(upper - lower) / (interval["upper"] - interval["lower"]))
    effect = np.fmax(absolute(moved), 2 * absolute(narrowed))
    verdict = (
        "the data dominate"
        if effect < SLIGHT
        else "the prior and the data both matter"
        if effect < STRONG
        else "the result leans on the prior"
    )
    start, middle, end = _in_words(lower, median, upper)
    return [f"Under the family's default prior the estimate would be {middle} ({start} to {end}), so {verdict}."]
