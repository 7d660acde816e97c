"""What the hierarchical families share: each unit has its own parameter, and all are from one population."""

from abc import abstractmethod
from collections.abc import Iterable, Set
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, cast

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from conjugate_api import limits
from conjugate_api.distributions.base import Belief, Conjugate, Distribution, Params
from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.with_units import FamilyWithUnits, ShrunkenEstimates
from conjugate_api.likelihoods.checks import Check
from conjugate_api.models.hierarchical.conjugate_fit import ConjugateFit
from conjugate_api.models.hierarchical.fit import fit_checks
from conjugate_api.models.hierarchical.population import Hierarchical, Population
from conjugate_api.models.hierarchical.unit_posteriors import RowPosteriors, UnitPosteriors
from conjugate_api.models.hierarchical.units import Tally, Units
from conjugate_api.numerics.elementwise import ZERO, Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, Model, optional, required
from conjugate_api.schemas.data import as_count
from conjugate_api.schemas.listed import ListedData
from conjugate_api.schemas.numbers import Maybe, NonNegativeValues, Positive
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import Prior


def _tally(kind: type[Tally], *columns: Array) -> Tally:
    for holds, rule, field in kind.rules(*columns[:-1]):
        if not np.all(holds):
            raise Refusal(rule, field, int(np.argmin(holds)))
    return kind.tally(*columns)


class SpreadPrior(Model):
    """How much the units may differ."""

    half_normal: Positive = required("The scale of a half-normal prior. The spread is below twice this with 95%.")

    @property
    def scale(self) -> float:
        low, high = limits.SPREAD_SCALES
        require(
            low <= self.half_normal <= high,
            f"must be from {low:g} to {high:g}: use units nearer to the data's",
            "half_normal",
        )
        return float(self.half_normal)


class Seen(Model):
    """The units of earlier requests, as `posterior.params` holds them."""

    weights: NonNegativeValues = required("For each distinct unit: how many it stands for, after any weight.")

    def units(self, kind: type[Tally]) -> Tally:
        columns = [getattr(self, name) for name in kind.fields]
        require(all(column.size == self.weights.size for column in columns), "must hold lists of one length")
        units = _tally(kind, *columns, self.weights)
        require(units.weights.size <= kind.most, f"holds over {kind.most:,} different units")
        return units


class PopulationPrior(Prior[Hierarchical]):
    """Each family adds the part for the population's mean, under the name `mean_field`."""

    forms = ("name",), ("mean",), ("spread",), ("mean", "spread")
    extras = ("seen",)

    name: Literal["reference"] | None = optional("The default for both parts. A part that is left out is as here.")
    spread: Maybe[SpreadPrior] = optional("A prior for the spread between units.")
    seen: Maybe[Seen] = optional("Units that were seen since this prior was set.")

    mean_field: ClassVar[str] = Tally.mean_field

    @property
    def _mean(self) -> Prior[Any] | None:
        return cast(Prior[Any] | None, getattr(self, self.mean_field))

    def distribution(self, likelihood: Hierarchical) -> Population[Tally]:
        kind = type(likelihood.units)
        mean: Conjugate | None = None
        if self._mean:
            with within(self.mean_field):
                mean = cast(Conjugate, self._mean.build(kind.mean_likelihood()))
                require(
                    mean.proper or kind.reference_mean_is_flat,
                    f"is improper, which this model does not allow. Leave `{self.mean_field}` out, for the default",
                )
                mean = mean if mean.proper else None
        with within("seen"):
            seen = self.seen.units(kind) if self.seen else kind(*np.empty((len(kind.fields) + 1, 0)))
        with within("spread"):
            return Population(seen, mean, self.spread.scale if self.spread else None)

    def belief(self, likelihood: Hierarchical) -> Belief:
        prior = self.distribution(likelihood)
        advice = f"`reference` needs {prior.units.needs}. With less, give a prior for the mean and the spread"
        require(
            prior.proper or likelihood.update(prior).proper,
            f"is improper, and these data are too few to make the posterior proper. {advice}",
        )
        return prior

    @property
    def component_count(self) -> int:
        return self._mean.component_count if self._mean else 1


class UnitsSummary(TypedDict):
    units: Annotated[float, Field(description="How many units there were, less any whose data say nothing.")]


