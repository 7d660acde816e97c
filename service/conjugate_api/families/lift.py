from typing import Literal

import numpy as np

from conjugate_api.distributions.base import Belief, Continuous, Distribution
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.continuous.relative_change import RelativeChange
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.errors import require
from conjugate_api.families.scalar import ITSELF, Power, ScalarFamily
from conjugate_api.models.hierarchical.normal import NormalUnits
from conjugate_api.numerics.elementwise import Real
from conjugate_api.schemas.arm_sums import ArmSums
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Finite, Maybe, Positive
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import MixturePrior
from conjugate_api.schemas.scalar_priors import PlainNormalPrior, described_quantity


class PlainLogRatioPrior(PlainNormalPrior):
    """A normal distribution for log(treatment / control), which is close to the lift when that is small."""

    mean: Maybe[Finite] = optional("The log ratio that you expect: 0 for no effect.")
    sd: Maybe[Positive] = optional("How large real effects tend to be: 0.05 expects lifts of about ±5%.")
    of: Literal["log_ratio"] | None = described_quantity()  # type: ignore[assignment]


class LogRatioPrior(MixturePrior[PlainLogRatioPrior], PlainLogRatioPrior):
    """A normal prior on the log ratio, or a mixture of them."""


class Lift(Power):
    """The ratio less 1, from its log."""

    def of(self, parameter: Real) -> Real:
        return np.expm1(parameter)

    def distribution(self, belief: Continuous) -> Continuous:
        return belief.map(RelativeChange) if isinstance(belief, Mixture) else RelativeChange(belief)

    def parameter(self, value: Real) -> Real:
        return RelativeChange.link.forward(value)


class RepeatPrediction(Prediction[Normal, ArmSums]):
    """Predicts the estimate that a repeat of the experiment would give, with as many users."""

    def distribution(self, belief: Normal, data: ArmSums, quantity: str) -> Distribution:
        seen = data.likelihood()
        require(seen.has_data, "needs `data` with users, since it is for a repeat of the same size")
        estimate = Normal(belief.mean, np.hypot(belief.sd, seen.standard_error))
        return RelativeChange(estimate) if quantity == "lift" else estimate


class LiftFamily(ScalarFamily[ArmSums]):
    name = "lift"
    measures = "An experiment's lift, from each arm's sums: conversions, means, CUPED or ratios"
    model = "The estimate of log(treatment / control) is normal about the true log ratio, which has a normal prior."
    prior_form, data_form, prediction_form = LogRatioPrior, ArmSums, RepeatPrediction
    quantities = ("lift", "log_ratio")
    # Lifts that share a control, or days that share their users, are not independent.
    has_compare = has_series = False
    rows_as_units = NormalUnits

    def transform(self, quantity: str, belief: Belief | None, data: ArmSums) -> Power:
        return Lift() if quantity == "lift" else ITSELF

    examples = {
        "Conversions in an A/B test": {
            "prior": {"name": "jeffreys"},
            "data": {"successes": 1130, "trials": 20400, "control_successes": 1015, "control_trials": 20250},
            "thresholds": [0],
        },
        "Spend per user, with a prior that expects lifts of about ±5%": {
            "prior": {"mean": 0, "sd": 0.05},
            "data": {"n": 8000, "sum": 101300, "sum_squares": 6120000}
            | {"control_n": 8100, "control_sum": 96800, "control_sum_squares": 5710000},
            "thresholds": [0],
        },
        "Clicks per view, when users are what was randomised": {
            "prior": {"name": "jeffreys"},
            "data": {"n": 4000, "sum": 4610, "sum_squares": 27900}
            | {"denominator_sum": 41200, "denominator_sum_squares": 1130000, "sum_products": 126400}
            | {"control_n": 4000, "control_sum": 4280, "control_sum_squares": 24700}
            | {"control_denominator_sum": 41900, "control_denominator_sum_squares": 1170000}
            | {"control_sum_products": 120900},
        },
    }
    example_groups = {
        name: {"successes": successes, "trials": trials, "control_successes": control, "control_trials": trials}
        for name, successes, control, trials in [
            ("shorter form", 1130, 1015, 20400),
            ("green button", 2490, 2512, 51000),
            ("free returns", 161, 118, 2900),
            ("new search", 3820, 3705, 74000),
            ("pop-up", 655, 731, 14800),
            ("larger photos", 948, 921, 18300),
        ]
    }
