"""The hierarchical models of counts, by product quadrature in the linked mean u and log τ, written with SciPy alone."""

import numpy as np
from scipy import integrate, special, stats


def gauss(edges, order=16):
    x, w = np.polynomial.legendre.leggauss(order)
    edges = np.unique(edges)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (x + 1)).ravel(), (half * w).ravel()


class Grid:
    """`us` and `vs` are the edges of panels, which must hold all the mass."""

    def __init__(self, data, us, vs, prior=None):
        self.data, self.us, self.vs, self.prior = data, sorted(us), sorted(vs), prior or {}
        self.values, self.sizes = (np.array(data.get(name, [1]), float) for name in self.fields)
        self.sizes = self.sizes + 0 * self.values
        self.repeats = np.array(data.get("repeats", 1)) + 0 * self.values
        self.average_size = np.average(self.sizes, weights=self.repeats)

    def nodes(self, u_edges=(), v_edges=()):
        """u, v and each node's probability."""
        inside = [edge for edge in u_edges if self.us[0] < edge < self.us[-1]]
        (u, down), (v, across) = gauss([*self.us, *inside]), gauss([*self.vs, *v_edges])
        u, v = np.meshgrid(u, v, indexing="ij")
        logs = self.log_density(u, v) + np.log(np.outer(down, across))
        self.log_total = special.logsumexp(logs)
        return u, v, np.exp(logs - self.log_total)

    def mean_below(self, x):
        u, _, masses = self.nodes([self.link(x)])
        return masses[u < self.link(x)].sum()

    def unit_below(self, x, value=0, size=0):
        """For a unit with these data, or a new one. At a small spread its cdf is a step, so panels close in on it."""
        u, v, masses = self.nodes(self.link(x) + np.outer([-1, 0, 1], 3.0 ** -np.arange(7)).ravel())
        return (masses * self.unit(u, v, value, size).cdf(x)).sum()

    def moments(self, given):
        """The mean and sd of a quantity, from a function that gives its mean and variance at each u and v."""
        u, v, masses = self.nodes()
        means, variances = given(u, v)
        mean = (masses * means).sum()
        return mean, np.sqrt((masses * (variances + (means - mean) ** 2)).sum())

    def unit_moments(self, value=0, size=0):
        return self.moments(lambda u, v: self.unit(u, v, value, size).stats())


class PoissonGrid(Grid):
    fields, link = ("values", "exposures"), staticmethod(np.log)

    def unit(self, u, v, value, size):
        shape = np.exp(-2 * v)
        return stats.gamma(shape + value, scale=1 / (shape * np.exp(-u) + size))

    def log_density(self, u, v):
        mean, tau = np.exp(u), np.exp(v)
        scale = self.prior.get("spread", {}).get("half_normal")
        logs = u + v + (stats.halfnorm(scale=scale) if scale else stats.expon(scale=1.5)).logpdf(tau)
        if gamma := self.prior.get("mean"):
            logs += stats.gamma(gamma["shape"], scale=1 / gamma["rate"]).logpdf(mean)
        else:
            logs += stats.betaprime(0.5, 0.5, scale=1 / ((scale or tau) ** 2 * self.average_size)).logpdf(mean)
        for value, size, repeats in zip(self.values, self.sizes, self.repeats, strict=True):
            odds, shape = mean * size * tau**2, tau**-2
            multiset = -special.betaln(shape, value) - np.log(value) if value else 0
            logs += repeats * (multiset + value * np.log(odds) - (shape + value) * np.log1p(odds))
        return logs

    def spread(self, u, v):
        return np.exp(v)

    def spread_below(self, x):
        _, v, masses = self.nodes(v_edges=[np.log(x)])
        return masses[v < np.log(x)].sum()


def log_rising(start, count):
    """log(Γ(start + count) / Γ(start))."""
    return special.gammaln(count) - special.betaln(start, count) if count else 0


class BinomialGrid(Grid):
    fields, link = ("successes", "trials"), staticmethod(special.logit)

    @staticmethod
    def shapes(u, v):
        return np.exp(-2 * v) / special.expit(-u), np.exp(-2 * v) / special.expit(u)

    def unit(self, u, v, value, size):
        alpha, beta = self.shapes(u, v)
        return stats.beta(alpha + value, beta + size - value)

    def spread(self, u, v):
        return (1 + sum(self.shapes(u, v))) ** -0.5

    def _log_prior(self, u, v):
        variance, tau, beta = special.expit(u) * special.expit(-u), np.exp(v), self.prior.get("mean")
        shapes = (beta["alpha"], beta["beta"]) if beta else (0.5, 0.5)
        of_mean = shapes[0] * special.log_expit(u) + shapes[1] * special.log_expit(-u) - special.betaln(*shapes)
        if scale := self.prior.get("spread", {}).get("half_normal"):
            spread = self.spread(u, v)
            return of_mean + stats.halfnorm(scale=scale).logpdf(spread) + np.log(spread * (1 - spread**2))
        if not beta:
            # With m = sin²(angle), the integral that normalises the mean's prior has no pole.
            n = self.average_size
            total = 2 * special.ellipk(-n * tau**2 / 4)
            check = integrate.quad(lambda angle: 2 / np.sqrt(1 + n * np.sin(2 * angle) ** 2 / 4), 0, np.pi / 2)[0]
            assert np.isclose(check, 2 * special.ellipk(-n / 4))
            of_mean = 0.5 * np.log(variance / (1 + n * variance * tau**2)) - np.log(total)
        return of_mean + stats.expon(scale=1.5).logpdf(tau) + v

    def log_density(self, u, v):
        (alpha, beta), logs = self.shapes(u, v), self._log_prior(u, v)
        for value, size, repeats in zip(self.values, self.sizes, self.repeats, strict=True):
            orders = -np.log1p(size) - special.betaln(value + 1, size - value + 1)
            rising = log_rising(alpha, value) + log_rising(beta, size - value) - log_rising(alpha + beta, size)
            logs = logs + repeats * (orders + rising)
        return logs

    def spread_below(self, x):
        """At each u, the nodes in v run up to where the spread reaches x."""
        self.nodes()
        (u, down), (share, across) = gauss(self.us), gauss(np.linspace(0, 1, len(self.vs) + 4))
        end = np.clip(np.log(x / np.sqrt(1 - x * x) * 2 * np.cosh(u / 2)), self.vs[0], self.vs[-1])[:, None]
        v = end - (end - self.vs[0]) * share**2
        steps = np.outer(down, 2 * share * across) * (end - self.vs[0])
        return (np.exp(self.log_density(u[:, None] + 0 * v, v) - self.log_total) * steps).sum()
