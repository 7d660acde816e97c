from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
from pydantic import field_validator

from conjugate_api import limits
from conjugate_api.analysis.ranking import probabilities_largest
from conjugate_api.distributions.base import Distribution, Params
from conjugate_api.distributions.discrete.beta_binomial import beta_binomial
from conjugate_api.distributions.joint.dirichlet import Dirichlet
from conjugate_api.errors import require
from conjugate_api.families.base import Family, Profile
from conjugate_api.families.scalar import ITSELF
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.likelihoods.multinomial import Multinomial
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.schemas.base import Form, Name, optional
from conjugate_api.schemas.data import CountedData, as_count, whole
from conjugate_api.schemas.numbers import Count, Shape
from conjugate_api.schemas.prediction import FurtherTrials
from conjugate_api.schemas.prior import NamedPrior


class DirichletPrior(NamedPrior[Multinomial]):
    """A Dirichlet distribution for shares that sum to 1."""

    forms = ("alpha",), ("name",)

    alpha: dict[Name, Shape] | None = optional(
        "The prior count of each category.", min_length=2, max_length=limits.CATEGORIES
    )
    name: Literal["uniform", "jeffreys"] | None = optional(
        "A prior count of 1, or of 0.5, for each category in the data."
    )

    def distribution(self, likelihood: Multinomial) -> Dirichlet:
        return Dirichlet(self.alpha or {})


class DirichletMultinomialData(CountedData[Multinomial]):
    """Outcomes that each fall in one category."""

    forms = ("counts",), ("values",)

    counts: dict[Name, Count] | None = optional(
        "How many outcomes fell in each category.", max_length=limits.CATEGORIES
    )
    values: list[Name] | None = optional("Each outcome's category, as text.", max_length=limits.ROWS, fail_fast=True)

    @field_validator("values", mode="before")
    @classmethod
    def _numbers_as_labels(cls, sent: object) -> object:
        """Such as the faces of a die."""
        return [str(label) if type(label) is int else label for label in sent] if type(sent) is list else sent

    def reduced(self, prior: Form) -> Self:
        data = super().reduced(prior)
        if self.values is None:
            if self.fractional or not self.counts:
                return data
            rounded = {name: whole(n, "counts", name) for name, n in self.counts.items()}
            return data.model_copy(update={"counts": rounded})
        self.require_paired("repeats", self.repeats)
        counts: defaultdict[str, float] = defaultdict(np.float64)
        tally = Counter(self.values).items() if self.repeats is None else zip(self.values, self.repeats, strict=True)
        for name, times in tally:
            counts[name] += times
        require(len(counts) <= limits.CATEGORIES, f"has over the limit of {limits.CATEGORIES:,} categories", "values")
        return data.model_copy(update={"counts": counts})

    def summary(self) -> Params:
        counts = {name: as_count(float(count)) for name, count in sorted((self.counts or {}).items())}
        return {"counts": counts} | {name: sent for name in ("weight", "fractional") if (sent := getattr(self, name))}

    @property
    def summary_counts(self) -> list[Real]:
        return list((self.counts or {}).values())

    def events_behind(self, quantity: str) -> Events:
        category = self.likelihood().against_the_rest(quantity)
        return Events(category.successes, category.size, in_trials=True)

    def likelihood(self) -> Multinomial:
        return Multinomial(dict(sorted((self.counts or {}).items())), "counts" if self.values is None else "values")

    def log_constant(self) -> Real:
        likelihood = self.likelihood()
        splits = likelihood.splits(likelihood.counts)
        return np.sum(splits.log_total_peak if self.values is None else splits.log_peak)


class CategoryPrediction(FurtherTrials[Dirichlet, DirichletMultinomialData]):
    """Predicts how many further outcomes fall in the category that `quantity` names."""

    def distribution(self, belief: Dirichlet, data: DirichletMultinomialData, quantity: str) -> Distribution:
        return beta_binomial(self.trials, belief.shares[quantity].alpha, belief.shares[quantity].beta)


class DirichletMultinomialFamily(Family[Dirichlet, DirichletMultinomialData]):
    name = "dirichlet-multinomial"
    measures = "Outcomes in several categories: polls, species, error types"
    model = "Each outcome falls independently in one category. The categories' shares have a Dirichlet prior."
    prior_form, data_form, prediction_form = DirichletPrior, DirichletMultinomialData, CategoryPrediction
    quantities = ("<category>",)
    request_names_quantities, views = True, ("predictive", "side_by_side")

    def quantities_of(self, belief: Dirichlet) -> list[str]:
        return belief.categories

    def marginal(self, belief: Dirichlet, quantity: str, data: DirichletMultinomialData) -> Distribution:
        return belief.shares[quantity]

    def probabilities_largest(self, belief: Dirichlet) -> Mapping[str, float]:
        return dict(zip(belief.categories, probabilities_largest(belief), strict=True))

    def draw(
        self, belief: Dirichlet, data: DirichletMultinomialData, rng: np.random.Generator, n: int
    ) -> dict[str, Array]:
        return dict(zip(belief.categories, rng.dirichlet(belief.alpha, n).T, strict=True))

    def profile(self, quantity: str, data: DirichletMultinomialData) -> Profile:
        return ITSELF.profile(data.weighted_likelihood().against_the_rest(quantity))

    def axis_label(self, quantity: str) -> str:
        return f"Share of {quantity}"

    examples = {
        "Who leads a poll?": {
            "prior": {"name": "jeffreys"},
            "data": {"counts": {"yes": 486, "no": 441, "undecided": 73}},
            "quantity": "yes",
            "thresholds": [0.5],
        }
    }
    example_groups = {
        "north": {"counts": {"yes": 240, "no": 221, "undecided": 39}},
        "south": {"counts": {"yes": 266, "no": 200, "undecided": 34}},
    }
