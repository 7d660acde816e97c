"""What the answer says of the prior's part agrees with what the prior did."""

import pytest
from scipy import stats

from tests.calls import ask, mixture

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
