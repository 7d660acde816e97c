"""Prior and data in, posterior out: the step that every operation starts with."""

from dataclasses import dataclass, field
from typing import cast

import numpy as np

from conjugate_api.distributions.base import Belief, Continuous, Distribution
from conjugate_api.errors import ImproperPosterior, Path, Refusal, require
from conjugate_api.families.base import Family
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.numerics.elementwise import NAN, ZERO, Real, every, where
from conjugate_api.operations.common.answers import Influence
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.default_prior import default_prior
from conjugate_api.schemas.forget import Forget
from conjugate_api.schemas.prior import OUT_OF_RANGE, Prior


@dataclass(slots=True)
class Inference:
    family: Family
    data: Data
    observed: bool
    likelihood: Likelihood
    prior_form: Prior
    prior: Belief
    posterior: Belief
    _marginals: dict[str, Distribution] = field(default_factory=dict, init=False)  # some hold costly integrals

    @property
    def informative(self) -> bool:
        """Whether the data say anything. Zero trials are observed, and say nothing."""
        return bool(self.observed and self.likelihood.has_data)

    def marginal(self, quantity: str, belief: Belief | None = None) -> Distribution:
        """The quantity's distribution, by default under the posterior."""
        if belief is not None and belief is not self.posterior:
            return self.family.marginal(belief, quantity, self.data)
        if quantity not in self._marginals:
            self._marginals[quantity] = self.family.marginal(self.posterior, quantity, self.data)
        return self._marginals[quantity]

    def continuous(self, quantity: str, belief: Belief | None = None) -> Continuous:
        """The same distribution, for ranking or drawing. Only a column of rows can have one of another kind."""
        return cast(Continuous, self.marginal(quantity, belief))

    def choose(self, quantity: str | None) -> str:
        names = self.family.quantities_of(self.posterior)
        if quantity is not None and quantity not in names:
            raise Refusal(f"is not a quantity here. Choose from: {', '.join(names[:30])}", "quantity")
        return quantity or names[0]

    def log_evidence(self) -> float:
        """Less the data's own constant. NaN under an improper prior."""
        if not self.prior.proper:
            return NAN
        return float(self.likelihood.log_evidence(self.prior)) if self.observed else ZERO

    def log_marginal_likelihood(self) -> Real:
        """The log probability or density of the data as sent. NaN where that is not determined."""
        known = self.prior.proper & self.data.has_probability
        if not (self.observed and np.any(known)):
            return where(known, ZERO, NAN)
        total = self.likelihood.log_evidence(self.prior) + self.data.log_constant()
        return where(known, where(self.likelihood.has_data, total, ZERO), NAN)

    def influence(self, quantity: str) -> Influence:
        likelihood, prior = self.family.part_behind(quantity, self.likelihood, self.prior)
        worth, weight = likelihood.influence(prior, self.posterior)
        return {"prior_sample_size": float(worth), "prior_weight": float(weight)}

    def under(self, prior: Prior, path: Path, forget: Forget | None = None) -> "Inference":
        """The same data with another prior."""
        return _join(self.family, self.data, self.observed, self.likelihood, prior, forget, path, path)

    def under_default_prior(self) -> "Inference | None":
        """The same data under the family's `jeffreys` or `reference` prior, if that gives a proper posterior."""
        if (form := default_prior(self.prior_form)) is None:
            return None
        likelihood = self.likelihood.widened_to(self.prior)
        try:
            return _join(self.family, self.data, self.observed, likelihood, form, None, (), ())
        except Refusal:
            return None


def infer(
    family: Family,
    prior: Prior,
    data: Data | None,
    prior_path: Path = ("prior",),
    data_path: Path = ("data",),
    forget: Forget | None = None,
    *,
    improper: bool = False,
) -> Inference:
    """With `improper`, too few data may leave an improper prior improper, as a study that is still to run can."""
    data = data or family.data_form()
    try:
        reduced = data.reduced(prior)
        likelihood = reduced.weighted_likelihood()
    except Refusal as refusal:
        raise refusal.under(*data_path) from None
    return _join(
        family, reduced, data.has_observations, likelihood, prior, forget, prior_path, data_path, improper=improper
    )


def _join(
    family: Family,
    data: Data,
    observed: bool,
    likelihood: Likelihood,
    form: Prior,
    forget: Forget | None,
    prior_path: Path,
    data_path: Path,
    *,
    improper: bool = False,
) -> Inference:
    try:
        prior = form.build(likelihood)
    except Refusal as refusal:
        raise refusal.under(*prior_path) from None
    if forget:
        prior = forget.faded(prior, likelihood)
    try:
        posterior = likelihood.update(prior) if observed else prior
    except Refusal as refusal:
        raise refusal.under(*data_path) from None
    if not every(fits := posterior.in_range):
        if improper and not (prior.proper or posterior.proper):
            return Inference(
                family, data, observed, likelihood, form, prior, posterior if likelihood.has_data else prior
            )
        if not np.all(proper := prior.proper | posterior.proper):
            rows = ~proper if isinstance(proper, np.ndarray) else None
            raise ImproperPosterior(stays_improper(data, likelihood), *prior_path, rows=rows)
        require(fits, f"give a posterior that {OUT_OF_RANGE}", *data_path)
    return Inference(family, data, observed, likelihood, form, prior, posterior)


def stays_improper(data: Data, likelihood: Likelihood) -> str:
    """The complaint about an improper prior that these data do not make proper."""
    lacking = data.improper_unless if np.any(likelihood.has_data) else "there are data"
    return f"is improper, and so is the posterior unless {lacking}. A proper prior works with any data"
