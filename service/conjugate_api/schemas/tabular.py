"""Data whose summary is a few plain numbers, and whose raw form is columns. These fit in a batch or a table."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import Self, TypeAlias

import numpy as np

from conjugate_api.distributions.base import Params
from conjugate_api.errors import Refusal, require
from conjugate_api.numerics.elementwise import ZERO, Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, optional
from conjugate_api.schemas.columns import Column
from conjugate_api.schemas.data import CountedData, L, as_count, whole
from conjugate_api.schemas.numbers import ANY_COUNT, WHOLE_COUNT, Domain, Maybe, Values

Columns: TypeAlias = Mapping[str, Real]


class TabularData(CountedData[L]):
    values: Maybe[Values] = optional("The raw values.")

    @abstractmethod
    def each_value(self) -> Columns:
        """The summary of each raw value by itself."""

    def pool(self, rows: Columns, groups: Groups) -> Mapping[str, Array]:
        """Merge summaries within groups."""
        return {name: groups.sum(column) for name, column in rows.items()}

    def check_values(self) -> None:
        """Rules that tie raw values to other fields."""

    def check_summary(self) -> None:
        """Rules that tie summary fields together."""

    @property
    def has_observations(self) -> bool:
        return super().has_observations if self.values is None else self.values.size > 0

    def reduced(self, prior: Form) -> Self:
        data = super().reduced(prior)
        if self.values is not None:
            data._check_raw()
        if not self.has_observations:
            data = data.model_copy(update=dict.fromkeys(self.forms[0], ZERO))
        elif self.values is not None:
            pooled = data.pooled(Groups([self.values.size]))
            data = data.model_copy(update={name: column[0] for name, column in pooled.items()})
        elif not self.fractional:
            data = data._with_whole_counts()
        data.check_summary()
        return data

    def _with_whole_counts(self) -> Self:
        data = self
        for name in self.count_fields():
            if (count := self.__dict__[name]) is not None and (type(count) is np.ndarray or not count.is_integer()):
                data = data.model_copy(update={name: whole(count, name)})
        return data

    @property
    def summary_counts(self) -> list[Real]:
        return [count for name in self.count_fields() if (count := self.__dict__[name]) is not None]

    def _check_raw(self) -> None:
        for name in self.raw_fields():
            self.require_paired(name, getattr(self, name))
        try:
            self.check_values()
        except Refusal as refusal:
            raise Refusal(refusal.detail, *refusal.path, int(np.argmax(np.asarray(refusal.rows)))) from None

    def observations(self) -> Columns:
        return {name: value for name, value in self.sent().items() if name not in self.side_fields()}

    def pooled(self, groups: Groups) -> Mapping[str, Array]:
        """One summary for each group of raw values or of summary rows."""
        rows = self.observations() if self.values is None else self.each_value()
        pooled = self.pool(rows, groups.repeated(self.repeats))
        finite = all(np.isfinite(column).all() for column in pooled.values())
        path = ["values"] * (self.values is not None)
        require(finite, "are so large that their summary overflows: use a larger unit", *path)
        return pooled

    def summary(self) -> Params:
        numbers: Params = {
            name: as_count(value) if domain is ANY_COUNT or domain.whole else float(value)
            for name, domain in self.number_fields().items()
            if (value := self.__dict__[name]) is not None and value == value
        }
        return {**numbers, "fractional": True} if self.fractional else numbers

    @property
    def sample(self) -> Array | None:
        return self.values

    @classmethod
    @cache
    def count_fields(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if {ANY_COUNT, Column(ANY_COUNT)} & {*field.metadata}]

    @classmethod
    def domains(cls, *, fractional: bool) -> dict[str, Domain]:
        """The rule for each field that a table's column can fill."""
        return (
            cls.number_fields()
            | cls.raw_fields()
            | dict.fromkeys(() if fractional else cls.count_fields(), WHOLE_COUNT)
        )
