"""What the families share whose values, once transformed, are gamma with an unknown rate."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from conjugate_api.errors import require
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.likelihoods.gamma import GammaRate
from conjugate_api.numerics.elementwise import NAN, Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.numerics.special.saddle_point import deviance, log_gamma_peak
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.data import L
from conjugate_api.schemas.numbers import BinaryValues, Count, Maybe, NonNegativeValues, PositiveValues, Shape
from conjugate_api.schemas.tabular import Columns, TabularData


class Totals(TabularData[L]):
    """The summary is a count and the total of the transformed values, in that order."""

    @property
    @abstractmethod
    def transformed(self) -> Array: ...

    @property
    def counted(self) -> Real:
        return 1

    @property
    def count_and_total(self) -> tuple[Real, Real]:
        return getattr(self, self.forms[0][0]), getattr(self, self.forms[0][1])

    def each_value(self) -> Columns:
        return dict(zip(self.forms[0], (self.counted, self.transformed), strict=True))

    def check_summary(self) -> None:
        (count, total), names = self.count_and_total, self.forms[0]
        require((count > 0) | (total == 0), f"must be 0 when {names[0]} is 0", names[1])


class Lifetimes(Totals[L]):
    """Censored units add time, and no event."""

    misfit: ClassVar[str]

    events: Maybe[Count] = optional("How many units failed, or had the event.")
    values: Maybe[NonNegativeValues] = optional("Each unit's time to the event, or to censoring.")
    observed: Maybe[BinaryValues] = optional(
        "For each value: true or 1 if the event was seen, false or 0 if it was censored."
    )

    @property
    def counted(self) -> Real:
        return 1 if self.observed is None else self.observed

    @property
    def unit_count(self) -> Real:
        return super().unit_count if self.is_raw else NAN  # a summary leaves out how many were censored

    @property
    def longest_time(self) -> Real:
        return self.whole_sample.max(self.values)[0] if self.sample_size else NAN

    def check_summary(self) -> None:
        count, total = self.count_and_total
        field = self.forms[0][1] if self.values is None else "values"
        require((total > 0) | (count == 0), "must hold some time when there are events", field)

    def events_behind(self, quantity: str) -> Events:
        return Events(*self.count_and_total, raises_quantity=quantity == "rate")

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.constant_hazard(self.transformed, self.counted, groups, self.misfit)


class KnownShape(Totals[GammaRate]):
    constants = (("known_shape",),)

    known_shape: Maybe[Shape] = optional("The shape of each value's distribution. It has no unit.")
    n: Maybe[Count] = optional("How many values there are.")
    values: Maybe[PositiveValues] = optional("The values, each above 0.")

    def check_summary(self) -> None:
        count, total = self.count_and_total
        require((count > 0) == (total > 0), "must be above 0 just when n is", self.forms[0][1])

    def likelihood(self) -> GammaRate:
        return GammaRate(*self.count_and_total, self.known_shape)

    def log_constant(self) -> Real:
        if self.values is None:
            return NAN
        count, total = self.count_and_total
        return self.total_of(log_gamma_fit(self.transformed, self.known_shape, total / count) - np.log(self.values))

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        advice = "Set `known_shape` to (mean / sd)² of the values, or of their reciprocals if they are inverse-gamma."
        yield checks.known_shape(self.transformed, self.known_shape, groups, advice)


def log_gamma_fit(values: Array, shape: Real, mean: Real) -> Real:
    """The log density of the log of each gamma value."""
    return log_gamma_peak(shape) - deviance(shape, shape * values / mean)
