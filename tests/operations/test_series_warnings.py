"""Each warning of a series or a batch is rare on sound data, and its advice works as it is written."""

import json
import re

import numpy as np
import pytest

import conjugate_api
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import GammaRate, Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.normal_sample import NormalSample
from conjugate_api.likelihoods.step_dispersion import step_dispersion
from tests.calls import ask, codes, refused, upload

JEFFREYS, UNIFORM, WIDE = {"name": "jeffreys"}, {"name": "uniform"}, {"shape": 1, "rate": 0.01}
CHANGES = {"probability": 0.02}


def message(answer, code):
    return next(warning["message"] for warning in answer["warnings"] if warning["code"] == code)


def counts(rng, means, exposures=1.0):
    exposures = np.broadcast_to(exposures, means.shape)
    return Poisson(rng.poisson(means * exposures) * 1.0, exposures)


def trials(rng, n, size):
    successes = rng.binomial(size, 0.4, n) * 1.0
    return Binomial(successes, size - successes)


SOUND_STEPS = {
    "rare": lambda rng, n: counts(rng, np.full(n, 0.1)),
    "few": lambda rng, n: counts(rng, np.full(n, 0.7)),
    "unequal exposures": lambda rng, n: counts(rng, np.full(n, 2), rng.lognormal(0, 2, n)),
    "a steep drift": lambda rng, n: counts(rng, np.geomspace(1e4, 1e5, n)),
    "a jump every ten steps": lambda rng, n: counts(rng, np.where(np.arange(n) // 10 % 2, 100, 300)),
    "one slip": lambda rng, n: counts(rng, np.where(np.arange(n) == 5, 900, 90)),
    "yes or no": lambda rng, n: trials(rng, n, 1),
    "many trials": lambda rng, n: trials(rng, n, 1000),
    "times to 12 events": lambda rng, n: GammaRate(np.full(n, 12.0), rng.gamma(12, 1, n)),
    "events in a time": lambda rng, n: GammaRate(rng.poisson(14, n) * 1.0, np.full(n, 1.0)),
    "samples": lambda rng, n: NormalSample(np.full(n, 12.0), rng.normal(0, 12**-0.5, n), rng.chisquare(11, n)),
    "means": lambda rng, n: Gaussian(np.full(n, 4.0), rng.normal(0, 1, n), 2.0),
}


def alarm_rate(simulate, n):
    rng = np.random.default_rng(n)
    with np.errstate(all="ignore"):
        return np.mean([step_dispersion(simulate(rng, n), 1.0).p_value < 0.01 for _ in range(200)])


@pytest.mark.parametrize("kind", SOUND_STEPS)
def test_steps_that_drift_or_jump_are_not_overdispersed(kind):
    assert max(alarm_rate(SOUND_STEPS[kind], n) for n in (12, 40, 300)) < 0.03


def test_five_times_the_variance_is_found_in_a_hundred_steps():
    assert alarm_rate(lambda rng, n: counts(rng, rng.gamma(50, 4, n)), 100) > 0.9


def test_the_advised_weight_makes_bursty_traffic_ordinary_and_keeps_a_real_change():
    rng = np.random.default_rng(0)
    data = {"events": rng.poisson(rng.gamma(8, np.repeat([25, 60], 200))).tolist(), "exposure": 1}
    first = ask("gamma-poisson", "series", prior=WIDE, data=data, changes=CHANGES)
    assert (codes(first), len(first["segments"]) > 100) == ({"overdispersion"}, True)
    weighted = data | {"weight": float(re.search(r"\) to ([\d.]+),", message(first, "overdispersion"))[1])}
    second = ask("gamma-poisson", "series", prior=WIDE, data=weighted, changes=CHANGES)
    assert len(second["segments"]) < 10
    assert any(abs(segment["first"] - 200) < 4 for segment in second["segments"])
    fading = ask("gamma-poisson", "series", prior=WIDE, data=weighted, forget={"keep": 0.9, "toward": JEFFREYS})
    assert "overdispersion" not in codes(second) | codes(fading)
    assert np.mean(np.array(fading["surprise"]) < 0.02) < 0.07
    lower, upper = (np.array(fading["posterior"]["interval"][end][:200]) for end in ("lower", "upper"))
    assert np.mean((lower < 200) & (upper > 200)) > 0.93


@pytest.mark.parametrize(
    ("family", "prior", "summarise"),
    [
        ("normal", {"mu": 0, "kappa": 0.01, "shape": 1, "scale": 1}, lambda days: {"n": 900, "mean": days, "sd": 2}),
        ("gamma-exponential", {"shape": 1, "rate": 1}, lambda days: {"events": 900, "total_time": 900 * days}),
        ("beta-binomial", UNIFORM, lambda days: {"successes": np.rint(900 * days), "trials": 9000}),
    ],
)
def test_days_that_differ_are_weighted_in_other_families_too(family, prior, summarise):
    data = summarise(np.random.default_rng(0).normal(1, 0.2, 150))
    advice = message(conjugate_api.series(family, prior=prior, data=data, changes=CHANGES), "overdispersion")
    data["weight"] = float(re.search(r"\) to ([\d.]+),", advice)[1])
    answer = conjugate_api.series(family, prior=prior, data=data, changes=CHANGES)
    assert (len(answer["segments"]), codes(answer)) == (1, set())


def test_a_level_that_moves_in_steps_too_small_to_surprise():
    rng, warned = np.random.default_rng(0), {0.3: [], 0.6: []}
    for later in [0.3] * 100 + [0.6] * 10:
        data = {"values": rng.random(800) < np.repeat([0.3, later], 400)}
        warned[later].append(bool(conjugate_api.series("beta-binomial", prior=UNIFORM, data=data)["warnings"]))
    assert (np.mean(warned[0.3]) < 0.03, all(warned[0.6])) == (True, True)
    answer = conjugate_api.series("beta-binomial", prior=UNIFORM, data=data, changes={"probability": 0.01})
    assert answer["posterior"]["mean"][600] == pytest.approx(0.6, abs=0.1)


def test_a_table_takes_the_advised_weight():
    hits = np.random.default_rng(0).negative_binomial(5, 0.02, 60)
    text = "Day,Hits\n" + "".join(f"{day},{count}\n" for day, count in enumerate(hits, 1))
    form = {"prior": WIDE, "columns": {"values": "Hits"}, "group_by": "Day", "series": {}}
    advice = message(upload("gamma-poisson", text, **form).json(), "overdispersion")
    constants = {"weight": float(re.search(r"\) to ([\d.]+),", advice)[1])}
    assert "overdispersion" not in codes(upload("gamma-poisson", text, constants=constants, **form).json())


def test_a_belief_that_fades_to_nothing_warns_as_it_does_in_parts():
    events, forget = [3] + [0] * 25, {"keep": 0.8, "toward": JEFFREYS}
    request = {"prior": JEFFREYS, "data": {"events": events, "total_time": 100}}
    whole, prior, warned = ask("gamma-exponential", "series", forget=forget, **request), JEFFREYS, []
    for step, count in enumerate(events, 1):
        part = ask("gamma-exponential", prior=prior, data={"events": count, "total_time": 100}, forget=forget)
        prior, warned = part["posterior"]["params"], warned + [step] * ("prior-decides" in codes(part))
    assert message(whole, "prior-decides").startswith(f"In {len(warned)} of 26 steps (step {warned[0]},")
    assert "prior-decides" not in codes(
        ask("gamma-exponential", "series", forget=forget | {"toward": UNIFORM}, **request)
    )


@pytest.mark.parametrize("quiet_steps", [4, 3000])
def test_a_series_may_end_in_a_quiet_spell(quiet_steps):
    data = {"n": [1] * 6 + [0] * quiet_steps, "mean": [10, 12, 9, 11, 13, 8] + [0] * quiet_steps}
    proper = {"mu": 10, "kappa": 0.1, "shape": 1, "scale": 3}
    improper, advised = (
        ask("normal", "series", prior=prior, data=data, forget={"keep": 0.7, "toward": prior})
        for prior in ({"name": "reference"}, proper)
    )
    assert "improper-steps" in codes(improper)
    assert (improper["posterior"]["interval"]["lower"][5] < 10, "next_prior" in improper) == (True, False)
    assert (codes(advised), "next_prior" in advised) == (set(), True)


RISE = {"values": [5, 4, 6, 5, 5, 3, 7, 5, 4, 6] * 2 + [11, 12, 9, 11, 13, 10, 11, 12, 10, 11] * 2}


@pytest.mark.parametrize(
    ("family", "prior", "constants"),
    [
        ("gamma-poisson", {"mean": 0.5, "sd": 0.25}, {}),
        ("gamma-poisson", {"mean": 8, "sd": 0.05}, {}),
        ("gamma-poisson", {"shape": 1, "rate": 1e-12}, {}),
        ("gamma-poisson", {"mean": 8000, "sd": 0.05}, {"values": [5000] * 20 + [11000] * 20}),
        ("normal-known-variance", {"mean": 8, "sd": 0.01}, {"known_sd": 1.5}),
        ("normal", {"mu": 8, "kappa": 1e4, "shape": 2, "scale": 3}, {}),
    ],
)
def test_a_prior_that_hides_a_change_is_named_with_one_that_finds_it(family, prior, constants):
    request = {"data": RISE | constants, "changes": CHANGES}
    hidden = ask(family, "series", prior=prior, **request)
    advice = message(hidden, "prior-decides")
    assert (len(hidden["segments"]), "(step 21)" in advice) == (1, True)
    found = ask(family, "series", prior=json.loads(re.search(r"{.*}", advice)[0]), **request)
    assert ([segment["first"] for segment in found["segments"]], codes(found)) == ([0, 20], set())


def test_a_prior_that_suits_the_segments_is_seldom_blamed():
    rng, warned = np.random.default_rng(0), []
    for _ in range(150):
        values = rng.poisson(rng.gamma(2, 5, 60)[(rng.random(60) < 0.03).cumsum()])
        answer = conjugate_api.series(
            "gamma-poisson", prior={"shape": 2, "rate": 0.2}, data={"values": values}, changes={"probability": 0.03}
        )
        warned.append(bool(answer["warnings"]))
    assert np.mean(warned) < 0.03


def test_surprises_lead_to_their_cause():
    steady, moving = {"values": [100, 96, 105, 99] * 5}, {"values": [100] * 60 + [150] * 30}
    advice = message(
        ask("gamma-poisson", "series", prior={"mean": 0.5, "sd": 0.25}, data=steady), "prior-data-conflict"
    )
    assert "send a vaguer `prior`" in advice
    assert not codes(ask("gamma-poisson", "series", prior=WIDE, data=steady))
    assert "send `changes`" in message(ask("gamma-poisson", "series", prior=WIDE, data=moving), "prior-data-conflict")
    assert not codes(ask("gamma-poisson", "series", prior=WIDE, data=moving, changes={"probability": 0.01}))
    drifting = {"values": list(range(100, 190))}
    assert "`keep` such as 0.8" in message(
        ask("gamma-poisson", "series", prior=WIDE, data=drifting), "prior-data-conflict"
    )
    assert not codes(ask("gamma-poisson", "series", prior=WIDE, data=drifting, forget={"keep": 0.8, "toward": WIDE}))


@pytest.mark.parametrize("rows", [5, 500])
def test_a_batch_of_healthy_rows_seldom_warns_and_one_sick_row_is_named(rows):
    rng, prior, warned = np.random.default_rng(rows), {"alpha": 20, "beta": 980}, []
    for _ in range(200):
        data = {"successes": rng.binomial(2000, rng.beta(20, 980, rows)), "trials": 2000}
        warned.append(bool(conjugate_api.batch("beta-binomial", prior=prior, data=data, summaries=False)["warnings"]))
    assert np.mean(warned) < 0.03
    data["successes"][0] = 150
    assert "(row 0" in message(conjugate_api.batch("beta-binomial", prior=prior, data=data), "prior-data-conflict")


def test_an_idle_row_does_not_refuse_a_batch():
    data = {"events": [3, 0, 5], "exposure": [2, 0, 4]}
    answer = ask("gamma-poisson", "batch", prior=JEFFREYS, data=data)
    assert answer["posterior"]["mean"] == [3.5 / 2, None, 5.5 / 4]
    assert "(row 1)" in message(answer, "improper-rows")
    assert not codes(ask("gamma-poisson", "batch", prior={"shape": 1, "rate": 0.5}, data=data))
    # A row whose data are too few is still a fault, since a null would hide them.
    data = {"events": [3, 0, 0], "total_time": [2, 0, 4]}
    assert "(row 2)" in refused("gamma-exponential", "batch", prior=JEFFREYS, data=data)[1]


@pytest.mark.parametrize(
    ("family", "name", "values"),
    [
        ("gamma-poisson", "jeffreys", [600, 590, 620, 610, 760, 740, 750, 770]),
        ("normal", "reference", [0.21, 0.2, 0.22, 0.19, 0.31, 0.3, 0.29, 0.32]),
    ],
)
def test_the_refusal_of_an_improper_prior_offers_one_that_finds_the_change(family, name, values):
    request = {"data": {"values": values}, "changes": CHANGES}
    pointer, detail = refused(family, "series", prior={"name": name}, **request)
    answer = ask(family, "series", prior=json.loads(re.search(r"such as (\{.*\})", detail)[1]), **request)
    assert (pointer, [segment["first"] for segment in answer["segments"]], codes(answer)) == ("#/prior", [0, 4], set())
