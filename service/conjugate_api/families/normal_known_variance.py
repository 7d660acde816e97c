from collections.abc import Iterable, Mapping
from typing import cast

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.errors import require
from conjugate_api.families.scalar import ScalarFamily
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.models.hierarchical.normal import NormalUnits
from conjugate_api.numerics.elementwise import NAN, ZERO, Array, Real, where
from conjugate_api.numerics.groups import Groups
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Count, Finite, Maybe, Positive, Values
from conjugate_api.schemas.prediction import FurtherValues
from conjugate_api.schemas.scalar_priors import NormalPrior
from conjugate_api.schemas.tabular import Columns, TabularData
from conjugate_api.studies.kinds import Measurements


class NormalKnownVarianceData(TabularData[Gaussian]):
    """Measurements whose spread is known."""

    forms = ("n", "mean"), ("n", "sum"), ("values",)
    constants = (("known_sd", "known_variance"),)

    known_sd: Maybe[Positive] = optional("The standard deviation of one measurement, in the data's unit.")
    known_variance: Maybe[Positive] = optional("known_sd², in its place.")
    n: Maybe[Count] = optional("How many measurements there are.")
    mean: Maybe[Finite] = optional("Their mean.")
    sum: Maybe[Finite] = optional("Their sum, in place of `mean`.")
    values: Maybe[Values] = optional("The measurements.")

    @property
    def sd(self) -> Real:
        return self.known_variance**0.5 if self.known_sd is None else self.known_sd

    def each_value(self) -> Columns:
        return {"n": 1, "mean": self.values}

    def pool(self, rows: Columns, groups: Groups) -> Mapping[str, Array]:
        if "sum" in rows:
            return super().pool(rows, groups)
        return {"n": groups.sum(rows["n"]), "mean": groups.mean(rows["mean"], rows["n"])}

    def check_summary(self) -> None:
        if self.sum is not None:
            require((self.n > 0) | (self.sum == 0), "must be 0 when n is 0", "sum")

    def likelihood(self) -> Gaussian:
        return Gaussian(self.n, self.mean if self.sum is None else where(self.n > 0, self.sum / self.n, ZERO), self.sd)

    def log_constant(self) -> Real:
        if self.values is None:
            return NAN
        deviations = self.whole_sample.centre(self.values) / self.sd
        return cast(Real, -0.5 * self.total_of(deviations**2) - self.n * (np.log(self.sd) + LOG_ROOT_TWO_PI))

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.known_sd(self.values, self.sd, groups)


class MeanPrediction(FurtherValues[Normal, NormalKnownVarianceData]):
    """Predicts the mean of further measurements."""

    def distribution(self, belief: Normal, data: NormalKnownVarianceData, quantity: str) -> Distribution:
        return Normal(belief.mean, np.hypot(belief.sd, data.sd / self.n**0.5))


class NormalKnownVarianceFamily(ScalarFamily[NormalKnownVarianceData]):
    name = "normal-known-variance"
    measures = "Measurements with a known sd, or estimates with standard errors"
    model = "The values are normal with a known sd about a mean, which has a normal prior."
    prior_form, data_form, prediction_form = NormalPrior, NormalKnownVarianceData, MeanPrediction
    quantities = ("mean",)
    study = Measurements()
    rows_as_units = NormalUnits

    examples = {
        "50 midwinter temperatures": {
            "prior": {"name": "jeffreys"},
            "data": {"known_sd": 15, "n": 50, "mean": 30.8},
            "thresholds": [32],
        },
        "Five weighings, and the next one": {
            "prior": {"name": "jeffreys"},
            "data": {"known_sd": 0.2, "values": [10.1, 9.8, 10.3, 10.0, 10.2]},
            "predict": {"n": 1},
        },
    }
    example_groups = {
        "valley": {"known_sd": 15, "n": 50, "mean": 30.8},
        "ridge": {"known_sd": 15, "n": 40, "mean": 26.1},
        "coast": {"known_sd": 15, "n": 45, "mean": 36.4},
    }
    example_plan = {
        "data": {"known_sd": 15},
        "rule": {"direction": "below", "threshold": 31, "probability": 0.975},
        "true_values": [26],
        "target": 0.8,
        "max_size": 160,
    }
