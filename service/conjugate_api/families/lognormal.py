from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Belief, Distribution
from conjugate_api.distributions.continuous.transformed import LogStudentT
from conjugate_api.distributions.joint.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.families.base import Family
from conjugate_api.families.normal import MeanAndSd, NormalInverseGammaPrior, mean_or_variance
from conjugate_api.families.population import OF_POSITIVE_VALUES, PopulationQuantity
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.models import normal_population
from conjugate_api.numerics.elementwise import NAN, ONE, Array, Real, where
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import POSITIVE, Finite, ListOf, Maybe, SampleSd
from conjugate_api.schemas.prediction import Prediction

HAS_LOG = replace(
    POSITIVE,
    advice="Only those have a log. If zeros mean that nothing was spent or happened, use the revenue family. If they "
    "lie below a detection limit, use lognormal-censored",
)


class LognormalData(MeanAndSd):
    """Positive values whose logs are normal."""

    forms = ("n", "log_mean", "log_sd"), ("n", "log_mean"), ("values",)

    log_mean: Maybe[Finite] = optional("The mean of their natural logs.")
    log_sd: Maybe[SampleSd] = optional(
        "The standard deviation of their natural logs, with divisor n - 1. It may be left out when n is 1."
    )
    values: Maybe[Annotated[Array, ListOf(HAS_LOG)]] = optional("The values themselves, each above 0.")

    @property
    def normal_values(self) -> Array:
        return np.log(self.values)

    def log_constant(self) -> Real:
        return super().log_constant() - self.n * self.log_mean

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        advice = (
            "If the logs have a long lower tail, send the same `values` to weibull, with the prior named `reference`."
        )
        yield checks.normality(self.normal_values, groups, "logs of the values", advice)


class LognormalPrediction(Prediction[NormalInverseGamma, LognormalData]):
    """Predicts one further value."""

    def distribution(self, belief: NormalInverseGamma, data: LognormalData, quantity: str) -> Distribution:
        return LogStudentT(belief.mean_of_next(ONE))


class LognormalFamily(Family[NormalInverseGamma, LognormalData]):
    name = "lognormal"
    measures = "Positive values that vary by factors: concentrations, latencies, incomes"
    model = (
        "The natural logs of the values are normal with a mean and a variance, which have a normal-inverse-gamma prior."
    )
    prior_form, data_form, prediction_form = NormalInverseGammaPrior, LognormalData, LognormalPrediction
    quantities = ("median", "log_mean", "log_variance")
    population_quantities = {"mean": PopulationQuantity("mean"), **OF_POSITIVE_VALUES}
    views = ("predictive", "survival")
    ranking_advice = (
        "The group with the highest median need not have the highest mean. "
        "Send mean to rank totals, such as revenue, or median to rank typical values"
    )
    most_rows = dict.fromkeys(population_quantities, normal_population.MOST_ROWS)

    def marginal(self, belief: NormalInverseGamma, quantity: str, data: LognormalData) -> Distribution:
        if quantity == "log_variance":
            return belief.variance
        if quantity == "mean":
            return belief.by_row(normal_population.lognormal_mean)
        if quantity == "quantile":
            return belief.by_row(lambda row: normal_population.lognormal_quantile(row, self.at))
        if quantity == "share_above":
            return belief.by_row(lambda row: normal_population.share_above(row, np.log(self.at)))
        return LogStudentT(belief.mean) if quantity == "median" else belief.mean

    def estimate(self, quantity: str, data: LognormalData) -> Real:
        variance = where(data.n > 1, data.log_sd**2, NAN)
        return {"median": np.exp(data.log_mean), "log_mean": data.log_mean, "log_variance": variance}.get(quantity, NAN)

    def part_behind(
        self, quantity: str, likelihood: Likelihood, prior: NormalInverseGamma
    ) -> tuple[Likelihood[Any], Belief]:
        of_mean = quantity in ("median", "log_mean")
        return mean_or_variance(likelihood, prior, of_mean=of_mean, of_variance=quantity == "log_variance")

    def draw(
        self, belief: NormalInverseGamma, data: LognormalData, rng: np.random.Generator, n: int
    ) -> dict[str, Array]:
        means, variances = belief.draw(rng, n)
        draws = {"median": np.exp(means), "log_mean": means, "log_variance": variances}
        if "mean" in self.quantities:
            draws["mean"] = np.exp(means + variances / 2)
        if "quantile" in self.quantities:
            draws["quantile"] = np.exp(means + special.ndtri(self.at) * np.sqrt(variances))
        if "share_above" in self.quantities:
            draws["share_above"] = special.ndtr((means - np.log(self.at)) / np.sqrt(variances))
        return draws

    examples = {
        "Lead in soil, in mg/kg, against a limit": {
            "prior": {"name": "reference"},
            "data": {"values": [42, 118, 65, 29, 210, 87, 54, 73]},
            "thresholds": [100],
            "predict": {"thresholds": [200]},
        }
    }
    example_groups = {
        "park": {"n": 12, "log_mean": 3.9, "log_sd": 0.55},
        "roadside": {"n": 15, "log_mean": 4.5, "log_sd": 0.7},
    }
    example_ranking = {"quantity": "median"}
