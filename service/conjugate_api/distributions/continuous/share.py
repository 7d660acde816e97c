"""The share of a population that lies above a value."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.continuous.gamma import GammaPower
from conjugate_api.distributions.continuous.transformed import Unlinked
from conjugate_api.distributions.links import LOGIT, Link
from conjugate_api.distributions.mixtures.linked_mixture import LinkedMixture
from conjugate_api.distributions.mixtures.mixture import Mixture, raised
from conjugate_api.distributions.mixtures.modes import SlopeChanges
from conjugate_api.distributions.univariate import Linked, Support
from conjugate_api.numerics.elementwise import INFINITY, ONE, Flags, Mask, Real, absolute, clip, where
from conjugate_api.numerics.integration.quadrature import Breakpoints, span
from conjugate_api.numerics.integration.warps import Warp
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI

# These logits serve as extra breakpoints. Far below 0, the logit grows as a power of W or faster, so the change of
# variable would bend too much between the breakpoints of W alone.
_BENDS = np.concatenate([-(3.0 ** np.arange(620, 0, -1)), [0], 3.0 ** np.arange(1, 5)])


class LogitOfShare(Warp, Linked):
    """The logit of F(W), for a distribution function F and a variable W on the real line."""

    base: Linked
    own_link: ClassVar[Link]  # It maps the share to W.

    @property
    def proper(self) -> Mask:
        return self.base.proper

    def inverse(self, below: Real, above: Real) -> Real:
        return self.from_base(self.base.inverse(below, above))

    def score(self, x: Real) -> Real:
        w, log_slope = self.to_base(x)
        climb = self.base.score(w) - self.own_link.log_jacobian_slope(w)
        return climb * np.exp(log_slope) + LOGIT.log_jacobian_slope(x)

    @cached_property
    def breakpoints(self) -> Breakpoints:
        marks = [np.unique(np.clip(points, _BENDS[0], np.inf)).tolist() for points in super().breakpoints]
        low, high = span(marks)
        bends = _BENDS[(low < _BENDS) & (high > _BENDS)].tolist()
        return [*marks, [low, *bends, high]] if len(bends) > 2 else marks

    def take(self, rows: Flags) -> Linked:
        return type(self)(self.base.take(rows))

    @property
    def rough_mean(self) -> Real:
        return self.from_base(self.base.rough_mean)

    @property
    def rough_sd(self) -> Real:
        mean, sd = self.base.rough_mean, self.base.rough_sd
        return (self.from_base(mean + sd) - self.from_base(mean - sd)) / 2


class LogitOfSurvival(LogitOfShare):
    """F(w) = exp(-e^-w): W is minus the log of a cumulative hazard."""

    own_link = Link(
        lambda x: -np.log(-np.log(clip(x, 0, 1))),
        lambda w: np.exp(-np.exp(-w)),
        lambda w: -w - np.exp(-w),
        lambda w: np.expm1(-w),
    )

    def to_base(self, t: Real) -> tuple[Real, Real]:
        w = where(t > 40, t, -np.log(np.logaddexp(0, -t)))
        return w, w + special.log_expit(-t)

    def from_base(self, u: Real) -> Real:
        hazard = np.exp(-u)
        return where(u > 40, u, -hazard - np.log(-np.expm1(-hazard)))


class LogitOfNormalShare(LogitOfShare):
    """F is the standard normal distribution function."""

    own_link = Link(
        lambda x: special.ndtri(clip(x, 0, 1)),
        lambda w: special.ndtr(w),
        lambda w: -w * w / 2 - LOG_ROOT_TWO_PI,
        lambda w: -w,
    )

    def to_base(self, t: Real) -> tuple[Real, Real]:
        distance = -special.ndtri_exp(special.log_expit(-absolute(t)))
        mills_ratio = special.erfcx(distance / np.sqrt(2)) / 2
        return np.copysign(distance, t), np.log(mills_ratio) + LOG_ROOT_TWO_PI + special.log_expit(absolute(t))

    def from_base(self, u: Real) -> Real:
        return special.log_ndtr(u) - special.log_ndtr(-u)


class Share(Unlinked):
    """A variable on (0, 1), given by its logit."""

    link = LOGIT
    support: Support = (0.0, 1.0)

    def log_density(self, x: Real) -> Real:
        u = clip(self.link.forward(x), -700, 36)  # Each end takes the height just inside it.
        climb = self.linked.score(u) - self.link.log_jacobian_slope(u)
        at_pole = ((x == 0) & (climb < -1e-9)) | ((x == 1) & (climb > 1e-9))
        height = self.linked.log_density(u) - self.link.log_jacobian(u)
        return where((x < 0) | (x > 1), -np.inf, where(at_pole, np.inf, height))

    def turning_points(self) -> None:
        return None

    @property
    def mode(self) -> Real:
        return SlopeChanges(self, LinkedMixture([(ONE, self.linked)]).grid).highest_point()


class Survival(Share):
    """e^-H, for a cumulative hazard H that is Gamma(shape, rate).

    p(x) = rate^shape · (-log x)^(shape - 1) · x^(rate - 1) / Γ(shape).
    """

    def __init__(self, hazard: GammaPower) -> None:
        super().__init__(LogitOfSurvival(hazard.raised(-ONE).linked))
        self.shape, self.rate = hazard.shape, hazard.rate / hazard.factor

    @property
    def proper(self) -> Mask:
        return (self.shape > 0) & (self.rate > 0)

    @property
    def mean(self) -> Real:
        return np.exp(-self.shape * np.log1p(1 / self.rate))

    @property
    def sd(self) -> Real:
        log_square, excess = -np.log1p(2 / self.rate), np.log1p(1 / self.rate / (self.rate + 2))
        return np.exp(self.shape * log_square / 2) * np.sqrt(-np.expm1(-self.shape * excess))

    @property
    def reciprocal_mean(self) -> Real:
        return where(self.rate > 1, np.exp(-self.shape * np.log1p(-1 / self.rate)), INFINITY)


class MixedSurvival(Share):
    """A mixture of `Survival`s. Its quantiles are sought on the scale of the log hazard, where moments bracket them."""

    def __init__(self, hazard: Mixture[GammaPower]) -> None:
        super().__init__(LogitOfSurvival(raised(hazard, -ONE).linked))
        self.parts = hazard.map(Survival)

    @property
    def proper(self) -> Mask:
        return self.parts.proper

    @property
    def mean(self) -> Real:
        return self.parts.mean

    @property
    def sd(self) -> Real:
        return self.parts.sd

    @property
    def reciprocal_mean(self) -> Real:
        return self.parts.reciprocal_mean


def survival(hazard: Continuous) -> Share:
    if isinstance(hazard, Mixture):
        return MixedSurvival(hazard)
    assert isinstance(hazard, GammaPower)
    return Survival(hazard)
