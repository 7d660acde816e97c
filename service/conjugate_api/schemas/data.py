"""What every family's `data` can do: become a summary, and then a likelihood."""

from abc import abstractmethod
from collections.abc import Iterable, Set
from functools import cache
from typing import Any, ClassVar, Generic, Self, cast

from typing_extensions import TypeVar

from conjugate_api.distributions.base import Params
from conjugate_api.errors import Refusal, require
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.checks import Check
from conjugate_api.likelihoods.exact_test import Events
from conjugate_api.numerics.elementwise import NAN, Array, Mask, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, optional
from conjugate_api.schemas.numbers import WHOLE_COUNT, CountValues, Domain, ListOf, Maybe, Weight

L = TypeVar("L", bound=Likelihood[Any], default=Likelihood, covariant=True)


class Data(Form, Generic[L]):
    """`forms` lists the summary first. Known constants and `weight` go with any form."""

    constants: ClassVar[tuple[tuple[str, ...], ...]] = ()  # each known constant, with its spellings
    raw_field: ClassVar[str] = "values"
    improper_unless: ClassVar[str] = "there are more data"  # what an improper prior needs for a proper posterior

    weight: Maybe[Weight] = optional("Raises the likelihood to this power, in (0, 1], to discount history.")
    repeats: Maybe[CountValues] = optional("How many times each raw value, or row, was seen; once each if left out.")

    @classmethod
    def require_one_form(cls, names: Set[str]) -> None:
        if "repeats" in names:
            require(cls.raw_field in names, f"goes only with raw data, in `{cls.raw_field}`", "repeats")
            names = names - {"repeats"}
        super().require_one_form(names)

    def reduced(self, prior: Form) -> Self:
        """A checked copy with the summary filled in, which the other methods need. A prior may order the variables."""
        if observations := self.model_fields_set - self.side_fields():
            self.require_one_form(observations)
        return self.with_constants(needed=bool(observations)) if self.constants else self

    def with_constants(self, *, needed: bool) -> Self:
        """A constant that was not sent becomes NaN, so that whatever needs it comes out as null."""
        missing = {}
        for spellings in self.constants:
            given = [name for name in spellings if name in self.model_fields_set]
            if len(given) > 1:
                raise Refusal(f"holds both {' and '.join(given)}: send one")
            if not given:
                require(not needed, f"is required: this family takes {' or '.join(spellings)} as known", spellings[0])
                missing[spellings[0]] = NAN
        return self.model_copy(update=missing) if missing else self

    @property
    def has_observations(self) -> bool:
        """Whether any observations were sent. It is asked before the data are reduced."""
        return not self.model_fields_set <= self.side_fields()

    @abstractmethod
    def likelihood(self) -> L: ...

    def weighted_likelihood(self) -> L:
        return self.likelihood() if self.weight is None else self.likelihood().scaled(self.weight)

    @property
    def has_probability(self) -> Mask:
        """Whether the model gives these data a probability or a density, as evidence needs."""
        return self.weight is None or self.weight == 1

    def log_constant(self) -> Real:
        """What `Likelihood.log_evidence` leaves out of the data's log probability. NaN where a summary hides it."""
        return NAN

    def fit_checks(self, groups: Groups) -> Iterable[Check]:
        """Tests of the model, on the raw values in each group."""
        return self.model_checks(groups.repeated(self.repeats))

    def model_checks(self, groups: Groups) -> Iterable[Check]:
        """The family's own tests. The groups count each value as often as it was seen."""
        return ()

    @abstractmethod
    def summary(self) -> Params:
        """The answer's `data`."""

    @property
    def sample(self) -> Array | None:
        """The raw values, if they are a plain list of numbers."""
        return None

    @property
    def sample_size(self) -> int:
        """How many rows of raw values there are, whatever their repeats."""
        values = getattr(self, self.raw_field)
        return 0 if values is None else len(values)

    @property
    def unit_count(self) -> Real:
        """How many units were observed, whatever came of them. NaN where a summary does not say."""
        return self.total_of(1.0) if self.sample_size else self.likelihood().size

    @property
    def outcomes(self) -> Array | None:
        """The raw values, if each is a draw of what the family predicts."""
        return self.sample

    @property
    def is_raw(self) -> bool:
        return getattr(self, self.raw_field) is not None

    @property
    def whole_sample(self) -> Groups:
        """All raw values as one group."""
        return Groups([self.sample_size], self.repeats)

    def events_behind(self, quantity: str) -> Events | None:
        """The count of events that a quantity rests on, before any weight. None if it rests on something else."""
        return None

    def total_of(self, each: Real) -> Real:
        """The sum of a figure for each raw value."""
        return cast(Real, self.whole_sample.sum(each)[0])

    def require_paired(self, name: str, column: Array | None, first: str = "") -> None:
        if column is not None and column.size != self.sample_size:
            sizes = f"has {column.size:,} items, but {first or self.raw_field} has {self.sample_size:,}"
            raise Refusal(f"{sizes}: they pair up one to one", name)

    @classmethod
    @cache
    def side_fields(cls) -> frozenset[str]:
        return frozenset(
            ["weight", "fractional", *cls.extras, *(name for spellings in cls.constants for name in spellings)]
        )

    @classmethod
    @cache
    def number_fields(cls) -> dict[str, Domain]:
        rules = ((name, rule) for name, field in cls.model_fields.items() for rule in field.metadata)
        return {name: rule for name, rule in rules if isinstance(rule, Domain)}

    @classmethod
    @cache
    def raw_fields(cls) -> dict[str, Domain]:
        rules = ((name, rule) for name, field in cls.model_fields.items() for rule in field.metadata)
        return {name: rule.domain for name, rule in rules if isinstance(rule, ListOf)}

    @classmethod
    def may_be_empty(cls, name: str, others: Set[str]) -> bool:
        """An empty list of values is no observations, unless a summary came with it."""
        raw = {field for form in cls.forms if name in form for field in form}
        return name == cls.raw_field and others <= raw | cls.side_fields()


class CountedData(Data[L]):
    """Data whose summary holds counts."""

    fractional: bool | None = optional(
        "Lets the summary's counts be fractions, such as conversions that are shared between channels."
    )

    @property
    @abstractmethod
    def summary_counts(self) -> Iterable[Real]: ...

    @property
    def has_probability(self) -> Mask:
        fractions = sum(count % 1 for count in self.summary_counts)
        return super().has_probability & (fractions == 0)


def whole(count: Real, *path: str) -> Real:
    count = WHOLE_COUNT.rounded(count)
    require(WHOLE_COUNT.holds(count), WHOLE_COUNT.complaint, *path)
    return count


def as_count(count: float) -> float:
    """For an answer, where a whole count is written as an integer."""
    return int(count) if count.is_integer() else float(count)
