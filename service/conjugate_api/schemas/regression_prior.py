"""The ways to state a prior on regression coefficients."""

from typing import Annotated, Literal

import numpy as np

from conjugate_api.distributions.base import Params
from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.joint.coefficients import INTERCEPT, Centred, Coefficients
from conjugate_api.errors import require
from conjugate_api.likelihoods.regression import Regression
from conjugate_api.numerics.elementwise import ZERO
from conjugate_api.schemas.base import Model, optional, required
from conjugate_api.schemas.numbers import FINITE, Maybe, Positive, Shape, Vector
from conjugate_api.schemas.prior import NamedPrior
from conjugate_api.schemas.vectors import Matrix, Names, positive_definite, square, vector

NOISE = ("noise_variance", "noise_sd")


class CentredCoefficients(Model):
    """`mu` and `precision` about the data's centre, where they keep all their digits. Send it back unchanged."""

    x_origin: Vector = required("Where each term is measured from.")
    y_origin: Annotated[float, FINITE] = required("Where y is measured from.")
    mu: Vector = required("The coefficients' centre, from those origins.")
    root: Matrix = required("The upper Cholesky factor of the precision, from those origins.")

    def checked(self, size: int) -> Centred:
        origin, mu = vector(self.x_origin, size, "centred", "x_origin"), vector(self.mu, size, "centred", "mu")
        return Centred(origin, self.y_origin, mu, np.triu(square(self.root, size, "centred", "root")))


class RegressionPrior(NamedPrior[Regression]):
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

    def distribution(self, likelihood: Regression) -> Coefficients:
        assert self.terms
        size, variance = len(self.terms), InverseGamma(self.shape, self.scale)
        require(not set(NOISE) & set(self.terms), f"must not use the names {' or '.join(NOISE)}", "terms")
        mu = vector(self.mu, size, "mu")
        sent: Params = {**self.sent(), **({"centred": vars(self.centred)} if self.centred else {})}
        if self.centred:
            belief = Coefficients(self.terms, self.centred.checked(size), variance, sent)
            edited = "no longer matches terms, mu and precision: if you have edited those, remove it"
            require(self._agrees_with(belief) and _is_well_formed(belief), edited, "centred")
            return belief
        order = sorted(range(size), key=[term != INTERCEPT for term in self.terms].__getitem__)
        root = np.linalg.cholesky(positive_definite(self.precision or [], size, "precision")[np.ix_(order, order)]).T
        terms = [self.terms[index] for index in order]
        return Coefficients(terms, Centred(np.zeros(size), ZERO, mu[order], root), variance, sent)

    def _agrees_with(self, belief: Coefficients) -> bool:
        """Whether `mu` and `precision` are this belief's, to within their rounding."""
        precision, centred = square(self.precision or [], len(belief.terms), "precision"), belief.centred
        scales, slack = np.sqrt(belief.precision.diagonal()), 1e-9 * abs(belief.plain.mu)
        slack[0] += 1e-12 * (abs(centred.x_origin) @ abs(centred.mu) + abs(centred.y_origin))
        same_precision = (abs(precision - belief.precision) <= 1e-9 * np.outer(scales, scales)).all()
        return bool(same_precision and (abs(self.mu - belief.plain.mu) <= slack).all())


def _is_well_formed(belief: Coefficients) -> bool:
    """Any intercept comes first, and only a model that has one can move its origin."""
    centred, (first, *others) = belief.centred, belief.terms
    if INTERCEPT in others or centred.x_origin[0] != 0 or not (centred.root.diagonal() > 0).all():
        return False
    return first == INTERCEPT or not (centred.x_origin.any() or centred.y_origin)
