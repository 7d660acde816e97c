"""What the three multivariate normal families share."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np

from conjugate_api.distributions.joint.matrices import InverseWishart, VectorBelief, upper_root
from conjugate_api.errors import Refusal, require
from conjugate_api.families.base import Family
from conjugate_api.likelihoods import checks
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.vectors import V, VectorSample
from conjugate_api.numerics.elementwise import ZERO, Array
from conjugate_api.numerics.groups import Groups
from conjugate_api.schemas.base import Form, optional
from conjugate_api.schemas.numbers import Maybe, Shape
from conjugate_api.schemas.prior import Prior
from conjugate_api.schemas.vectors import (
    Matrix,
    NamedColumns,
    Names,
    VectorData,
    VectorSummary,
    positive_definite,
    stack,
)


class VariablesPrior(Prior[Likelihood]):
    variables: Names | None = optional(
        "The variables' names. Every vector and matrix, in the data too, follows this order."
    )

    @property
    def size(self) -> int:
        return len(self.variables or ())


class WishartPrior(VariablesPrior):
    df: Maybe[Shape] = optional("The covariance's degrees of freedom, above the number of variables less 1.")
    scale: Matrix | None = optional("A positive-definite matrix. The mean covariance is scale / (df - variables - 1).")

    def wishart(self) -> InverseWishart:
        require(self.df > self.size - 1, f"must be above {self.size - 1}, the number of variables less 1", "df")
        return InverseWishart(self.variables or [], self.df, positive_definite(self.scale or [], self.size, "scale"))


class VariablesData(VectorData[VectorSample[V]]):
    forms = (("values",),)
    sample_type: ClassVar[type[VectorSample[Any]]]

    values: NamedColumns | None = optional("A column of numbers for each variable, by name. A row is one observation.")

    def reduced(self, prior: Form) -> Self:
        assert isinstance(prior, VariablesPrior)
        data, names, sent = super().reduced(prior), prior.variables or [], self.values
        for name in sorted(sent.keys() ^ names) if sent and names else ():
            cause = "is required: it is one of" if name in names else "is not among"
            raise Refusal(f"{cause} the prior's variables", "values", name)
        if not self.model_fields_set - {"weight"}:
            return data
        return data.model_copy(update={"values": {name: sent[name] if sent else np.zeros(0) for name in names}})

    @property
    def names(self) -> list[str]:
        return list(self.values or {})

    @property
    def sample_size(self) -> int:
        return max((column.size for column in (self.values or {}).values()), default=0)

    def known(self, names: list[str]) -> Array:
        return np.zeros(0)

    def likelihood(self) -> VectorSample[V]:
        names = self.names
        known = self.known(names) if names else np.zeros(0)
        if not self.n:
            return self.sample_type(names, ZERO, np.zeros(0), np.zeros(0), known)
        means, deviations = self.centred(stack(self.values or {}, self.sample_size, "values"))
        root = upper_root(self.repeated(self.centred(deviations)[1]).T)
        return self.sample_type(names, self.n, means, root, known)

    def model_checks(self, groups: Groups) -> Iterable[checks.Check]:
        columns = self.values or {}
        known = self.known(list(columns))
        found = [self.check(column, known, index, groups) for index, column in enumerate(columns.values())]
        yield checks.worst_of(
            [check._replace(name=f"{check.name}, for {name}") for name, check in zip(columns, found, strict=True)]
        )

    @abstractmethod
    def check(self, column: Array, known: Array, index: int, groups: Groups) -> checks.Check: ...


def split(quantity: str, belief: VectorBelief) -> tuple[str, int]:
    """mean[a] as its kind, and its variable's place."""
    kind, _, name = quantity.partition("[")
    return kind, belief.variables.index(name[:-1])


class VariablesFamily(Family[V, VariablesData[V]]):
    summary_form = VectorSummary

    request_names_quantities, views = True, ("predictive", "side_by_side")

    def quantities_of(self, belief: VectorBelief) -> list[str]:
        return [kind.replace("<name>", name) for kind in self.quantities for name in belief.variables]

    def draw(self, belief: VectorBelief, data: VariablesData[V], rng: np.random.Generator, n: int) -> dict[str, Array]:
        return dict(zip(self.quantities_of(belief), belief.draw(rng, n), strict=True))

    def axis_label(self, quantity: str) -> str:
        kind, _, name = quantity.partition("[")
        return f"{kind.capitalize()} of {name[:-1]}"


BILLS = {"length": [39.1, 39.8, 40.6, 36.9, 38.7, 41.2], "depth": [18.4, 17.9, 18.8, 17.6, 18.1, 19.0]}
ISLAND_BILLS = {"length": [41.0, 42.3, 40.2, 43.1, 41.7], "depth": [18.9, 19.4, 18.2, 19.8, 18.7]}
