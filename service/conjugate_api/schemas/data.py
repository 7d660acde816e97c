"""What every family's `data` can do: become a summary, and then a likelihood."""

from abc import abstractmethod
from collections.abc import Iterable, Set
from functools import cache
from typing import Any, ClassVar, Generic, Self

from typing_extensions import TypeVar

from conjugate_api.distributions.base import Params
from conjugate_api.errors import Refusal, require
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.checks import Check
from conjugate_api.numerics.elementwise import NAN, Array, Real
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, optional
from conjugate_api.schemas.numbers import Maybe, Weight

L = TypeVar("L", bound=Likelihood[Any], default=Likelihood, covariant=True)


class Data(Form, Generic[L]):
    """`forms` lists the summary first. Known constants and `weight` go with any form."""

    constants: ClassVar[tuple[tuple[str, ...], ...]] = ()  # each known constant, with its spellings
    raw_field: ClassVar[str] = "values"

    weight: Maybe[Weight] = optional("Raises the likelihood to this power, in (0, 1], to discount history.")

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

    def log_constant(self) -> Real:
        """What `Likelihood.log_evidence` leaves out of the data's log probability. NaN where a summary hides it."""
        return NAN

    def fit_checks(self, groups: Groups) -> Iterable[Check]:
        """Tests of the model, on the raw values in each group."""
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
        """How many raw observations there are."""
        return 0

    @classmethod
    @cache
    def side_fields(cls) -> frozenset[str]:
        return frozenset(["weight", *cls.extras, *(name for spellings in cls.constants for name in spellings)])

    @classmethod
    def may_be_empty(cls, name: str, others: Set[str]) -> bool:
        """An empty list of values is no observations, unless a summary came with it."""
        raw = {field for form in cls.forms if name in form for field in form}
        return name == cls.raw_field and others <= raw | cls.side_fields()
