"""What the answer says of the prior's part agrees with what the prior did."""

import pytest
from scipy import stats

from tests.calls import ask, codes, mixture

ROBUST = mixture((0.8, {"alpha": 128, "beta": 387}), (0.2, {"alpha": 1, "beta": 1}))
FIRM_SPREAD = {"mu": 0, "kappa": 0.01, "shape": 500, "scale": 500}


def test_a_mixture_weighs_what_the_data_have_left_of_it():
    history, vague = 0.8 * stats.betabinom.pmf(9, 20, 128, 387), 0.2 / 21
    expected = (history * 515 / 535 + vague * 2 / 22) / (history + vague)
    answer = ask("beta-binomial", prior=ROBUST, data={"successes": 9, "trials": 20})
    assert answer["influence"]["prior_weight"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("family", "prior", "data", "quantity", "words"),
    [
        ("beta-binomial", {"name": "uniform"}, {"successes": 20, "trials": 100}, None, "data dominate"),
        ("beta-binomial", ROBUST, {"successes": 18, "trials": 20}, None, "data dominate"),
        ("beta-binomial", {"name": "uniform"}, {"successes": 0, "trials": 200}, None, "both matter"),
        ("beta-binomial", {"alpha": 200, "beta": 800}, {"successes": 4, "trials": 20}, None, "leans on the prior"),
        ("beta-binomial", {"name": "jeffreys"}, {"successes": 4, "trials": 20}, None, "is the family's default"),
        ("gamma-poisson", {"shape": 3, "rate": 5}, {"events": 3, "exposure": 200_000}, None, "leans on the prior"),
        ("gamma-exponential", {"shape": 1, "rate": 1}, {"events": 0, "total_time": 50}, None, "no estimate by"),
        ("normal", FIRM_SPREAD, {"n": 10, "mean": 0, "sd": 1.3}, "sd", "leans on the prior"),
    ],
)
def test_the_verdict(family, prior, data, quantity, words):
    assert words in ask(family, prior=prior, data=data, quantity=quantity, include=["explanation"])["explanation"]


def test_the_explanation_gives_the_estimate_without_the_prior():
    body = {"prior": {"shape": 3, "rate": 5}, "data": {"events": 3, "exposure": 20}, "include": ["explanation"]}
    lower, median, upper = stats.gamma.ppf([0.025, 0.5, 0.975], 3.5, scale=1 / 20)
    assert f"would be {median:#.3g} ({lower:#.3g} to {upper:#.3g})" in ask("gamma-poisson", **body)["explanation"]


LINE = {"terms": ["intercept", "t"], "mu": [0, 0], "precision": [[1, 0], [0, 1]], "scale": 1}
PAIR = {"variables": ["a", "b"], "mu": [0, 0], "kappa": 2, "scale": [[1, 0], [0, 1]]}


@pytest.mark.parametrize(
    ("family", "prior", "data", "asked", "worth", "size"),
    [
        ("normal", FIRM_SPREAD, {"n": 10, "mean": 0, "sd": 1.3}, {}, 0.01, 10),
        ("normal", FIRM_SPREAD, {"n": 10, "mean": 0, "sd": 1.3}, {"quantity": "sd"}, 1000, 10),
        ("normal", FIRM_SPREAD, {"n": 10, "mean": 0, "sd": 1.3}, {"quantity": "quantile", "at": 0.9}, 1000, 10),
        ("normal", {"name": "reference"}, {"n": 10, "mean": 0, "sd": 1.3}, {"quantity": "sd"}, 0, 10),
        ("lognormal", FIRM_SPREAD, {"values": [1, 2, 3]}, {}, 0.01, 3),
        ("lognormal", FIRM_SPREAD, {"values": [1, 2, 3], "weight": 0.5}, {"quantity": "log_variance"}, 1000, 1.5),
        ("linear-regression", LINE | {"shape": 3}, {"x": {"t": [1, 2]}, "y": [1, 3]}, {"quantity": "noise_sd"}, 6, 2),
        ("multivariate-normal", PAIR | {"df": 9}, {"values": {"a": [1], "b": [2]}}, {"quantity": "variance[b]"}, 8, 1),
    ],
)
def test_the_weight_is_for_the_quantity_asked(family, prior, data, asked, worth, size):
    influence = ask(family, prior=prior, data=data, **asked)["influence"]
    assert influence == pytest.approx({"prior_sample_size": worth, "prior_weight": worth / (worth + size)})


def test_the_default_prior_keeps_a_category_that_the_data_lack():
    body = {"prior": {"alpha": {"a": 1, "b": 1, "c": 9}}, "data": {"counts": {"a": 3, "b": 5}}, "quantity": "c"}
    text = ask("dirichlet-multinomial", **body, include=["explanation"])["explanation"]
    assert f"would be {stats.beta.median(0.5, 9):#.3g}" in text


VAGUE_RATE, VAGUE_SHARE = {"shape": 0.001, "rate": 0.001}, {"alpha": 0.001, "beta": 0.001}
VAGUE_SPREAD = {"mu": 0, "kappa": 0.001, "shape": 0.001, "scale": 0.001}


@pytest.mark.parametrize(
    ("family", "prior", "silent", "telling"),
    [
        ("gamma-exponential", VAGUE_RATE, {"events": 0, "total_time": 10}, {"events": 1}),
        ("gamma-poisson", VAGUE_RATE, {"events": 0, "exposure": 10}, {"events": 1}),
        ("gamma-poisson", mixture((1, VAGUE_RATE), (9, {"mean": 1, "sd": 1})), {"values": [0]}, {"values": [1]}),
        ("beta-binomial", VAGUE_SHARE, {"successes": 0, "trials": 9}, {"successes": 1}),
        ("beta-binomial", VAGUE_SHARE, {"successes": 9, "trials": 9}, {"successes": 8}),
        ("beta-negative-binomial", VAGUE_SHARE, {"successes": 9, "failures": 0}, {"failures": 1}),
        ("dirichlet-multinomial", {"alpha": {"a": 0.01, "b": 0.01}}, {"values": ["a"]}, {"values": ["a", "b"]}),
        ("normal", VAGUE_SPREAD, {"values": [5]}, {"values": [5, 6]}),
        ("uniform", {"minimum": 0.001, "shape": 0.001}, {"values": [0]}, {"values": [3]}),
        (
            "linear-regression",
            LINE | {"shape": 0.001},
            {"x": {"t": [1, 2]}, "y": [1, 3]},
            {"x": {"t": [1, 2, 3]}, "y": [1, 3, 4]},
        ),
        (
            "multivariate-normal",
            PAIR | {"df": 1.001},
            {"values": {"a": [1], "b": [2]}},
            {"values": {"a": [1, 2], "b": [2, 4]}},
        ),
    ],
)
def test_a_nearly_improper_prior_decides_until_the_data_speak(family, prior, silent, telling):
    assert "prior-decides" in codes(ask(family, prior=prior, data=silent))
    assert "prior-decides" not in codes(ask(family, prior=prior, data=silent | telling))


def test_a_batch_names_the_rows_that_the_prior_decides():
    answer = ask("gamma-poisson", "batch", prior=VAGUE_RATE, data={"events": [2, 0], "exposure": 5}, ids=["a", "b"])
    (warning,) = answer["warnings"]
    assert warning["code"] == "prior-decides"
    assert "1 of 2 rows (b)" in warning["message"]


@pytest.mark.parametrize("name", ["uniform", "jeffreys"])
def test_named_priors_do_not_decide(name):
    assert not codes(ask("beta-binomial", prior={"name": name}, data={"successes": 0, "trials": 9}))
