from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.discrete.beta_binomial import beta_binomial
from conjugate_api.errors import require
from conjugate_api.families.scalar import ScalarFamily
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.models.hierarchical.binomial import BinomialUnits
from conjugate_api.numerics.elementwise import Real
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import BinaryValues, Count, Maybe
from conjugate_api.schemas.prediction import FurtherTrials
from conjugate_api.schemas.scalar_priors import BetaPrior
from conjugate_api.schemas.tabular import Columns, TabularData
from conjugate_api.studies.kinds import Trials


class BetaBinomialData(TabularData[Binomial]):
    """Successes in independent yes-or-no trials."""

    forms = ("successes", "trials"), ("successes", "failures"), ("values",)

    successes: Maybe[Count] = optional("How many trials were successes.")
    trials: Maybe[Count] = optional("How many trials there were, successes included.")
    failures: Maybe[Count] = optional("How many trials were failures, in place of `trials`.")
    values: Maybe[BinaryValues] = optional("One outcome a trial: 1 or true for a success, 0 or false for a failure.")

    def each_value(self) -> Columns:
        return {"successes": self.values, "trials": 1}

    def check_summary(self) -> None:
        if self.failures is None:
            rule = "must not be more than trials, which counts the successes too. For the rest alone, send `failures`"
            require(self.successes <= self.trials, rule, "successes")

    def events_behind(self, quantity: str) -> Events:
        return Events(self.successes, self.likelihood().size, in_trials=True)

    def likelihood(self) -> Binomial:
        return Binomial(self.successes, self.trials - self.successes if self.failures is None else self.failures)

    def log_constant(self) -> Real:
        return self.likelihood().log_total_peak if self.values is None else self.likelihood().log_peak


class TrialsPrediction(FurtherTrials[Beta, BetaBinomialData]):
    """Predicts the successes in further trials."""

    def distribution(self, belief: Beta, data: BetaBinomialData, quantity: str) -> Distribution:
        return beta_binomial(self.trials, belief.alpha, belief.beta)


class BetaBinomialFamily(ScalarFamily[BetaBinomialData]):
    name = "beta-binomial"
    measures = "Successes out of trials: conversions, defects, votes, survival"
    model = "Each trial succeeds independently with the same probability, which has a beta prior."
    prior_form, data_form, prediction_form = BetaPrior, BetaBinomialData, TrialsPrediction
    quantities = ("probability",)
    study = Trials()
    rows_as_units = BinomialUnits

    examples = {
        "An ad is clicked 20 times in 100": {
            "prior": {"name": "jeffreys"},
            "data": {"successes": 20, "trials": 100},
            "thresholds": [0.25],
        },
        "Raw outcomes, a prior from two quantiles, and a prediction": {
            "prior": {"quantiles": [{"p": 0.5, "value": 0.2}, {"p": 0.9, "value": 0.4}]},
            "data": {"values": [0, 1, 0, 0, 1, 0, 0, 0, 1, 0]},
            "predict": {"trials": 50, "thresholds": [15]},
            "include": ["hdi", "explanation"],
        },
        "A robust mixture prior, beside a flat one": {
            "prior": {
                "mixture": [
                    {"weight": 0.8, "prior": {"mean": 0.25, "sample_size": 40}},
                    {"weight": 0.2, "prior": {"name": "uniform"}},
                ]
            },
            "data": {"successes": 11, "trials": 22},
            "alternative_priors": {"flat": {"name": "uniform"}},
        },
    }
    example_groups = {
        "A": {"successes": 80, "trials": 1500},
        "B": {"successes": 80, "trials": 1200},
        "C": {"successes": 103, "trials": 1250},
    }
    example_plan = {
        "rule": {"direction": "above", "threshold": 0.05, "probability": 0.975},
        "true_values": [0.065],
        "target": 0.8,
        "max_size": 4000,
    }
