"""Data that are their own sufficient statistic: columns with no summary. They fit in a table, but not in a batch."""

from collections.abc import Mapping
from typing import TypeAlias

from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.data import Data, L
from conjugate_api.schemas.numbers import Domain
from conjugate_api.schemas.tabular import TabularData


class ListedData(Data[L]):
    @property
    def has_observations(self) -> bool:
        return self.sample_size > 0

    def check_values(self) -> None:
        """Rules that tie one row's fields together."""

    def pooled(self, groups: Groups) -> Mapping[str, Array]:
        """There is no summary."""
        return {}

    @classmethod
    def domains(cls, *, fractional: bool) -> dict[str, Domain]:
        """The rule for each field that a table's column can fill."""
        return cls.number_fields() | cls.raw_fields()


FileData: TypeAlias = TabularData | ListedData
