"""A smooth distribution from its spectrum. Its errors are absolute, so it declines questions about far tails."""

import numpy as np
from scipy import special

from conjugate_api.numerics.elementwise import Array, Real, Tails, absolute, every
from conjugate_api.numerics.roots import solve
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI

MOST_TERMS = 2048  # a longer series costs more than quadrature
NEGLIGIBLE = 1e-14  # a term this small is rounding
ERROR = 1e-10  # the most that aliasing, or mass outside the period, may add to a probability
LEAST_TAIL = 1e-6  # a smaller one would keep few digits beside that error
LEAST_QUANTILE_TAIL = 2e-3  # further out, the density is too low for that error to leave a quantile its digits
LEAST_DENSITY = 0.05  # of its mean over the period. Any lower, that error would move a quantile or a peak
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
        """At these shares of the period, which is the density's unit too."""
        waves = np.exp(np.multiply.outer(shares, self.turns))
        return waves.dot(self.cdf_terms).real + (shares - self.constant), waves.dot(self.density_terms).real + 1

    def tails(self, x: Real) -> Tails | None:
        """None if one is too small to keep its digits."""
        share = (x - self.start) / self.period
        below, _ = self._cdf_and_density(share)
        return (below, 1 - below) if 0 < share < 1 and LEAST_TAIL < below < 1 - LEAST_TAIL else None

    def quantiles(self, levels: Real, guesses: Real) -> Real | None:
        """By Newton's method on the probit, which is nearly straight. None if that does not settle."""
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
        """By Horner's rule, which for many points costs a fraction of what each term's exponential does."""
        shares = (x - self.start) / self.period
        wave = np.exp(self.turns[0] * shares)
        heights = (wave * np.polyval(self.density_terms[::-1], wave)).real + 1
        return np.where((abs(shares - 0.5) < 0.5) & (heights > 0), heights / self.period, 0)

    def where_score_is(self, score: float, guess: Real) -> Real | None:
        """The point at which the log density's slope falls through this value. None if the density is low there."""
        slope_terms = self.density_terms * self.turns
        terms = np.array([self.density_terms, slope_terms, slope_terms * self.turns])

        def shortfall(share: Real) -> tuple[Real, Real]:
            height, slope, bend = terms.dot(np.exp(share * self.turns)).real
            own = slope / (height + 1)
            return score * self.period - own, own * own - bend / (height + 1)

        share = solve(shortfall, (guess - self.start) / self.period, 1e-3, 1.0)  # bisection toward 0 would never end
        return self.start + self.period * share if self._cdf_and_density(share)[1] > LEAST_DENSITY else None
