"""`other_models`: the same lifetimes under the other law."""

from conjugate_api.distributions.undefined import UNDEFINED
from conjugate_api.models.lifetimes.belief import LifetimeBelief
from conjugate_api.models.lifetimes.laws import OTHER_LAW
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.summary import Questions, describe
from conjugate_api.operations.update.answer import OtherModel


def other_models(inference: Inference, quantity: str, asked: Questions) -> dict[str, OtherModel]:
    """A stated prior has no meaning under the other law, so that takes `reference`, and all the lifetimes seen."""
    own = inference.posterior
    assert isinstance(own, LifetimeBelief)
    other = LifetimeBelief(OTHER_LAW[own.law], seen=own.seen)
    model: OtherModel = {"log_bayes_factor": other.log_flat_evidence() - own.log_flat_evidence()}
    if quantity in inference.family.population_quantities:
        model["posterior"] = describe(inference.marginal(quantity, other) if other.proper else UNDEFINED, asked)
    return {other.name: model}
