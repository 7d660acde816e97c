"""Each family's model, written with scipy.stats and apart from the service's rules."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

TIMES = [1.2, 3.4, 2.2, 5.0, 2.9, 1.7]
SEEN = [1, 1, 0, 1, 0, 1]
PAIRS = {"a": TIMES, "b": [0.3, 1.1, -0.2, 1.9, 0.4, 0.8]}
NOISE = [[2, 0.6], [0.6, 1]]
BETA, GAMMA, INVERSE = {"alpha": 2, "beta": 3}, {"shape": 5, "rate": 2}, {"shape": 6, "scale": 20}
NIG = {"mu": 1, "kappa": 2, "shape": 4, "scale": 3}


class Model(NamedTuple):
    prior: dict
    data: dict
    belief: Callable  # params -> something with rvs and logpdf
    log_likelihood: Callable  # (parameter, data) -> the log density of each raw value
    quantity: Callable = lambda parameter: parameter  # the default one
    new_value: Callable | None = None  # parameter -> the scipy distribution of what `predict` gives by default


class Joint(NamedTuple):
    """A parameter (second, first), where the second's distribution depends on the first."""

    first: object
    second: Callable

    def rvs(self, random_state):
        first = self.first.rvs(random_state=random_state)
        return self.second(first).rvs(random_state=random_state), first

    def logpdf(self, pair):
        return self.first.logpdf(pair[1]) + self.second(pair[1]).logpdf(pair[0])


def beta(p):
    return stats.beta(p["alpha"], p["beta"])


def gamma(p):
    return stats.gamma(p["shape"], scale=1 / p["rate"])


def inverse_gamma(p):
    return stats.invgamma(p["shape"], scale=p["scale"])


def nig(p):
    return Joint(inverse_gamma(p), lambda variance: stats.norm(p["mu"], np.sqrt(variance / p["kappa"])))


class WeibullShape:
    """The shape's posterior on a fine grid, with the life integrated out of the guess and of the lifetimes seen."""

    def __init__(self, p):
        self.p, self.seen = p, p.get("seen", {"values": [], "observed": [], "repeats": []})
        self.grid = np.exp(np.linspace(-8, 4, 4001))
        self.masses = np.exp([self._log_kernel(k) for k in self.grid]) * self.grid * 0.003

    def life(self, k):
        (times, observed, repeats), life = map(np.array, self.seen.values()), self.p["life"]
        total = life["failures"] * life["guess"] ** k + repeats @ times**k
        return life["failures"] + repeats @ observed, total

    def _log_kernel(self, k):
        (times, observed, repeats), life, shape = map(np.array, self.seen.values()), self.p["life"], self.p["shape"]
        count, total = self.life(k)
        failures = (repeats * observed) @ np.log(k * times**k) + life["failures"] * k * np.log(life["guess"])
        return (shape["shape"] - 1) * np.log(k) - shape["rate"] * k + failures - count * np.log(total)

    def rvs(self, random_state):
        return random_state.choice(self.grid, p=self.masses / self.masses.sum())

    def logpdf(self, k):
        return self._log_kernel(k) - np.log(self.masses.sum())


def life_and_shape(p):
    def life(k):
        count, total = shape.life(k)
        return stats.gengamma(count, -k, scale=total ** (1 / k))

    shape = WeibullShape(p)
    return Joint(shape, life)


class MedianAndLogSd:
    """The posterior of both on a fine grid. The median is flat on the log scale, so it needs the lifetimes seen."""

    def __init__(self, p):
        self.p, v = p, np.linspace(-4, 2.5, 261)[:, None]
        self.grid = np.exp(np.broadcast_arrays(1 + np.exp(v) * 0.2 * np.sinh(s := np.linspace(-6, 6, 481)), v))
        self.masses = np.exp(self._log_kernel(*self.grid)) * self.grid.prod(axis=0) * np.exp(v) * np.cosh(s) / 8000

    def _log_kernel(self, median, sd):
        times, observed, repeats = map(np.array, self.p["seen"].values())
        one = stats.lognorm(np.asarray(sd)[..., None], scale=np.asarray(median)[..., None])
        with np.errstate(all="ignore"):
            logs = np.where(observed, one.logpdf(times), one.logsf(times)) @ repeats
        return logs + gamma(self.p["log_sd"]).logpdf(sd) - np.log(median)

    def rvs(self, random_state):
        node = random_state.choice(self.masses.size, p=self.masses.ravel() / self.masses.sum())
        return self.grid.reshape(2, -1)[:, node]

    def logpdf(self, point):
        return self._log_kernel(*point) - np.log(self.masses.sum())


