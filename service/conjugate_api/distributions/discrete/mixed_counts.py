"""Counts whose own parameter has an interpolated distribution."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.distributions.continuous.gamma import LogGamma
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.discrete.counts import Counts, highest_count, is_count
from conjugate_api.distributions.univariate import Linked
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import ONE, Array, Real, Tails, clip, patch, where

_PANELS = 32  # One count's integral has about this many panels at a time, at most.


class MixedCounts(Counts):
    """P(k) = ∫ P(k | θ) · density(θ) dθ.

    A count passes k just when the parameter passes an independent threshold, so each tail is one integral too.
    """

    most_ranked = 5_000  # Each probability is an integral.

    def __init__(self, parameter: Integrated, size: Real) -> None:
        self.parameter, self.size = parameter, size

    @abstractmethod
    def _threshold(self, k: Array) -> Linked:
        """The distribution of the linked parameter at which the count first passes k."""

    @abstractmethod
    def _log_probability(self, k: Array, u: Array) -> Real: ...

    def _average(self, log_figure: Callable[[Array, Array], Real], counts: Real) -> Real:
        def of_some(k: Array) -> Array:
            return self.parameter.table.log_average(lambda rows, u: log_figure(k[rows], u), k.size)

        return in_chunks(of_some, _PANELS, np.ravel(counts)).reshape(np.shape(counts))[()]

    def _tail(self, k: Real, *, upper: bool) -> Real:
        return np.exp(self._average(lambda k, u: np.log(self._threshold(k).tails(u)[not upper]), k))

    def tails(self, x: Real) -> Tails:
        k, last = np.floor(clip(x, 0, min(self.support[1] - 1, 1e300))), self.support[1]
        above = self._tail(k, upper=True)
        below = patch(1 - above, above > 0.9, partial(self._tail, upper=False), k)
        above = where(above > 0.9, 1 - below, above)
        return where(x < 0, 0.0, where(x >= last, 1.0, below)), where(x < 0, 1.0, where(x >= last, 0.0, above))

    def log_density(self, x: Real) -> Real:
        logs = self._average(self._log_probability, np.floor(clip(x, 0, self.support[1])))
        return where(is_count(x) & (x <= self.support[1]), logs, -np.inf)

    @property
    def mean(self) -> Real:
        return self.size * self.parameter.mean

    @cached_property
    def mode(self) -> Real:
        lower, middle, upper = self.size * np.asarray(self.parameter.quantile(np.array([0.25, 0.5, 0.75])))
        return highest_count(self, [Normal(np.round(middle), 1 + upper - lower)])


class MixedBinomial(MixedCounts):
    """P(k) = ∫ C(size, k) · p^k · (1 - p)^(size - k) · density(p) dp"""

    def __init__(self, parameter: Integrated, size: Real) -> None:
        super().__init__(parameter, size)
        self.support = (0.0, size)

    def _threshold(self, k: Array) -> Linked:
        return LogitBeta(k + 1, self.size - k)

    def _log_probability(self, k: Array, u: Array) -> Real:
        odds = LogitBeta(k + 1, self.size - k + 1).log_density(clip(u, -700, 700))
        return odds - self.parameter.link.log_jacobian(clip(u, -700, 700)) - np.log1p(self.size)

    @property
    def sd(self) -> Real:
        p = self.parameter
        return np.sqrt(self.mean * (1 - p.mean) + self.size * (self.size - 1) * p.variance)


class MixedPoisson(MixedCounts):
    """P(k) = ∫ (rate · size)^k · e^(-rate · size) / k! · density(rate) d rate"""

    def _threshold(self, k: Array) -> Linked:
        return LogGamma(k + 1, -np.log(self.size), ONE)

    def _log_probability(self, k: Array, u: Array) -> Real:
        inner = clip(u, -1500, 1500)
        return self._threshold(k).log_density(inner) - inner - np.log(self.size)

    @property
    def sd(self) -> Real:
        return np.hypot(self.mean**0.5, self.size * self.parameter.sd)
