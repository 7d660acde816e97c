"""What `weibull` and `lognormal-censored` share: the forms of their data and priors, and their quantities."""

from collections.abc import Iterable, Set
from typing import Annotated, ClassVar, NotRequired, Self, TypeAlias

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from conjugate_api.distributions.base import Belief, Distribution, Params
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.families.population import OF_POSITIVE_VALUES, RANKING_LIFETIMES
from conjugate_api.likelihoods.checks import Check
from conjugate_api.likelihoods.gamma import GammaRate
from conjugate_api.models.lifetimes.belief import UNSTATED, LifetimeBelief, Lifetimes
from conjugate_api.models.lifetimes.checks import lifetime_checks
from conjugate_api.models.lifetimes.laws import Law
from conjugate_api.models.lifetimes.tally import NO_LIFETIMES, LifetimeTally
from conjugate_api.numerics.elementwise import NAN, ZERO, Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, optional, required
from conjugate_api.schemas.data import as_count
from conjugate_api.schemas.listed import ListedData
from conjugate_api.schemas.numbers import NON_NEGATIVE, BinaryValues, Domain, ListOf, Maybe, NonNegativeValues
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import Prior
from conjugate_api.schemas.scalar_priors import GammaForms

LowerEnds: TypeAlias = Annotated[Array, ListOf(NON_NEGATIVE, null=0.0)]
UpperEnds: TypeAlias = Annotated[
    Array, ListOf(Domain("a number above 0, or null if the unit is still running", 0, closed="]"), null=np.inf)
]


class LifetimesSummary(TypedDict):
    n: Annotated[float, Field(description="How many units there were.")]
    events: Annotated[float, Field(description="How many of them failed: all but the right-censored.")]
    left_censored: NotRequired[Annotated[float, Field(description="With `lower`: how many of those have one of 0.")]]
    interval_censored: NotRequired[Annotated[float, Field(description="With `lower`: how many lie between two times.")]]


class LifetimeData(ListedData[Lifetimes]):
    """Lifetimes or amounts. Each is exact, or is known only to lie beyond a time, before one, or between two."""

    forms = ("values",), ("values", "observed"), ("lower", "upper")
    law: ClassVar[Law]

    values: Maybe[NonNegativeValues] = optional("Each unit's time to failure, or to censoring.")
    observed: Maybe[BinaryValues] = optional(
        "For each value: true or 1 if the failure was seen, false or 0 if the unit was still running."
    )
    lower: Maybe[LowerEnds] = optional(
        "In place of `values`: when each unit was last seen working. It is 0 for a failure before the first "
        "inspection, or an amount below a detection limit."
    )
    upper: Maybe[UpperEnds] = optional(
        "For each `lower`: when the unit was found failed, or the detection limit. It equals `lower` for an exact "
        "value, and is null for a unit that is still running."
    )

    @classmethod
    def require_one_form(cls, names: Set[str]) -> None:
        super().require_one_form(names - {"repeats"} or names)

    @classmethod
    def may_be_empty(cls, name: str, others: Set[str]) -> bool:
        return not others & {"lower", "upper"} and super().may_be_empty(name, others)

    @property
    def sample(self) -> Array | None:
        return self.values

    @property
    def sample_size(self) -> int:
        return super().sample_size if self.lower is None else np.size(self.lower)

    @property
    def is_raw(self) -> bool:
        return True

    @property
    def rows(self) -> LifetimeTally:
        ones = np.ones(self.sample_size)
        values, observed, repeats = (
            ones if each is None else each for each in (self.values, self.observed, self.repeats)
        )
        if self.lower is None:
            return LifetimeTally.of_times(values, observed, repeats)
        return LifetimeTally(self.lower, self.upper, repeats)

    def reduced(self, prior: Form) -> Self:
        data = super().reduced(prior)
        for name in ("observed", "upper", "repeats"):
            self.require_paired(name, getattr(self, name), "values" if self.lower is None else "lower")
        try:
            self.check_values()
        except Refusal as refusal:
            raise Refusal(refusal.detail, *refusal.path, int(np.argmax(np.asarray(refusal.rows)))) from None
        return data

    def check_values(self) -> None:
        lower, upper, repeats = self.rows
        require(
            upper >= lower, "is below `lower`, so the interval runs backwards. Check the two columns' order", "upper"
        )
        require(
            (upper > 0) | (repeats == 0),
            "is a failure at time 0, or an amount of 0, which this family does not allow. If it came before a first "
            "inspection or lies below a detection limit, send `lower` and `upper`, with 0 and that limit for it",
            "values",
        )

    def likelihood(self) -> Lifetimes:
        return Lifetimes(self.rows.merged())

    def log_constant(self) -> Real:
        return ZERO

    def summary(self) -> Params:
        rows = self.rows
        counts = {"n": rows.units, "events": rows.failures}
        if self.lower is not None:
            exact = float(rows.repeats @ rows.exact)
            counts |= {"left_censored": rows.failures - rows.bracketed, "interval_censored": rows.bracketed - exact}
        return {name: as_count(count) for name, count in counts.items()}

    def model_checks(self, groups: Groups) -> Iterable[Check]:
        rows, bounds = self.rows, zip(groups.starts, groups.starts + groups.sizes, strict=True)
        return lifetime_checks(self.law, [rows.take(slice(*each)).merged() for each in bounds])


