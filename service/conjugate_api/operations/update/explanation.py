"""The answer in a few sentences that could go into a report."""

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Params
from conjugate_api.numerics.elementwise import Real, absolute
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.summary import defined
from conjugate_api.operations.common.wording import chance, percent, rounded
from conjugate_api.operations.update.answer import UpdateAnswer
from conjugate_api.schemas.default_prior import default_prior

# The prior's effect is how far it moves the median, in sds, or twice the log of how much it narrows the interval.
SLIGHT, STRONG = 0.3, 1.0


def explain(inference: Inference, answer: UpdateAnswer) -> str:
    family, posterior = inference.family, answer["posterior"]
    sentences = [family.model, _the_update(inference, answer["data"])]
    name, interval = answer["quantity"], posterior["interval"]
    quantity = family.in_words(name) if name in family.quantities else f"value of '{name}'"
    if posterior["median"] == posterior["median"]:
        lower, median, upper = _in_words(interval["lower"], posterior["median"], interval["upper"])
        sentences.append(
            f"The {quantity} is estimated at {median} (the posterior median), and given the model and the "
            "prior there is a "
            f"{percent(interval['level'])} chance that it lies between {lower} and {upper}."
        )
        sentences += [
            f"The chance that it exceeds {e['threshold']:.10g} is {chance(e['above'])}."
            for e in posterior["exceedance"][:3]
        ]
        if inference.informative:
            if (share := answer["influence"]["prior_weight"]) > 0:
                sentences.append(f"By sample size, the prior is {chance(share)} of the information.")
            sentences += _the_priors_part(inference, answer)
    if codes := sorted({warning["code"] for warning in answer["warnings"]}):
        sentences.append(f"Treat this with caution: the checks found {' and '.join(codes).replace('-', ' ')}.")
    return " ".join(sentences)


def _in_words(lower: Real, median: Real, upper: Real) -> list[str]:
    return [rounded(value, upper - lower) for value in (lower, median, upper)]


def _the_priors_part(inference: Inference, answer: UpdateAnswer) -> list[str]:
    """A prior of little weight can still move an estimate far, so the verdict rests on the answer without it."""
    if (form := default_prior(inference.prior_form)) is None:
        return []
    if form.model_dump() == inference.prior_form.model_dump():
        return ["The prior is the family's default, which is meant to say as little as it can."]
    if (default := inference.under_default_prior()) is None:
        return ["These data give no estimate by themselves, so the result leans on the prior."]
    other, interval = defined(default.marginal(answer["quantity"])), answer["posterior"]["interval"]
    (lower, upper), median = other.interval(interval["level"]), other.quantile(0.5)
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


def _the_update(inference: Inference, data: Params) -> str:
    prior, posterior = inference.prior, inference.posterior
    if not inference.observed:
        return f"With no data, the posterior is the prior, {prior.label}."
    numbers = ", ".join(
        f"{name.replace('_', ' ')} {value:,.10g}" for name, value in data.items() if isinstance(value, int | float)
    )
    start = prior.label if prior.proper else "an improper prior"
    return (
        f"In the update, {inference.family.rule}: "
        f"the data{numbers and f' ({numbers})'} turn {start} into {posterior.label}."
    )
