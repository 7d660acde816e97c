"""An update in words says what was asked, and why a figure is null."""

import re

import pytest
from scipy import stats

from conjugate_api.families import FAMILIES
from tests.calls import ask, mixture


def words(family, **request):
    return ask(family, **request | {"include": ["explanation"]})["explanation"]


def test_it_answers_each_question():
    text = words(
        "beta-binomial",
        prior={"alpha": 4, "beta": 3},
        data={"successes": 20, "trials": 100},
        quantiles=[0.9],
        predict={"trials": 50, "thresholds": [15], "at": [10]},
        alternative_priors={"flat": {"name": "uniform"}},
    )
    new = stats.betabinom(50, 24, 83)
    for phrase in (
        f"Its 90% point is {stats.beta.ppf(0.9, 24, 83):.3g}.",
        f"(for trials 50) is predicted to be about {new.median():.0f} (95% interval {new.ppf(0.025):.0f} to",
        f"exceeds 15 is {new.sf(15):.1%}",
        f"exactly 10 is {new.pmf(10):.1%}",
        f"Under the prior 'flat' the probability is about {stats.beta.median(21, 81):.3g}",
    ):
        assert phrase in text


@pytest.mark.parametrize("name", FAMILIES)
def test_it_holds_no_mechanics_and_no_missing_number(name):
    text = words(name, **FAMILIES[name].first_example)
    assert not re.search(r"prior (.+) into \1\.|reference with|\b(nan|inf|infinity|undefined|double)\b", text)


def test_a_null_figure_says_why():
    assert "mean is null, because its tail" in words(
        "lognormal", prior={"name": "reference"}, data={"values": [1, 2, 5]}
    )
    prior = mixture((1, {"alpha": 20, "beta": 80}), (1, {"name": "jeffreys"}))
    assert "sample size is null: its parts" in words("beta-binomial", prior=prior, data={"successes": 2, "trials": 9})
    assert "known constant" in words("gamma-known-shape", prior={"shape": 2, "rate": 1}, quantity="mean")


def test_it_claims_no_more_than_data_with_no_events_support():
    data = {"events": 0, "total_time": 5}
    text = words("gamma-exponential", prior={"shape": 1e-4, "rate": 1e-4}, data=data, quantity="mean_time")
    assert "comes from the prior" in text
    assert "has no estimate" in text
    assert "only a bound" in words("beta-binomial", prior={"name": "jeffreys"}, data={"successes": 0, "trials": 50})
