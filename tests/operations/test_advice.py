"""Where a warning fires on seeded data, following its advice gives an interval that covers the truth far more often."""

import numpy as np
import pytest

import conjugate_api
from tests.calls import mixture, upload

SETS = 30
JEFFREYS, REFERENCE = {"name": "jeffreys"}, {"name": "reference"}
HISTORY = {"alpha": 50, "beta": 150}


def request(family, prior, quantity=None, **data):
    return family, {"prior": prior, "quantity": quantity, "data": data}


def wrong_history(rng):
    data = {"successes": rng.binomial(60, 0.6), "trials": 60}
    robust = mixture((0.8, HISTORY), (0.2, {"name": "uniform"}))
    return 0.6, request("beta-binomial", HISTORY, **data), request("beta-binomial", robust, **data)


def no_events(rng):
    data, vague = {"events": rng.poisson(0.5), "exposure": 10}, {"shape": 0.001, "rate": 0.001}
    return 0.05, request("gamma-poisson", vague, **data), request("gamma-poisson", {"name": "uniform"}, **data)


def wrong_sd(rng):
    values = rng.normal(5, 3, 20)
    first = request("normal-known-variance", JEFFREYS, known_sd=1, values=values)
    return 5, first, request("normal", REFERENCE, values=values)


def wrong_mean(rng):
    values = rng.normal(5, 1, 20)
    first = request("normal-known-mean", JEFFREYS, known_mean=3, values=values)
    return 1, first, request("normal", REFERENCE, "variance", values=values)


def long_upper_tail(rng):
    values, asked = rng.lognormal(0, 1, 40), {"at": 0.05}
    first, second = (request(name, REFERENCE, "quantile", values=values) for name in ("normal", "lognormal"))
    return np.exp(-1.6449), (first[0], first[1] | asked), (second[0], second[1] | asked)


def wrong_gamma_shape(rng):
    values = rng.lognormal(0, 1, 200)
    shapes = 4, values.mean() ** 2 / values.var(ddof=1)
    return np.exp(0.5), *(request("gamma-known-shape", JEFFREYS, "mean", known_shape=k, values=values) for k in shapes)


def falling_hazard(rng):
    lives = rng.weibull(0.5, 60)
    data = {"values": np.minimum(lives, 1), "observed": lives < 1}
    return 2, *(
        request(name, prior, "mean_time", **data)
        for name, prior in [("gamma-exponential", JEFFREYS), ("weibull", REFERENCE)]
    )


def wrong_weibull_shape(rng):
    values = rng.weibull(1, 40)
    return (
        1,
        request("weibull-known-shape", JEFFREYS, known_shape=3, values=values),
        request("weibull", REFERENCE, values=values),
    )


def power_law_in_the_tail(rng):
    values = np.r_[rng.uniform(1, 5, 100), 5 + 5 * rng.pareto(2, 100)]
    return 2, *(request("pareto-known-minimum", JEFFREYS, known_minimum=m, values=values[values > m]) for m in (1, 5))


def clustered_counts(rng):
    values = rng.poisson(rng.gamma(1, 10, 30))
    return (
        10,
        request("gamma-poisson", JEFFREYS, values=values),
        request("hierarchical-poisson", REFERENCE, values=values),
    )


def empty_sites(rng):
    values = rng.poisson(12, 30) * (rng.random(30) < 0.5)
    first = request("gamma-poisson", JEFFREYS, values=values)
    return 6, first, request("hierarchical-poisson", REFERENCE, values=values)


def unequal_runs(rng):
    failures = rng.negative_binomial(10, rng.beta(3, 3, 20))
    first = request("beta-negative-binomial", JEFFREYS, known_successes=10, values=failures)
    return 0.5, first, request("hierarchical-binomial", REFERENCE, successes=[10] * 20, trials=failures + 10)


def lower_tail_of_the_logs(rng):
    values, asked = rng.weibull(1, 150), {"at": 0.95}
    first, second = (request(name, REFERENCE, "quantile", values=values) for name in ("lognormal", "weibull"))
    return np.log(20), (first[0], first[1] | asked), (second[0], second[1] | asked)


def heavy_users_click_less(rng):
    trials = np.where(rng.random(600) < 0.8, 1, 60)
    successes = rng.binomial(trials, rng.beta(8, np.where(trials > 1, 152, 32)))
    rates = successes / trials
    first = request("hierarchical-binomial", REFERENCE, successes=successes, trials=trials)
    return 0.17, first, request("normal", REFERENCE, n=600, mean=rates.mean(), sd=rates.std(ddof=1))


def busy_sites_are_sparser(rng):
    exposures = np.where(rng.random(300) < 0.8, 1.0, 50.0)
    values = rng.poisson(exposures * rng.gamma(8, np.where(exposures > 1, 0.1, 0.5) / 8))
    rates = values / exposures
    first = request("hierarchical-poisson", REFERENCE, values=values, exposures=exposures)
    return 0.42, first, request("normal", REFERENCE, n=300, mean=rates.mean(), sd=rates.std(ddof=1))


