"""A value that is known only to lie between two ends. They may be two columns, or one with cells such as <0.5."""

import math
import re
from typing import Literal, TypeAlias

from conjugate_api.tables.cells import Cell, key_of

End: TypeAlias = Literal["lower", "upper"]
OPEN: dict[End, float] = {"lower": 0.0, "upper": math.inf}  # An empty cell stands for this.
_BOUNDS: dict[End, re.Pattern[str]] = {
    "lower": re.compile(r"\s*(?:>=?|≥)\s*([\d.,].*)|\s*([\d.,].*?)\s*\+\s*"),
    "upper": re.compile(r"\s*(?:<=?|≤)\s*([\d.,].*)"),
}
_ENDLESS = {"inf", "+inf", "infinity", "∞"}


def end_of(cell: Cell, end: End) -> Cell:
    """The number in a bound on this side, and an empty cell for a bound on the other. Any other cell is unchanged."""
    if not isinstance(cell, str) or len(cell) > 100:
        return cell
    for side, pattern in _BOUNDS.items():
        if found := pattern.fullmatch(cell):
            return found[found.lastindex or 1] if side == end else ""
    return "" if end == "upper" and key_of(cell) in _ENDLESS else cell
