from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.errors import require
from conjugate_api.families.hierarchical import HierarchicalFamily, NewUnitPrediction, PopulationPrior, Seen, UnitsData
from conjugate_api.families.with_units import OwnEstimates
from conjugate_api.models.hierarchical.normal import NormalPosterior, NormalUnits
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional, required
from conjugate_api.schemas.numbers import POSITIVE, Maybe, PositiveValues, Values
from conjugate_api.schemas.scalar_priors import NormalPrior


class SeenEstimates(Seen):
    """The units of earlier requests, as `posterior.params` holds them."""

    values: Values = required("Each distinct unit's estimate.")
    standard_errors: PositiveValues = required("Each distinct unit's standard error.")


class HierarchicalNormalPrior(PopulationPrior):
    """In `reference`, the mean and the spread are flat. The spread is the sd between units."""

    mean: Maybe[NormalPrior] = optional("A prior for the population's mean.")
    seen: Maybe[SeenEstimates] = optional("Units that were seen since this prior was set.")


class HierarchicalNormalData(UnitsData):
    """An estimate for each unit, such as a study, with its standard error."""

    forms = ("values", "standard_errors"), ("values", "variances")
    kind = NormalUnits

    values: Maybe[Values] = optional("Each unit's estimate.")
    standard_errors: Maybe[PositiveValues] = optional("Each estimate's standard error, which is taken as known.")
    variances: Maybe[PositiveValues] = optional("Each estimate's squared standard error, in its place.")

    @property
    def sizes(self) -> Array | None:
        return self.standard_errors if self.variances is None else np.sqrt(self.variances)

    def by_unit(self, units: Groups) -> Self:
        require(units.sizes == 1, "estimates cannot be added up, so each unit must have one row")
        return self


class NewUnitEstimate(NewUnitPrediction):
    """Predicts the estimate of a new unit."""

    size_columns = {"standard_error": "standard_errors"}

    standard_error: Annotated[Real, POSITIVE] = Field(1.0, description="The new estimate's standard error.")

    def given(self, posterior: NormalPosterior) -> Distribution:
        return posterior.new_estimate(self.standard_error)


class HierarchicalNormalFamily(HierarchicalFamily[HierarchicalNormalData]):
    name = "hierarchical-normal"
    measures = "Estimates with standard errors, from studies that differ: random-effects meta-analysis"
    model = "Each unit has its own mean, and all are from one normal distribution, whose spread is integrated out."
    prior_form, data_form, prediction_form = HierarchicalNormalPrior, HierarchicalNormalData, NewUnitEstimate
    unit_prior_form = NormalPrior
    unit_parameter = "Effect"

    examples = {
        "Log odds ratios from six trials": {
            "prior": {"name": "reference"},
            "data": {
                "values": [-0.41, -0.12, -0.66, 0.08, -0.35, -0.52],
                "standard_errors": [0.2, 0.15, 0.3, 0.25, 0.12, 0.4],
            },
            "thresholds": [0],
        },
        "Two trials, with a prior for the spread of log odds ratios": {
            "prior": {"spread": {"half_normal": 0.5}},
            "data": {"values": [-0.41, -0.12], "standard_errors": [0.2, 0.15]},
            "thresholds": [0],
        },
    }
    example_groups = {
        "adults": {"values": [-0.41, -0.12, -0.66, -0.35, -0.52], "standard_errors": [0.2, 0.15, 0.3, 0.12, 0.4]},
        "children": {"values": [0.08, -0.2, 0.15, -0.05, 0.02], "standard_errors": [0.25, 0.2, 0.3, 0.18, 0.22]},
    }

    def own_estimates(self, data: HierarchicalNormalData, level: float) -> OwnEstimates:
        values, standard_errors, _ = data.columns()
        reach = -special.ndtri((1 - level) / 2) * standard_errors
        return OwnEstimates(values, values - reach, values + reach)
