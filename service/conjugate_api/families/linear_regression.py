from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from conjugate_api import limits
from conjugate_api.distributions.base import Belief, Distribution
from conjugate_api.distributions.joint.coefficients import INTERCEPT, Coefficients
from conjugate_api.distributions.joint.matrices import upper_root
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.autocorrelation import autocorrelation
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.normal_sample import squares
from conjugate_api.likelihoods.regression import Regression
from conjugate_api.numerics.elementwise import EPSILON, ONE, ZERO, Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, Name, optional
from conjugate_api.schemas.listed import ListedData
from conjugate_api.schemas.numbers import Domain, ListOf, Maybe, Values
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.regression_prior import NOISE, RegressionPrior
from conjugate_api.schemas.vectors import VectorData, VectorSummary, require_rows, stack

PREDICTOR = Domain(
    "a finite number, true or false",
    booleans=True,
    text_advice="for a category, send a column of true and false for each of its levels but one",
)


class LinearRegressionData(VectorData[Regression], ListedData[Regression]):
    """An outcome, and the predictors that explain it."""

    forms = ("x", "y"), ("y",)
    extras, raw_field = ("intercept",), "y"

    x: dict[Name, Annotated[Array, ListOf(PREDICTOR)]] | None = optional(
        "A column for each predictor, by name: numbers, or true and false.", max_length=limits.TERMS
    )
    y: Maybe[Values] = optional("The outcome, one for each row of `x`.")
    intercept: bool = Field(True, description="Whether the model has an intercept.")

    @property
    def names(self) -> list[str]:
        return [INTERCEPT] * self.intercept + sorted(self.x or {})

    @classmethod
    def domains(cls, *, fractional: bool) -> dict[str, Domain]:
        return super().domains(fractional=fractional) | {"x": PREDICTOR}

    def reduced(self, prior: Form) -> Self:
        data, x = super().reduced(prior), self.x or {}
        for name in (INTERCEPT, *NOISE):
            require(name not in x, "is a reserved name: rename this column", "x", name)
        require(bool(self.names) or self.y is None, "needs a column when there is no intercept", "x")
        require_rows(x, self.sample_size, "x")
        return data

    def _columns(self) -> tuple[Array, Array]:
        """The origins of the terms and of y, and the columns measured from them."""
        columns = stack({**dict(sorted((self.x or {}).items())), "": self.y}, self.sample_size, "x")
        means, deviations = self.centred(columns)
        if self.intercept:
            return np.append(0, means), np.vstack([np.ones(self.sample_size), deviations])
        return np.zeros(len(columns)), columns

    def likelihood(self) -> Regression:
        if not self.n:
            return Regression(self.names, ZERO, np.zeros(0), np.zeros(0))
        origin, columns = self._columns()
        return Regression(self.names, self.n, origin, upper_root(self.repeated(columns).T))

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        if self.n < 2 * len(self.names) + 6:
            return
        columns = self._columns()[1]
        x, y = columns[:-1].T / np.maximum(abs(columns[:-1]).max(axis=1), 1e-300), columns[-1]
        left, lengths, right = np.linalg.svd(self.repeated(x.T).T, full_matrices=False)
        independent = lengths > EPSILON * len(y) * lengths[0]
        basis = left[:, independent]
        residuals = y - x @ ((self.repeated(y) @ basis / lengths[independent]) @ right[independent])
        if (largest := groups.max(abs(residuals))) > 1e-9 * groups.max(abs(y)):
            yield checks.normality(
                residuals, groups, "residuals", "If `y` is positive with a long upper tail, send its logs."
            )
            yield from self._variance_checks(x.T, y - residuals, residuals / largest)
            if self.repeats is None:  # a tally of rows has no order
                yield from autocorrelation(residuals / largest, basis, self.x or {}, self.y)

    def _variance_checks(self, terms: Array, fitted: Array, residuals: Array) -> Iterable[checks.Check]:
        """Noise may follow the fit, a predictor, or a predictor's distance from its mean."""
        if self.x:
            predictors = np.vstack([terms[self.intercept :], fitted / max(abs(fitted).max(), 1e-300)])
            repeats = np.ones_like(fitted) if self.repeats is None else self.repeats
            yield checks.equal_variances(abs(residuals), np.vstack([predictors, predictors**2]), repeats)


