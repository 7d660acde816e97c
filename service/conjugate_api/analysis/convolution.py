"""The difference of two smooth, independent variables, as a Fourier series.

On an even grid the trapezoid rule is exact but for aliasing, which the spectrum shows. So one FFT gives the whole
distribution, where quadrature needs an integral for each point. Anything rough is declined.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft, special

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.links import IDENTITY, Link
from conjugate_api.numerics.elementwise import Array, Real, Tails
from conjugate_api.numerics.integration.quadrature import span
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI
from conjugate_api.numerics.time_limit import check_time

STEPS_PER_SD = (4, 16, 64)  # tried in turn: the first resolves counts above about 30, and the last about 6
MOST_NODES = 4096  # a longer grid costs more than quadrature
CUT_TAIL = 2e-13  # where a power-law tail is cut off
ERROR = 1e-10  # the most that aliasing, or mass off the grid, may add to a probability
LEAST_TAIL = 1e-6  # a smaller one would keep few digits beside that error
LEAST_QUANTILE_TAIL = 2e-3  # further out, the density is too low for that error to leave a quantile its digits


class Convolution:
    """p(d) = (1 + 2 Σ Re(c_k · exp(i ω_k (d - start)))) / period, where ω_k = 2πk / period."""

    def __init__(self, spectrum: Array, start: Real, period: Real) -> None:
        self.start, self.period = start, period
        count = np.flatnonzero(abs(spectrum) > 1e-14)[-1]
        self.turns = 2j * np.pi * np.arange(1, count + 1)
        self.terms = np.empty((count, 2), complex)  # of the cdf and of the density, in shares of the period
        self.terms[:, 1] = 2 * spectrum[1 : count + 1]
        self.terms[:, 0] = self.terms[:, 1] / self.turns
        self.constant = self.terms[:, 0].real.sum()

    @classmethod
    def of(cls, x: Distribution, y: Distribution, scale: Link) -> "Convolution | None":
        """Of `scale.forward(X) - scale.forward(Y)`. None if no grid resolves both."""
        x_sd, y_sd = (each.sd / np.exp(scale.log_jacobian(scale.forward(each.mean))) for each in (x, y))
        if not x_sd + y_sd < np.inf:
            return None
        (x_low, x_high), (y_low, y_high) = _ends(x, scale), _ends(y, scale)
        for steps in STEPS_PER_SD:
            check_time()
            step = min(x_sd, y_sd) / steps
            x_count, y_count = (x_high - x_low) / step, (y_high - y_low) / step
            if not (x_count > 1 and y_count > 1 and x_count + y_count < MOST_NODES):
                break
            masses = np.zeros((2, fft.next_fast_len(int(x_count + y_count) + 1, real=True)))
            offsets = np.arange(0.5, max(x_count, y_count)) * step
            masses[0, : int(x_count)] = _density(x, scale, x_low + offsets[: int(x_count)])
            masses[1, : int(y_count)] = _density(y, scale, y_high - offsets[: int(y_count)])
            spectra = np.fft.rfft(masses * step)
            (x_total, y_total), aliasing = spectra[:, 0].real, abs(spectra[:, -4:]).max()
            if abs(x_total - 1) + abs(y_total - 1) + aliasing / 4 < ERROR:  # it falls on, past the last frequency
                spectrum = spectra[0] * spectra[1] / (x_total * y_total)
                return cls(spectrum, x_low - y_high + step, step * masses.shape[1])
        return None

    def _cdf_and_density(self, shares: Array) -> tuple[Array, Array]:
        check_time()
        sums = (np.exp(shares[:, None] * self.turns) @ self.terms).real
        return sums[:, 0] + (shares - self.constant), sums[:, 1] + 1

    def tails(self, gap: Real) -> Tails | None:
        """None if one is too small to keep its digits."""
        share = (gap - self.start) / self.period
        (below,), _ = self._cdf_and_density(np.array([share]))
        return (below, 1 - below) if 0 < share < 1 and LEAST_TAIL < below < 1 - LEAST_TAIL else None

    def quantiles(self, levels: Sequence[Real], guesses: Sequence[Real]) -> Array | None:
        """By Newton's method on the probit, which is nearly straight. None if that does not settle."""
        if min(levels) < LEAST_QUANTILE_TAIL or max(levels) > 1 - LEAST_QUANTILE_TAIL:
            return None
        wanted, shares = special.ndtri(np.array(levels)), (np.array(guesses) - self.start) / self.period
        for _ in range(8):
            below, density = self._cdf_and_density(shares)
            z = special.ndtri(below)
            misses = wanted - z
            shares = shares + misses * np.exp(-0.5 * z * z - LOG_ROOT_TWO_PI) / density
            # The error squares with each step. In a valley between two bumps, the cdf fixes no point sharply.
            if abs(misses).max() < 1e-6:
                return self.start + self.period * shares if density.min() > 0.05 else None
        return None


def _ends(distribution: Distribution, scale: Link) -> tuple[Real, Real]:
    if distribution.link is IDENTITY:
        ends = np.array(distribution.interval(1 - 2 * CUT_TAIL))
    else:
        ends = np.asarray(distribution.link.inverse(np.array(span(distribution.linked.breakpoints))))
    low, high = np.asarray(scale.forward(ends))
    return low, high


def _density(distribution: Distribution, scale: Link, points: Array) -> Real:
    """Of `scale.forward(X)`. The linked density is the quickest to evaluate."""
    link, linked = distribution.link, distribution.linked
    if link is scale:
        return np.exp(linked.log_density(points))
    u = link.forward(scale.inverse(points))
    return np.exp(linked.log_density(u) + scale.log_jacobian(points) - link.log_jacobian(u))
