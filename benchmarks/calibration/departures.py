"""How often 95% intervals hold the truth, when data depart from the model.

Each family is tried on its own model, and on a departure from it that real data often show. The truth is fixed and the
priors are the default ones, or vague, so nothing makes the figures 95% by construction.
"""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special, stats

import conjugate_api
from benchmarks.load import table

JEFFREYS, REFERENCE = {"name": "jeffreys"}, {"name": "reference"}
TRIALS = np.array([100, 45, 50, 40, 140, 20, 80, 35])
ERRORS = np.array([4.0, 3, 5, 3, 2, 4, 3, 6])


class Scenario(NamedTuple):
    family: str
    data: str
    run: Callable  # a generator -> (whether the interval held the truth, whether there was a warning)

    def runs(self, most):
        """A hierarchical fit is about a hundred times as slow as a plain update, so it gets fewer."""
        return most * 2 // 5 if "hierarchical" in self.family or "empirical" in self.data else most


def holds(interval, truth):
    return np.mean((interval["lower"] <= truth) & (truth <= interval["upper"]))


def estimates(family, about, truth, simulate, prior=JEFFREYS, **fields):
    def run(rng):
        answer = conjugate_api.update(family, prior=prior, data=simulate(rng), **fields)
        return holds(answer["posterior"]["interval"], truth), bool(answer["warnings"])

    return Scenario(family, about, run)


def pair(family, truth, data, own, departure, **fields):
    """The family on its own model and on a departure. Each is a description, and a function that draws the values."""
    return [
        estimates(family, about, truth, lambda rng, draw=draw: data(draw(rng)), **fields)
        for about, draw in (own, departure)
    ]


def values(**constants):
    return lambda drawn: {"values": drawn, **constants}


def censored(time, **constants):
    return lambda drawn: {"values": np.minimum(drawn, time), "observed": drawn < time, **constants}


def heavy(rng, size):
    """Student's t with 4 degrees of freedom, scaled to an sd of 1."""
    return rng.standard_t(4, size) / np.sqrt(2)


def mean_one(rng, log_sd, size):
    return rng.lognormal(-(log_sd**2) / 2, log_sd, size)


def shrunken_arms(rng):
    rates = rng.beta(10, 30, TRIALS.size)
    data = {"successes": rng.binomial(TRIALS, rates), "trials": TRIALS}
    answer = conjugate_api.batch("beta-binomial", prior={"name": "empirical"}, data=data)
    return holds(answer["posterior"]["interval"], rates), bool(answer["warnings"])


def next_count(family, prior):
    def run(rng):
        counts = stats.nbinom(2, 2 / 42)  # a mean of 40, and rates with an sd of 70% of that
        answer = conjugate_api.update(family, prior=prior, data={"values": counts.rvs(30, rng)}, predict={})
        interval = answer["predictive"]["interval"]
        return counts.cdf(interval["upper"]) - counts.cdf(interval["lower"] - 1), bool(answer["warnings"])

    return Scenario(family, "the next of 30 overdispersed counts", run)


def b10(family, about, prior, data):
    truth = 1000 * np.sqrt(-np.log(0.9))
    return estimates(
        family, about, truth, lambda rng: data(1000 * rng.weibull(2, 10)), prior, quantity="quantile", at=0.1
    )


def with_fitted_shape(times):
    return {"values": times, "known_shape": stats.weibull_min.fit(times, floc=0)[0]}


INTEGRATED_JOBS = [
    Scenario("beta-binomial", "each of eight trial arms, under `empirical`", shrunken_arms),
    next_count("hierarchical-poisson", REFERENCE),
    b10("weibull", "B10 life from 10 failures", REFERENCE, values()),
]
PLUG_IN_JOBS = [
    next_count("gamma-poisson", JEFFREYS),
    b10("weibull-known-shape", "B10 life from 10 failures, with the fitted shape", JEFFREYS, with_fitted_shape),
]