def beta_binomial(mean, spread, trials):
    size = spread**-2 - 1
    counts = stats.betabinom(trials, mean * size, (1 - mean) * size)

    def log_rising(start, steps):
        return sum(np.log(start + step) * (step < steps) for step in range(int(np.max(steps))))

    def logpmf(k):  # SciPy's loses digits at a small spread
        ways = log_rising(1, trials) - log_rising(1, k) - log_rising(1, trials - k)
        return ways + log_rising(mean * size, k) + log_rising((1 - mean) * size, trials - k) - log_rising(size, trials)

    counts.logpmf = logpmf
    return counts


def negative_binomial(mean, spread, exposure):
    return stats.nbinom(spread**-2, 1 / (1 + mean * exposure * spread**2))


def estimate(mean, spread, standard_error):
    return stats.norm(mean, np.hypot(spread, standard_error))


def hierarchical(prior, data, of_mean, unit):
    """The parameter is (mean, spread), and a belief about it is normalised by one product Gauss rule."""

    def log_likelihood(point, sent):
        values, sizes = (np.array(sent[name]) for name in data)
        one = unit(*(np.asarray(each)[..., None] for each in point), sizes)
        return one.logpmf(values) if hasattr(one.dist, "pmf") else one.logpdf(values)

    class Belief:
        def __init__(self, p):
            self.seen, self.parts = p.get("seen"), (of_mean(p["mean"]), stats.halfnorm(0, p["spread"]["half_normal"]))
            x, w = np.polynomial.legendre.leggauss(120)
            ends = [(self.parts[0].ppf(1e-15), self.parts[0].isf(1e-15)), (0, self.parts[1].isf(1e-15))]
            axes = [low + (high - low) * (x + 1) / 2 for low, high in ends]
            self.grid = [each.ravel() for each in np.meshgrid(*axes)]
            self.cells = w * np.ptp(ends[0]) / 2
            self.masses = np.exp(self._log_kernel(self.grid)) * np.outer(w, w).ravel() * np.diff(ends).prod() / 4

        def _log_kernel(self, point):
            seen = log_likelihood(point, self.seen) @ self.seen["weights"] if self.seen else 0
            return self.parts[0].logpdf(point[0]) + self.parts[1].logpdf(point[1]) + seen

        def rvs(self, random_state):
            node = random_state.choice(self.masses.size, p=self.masses / self.masses.sum())
            return self.grid[0][node] + self.cells[node % 120] * random_state.uniform(-0.5, 0.5), self.grid[1][node]

        def logpdf(self, point):
            return self._log_kernel(point) - np.log(self.masses.sum())

    return Model(prior, data, Belief, log_likelihood, lambda t: t[0], lambda t: unit(*t, 1))


def wishart(p):
    return stats.invwishart(p["df"], p["scale"])


def rows(data):
    return np.array([data["values"]["a"], data["values"]["b"]]).T


def plain(prior, data, belief, value, **more):
    def log_likelihood(parameter, sent):
        one = value(parameter)
        logs = one.logpmf(sent["values"]) if hasattr(one.dist, "pmf") else one.logpdf(sent["values"])
        return np.where(sent.get("observed", True), logs, one.logsf(sent["values"]))

    return Model(prior, data, belief, log_likelihood, new_value=value, **more)


