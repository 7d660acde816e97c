from collections.abc import Iterable
from typing import Any

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.distributions.transformed import LogStudentT
from conjugate_api.families.base import Family, NextValue
from conjugate_api.families.normal import MeanAndSd, NormalInverseGammaPrior
from conjugate_api.forms.base import optional
from conjugate_api.forms.numbers import Finite, Maybe, NonNegative, PositiveValues
from conjugate_api.likelihoods import checks
from conjugate_api.numerics.elementwise import ONE, Real
from conjugate_api.numerics.groups import Groups


class LognormalData(MeanAndSd):
    """Positive values whose logs are normal."""

    forms = ("n", "log_mean", "log_sd"), ("values",)

    log_mean: Maybe[Finite] = optional("The mean of their natural logs.")
    log_sd: Maybe[NonNegative] = optional("The standard deviation of their natural logs, with divisor n - 1.")
    values: Maybe[PositiveValues] = optional("The values themselves, each above 0.")

    @property
    def normal_values(self) -> Real:
        return np.log(self.values)

    def log_constant(self) -> Real:
        return super().log_constant() - self.n * self.log_mean

    def fit_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.normality(self.normal_values, groups, "logs of the values")


class LognormalPrediction(NextValue):
    def distribution(self, belief: NormalInverseGamma, data: Any, quantity: str) -> Distribution:
        return LogStudentT(belief.mean_of_next(ONE))


class LognormalFamily(Family):
    name = "lognormal"
    measures = "Positive values that vary by factors: concentrations, latencies, incomes"
    model = (
        "The natural logs of the values are normal with a mean and a variance, which have a normal-inverse-gamma prior."
    )
    rule = "the normal family's rule is applied to the logs"
    prior_form, data_form, prediction_form = NormalInverseGammaPrior, LognormalData, LognormalPrediction
    quantities = ("median", "log_mean", "log_variance")

    def marginal(self, belief: NormalInverseGamma, quantity: str, data: Any) -> Distribution:
        if quantity == "log_variance":
            return belief.variance
        return LogStudentT(belief.mean) if quantity == "median" else belief.mean

    def draw(self, belief: NormalInverseGamma, data: Any, rng: np.random.Generator, n: int) -> dict[str, Real]:
        means, variances = belief.draw(rng, n)
        return {"median": np.exp(means), "log_mean": means, "log_variance": variances}

    examples = {
        "Lead in soil, in mg/kg, against a limit": {
            "prior": {"name": "reference"},
            "data": {"values": [42, 118, 65, 29, 210, 87, 54, 73]},
            "thresholds": [100],
            "predict": {"thresholds": [200]},
        },
    }
    example_groups = {
        "park": {"n": 12, "log_mean": 3.9, "log_sd": 0.55},
        "roadside": {"n": 15, "log_mean": 4.5, "log_sd": 0.7},
    }
