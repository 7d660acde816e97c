"""A distribution in, the numbers that describe it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.highest_density import highest_density_region
from conjugate_api.distributions.undefined import UNDEFINED
from conjugate_api.numerics.elementwise import Tails, apply, every
from conjugate_api.operations.answers import Exceedance
from conjugate_api.operations.inference import Inference


@dataclass(slots=True)
class Questions:
    level: float
    thresholds: Sequence[float] | None = None
    quantiles: Sequence[float] | None = None
    hdi: bool = False


def defined(distribution: Distribution) -> Distribution:
    return distribution if every(distribution.proper) else UNDEFINED


def outline(distribution: Distribution, level: float) -> dict[str, Any]:
    lower, upper = distribution.interval(level)
    return {
        "mean": distribution.mean,
        "median": distribution.inverse(0.5, 0.5),
        "mode": distribution.mode,
        "variance": distribution.variance,
        "sd": distribution.sd,
        "interval": {"level": level, "lower": lower, "upper": upper},
    }


def exceedance(thresholds: Sequence[float], tails: Sequence[Tails]) -> list[Exceedance]:
    return [
        {"threshold": t, "above": above, "below": below} for t, (below, above) in zip(thresholds, tails, strict=True)
    ]


def describe(distribution: Distribution, asked: Questions) -> dict[str, Any]:
    distribution = defined(distribution)
    answer = outline(distribution, asked.level)
    thresholds, ps = asked.thresholds, asked.quantiles
    answer["exceedance"] = exceedance(thresholds, apply(distribution.tails, thresholds)) if thresholds else []
    answer["quantiles"] = (
        [{"p": p, "value": x} for p, x in zip(ps, apply(distribution.quantile, ps), strict=True)] if ps else []
    )
    if asked.hdi:
        region = highest_density_region(distribution, asked.level)
        answer["hdi"] = region and [{"lower": lower, "upper": upper} for lower, upper in region]
    return answer


def summarise_prior(inference: Inference, quantity: str, asked: Questions) -> dict[str, Any]:
    prior = inference.prior
    marginal = inference.marginal(quantity, prior) if prior.proper else UNDEFINED
    return {"distribution": prior.name, "params": inference.prior_form.params_of(prior), **describe(marginal, asked)}


def summarise_posterior(inference: Inference, quantity: str, asked: Questions) -> dict[str, Any]:
    family, posterior = inference.family, inference.posterior
    answer = {
        "distribution": posterior.name,
        "params": posterior.params,
        **describe(inference.marginal(quantity), asked),
    }
    if family.several_parameters:
        extras = family.marginal_extras(posterior)
        chosen = {key: answer[key] for key in ("mean", "median", "mode", "variance", "sd", "interval")}
        answer["marginals"] = {
            name: (chosen if name == quantity else outline(defined(inference.marginal(name)), asked.level))
            | extras.get(name, {})
            for name in family.quantities_of(posterior)
        }
    return answer
