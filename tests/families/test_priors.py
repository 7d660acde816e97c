"""Priors as people state them: about a named quantity, by name, and as mixtures within mixtures."""

import numpy as np
import pytest
from scipy import special, stats

from tests.calls import ask, close_to, leaves, mixture, refused

MOMENTS = {"mean": 24, "sd": 9}
QUANTILES = {"quantiles": [{"p": 0.05, "value": 5}, {"p": 0.8, "value": 20}]}
FLAT = {"name": "uniform"}


def gamma(params):
    return stats.gamma(params["shape"], scale=1 / params["rate"])


def inverse_gamma(params):
    return stats.invgamma(params["shape"], scale=params["scale"])


DESCRIBED = pytest.mark.parametrize(
    ("family", "data", "of", "parameter", "quantity"),
    [
        ("gamma-exponential", {}, "mean_time", gamma, lambda rate: 1 / rate),
        ("gamma-exponential", {}, "rate", gamma, lambda rate: rate),
        ("gamma-known-shape", {"known_shape": 3}, "mean", gamma, lambda rate: 3 / rate),
        ("pareto-known-minimum", {}, "tail_index", gamma, lambda index: index),
        ("normal-known-mean", {}, "variance", inverse_gamma, lambda variance: variance),
        ("normal-known-mean", {}, "sd", inverse_gamma, np.sqrt),
        ("normal-known-mean", {}, "precision", inverse_gamma, lambda variance: 1 / variance),
        ("weibull-known-shape", {"known_shape": 0.7}, "characteristic_life", inverse_gamma, lambda x: x ** (1 / 0.7)),
        ("weibull-known-shape", {"known_shape": 2}, "mean_time", inverse_gamma, lambda x: x**0.5 * special.gamma(1.5)),
    ],
)


@DESCRIBED
def test_moments_describe_the_named_quantity(family, data, of, parameter, quantity):
    belief = parameter(ask(family, prior=MOMENTS | {"of": of}, data=data)["prior"]["params"])
    values = quantity(belief.ppf((np.arange(20_000) + 0.5) / 20_000))
    assert (values.mean(), values.std()) == pytest.approx((24, 9), rel=0.005)
    summary = ask(family, prior=MOMENTS | {"of": of}, data=data, quantity=of)["prior"]
    assert (summary["mean"], summary["sd"]) == pytest.approx((24, 9), rel=1e-10)


@DESCRIBED
def test_quantiles_describe_the_named_quantity(family, data, of, parameter, quantity):
    belief = parameter(ask(family, prior=QUANTILES | {"of": of}, data=data)["prior"]["params"])
    ps = [0.05, 0.8] if quantity(2) > quantity(1) else [0.95, 0.2]
    assert quantity(belief.ppf(ps)) == pytest.approx([5, 20], rel=1e-10)


def test_strength_describes_the_named_quantity():
    prior = {"mean": 24, "sample_size": 4, "of": "mean_time"}
    assert ask("gamma-exponential", prior=prior)["prior"]["params"] == {"shape": 4, "rate": 72}
    assert refused("gamma-exponential", prior=prior | {"sample_size": 1})[0] == "#/prior/sample_size"


@pytest.mark.parametrize("numbers", [{"mean": [24, 300], "sd": [9, 2]}, QUANTILES])
def test_each_row_of_a_batch_has_its_own_described_prior(numbers):
    prior, shapes = numbers | {"of": "mean_time"}, [0.8, 3]
    rows = ask("weibull-known-shape", "batch", prior=prior, data={"known_shape": shapes})["posterior"]["params"]
    for row, shape in enumerate(shapes):
        own = {key: value[row] if key in MOMENTS else value for key, value in prior.items()}
        alone = ask("weibull-known-shape", prior=own, data={"known_shape": shape})["posterior"]["params"]
        assert {key: column[row] for key, column in rows.items()} == pytest.approx(alone, rel=1e-10)


JEFFREYS, SEEN = {"name": "jeffreys"}, {"events": 5, "total_time": 123}
RULE = {"direction": "above", "threshold": 5, "probability": 0.9}


@pytest.mark.parametrize(
    ("operation", "request_", "pointer"),
    [
        ("update", {"prior": MOMENTS}, "prior"),
        ("update", {"prior": QUANTILES}, "prior"),
        ("update", {"prior": mixture((1, mixture((1, MOMENTS))))}, "prior/mixture/0/prior/mixture/0/prior"),
        ("update", {"prior": JEFFREYS, "data": SEEN, "alternative_priors": {"a": MOMENTS}}, "alternative_priors/a"),
        ("batch", {"prior": MOMENTS}, "prior"),
        ("plan", {"prior": MOMENTS, "rule": RULE, "sizes": [5]}, "prior"),
        ("compare", {"prior": JEFFREYS, "groups": {"a": {"data": SEEN}, "b": {"prior": MOMENTS}}}, "groups/b/prior"),
    ],
)
def test_numbers_that_could_describe_either_quantity_must_say_which(operation, request_, pointer):
    where, why = refused("gamma-exponential", operation, quantity="mean_time", **request_)
    assert (where, "rate or mean_time" in why) == (f"#/{pointer}/of", True)
    ask("gamma-exponential", operation, quantity="rate", **request_)


