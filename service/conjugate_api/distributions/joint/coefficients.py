"""The normal-inverse-gamma belief about regression coefficients."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular

from conjugate_api.distributions.base import Belief, Params
from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.joint.matrices import upper_root
from conjugate_api.distributions.joint.normal_inverse_gamma import scale_mixed_normal
from conjugate_api.errors import require
from conjugate_api.numerics.elementwise import Array, Real

INTERCEPT = "intercept"


def stacked_root(*parts: Array) -> Array:
    """The upper-triangular R whose R'R is the cross-product of all these sets of rows of [terms, y]."""
    rows = np.vstack(parts)
    # A prior far from the origin has one huge row. Householder's QR keeps the small rows' digits if that is first.
    return upper_root(rows[np.lexsort((-abs(rows[:, :-1]).max(axis=1), rows[:, 0] == 0))])


@dataclass
class Centred:
    """Coefficients for x and y measured from an origin. Only the intercept, which comes first, depends on that.

    A precision matrix for x near 1e9 cannot hold its own information in doubles. Its root about the data's mean can.
    """

    x_origin: Array  # This is 0 for the intercept, and for every term if there is no intercept.
    y_origin: float
    mu: Array
    root: Array  # This is upper triangular, and the precision is root' · root.

    @property
    def rows(self) -> Array:
        """Made-up rows of [terms, y] that would say as much about the coefficients as this belief does."""
        return np.column_stack([self.root, self.root @ self.mu])

    def moved(self, x_origin: Array, y_origin: float) -> "Centred":
        step, mu = x_origin - self.x_origin, self.mu.copy()
        mu[0] += (self.y_origin - y_origin) + step @ mu
        return Centred(x_origin, y_origin, mu, self.root - np.outer(self.root[:, 0], step))


class Coefficients(Belief):
    """p(b, v) = normal(b; mu, v · precision⁻¹) · inverse-gamma(v), for coefficients b and a noise variance v."""

    name = "normal-inverse-gamma"

    def __init__(
        self, terms: list[str], centred: Centred, variance: InverseGamma, as_sent: Params | None = None
    ) -> None:
        self.terms, self.centred, self.variance, self.as_sent = terms, centred, variance, as_sent

    @cached_property
    def plain(self) -> Centred:
        return self.centred.moved(np.zeros(len(self.terms)), 0.0)

    @cached_property
    def precision(self) -> Array:
        return self.plain.root.T @ self.plain.root

    def faded(self, keep: Real, toward: Self) -> "Coefficients":
        require(set(self.terms) == set(toward.terms), "must have the same terms as `prior`", "toward")
        if not (self.proper or toward.proper):
            return self
        own, order = self.centred, [toward.terms.index(term) for term in self.terms]
        other = toward.centred
        other = Centred(other.x_origin[order], other.y_origin, other.mu[order], other.root[:, order])
        root = stacked_root(np.sqrt(keep) * own.rows, np.sqrt(1 - keep) * other.moved(own.x_origin, own.y_origin).rows)
        mu = solve_triangular(root[:-1, :-1], root[:-1, -1], check_finite=False)
        variance = self.variance.faded(keep, toward.variance).plus(0, root[-1, -1] ** 2 / 2)
        return Coefficients(self.terms, Centred(own.x_origin, own.y_origin, mu, root[:-1, :-1]), variance)

    @property
    def params(self) -> Params:
        if self.as_sent:
            return self.as_sent
        params = {"terms": self.terms, "mu": self.plain.mu, "precision": self.precision, **self.variance.params}
        ill_conditioned = (self.plain.root.diagonal() ** 2 < 1e-4 * self.precision.diagonal()).any()
        if self.proper and (ill_conditioned or self.centred.y_origin**2 > 1e8 * self.variance.centre):
            params["centred"] = vars(self.centred)
        return params

    @property
    def proper(self) -> bool:
        return bool(self.centred.root.diagonal().all() and self.variance.proper)

    @property
    def in_range(self) -> bool:
        return bool(
            self.proper
            and self.variance.in_range
            and np.isfinite(self.precision).all()
            and np.isfinite(self.plain.mu).all()
        )

    def _spread(self, rows: Array) -> Array:
        """The sd of each row's product with the centred coefficients, per unit of noise sd."""
        return np.asarray(
            np.hypot.reduce(
                solve_triangular(self.centred.root, rows.T, trans="T", check_finite=False), axis=0, initial=0
            )
        )

    @cached_property
    def spreads(self) -> Array:
        rows = np.eye(len(self.terms))
        rows[0] -= self.centred.x_origin
        return self._spread(rows)

    def coefficient(self, term: str) -> StudentT:
        index = self.terms.index(term)
        return scale_mixed_normal(self.variance, self.plain.mu[index], self.spreads[index])

    def mean_value(self, x: Array, noise: float = 0.0) -> StudentT:
        """The expected y at a row of terms, or at each of several rows. `noise` adds so many noise sds."""
        rows = x - self.centred.x_origin
        location = self.centred.y_origin + rows @ self.centred.mu
        return scale_mixed_normal(self.variance, location, np.hypot(noise, self._spread(rows)))

    def next_value(self, x: Array) -> StudentT:
        return self.mean_value(x, noise=1)

    def draw(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Joint draws of the coefficients, with one row for each term, and of the noise variance."""
        variances = self.variance.draw(rng, n)
        errors = solve_triangular(self.centred.root, rng.standard_normal((len(self.terms), n))) * np.sqrt(variances)
        errors[0] -= self.centred.x_origin @ errors
        return self.plain.mu[:, None] + errors, variances
