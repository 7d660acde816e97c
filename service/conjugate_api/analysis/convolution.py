"""The difference of two smooth, independent variables, as a Fourier series.

On an even grid the trapezoid rule is exact but for aliasing, which the spectrum shows. So one FFT gives the whole
distribution, where quadrature needs an integral for each point. Anything rough is declined.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.links import Link
from conjugate_api.numerics.elementwise import Array, Real, Tails
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI
from conjugate_api.numerics.time_limit import check_time

# Tried in turn: how many of the wider sd a grid reaches each way, and its steps in the narrower sd. The first resolves
# counts above about 30, and the last a count or degrees of freedom of about 8.
GRIDS = (10.5, 2.6), (16.0, 6.0), (40.0, 20.0)
MOST_NODES = 2048  # a longer grid costs more than quadrature
ERROR = 1e-10  # the most that aliasing, or mass off the grid, may add to a probability
LEAST_TAIL = 1e-6  # a smaller one would keep few digits beside that error
LEAST_QUANTILE_TAIL = 2e-3  # further out, the density is too low for that error to leave a quantile its digits
_TURNS = 2j * np.pi * np.arange(1, MOST_NODES + 1)


class Convolution:
    """p(d) = (1 + 2 Σ Re(c_k · exp(i ω_k (d - start)))) / period, where ω_k = 2πk / period."""

    def __init__(self, spectrum: Array, start: Real, period: Real) -> None:
        self.start, self.period = start, period
        count = (abs(spectrum) > 1e-14).nonzero()[0][-1]
        self.turns, self.density_terms = _TURNS[:count], 2 * spectrum[1 : count + 1]
        self.cdf_terms = self.density_terms / self.turns
        self.constant = self.cdf_terms.sum().real

    @classmethod
    def of(cls, x: Distribution, y: Distribution, scale: Link) -> "Convolution | None":
        """Of `scale.forward(X) - scale.forward(Y)`. None if no grid resolves both."""
        (x_centre, x_sd), (y_centre, y_sd) = centre_and_sd(x, scale), centre_and_sd(y, scale)
        if not (0 < x_sd < math.inf and 0 < y_sd < math.inf):
            return None
        for reach, steps in GRIDS:
            check_time()
            width = 2 * reach * max(x_sd, y_sd)
            if not (needed := steps * width / min(x_sd, y_sd)) <= MOST_NODES:
                break
            nodes = 2 ** math.ceil(math.log2(needed))
            step = width / nodes
            offsets = np.arange(0.5 - nodes / 2, nodes / 2) * step
            logs = np.array([_log_density(x, scale, x_centre + offsets), _log_density(y, scale, y_centre - offsets)])
            spectra = np.fft.rfft(np.fmax(np.exp(logs), 0), 2 * nodes)  # outside the support, a log density is NaN
            x_total, y_total = spectra[:, 0].real.tolist()
            aliasing = abs(spectra[:, -4:]).max() / 4  # a spectrum falls on, past the last frequency
            if abs(x_total * step - 1) + abs(y_total * step - 1) + aliasing * step < ERROR:
                start = x_centre - y_centre - width + step
                return cls(spectra[0] / x_total * (spectra[1] / y_total), start, 2 * width)
        return None

    def _cdf_and_density(self, shares: Real) -> tuple[Array, Array]:
        """At these shares of the period, which is the density's unit too."""
        check_time()
        waves = np.exp(np.multiply.outer(shares, self.turns))
        return waves.dot(self.cdf_terms).real + (shares - self.constant), waves.dot(self.density_terms).real + 1

    def tails(self, gap: Real) -> Tails | None:
        """None if one is too small to keep its digits."""
        share = (gap - self.start) / self.period
        below, _ = self._cdf_and_density(share)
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


def centre_and_sd(distribution: Distribution, scale: Link) -> tuple[float, float]:
    """Of `scale.forward(X)`, roughly."""
    centre = scale.forward(distribution.mean)
    return float(centre), float(distribution.sd / np.exp(scale.log_jacobian(centre)))


def _log_density(distribution: Distribution, scale: Link, points: Array) -> Real:
    """Of `scale.forward(X)`. The linked density is the quickest to evaluate."""
    link, linked = distribution.link, distribution.linked
    if link is scale:
        return linked.log_density(points)
    u = link.forward(scale.inverse(points))
    return linked.log_density(u) + (scale.log_jacobian(points) - link.log_jacobian(u))
