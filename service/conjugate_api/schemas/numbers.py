"""Number fields. One `Domain` states a rule for a single number, a list of values, a batch column and the schema."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, TypeAlias, TypeVar, cast

import numpy as np
from pydantic.config import JsonDict
from pydantic_core import CoreSchema, core_schema

from conjugate_api import limits
from conjugate_api.errors import Refusal
from conjugate_api.numerics.elementwise import EPSILON, LARGEST, Array, Mask, Real, absolute, where

ROUNDING = 1e-9  # how far from whole a computed count, such as 0.07 · 100, may fall

R = TypeVar("R", bound=Real)

STILL_RUNNING = (
    'for a lifetime that is still running, such as 12+, leave out the + and give it a 0 in `observed`: "values": '
    '[9, 12], "observed": [1, 0]'
)


@dataclass(frozen=True)
class Domain:
    rule: str
    low: float = -math.inf
    high: float = math.inf
    closed: str = ""  # which ends belong: "[", "]" or both
    whole: bool = False
    booleans: bool = False
    blanks: bool = False  # whether a column may have nulls
    advice: str = ""  # the way out, for a finite number that breaks the rule
    text_advice: str = ""

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest double that belong."""
        return (
            self.low if "[" in self.closed else math.nextafter(self.low, self.high),
            self.high if "]" in self.closed else math.nextafter(self.high, self.low),
        )

    def holds(self, x: Real) -> Mask:
        least, greatest = self.ends
        inside = (x >= least) & (x <= greatest)
        if self.whole:
            return inside & (x == np.floor(x))
        return inside | (x != x) if self.blanks else inside

    @np.errstate(invalid="ignore")  # an infinity is left as it is, for `holds` to refuse
    def rounded(self, x: R) -> R:
        """Where whole numbers are wanted, those that miss by only a rounding error are made whole."""
        if not self.whole:
            return x
        nearest = np.rint(x) + 0.0  # never -0
        return cast(R, where(absolute(x - nearest) <= ROUNDING + 2 * EPSILON * absolute(x), nearest, x))

    @property
    def complaint(self) -> str:
        return f"must be {self.rule}{self.advice and f'. {self.advice}'}"

    def complaint_about(self, sent: object) -> str:
        return self.complaint if type(sent) in (int, float) else f"must be {self.rule}{self._hint(sent)}"

    def _hint(self, sent: object) -> str:
        if type(sent) is str:
            return f", not text: {_advice_on_text(sent) or self.text_advice or 'send digits alone, such as 0.25'}"
        if type(sent) is list:
            return f", not a list{unboxing(sent)}"
        return {bool: ", not true or false", type(None): ", not null"}.get(type(sent), "")

    def number(self, sent: object) -> float:
        x, (least, greatest) = self._nearest_whole(sent) if self.whole else sent, self.ends
        if (type(x) is float or type(x) is int or (type(x) is bool and self.booleans)) and least <= x <= greatest:
            return np.float64(x)
        raise Refusal(self.complaint_about(sent))

    def _nearest_whole(self, sent: object) -> float:
        """NaN if there is none near."""
        x = float(self.rounded(self._float(sent)))
        return x if x.is_integer() else math.nan

    def array(self, sent: list[object]) -> Array:
        """Whatever is not a number becomes NaN, which is a blank."""
        if (kinds := set(map(type, sent))) <= ({int, float, bool} if self.booleans else {int, float}):
            try:
                numbers = np.fromiter(sent, float, len(sent))
                return self.rounded(numbers) if float in kinds else numbers
            except OverflowError:
                pass
        return self.rounded(np.array([self._float(item) for item in sent]))

    def _float(self, sent: object) -> float:
        if type(sent) is float or type(sent) is int or (self.booleans and type(sent) is bool):
            return float(sent) if -LARGEST <= sent <= LARGEST else math.nan
        return math.nan

    @property
    def schema(self) -> JsonDict:
        bounds = {
            "minimum" if "[" in self.closed else "exclusiveMinimum": self.low,
            "maximum" if "]" in self.closed else "exclusiveMaximum": self.high,
        }
        number: JsonDict = {"type": "integer" if self.whole else "number"}
        number |= {name: bound for name, bound in bounds.items() if math.isfinite(bound)}
        return {"anyOf": [number, {"type": "boolean"}]} if self.booleans else number

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        return validated_by(self.number, self.schema)


