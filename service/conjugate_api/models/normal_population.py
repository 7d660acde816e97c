"""Quantities of a normal population whose mean and variance are normal-inverse-gamma.

Given the variance each is normal on the right scale. The unknown u is the log of the precision over its mean.
"""

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.continuous.integrated_share import IntegratedShare
from conjugate_api.distributions.continuous.interpolated import Interpolated, require_followable
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.continuous.share import LogitOfNormalShare
from conjugate_api.distributions.continuous.transformed import LogPowerTailed
from conjugate_api.distributions.joint.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.integrated.one_parameter import Peak, Unknown
from conjugate_api.numerics.elementwise import NAN, ONE, Array, Indices, Real, where
from conjugate_api.numerics.integration.log_integrals import log_integrals
from conjugate_api.numerics.tolerances import TABLE_DEPTH

MOST_ROWS = 250  # A batch has at most this many, since each row has its own integrals, which take up to 0.1 s.


def _fall(u: Real) -> Real:
    """How far the log density of a log gamma variable has fallen at u from its peak, for each unit of its shape."""
    return np.expm1(u) - u


def _log_precision(belief: NormalInverseGamma, depth: float) -> Unknown:
    shape = belief.variance.shape
    return Unknown(
        lambda u: np.asarray(-shape * _fall(u)), Peak(0.0, float(min(shape**-0.5, 1))), depth + 10, noise=0.0
    )


def _typical_sd(belief: NormalInverseGamma) -> Real:
    return np.sqrt(belief.variance.scale / belief.variance.shape)


def quantile(belief: NormalInverseGamma, share: Real) -> Continuous:
    """mean + z · sd, which is a noncentral t."""
    z, typical, sd = special.ndtri(share), _typical_sd(belief), belief.variance.raised(ONE / 2)
    require_followable(2 * belief.variance.shape)

    def given(u: Array) -> Normal:
        return Normal(z * (spread := typical * np.exp(-u / 2)), spread / np.sqrt(belief.kappa))

    table = _log_precision(belief, TABLE_DEPTH).integrate_out(given).shifted(belief.mu)
    mean = where(sd.mean < np.inf, belief.mu + z * sd.mean, NAN)
    return Integrated(table, IDENTITY, mean, np.hypot(belief.mean.sd, z * sd.sd))


def lognormal_quantile(belief: NormalInverseGamma, share: Real) -> Continuous:
    return LogPowerTailed(quantile(belief, share).linked)


def share_above(belief: NormalInverseGamma, limit: Real) -> Continuous:
    """Φ((mean - limit) / sd)."""
    distance = (belief.mu - limit) / _typical_sd(belief)

    def probit(depth: float) -> Interpolated:
        unknown = _log_precision(belief, depth)
        return unknown.integrate_out(lambda u: Normal(distance * np.exp(u / 2), belief.kappa**-0.5), depth)

    # 1 / Φ(w) grows as e^(w² / 2), so the probit's lower tail must be lighter than a standard normal's.
    tail_variance = 1 / belief.kappa + min(distance, 0) ** 2 / (2 * belief.variance.shape)
    return IntegratedShare(probit, LogitOfNormalShare, has_reciprocal_mean=bool(tail_variance < 1))


def lognormal_mean(belief: NormalInverseGamma) -> Continuous:
    """exp(mean + variance / 2).

    Far out, a variance v leaves the log a relative spread of 1 / √v, which no fixed axis resolves. So each integral
    over log v is measured from its own peak, which solves a quadratic.
    """
    kappa, shape, scale, typical = belief.kappa, belief.variance.shape, belief.variance.scale, _typical_sd(belief) ** 2
    power = shape + 0.5
    require_followable(shape / 2)  # The power is halved because the density squares its argument.

    def log_density(y: Array) -> Array:
        squares = 2 * scale + kappa * y * y
        v = squares / (power + np.hypot(power, np.sqrt(kappa * squares) / 2))
        residual = np.where(y > v / 4, 2 * (power * v - scale) / (kappa * (y + v / 2)), y - v / 2)
        peak = -shape * _fall(np.log(typical / v)) - np.log(v) / 2 - kappa * residual**2 / (2 * v)
        left, right = squares / (2 * v), kappa * v / 8

        def log_integrand(rows: Indices, t: Array) -> Real:
            return np.asarray(-left[rows] * _fall(-t) - right[rows] * _fall(t))

        # The integrand falls at least as fast as a log gamma density with the shape `left`, which is over a half.
        width = (left + right)[:, None] ** -0.5
        return np.asarray(
            peak + log_integrals(log_integrand, y.size, width * [-10, -3, 3, 10] + width**2 * [0, 0, 0, 40])
        )

    width = np.hypot(np.sqrt(typical / kappa), typical / 2 / np.sqrt(shape + 1))
    return LogPowerTailed(Interpolated(log_density, typical / 2, width).shifted(belief.mu))
