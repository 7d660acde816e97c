"""What the families share whose values, once transformed, are gamma with an unknown rate."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from conjugate_api.errors import require
from conjugate_api.forms.base import optional
from conjugate_api.forms.data import Columns, TabularData
from conjugate_api.forms.numbers import BinaryValues, Count, Maybe, NonNegativeValues, PositiveValues, Shape
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.gamma import Waiting
from conjugate_api.numerics.elementwise import NAN, ONE, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.numerics.saddle_point import deviance, log_gamma_peak


class Totals(TabularData):
    """The summary is a count and the total of the transformed values, in that order."""

    @property
    @abstractmethod
    def transformed(self) -> Real: ...

    @property
    def counted(self) -> Real:
        return 1

    @property
    def shape(self) -> Real:
        """Of each transformed value."""
        return ONE

    @property
    def count_and_total(self) -> list[Real]:
        return [getattr(self, name) for name in self.forms[0]]

    def each_value(self) -> Columns:
        return dict(zip(self.forms[0], (self.counted, self.transformed), strict=True))

    def check_summary(self) -> None:
        (count, total), names = self.count_and_total, self.forms[0]
        require((count > 0) | (total == 0), f"must be 0 when {names[0]} is 0", names[1])

    def likelihood(self) -> Waiting:
        count, total = self.count_and_total
        return Waiting(count, total, self.shape)


class Lifetimes(Totals):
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

    def check_summary(self) -> None:
        count, total = self.count_and_total
        field = self.forms[0][1] if self.values is None else "values"
        require((total > 0) | (count == 0), "must hold some time when there are events", field)

    def fit_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.constant_hazard(self.transformed, self.counted, groups, self.misfit)


class KnownShape(Totals):
    constants = (("known_shape",),)

    known_shape: Maybe[Shape] = optional("The shape of each value's distribution. It has no unit.")
    n: Maybe[Count] = optional("How many values there are.")
    values: Maybe[PositiveValues] = optional("The values, each above 0.")

    @property
    def shape(self) -> Real:
        return self.known_shape

    def check_summary(self) -> None:
        count, total = self.count_and_total
        require((count > 0) == (total > 0), "must be above 0 just when n is", self.forms[0][1])

    def log_constant(self) -> Real:
        return NAN if self.values is None else log_gamma_fit(self.transformed, self.shape) - np.log(self.values).sum()

    def fit_checks(self, groups: Groups) -> Iterable[checks.Check]:
        yield checks.known_shape(self.transformed, self.shape, groups)


def log_gamma_fit(values: Real, shape: Real) -> Real:
    """The log density of the logs of gamma values, at their best rate."""
    return np.sum(log_gamma_peak(shape) - deviance(shape, shape * values / values.mean())) if values.size else 0.0
