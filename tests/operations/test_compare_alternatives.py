"""A comparison under other priors equals the comparison that is sent with them."""

import pytest
from scipy import stats

from tests.calls import ask, refused, send, upload

UNIFORM, HISTORY, SCEPTICAL = {"name": "uniform"}, {"alpha": 11, "beta": 32}, {"alpha": 20, "beta": 30}
PLACEBO, DRUG = {"successes": 2, "trials": 6}, {"successes": 14, "trials": 24}


def trial(placebo=HISTORY, shared=UNIFORM):
    groups = {"placebo": {"prior": placebo, "data": PLACEBO}, "drug": {"data": DRUG}}
    return {"prior": shared, "groups": groups, "control": "placebo", "difference_thresholds": [0.1]}


NO_HISTORY = {"groups": {"placebo": {"prior": UNIFORM}}}


@pytest.mark.parametrize(
    ("alternative", "same"),
    [
        (NO_HISTORY, trial(placebo=UNIFORM)),
        ({"prior": SCEPTICAL}, trial(shared=SCEPTICAL)),
        (SCEPTICAL, trial(shared=SCEPTICAL)),
        (NO_HISTORY | {"prior": SCEPTICAL}, trial(UNIFORM, SCEPTICAL)),
    ],
)
def test_an_alternative_replaces_the_shared_prior_or_a_groups(alternative, same):
    answer = ask("beta-binomial", "compare", **trial(), alternative_priors={"other": alternative})
    assert answer["sensitivity"]["other"]["groups"] == ask("beta-binomial", "compare", **same)["groups"]
    assert answer["groups"] == ask("beta-binomial", "compare", **trial())["groups"]


def test_the_bayes_factor_the_explanation_and_the_picture():
    request = trial() | {"alternative_priors": {"no history": NO_HISTORY}, "include": ["explanation"]}
    answer = ask("beta-binomial", "compare", **request)
    expected = stats.betabinom.logpmf(2, 6, 1, 1) - stats.betabinom.logpmf(2, 6, 11, 32)
    assert answer["sensitivity"]["no history"]["log_bayes_factor"] == pytest.approx(expected)
    assert answer["explanation"].endswith("It falls below 95% under 'no history'.")
    assert "no history (" in send("beta-binomial", "compare/plot", request, "svg").text


def test_an_improper_prior_that_stays_cancels_from_the_bayes_factor():
    groups = {"A": {"prior": {"shape": 2, "rate": 1}, "data": {"events": 3, "exposure": 1}}}
    groups["B"] = {"data": {"events": 5, "exposure": 1}}
    other = {"low": {"groups": {"A": {"prior": {"shape": 1, "rate": 1}}}}}
    answer = ask("gamma-poisson", "compare", prior={"name": "jeffreys"}, groups=groups, alternative_priors=other)
    expected = stats.nbinom.logpmf(3, 1, 0.5) - stats.nbinom.logpmf(3, 2, 0.5)
    assert answer["sensitivity"]["low"]["log_bayes_factor"] == pytest.approx(expected)


def test_a_table_takes_alternatives():
    form = {"prior": UNIFORM, "columns": {"successes": "k", "trials": "n"}, "group_by": "Arm"}
    options = {"alternative_priors": {"sceptical": SCEPTICAL}}
    answer = upload("beta-binomial", "Arm,k,n\nA,2,6\nB,14,24\n", compare=options, **form).json()
    groups = answer["comparison"]["sensitivity"]["sceptical"]["groups"]
    assert [group["posterior"]["params"]["alpha"] for group in groups.values()] == [22, 34]


@pytest.mark.parametrize(
    ("alternative", "pointer"),
    [
        ({}, ""),
        ({"groups": {"plcebo": {"prior": UNIFORM}}}, "/groups/plcebo"),
        ({"groups": {"drug": {"prior": {"mean": 0.5, "sd": 0.6}}}}, "/groups/drug/prior/sd"),
    ],
)
def test_bad_alternatives(alternative, pointer):
    found, _ = refused("beta-binomial", "compare", **trial(), alternative_priors={"other": alternative})
    assert found == f"#/alternative_priors/other{pointer}"


def test_alternatives_count_toward_the_limit_on_work():
    groups, others = {str(index): {} for index in range(100)}, {str(index): HISTORY for index in range(20)}
    pointer, why = refused("beta-binomial", "compare", prior=UNIFORM, groups=groups, alternative_priors=others)
    assert (pointer, "`alternative_priors`" in why) == ("#/groups", True)
