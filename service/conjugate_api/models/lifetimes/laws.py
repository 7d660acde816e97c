"""The laws of Z = (log T - μ) / σ: the smallest extreme value for Weibull lifetimes, and the normal for lognormal ones.

With z = (log t - μ) / σ, an exact time t has the likelihood f(z) / (σ t), and any other F(z_upper) - F(z_lower)
(Meeker and Escobar 1998, "Statistical Methods for Reliability Data", ch. 8).
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from scipy import special

from conjugate_api.distributions.continuous.gamma import LogGamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.continuous.share import LogitOfNormalShare, LogitOfShare, LogitOfSurvival
from conjugate_api.distributions.univariate import Linked
from conjugate_api.models.lifetimes.tally import LogLifetimes
from conjugate_api.numerics.elementwise import ONE, Array, Real
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI

_NARROW = 0.01  # Below this width, a series gives a normal interval's probability to 1e-11, where a difference cannot.


class Law(ABC):
    name: ClassVar[str]  # This is the name of its family.
    title: ClassVar[str]  # This is its name in a sentence.
    spread_name: ClassVar[str]  # Callers know σ to the `spread_power` by this name, and give that a gamma prior.
    spread_power: ClassVar[int]
    information: ClassVar[float]  # One exact time has this much about log σ, when μ is not known.
    logit: ClassVar[type[LogitOfShare]]  # It turns -z into the logit of the share above z.

    @abstractmethod
    def curvature(self, z: Array) -> Real:
        """The second derivative of log f."""

    @abstractmethod
    def log_time(self, location: Real, scale: Real) -> Linked:
        """The distribution of log T."""

    @abstractmethod
    def quantile(self, share: Real) -> Array: ...

    @abstractmethod
    def log_above(self, z: Array) -> Array: ...

    @abstractmethod
    def log_below(self, z: Array) -> Array: ...

    @abstractmethod
    def log_between(self, start: Array, end: Array, width: Array) -> Array:
        """log P(start < Z ≤ end). The width is given too, since any of the three may be lost beside the other two."""

    @abstractmethod
    def log_mean(self, scale: Array) -> Array:
        """log E[T] - μ."""

    @abstractmethod
    def log_likelihood(self, logs: LogLifetimes, location: Array, scale: Array) -> Array:
        """That of the log times. What depends on the scale alone is worked out once for all locations."""

    @abstractmethod
    def rough_location(self, logs: LogLifetimes, scale: Array) -> Array:
        """A location that is near the likeliest at each scale, and at which the likelihood does not underflow."""


class SmallestExtremeValue(Law):
    """P(Z > z) = exp(-e^z), so e^z is the cumulative hazard. The characteristic life is e^μ, and the shape is 1 / σ."""

    name, title = "weibull", "Weibull"
    spread_name, spread_power, information = "shape", -1, np.pi**2 / 6
    logit = LogitOfSurvival

    def curvature(self, z: Array) -> Real:
        return -np.exp(z)

    def log_time(self, location: Real, scale: Real) -> Linked:
        return LogGamma(ONE, location, scale)

    def quantile(self, share: Real) -> Array:
        return np.asarray(np.log(-np.log1p(-share)))

    def log_above(self, z: Array) -> Array:
        return -np.exp(z)

    def log_below(self, z: Array) -> Array:
        inner = np.fmax(z, -40)  # Below this, the probability is e^z to the last digit.
        return np.asarray(np.log(-np.expm1(-np.exp(inner))) + (z - inner))

    def log_between(self, start: Array, end: Array, width: Array) -> Array:
        return self.log_above(start) + self.log_below(_log_hazard_between(end, width))

    def log_mean(self, scale: Array) -> Array:
        return np.asarray(special.gammaln(1 + scale))

    def _log_exposure(self, logs: LogLifetimes, scale: Array) -> Array:
        """log Σ t^shape, over the times that the units are known to have lasted."""
        values, repeats = logs.lasted
        return np.asarray(values.max() / scale + np.log(np.exp((values - values.max()) / scale[..., None]) @ repeats))

    def log_likelihood(self, logs: LogLifetimes, location: Array, scale: Array) -> Array:
        (exact, repeats), shift, scales = logs.exact, location / scale, scale[..., None]
        total = repeats @ exact / scale - repeats.sum() * (shift + np.log(scale))
        # A unit that lasted until its `lower` then fails with the hazard that gathers between its two ends.
        between = _log_hazard_between(logs.ends.values / scales, logs.widths / scales)
        log_hazards = np.concatenate([logs.early.values / scales, between], axis=-1)
        total += self.log_below(log_hazards - shift[..., None]) @ np.append(logs.early.repeats, logs.starts.repeats)
        return np.asarray(total - np.exp(self._log_exposure(logs, scale) - shift))

    def rough_location(self, logs: LogLifetimes, scale: Array) -> Array:
        return np.asarray(scale * (self._log_exposure(logs, scale) - np.log(logs.failures)))


class StandardNormal(Law):
    """The median is e^μ, and σ is the sd of the logs."""

    name, title = "lognormal-censored", "lognormal"
    spread_name, spread_power, information = "log_sd", 1, 2.0
    logit = LogitOfNormalShare

    def curvature(self, z: Array) -> Real:
        return -ONE

    def log_time(self, location: Real, scale: Real) -> Linked:
        return Normal(location, scale)

    def quantile(self, share: Real) -> Array:
        return np.asarray(special.ndtri(share))

    def log_above(self, z: Array) -> Array:
        return self.log_below(-z)

    def log_below(self, z: Array) -> Array:
        return np.asarray(special.log_ndtr(z))

    def log_between(self, start: Array, end: Array, width: Array) -> Array:
        # By symmetry the interval is put in the lower tail, where the cdf keeps its digits.
        start, end = np.fmin(start, -end), np.fmin(end, -start)
        top = self.log_below(end)
        logs = top + np.log(-np.expm1(self.log_below(start) - top))
        if width.min(initial=np.inf) < _NARROW:
            middle = end - width / 2
            series = np.log(width) - middle**2 / 2 - LOG_ROOT_TWO_PI + width**2 * (middle**2 - 1) / 24
            return np.where(width * (1 - middle) < _NARROW, series, logs)
        return np.asarray(logs)

    def log_mean(self, scale: Array) -> Array:
        return scale**2 / 2

    def log_likelihood(self, logs: LogLifetimes, location: Array, scale: Array) -> Array:
        def scores(values: Array) -> Array:
            return (values - location[..., None]) / scale[..., None]

        total = self.log_above(scores(logs.running.values)) @ logs.running.repeats
        total += self.log_below(scores(logs.early.values)) @ logs.early.repeats
        between = self.log_between(scores(logs.starts.values), scores(logs.ends.values), logs.widths / scale[..., None])
        total += between @ logs.starts.repeats
        exact, repeats = logs.exact
        if count := repeats.sum():
            mean = repeats @ exact / count
            squares = repeats @ (exact - mean) ** 2 / scale**2 + count * ((location - mean) / scale) ** 2
            total -= squares / 2 + count * (np.log(scale) + LOG_ROOT_TWO_PI)
        return np.asarray(total)

    def rough_location(self, logs: LogLifetimes, scale: Array) -> Array:
        return 0 * scale


def _log_hazard_between(end: Array, width: Array) -> Array:
    """log(e^end - e^(end - width)), the log of the cumulative hazard that gathers over an interval."""
    return np.asarray(end + np.log(-np.expm1(-width)))


WEIBULL, LOGNORMAL = SmallestExtremeValue(), StandardNormal()
OTHER_LAW: dict[Law, Law] = {WEIBULL: LOGNORMAL, LOGNORMAL: WEIBULL}