def spend(parameter, data):
    (rate, p), values = parameter, np.array(data["values"])
    return np.where(values > 0, np.log(p) + stats.gamma(1.5, scale=1 / rate).logpdf(values), np.log1p(-p))


INTEGRATED = ("weibull", "lognormal-censored", "hierarchical-binomial", "hierarchical-poisson", "hierarchical-normal")
MODELS = {
    "beta-binomial": plain(BETA, {"values": SEEN}, beta, stats.bernoulli),
    "gamma-poisson": Model(
        GAMMA,
        {"values": [3, 0, 7, 4, 9, 2], "exposures": TIMES},
        gamma,
        lambda rate, data: stats.poisson(rate * np.array(data["exposures"])).logpmf(data["values"]),
        new_value=stats.poisson,
    ),
    "normal": plain(NIG, {"values": TIMES}, nig, lambda t: stats.norm(t[0], t[1] ** 0.5), quantity=lambda t: t[0]),
    "normal-known-variance": plain(
        {"mean": 1, "sd": 2},
        {"known_sd": 1.5, "values": TIMES},
        lambda p: stats.norm(p["mean"], p["sd"]),
        lambda t: stats.norm(t, 1.5),
    ),
    "normal-known-mean": plain(
        INVERSE, {"known_mean": 2, "values": TIMES}, inverse_gamma, lambda t: stats.norm(2, t**0.5)
    ),
    "lognormal": plain(
        NIG,
        {"values": TIMES},
        nig,
        lambda t: stats.lognorm(t[1] ** 0.5, scale=np.exp(t[0])),
        quantity=lambda t: np.exp(t[0]),
    ),
    "gamma-exponential": plain(GAMMA, {"values": TIMES, "observed": SEEN}, gamma, lambda t: stats.expon(scale=1 / t)),
    "weibull-known-shape": plain(
        INVERSE,
        {"known_shape": 1.5, "values": TIMES, "observed": SEEN},
        inverse_gamma,
        lambda t: stats.weibull_min(1.5, scale=t ** (1 / 1.5)),
        quantity=lambda t: t ** (1 / 1.5),
    ),
    "weibull": plain(
        {"shape": GAMMA, "life": {"guess": 4, "failures": 2}},
        {"values": TIMES, "observed": SEEN},
        life_and_shape,
        lambda t: stats.weibull_min(t[1], scale=t[0]),
        quantity=lambda t: t[0],
    ),
    "lognormal-censored": plain(
        {"log_sd": {"shape": 5, "rate": 8}, "seen": {"values": [1.5, 4], "observed": [1, 1], "repeats": [1, 1]}},
        {"values": TIMES, "observed": SEEN},
        MedianAndLogSd,
        lambda t: stats.lognorm(t[1], scale=t[0]),
        quantity=lambda t: t[0],
    ),
    "hierarchical-binomial": hierarchical(
        {"mean": BETA, "spread": {"half_normal": 0.12}},
        {"successes": [3, 9, 4, 0, 7, 5], "trials": [12, 20, 9, 6, 15, 22]},
        beta,
        beta_binomial,
    ),
    "hierarchical-poisson": hierarchical(
        {"mean": GAMMA, "spread": {"half_normal": 0.5}},
        {"values": [3, 9, 4, 0, 7, 5], "exposures": TIMES},
        gamma,
        negative_binomial,
    ),
    "hierarchical-normal": hierarchical(
        {"mean": {"mean": 1, "sd": 1.5}, "spread": {"half_normal": 1}},
        {"values": TIMES, "standard_errors": [1, 0.8, 1.5, 2, 0.9, 1.2]},
        lambda p: stats.norm(p["mean"], p["sd"]),
        estimate,
    ),
    "gamma-known-shape": plain(
        GAMMA, {"known_shape": 2.5, "values": TIMES}, gamma, lambda t: stats.gamma(2.5, scale=1 / t)
    ),
    "inverse-gamma-known-shape": plain(
        GAMMA, {"known_shape": 2.5, "values": TIMES}, gamma, lambda t: stats.invgamma(2.5, scale=t)
    ),
    "pareto-known-minimum": plain(
        GAMMA, {"known_minimum": 1.1, "values": TIMES}, gamma, lambda t: stats.pareto(t, scale=1.1)
    ),
    "uniform": plain(
        {"minimum": 2, "shape": 3},
        {"values": TIMES},
        lambda p: stats.pareto(p["shape"], scale=p["minimum"]),
        lambda t: stats.uniform(0, t),
    ),
    "beta-negative-binomial": plain(
        BETA, {"known_successes": 2, "values": [1, 3, 0, 5, 2, 2]}, beta, lambda t: stats.nbinom(2, t)
    )._replace(new_value=lambda t: stats.nbinom(1, t)),
    "dirichlet-multinomial": Model(
        {"alpha": {"a": 2, "b": 1, "c": 3}},
        {"values": list("abacca")},
        lambda p: stats.dirichlet(list(p["alpha"].values())),
        lambda t, data: np.log([t["abc".index(label)] for label in data["values"]]),
        lambda t: t[0],
    ),
    "revenue": Model(
        {"conversion": BETA, "spend": GAMMA},
        {"known_shape": 1.5, "values": [0, 3.4, 0, 5.0, 2.9, 0]},
        lambda p: Joint(beta(p["conversion"]), lambda _: gamma(p["spend"])),
        spend,
        lambda t: t[1] * 1.5 / t[0],
    ),
    "linear-regression": Model(
        {"terms": ["intercept", "b"], "mu": [1, 0.5], "precision": NOISE, "shape": 4, "scale": 3},
        {"x": {"b": PAIRS["b"]}, "y": TIMES},
        lambda p: Joint(
            inverse_gamma(p),
            lambda variance: stats.multivariate_normal(p["mu"], variance * np.linalg.inv(p["precision"])),
        ),
        lambda t, data: stats.norm(t[0][0] + t[0][1] * np.array(data["x"]["b"]), t[1] ** 0.5).logpdf(data["y"]),
        lambda t: t[0][0],
    ),
    "multivariate-normal": Model(
        {"variables": ["a", "b"], "mu": [2, 0], "kappa": 2, "df": 7, "scale": NOISE},
        {"values": PAIRS},
        lambda p: Joint(wishart(p), lambda covariance: stats.multivariate_normal(p["mu"], covariance / p["kappa"])),
        lambda t, data: stats.multivariate_normal(*t).logpdf(rows(data)),
        lambda t: t[0][0],
        lambda t: stats.norm(t[0][0], t[1][0, 0] ** 0.5),
    ),
    "multivariate-normal-known-covariance": Model(
        {"variables": ["a", "b"], "mean": [2, 0], "covariance": [[3, -1], [-1, 2]]},
        {"known_covariance": NOISE, "values": PAIRS},
        lambda p: stats.multivariate_normal(p["mean"], p["covariance"]),
        lambda t, data: stats.multivariate_normal(t, NOISE).logpdf(rows(data)),
        lambda t: t[0],
        lambda t: stats.norm(t[0], 2**0.5),
    ),
    "multivariate-normal-known-mean": Model(
        {"variables": ["a", "b"], "df": 7, "scale": NOISE},
        {"known_mean": [2, 1], "values": PAIRS},
        wishart,
        lambda t, data: stats.multivariate_normal([2, 1], t).logpdf(rows(data)),
        lambda t: t[0, 0],
        lambda t: stats.norm(2, t[0, 0] ** 0.5),
    ),
}


def part_of(data, rows):
    """The same data with only some of its rows."""
    return {
        name: value if name.startswith("known") else part_of(value, rows) if isinstance(value, dict) else value[rows]
        for name, value in data.items()
    }


def sample(belief, n):
    rng = np.random.default_rng(1)
    draws = [belief.rvs(random_state=rng) for _ in range(n)]
    return (
        [draw[0] if np.ndim(draw) == 2 and len(draw) == 1 else draw for draw in draws]
        if not isinstance(belief, Joint)
        else draws
    )
