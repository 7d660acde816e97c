"""What every family's `prior` can do: become a belief, from its numbers, a name or a mixture."""

import json
from abc import abstractmethod
from typing import Annotated, Any, Generic, TypeAlias, cast, get_args

import numpy as np
from pydantic import ValidatorFunctionWrapHandler, field_validator
from typing_extensions import TypeVar

from conjugate_api import limits
from conjugate_api.distributions.base import Belief, Params, Tree
from conjugate_api.distributions.mixtures.mixture import SMALLEST_WEIGHT, MixtureBelief
from conjugate_api.errors import require, within
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.numerics.elementwise import Real, absolute, every, where
from conjugate_api.schemas.base import Form, Model, literals, optional, required
from conjugate_api.schemas.numbers import Domain, Maybe, NonNegative
from conjugate_api.schemas.validation import validate

OUT_OF_RANGE = "has a shape outside 1e-12 to 1e15, or a parameter that a double cannot hold"
TOO_MANY = f"has over the limit of {limits.COMPONENTS} parts, counting those of inner mixtures"
DEEPEST = 10  # mixtures within mixtures

LogWeight: TypeAlias = Annotated[Real, Domain("a finite number, 0 or less", high=0, closed="]", blanks=True)]
L = TypeVar("L", bound=Likelihood[Any], default=Likelihood)


class Prior(Form, Generic[L]):
    def build(self, likelihood: L) -> Belief:
        """The likelihood gives meaning to a name such as `jeffreys`, and a unit to `sample_size`."""
        self.require_one_form(self.model_fields_set)
        return self.belief(likelihood)

    def belief(self, likelihood: L) -> Belief:
        prior = self.distribution(likelihood)
        require(prior.in_range, f"describes a distribution that {OUT_OF_RANGE}")
        return prior

    @abstractmethod
    def distribution(self, likelihood: L) -> Belief:
        """The prior that the sent numbers describe."""

    def params_of(self, prior: Belief) -> Params:
        return prior.params

    def check_for(self, quantity: str) -> None:
        """Refuses numbers that a caller who asks about this quantity may have meant for it, and not the parameter."""

    @property
    def component_count(self) -> int:
        return 1

    @classmethod
    def default_fields(cls) -> dict[str, Tree] | None:
        """The prior that says least, as it is sent: `jeffreys` or `reference`, for the whole or for each part."""
        types = {name: field.annotation for name, field in cls.model_fields.items()}
        for name in literals(types.get("name")):
            if name in ("jeffreys", "reference"):
                return {"name": name}
        parts = {
            name: form.default_fields()
            for name, annotation in types.items()
            for form in get_args(annotation) or [annotation]
            if isinstance(form, type) and issubclass(form, Prior)
        }
        return cast(dict[str, Tree], parts) if parts and all(parts.values()) else None

    @classmethod
    def if_missing(cls) -> str:
        default = cls.default_fields()
        return f'. With no earlier knowledge, send "prior": {json.dumps(default)}' if default else ""


class NamedPrior(Prior[L]):
    name: str | None = None

    def belief(self, likelihood: L) -> Belief:
        return self.named(self.name, likelihood) if self.name else super().belief(likelihood)

    def named(self, name: str, likelihood: L) -> Belief:
        prior: Belief = likelihood.named_prior(name)
        return prior

    def params_of(self, prior: Belief) -> Params:
        """An improper prior has no valid parameters, so it keeps its name."""
        return prior.params if not self.name or every(prior.proper) else self.sent()


P = TypeVar("P", bound=Prior[Any])


class Component(Model, Generic[P]):
    """One part of a mixture."""

    weight: NonNegative = required("Relative weight, 0 or more. The weights are normalised to sum to 1.")
    log_weight: Maybe[LogWeight] = optional(
        "Returned beside a weight below 1e-300, so that later data can restore it. Send it back unchanged."
    )
    prior: P = required("A proper prior. It may be a mixture itself, whose parts then join these.")

    @property
    def exact_log_weight(self) -> Real:
        if self.log_weight is None:
            return np.log(self.weight)
        recorded = (self.weight < SMALLEST_WEIGHT) & (self.log_weight == self.log_weight)
        return where(recorded, self.log_weight, np.log(self.weight))


def _parts_within(part: object) -> list[object]:
    """Of a component as it was sent: the parts of its prior, if that is a mixture."""
    parts = part["prior"].get("mixture") if type(part) is dict and type(part.get("prior")) is dict else None
    return parts if type(parts) is list else []


class MixturePrior(Prior[Any], Generic[P]):
    """Adds `mixture` to a plain form P, and stands before P among the bases."""

    mixture: list[Component[P]] | None = optional(
        "A weighted mixture of priors, such as history plus a vague part.", min_length=1, max_length=limits.COMPONENTS
    )

    @field_validator("mixture", mode="wrap")
    @classmethod
    def _with_nested(cls, sent: Any, validate_plain: ValidatorFunctionWrapHandler) -> object:
        """Validates inner mixtures as this class. A recursive type would do so too, but few client generators cope."""
        if type(sent) is not list or len(sent) > limits.COMPONENTS or not any(map(_parts_within, sent)):
            return validate_plain(sent)
        level = sent
        for _ in range(DEEPEST):
            level = [inner for part in level for inner in _parts_within(part)]
            require(len(level) <= limits.COMPONENTS, TOO_MANY)
        require(not level, f"is nested over {DEEPEST} deep")
        parts = validate_plain([part | {"prior": {}} if _parts_within(part) else part for part in sent])
        for index, part in enumerate(sent):
            if _parts_within(part):
                with within(index, "prior"):
                    parts[index] = parts[index].model_copy(update={"prior": validate(cls, part["prior"])})
        require(sum(part.prior.component_count for part in parts) <= limits.COMPONENTS, TOO_MANY)
        return parts

    @property
    def component_count(self) -> int:
        return sum(part.prior.component_count for part in self.mixture) if self.mixture else 1

    def check_for(self, quantity: str) -> None:
        super().check_for(quantity)
        for index, part in enumerate(self.mixture or ()):
            with within("mixture", index, "prior"):
                part.prior.check_for(quantity)

    def belief(self, likelihood: Likelihood[Any]) -> Belief:
        if not self.mixture:
            return super().belief(likelihood)
        require("of" not in self.model_fields_set, "belongs in each part's own prior", "of")
        total = sum(part.weight for part in self.mixture)
        require((total > 0) & (total < np.inf), "needs weights with a finite sum above 0", "mixture")
        total = where(absolute(total - 1) < 1e-14, 1.0, total)  # normalised weights come back unchanged
        flattened = []
        for index, part in enumerate(self.mixture):
            with within("mixture", index, "prior"):
                prior = part.prior.build(likelihood)
                require(
                    every(prior.in_range), "is improper, and a mixture's components must be proper: give parameters"
                )
            weight, log_weight = part.weight / total, part.exact_log_weight - np.log(total)
            if isinstance(prior, MixtureBelief):
                inner = zip(prior.weights, prior.components, prior.log_weights, strict=True)
                flattened += [(weight * share, each, log_weight + log_share) for share, each, log_share in inner]
            else:
                flattened.append((weight, prior, log_weight))
        return MixtureBelief(*zip(*flattened, strict=True))
