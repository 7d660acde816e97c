"""Linear regression by QR on centred columns. No normal equations are formed."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from scipy.linalg import solve_triangular

from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.joint.coefficients import INTERCEPT, Centred, Coefficients, stacked_root
from conjugate_api.distributions.joint.matrices import upper_root
from conjugate_api.distributions.joint.normal_inverse_gamma import scale_mixed_normal
from conjugate_api.errors import Refusal, listed, require
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER, PriorCheck
from conjugate_api.likelihoods.normal_sample import location_check, squares, variance_check
from conjugate_api.numerics.elementwise import EPSILON, ZERO, Array, Real
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI


@dataclass
class Regression(Likelihood[Coefficients]):
    terms: list[str]
    n: Real
    origin: Array  # of each term, and then of y
    root: Array  # of the columns [terms, y], measured from the origin

    def _solve(self, prior: Coefficients) -> tuple[Centred, float]:
        """The posterior coefficients, and the sum of squares left over from the data and the prior."""
        self._require_terms(prior.terms)
        proper, size = prior.proper, len(prior.terms)
        require(bool(proper or self.n > size), f"needs more rows than the {size} terms, or a proper prior", "y")
        order = [*map(self.terms.index, prior.terms), -1]
        origin, data = self.origin[order], self.root[:, order]
        root = stacked_root(prior.centred.moved(origin[:-1], origin[-1]).rows, data)
        noise = 1e-9 * np.hypot.reduce(data, axis=0) + 4 * EPSILON * abs(origin) * np.sqrt(self.n)
        if (redundant := root.diagonal()[:-1] <= noise[:-1]).any():
            raise _collinear(prior.terms, root, int(redundant.argmax()))
        if not proper:
            require(
                root[-1, -1] > 1e-5 * noise[-1] + 2 * EPSILON * abs(origin[-1]),
                "is fitted exactly, which leaves no noise to estimate: send a proper prior",
                "y",
            )
        mu = solve_triangular(root[:-1, :-1], root[:-1, -1], check_finite=False)
        return Centred(origin[:-1], origin[-1], mu, root[:-1, :-1]), root[-1, -1] ** 2

    def _require_terms(self, terms: list[str]) -> None:
        for term in sorted(set(self.terms) ^ set(terms)):
            if term == INTERCEPT:
                raise Refusal("must be true just when the prior's terms include intercept", INTERCEPT)
            require(term in terms, "is not among the prior's terms", "x", term)
            raise Refusal("is required: it is one of the prior's terms", "x", term)

    def update(self, prior: Coefficients) -> Coefficients:
        centred, left_over = self._solve(prior)
        return Coefficients(prior.terms, centred, squares(self.n, left_over).update_one(prior.variance))

    def __add__(self, other: Self) -> Self:
        # Moving the other's origin adds a multiple of the intercept's column to each of the rest.
        moved = other.root + np.outer(other.root[:, 0], other.origin - self.origin)
        return replace(self, n=self.n + other.n, root=upper_root(np.vstack([self.root, moved])))

    def scaled(self, weight: Real) -> Self:
        return replace(self, n=weight * self.n, root=np.sqrt(weight) * self.root)

    def log_evidence(self, prior: Coefficients) -> Real:
        centred, left_over = self._solve(prior)
        noise = squares(self.n, left_over)
        narrowing = np.log(centred.root.diagonal() / prior.centred.root.diagonal()).sum()
        return cast(Real, noise.log_evidence_of(prior.variance) + noise.log_peak - self.n * LOG_ROOT_TWO_PI - narrowing)

    @property
    def size(self) -> Real:
        return self.n

    def named_prior(self, name: str) -> Coefficients:
        require(self.n > 0, "is improper, and takes its terms from the data: send x and y", "name")
        size = len(self.terms)
        flat = Centred(np.zeros(size), ZERO, np.zeros(size), np.zeros((size, size)))
        return Coefficients(self.terms, flat, InverseGamma(ZERO - size / 2, ZERO))

    def _least_squares(self) -> Coefficients | None:
        """None where the data alone give no estimate."""
        try:
            return self.update(self.named_prior("reference"))
        except Refusal:
            return None

    def prior_decides(self, prior: Coefficients, posterior: Coefficients) -> bool:
        return bool(prior.proper and prior.variance.shape <= NEARLY_IMPROPER and self._least_squares() is None)

    def prior_checks(self, prior: Coefficients, posterior: Coefficients) -> list[PriorCheck]:
        if not prior.proper or (fit := self._least_squares()) is None:
            return []
        checks = [variance_check(squares(2 * fit.variance.shape, 2 * fit.variance.scale), prior.variance)]
        for term, value, spread in zip(fit.terms, fit.plain.mu, fit.spreads, strict=True):
            index = prior.terms.index(term)
            predictive = scale_mixed_normal(
                prior.variance, prior.plain.mu[index], np.hypot(prior.spreads[index], spread)
            )
            checks.append(location_check(value, predictive, posterior.coefficient(term)))
        return checks


def _collinear(terms: list[str], root: Array, index: int) -> Refusal:
    """For the first term that is a combination of earlier ones. Back substitution gives that combination."""
    earlier, column = root[:index, :index], root[:index, index]
    parts = abs(solve_triangular(earlier, column, check_finite=False)) * np.hypot.reduce(earlier, axis=0, initial=0)
    matters = parts > 1e-6 * np.hypot.reduce(column, initial=0)  # smaller parts are rounding, or the prior's
    others = [term for term, named in zip(terms, matters, strict=False) if named and term != INTERCEPT]
    cause = f"is collinear with {listed(others, 10)}" if others else "is constant"
    advice = "and the prior is too vague to set its coefficient: drop a column, or send a proper, firmer prior"
    return Refusal(f"{cause}, {advice}", "x", *[terms[index]] * (terms[index] != INTERCEPT))
