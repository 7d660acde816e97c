"""A threshold outside a probability's range gets a sure answer that means nothing. It is nearly always a percentage."""

from collections.abc import Iterable

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.errors import Refusal
from conjugate_api.numerics.elementwise import Mask, Real, absolute, every


def is_probability(quantity: Distribution) -> bool:
    return quantity.support[1] == 1 and not quantity.discrete


def check_thresholds(quantity: Distribution, thresholds: Iterable[Real] | None, field: str = "thresholds") -> None:
    """Each threshold is a number or a column."""
    if thresholds and is_probability(quantity):
        for index, threshold in enumerate(thresholds):
            if not every(sound := (threshold >= 0) & (threshold < 1)):
                raise _slip(
                    absolute(threshold), sound, "at least 0 and below 1, as it is on a probability", field, index
                )


def check_differences(quantity: Distribution, thresholds: Iterable[Real] | None, field: str) -> None:
    """For thresholds on the difference between two values of the quantity."""
    for index, threshold in enumerate(thresholds or ()):
        check_difference(quantity, threshold, field, index)


def check_difference(quantity: Distribution, threshold: Real, *path: str | int) -> None:
    if is_probability(quantity) and not every(sound := absolute(threshold) < 1):
        raise _slip(threshold, sound, "between -1 and 1, as it is on a difference of probabilities", *path)


def _slip(threshold: Real, sound: Mask, rule: str, *path: str | int) -> Refusal:
    if isinstance(threshold, np.ndarray):
        return Refusal(f"must be {rule}: for 25%, send 0.25", *path, rows=~np.asarray(sound))
    meant = threshold if 1 <= absolute(threshold) < 100 else 25
    return Refusal(f"must be {rule}: for {meant:g}%, send {meant / 100:g}", *path)
