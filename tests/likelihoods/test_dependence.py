"""Residuals that run together, rates that depend on size, and lives beyond the test."""

import re
from itertools import product

import numpy as np
import pytest
from scipy import signal

import conjugate_api
from conjugate_api.likelihoods.autocorrelation import autocorrelation
from conjugate_api.likelihoods.size_dependence import _variances, size_dependence
from conjugate_api.numerics.groups import Groups
from tests.calls import ask, codes

REFERENCE = {"name": "reference"}


def trend(years, y, **more):
    data = {"x": {"year": years}, "y": y, **more}
    return conjugate_api.update("linear-regression", prior=REFERENCE, quantity="year", data=data, thresholds=[0])


def is_sure_of_a_trend(answer):
    return abs(answer["posterior"]["exceedance"][0]["above"] - 0.5) > 0.475


@pytest.mark.parametrize(("n", "terms"), [(10, 2), (30, 5), (200, 2)])
def test_the_durbin_watson_tail_is_that_of_simulated_residuals(n, terms):
    rng = np.random.default_rng(n)
    basis, _ = np.linalg.qr(np.column_stack([np.ones(n), np.arange(n), rng.normal(size=(n, terms - 2))]))
    noise = rng.normal(size=(20_000, n))
    residuals = noise - noise @ basis @ basis.T
    order = ((np.diff(residuals) ** 2).sum(axis=1) / (residuals**2).sum(axis=1)).argsort()
    for share in (0.01, 0.1):
        row = residuals[order[int(share * order.size)]]
        (check,) = autocorrelation(row, basis, {"t": np.arange(n)}, row)
        assert check.p_value[0] == pytest.approx(share, rel=0.3)


@pytest.mark.parametrize("order", ["by year", "shuffled", "by y"])
def test_the_order_of_the_rows_neither_hides_nor_makes_autocorrelation(order):
    rng, warned = np.random.default_rng(1), {0: [], 0.8: []}
    for correlation, sets in ((0, 150), (0.8, 20)):
        for _ in range(sets):
            years, y = np.arange(1950.0, 2010), signal.lfilter([1], [1, -correlation], rng.standard_t(5, 60))
            rows = {"by year": np.arange(60), "shuffled": rng.permutation(60), "by y": y.argsort()}[order]
            warned[correlation].append("autocorrelation" in codes(trend(years[rows], y[rows])))
    assert np.mean(warned[0]) < 0.03
    assert np.mean(warned[0.8]) > 0.9


@pytest.mark.parametrize("correlation", [0.6, 0.85, 1])
def test_the_advice_on_autocorrelation_ends_false_trends(correlation):
    rng, years, false_trends = np.random.default_rng(2), np.arange(1950.0, 2020), []
    for _ in range(100):
        y = signal.lfilter([1], [1, -correlation], rng.normal(size=170))[100:]
        answer = advised = trend(years, y)
        for warning in answer["warnings"]:
            if warning["code"] == "autocorrelation":
                share = re.search(r"subtract ([\d.]+) times the row before", warning["message"])
                assert share or "set `intercept` to false" in warning["message"]
                x, change = (each[1:] - (float(share[1]) if share else 1) * each[:-1] for each in (years, y))
                advised = trend(x, change, intercept=bool(share))
        false_trends.append([is_sure_of_a_trend(answer), is_sure_of_a_trend(advised)])
    before, after = np.mean(false_trends, axis=0)
    assert before > 0.25
    assert after < (0.2 if correlation == 1 else 0.1)


@np.errstate(all="ignore")
def size_alarms(rng, units, rates, sizes, binomial):
    counts = rng.binomial(sizes.astype(int), np.minimum(rates, 1)) if binomial else rng.poisson(sizes * rates)
    groups = Groups([units] * (sizes.size // units))
    return np.mean(size_dependence(counts * 1.0, sizes, groups, binomial=binomial).p_value < 0.01)


@pytest.mark.parametrize("binomial", [True, False])
def test_rates_that_do_not_depend_on_size_seldom_warn(binomial):
    rng = np.random.default_rng(0)
    for units, mean, spread, two_sizes in product([10, 200], [0.002, 0.3], [0.01, 0.5, 2], [True, False]):
        n = units * 400
        sizes = np.where(rng.random(n) < 0.85, 1.0, 200) if two_sizes else np.ceil(rng.lognormal(3, 1.5, n))
        assert size_alarms(rng, units, rng.gamma(spread**-2, mean * spread**2, n), sizes, binomial) < 0.03


@pytest.mark.parametrize("binomial", [True, False])
def test_a_rate_that_halves_as_size_grows_tenfold_is_found(binomial):
    rng = np.random.default_rng(0)
    sizes = np.ceil(rng.lognormal(3, 1.5, 200 * 200))
    assert size_alarms(rng, 200, rng.gamma(4, 0.05, sizes.size) * sizes**-0.3, sizes, binomial) > 0.95


SHORT_TEST = {"values": [90, 400, 750, 1000], "observed": [1, 1, 1, 0], "repeats": [1, 1, 1, 200]}


@pytest.mark.parametrize(
    ("family", "prior", "constants"),
    [
        ("weibull", REFERENCE, {}),
        ("weibull-known-shape", {"name": "jeffreys"}, {"known_shape": 1.2}),
        ("gamma-exponential", {"name": "jeffreys"}, {}),
    ],
)
def test_only_a_life_far_beyond_the_test_is_extrapolated(family, prior, constants):
    for quantity, at, warns in [
        ("mean_time", None, True),
        ("quantile", 0.5, True),
        ("quantile", 0.01, False),
        ("share_above", 5000, True),
        ("share_above", 1000, False),
    ]:
        asked = {"quantity": quantity} | ({"at": at} if at else {})
        assert ("extrapolated" in codes(ask(family, prior=prior, data=SHORT_TEST | constants, **asked))) == warns


def test_a_life_within_the_test_is_seldom_called_extrapolated():
    rng, warned = np.random.default_rng(0), []
    for shape, units in product([0.5, 1, 3] * 12, [8, 30]):
        lives = rng.weibull(shape, units)
        if (lives < 1).sum() > 1:
            data = {"values": np.minimum(lives, 1.5), "observed": lives < 1.5}
            warned.append("extrapolated" in codes(conjugate_api.update("weibull", prior=REFERENCE, data=data)))
    assert np.mean(warned) < 0.03


def test_earlier_lifetimes_count_toward_the_longest_time():
    earlier = ask("weibull", prior=REFERENCE, data={"values": [410, 640, 780, 950, 1200]})["posterior"]["params"]
    assert "extrapolated" not in codes(ask("weibull", prior=earlier, data={"values": [20], "observed": [0]}))


def test_the_size_check_weighs_each_rate_by_its_variance():
    rng, trials = np.random.default_rng(0), np.tile([1.0, 4.0], 50_000)
    rates = rng.binomial(trials.astype(int), rng.beta(1, 2, trials.size)) / trials
    found = _variances(rates, trials, Groups([trials.size]), binomial=True)
    assert found[:2] == pytest.approx([rates[::2].var(), rates[1::2].var()], rel=0.02)
