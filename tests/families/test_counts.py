"""Repeated values, fractional counts, and counts that are whole but for rounding."""

import numpy as np
import pytest

from tests.calls import ask, close_to, error_of, leaves, refused, upload
from tests.families.models import INTEGRATED, MODELS

TIMES = [3, 1, 0, 12, 2, 5]
UNIFORM = {"name": "uniform"}
COLUMNS = {"values", "y", "exposures", "observed", "successes", "trials", "standard_errors"}


def written_out(data, times):
    def repeated(name, value):
        if isinstance(value, dict) and name in ("x", "values"):
            return {key: repeated("y", column) for key, column in value.items()}
        return np.repeat(value, times).tolist() if name in COLUMNS else value

    return {name: repeated(name, value) for name, value in data.items()}


@pytest.mark.parametrize("name", MODELS)
def test_repeats_equal_the_values_written_out(name):
    prior, data = MODELS[name].prior, MODELS[name].data
    short, long = (
        ask(name, prior=prior, data=each, include=["evidence", "checks"])
        for each in (data | {"repeats": TIMES}, written_out(data, TIMES))
    )
    for part in ("checks", "warnings"):  # Copies that stand side by side look like a run, and a tally has no order.
        long[part] = [each for each in long[part] if each["code"] != "autocorrelation"]
    assert leaves(short) == close_to(leaves(long), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("name", MODELS)
def test_repeats_may_be_huge_or_all_zero_but_must_pair_up(name):
    prior, data = MODELS[name].prior, MODELS[name].data
    most = 10**5 if name in INTEGRATED else 10**11  # quadrature refuses a peak that is narrower than rounding
    ask(name, prior=prior, data=data | {"repeats": [most] * 6})
    unseen = ask(name, prior=prior, data=data | {"repeats": [0] * 6}, include=["evidence", "checks"])
    assert leaves(unseen["posterior"]["params"]) == close_to(leaves(unseen["prior"]["params"]))
    assert unseen["log_marginal_likelihood"] == pytest.approx(0)
    assert refused(name, prior=prior, data=data | {"repeats": [1, 2]})[0] == "#/data/repeats"


def test_a_summary_takes_no_repeats():
    assert (
        refused("beta-binomial", prior=UNIFORM, data={"successes": 1, "trials": 2, "repeats": [2]})[0]
        == "#/data/repeats"
    )


def test_a_table_repeats_values_within_each_group():
    file = "site,count,plots\na,0,40\nb,2,3\na,30,2\nb,1,4\nc,5,0\n"
    columns = {"values": "count", "repeats": "plots"}
    answer = upload("gamma-poisson", file, prior={"shape": 1, "rate": 1}, columns=columns, group_by="site").json()
    assert answer["posterior"]["params"] == {"shape": [61, 11, 1], "rate": [43, 8, 1]}
    assert "overdispersion" in {warning["code"] for warning in answer["warnings"]}


@pytest.mark.parametrize(
    ("family", "operation", "data", "params"),
    [
        ("beta-binomial", "update", {"successes": 0.07 * 100, "trials": 7}, {"alpha": 8, "beta": 1}),
        ("beta-binomial", "update", {"successes": 0.07 * 1e9, "trials": 1e8}, {"alpha": 7e7 + 1, "beta": 3e7 + 1}),
        ("beta-binomial", "update", {"values": [1, 0], "repeats": [0.07 * 100, 2]}, {"alpha": 8, "beta": 3}),
        ("beta-binomial", "batch", {"successes": [0.07 * 100], "trials": 7}, {"alpha": [8], "beta": [1]}),
        ("dirichlet-multinomial", "update", {"counts": {"a": 0.07 * 100, "b": 1}}, {"alpha": {"a": 8, "b": 2}}),
    ],
)
def test_a_rounding_error_leaves_a_count_whole(family, operation, data, params):
    assert ask(family, operation, prior=UNIFORM, data=data)["posterior"]["params"] == params


@pytest.mark.parametrize(
    ("family", "operation", "data", "pointer", "params"),
    [
        ("beta-binomial", "update", {"successes": 2.5, "trials": 7}, "successes", {"alpha": 3.5, "beta": 5.5}),
        (
            "beta-binomial",
            "batch",
            {"successes": 1, "trials": [2, 2.5]},
            "trials/1",
            {"alpha": [2, 2], "beta": [2, 2.5]},
        ),
        ("dirichlet-multinomial", "update", {"counts": {"a": 1, "b": 0.5}}, "counts/b", {"alpha": {"a": 2, "b": 1.5}}),
    ],
)
def test_a_fraction_needs_to_be_asked_for(family, operation, data, pointer, params):
    where, why = refused(family, operation, prior=UNIFORM, data=data)
    assert (where, "fractional" in why) == (f"#/data/{pointer}", True)
    assert ask(family, operation, prior=UNIFORM, data=data | {"fractional": True})["posterior"]["params"] == params


def test_fractions_come_back_as_sent_and_have_no_probability():
    data = {"successes": 2.5, "trials": 7, "fractional": True}
    answer = ask("beta-binomial", prior=UNIFORM, data=data, include=["evidence"])
    assert (answer["data"], answer["log_marginal_likelihood"]) == (data, None)


def test_a_table_takes_fractions_on_request():
    file, fields = "s,n\n2.5,7\n7.000000000000001,8\n", {"prior": UNIFORM, "columns": {"successes": "s", "trials": "n"}}
    assert "fractional" in error_of(upload("beta-binomial", file, **fields))[1]
    answer = upload("beta-binomial", file, constants={"fractional": True}, **fields).json()
    assert answer["posterior"]["params"]["alpha"] == pytest.approx([3.5, 8])


def test_one_value_needs_no_sd():
    prior = MODELS["normal"].prior
    one = ask("normal", prior=prior, data={"n": 1, "mean": 4})
    assert one["posterior"] == ask("normal", prior=prior, data={"values": [4]})["posterior"]
    assert refused("normal", prior=prior, data={"n": 2, "mean": 4})[0] == "#/data/sd"
