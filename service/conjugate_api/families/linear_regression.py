from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from pydantic import Field

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.coefficients import INTERCEPT, Centred, Coefficients
from conjugate_api.distributions.gamma import InverseGamma
from conjugate_api.errors import require
from conjugate_api.families.base import (
    Family,
    Prediction,
)
from conjugate_api.forms.base import Model, Name, optional, required
from conjugate_api.forms.data import Data, VectorSummary
from conjugate_api.forms.numbers import (
    Finite,
    Maybe,
    Positive,
    Shape,
    Values,
    Vector,
)
from conjugate_api.forms.priors import (
    Prior,
)
from conjugate_api.forms.vectors import Matrix, NamedColumns, Names, centred, positive_definite, square, stack, vector
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.regression import Regression, upper_root
from conjugate_api.numerics.elementwise import ONE, ZERO, Real
from conjugate_api.numerics.groups import Groups

NOISE = ("noise_variance", "noise_sd")


class CentredCoefficients(Model):
    """`mu` and `precision` about the data's centre, where they keep all their digits. Send it back unchanged."""

    x_origin: Vector = required("Where each term is measured from.")
    y_origin: Finite = required("Where y is measured from.")
    mu: Vector = required("The coefficients' centre, from those origins.")
    root: Matrix = required("The upper Cholesky factor of the precision, from those origins.")


class RegressionPrior(Prior):
    """The noise variance is inverse-gamma. Given it, the coefficients are normal with it times precision⁻¹."""

    forms = ("terms", "mu", "precision", "shape", "scale"), ("name",)
    extras = ("centred",)

    terms: Names | None = optional("The coefficients' names: `intercept`, if there is one, and each name in `x`.")
    mu: Maybe[Vector] = optional("The prior's centre for each term, in units of y per unit of that term.")
    precision: Matrix | None = optional(
        "A positive-definite matrix in the order of `terms`, in the unit of X'X. Small is vague."
    )
    shape: Maybe[Shape] = optional("The noise variance's shape: half the observations that it is worth.")
    scale: Maybe[Positive] = optional("The noise variance's scale: shape times a guess at that variance.")
    centred: CentredCoefficients | None = optional(
        "Returned when `precision` alone would lose digits, as with calendar years."
    )
    name: Literal["reference"] | None = optional("Density ∝ 1 / variance, which gives least squares. It is improper.")

    def distribution(self, likelihood: Any) -> Coefficients:
        assert self.terms
        size, variance = len(self.terms), InverseGamma(self.shape, self.scale)
        require(not set(NOISE) & set(self.terms), f"must not use the names {' or '.join(NOISE)}", "terms")
        mu = vector(self.mu, size, "mu")
        sent = self.sent() | ({"centred": self.centred.__dict__} if self.centred else {})
        if self.centred:
            return self._from_centred(
                self.centred, Coefficients(self.terms, self._centred(self.centred, size), variance, sent)
            )
        order = sorted(range(size), key=[term != INTERCEPT for term in self.terms].__getitem__)
        root = np.linalg.cholesky(positive_definite(self.precision or [], size, "precision")[np.ix_(order, order)]).T
        return Coefficients(
            [self.terms[index] for index in order], Centred(np.zeros(size), ZERO, mu[order], root), variance, sent
        )

    def _centred(self, sent: CentredCoefficients, size: int) -> Centred:
        origin, mu = vector(sent.x_origin, size, "centred", "x_origin"), vector(sent.mu, size, "centred", "mu")
        return Centred(origin, sent.y_origin, mu, np.triu(square(sent.root, size, "centred", "root")))

    def _from_centred(self, sent: CentredCoefficients, belief: Coefficients) -> Coefficients:
        precision, scales = (
            square(self.precision or [], len(belief.terms), "precision"),
            np.sqrt(belief.precision.diagonal()),
        )
        slack = 1e-9 * abs(belief.plain.mu)
        slack[0] += 1e-12 * (abs(sent.x_origin) @ abs(sent.mu) + abs(sent.y_origin))
        agrees = (abs(precision - belief.precision) <= 1e-9 * np.outer(scales, scales)).all() and (
            abs(self.mu - belief.plain.mu) <= slack
        ).all()
        placed = (
            INTERCEPT not in belief.terms[1:] and sent.x_origin[0] == 0 and (belief.centred.root.diagonal() > 0).all()
        )
        placed = placed and (belief.terms[0] == INTERCEPT or not (sent.x_origin.any() or sent.y_origin))
        require(
            bool(agrees and placed),
            "no longer matches terms, mu and precision: if you have edited those, remove it",
            "centred",
        )
        return belief


