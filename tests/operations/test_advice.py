"""Where a warning fires on seeded data, following its advice gives an interval that covers the truth far more often."""

import numpy as np
import pytest

import conjugate_api
from tests.calls import mixture

SETS = 30
JEFFREYS, REFERENCE = {"name": "jeffreys"}, {"name": "reference"}
HISTORY = {"alpha": 50, "beta": 150}


def request(family, prior, quantity=None, **data):
    return family, {"prior": prior, "quantity": quantity, "data": data}


def wrong_history(rng):
    data = {"successes": rng.binomial(60, 0.6), "trials": 60}
    robust = mixture((0.8, HISTORY), (0.2, {"name": "uniform"}))
    return 0.6, request("beta-binomial", HISTORY, **data), request("beta-binomial", robust, **data)


def no_events(rng):
    data, vague = {"events": rng.poisson(0.5), "exposure": 10}, {"shape": 0.001, "rate": 0.001}
    return 0.05, request("gamma-poisson", vague, **data), request("gamma-poisson", {"name": "uniform"}, **data)


def wrong_sd(rng):
    values = rng.normal(5, 3, 20)
    first = request("normal-known-variance", JEFFREYS, known_sd=1, values=values)
    return 5, first, request("normal", REFERENCE, values=values)


def wrong_mean(rng):
    values = rng.normal(5, 1, 20)
    first = request("normal-known-mean", JEFFREYS, known_mean=3, values=values)
    return 1, first, request("normal", REFERENCE, "variance", values=values)


def long_upper_tail(rng):
    values, asked = rng.lognormal(0, 1, 40), {"at": 0.05}
    first, second = (request(name, REFERENCE, "quantile", values=values) for name in ("normal", "lognormal"))
    return np.exp(-1.6449), (first[0], first[1] | asked), (second[0], second[1] | asked)


def wrong_gamma_shape(rng):
    values = rng.lognormal(0, 1, 200)
    shapes = 4, values.mean() ** 2 / values.var(ddof=1)
    return np.exp(0.5), *(request("gamma-known-shape", JEFFREYS, "mean", known_shape=k, values=values) for k in shapes)


def falling_hazard(rng):
    lives = rng.weibull(0.5, 60)
    data = {"values": np.minimum(lives, 1), "observed": lives < 1}
    return 2, *(
        request(name, prior, "mean_time", **data)
        for name, prior in [("gamma-exponential", JEFFREYS), ("weibull", REFERENCE)]
    )


def wrong_weibull_shape(rng):
    values = rng.weibull(1, 40)
    return (
        1,
        request("weibull-known-shape", JEFFREYS, known_shape=3, values=values),
        request("weibull", REFERENCE, values=values),
    )


def power_law_in_the_tail(rng):
    values = np.r_[rng.uniform(1, 5, 100), 5 + 5 * rng.pareto(2, 100)]
    return 2, *(request("pareto-known-minimum", JEFFREYS, known_minimum=m, values=values[values > m]) for m in (1, 5))


def clustered_counts(rng):
    values = rng.poisson(rng.gamma(1, 10, 30))
    return (
        10,
        request("gamma-poisson", JEFFREYS, values=values),
        request("hierarchical-poisson", REFERENCE, values=values),
    )


def empty_sites(rng):
    values = rng.poisson(12, 30) * (rng.random(30) < 0.5)
    first = request("gamma-poisson", JEFFREYS, values=values)
    return 6, first, request("hierarchical-poisson", REFERENCE, values=values)


def unequal_runs(rng):
    failures = rng.negative_binomial(10, rng.beta(3, 3, 20))
    first = request("beta-negative-binomial", JEFFREYS, known_successes=10, values=failures)
    return 0.5, first, request("hierarchical-binomial", REFERENCE, successes=[10] * 20, trials=failures + 10)


def covers(answer, truth):
    interval = answer["posterior"]["interval"]
    return interval["lower"] <= truth <= (np.inf if interval["upper"] is None else interval["upper"])


@pytest.mark.parametrize(
    ("simulate", "advice"),
    [
        (wrong_history, "mix in a vague component"),
        (no_events, "the name uniform"),
        (clustered_counts, "hierarchical-poisson, which"),
        (empty_sites, "For the average rate"),
        (unequal_runs, "hierarchical-binomial"),
        (wrong_sd, "Use normal"),
        (wrong_mean, "Use normal"),
        (long_upper_tail, "their logs"),
        (wrong_gamma_shape, "(mean / sd)²"),
        (falling_hazard, "the weibull family"),
        (wrong_weibull_shape, "the weibull family"),
        (power_law_in_the_tail, "Raise known_minimum"),
    ],
)
def test_advice_restores_coverage(simulate, advice):
    rng, covered = np.random.default_rng(0), []
    for _ in range(SETS):
        truth, (family, fields), (better_family, better_fields) = simulate(rng)
        answer = conjugate_api.update(family, **fields)
        if any(advice in warning["message"] for warning in answer["warnings"]):
            covered.append(
                [covers(each, truth) for each in (answer, conjugate_api.update(better_family, **better_fields))]
            )
    assert len(covered) > SETS / 3
    before, after = np.mean(covered, axis=0)
    assert before < 0.8 < after