def a_later_way_of_failing(rng):
    """Early failures are all that a short test sees, and wear-out at about 5 ends every life."""
    lives = rng.weibull(0.7, 300) * 30
    data = {"values": np.minimum(lives, 1), "observed": lives < 1}
    family, fields = request("weibull", REFERENCE, "share_above", **data)
    return (5, np.exp(-(30**-0.7))), request("weibull", REFERENCE, **data), (family, fields | {"at": 1})


def two_ways_of_failing(rng):
    early, wear = rng.weibull(0.6, 150) * 3, rng.weibull(8, 150)
    values = np.minimum(early, wear)
    apart = request("weibull", REFERENCE, "shape", values=values, observed=wear < early)
    return 8, request("weibull", REFERENCE, "shape", values=values), apart


def noise_that_grows_with_y(rng):
    x = rng.uniform(0, 4, 150)
    y = np.exp(x + rng.normal(0, 0.3, 150))
    return 1, *(request("linear-regression", REFERENCE, "x", x={"x": x}, y=each) for each in (y, np.log(y)))


def covers(answer, truth):
    interval = answer["posterior"]["interval"]
    return interval["lower"] <= truth <= (np.inf if interval["upper"] is None else interval["upper"])


@pytest.mark.parametrize(
    ("simulate", "advice"),
    [
        (wrong_history, "a `mixture` of it"),
        (no_events, "the prior named `uniform`"),
        (clustered_counts, "hierarchical-poisson, which"),
        (empty_sites, "For the average rate"),
        (unequal_runs, "hierarchical-binomial"),
        (wrong_sd, "`values` alone to normal"),
        (wrong_mean, "`values` alone to normal"),
        (long_upper_tail, "send them to lognormal"),
        (wrong_gamma_shape, "(mean / sd)²"),
        (falling_hazard, "the weibull family"),
        (wrong_weibull_shape, "the weibull family"),
        (power_law_in_the_tail, "Raise `known_minimum`"),
        (lower_tail_of_the_logs, "`values` to weibull"),
        (heavy_users_click_less, "each unit's successes / trials"),
        (busy_sites_are_sparser, "each unit's value / exposure"),
        (a_later_way_of_failing, "share_above, with `at`"),
        (two_ways_of_failing, "with the others censored"),
        (noise_that_grows_with_y, "send the logs of `y`"),
    ],
)
def test_advice_restores_coverage(simulate, advice):
    rng, covered = np.random.default_rng(0), []
    for _ in range(SETS):
        truth, (family, fields), (better_family, better_fields) = simulate(rng)
        answer = conjugate_api.update(family, **fields)
        if any(advice in warning["message"] for warning in answer["warnings"]):
            answers = answer, conjugate_api.update(better_family, **better_fields)
            covered.append(list(map(covers, answers, np.broadcast_to(truth, 2))))  # advice may change the question
    assert len(covered) > SETS / 3
    before, after = np.mean(covered, axis=0)
    assert before < 0.8 < after


@pytest.mark.parametrize(
    ("family", "columns", "advice", "better_family", "better_columns"),
    [
        (
            "gamma-poisson",
            {"events": "k", "exposure": "n"},
            "with `events` as `values` and `exposure` as `exposures` in `columns`, to hierarchical-poisson",
            "hierarchical-poisson",
            {"values": "k", "exposures": "n"},
        ),
        (
            "beta-binomial",
            {"successes": "k", "trials": "n"},
            "with `successes` and `trials` in `columns`, to hierarchical-binomial",
            "hierarchical-binomial",
            {"successes": "k", "trials": "n"},
        ),
    ],
)
def test_a_files_advice_names_the_fields_of_the_other_family(family, columns, advice, better_family, better_columns):
    text = "site,k,n\n" + "".join(f"a,{count},100\n" for count in (2, 30, 11, 45, 5, 19, 27, 8))
    pooled = upload(family, text, prior=JEFFREYS, columns=columns, group_by="site").json()
    assert advice in pooled["warnings"][0]["message"]
    assert "the prior named `reference`" in pooled["warnings"][0]["message"]
    better = upload(better_family, text, prior=REFERENCE, columns=better_columns, group_by="site").json()
    assert better["warnings"] == []
    assert better["posterior"]["interval"]["upper"][0] > 1.3 * pooled["posterior"]["interval"]["upper"][0]


def test_rows_that_differ_are_told_apart_by_group_by():
    text = "site,year,n,mean,sd\na,1,30,5,1\na,1,30,5.1,1\na,2,30,9,1\na,2,30,8.8,1\n"
    form = {"prior": REFERENCE, "columns": {name: name for name in ("n", "mean", "sd")}}
    assert "to `group_by`" in upload("normal", text, group_by="site", **form).json()["warnings"][0]["message"]
    assert upload("normal", text, group_by=["site", "year"], **form).json()["warnings"] == []


def test_uniform_values_that_start_above_zero_are_shifted():
    values = np.linspace(9.02, 9.98, 30)
    (warning,) = conjugate_api.update("uniform", prior=JEFFREYS, data={"values": values})["warnings"]
    assert "subtract it from each" in warning["message"]
    shifted = conjugate_api.update("uniform", prior=JEFFREYS, data={"values": values - 9})
    assert (shifted["warnings"], covers(shifted, 1)) == ([], True)
