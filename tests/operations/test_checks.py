"""Warnings fire when they should, and in at most about 2% of data sets drawn from the model itself."""

import numpy as np
import pytest

from conjugate_api.families import FAMILIES
from conjugate_api.numerics.groups import Groups
from tests.calls import ask, codes, mixture

SETS = 4000
GAMMA = {"shape": 1, "rate": 1}


def censored(lifetimes, limits):
    return {"values": np.minimum(lifetimes, limits), "observed": 1.0 * (lifetimes <= limits)}


def with_exposures(rng, n, rate):
    exposures = rng.lognormal(0, 1, n)
    return {"values": rng.poisson(rate * exposures), "exposures": exposures}


SOUND = [
    *(
        ("gamma-poisson", lambda rng, n, rate=rate: {"values": rng.poisson(rate, n)})
        for rate in (0.02, 0.1, 0.5, 2, 5, 200)
    ),
    *(("gamma-poisson", lambda rng, n, rate=rate: with_exposures(rng, n, rate)) for rate in (0.03, 0.3, 3)),
    *(
        (
            "beta-negative-binomial",
            lambda rng, n, r=r, p=p: {"known_successes": r, "values": rng.negative_binomial(r, p, n)},
        )
        for r, p in [(1, 0.9), (1, 0.5), (1, 0.01), (20, 0.5)]
    ),
    ("normal-known-variance", lambda rng, n: {"known_sd": 2, "values": rng.normal(5, 2, n)}),
    ("normal-known-mean", lambda rng, n: {"known_mean": 5, "values": rng.normal(5, 2, n)}),
    ("normal", lambda rng, n: {"values": rng.normal(5, 2, n)}),
    ("lognormal", lambda rng, n: {"values": rng.lognormal(5, 2, n)}),
    ("gamma-exponential", lambda rng, n: {"values": rng.exponential(3, n)}),
    ("gamma-exponential", lambda rng, n: censored(rng.exponential(3, n), 1.0)),
    ("weibull-known-shape", lambda rng, n: {"known_shape": 2} | censored(rng.weibull(2, n), rng.uniform(0, 2, n))),
    *(("gamma-known-shape", lambda rng, n, k=k: {"known_shape": k, "values": rng.gamma(k, 2, n)}) for k in (0.2, 30)),
    ("inverse-gamma-known-shape", lambda rng, n: {"known_shape": 3, "values": 1 / rng.gamma(3, 2, n)}),
    ("pareto-known-minimum", lambda rng, n: {"known_minimum": 2, "values": 2 + 2 * rng.pareto(1.5, n)}),
    ("uniform", lambda rng, n: {"values": rng.uniform(0, 7, n)}),
    ("revenue", lambda rng, n: {"known_shape": 2, "values": rng.gamma(2, 9, n) * (rng.random(n) < 0.3)}),
]


@pytest.mark.parametrize(("family", "simulate"), SOUND)
def test_sound_data_rarely_warn(family, simulate):
    for size in (2, 5, 12, 30, 200):
        fields = simulate(np.random.default_rng(size), size * SETS)
        data = FAMILIES[family].data_form.model_construct(**{name: np.float64(value) for name, value in fields.items()})
        rates = [(check.p_value < 0.01).mean() for check in data.fit_checks(Groups([size] * SETS))]
        assert max(rates) <= 0.021, size


RNG = np.random.default_rng(0)
SKEWED, TIGHT = RNG.lognormal(0, 1.5, 80).tolist(), RNG.normal(10, 0.5, 80).tolist()


@pytest.mark.parametrize(
    ("family", "data", "code"),
    [
        ("gamma-poisson", {"values": [3, 2, 5, 1, 2] + [0] * 15}, "overdispersion"),
        ("gamma-poisson", {"values": [0] * 10 + [5, 6, 7] * 6}, "excess-zeros"),
        ("beta-negative-binomial", {"values": [0] * 30 + [40, 55, 70]}, "overdispersion"),
        ("normal-known-variance", {"known_sd": 5, "values": TIGHT}, "poor-fit"),
        ("normal-known-mean", {"known_mean": 9, "values": TIGHT}, "poor-fit"),
        ("normal", {"values": SKEWED}, "poor-fit"),
        ("normal-known-mean", {"known_mean": float(np.mean(SKEWED)), "values": SKEWED}, "poor-fit"),
        ("lognormal", {"values": [*TIGHT, 1e6]}, "poor-fit"),
        ("gamma-exponential", {"values": TIGHT}, "poor-fit"),
        ("weibull-known-shape", {"known_shape": 3, "values": SKEWED}, "poor-fit"),
        ("gamma-known-shape", {"known_shape": 9, "values": SKEWED}, "poor-fit"),
        ("inverse-gamma-known-shape", {"known_shape": 2, "values": TIGHT}, "poor-fit"),
        ("pareto-known-minimum", {"known_minimum": 1, "values": TIGHT}, "poor-fit"),
        ("uniform", {"values": SKEWED}, "poor-fit"),
        ("revenue", {"known_shape": 9, "values": SKEWED}, "poor-fit"),
        ("linear-regression", {"x": {"year": TIGHT}, "y": SKEWED}, "poor-fit"),
        ("multivariate-normal", {"values": {"length": TIGHT, "depth": SKEWED}}, "poor-fit"),
    ],
)
def test_unsound_data_warn(family, data, code):
    answer = ask(family, prior=next(iter(FAMILIES[family].examples.values()))["prior"], data=data, include=["checks"])
    assert code in codes(answer)
    assert any(check["code"] == code and check["p_value"] < 0.01 for check in answer["checks"])


@pytest.mark.parametrize(
    ("family", "prior", "data", "conflicts"),
    [
        ("gamma-poisson", {"mean": 3, "sd": 1.5}, {"events": 44, "exposure": 5}, True),
        ("gamma-poisson", {"shape": 0.001, "rate": 0.001}, {"events": 500, "exposure": 1}, False),
        ("beta-binomial", {"alpha": 90, "beta": 10}, {"successes": 10, "trials": 100}, True),
        (
            "beta-binomial",
            mixture((1, {"alpha": 90, "beta": 10}), (1, {"name": "uniform"})),
            {"successes": 10, "trials": 100},
            False,
        ),
        ("beta-binomial", {"name": "uniform"}, {"successes": 0, "trials": 100_000}, False),
        ("normal-known-variance", {"mean": 0, "sd": 1}, {"known_sd": 1, "n": 4, "mean": 5}, True),
        ("normal-known-variance", {"mean": 0, "sd": 1000}, {"known_sd": 1, "n": 4, "mean": 5000}, False),
        (
            "normal-known-mean",
            {"shape": 20, "scale": 20},
            {"known_mean": 0, "n": 10, "sum_squared_deviations": 90},
            True,
        ),
        ("normal", {"mu": 0, "kappa": 9, "shape": 9, "scale": 9}, {"n": 9, "mean": 5, "sd": 1}, True),
        ("gamma-exponential", {"shape": 20, "rate": 20}, {"events": 0, "total_time": 50}, True),
        ("gamma-exponential", {"shape": 20, "rate": 20}, {"events": 0, "total_time": 0.01}, False),
        ("dirichlet-multinomial", {"name": "uniform"}, {"counts": dict.fromkeys("abcdefghij", 0) | {"k": 50}}, False),
    ],
)
def test_prior_data_conflict(family, prior, data, conflicts):
    assert ("prior-data-conflict" in codes(ask(family, prior=prior, data=data))) == conflicts