class SeenLifetimes(Form):
    """The lifetimes of earlier requests, as `posterior.params` holds them."""

    forms = ("values", "observed", "repeats"), ("lower", "upper", "repeats")

    values: Maybe[NonNegativeValues] = optional("Each distinct time.")
    observed: Maybe[BinaryValues] = optional("For each: 1 for a failure, and 0 for censoring.")
    lower: Maybe[LowerEnds] = optional("In place of those two: each distinct interval's start.")
    upper: Maybe[UpperEnds] = optional("Each interval's end, or null.")
    repeats: NonNegativeValues = required("For each: how many units it stands for, after any weight.")

    def tally(self) -> LifetimeTally:
        self.require_one_form(self.model_fields_set)
        first, *others = self.sent()
        for name in others:
            require(getattr(self, name).size == getattr(self, first).size, f"must have as many items as {first}", name)
        if self.lower is None:
            require(self.values.min(initial=1) > 0, "must all be above 0", "values")
            return LifetimeTally.of_times(self.values, self.observed, self.repeats).merged()
        require(bool((self.upper >= self.lower).all()), "must not be below `lower`", "upper")
        return LifetimeTally(self.lower, self.upper, self.repeats).merged()


class LifetimePrior(Prior[Lifetimes]):
    extras = ("seen",)

    seen: Maybe[SeenLifetimes] = optional("Lifetimes that were seen since this prior was set.")

    def tally(self) -> LifetimeTally:
        with within("seen"):
            return self.seen.tally() if self.seen else NO_LIFETIMES

    def belief(self, likelihood: Lifetimes) -> Belief:
        prior = self.distribution(likelihood)
        assert isinstance(prior, LifetimeBelief)
        if flaw := likelihood.update(prior).flaw:
            require(
                likelihood.has_data or prior.seen.units > 0,
                "is improper, so it needs data. A unit that is still running at time 0 says nothing",
            )
            raise Refusal(f"is improper, and these data do not make up for that: {flaw}")
        return prior


def spread_prior(law: Law, form: GammaForms | None) -> Gamma:
    if form is None:
        return UNSTATED
    with within(law.spread_name):
        # A prior's `sample_size` counts failures, each with this much information about the log of the spread.
        prior = form.build(GammaRate(ZERO, ZERO, law.information))
    assert isinstance(prior, Gamma)
    return prior


class NextLifetime(Prediction[LifetimeBelief, LifetimeData]):
    """Predicts one further value. At a threshold, `above` is the probability of surviving past that time."""

    def distribution(self, belief: LifetimeBelief, data: LifetimeData, quantity: str) -> Distribution:
        return belief.next_lifetime()


class LifetimeFamily(Family[LifetimeBelief, LifetimeData]):
    """The three `quantities` are e^μ, the spread and the mean, in that order."""

    integrated = True
    comparison_cost = 10  # A group of two failures has such long tails that it takes 0.15 s.
    prediction_form = NextLifetime
    summary_form = LifetimesSummary
    population_quantities = OF_POSITIVE_VALUES
    views = ("predictive", "survival", "probability")
    ranking_advice = RANKING_LIFETIMES

    def marginal(self, belief: LifetimeBelief, quantity: str, data: LifetimeData) -> Distribution:
        life, spread, *_ = self.quantities
        if quantity in (life, spread):
            return belief.life if quantity == life else belief.spread
        if quantity == "quantile":
            return belief.quantile(belief.law.quantile(self.at))
        return belief.share_above(self.at) if quantity == "share_above" else belief.mean()

    def longest_time(self, posterior: LifetimeBelief, data: LifetimeData) -> Real:
        return posterior.seen.last_times.max() if posterior.seen.units else NAN

    def draw(self, belief: LifetimeBelief, data: LifetimeData, rng: np.random.Generator, n: int) -> dict[str, Array]:
        law, (locations, scales) = belief.law, belief.fit.draw(rng, n)
        own = np.exp(locations), scales**law.spread_power, np.exp(locations + law.log_mean(scales))
        draws = dict(zip(self.quantities, own, strict=False))
        if "quantile" in self.quantities:
            draws["quantile"] = np.exp(locations + scales * law.quantile(self.at))
        if "share_above" in self.quantities:
            draws["share_above"] = np.exp(law.log_above((np.log(self.at) - locations) / scales))
        return draws
