from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import model_validator
from scipy import special

from conjugate_api.distributions.base import Belief, Distribution
from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.joint.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.families.population import OF_SIGNED_VALUES
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.normal_sample import NormalSample, squares
from conjugate_api.likelihoods.sums import IMPOSSIBLE_SQUARES, MARGIN, Sums
from conjugate_api.models import normal_population
from conjugate_api.numerics.elementwise import NAN, ONE, ZERO, Array, Real, clip, where
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, optional
from conjugate_api.schemas.numbers import FINITE, Count, Finite, Maybe, NonNegative, Positive, SampleSd, Shape, Values
from conjugate_api.schemas.prediction import FurtherValues
from conjugate_api.schemas.prior import NamedPrior
from conjugate_api.schemas.tabular import Columns, TabularData

SampleMean: TypeAlias = Annotated[Real, replace(FINITE, blanks=True)]  # An idle row has none.
NO_DIGITS = (
    "has too few digits to show the spread of values that lie so close together. Send `mean` and `sd` instead, "
    "as a database's AVG and STDDEV_SAMP give them"
)


class NormalInverseGammaPrior(NamedPrior[NormalSample]):
    """The variance is inverse-gamma. Given it, the mean is normal about `mu` with that variance over `kappa`."""

    forms = ("mu", "kappa", "shape", "scale"), ("name",)

    mu: Maybe[Finite] = optional(
        "The prior's centre for the mean, in the data's unit (for lognormal: of the natural logs)."
    )
    kappa: Maybe[Positive] = optional("How many observations `mu` is worth.")
    shape: Maybe[Shape] = optional("The variance's shape: half the observations that it is worth.")
    scale: Maybe[Positive] = optional("The variance's scale: shape times a guess at the variance.")
    name: Literal["reference"] | None = optional(
        "Density ∝ 1 / variance. It is improper, and needs two different values."
    )

    def distribution(self, likelihood: NormalSample) -> NormalInverseGamma:
        return NormalInverseGamma(self.mu, self.kappa, InverseGamma(self.shape, self.scale))


class MeanAndSd(TabularData[NormalSample]):
    """The summary is a count, a mean and an sd, in that order."""

    improper_unless = "two values differ. These are all equal, or there is only one, so they show no spread"

    n: Maybe[Count] = optional("How many values there are.")

    @property
    def normal_values(self) -> Array:
        return self.values

    @model_validator(mode="before")
    @classmethod
    def _idle_mean(cls, sent: object) -> object:
        """A database gives a null mean for no values, which would otherwise count as a field that was left out."""
        if type(sent) is not dict or type(n := sent.get("n")) not in (int, float) or n != 0:
            return sent
        filled = {name for name, value in sent.items() if value is not None} - cls.side_fields()
        return sent | {cls.forms[0][1]: 0} if filled == {"n"} else sent

    def each_value(self) -> Columns:
        return dict(zip(self.forms[0], (1, self.normal_values, 0), strict=True))

    def check_summary(self) -> None:
        (_, mean, sd), sent = self.forms[0], self.sent()
        spread = "variance" if "variance" in sent else sd
        require((self.n == 0) | (sent[mean] == sent[mean]), "must be a finite number, unless n is 0", mean)
        require((self.n <= 1) | (sent.get(spread, NAN) >= 0), "is required when n is above 1", spread)

    def statistics(self, rows: Columns) -> list[Real]:
        """The count, the mean and the sd. No values have no mean, and one has no sd, so those may be blank."""
        n, mean, sd = self.forms[0]
        return [rows[n], where(rows[n] > 0, rows[mean], ZERO), where(rows[n] > 1, rows.get(sd, ZERO), ZERO)]

    def pool(self, rows: Columns, groups: Groups) -> Mapping[str, Array]:
        n, mean, sd = self.statistics(rows)
        total = groups.sum(n)
        deviations = groups.sum(np.maximum(n - 1, 0) * sd**2 + n * groups.centre(mean, n) ** 2)
        pooled_sd = np.sqrt(deviations / np.where(total > 1, total - 1, 1))
        return dict(zip(self.forms[0], (total, groups.mean(mean, n), pooled_sd), strict=True))

    def likelihood(self) -> NormalSample:
        n, mean, sd = self.statistics(self.sent())
        return NormalSample(n, mean, clip(n - 1, 0, np.inf) * sd * sd)

    def log_constant(self) -> Real:
        return self.likelihood().log_peak


