"""The request to `update` and `plot`."""

from typing import Annotated, Literal, TypeAlias, get_args

from pydantic import Field

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.families.lifetimes import LifetimeFamily
from conjugate_api.families.with_units import FamilyWithUnits
from conjugate_api.operations.base import SummaryRequest, by_name, generic
from conjugate_api.operations.common.draws import Draws
from conjugate_api.operations.common.figure import Figure
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.operations.common.thresholds import check_thresholds
from conjugate_api.schemas.base import Name, optional, required
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.forget import Forget, forget_form
from conjugate_api.schemas.ids import Ids
from conjugate_api.schemas.numbers import Level
from conjugate_api.schemas.prediction import Prediction
from conjugate_api.schemas.prior import Prior

Part: TypeAlias = Literal["hdi", "evidence", "checks", "explanation", "curves"]


class UpdateRequest(SummaryRequest):
    """A prior, data, and what you want to know about the posterior."""

    prior: Prior = required(
        "What you believed before the data, in exactly one form. A returned `posterior.params` is valid here."
    )
    data: Data | None = optional("A summary, or raw values. If it is left out, the posterior equals the prior.")
    ids: Ids | None = optional("A name for each unit in `data`, for `units` and the `shrinkage` view.")
    forget: Forget | None = optional("Lets the prior fade before the update. The answer's `prior` is the faded one.")
    quantiles: list[Level] | None = optional("Probabilities whose quantiles are wanted.", max_length=limits.POINTS)
    include: list[Part | Literal["new_unit_prior", "units", "other_models"]] | None = optional(
        "Further parts of the answer.", max_length=20
    )
    predict: Prediction | None = optional("Asks for the distribution of new data.")
    alternative_priors: dict[Name, Prior] | None = optional("Other priors by name, to see how much the choice matters.")
    draws: Draws | None = optional("Asks for seeded draws from the posterior.")
    figure: Figure | None = optional("Options for the picture, and the range of `curves`.")

    @classmethod
    def field_types(cls, family: Family) -> dict[str, object]:
        alternatives = by_name(family.prior_form, 0, limits.ALTERNATIVES)
        has_units = isinstance(family, FamilyWithUnits)
        own_parts = {
            "new_unit_prior": bool(family.unit_prior_form),
            "units": has_units,
            "other_models": isinstance(family, LifetimeFamily),
        }
        parts = generic(Literal, *get_args(Part), *(name for name, offered in own_parts.items() if offered))
        return super().field_types(family) | {
            **({} if has_units else {"ids": None}),
            "include": generic(Annotated, generic(list, parts), Field(max_length=20)),
            "forget": forget_form(family.prior_form),
            "predict": family.prediction_form,
            "alternative_priors": alternatives,
        }

    def infer(self, family: Family) -> tuple[Inference, str, dict[str, Inference]]:
        """The inference, the chosen quantity, and the inference under each alternative prior."""
        inference, alternatives = infer(family, self.prior, self.data, forget=self.forget), {}
        if self.ids is not None:
            named, sent = len(self.ids), inference.data.sample_size
            require(
                named == sent, f"has {named:,} items, but `data` has {sent:,} units: they pair up one to one", "ids"
            )
        for name, prior in (self.alternative_priors or {}).items():
            other = alternatives[name] = inference.under(prior, ("alternative_priors", name), self.forget)
            ours, theirs = (family.quantities_of(each.posterior) for each in (inference, other))
            require(set(ours) == set(theirs), "must have the same names as `prior`", "alternative_priors", name)
        quantity = inference.choose(self.quantity)
        if self.thresholds:
            check_thresholds(inference.marginal(quantity), self.thresholds)
        return inference, quantity, alternatives