class LinearRegressionData(Data):
    """An outcome, and the predictors that explain it."""

    forms = ("x", "y"), ("y",)
    extras = ("intercept",)

    x: NamedColumns | None = optional("A column of numbers for each predictor, by name.")
    y: Maybe[Values] = optional("The outcome, one for each row of `x`.")
    intercept: bool = Field(True, description="Whether the model has an intercept.")

    @property
    def terms(self) -> list[str]:
        return [INTERCEPT] * self.intercept + sorted(self.x or {})

    @property
    def sample_size(self) -> int:
        return 0 if self.y is None else int(self.y.size)

    def summarise(self, observed: bool) -> bool:
        for name in (INTERCEPT, *NOISE):
            require(name not in (self.x or {}), "is a reserved name: rename this column", "x", name)
        require(bool(self.terms) or not observed, "needs a column when there is no intercept", "x")
        stack(
            {name: column for name, column in (self.x or {}).items() if column.size != self.sample_size},
            self.sample_size,
            "x",
        )
        return self.sample_size > 0

    def _columns(self) -> tuple[Real, Real]:
        """The origins of the terms and of y, and the columns measured from them."""
        columns = stack({**dict(sorted((self.x or {}).items())), None: self.y}, self.sample_size, "x")
        means, deviations = centred(columns)
        if self.intercept:
            return np.append(0, means), np.vstack([np.ones(self.sample_size), deviations])
        return np.zeros(len(columns)), columns

    def likelihood(self) -> Regression:
        if not self.sample_size:
            return Regression(self.terms, ZERO, np.zeros(0), np.zeros(0))
        origin, columns = self._columns()
        return Regression(self.terms, np.float64(self.sample_size), origin, upper_root(columns.T))

    def log_constant(self) -> Real:
        return ZERO

    def echo(self) -> dict[str, Any]:
        return {"n": self.sample_size, "names": self.terms} | ({"weight": self.weight} if self.weight else {})

    def fit_checks(self, groups: Groups) -> Iterable[checks.Check]:
        if self.sample_size >= 2 * len(self.terms) + 6:
            columns = self._columns()[1]
            x, y = columns[:-1].T / np.maximum(abs(columns[:-1]).max(axis=1), 1e-300), columns[-1]
            residuals = y - x @ np.linalg.lstsq(x, y)[0]
            if abs(residuals).max() > 1e-9 * abs(y).max():
                yield checks.normality(residuals, groups, "residuals")


class RegressionPrediction(Prediction):
    """Predicts y for one further row."""

    x: dict[Name, Finite] | None = optional("The value of each predictor.", max_length=limits.TERMS)

    def distribution(self, belief: Coefficients, data: Any, quantity: str) -> Distribution:
        row, names = self.x or {}, [term for term in belief.terms if term != INTERCEPT]
        require(
            row.keys() == set(names),
            f"must give a value for each predictor and no other: {', '.join(names) or 'none'}",
            "x",
        )
        return belief.next_value(np.array([row.get(term, ONE) for term in belief.terms]))


class LinearRegressionFamily(Family):
    name = "linear-regression"
    measures = "An outcome that depends linearly on predictors: trends, calibrations"
    model = (
        "y is a linear function of the predictors plus normal noise. "
        "The coefficients and the noise variance have a normal-inverse-gamma prior."
    )
    rule = (
        "precision gains X'X, mu moves to the penalised least-squares fit, shape gains n / 2, and scale half the "
        "squared residuals"
    )
    prior_form, data_form, prediction_form = RegressionPrior, LinearRegressionData, RegressionPrediction
    summary_form = VectorSummary
    quantities = (INTERCEPT, "<name>", *NOISE)
    quick = False

    def quantities_of(self, belief: Coefficients) -> list[str]:
        return [*belief.terms, *NOISE]

    def marginal(self, belief: Coefficients, quantity: str, data: Any) -> Distribution:
        if quantity in NOISE:
            return belief.variance if quantity == "noise_variance" else belief.variance.raised(ONE / 2)
        return belief.coefficient(quantity)

    def draw(self, belief: Coefficients, data: Any, rng: np.random.Generator, n: int) -> dict[str, Real]:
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
