"""A distribution in, the numbers that describe it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from conjugate_api.analysis.highest_density import highest_density_region
from conjugate_api.distributions.base import Continuous, Distribution
from conjugate_api.distributions.undefined import UNDEFINED
from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Tails, apply, every
from conjugate_api.operations.common.answers import Description, Exceedance, Marginal, QuantileValue, Summary
from conjugate_api.operations.common.inference import Inference


@dataclass(slots=True)
class Questions:
    level: float
    thresholds: Sequence[float] | None = None
    quantiles: Sequence[float] | None = None
    hdi: bool = False


def defined(distribution: Distribution) -> Distribution:
    return distribution if every(distribution.proper) else UNDEFINED


def moments_and_interval(distribution: Distribution, level: float) -> Marginal:
    lower, upper = distribution.interval(level)
    return {
        "mean": float(distribution.mean),
        "median": float(distribution.inverse(0.5, 0.5)),
        "mode": float(distribution.mode),
        "variance": float(distribution.variance),
        "sd": float(distribution.sd),
        "interval": {"level": level, "lower": float(lower), "upper": float(upper)},
    }


def exceedance(thresholds: Sequence[float], tails: Sequence[Tails]) -> list[Exceedance]:
    return [
        {"threshold": t, "above": float(above), "below": float(below)}
        for t, (below, above) in zip(thresholds, tails, strict=True)
    ]


def describe(distribution: Distribution, asked: Questions) -> Description:
    distribution, thresholds, ps = defined(distribution), asked.thresholds, asked.quantiles
    answer = cast(Description, moments_and_interval(distribution, asked.level))
    answer["exceedance"] = exceedance(thresholds, apply(distribution.tails, thresholds)) if thresholds else []
    answer["quantiles"] = _quantiles(distribution, ps) if ps else []
    if asked.hdi:
        region = highest_density_region(distribution, asked.level)
        answer["hdi"] = [{"lower": float(low), "upper": float(high)} for low, high in region] if region else None
    return answer


def _quantiles(distribution: Distribution, ps: Sequence[float]) -> list[QuantileValue]:
    return [{"p": p, "value": float(x)} for p, x in zip(ps, apply(distribution.quantile, ps), strict=True)]


def prior_marginal(inference: Inference, quantity: str) -> Continuous | None:
    """None under an improper prior, and under one so vague that the quantity's tails overflow."""
    try:
        marginal = inference.continuous(quantity, inference.prior) if inference.prior.proper else None
    except NumericalError:
        return None
    return marginal if marginal and marginal.proper else None


def summarise_prior(inference: Inference, quantity: str, asked: Questions) -> Summary:
    prior, described = inference.prior, describe(prior_marginal(inference, quantity) or UNDEFINED, asked)
    return cast(Summary, {"distribution": prior.name, "params": inference.prior_form.params_of(prior), **described})


def summarise_posterior(inference: Inference, quantity: str, asked: Questions) -> Summary:
    family, posterior = inference.family, inference.posterior
    described = describe(inference.marginal(quantity), asked)
    answer = cast(Summary, {"distribution": posterior.name, "params": posterior.params, **described})
    if family.several_parameters:
        chosen = cast(Marginal, {key: value for key, value in described.items() if key in Marginal.__annotations__})
        marginals = answer["marginals"] = dict.fromkeys(family.quantities_of(posterior), chosen)
        for name in marginals.keys() - {quantity}:
            marginals[name] = moments_and_interval(defined(inference.marginal(name)), asked.level)
        for name, probability in family.probabilities_largest(posterior).items():
            marginals[name]["probability_largest"] = probability
    return answer
