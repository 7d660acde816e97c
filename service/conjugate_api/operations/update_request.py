"""The request to `update` and `plot`."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.families.base import Family, Prediction
from conjugate_api.forms.base import Model, Name, optional, required
from conjugate_api.forms.data import Data
from conjugate_api.forms.numbers import Probability, whole_numbers
from conjugate_api.forms.priors import Prior
from conjugate_api.numerics.elementwise import Real
from conjugate_api.operations.figure import Figure
from conjugate_api.operations.inference import Inference, infer
from conjugate_api.operations.operation import SummaryRequest, specialise


class Draws(Model):
    """Random draws from the posterior, for your own calculations."""

    n: Annotated[Real, whole_numbers(1, limits.ROWS)] = required("How many draws of each quantity.")
    seed: Annotated[Real, whole_numbers(0, 2**53 - 1)] = required(
        "The same seed gives the same draws, so give independent calls different seeds."
    )


class UpdateRequest(SummaryRequest):
    """A prior, data, and what you want to know about the posterior."""

    prior: Prior = required(
        "What you believed before the data, in exactly one form. A returned `posterior.params` is valid here."
    )
    data: Data | None = optional("A summary, or raw values. If it is left out, the posterior equals the prior.")
    quantiles: list[Probability] | None = optional(
        "Probabilities whose quantiles are wanted.", max_length=limits.POINTS
    )
    include: list[Literal["hdi", "evidence", "checks", "explanation", "curves"]] | None = optional(
        "Further parts of the answer.", max_length=20
    )
    predict: Prediction | None = optional("Asks for the distribution of new data.")
    alternative_priors: dict[Name, Prior] | None = optional("Other priors by name, to see how much the choice matters.")
    draws: Draws | None = optional("Asks for seeded draws from the posterior.")
    figure: Figure | None = optional("Options for the picture, and the range of `curves`.")

    def infer(self, family: Family) -> tuple[Inference, str, dict[str, Inference]]:
        """The inference, the chosen quantity, and the inference under each alternative prior."""
        inference, alternatives = infer(family, self.prior, self.data), {}
        for name, prior in (self.alternative_priors or {}).items():
            other = alternatives[name] = inference.under(prior, ("alternative_priors", name))
            ours, theirs = (family.quantities_of(each.posterior) for each in (inference, other))
            require(set(ours) == set(theirs), "must have the same names as `prior`", "alternative_priors", name)
        return inference, inference.choose(self.quantity), alternatives

    def is_quick(self, family: Family) -> bool:
        work = self.prior.effort * (10 + len(self.thresholds or ()) + len(self.quantiles or ()))
        if self.predict:
            ranks_counts = "hdi" in (self.include or ())
            work += self.prior.effort * self.predict.effort + 1000 * ranks_counts
        if self.draws:
            work += self.draws.n / 20
        if self.alternative_priors:
            work *= 1 + sum(prior.effort for prior in self.alternative_priors.values())
        return family.quick and work < 150


@cache
def update_request(family: Family) -> type[UpdateRequest]:
    prior: Any = family.prior_form
    return specialise(
        UpdateRequest,
        family,
        prior=prior,
        data=family.data_form | None,
        predict=family.prediction_form | None,
        alternative_priors=Annotated[dict[Name, prior], Field(max_length=limits.ALTERNATIVES)] | None,
    )
