"""`empirical`: the rows are units of the matching hierarchical family, with heavier tails if some rows need them."""

from dataclasses import dataclass, fields
from typing import cast

import numpy as np

from conjugate_api.distributions.base import Belief, Distribution
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.models.hierarchical.conjugate_fit import ConjugateFit
from conjugate_api.models.hierarchical.outliers import fit_outliers
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.models.hierarchical.unit_posteriors import RowPosteriors, UnitPosteriors
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.batch.request import RowsRequest
from conjugate_api.operations.common.inference import Inference


@dataclass(slots=True, kw_only=True)
class _RowsInference(Inference):
    """The prior and the posterior are the nearest conjugates, and the marginal is exact."""

    exact: Distribution

    def marginal(self, quantity: str, belief: Belief | None = None) -> Distribution:
        # A family with `empirical` has one parameter, and its quantities need only that parameter's distribution.
        return self.family.marginal(belief or cast(Belief, self.exact), quantity, self.data)


class Empirical:
    def __init__(self, family: Family, likelihood: Likelihood, rows: int, request: RowsRequest) -> None:
        assert family.rows_as_units
        self.kind = family.rows_as_units
        population = Population(self.kind.tally(*self._columns(likelihood, rows), np.ones(rows)))
        require(population.units.count > 0, "needs rows with data, to learn their population from", "prior", "name")
        advice = f"needs {self.kind.needs} among the rows, to learn their population from. Send a prior of your own"
        require(population.proper, advice, "prior", "name")
        ((_, posterior),) = population.posteriors
        if outliers := fit_outliers(population.units, posterior.best_fit):
            population = Population(outliers.core_of(population.units))
        self.posteriors = UnitPosteriors(population, request.level, request.quantiles or (), outliers)
        self.nearest = ConjugateFit(self.posteriors.new_unit, population.units).nearest()

    def _columns(self, likelihood: Likelihood, rows: int) -> tuple[Array, Array]:
        values, sizes = self.kind.columns(likelihood)
        return np.broadcast_to(values, rows), np.broadcast_to(sizes, rows)

    def applied(self, inference: Inference, shape: tuple[int, ...]) -> Inference:
        """From some rows' inference under the nearest conjugate prior."""
        exact = RowPosteriors(self.posteriors, *self._columns(inference.likelihood, int(np.prod(shape))))
        mean, sd = exact.mean, exact.sd
        # A row with no data may have no moments, and then keeps the prior.
        mean, sd = np.where(sd < np.inf, mean, self.nearest.mean), np.where(sd < np.inf, sd, self.nearest.sd)
        parts = {each.name: getattr(inference, each.name) for each in fields(inference) if each.init}
        parts["posterior"] = self.kind.conjugate.with_moments(mean.reshape(shape)[()], sd.reshape(shape)[()])
        return _RowsInference(**parts, exact=exact)