@dataclass(frozen=True)
class ListOf:
    """A list of numbers in a domain, as an array."""

    domain: Domain
    longest: int = limits.ROWS
    null: float | None = None  # If an item may be null, this is the number that it stands for.

    def array(self, sent: object) -> Array:
        if type(sent) is not list:
            raise Refusal(f"must be a list in brackets, even of one item, with each item {self.domain.rule}")
        if len(sent) > self.longest:
            raise Refusal(f"has {len(sent):,} items, and the limit is {self.longest:,}")
        values = self.domain.array(sent)
        if self.null is not None:  # A data frame may hold NaN for a null, or the infinity that it stands for.
            values[[item is None or item != item or item == self.null for item in sent]] = self.null
        if (bad := np.flatnonzero(~self.domain.holds(values))).size:
            others = f" ({bad.size - 1:,} later items break this rule too)" if bad.size > 1 else ""
            raise Refusal(self.domain.complaint_about(sent[bad[0]]) + others, int(bad[0]))
        return values

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        item = self.domain.schema
        if self.null is not None:
            item["type"] = ["number", "null"]
        return validated_by(self.array, {"type": "array", "items": item, "maxItems": self.longest})


def validated_by(function: Callable[[object], object], schema: JsonDict) -> CoreSchema:
    metadata = {"pydantic_js_functions": [lambda *_: dict(schema)]}
    return core_schema.no_info_plain_validator_function(function, metadata=metadata)


def _advice_on_text(text: str) -> str:
    """How to write the number that this text stands for, if it stands for one."""
    if re.fullmatch(r"\s*[\d.]+\s*\+\s*", text[:100]):
        return STILL_RUNNING
    if not (found := re.fullmatch(r"\s*([-+]?\d{0,30}\.?\d{1,30}(?:[eE][-+]?\d{1,2})?)\s*(%?)\s*", text[:100])):
        return ""
    number, percent = found.groups()
    if percent:
        return f"write {number}% as {float(number) / 100:.12g}, with no quotes"
    return f"leave out the quotes, as in {float(number):.15g}"


def unboxing(sent: object) -> str:
    """R's jsonlite, for one, writes every single value as a list of one."""
    boxed = type(sent) is list and len(sent) == 1
    return ": leave out the brackets (in R, use toJSON with auto_unbox = TRUE)" if boxed else ""


def whole_numbers(low: float, high: float) -> Domain:
    return Domain(f"a whole number from {low:,.0f} to {high:,.0f}", low, high, "[]", whole=True)


FINITE = Domain("a finite number")
POSITIVE = Domain("a finite number above 0", 0)
NON_NEGATIVE = Domain("a finite number, 0 or more", 0, closed="[")
COUNT = Domain("a whole number from 0 to 1e15", 0, limits.LARGEST_SHAPE, "[]", whole=True)
# A summary's count is validated as the first of these. The second applies too, unless the data are `fractional`.
ANY_COUNT = Domain("a whole number from 0 to 1e15", 0, limits.LARGEST_SHAPE, "[]")
WHOLE_COUNT = replace(COUNT, rule=f"{COUNT.rule}, unless `fractional` is true")
PROBABILITY = Domain("a probability between 0 and 1, such as 0.95 for 95%", 0, 1)
BINARY = Domain("0, 1, false or true", 0, 1, "[]", whole=True, booleans=True)
SHAPE = Domain("a number above 0, from 1e-12 to 1e15", limits.SMALLEST_SHAPE, limits.LARGEST_SHAPE, "[]")

Finite: TypeAlias = Annotated[Real, FINITE]
Positive: TypeAlias = Annotated[Real, POSITIVE]
NonNegative: TypeAlias = Annotated[Real, NON_NEGATIVE]
SampleSd: TypeAlias = Annotated[Real, replace(NON_NEGATIVE, blanks=True)]  # one value has none
Count: TypeAlias = Annotated[Real, ANY_COUNT]
Shape: TypeAlias = Annotated[Real, SHAPE]
Probability: TypeAlias = Annotated[Real, PROBABILITY]
# These two are never columns.
Threshold: TypeAlias = Annotated[float, FINITE]
Level: TypeAlias = Annotated[float, PROBABILITY]
Weight: TypeAlias = Annotated[Real, Domain("a number above 0 and at most 1", 0, 1, "]")]

Values: TypeAlias = Annotated[Array, ListOf(FINITE)]
PositiveValues: TypeAlias = Annotated[Array, ListOf(POSITIVE)]
NonNegativeValues: TypeAlias = Annotated[Array, ListOf(NON_NEGATIVE)]
CountValues: TypeAlias = Annotated[Array, ListOf(COUNT)]
BinaryValues: TypeAlias = Annotated[Array, ListOf(BINARY)]
Vector: TypeAlias = Annotated[Array, ListOf(FINITE, limits.TERMS + 1)]

T = TypeVar("T")
# A field that is None when left out. It stays `T` to the type checker, since each form reads only its own fields.
Maybe: TypeAlias = Annotated[T, None]
