"""What the two ratio families share: each unit has a treated arm and a control, and the log ratios are normal."""

from collections.abc import Callable
from typing import ClassVar, Self, TypeVar, cast

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.errors import require
from conjugate_api.families.hierarchical import PopulationPrior, TallyData, UnitsSummary
from conjugate_api.families.with_units import FamilyWithUnits, OwnEstimates, ShrunkenEstimates
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.models.hierarchical.two_arms import TwoArmUnits
from conjugate_api.models.hierarchical.unit_ratios import likelihood_intervals, shrunken_ratios
from conjugate_api.models.hierarchical.units import distinct
from conjugate_api.numerics.elementwise import Array, Flags, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Maybe
from conjugate_api.schemas.scalar_priors import NormalPrior

CONTROL = "control_"  # Each field of the control arm is the treated arm's, after this prefix.


class RatioPrior(PopulationPrior):
    forms = ("name",), ("log_ratio",), ("spread",), ("log_ratio", "spread")
    mean_field = TwoArmUnits.mean_field

    log_ratio: Maybe[NormalPrior] = optional("A prior for the mean of the units' log ratios. At 0 the arms are alike.")


class TwoArmData(TallyData):
    kind: ClassVar[type[TwoArmUnits]]

    def by_arm(self, units: Groups, is_control: Flags) -> Self:
        """The data with one row for each unit, from rows that each hold one arm, in the treated arm's fields."""
        events, sizes, *_ = self.columns()
        total = units.repeated(self.repeats).sum
        return self.with_columns(total(column * arm) for arm in (~is_control, is_control) for column in (events, sizes))

    def for_each_row(self, figures: Callable[[TwoArmUnits], Array], otherwise: Callable[[], Real]) -> Array:
        """A column of figures for each row. `otherwise` gives those of a row that says nothing."""
        *data, _ = self.columns()
        informative = np.asarray(self.kind.informative(*data))
        rows, index = distinct(*(column[informative] for column in data))
        found = figures(self.kind(*rows, np.ones(rows[0].size)))
        columns = np.empty((len(found), informative.size))
        columns[:, informative] = found[:, index]
        if not informative.all():
            columns[:, ~informative] = np.reshape(otherwise(), (-1, 1))
        return columns


D = TypeVar("D", bound=TwoArmData)


class RatioFamily(FamilyWithUnits[Population[TwoArmUnits], D]):
    integrated = True
    summary_form = UnitsSummary
    prediction_form = None  # The baselines are conditioned away, so the model says nothing of a new unit's counts.
    quantities = ("ratio", "spread", "new_unit")
    views = ("shrinkage",)
    overall, units_are_ratios = "ratio", True

    def marginal(self, belief: Population[TwoArmUnits], quantity: str, data: D) -> Distribution:
        return belief.mixed(lambda posterior: cast(Distribution, getattr(posterior, quantity)))

    def draw(self, belief: Population[TwoArmUnits], data: D, rng: np.random.Generator, n: int) -> dict[str, Array]:
        return belief.draw(rng, n)

    def own_estimates(self, data: D, level: float) -> OwnEstimates:
        return OwnEstimates(*data.for_each_row(lambda units: likelihood_intervals(units, level), lambda: np.nan))

    def shrunken_estimates(self, posterior: Population[TwoArmUnits], data: D, level: float) -> ShrunkenEstimates:
        def of_units(units: TwoArmUnits) -> Array:
            require(
                units.weights.size <= limits.FOREST_ROWS,
                f"asks for the posteriors of over {limits.FOREST_ROWS:,} different units. Send some of them, with the "
                "`posterior.params` of the others as the prior",
            )
            return shrunken_ratios(posterior, units, level)

        def of_new_unit() -> Array:
            new_unit = self.marginal(posterior, "new_unit", data)
            return np.array([new_unit.mean, new_unit.quantile(0.5), *new_unit.interval(level)])

        return ShrunkenEstimates(*data.for_each_row(of_units, of_new_unit))