NORMAL = "20 normal values", lambda rng: rng.normal(size=20)
HEAVY = "heavy tails", lambda rng: heavy(rng, 20)
PAIRS = "20 normal pairs", lambda rng: rng.normal(size=(2, 20))
HEAVY_PAIRS = "heavy tails", lambda rng: heavy(rng, (2, 20))
LOGNORMAL = "30 lognormal values", lambda rng: mean_one(rng, 1, 30)
GAMMA_INSTEAD = "exponential values", lambda rng: rng.exponential(size=30)
NAMES, UNIT, X = {"variables": ["a", "b"]}, np.eye(2), np.linspace(0, 1, 30)


def columns(**constants):
    return lambda drawn: {"values": dict(zip("ab", drawn, strict=True)), **constants}


def labels(shares):
    return lambda rng: np.repeat(list("abc"), sum(rng.multinomial(10, shares(rng)) for _ in range(20))).tolist()


FAMILY_SCENARIOS = [
    *pair(
        "beta-binomial",
        0.2,
        lambda clicks: {"successes": clicks.sum(), "trials": 400},
        ("400 trials", lambda rng: rng.binomial(20, 0.2, 20)),
        ("clustered in 20 users", lambda rng: rng.binomial(20, rng.beta(2, 8, 20))),
    ),
    *pair(
        "beta-negative-binomial",
        0.2,
        values(),
        ("30 runs", lambda rng: rng.geometric(0.2, 30) - 1),
        ("runs that differ", lambda rng: rng.geometric(1 / (1 + 4 * mean_one(rng, 0.7, 30))) - 1),
    ),
    *pair(
        "dirichlet-multinomial",
        0.5,
        values(),
        ("200 labels", labels(lambda _: [0.5, 0.3, 0.2])),
        ("clustered in 20 sites", labels(lambda rng: rng.dirichlet([5, 3, 2]))),
    ),
    *pair(
        "gamma-poisson",
        5,
        values(),
        ("30 counts", lambda rng: rng.poisson(5, 30)),
        ("rates that differ", lambda rng: rng.poisson(5 * mean_one(rng, 0.7, 30))),
    ),
    *pair(
        "hierarchical-binomial",
        0.25,
        lambda successes: {"successes": successes, "trials": TRIALS},
        ("8 arms", lambda rng: rng.binomial(TRIALS, rng.beta(10, 30, 8))),
        ("two kinds of arm", lambda rng: rng.binomial(TRIALS, rng.choice([0.2, 0.4], 8, p=[0.75, 0.25]))),
        prior=REFERENCE,
    ),
    *pair(
        "hierarchical-poisson",
        5,
        values(),
        ("30 counts", lambda rng: rng.poisson(rng.gamma(2, 2.5, 30))),
        ("lognormal rates", lambda rng: rng.poisson(5 * mean_one(rng, 0.7, 30))),
        prior=REFERENCE,
    ),
    *pair(
        "hierarchical-normal",
        0,
        values(standard_errors=ERRORS),
        ("8 studies", lambda rng: rng.normal(rng.normal(0, 4, 8), ERRORS)),
        ("heavy-tailed effects", lambda rng: rng.normal(4 * heavy(rng, 8), ERRORS)),
        prior=REFERENCE,
    ),
    *pair("normal", 0, values(), NORMAL, HEAVY, prior=REFERENCE),
    *pair(
        "normal-known-variance",
        0,
        values(known_sd=1),
        NORMAL,
        ("an sd of 1.3, for 1", lambda rng: rng.normal(0, 1.3, 20)),
    ),
    *pair("normal-known-mean", 1, values(known_mean=0), NORMAL, HEAVY),
    *pair("lognormal", 1, values(), LOGNORMAL, GAMMA_INSTEAD, prior=REFERENCE, quantity="mean"),
    *pair(
        "gamma-exponential",
        1,
        censored(1.5),
        ("30 lifetimes, censored", lambda rng: rng.exponential(size=30)),
        ("wear-out, with a shape of 2", lambda rng: rng.weibull(2, 30) / special.gamma(1.5)),
        quantity="mean_time",
    ),
    *pair(
        "weibull-known-shape",
        1,
        censored(1.2, known_shape=2),
        ("30 lifetimes, censored", lambda rng: rng.weibull(2, 30)),
        ("a shape of 1.3, for 2", lambda rng: rng.weibull(1.3, 30)),
    ),
    *pair(
        "weibull",
        1,
        censored(1.2),
        ("30 lifetimes, censored", lambda rng: rng.weibull(2, 30)),
        ("lognormal lifetimes", lambda rng: rng.lognormal(-0.5 * special.ndtri(-np.expm1(-1)), 0.5, 30)),
        prior=REFERENCE,
    ),
    *pair(
        "gamma-known-shape",
        1,
        values(known_shape=2),
        ("30 values", lambda rng: rng.gamma(2, 0.5, 30)),
        ("lognormal values", LOGNORMAL[1]),
        quantity="mean",
    ),
    *pair(
        "inverse-gamma-known-shape",
        1,
        values(known_shape=2),
        ("30 values", lambda rng: 1 / rng.gamma(2, 1, 30)),
        ("lognormal values", lambda rng: 0.5 / mean_one(rng, 1, 30)),
    ),
    *pair(
        "pareto-known-minimum",
        2,
        values(known_minimum=1),
        ("30 values", lambda rng: 1 + rng.pareto(2, 30)),
        ("a power law only in the tail", lambda rng: 1 + 1.5 * rng.pareto(2, 30)),
    ),
    *pair(
        "uniform",
        1,
        values(),
        ("20 values", lambda rng: rng.random(20)),
        ("thinner toward the bound", lambda rng: rng.beta(1, 1.3, 20)),
    ),
    *pair(
        "revenue",
        0.1,
        values(known_shape=2),
        ("500 visitors", lambda rng: (rng.random(500) < 0.1) * rng.gamma(2, 0.5, 500)),
        ("lognormal orders", lambda rng: (rng.random(500) < 0.1) * mean_one(rng, 1, 500)),
        prior={"conversion": JEFFREYS, "spend": JEFFREYS},
    ),
    *pair(
        "linear-regression",
        2,
        lambda noise: {"x": {"dose": X}, "y": 2 * X + noise},
        ("30 rows", lambda rng: rng.normal(size=30)),
        ("noise that grows with x", lambda rng: rng.normal(0, 0.1 + X**2)),
        prior=REFERENCE,
        quantity="dose",
    ),
    *pair(
        "multivariate-normal",
        0,
        columns(),
        PAIRS,
        HEAVY_PAIRS,
        prior=NAMES | {"mu": [1, 1], "kappa": 0.01, "df": 2, "scale": 0.1 * UNIT},
    ),
    *pair(
        "multivariate-normal-known-covariance",
        0,
        columns(known_covariance=UNIT),
        PAIRS,
        HEAVY_PAIRS,
        prior=NAMES | {"mean": [1, 1], "covariance": 100 * UNIT},
    ),
    *pair(
        "multivariate-normal-known-mean",
        1,
        columns(known_mean=[0, 0]),
        PAIRS,
        HEAVY_PAIRS,
        prior=NAMES | {"df": 2, "scale": 0.1 * UNIT},
    ),
]


def coverage(scenario, runs):
    """The share of intervals that held the truth, and the share of answers with a warning."""
    rng = np.random.default_rng(zlib.crc32(f"{scenario.family} {scenario.data}".encode()))
    return np.mean([scenario.run(rng) for _ in range(scenario.runs(runs))], axis=0)


def main(runs=1000):
    def cells(scenario):
        return [scenario.data, *(f"{share:.1%}" for share in coverage(scenario, runs))]

    jobs = ([f"`{job.family}`", *cells(job)] for job in INTEGRATED_JOBS + PLUG_IN_JOBS)
    table(["Family", "Job", "Covers", "Warns"], jobs)
    pairs = zip(FAMILY_SCENARIOS[::2], FAMILY_SCENARIOS[1::2], strict=True)
    rows = ([f"`{own.family}`", *cells(own), *cells(departure)] for own, departure in pairs)
    table(["Family", "Own model", "Covers", "Warns", "Departure", "Covers", "Warns"], rows)