class RegressionPrediction(Prediction[Coefficients, LinearRegressionData]):
    """Predicts y for one further row."""

    x: dict[Name, Annotated[Real, PREDICTOR]] | None = optional("The value of each predictor.", max_length=limits.TERMS)

    def distribution(self, belief: Coefficients, data: LinearRegressionData, quantity: str) -> Distribution:
        row, names = self.x or {}, [term for term in belief.terms if term != INTERCEPT]
        require(
            row.keys() == set(names),
            f"must give a value for each predictor and no other: {', '.join(names) or 'none'}",
            "x",
        )
        return belief.next_value(np.array([row.get(term, ONE) for term in belief.terms]))


class LinearRegressionFamily(Family[Coefficients, LinearRegressionData]):
    name = "linear-regression"
    measures = "An outcome that depends linearly on predictors: trends, calibrations"
    model = (
        "y is a linear function of the predictors plus normal noise. "
        "The coefficients and the noise variance have a normal-inverse-gamma prior."
    )
    prior_form, data_form, prediction_form = RegressionPrior, LinearRegressionData, RegressionPrediction
    summary_form = VectorSummary
    quantities = (INTERCEPT, "<name>", *NOISE)
    request_names_quantities, views = True, ("regression", "side_by_side")
    ranking_advice = "Send a predictor's name to rank its slopes, or intercept to rank the lines where every x is 0"

    def regression_rows(self, data: LinearRegressionData) -> tuple[Mapping[str, Array], Array] | None:
        return (data.x, data.y) if data.x and data.sample_size else None

    def quantities_of(self, belief: Coefficients) -> list[str]:
        return [*belief.terms, *NOISE]

    def marginal(self, belief: Coefficients, quantity: str, data: LinearRegressionData) -> Distribution:
        if quantity in NOISE:
            return belief.variance if quantity == "noise_variance" else belief.variance.raised(ONE / 2)
        return belief.coefficient(quantity)

    def part_behind(self, quantity: str, likelihood: Likelihood, prior: Coefficients) -> tuple[Likelihood[Any], Belief]:
        return (squares(likelihood.size, ZERO), prior.variance) if quantity in NOISE else (likelihood, prior)

    def draw(
        self, belief: Coefficients, data: LinearRegressionData, rng: np.random.Generator, n: int
    ) -> dict[str, Array]:
        coefficients, variances = belief.draw(rng, n)
        return dict(zip(self.quantities_of(belief), [*coefficients, variances, np.sqrt(variances)], strict=True))

    def axis_label(self, quantity: str) -> str:
        return super().axis_label(quantity) if quantity in self.quantities else f"Coefficient of {quantity}"

    examples = {
        "Is the first flowering day getting earlier?": {
            "prior": {"name": "reference"},
            "data": {
                "x": {"year": [2018, 2019, 2020, 2021, 2022, 2023, 2024]},
                "y": [112, 109, 110, 105, 107, 102, 101],
            },
            "quantity": "year",
            "thresholds": [0],
            "predict": {"x": {"year": 2025}},
        },
        "A calibration line with a proper prior": {
            "prior": {
                "terms": ["intercept", "load"],
                "mu": [0, 1],
                "precision": [[0.1, 0], [0, 1]],
                "shape": 2,
                "scale": 0.02,
            },
            "data": {"x": {"load": [1, 2, 3, 4, 5]}, "y": [1.1, 1.9, 3.2, 4.1, 4.9]},
            "quantity": "load",
        },
    }
    example_groups = {
        "valley": {"x": {"year": [2019, 2020, 2021, 2022, 2023, 2024]}, "y": [109, 110, 105, 107, 102, 101]},
        "ridge": {"x": {"year": [2019, 2020, 2021, 2022, 2023, 2024]}, "y": [124, 122, 125, 121, 123, 120]},
    }
