"""Data that a family cannot use, or does not fit, get the real cause and the way out."""

import numpy as np
import pytest

from tests.calls import ask, codes, refused

JEFFREYS, REFERENCE = {"name": "jeffreys"}, {"name": "reference"}
X, Y = [1, 2, 3, 4, 5], [2, 1, 4, 3, 7]


@pytest.mark.parametrize(
    ("family", "prior", "data", "advice"),
    [
        ("gamma-exponential", JEFFREYS, {"events": 0, "total_time": 5000}, "`uniform`"),
        ("gamma-exponential", JEFFREYS, None, "unless there are data"),
        ("normal", REFERENCE, {"values": [0.1] * 30}, "all equal"),
        ("normal-known-mean", JEFFREYS, {"known_mean": 2, "values": [2, 2]}, "all equal"),
        ("lognormal", REFERENCE, {"values": [3, 0, 4]}, "revenue"),
        ("linear-regression", REFERENCE, {"x": {"a": X, "b": [2 * x + 1 for x in X]}, "y": Y}, "collinear"),
        ("linear-regression", REFERENCE, {"x": {"site": list("abaab")}, "y": Y}, "category"),
    ],
)
def test_refusals_name_the_cause(family, prior, data, advice):
    assert advice in refused(family, prior=prior, data=data)[1]


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (lambda x: x["a"] - 1e-9 * x["c"] + 40, "is collinear with a, c, and"),
        (lambda x: 3 * x["b"], "is collinear with b, and"),
        (lambda x: 0 * x["b"] + 0.1, "is constant, and"),
    ],
)
def test_a_collinear_column_is_refused_with_those_that_it_depends_on(last, cause):
    a, b, c, y = np.random.default_rng(1).normal(5, 1, (4, 12))
    x = {"a": a, "b": b, "c": 1e9 * c}
    data = {"x": {name: column.tolist() for name, column in (x | {"d": last(x)}).items()}, "y": y.tolist()}
    pointer, detail = refused("linear-regression", prior=REFERENCE, data=data)
    assert (pointer, cause in detail) == ("#/data/x/d", True), detail


def test_true_and_false_are_predictors():
    data = {"x": {"treated": [False] * 3 + [True] * 3}, "y": [1, 2, 3, 4, 6, 8]}
    answer = ask("linear-regression", prior=REFERENCE, data=data, quantity="treated", predict={"x": {"treated": True}})
    assert (answer["posterior"]["median"], answer["predictive"]["median"]) == pytest.approx((4, 6))


def test_a_batch_needs_no_sd_in_a_row_of_one_value():
    prior, data = {"mu": 0, "kappa": 1, "shape": 1, "scale": 1}, {"n": [1, 3], "mean": 2, "sd": [None, 1]}
    assert ask("normal", "batch", prior=prior, data=data)["posterior"]["params"]["scale"] == [2, 3.5]
    assert refused("normal", "batch", prior=prior, data=data | {"n": 3})[0] == "#/data/sd/0"


def unequal_variances(x, y):
    answer = ask("linear-regression", prior=REFERENCE, data={"x": {"x": x.tolist()}, "y": y.tolist()})
    return "poor-fit" in codes(answer) and "not equally large" in str(answer["warnings"])


@pytest.mark.parametrize(
    ("predictor", "noise"),
    [
        (lambda rng: rng.uniform(1, 10, 100), lambda x: x),
        (lambda rng: rng.normal(size=100), abs),
        (lambda rng: np.arange(100) < 20, lambda x: 1 + 2 * x),
    ],
)
def test_regression_warns_of_unequal_variances_and_rarely_of_equal_ones(predictor, noise):
    rng = np.random.default_rng(0)
    designs = [predictor(rng) for _ in range(200)]
    alarms = np.mean([unequal_variances(x, x + rng.normal(size=100)) for x in designs])
    found = np.mean([unequal_variances(x, x + rng.normal(0, noise(x))) for x in designs[:50]])
    assert alarms <= 0.025
    assert found > 0.8