@pytest.mark.parametrize(
    ("family", "prior", "pointer"),
    [
        ("weibull-known-shape", MOMENTS | {"known_shape": 2}, "of"),
        ("weibull-known-shape", MOMENTS | {"of": "mean_time"}, "known_shape"),
        ("gamma-known-shape", MOMENTS | {"of": "mean"}, "of"),
        ("gamma-poisson", MOMENTS | {"of": "mean_time"}, "of"),
        ("gamma-exponential", {"shape": 2, "rate": 3, "of": "mean_time"}, "of"),
        ("gamma-exponential", mixture((1, MOMENTS)) | {"of": "mean_time"}, "of"),
        ("normal-known-mean", {"mean": 1, "sd": 1e6, "of": "sd"}, "sd"),
    ],
)
def test_a_description_that_cannot_be_used_is_refused(family, prior, pointer):
    assert refused(family, prior=prior)[0] == f"#/prior/{pointer}"


def test_a_flat_prior_on_the_rate_gives_the_classical_bound_for_zero_failures():
    answer = ask("gamma-exponential", prior=FLAT, data={"events": 0, "total_time": 5000}, quantiles=[0.9])
    assert answer["posterior"]["quantiles"][0]["value"] == pytest.approx(stats.chi2.ppf(0.9, 2) / 2 / 5000)
    counts = ask("gamma-poisson", prior=FLAT, data={"events": 3, "exposure": 7})
    assert (counts["prior"]["params"], counts["posterior"]["params"]) == (FLAT, {"shape": 4, "rate": 7})


A, B = {"alpha": 30, "beta": 90}, {"alpha": 3, "beta": 7}


@pytest.mark.parametrize("operation", ["update", "batch"])
def test_a_nested_mixture_is_flattened(operation):
    nested = mixture((8, mixture((3, A), (1, mixture((5, B))))), (2, FLAT))
    one, other = (
        ask("beta-binomial", operation, prior=prior, data={"successes": 4, "trials": 9})["posterior"]
        for prior in (nested, mixture((0.6, A), (0.2, B), (0.2, FLAT)))
    )
    assert leaves(one) == close_to(leaves(other), rel=1e-9)


def test_nesting_has_limits_and_its_faults_are_located():
    assert refused("beta-binomial", prior=mixture((1, A), (1, mixture((1, {"alpha": -1})))))[0] == (
        "#/prior/mixture/1/prior/mixture/0/prior/alpha"
    )
    assert "50 parts" in refused("beta-binomial", prior=mixture((1, A), (1, mixture(*[(1, B)] * 50))))[1]
    deep = A
    for _ in range(12):
        deep = mixture((1, deep))
    assert "nested" in refused("beta-binomial", prior=deep)[1]


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"thresholds": ["25%"]}, "write 25% as 0.25"),
        ({"level": ".9"}, "as in 0.9"),
        ({"level": [0.9]}, "auto_unbox"),
        ({"prior": {"name": ["uniform"]}}, "auto_unbox"),
        ({"thresholds": 0.25}, "write [0.25]"),
        ({"prior": "jeffreys"}, '{"name": "jeffreys"}'),
        ({"title": "Clicks"}, '"figure": {"title"'),
        ({"trials": 5}, "in `data`"),
        ({"figure": {"level": 0.9}}, "top level"),
    ],
)
def test_a_slip_is_shown_the_right_form(change, advice):
    assert advice in refused("beta-binomial", **{"prior": FLAT} | change)[1]


@pytest.mark.parametrize("operation", ["update", "batch"])
def test_a_weight_that_underflows_comes_back(operation):
    def posterior(prior, successes, trials):
        data = {"successes": successes, "trials": trials}
        if operation == "batch":  # beside a row whose weights stay ordinary
            data = {"successes": [successes, 0], "trials": [trials, 0]}
        return ask("beta-binomial", operation, prior=prior, data=data)["posterior"]["params"]

    prior = mixture((1, {"alpha": 5000, "beta": 5000}), (1, FLAT), (0, B))
    first = posterior(prior, 0, 5000)
    assert np.ravel(first["mixture"][0]["weight"])[0] == 0
    assert leaves(posterior(first, 5000, 5000)) == close_to(leaves(posterior(prior, 5000, 10_000)), rel=1e-9)
