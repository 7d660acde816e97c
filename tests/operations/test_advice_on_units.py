"""Advice that names units or groups, followed word for word on seeded data."""

import re

import numpy as np
import pytest

import conjugate_api
from tests.calls import upload
from tests.operations.test_advice import JEFFREYS, REFERENCE, covers

SETS = 20


def message_of(answer, code):
    return next((warning["message"] for warning in answer["warnings"] if warning["code"] == code), "")


def assert_restored(covered):
    assert len(covered) > SETS / 3
    before, after = np.mean(covered, axis=0)
    assert before < 0.8 < after


def estimates(rng):
    values = np.r_[rng.normal(0, np.sqrt(1.25), 39), 15].round(3)
    return 1, {"values": values, "variances": np.full(40, 0.25)}


def counts(rng):
    exposures = rng.integers(1, 5, 60)
    return 0.2, {"values": rng.poisson(np.r_[rng.gamma(25, 1, 59), 250] * exposures), "exposures": exposures}


def proportions(rng):
    successes = rng.binomial(200, np.r_[rng.beta(20, 79, 59), 0.9])
    return 0.1, {"successes": successes, "failures": 200 - successes}


@pytest.mark.parametrize(("kind", "simulate"), [("normal", estimates), ("poisson", counts), ("binomial", proportions)])
def test_leaving_out_the_unit_that_is_named_restores_the_spread(kind, simulate):
    rng, covered, asked = np.random.default_rng(0), [], {"prior": REFERENCE, "quantity": "spread"}
    for _ in range(SETS):
        truth, data = simulate(rng)
        answer = conjugate_api.update(f"hierarchical-{kind}", data=data, **asked)
        if named := re.match(r"The unit with \D*([\d.]+) .* leave it out", message_of(answer, "poor-fit")):
            kept = next(iter(data.values())) != float(named[1])
            rest = {name: column[kept] for name, column in data.items()}
            again = conjugate_api.update(f"hierarchical-{kind}", data=rest, **asked)
            covered.append([covers(answer, truth), covers(again, truth)])
    assert_restored(covered)


@pytest.mark.parametrize("kind", ["poisson", "binomial"])
def test_each_way_out_of_excess_zeros_answers_its_own_question(kind):
    rng, of_rate, of_share, of_average = np.random.default_rng(0), [], [], []
    for _ in range(SETS):
        events = rng.binomial(100, rng.beta(30, 120, 80) * (rng.random(80) < 0.7))
        sizes = np.full(80, 100)
        data = {"values": events, "exposures": sizes} if kind == "poisson" else {"successes": events, "trials": sizes}
        answer = conjugate_api.update(f"hierarchical-{kind}", prior=REFERENCE, data=data)
        if not (message := message_of(answer, "excess-zeros")):
            continue
        of_average.append(covers(answer, 0.14))
        sent = re.search(r"`(\w+)` (\d+) and `(\w+)` (\d+) to ([\w-]+), with the prior named `(\w+)`", message)
        presence = {sent[1]: int(sent[2]), sent[3]: int(sent[4])}
        of_share.append(covers(conjugate_api.update(sent[5], prior={"name": sent[6]}, data=presence), 0.7))
        kept = data[re.search(r"leave out those with 0 in `(\w+)`", message)[1]] != 0
        rest = {name: column[kept] for name, column in data.items()}
        again = conjugate_api.update(f"hierarchical-{kind}", prior=REFERENCE, data=rest)
        of_rate.append([covers(answer, 0.2), covers(again, 0.2)])
    assert_restored(of_rate)
    assert min(np.mean(of_share), np.mean(of_average)) > 0.8


def test_a_table_names_the_unit_of_its_worst_group():
    usual = np.random.default_rng(0).poisson(20, 60).tolist()
    sites = {"few": [3, 900], "mild": [*usual, 70], "wild": [*usual, 300]}
    text = "site,n\n" + "".join(f"{site},{count}\n" for site, column in sites.items() for count in column)
    answer = upload("hierarchical-poisson", text, prior=REFERENCE, columns={"values": "n"}, group_by="site").json()
    assert re.match(r"The unit with a count of 300 .* The worst is wild", message_of(answer, "poor-fit"))


def test_mending_the_fault_behind_a_sample_ratio_mismatch_removes_a_false_lift():
    """The arms are alike, but a fifth of B's visitors who did not convert were never logged."""
    rng, covered = np.random.default_rng(0), []

    def compared(successes, trials):
        groups = {
            name: {"data": {"successes": k, "trials": n}} for name, k, n in zip("AB", successes, trials, strict=True)
        }
        return conjugate_api.compare(
            "beta-binomial", prior=JEFFREYS, groups=groups, control="A", split={"A": 1, "B": 1}
        )

    for _ in range(SETS):
        trials = rng.multinomial(20_000, [0.5, 0.5])
        successes = rng.binomial(trials, 0.1)
        lost = [0, rng.binomial(trials[1] - successes[1], 0.2)]
        faulty, mended = compared(successes, trials - lost), compared(successes, trials)
        assert "Find the fault" in message_of(faulty, "sample-ratio-mismatch")
        assert mended["warnings"] == []
        differences = (each["groups"]["B"]["versus_control"]["difference"] for each in (faulty, mended))
        covered.append([covers({"posterior": difference}, 0) for difference in differences])
    assert_restored(covered)


def test_a_regression_with_one_noisy_group_is_mended_by_sending_each_as_a_group():
    """The small group is the noisy one, so one pooled noise makes the interval of its offset too narrow."""
    rng, covered, treated = np.random.default_rng(0), [], np.arange(120) < 20
    for _ in range(SETS):
        dose = rng.normal(size=120)
        y = 2 * treated + dose + rng.normal(size=120) * np.where(treated, 6, 1)
        data = {"x": {"treated": 1.0 * treated, "dose": dose}, "y": y}
        answer = conjugate_api.update("linear-regression", prior=REFERENCE, data=data, quantity="treated")
        if any("send each as a group to `compare`" in warning["message"] for warning in answer["warnings"]):
            rows = {"treated": treated, "control": ~treated}
            groups = {name: {"data": {"x": {"dose": dose[own]}, "y": y[own]}} for name, own in rows.items()}
            apart = conjugate_api.compare(
                "linear-regression", prior=REFERENCE, groups=groups, control="control", quantity="intercept"
            )
            difference = apart["groups"]["treated"]["versus_control"]["difference"]
            covered.append([covers(answer, 2), covers({"posterior": difference}, 2)])
    assert_restored(covered)
