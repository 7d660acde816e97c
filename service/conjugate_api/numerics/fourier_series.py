"""A smooth distribution, from its characteristic function at evenly spaced frequencies.

The density is a Fourier series over one period, and the cdf is that series integrated term by term. Its errors are
absolute, so this accelerator declines questions about far tails by returning None.
"""

import numpy as np
from scipy import special

from conjugate_api.numerics.elementwise import Array, Real, Tails, absolute, every
from conjugate_api.numerics.roots import solve
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI

MOST_TERMS = 2048  # A longer series costs more than quadrature does.
NEGLIGIBLE = 1e-14  # A term this small is only rounding.
ERROR = 1e-10  # Aliasing, and mass outside the period, may add at most this to a probability.
LEAST_TAIL = 1e-6  # A smaller tail would keep few digits beside `ERROR`.
LEAST_QUANTILE_TAIL = 2e-3  # Further out, the density is so low that `ERROR` would move a quantile.
LEAST_DENSITY = 0.05  # Below this share of the mean density, `ERROR` would move a quantile or a peak.
TURNS = 2j * np.pi * np.arange(MOST_TERMS + 1)


class FourierSeries:
    """p(x) = (1 + 2 Σ Re(c_k · exp(i ω_k (x - start)))) / period, where ω_k = 2πk / period."""

    def __init__(self, spectrum: Array, start: Real, period: Real) -> None:
        self.start, self.period = start, period
        count = (abs(spectrum) > NEGLIGIBLE).nonzero()[0][-1]
        self.turns, self.density_terms = TURNS[1 : count + 1], 2 * spectrum[1 : count + 1]
        self.cdf_terms = self.density_terms / self.turns
        self.constant = self.cdf_terms.sum().real

    def _cdf_and_density(self, shares: Real) -> tuple[Array, Array]:
        """The cdf and the density at these shares of the period. The density is per period."""
        waves = np.exp(np.multiply.outer(shares, self.turns))
        return waves.dot(self.cdf_terms).real + (shares - self.constant), waves.dot(self.density_terms).real + 1

    def tails(self, x: Real) -> Tails | None:
        """Both tails at x, or None if one is too small to keep its digits."""
        share = (x - self.start) / self.period
        below, _ = self._cdf_and_density(share)
        return (below, 1 - below) if 0 < share < 1 and LEAST_TAIL < below < 1 - LEAST_TAIL else None

    def quantiles(self, levels: Real, guesses: Real) -> Real | None:
        """The quantiles, by Newton's method on the probit of the cdf, or None if that does not settle."""
        if not every(absolute(levels - 0.5) <= 0.5 - LEAST_QUANTILE_TAIL):
            return None
        wanted, shares = special.ndtri(levels), (guesses - self.start) / self.period
        for _ in range(8):
            below, density = self._cdf_and_density(shares)
            z = special.ndtri(below)
            misses = wanted - z
            shares = shares + misses * np.exp(-0.5 * z * z - LOG_ROOT_TWO_PI) / density
            # The error squares with each step. In a valley between two bumps, the cdf fixes no point sharply.
            if every(abs(misses) < 1e-6):
                return self.start + self.period * shares if every(density > LEAST_DENSITY) else None
        return None

    def density(self, x: Array) -> Array:
        """The density at many points, as a polynomial in one complex exponential."""
        shares = (x - self.start) / self.period
        wave = np.exp(self.turns[0] * shares)
        heights = (wave * np.polyval(self.density_terms[::-1], wave)).real + 1
        return np.where((abs(shares - 0.5) < 0.5) & (heights > 0), heights / self.period, 0)

    def where_score_is(self, score: float, guess: Real) -> Real | None:
        """The point at which the log density's slope falls through this value. It is None in a low tail."""
        slope_terms = self.density_terms * self.turns
        terms = np.array([self.density_terms, slope_terms, slope_terms * self.turns])

        def shortfall(share: Real) -> tuple[Real, Real]:
            height, slope, bend = terms.dot(np.exp(share * self.turns)).real
            own = slope / (height + 1)
            return score * self.period - own, own * own - bend / (height + 1)

        share = solve(shortfall, (guess - self.start) / self.period, 1e-3, 1.0)  # Bisection toward 0 would never end.
        return self.start + self.period * share if self._cdf_and_density(share)[1] > LEAST_DENSITY else None
