"""Quantities of the population that the values come from. They cost an integral, so each must be asked for."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from conjugate_api.errors import Refusal, require
from conjugate_api.schemas.numbers import FINITE, POSITIVE, Domain


class PopulationQuantity(NamedTuple):
    label: str  # with the place for `at`
    at: Domain | None = None

    def check(self, at: float | None) -> None:
        if self.at is None:
            require(at is None, "is only for the quantities quantile and share_above: set `quantity`", "at")
        elif at is None:
            raise Refusal(f"is required with this quantity, and must be {self.at.rule}", "at")
        else:
            require(self.at.holds(at), self.at.complaint, "at")


PopulationQuantities: TypeAlias = Mapping[str, PopulationQuantity]

WITHOUT_AT = PopulationQuantity("")
_QUANTILE = PopulationQuantity(
    "population's {:.10g} quantile", Domain("a share between 0 and 1, such as 0.1 for B10 life", 0, 1)
)
_SHARE_ABOVE = PopulationQuantity("share above {:.10g}", FINITE)

RANKING_LIFETIMES = (
    "Groups can rank differently early and late in life. Send share_above with a time as `at`, to rank survival to "
    "that time; quantile with 0.1 as `at`, to rank B10 life; or mean_time"
)

OF_SIGNED_VALUES: PopulationQuantities = {"quantile": _QUANTILE, "share_above": _SHARE_ABOVE}
OF_POSITIVE_VALUES: PopulationQuantities = {"quantile": _QUANTILE, "share_above": _SHARE_ABOVE._replace(at=POSITIVE)}
