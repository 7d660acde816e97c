"""Each unit's estimate from its own data, and its posterior given all the units."""

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import brief
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.errors import Refusal, require
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.models.hierarchical.unit_posteriors import RowPosteriors, UnitPosteriors
from conjugate_api.operations.common.figure import threshold_marks
from conjugate_api.operations.common.forest import forest_panel
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import percent, rounded
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.plots.chart import Mark, Panel


def shrinkage_panel(inference: Inference, quantity: str, request: UpdateRequest) -> Panel:
    population = inference.posterior
    if not isinstance(population, Population) or not population.units.count:
        raise Refusal("needs a hierarchical family with data", "figure", "view")
    units = population.units
    count = units.values.size
    require(count <= limits.FOREST_ROWS, f"holds at most {limits.FOREST_ROWS:,} different units", "figure", "view")
    rows = RowPosteriors(UnitPosteriors(population, request.level), units.values, units.sizes)
    # Equal units are tallied, so each is named by its data.
    names = [
        f"{brief(value)} {'±' if units.conjugate.link is IDENTITY else 'in'} {brief(size)}"
        + f" ({brief(weight)} units)" * bool(weight != 1)
        for value, size, weight in zip(units.values, units.sizes, units.weights, strict=True)
    ]
    centre = inference.marginal("mean").quantile(0.5)
    marks = [Mark(centre, f"The population's mean, {rounded(centre)}", "own"), *threshold_marks(request.thresholds)]
    columns = np.array([rows.mean, *rows.interval(request.level), units.plain(units.values, units.sizes).best_fit])
    return forest_panel(
        "Each unit's true value", f"Posterior mean and {percent(request.level)} interval", names, columns, marks
    )
