"""Numbers as they stand in sentences and legends."""

import math

from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Real
from conjugate_api.operations.common.answers import Interval


def quantity_in_words(family: Family, quantity: str) -> str:
    """As it stands after "the" or "its". A name that came with the request keeps its spelling."""
    if quantity in family.quantities:
        return family.in_words(quantity)
    label = family.axis_label(quantity)
    return label if label == quantity else label[0].lower() + label[1:]


def rounded(value: Real, width: Real = 0.0) -> str:
    """Three digits, and more where an interval of this width needs them."""
    value, width = float(value), float(width)
    if not math.isfinite(value):
        return "infinity" if value > 0 else "minus infinity" if value < 0 else "undefined"
    extra = math.log10(abs(value)) - math.log10(width) if 0 < width < abs(value) else 0
    digits = min(3 + int(extra), 16)
    short = float(f"{value:.{digits}g}")
    if 1000 <= abs(short) < 1e15 and short.is_integer():
        return f"{short:,.0f}"
    return f"{value:.{digits}g}" if short == value else f"{value:#.{digits}g}".removesuffix(".")


def estimate(median: float, interval: Interval, *, as_change: bool = False) -> str | None:
    """A median with its interval, or None if one is not finite. `as_change` writes a ratio of 1.05 as 5%."""
    figures, unit = [median, interval["lower"], interval["upper"]], "%" * as_change
    if as_change:
        figures = [100 * (ratio - 1) for ratio in figures]
    if not all(map(math.isfinite, figures)):
        return None
    middle, low, high = (rounded(figure, figures[2] - figures[1]) + unit for figure in figures)
    return f"about {middle} ({percent(interval['level'])} interval {low} to {high})"


def percent(share: float) -> str:
    return f"{100 * share:.12g}%"


def chance(probability: Real) -> str:
    return "under 0.1%" if probability < 0.001 else "over 99.9%" if probability > 0.999 else f"{100 * probability:.1f}%"


def p_value(p: Real) -> str:
    return f"p = {p:.2g}" if p > 1e-12 else "p < 1e-12"
