"""Named columns, vectors and matrices."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, NotRequired, Self, TypeAlias

import numpy as np
from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from conjugate_api import limits
from conjugate_api.distributions.base import Params
from conjugate_api.distributions.joint.matrices import lower_root
from conjugate_api.errors import require
from conjugate_api.numerics.elementwise import ZERO, Array, Real
from conjugate_api.schemas.base import Form, Name
from conjugate_api.schemas.data import Data, L
from conjugate_api.schemas.numbers import Values, Vector


def _distinct(names: list[str]) -> list[str]:
    require(len(set(names)) == len(names), "must not repeat a name")
    return names


Names: TypeAlias = Annotated[list[Name], Field(min_length=1, max_length=limits.TERMS + 1), AfterValidator(_distinct)]
Matrix: TypeAlias = Annotated[list[Vector], Field(max_length=limits.TERMS + 1)]
NamedColumns: TypeAlias = Annotated[dict[Name, Values], Field(max_length=limits.TERMS)]


class VectorSummary(TypedDict):
    """Data that come as named columns."""

    n: Annotated[int, Field(description="How many rows there are, with their repeats.")]
    names: Annotated[list[str], Field(description="The terms or variables.")]
    weight: NotRequired[Annotated[float, Field(description="As sent.")]]


class VectorData(Data[L]):
    """Always raw values, so the evidence is determined and the summary is only their size."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The terms or variables."""

    @property
    def has_observations(self) -> bool:
        return self.n > 0

    @property
    def n(self) -> float:
        return np.float64(self.sample_size if self.repeats is None else self.repeats.sum())

    def reduced(self, prior: Form) -> Self:
        data = super().reduced(prior)
        self.require_paired("repeats", self.repeats)
        return data

    def repeated(self, columns: Array) -> Array:
        """Columns whose sums of squares and products count each row as often as it was seen."""
        return columns if self.repeats is None else columns * np.sqrt(self.repeats)

    def centred(self, columns: Array) -> tuple[Array, Array]:
        """Each column's mean, and its deviations from just that number.

        A second pass keeps the digits of values far from zero.
        """
        counts, total = np.ones(self.sample_size) if self.repeats is None else self.repeats, self.n or 1
        means = (columns * counts).sum(axis=1) / total
        means += (columns - means[:, None]) @ counts / total
        deviations = columns - means[:, None]
        require(
            bool(np.isfinite(np.sum(self.repeated(deviations) ** 2))),
            "holds values so large that their squares overflow: use a larger unit",
        )
        return means, deviations

    def log_constant(self) -> Real:
        return ZERO

    def summary(self) -> Params:
        return {"n": int(self.n), "names": self.names, **({"weight": self.weight} if self.weight else {})}


def vector(values: Array, size: int, *path: str) -> Array:
    require(values.shape == (size,), f"must have {size} numbers, one for each name", *path)
    return values


def square(rows: list[Array], size: int, *path: str) -> Array:
    require(
        len(rows) == size and all(row.size == size for row in rows), f"must be {size} rows of {size} numbers", *path
    )
    return np.array(rows)


def positive_definite(rows: list[Array], size: int, field: str) -> Array:
    matrix = square(rows, size, field)
    scales = np.sqrt(abs(matrix.diagonal()))
    require(bool((abs(matrix - matrix.T) <= 1e-9 * np.outer(scales, scales)).all()), "must be symmetric", field)
    matrix = matrix / 2 + matrix.T / 2
    why = "every variance must be above 0, and no variable may be a combination of the others"
    require(lower_root(matrix) is not None, f"is not positive definite: {why}", field)
    return matrix


def require_rows(columns: Mapping[str, Array], rows: int, field: str) -> None:
    for name, column in columns.items():
        require(column.size == rows, f"has {column.size:,} values, but the other columns have {rows:,}", field, name)


def stack(columns: Mapping[str, Array], rows: int, field: str) -> Array:
    """One row of the result for each named column."""
    require_rows(columns, rows, field)
    require(len(columns) * rows <= limits.CELLS, f"holds over the limit of {limits.CELLS:,} numbers", field)
    return np.array(list(columns.values()), float).reshape(len(columns), rows)
