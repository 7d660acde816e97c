"""Where an axis has its ticks, and how they are written."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array

# These are the shares that a probability plot may mark, with the most wanted first.
_SHARES = np.concatenate(
    [
        [0.5, 0.9, 0.99, 0.999, 0.9999],
        np.outer([1, 5, 2], 10.0 ** -np.arange(1, 16)).ravel(),
        [0.7, 0.3, 0.95, 0.8, 0.4, 0.6],
    ]
)


def ticks(span: Sequence[float], most: float) -> list[tuple[float, str]]:
    """Round values in the span, each written out in full with just the digits that tell it from its neighbours."""
    low, high = span
    if not abs(low) + abs(high) < 1e300:
        raise NumericalError("the axis is beyond what a picture can show")
    values = MaxNLocator(max(2, int(most)), steps=[1, 2, 5, 10]).tick_values(low, high)
    step, largest = values[1] - values[0], max(abs(low), abs(high))
    last_place, first_place = math.floor(math.log10(step) + 0.01), math.floor(math.log10(largest))
    plain = 1e-4 <= largest < 1e7 or (largest >= 1e7 and first_place - last_place > 3)
    separator = "," if largest >= 10_000 else ""  # so that a year has none

    def label(value: float) -> str:
        if abs(value) < step / 2:
            return "0"
        if plain and largest < 1e16:
            return f"{value:{separator}.{max(0, -last_place)}f}".replace("-", "\N{MINUS SIGN}")
        mantissa, exponent = f"{value:.{max(0, first_place - last_place)}e}".split("e")
        return f"{mantissa}e{int(exponent)}".replace("-", "\N{MINUS SIGN}")

    slack = 1e-6 * step
    return [(value, label(value)) for value in values if low - slack <= value <= high + slack]


def log_ticks(span: Sequence[float], most: float) -> list[tuple[float, str]]:
    """Round values for a log axis: 1, 2 and 5 in each decade, or fewer if those would be too many."""
    if not 1e-300 < span[0] < span[1] < 1e300:
        raise NumericalError("the axis is beyond what a picture can show")
    low, high = map(math.log10, span)
    if high - low < 0.8:  # So short an axis is nearly linear.
        return ticks(span, 0.7 * most)
    room = most / (high - low)  # This many ticks fit in a decade.
    digits = (1, 2, 5) if room >= 3 else (1, 3) if room >= 2 else (1,)
    stride = math.ceil((1 if max(-low, high) < 4 else 1.4) / room)
    powers = [power for power in range(math.floor(low), math.ceil(high) + 1) if power % stride == 0]
    marks = [
        (digit * 10.0**power, f"{digit * 10.0**power:g}" if abs(power) < 4 else f"{digit}e{power}")
        for power in powers
        for digit in digits
    ]
    return [(value, text.replace("-", "\N{MINUS SIGN}")) for value, text in marks if span[0] <= value <= span[1]]


def share_ticks(span: Sequence[float], place: Callable[[Array], Array], most: float) -> list[tuple[float, str]]:
    """Round percentages for an axis on which `place` puts each share. One that would crowd another is left out."""
    shares = _SHARES[(span[0] <= _SHARES) & (span[1] >= _SHARES)]
    room, taken = np.ptp(place(np.array(span))) / most, dict[float, float]()
    for share, height in zip(shares.tolist(), place(shares).tolist(), strict=True):
        if all(abs(height - other) >= room for other in taken.values()):
            taken[share] = height
    return [(share, f"{100 * share:g}%") for share in sorted(taken)]
