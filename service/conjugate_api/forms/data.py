"""What every family's `data` can do: become a summary, and then a likelihood."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cache
from typing import Any, ClassVar

import numpy as np

from conjugate_api.errors import Refusal, require
from conjugate_api.forms.base import Form, optional
from conjugate_api.forms.numbers import Domain, ListOf, Maybe, Weight
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.checks import Check
from conjugate_api.numerics.elementwise import NAN, ZERO, Real
from conjugate_api.numerics.groups import Groups

Columns = dict[str, Real]


class Data(Form):
    """`forms` lists the summary first. Known constants and `weight` go with any form."""

    # Each known constant, with its spellings.
    constants: ClassVar[tuple[tuple[str, ...], ...]] = ()

    weight: Maybe[Weight] = optional("Raises the likelihood to this power, in (0, 1], to discount history.")

    @abstractmethod
    def likelihood(self) -> Likelihood[Any]:
        """Called once the data are reduced."""

    def log_constant(self) -> Real:
        """What `Likelihood.log_evidence` leaves out of the data's log probability. NaN where a summary hides it."""
        return NAN

    def fit_checks(self, groups: Groups) -> Iterable[Check]:
        """Tests of the model, on the raw values in each group."""
        return ()

    def follow(self, prior: Any) -> None:
        """Take from the prior's form whatever is needed to read the data, such as the order of variables."""

    def reduce(self) -> bool:
        """Check the form and fill in the summary. False if there are no observations at all."""
        if observations := self.observations():
            self.require_one_form(observations)
        if self.constants:
            self.fill_constants(needed=bool(observations))
        return self.summarise(bool(observations))

    def observations(self) -> dict[str, Any]:
        side = self.side_fields()
        return {name: value for name, value in self.__dict__.items() if value is not None and name not in side}

    def fill_constants(self, *, needed: bool) -> None:
        for spellings in self.constants:
            given = [name for name in spellings if self.__dict__[name] is not None]
            if len(given) > 1:
                raise Refusal(f"holds both {' and '.join(given)}: send one")
            if not given:
                require(not needed, f"is required: this family takes {' or '.join(spellings)} as known", spellings[0])
                self.__dict__[spellings[0]] = NAN  # so that whatever needs it comes out as null

    def summarise(self, observed: bool) -> bool:
        return observed

    @abstractmethod
    def echo(self) -> dict[str, Any]:
        """The summary of what was sent."""

    @property
    def sample(self) -> Real | None:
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


class TabularData(Data):
    """Data whose summary is a few plain numbers, and whose raw form is columns. These fit in a batch or a table."""

    values: Maybe[Real] = None

    @abstractmethod
    def each_value(self) -> Columns:
        """The summary of each raw value by itself."""

    def pool(self, rows: Columns, groups: Groups) -> Columns:
        """Merge summaries within groups."""
        return {name: groups.sum(column) for name, column in rows.items()}

    def check_values(self) -> None:
        """Rules that tie raw values to other fields."""

    def check_summary(self) -> None:
        """Rules that tie summary fields together."""

    def summarise(self, observed: bool) -> bool:
        if self.values is not None:
            self._require_equal_lengths()
            try:
                self.check_values()
            except Refusal as refusal:
                raise Refusal(refusal.detail, *refusal.path, int(refusal.rows.argmax())) from None
            observed = self.values.size > 0
            if observed:
                pooled = self.pooled(Groups([self.values.size]))
                self.__dict__.update({name: column[0] for name, column in pooled.items()})
        if not observed:
            self.__dict__.update(dict.fromkeys(self.forms[0], ZERO))
        self.check_summary()
        return observed

    def pooled(self, groups: Groups) -> Columns:
        """One summary for each group of raw values or of summary rows."""
        rows = self.observations() if self.values is None else self.each_value()
        pooled = self.pool(rows, groups)
        if not all(np.isfinite(column).all() for column in pooled.values()):
            raise Refusal(
                "are so large that their summary overflows: use a larger unit", *["values"] * (self.values is not None)
            )
        return pooled

    def _require_equal_lengths(self) -> None:
        for name in self.raw_fields():
            if (column := getattr(self, name)) is not None and column.size != self.values.size:
                raise Refusal(
                    f"has {column.size:,} items, but values has {self.values.size:,}: they pair up one to one", name
                )

    def echo(self) -> dict[str, Any]:
        domains, sent = number_fields(type(self)), self.__dict__
        return {
            name: int(value) if domain.whole else value
            for name, domain in domains.items()
            if (value := sent[name]) is not None and value == value
        }

    @property
    def sample(self) -> Real | None:
        return self.values

    @property
    def sample_size(self) -> int:
        return 0 if self.values is None else int(self.values.size)

    @classmethod
    @cache
    def raw_fields(cls) -> dict[str, Domain]:
        return {
            name: rule.domain
            for name, field in cls.model_fields.items()
            for rule in field.metadata
            if isinstance(rule, ListOf)
        }


@cache
def number_fields(model: Any) -> dict[str, Domain]:
    """A model's fields that hold one number."""
    return {
        name: rule for name, field in model.model_fields.items() for rule in field.metadata if isinstance(rule, Domain)
    }
