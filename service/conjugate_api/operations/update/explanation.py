"""The answer in a few sentences that could go into a report."""

from conjugate_api.distributions.base import Params
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import chance, percent, rounded
from conjugate_api.operations.update.answer import UpdateAnswer


def explain(inference: Inference, answer: UpdateAnswer) -> str:
    family, posterior = inference.family, answer["posterior"]
    sentences = [family.model, _the_update(inference, answer["data"])]
    name, interval = answer["quantity"], posterior["interval"]
    quantity = name.replace("_", " ") if name in family.quantities else f"value of '{name}'"
    if posterior["median"] == posterior["median"]:
        width = interval["upper"] - interval["lower"]
        lower, median, upper = (rounded(x, width) for x in (interval["lower"], posterior["median"], interval["upper"]))
        sentences.append(
            f"The {quantity} is estimated at {median} (the posterior median), and given the model and the "
            "prior there is a "
            f"{percent(interval['level'])} chance that it lies between {lower} and {upper}."
        )
        sentences += [
            f"The chance that it exceeds {e['threshold']:.10g} is {chance(e['above'])}."
            for e in posterior["exceedance"][:3]
        ]
    share = answer["influence"]["prior_weight"]
    if inference.observed and share == share:
        verdict = (
            "the data dominate" if share < 0.1 else "both matter" if share < 0.5 else "the result leans on the prior"
        )
        sentences.append(f"The prior supplies {chance(share)} of the information, so {verdict}.")
    if codes := sorted({warning["code"] for warning in answer["warnings"]}):
        sentences.append(f"Treat this with caution: the checks found {' and '.join(codes).replace('-', ' ')}.")
    return " ".join(sentences)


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
