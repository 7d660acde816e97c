from collections import Counter
from typing import Any, Literal

import numpy as np
from pydantic import field_validator

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.dirichlet import Dirichlet
from conjugate_api.errors import require
from conjugate_api.families.base import ITSELF, Family, Profile
from conjugate_api.families.beta_binomial import TrialsPrediction
from conjugate_api.forms.base import Name, optional
from conjugate_api.forms.data import Data
from conjugate_api.forms.numbers import Count, Shape
from conjugate_api.forms.priors import Prior
from conjugate_api.likelihoods.multinomial import Multinomial
from conjugate_api.numerics.elementwise import Real


class DirichletPrior(Prior):
    """A Dirichlet distribution for shares that sum to 1."""

    forms = ("alpha",), ("name",)

    alpha: dict[Name, Shape] | None = optional(
        "The prior count of each category.", min_length=2, max_length=limits.CATEGORIES
    )
    name: Literal["uniform", "jeffreys"] | None = optional(
        "A prior count of 1, or of 0.5, for each category in the data."
    )

    def distribution(self, likelihood: Any) -> Dirichlet:
        return Dirichlet(self.alpha or {})


class DirichletMultinomialData(Data):
    """Outcomes that each fall in one category."""

    forms = ("counts",), ("values",)

    counts: dict[Name, Count] | None = optional(
        "How many outcomes fell in each category.", max_length=limits.CATEGORIES
    )
    values: list[Name] | None = optional("Each outcome's category, as text.", max_length=limits.ROWS, fail_fast=True)

    @field_validator("values", mode="before")
    @classmethod
    def _numbers_as_labels(cls, sent: Any) -> Any:
        """Such as the faces of a die."""
        return [str(label) if type(label) is int else label for label in sent] if type(sent) is list else sent

    def summarise(self, observed: bool) -> bool:
        if self.values is not None:
            self.counts = {name: np.float64(count) for name, count in Counter(self.values).items()}
            require(
                len(self.counts) <= limits.CATEGORIES,
                f"has over the limit of {limits.CATEGORIES:,} categories",
                "values",
            )
        return observed

    def echo(self) -> dict[str, Any]:
        counts = {name: int(count) for name, count in sorted((self.counts or {}).items())}
        return {"counts": counts} | ({"weight": self.weight} if self.weight else {})

    def likelihood(self) -> Multinomial:
        return Multinomial(dict(sorted((self.counts or {}).items())), "counts" if self.values is None else "values")

    def log_constant(self) -> Real:
        likelihood = self.likelihood()
        splits = likelihood.splits(likelihood.counts)
        return np.sum(splits.log_total_peak if self.values is None else splits.log_peak)


class CategoryPrediction(TrialsPrediction):
    """Predicts how many further outcomes fall in the category that `quantity` names."""

    def distribution(self, belief: Any, data: Any, quantity: str) -> Distribution:
        return super().distribution(belief.shares[quantity], data, quantity)


class DirichletMultinomialFamily(Family):
    name = "dirichlet-multinomial"
    measures = "Outcomes in several categories: polls, species, error types"
    model = "Each outcome falls independently in one category. The categories' shares have a Dirichlet prior."
    rule = "each category's alpha gains its count"
    prior_form, data_form, prediction_form = DirichletPrior, DirichletMultinomialData, CategoryPrediction
    quantities = ("<category>",)
    quick = False

    def quantities_of(self, belief: Dirichlet) -> list[str]:
        return belief.categories

    def marginal(self, belief: Dirichlet, quantity: str, data: Any) -> Distribution:
        return belief.shares[quantity]

    def marginal_extras(self, belief: Dirichlet) -> dict[str, dict[str, Real]]:
        return {
            name: {"probability_largest": p}
            for name, p in zip(belief.categories, belief.probabilities_largest(), strict=True)
        }

    def draw(self, belief: Dirichlet, data: Any, rng: np.random.Generator, n: int) -> dict[str, Real]:
        return dict(zip(belief.categories, rng.dirichlet(belief.alpha, n).T, strict=True))

    def profile(self, likelihood: Multinomial, quantity: str, data: Any) -> Profile:
        return ITSELF.profile(likelihood.against_the_rest(quantity))

    def axis_label(self, quantity: str) -> str:
        return f"Share of {quantity}"

    examples = {
        "Who leads a poll?": {
            "prior": {"name": "uniform"},
            "data": {"counts": {"yes": 486, "no": 441, "undecided": 73}},
            "quantity": "yes",
            "thresholds": [0.5],
        },
    }
    example_groups = {
        "north": {"counts": {"yes": 240, "no": 221, "undecided": 39}},
        "south": {"counts": {"yes": 266, "no": 200, "undecided": 34}},
    }
