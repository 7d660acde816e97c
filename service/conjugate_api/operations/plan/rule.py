"""What counts as success, and when a study looks at its data."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import model_validator
from pydantic_core import CoreSchema

from conjugate_api import limits
from conjugate_api.errors import Path, require
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.schemas.base import Model, optional, required
from conjugate_api.schemas.numbers import PROBABILITY, Domain, Level, ListOf, Threshold, validated_by, whole_numbers
from conjugate_api.studies.arms import Criteria
from conjugate_api.studies.looks.recursion import StoppingRule


@dataclass(frozen=True)
class NumberOrList:
    """One number, or an array with an item for each look."""

    number: Domain
    item: Domain

    def read(self, sent: object) -> Real:
        return ListOf(self.item, limits.LOOKS).array(sent) if type(sent) is list else self.number.number(sent)

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        items = self.item.schema
        return validated_by(
            self.read, {"anyOf": [self.number.schema, {"type": "array", "items": items, "maxItems": limits.LOOKS}]}
        )


SHARE = Domain("a share of the size, above 0 and at most 1, such as 0.5 for half-way", 0, 1, "]")
Looks: TypeAlias = Annotated[Real, NumberOrList(whole_numbers(1, limits.LOOKS), SHARE)]
FalseSuccess: TypeAlias = Annotated[float, Domain("a probability from 1e-6 to 0.5, such as 0.05", 1e-6, 0.5, "[]")]


def look_shares(looks: Real) -> Array:
    """The share of the data that is in hand at each look."""
    if not isinstance(looks, np.ndarray):
        return np.arange(1, looks + 1) / looks
    gaps = np.diff(looks, prepend=0)
    require(bool(np.all(gaps > 0)), "must be in ascending order, with no share twice", "looks")
    require(abs(looks[-1] - 1) < 1e-9, "must end at 1, which is the look at the full size", "looks")
    require(gaps.min() > limits.LOOK_GAP - 1e-9, f"must each add at least {limits.LOOK_GAP} of the size", "looks")
    return np.append(looks[:-1], 1)


class Criterion(Model):
    threshold: Threshold = required("In the quantity's unit. With two arms, it is a margin on group - control.")
    probability: Level = required("How sure the posterior must be, such as 0.5.")


class Rule(Model):
    """The study succeeds if the posterior gives at least `probability` to one side of the threshold."""

    direction: Literal["above", "below"] = required("The side of the threshold that counts as success.")
    threshold: Threshold = required("In the quantity's unit. With two arms, it is a margin on group - control.")
    probability: Annotated[Real, NumberOrList(PROBABILITY, PROBABILITY)] | None = optional(
        "How sure the posterior must be, such as 0.95. With `looks`, it may be a list with one for each look."
    )
    false_success: FalseSuccess | None = optional(
        "In place of `probability`: the chance of success that you accept if the truth equals the threshold, such as "
        "0.05. Each row's `rule_probability` is then the bar to use."
    )
    futility: Level | None = optional(
        "With `looks`: the study stops early, and fails, where the claim's probability is below this."
    )
    also: list[Criterion] | None = optional(
        "Further criteria in the same direction, which must hold too.", max_length=limits.FURTHER_CRITERIA
    )

    @model_validator(mode="after")
    def _check_bars(self) -> Self:
        if self.probability is None:
            require(self.false_success is not None, "is required, unless you send false_success", "probability")
        else:
            require(self.false_success is None, "stands in place of probability: send only one", "false_success")
            require(
                (self.futility or 0) <= np.min(self.probability),
                "must not be above probability, or one result would both succeed and fail. A usual value is 0.1",
                "futility",
            )
        return self

    def check_looks(self, shares: Array | None) -> None:
        require(shares is not None or self.futility is None, "needs `looks`, at which to stop", "rule", "futility")
        if isinstance(self.probability, np.ndarray):
            items, looks = self.probability.size, 1 if shares is None else shares.size
            advice = f"has {items} items, but `looks` gives {looks}: send one for each look, or a single number"
            require(items == looks, advice, "rule", "probability")

    @property
    def thresholds(self) -> dict[Path, float]:
        """By their paths in the request."""
        paths: list[Path] = [("rule",), *(("rule", "also", index) for index in range(len(self.also or ())))]
        values = [self.threshold, *(each.threshold for each in self.also or ())]
        return {(*path, "threshold"): value for path, value in zip(paths, values, strict=True)}

    def stopping(self, thresholds: list[float], wants_high: bool, looks: int) -> StoppingRule:
        """The rule with its thresholds, and its direction, on the scale of the parameter."""
        bars = None if self.probability is None else np.broadcast_to(self.probability, looks)
        also: Criteria = list(zip(thresholds[1:], (each.probability for each in self.also or ()), strict=True))
        return StoppingRule(thresholds[0], wants_high, bars, self.false_success, self.futility, also)
