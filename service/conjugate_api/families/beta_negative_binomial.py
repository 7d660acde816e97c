from collections.abc import Iterable
from typing import Annotated

import numpy as np
from pydantic import Field

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.discrete.beta_negative_binomial import BetaNegativeBinomial
from conjugate_api.families.scalar import ScalarFamily
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.binomial import Binomial, UntilSuccesses
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.numerics.elementwise import NAN, ONE, ZERO, Real, where
from conjugate_api.numerics.groups import Groups
from conjugate_api.numerics.special.incomplete_beta import log_kernel
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Count, CountValues, Maybe, whole_numbers
from conjugate_api.schemas.prediction import CountPrediction
from conjugate_api.schemas.scalar_priors import BetaPrior
from conjugate_api.schemas.tabular import Columns, TabularData


class BetaNegativeBinomialData(TabularData[UntilSuccesses]):
    """Trials that were repeated until a set number of successes."""

    forms = ("successes", "failures"), ("values",)
    extras = ("known_successes",)
    improper_unless = "there is at least one success. With none, send the prior named `uniform`"

    known_successes: Maybe[Annotated[Real, whole_numbers(1, 1e9)]] = optional(
        "The successes that ended each run of `values`; 1 if left out."
    )
    successes: Maybe[Count] = optional("The successes in all runs together.")
    failures: Maybe[Count] = optional("The failures in all runs together.")
    values: Maybe[CountValues] = optional("For each run, the failures before it ended.")

    @property
    def per_run(self) -> Real:
        return ONE if self.known_successes is None else self.known_successes

    def each_value(self) -> Columns:
        return {"successes": self.per_run, "failures": self.values}

    @property
    def unit_count(self) -> Real:
        return super().unit_count if self.is_raw else NAN  # a summary leaves out how many runs there were

    def events_behind(self, quantity: str) -> Events:
        return Events(self.successes, self.successes + self.failures, in_trials=True)

    def likelihood(self) -> UntilSuccesses:
        return UntilSuccesses(self.successes, self.failures)

    def log_constant(self) -> Real:
        likelihood = self.likelihood()
        # A run has the binomial probability of its trials, times the chance that a success comes last.
        runs = likelihood if self.values is None else Binomial(self.per_run, self.values)
        shares = self.successes / likelihood.size, self.failures / likelihood.size
        each = runs.log_total_peak + log_kernel(runs.successes, runs.failures, *shares) + np.log(runs.best_fit)
        return where(self.successes > 0, each if self.values is None else self.total_of(each), ZERO)

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.negative_binomial_dispersion(self.values, groups.max(self.per_run), groups)


class FailuresPrediction(CountPrediction[Beta, BetaNegativeBinomialData]):
    """Predicts the failures before further successes."""

    size_columns = {"successes": "known_successes"}
    quantile_cost = 200  # a tail that falls as a low power makes for a long search

    successes: Annotated[float, whole_numbers(1, 10_000)] = Field(
        1.0, description="How many further successes are needed."
    )

    def distribution(self, belief: Beta, data: BetaNegativeBinomialData, quantity: str) -> Distribution:
        return BetaNegativeBinomial(self.successes, belief.alpha, belief.beta)


class BetaNegativeBinomialFamily(ScalarFamily[BetaNegativeBinomialData]):
    name = "beta-negative-binomial"
    measures = "Failures before a set number of successes: retries, attempts, cycles"
    model = "Trials are repeated until a set number succeed. Each has the same probability, which has a beta prior."
    prior_form, data_form, prediction_form = BetaPrior, BetaNegativeBinomialData, FailuresPrediction
    quantities = ("probability",)

    examples = {
        "Retries before each of eight uploads worked": {
            "prior": {"name": "jeffreys"},
            "data": {"values": [0, 2, 1, 0, 0, 4, 1, 0]},
            "predict": {"successes": 1, "thresholds": [3]},
        }
    }
    example_groups = {"wired": {"successes": 50, "failures": 12}, "wireless": {"successes": 50, "failures": 31}}
