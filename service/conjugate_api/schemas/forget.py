"""Letting old evidence fade."""

from functools import cache

import numpy as np

from conjugate_api.distributions.base import Belief
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.errors import require, within
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.numerics.elementwise import ZERO, Real, every, patch
from conjugate_api.schemas.base import Model, required, reshape
from conjugate_api.schemas.numbers import Weight
from conjugate_api.schemas.prior import Prior

NOT_CONJUGATE = "a mixture, since a power of a mixture is not conjugate"


class Forget(Model):
    """Before each update, the belief becomes belief^keep · toward^(1 - keep)."""

    keep: Weight = required(
        "The share of the evidence that survives each step, in (0, 1]. The memory is about 1 / (1 - keep) steps."
    )
    toward: Prior = required("What you would believe with no recent data. It is not a mixture.")

    def faded(self, prior: Belief, likelihood: Likelihood, steps: Real = 1) -> Belief:
        """The prior after this many steps with no data."""
        with within("forget", "toward"):
            toward = self.toward.build(likelihood.widened_to(prior))
            require(not isinstance(toward, Mixture), f"must not be {NOT_CONJUGATE}")
        require(not isinstance(prior, Mixture), f"cannot fade {NOT_CONJUGATE}. Send a plain prior", "forget")
        kept = patch(ZERO, steps * np.log(self.keep) > -746, pow, self.keep, steps)  # a power that underflows is slow
        with within("forget"):
            return prior if every(self.keep == 1) else prior.faded(kept, toward)


@cache
def forget_form(prior_form: type[Prior]) -> type[Forget]:
    return reshape(Forget, f"{prior_form.__name__.removesuffix('Prior')}Forget", toward=prior_form)