class TallyData(ListedData[Hierarchical]):
    """Columns with a row for each unit."""

    kind: ClassVar[type[Tally]]

    @classmethod
    def may_be_empty(cls, name: str, others: Set[str]) -> bool:
        return name in cls.kind.fields and name in cls.forms[0] and not others & (cls.raw_fields().keys() - {"repeats"})

    def sent_columns(self) -> list[Array | None]:
        """The column for each of the tally's fields, from whichever form was sent."""
        return [getattr(self, name) for name in self.kind.fields]

    def columns(self) -> list[Array]:
        """The tally's columns and then the repeats, with 1 for any that were left out."""
        sent = *self.sent_columns(), self.repeats
        return [np.ones(self.sample_size) if column is None else column for column in sent]

    def with_columns(self, columns: Iterable[Array]) -> Self:
        fields: dict[str, Any] = dict(zip(self.kind.fields, columns, strict=True))
        return self.model_construct(None, **fields, **({"weight": self.weight} if self.weight else {}))

    def by_unit(self, units: Groups) -> Self:
        """The data with one row for each unit, from a file that may have several."""
        return self.with_columns(map(units.repeated(self.repeats).sum, self.columns()[:-1]))

    def reduced(self, prior: Form) -> Self:
        if self.model_fields_set == {self.raw_field} and not self.sample_size:
            return self
        data = super().reduced(prior)
        for name in self.raw_fields():
            self.require_paired(name, getattr(self, name))
        columns = zip(self.kind.fields, self.sent_columns(), strict=True)
        return data.model_copy(update={name: column for name, column in columns if column is not None})

    def check_values(self) -> None:
        for rule in self.kind.rules(*self.columns()[:-1]):
            require(*rule)

    def likelihood(self) -> Hierarchical:
        return Hierarchical(_tally(self.kind, *self.columns()), has_rows=self.sample_size > 0)

    def log_constant(self) -> Real:
        return ZERO

    def summary(self) -> Params:
        *data, repeats = self.columns()
        return {"units": as_count(float(repeats @ self.kind.informative(*data)))}


class UnitsData(TallyData):
    """Units that each have a value and a size."""

    kind: ClassVar[type[Units]]

    @property
    def sizes(self) -> Array | None:
        """Each unit's trials, exposure or standard error, in whichever form they were sent."""
        return cast(Array | None, getattr(self, self.kind.fields[1]))

    def sent_columns(self) -> list[Array | None]:
        return [getattr(self, self.kind.fields[0]), self.sizes]

    @property
    def outcomes(self) -> Array:
        return self.columns()[0]

    def model_checks(self, groups: Groups) -> Iterable[Check]:
        values, sizes, repeats = self.columns()
        runs = map(slice, groups.starts, groups.starts + groups.sizes)
        return fit_checks([self.kind.tally(values[run], sizes[run], repeats[run]) for run in runs])


D = TypeVar("D", bound=UnitsData)


class NewUnitPrediction(Prediction[Population, UnitsData]):
    @abstractmethod
    def given(self, posterior: Any) -> Distribution:
        """For one `Posterior`, of the family's own kind."""

    def distribution(self, belief: Population, data: UnitsData, quantity: str) -> Distribution:
        return belief.mixed(self.given)


class HierarchicalFamily(FamilyWithUnits[Population, D]):
    integrated = True
    summary_form = UnitsSummary
    quantities = ("mean", "spread", "new_unit")
    overall = "mean"

    def marginal(self, belief: Population, quantity: str, data: D) -> Distribution:
        return belief.mixed(lambda posterior: cast(Distribution, getattr(posterior, quantity)))

    def draw(self, belief: Population, data: D, rng: np.random.Generator, n: int) -> dict[str, Array]:
        return belief.draw(rng, n)

    def shrunken_estimates(self, posterior: Population, data: D, level: float) -> ShrunkenEstimates:
        rows = RowPosteriors(UnitPosteriors(posterior, level), *data.columns()[:2])
        try:
            return ShrunkenEstimates(*map(np.asarray, (rows.mean, rows.quantile(0.5), *rows.interval(level))))
        except Refusal:
            raise Refusal(
                "asks for the posteriors of too many different units. Send some of them, with the `posterior.params` "
                "of the others as the prior"
            ) from None

    def new_unit_prior(self, belief: Population) -> Belief:
        return ConjugateFit(belief.mixed(lambda posterior: posterior.new_unit), belief.units).mixture()
