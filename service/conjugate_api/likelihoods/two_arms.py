"""The likelihood of a log ratio θ between two arms, given their total of events. The baseline then drops out.

    rates:  a ~ Binomial(a + c, p),   logit p = θ + log(exposure / control exposure)
    odds:   P(a) ∝ e^(aθ) / (a! b! c! d!),   among the tables with the same margins

The treated arm has a events and b failures, and the control has c and d. The second is Fisher's noncentral
hypergeometric distribution. Both are exponential families in θ, so the slope of the log likelihood is a - E a, and its
second derivative is -Var a. Each function gives those three, for columns of units with a θ for each.
"""

import numpy as np
from scipy import special

from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.numerics.elementwise import Array, Real, branch
from conjugate_api.numerics.special.saddle_point import log_gamma_ratio

_LARGE_COUNT = 1e6  # Above this, a difference of log-gammas would be rounded by over 1e-9.
_SDS, _MARGIN = 6.5, 4.0  # All but 1e-9 of a count's probability is within this many sds of its mode, plus the margin.
# From this variance on, a sum over counts that are an sd apart is within 1e-8 of the sum over all counts.
_LEAST_THINNED_VARIANCE = 13.0


def split_of_events(events: Array, control_events: Array, log_odds: Array) -> tuple[Array, Array, Array]:
    total, share, rest = events + control_events, special.expit(log_odds), special.expit(-log_odds)
    # The beta's density keeps its digits for huge counts, and is the binomial probability times share · rest · (n + 1).
    logs = LogitBeta(events + 1, control_events + 1).log_density(log_odds) - np.log1p(total)
    logs -= special.log_expit(log_odds) + special.log_expit(-log_odds)
    return np.asarray(logs), events * rest - control_events * share, -total * share * rest


def noncentral_hypergeometric(cells: Array, log_odds_ratio: Array) -> tuple[Array, Array, Array]:
    """`cells` has the rows a, b, c and d. The other tables add a shift to a and d, and take it from b and c.

    The normalising sum runs over a few dozen shifts about the likeliest, so its cost does not grow with the counts.
    """
    a, b, c, d = cells
    least, most = -np.fmin(a, d), np.fmin(b, c)
    mode, variance = _likeliest_shift(cells, np.exp(log_odds_ratio))
    mode, sd = mode.round().clip(least, most), np.sqrt(variance)
    stride = np.where(variance < _LEAST_THINNED_VARIANCE, 1, np.floor(sd))
    before, after = (np.fmin(_SDS * sd + _MARGIN, room) // stride for room in (mode - least, most - mode))
    counts = (before + after + 1).astype(np.intp)
    starts, row = counts.cumsum() - counts, np.arange(counts.size).repeat(counts)
    offsets = (np.arange(row.size) - (starts + before)[row]) * stride[row]
    shifts, shapes = mode[row] + offsets, cells + 1
    logs = shifts * (log_odds_ratio - np.log(shapes[0] / shapes[1] * shapes[3] / shapes[2]))[row]
    for shape, sign in zip(shapes, (1, -1, -1, 1), strict=True):
        logs -= _log_rise(shape[row], sign * shifts)
    top = np.maximum.reduceat(logs, starts)
    terms = np.exp(logs - top[row])
    total, first, second = (np.add.reduceat(each, starts) for each in (terms, terms * offsets, terms * offsets**2))
    return -top - np.log(total * stride), -mode - first / total, (first / total) ** 2 - second / total


def _likeliest_shift(cells: Array, ratio: Array) -> tuple[Array, Array]:
    """Roughly, the shift's mode and variance. With ½ added to each cell, the table there has this odds ratio."""
    a, b, c, d = cells + 0.5
    root = np.sqrt((a - d) ** 2 + (ratio * (b - c)) ** 2 + 2 * ratio * ((a + d) * (b + c) + 2 * (a * d + b * c)))
    shift = 2 * (ratio * b * c - a * d) / (a + d + ratio * (b + c) + root)
    return shift, 1 / (1 / np.fmax([a + shift, b - shift, c - shift, d + shift], 0.5)).sum(axis=0)


def _log_rise(shape: Array, step: Array) -> Real:
    """log(Γ(shape + step) / (Γ(shape) · shape^step))."""

    def directly(shape: Real, step: Real) -> Real:
        return np.asarray(special.gammaln(shape + step) - special.gammaln(shape) - step * np.log(shape))

    return branch(shape > _LARGE_COUNT, log_gamma_ratio, directly, shape, step)