class NormalData(MeanAndSd):
    """Measurements whose mean and spread are both unknown."""

    forms = ("n", "mean", "sd"), ("n", "mean", "variance"), ("n", "sum", "sum_squares"), ("n", "mean"), ("values",)

    mean: Maybe[SampleMean] = optional("Their mean. It may be null when n is 0.")
    sd: Maybe[SampleSd] = optional("Their standard deviation, with divisor n - 1. It may be left out when n is 1.")
    variance: Maybe[SampleSd] = optional("sd², in place of `sd`.")
    sum: Maybe[Finite] = optional("Their sum, with `sum_squares`, in place of `mean` and `sd`.")
    sum_squares: Maybe[NonNegative] = optional("The sum of each value squared, with every digit that it has.")
    values: Maybe[Values] = optional("The measurements.")

    def check_summary(self) -> None:
        if self.sum is None:
            super().check_summary()
        else:
            require(Sums(self.n, self.sum, self.sum_squares).possible, IMPOSSIBLE_SQUARES, "sum_squares")

    def reduced(self, prior: Form) -> Self:
        data = super().reduced(prior)
        if data.sum is not None:
            # Rounding does no harm where it is small beside the squares that the prior brings.
            sums, scale = Sums(data.n, data.sum, data.sum_squares), prior.sent().get("scale", ZERO)
            require((data.n <= 1) | (sums.deviations + 2 * scale >= MARGIN * sums.rounding), NO_DIGITS, "sum_squares")
        return data

    def statistics(self, rows: Columns) -> list[Real]:
        if "sum" in rows:
            sums = Sums(rows["n"], rows["sum"], rows["sum_squares"])
            rows = {"n": sums.n, "mean": sums.mean, "variance": sums.deviations / (sums.n - 1)}
        return super().statistics({**rows, "sd": np.sqrt(rows["variance"])} if "variance" in rows else rows)

    def pool(self, rows: Columns, groups: Groups) -> Mapping[str, Array]:
        """Each form pools into itself."""
        if "sum" in rows:
            return TabularData.pool(self, rows, groups)
        pooled = dict(super().pool(rows, groups))
        if "variance" in rows:
            pooled["variance"] = pooled.pop("sd") ** 2
        return pooled

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        advice = (
            "If they are positive with a long upper tail, send them to lognormal, with the prior named `reference`."
        )
        yield checks.normality(self.values, groups, advice=advice)


class NormalPrediction(FurtherValues[NormalInverseGamma, NormalData]):
    """Predicts the mean of further measurements."""

    def distribution(self, belief: NormalInverseGamma, data: NormalData, quantity: str) -> Distribution:
        return belief.mean_of_next(self.n)


def mean_or_variance(
    likelihood: Likelihood, prior: NormalInverseGamma, *, of_mean: bool, of_variance: bool
) -> tuple[Likelihood[Any], Belief]:
    """The part that a quantity rests on. One that rests on both takes the one with the firmer prior."""
    if of_mean or (not of_variance and prior.kappa > 2 * prior.variance.shape):
        return likelihood, prior
    return squares(likelihood.size, ZERO), prior.variance


class NormalFamily(Family[NormalInverseGamma, NormalData]):
    name = "normal"
    measures = "Measurements whose mean and spread are both unknown"
    model = "The values are normal with a mean and a variance, which have a normal-inverse-gamma prior."
    prior_form, data_form, prediction_form = NormalInverseGammaPrior, NormalData, NormalPrediction
    quantities = ("mean", "variance", "sd")
    population_quantities = OF_SIGNED_VALUES
    views = ("predictive", "survival")
    most_rows = dict.fromkeys(population_quantities, normal_population.MOST_ROWS)

    def marginal(self, belief: NormalInverseGamma, quantity: str, data: NormalData) -> Distribution:
        if quantity == "mean":
            return belief.mean
        if quantity == "quantile":
            return belief.by_row(lambda row: normal_population.quantile(row, self.at))
        if quantity == "share_above":
            return belief.by_row(lambda row: normal_population.share_above(row, self.at))
        return belief.variance if quantity == "variance" else belief.variance.raised(ONE / 2)

    def estimate(self, quantity: str, data: NormalData) -> Real:
        n, mean, sd = data.statistics(data.sent())
        sd = where(n > 1, sd, NAN)
        return {"mean": mean, "variance": sd * sd, "sd": sd}.get(quantity, NAN)

    def part_behind(
        self, quantity: str, likelihood: Likelihood, prior: NormalInverseGamma
    ) -> tuple[Likelihood[Any], Belief]:
        return mean_or_variance(
            likelihood, prior, of_mean=quantity == "mean", of_variance=quantity in ("variance", "sd")
        )

    def draw(self, belief: NormalInverseGamma, data: NormalData, rng: np.random.Generator, n: int) -> dict[str, Array]:
        means, variances = belief.draw(rng, n)
        draws = {"mean": means, "variance": variances, "sd": (sds := np.sqrt(variances))}
        if "quantile" in self.quantities:
            draws["quantile"] = means + special.ndtri(self.at) * sds
        if "share_above" in self.quantities:
            draws["share_above"] = special.ndtr((means - self.at) / sds)
        return draws

    examples = {
        "Wing lengths in mm, and the next one": {
            "prior": {"name": "reference"},
            "data": {"values": [1.71, 1.83, 1.66, 1.92, 1.78, 1.85, 1.74, 2.01]},
            "predict": {"n": 1},
        },
        "The sd, from a published summary": {
            "prior": {"name": "reference"},
            "data": {"n": 9, "mean": 1.804, "sd": 0.13},
            "quantity": "sd",
        },
    }
    example_groups = {"lowland": {"n": 14, "mean": 1.80, "sd": 0.13}, "upland": {"n": 11, "mean": 1.93, "sd": 0.1}}
