"""The ways that any layer says no. Any other exception is a bug."""

from collections.abc import Sequence
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Path: TypeAlias = tuple[str | int, ...]


class Refusal(ValueError):
    """Input that has no sound answer. `path` leads to the field at fault.

    It is a ValueError so that pydantic places one that a validator raises.
    When the input is columns, `rows` is a mask of the rows at fault.
    """

    def __init__(self, detail: str, *path: str | int, rows: NDArray[np.bool_] | None = None) -> None:
        super().__init__(detail)
        self.detail, self.path, self.rows = detail, path, rows
        self.others: list[Refusal] = []  # further faults in the same request

    def __str__(self) -> str:
        return self.sentence

    @property
    def sentence(self) -> str:
        """Each detail reads on from the field's name."""
        return f"{'.'.join(str(step)[:250] for step in self.path) or 'The request'} {self.detail}."

    def under(self, *path: str | int) -> Self:
        """The same refusal, seen from further up the request."""
        self.path = (*path, *self.path)
        return self


class ImproperPosterior(Refusal):
    """The data leave an improper prior improper."""


class NumericalError(ArithmeticError):
    """A method found that it cannot reach the promised accuracy. Callers get a `Refusal`."""


class within:  # a generator-based context manager would cost several microseconds a request
    """Places any refusal from the block under this path."""

    def __init__(self, *path: str | int) -> None:
        self.path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, Refusal):
            error.under(*self.path)


def require(holds: bool | np.bool_ | NDArray[np.bool_], detail: str, *path: str | int) -> None:
    """Refuse unless the condition holds, for one request or for every row of a column."""
    if isinstance(holds, np.ndarray):
        if not holds.all():
            raise Refusal(detail, *path, rows=~holds)
    elif not holds:
        raise Refusal(detail, *path)


def listed(names: Sequence[str], most: int = 5) -> str:
    """Names for a message, which many of them must not lengthen."""
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
