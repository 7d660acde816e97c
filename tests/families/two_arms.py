"""The ratio families' posterior on plain grids, written with scipy.stats and apart from the service's quadrature."""

from functools import cached_property

import numpy as np
from scipy import integrate, interpolate, optimize, special, stats

SCORES = np.linspace(-7, 7, 57)


def odds_likelihood(theta, successes, trials, control_successes, control_trials):
    total = successes + control_successes
    counts = np.arange(max(total - control_trials, 0), min(total, trials) + 1)
    central = stats.hypergeom(trials + control_trials, trials, total).logpmf(counts)
    return special.softmax(central + np.multiply.outer(theta, counts), axis=-1)[..., successes - counts[0]]


def rate_likelihood(theta, events, exposure, control_events, control_exposure):
    share = special.expit(theta + np.log(exposure / control_exposure))
    return stats.binom.pmf(events, events + control_events, share)


class Grid:
    """Even nodes in the log ratios, and Gauss-Legendre nodes in the root of the spread. Counts must be small."""

    def __init__(self, data, prior, reach=40):
        likelihood = odds_likelihood if "trials" in data else rate_likelihood
        self.step, widest = 0.1, 12 * prior["spread"]["half_normal"] if "spread" in prior else 18
        self.u = np.arange(-reach, reach + self.step / 2, self.step)
        roots, weights = np.polynomial.legendre.leggauss(40)
        self.roots = (roots + 1) / 2
        self.tau, self.widest, self.cells = widest * self.roots**2, widest, weights / 2
        self.likelihoods = [lambda theta, row=row: likelihood(theta, *row) for row in zip(*data.values(), strict=True)]
        self.marginals = np.array([self._smoothed(each) for each in self.likelihoods])
        of_tau = stats.halfnorm(0, prior["spread"]["half_normal"]) if "spread" in prior else stats.expon()
        of_u = 1 / (2 * np.pi * np.cosh(self.u / 2))
        if "log_ratio" in prior:
            of_u = stats.norm(prior["log_ratio"]["mean"], prior["log_ratio"]["sd"]).pdf(self.u)
        of_root = of_tau.pdf(self.tau) * 2 * widest * self.roots * self.cells
        masses = self.marginals.prod(axis=0) * np.outer(of_root, of_u) * self.step
        self.log_evidence, self.masses = np.log(masses.sum()), masses / masses.sum()

    def _smoothed(self, function):
        """A row for each spread: the function's average over a normal about each u."""
        rows = []
        for tau in self.tau:
            if tau < self.step:
                rows.append(function(self.u[:, None] + tau * SCORES) @ stats.norm.pdf(SCORES) * 0.25)
            else:
                offsets = self.step * np.arange(-(side := int(8 * tau / self.step) + 1), side + 1)
                values = function(self.u[0] + self.step * np.arange(-side, self.u.size + side))
                rows.append(np.convolve(values, stats.norm.pdf(offsets, 0, tau) * self.step, "valid"))
        return np.array(rows)

    def _running_integral(self, density):
        return interpolate.make_interp_spline(self.u, density, 7).antiderivative()

    @property
    def tails(self):
        """The probability below each u, and above it. Each is summed from its own end, so that it keeps its digits."""
        density = self.masses.sum(axis=0) / self.step
        return self._running_integral(density)(self.u), self._running_integral(density[::-1])(self.u)[::-1]

    def _quantiles(self, density, levels):
        cdf = self._running_integral(density)
        return np.exp([optimize.brentq(lambda x, p=p: cdf(x) - p * cdf(self.u[-1]), *self.u[[0, -1]]) for p in levels])

    def ratio(self, levels):
        return self._quantiles(self.masses.sum(axis=0), levels)

    def spread(self, levels):
        density = np.polynomial.Legendre.fit(self.roots, self.masses.sum(axis=1) / self.cells, 39, domain=[0, 1])
        cdf = density.integ(lbnd=0)
        return self.widest * np.array([optimize.brentq(lambda x, p=p: cdf(x) - p, 0, 1) for p in levels]) ** 2

    def _spread_out(self, masses):
        """The density of u plus a normal departure, at each u."""
        density = 0
        for tau, row in zip(self.tau, masses, strict=True):
            if tau < self.step:
                spline = interpolate.make_interp_spline(self.u, row, 7)
                inside = (self.u[:, None] + tau * SCORES).clip(*self.u[[0, -1]])
                density = density + spline(inside) @ stats.norm.pdf(SCORES) * 0.25
            else:
                kernel = stats.norm.pdf(self.step * np.arange(1 - row.size, row.size), 0, tau) * self.step
                density = density + np.convolve(row, kernel, "valid")
        return density

    @cached_property
    def _new_unit(self):
        return self._spread_out(self.masses)

    def new_unit(self, levels):
        return self._quantiles(self._new_unit, levels)

    def unit(self, index, levels):
        """The mean of one unit's ratio, and its quantiles."""
        others = self.masses / np.fmax(self.marginals[index], 1e-300)
        density = self._spread_out(others) * self.likelihoods[index](self.u)
        return integrate.trapezoid(density * np.exp(self.u)) / density.sum(), *self._quantiles(density, levels)

    def moment(self, power, of_new_unit=False):
        return (self.masses * np.exp(power * self.u + of_new_unit * (power * self.tau[:, None]) ** 2 / 2)).sum()
