"""What `include: ["units"]` and the `shrinkage` view ask of a family whose data are units from one population.

Each column has one item for each row of the request's data, in the order sent, and is in the unit of `overall`.
"""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar, NamedTuple

from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array
from conjugate_api.schemas.prediction import B, D


class OwnEstimates(NamedTuple):
    """What each unit's data say by themselves. NaN is no estimate, and an end may be 0 or infinite."""

    estimate: Array
    lower: Array
    upper: Array


class ShrunkenEstimates(NamedTuple):
    """Each unit's posterior, given all the units. A unit whose data say nothing has that of a new unit."""

    mean: Array
    median: Array
    lower: Array
    upper: Array


class FamilyWithUnits(Family[B, D]):
    views: ClassVar[Collection[str]] = ("predictive", "shrinkage")
    overall: ClassVar[str]  # This quantity is the population's centre.
    predicted: ClassVar[str] = "new_unit"  # This quantity is the parameter of a unit not yet seen.
    unit_parameter: ClassVar[str]  # It labels the axis, such as "Odds ratio".
    units_are_ratios: ClassVar[bool] = False  # Ratios are drawn on a log axis, with a line at 1.
    counts_heading: ClassVar[str] = ""  # It stands over `unit_counts`.

    @abstractmethod
    def own_estimates(self, data: D, level: float) -> OwnEstimates: ...

    @abstractmethod
    def shrunken_estimates(self, posterior: B, data: D, level: float) -> ShrunkenEstimates:
        """The data have at least one row. The caller gives any `Refusal` its path."""

    def unit_counts(self, data: D) -> Sequence[str]:
        """Each unit's data in a few characters, such as "14/62". There are none where its own estimate says it all."""
        return ()
