"""Numbers as they stand in sentences and legends."""

import math

from conjugate_api.numerics.elementwise import Real


def rounded(value: Real, width: Real = 0.0) -> str:
    """Three digits, and more where an interval of this width needs them."""
    value, width = float(value), float(width)
    if not math.isfinite(value):
        return "beyond the range of a double"
    extra = math.log10(abs(value)) - math.log10(width) if 0 < width < abs(value) else 0
    digits = min(3 + int(extra), 16)
    short = float(f"{value:.{digits}g}")
    if 1000 <= abs(short) < 1e15 and short.is_integer():
        return f"{short:,.0f}"
    return f"{value:.{digits}g}" if short == value else f"{value:#.{digits}g}".removesuffix(".")


def percent(share: float) -> str:
    return f"{100 * share:.12g}%"


def chance(probability: Real) -> str:
    return "under 0.1%" if probability < 0.001 else "over 99.9%" if probability > 0.999 else f"{100 * probability:.1f}%"


def p_value(p: Real) -> str:
    return f"p = {p:.2g}" if p > 1e-12 else "p < 1e-12"
