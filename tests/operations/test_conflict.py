"""The conflict warning on seeded data: rare when the truth is drawn from the prior, and usual when it is far away."""

import numpy as np
import pytest

from conjugate_api.families import FAMILIES
from conjugate_api.operations.catalogue import OPERATIONS
from conjugate_api.operations.common.diagnostics import conflict
from conjugate_api.operations.common.inference import infer
from tests.calls import ask, codes, mixture

ROWS = 10_000
GAMMA, SPREAD = {"shape": 8, "rate": 4}, {"shape": 8, "scale": 4}


def rate(rng, off):
    return off * rng.gamma(8, 1 / 4, ROWS)


def share(rng, off):
    return rng.beta(11 / off, 32, ROWS)


def either_share(rng, off):
    return np.where(rng.random(ROWS) < 0.7, share(rng, off), rng.beta(30 / off, 30, ROWS) / off)


def normal_sample(rng, off):
    sd = rate(rng, 1) ** -0.5
    mean = rng.normal((off - 1) * sd, sd * np.sqrt(1 / 5 + 1 / 12))
    return {"n": 12, "mean": mean, "sd": sd * np.sqrt(rng.chisquare(11, ROWS) / 11)}


def orders(rng, off):
    count = rng.binomial(200, share(rng, 1))
    return {"known_shape": 2, "visitors": 200, "orders": count, "revenue": rng.gamma(2 * count, 1 / rate(rng, off))}


# Each simulation draws its truth from the prior when `off` is 1, and from far away when it is 10.
MODELS = [
    (
        "beta-binomial",
        {"alpha": 11, "beta": 32},
        lambda r, off: {"successes": r.binomial(99, share(r, off)), "trials": 99},
    ),
    (
        "beta-binomial",
        mixture((0.7, {"alpha": 11, "beta": 32}), (0.3, {"alpha": 30, "beta": 30})),
        lambda r, off: {"successes": r.binomial(99, either_share(r, off)), "trials": 99},
    ),
    (
        "beta-negative-binomial",
        {"alpha": 11, "beta": 32},
        lambda r, off: {"successes": 9, "failures": r.negative_binomial(9, share(r, 1) / off)},
    ),
    ("gamma-poisson", GAMMA, lambda r, off: {"events": r.poisson(rate(r, off) * 5), "exposure": 5}),
    ("gamma-exponential", GAMMA, lambda r, off: {"events": 10, "total_time": r.gamma(10, 1 / rate(r, off))}),
    ("gamma-known-shape", GAMMA, lambda r, off: {"known_shape": 3, "n": 4, "sum": r.gamma(12, 1 / rate(r, off))}),
    (
        "normal-known-mean",
        SPREAD,
        lambda r, off: {"known_mean": 0, "n": 20, "sum_squared_deviations": r.chisquare(20, ROWS) / rate(r, off)},
    ),
    (
        "normal-known-variance",
        {"mean": 1, "sd": 1},
        lambda r, off: {"known_sd": 2, "n": 4, "mean": r.normal(off, 2**0.5, ROWS)},
    ),
    ("normal", {"mu": 0, "kappa": 5} | SPREAD, normal_sample),
    (
        "uniform",
        {"minimum": 2, "shape": 4},
        lambda r, off: {"n": 6, "maximum": off * (2 + 2 * r.pareto(4, ROWS)) * r.beta(6, 1, ROWS)},
    ),
    ("revenue", {"conversion": {"alpha": 11, "beta": 32}, "spend": GAMMA}, orders),
]


@np.errstate(all="ignore")
def conflicts(name, prior, data):
    family = FAMILIES[name]
    columns = {field: np.asarray(column).tolist() for field, column in data.items()}
    request = OPERATIONS["batch"].validate(family, {"prior": prior, "data": columns})
    return conflict(infer(family, request.prior, request.data))[1]


@pytest.mark.parametrize(("family", "prior", "simulate"), MODELS)
def test_false_alarms_and_power(family, prior, simulate):
    rng = np.random.default_rng(0)
    false_alarms, power = (conflicts(family, prior, simulate(rng, off)).mean() for off in (1, 10))
    assert 0.005 < false_alarms < 0.024  # 2%, and three standard errors
    assert power > 0.85


@pytest.mark.parametrize("exposure", [0.001, 0.03, 0.3])
def test_rare_events_raise_few_false_alarms(exposure):
    rng = np.random.default_rng(1)
    data = {"events": rng.poisson(rate(rng, 1) * exposure), "exposure": exposure}
    assert conflicts("gamma-poisson", GAMMA, data).mean() < 0.012


@pytest.mark.parametrize("hours", [0.5, 3, 10])
def test_a_life_test_that_stops_at_a_set_time_raises_few_false_alarms(hours):
    rng = np.random.default_rng(2)
    data = {"events": rng.poisson(rate(rng, 1) * hours), "total_time": hours}
    assert conflicts("gamma-exponential", GAMMA, data).mean() < 0.024


@pytest.mark.parametrize("prior", [{"name": "uniform"}, {"name": "jeffreys"}, {"alpha": 0.2, "beta": 1}])
def test_flat_and_vague_priors_never_conflict(prior):
    successes = np.r_[0:50, 99_950:100_001]
    assert not conflicts("beta-binomial", prior, {"successes": successes, "trials": 100_000}).any()


LINE = {"terms": ["intercept", "t"], "mu": [0, 1], "precision": [[9, 0], [0, 90]], "shape": 9, "scale": 9}
PAIR = {"variables": ["a", "b"], "mu": [0, 0], "kappa": 9, "df": 20, "scale": [[20, 0], [0, 20]]}
NOISE = np.array([0.3, -1.2, 0.8, 1.1, -0.4, -0.9, 0.1, 0.6])


@pytest.mark.parametrize(
    ("family", "prior", "data"),
    [
        ("linear-regression", LINE, lambda k: {"x": {"t": list(range(8))}, "y": list(NOISE + k * np.arange(8))}),
        ("multivariate-normal", PAIR, lambda k: {"values": {"a": list(NOISE), "b": list(k * NOISE[::-1])}}),
        (
            "dirichlet-multinomial",
            {"alpha": dict.fromkeys("abc", 20)},
            lambda k: {"counts": {"a": 9 * k, "b": 9, "c": 7}},
        ),
        (
            "revenue",
            {"conversion": {"alpha": 20, "beta": 980}, "spend": {"name": "jeffreys"}},
            lambda k: {"known_shape": 1, "visitors": 1000, "orders": 20 * k, "revenue": 900},
        ),
    ],
)
def test_any_one_of_several_parameters_can_conflict(family, prior, data):
    assert "prior-data-conflict" not in codes(ask(family, prior=prior, data=data(1)))
    assert "prior-data-conflict" in codes(ask(family, prior=prior, data=data(6)))


def test_checks_give_the_exact_surprise():
    body = {"prior": {"shape": 2, "rate": 1400}, "data": {"events": 10, "total_time": 20}, "include": ["checks"]}
    answer, x = ask("gamma-exponential", **body), 20 / 1420
    assert codes(answer) == {"prior-data-conflict"}
    assert answer["checks"][0]["p_value"] == pytest.approx(2 * x**10 * (11 - 10 * x), rel=1e-9, abs=0)
