"""Plans, against trying every outcome."""

import numpy as np
import pytest
from scipy import stats

from conjugate_api.families import FAMILIES
from tests.calls import ROUTES, ask, codes, mixture, refused, send


def brute_force(parts, outcome, posterior, rule, results, truth):
    """`outcome` and `posterior` give scipy distributions from a component's parameters."""
    masses = np.array([weight * outcome(*part).pmf(results) for weight, part in parts])
    side = "sf" if rule["direction"] == "above" else "cdf"
    tails = np.array([getattr(posterior(*part), side)(rule["threshold"]) for _, part in parts])
    succeeds = (masses * tails).sum(axis=0) >= rule["probability"] * masses.sum(axis=0)
    boundary = results[succeeds][0 if side == "sf" else -1] if succeeds.any() else None
    return (truth.pmf(results) if truth else masses.sum(axis=0))[succeeds].sum(), boundary


@pytest.mark.parametrize("direction", ["above", "below"])
@pytest.mark.parametrize("parts", [[(1, (8, 12))], [(0.7, (30, 60)), (0.3, (0.5, 0.5))], [(1, (90, 10))]])
@pytest.mark.parametrize("truth", [None, 0.42])
def test_trials(direction, parts, truth):
    rule, sizes = {"direction": direction, "threshold": 0.35, "probability": 0.9}, np.arange(151)
    expected = []
    for n in sizes:
        k = np.arange(n + 1)
        expected.append(
            brute_force(
                parts,
                lambda a, b, n=n: stats.betabinom(n, a, b),
                lambda a, b, n=n, k=k: stats.beta(a + k, b + n - k),
                rule,
                k,
                truth and stats.binom(n, truth),
            )
        )
    prior = mixture(*((weight, {"alpha": a, "beta": b}) for weight, (a, b) in parts))
    fields = {"prior": prior, "rule": rule, "true_value": truth}
    for point in ask("beta-binomial", "plan", **fields, sizes=[150, 0, 7, 60])["curve"]:
        assert (point["probability_of_success"], point["boundary"]) == pytest.approx(expected[point["size"]], abs=1e-10)
    if expected[0][0]:
        pointer, detail = refused("beta-binomial", "plan", **fields, target=0.25, max_size=150)
        assert (pointer, "already meets" in detail) == ("#/target", True)
        return
    answer = ask("beta-binomial", "plan", **fields, target=0.25, max_size=150)
    reached = [n for n in sizes[1:] if expected[n][0] >= 0.25]
    lasting = [n for n in reached if all(later in reached for later in range(n, 151))]
    assert answer["sample_size"] == {
        "first_reaches": min(reached, default=None),
        "stays_above": min(lasting, default=None),
    }


@pytest.mark.parametrize("direction", ["above", "below"])
@pytest.mark.parametrize("truth", [None, 1.7])
def test_exposure_and_time_on_test(direction, truth):
    rule = {"direction": direction, "threshold": 2, "probability": 0.8}
    k = np.arange(400)
    parts = [(0.6, (6, 4)), (0.4, (9, 3))]
    chance, boundary = brute_force(
        parts,
        lambda a, r: stats.nbinom(a, r / (r + 7.5)),
        lambda a, r: stats.gamma(a + k, scale=1 / (r + 7.5)),
        rule,
        k,
        truth and stats.poisson(truth * 7.5),
    )
    prior = mixture(*((weight, {"shape": a, "rate": r}) for weight, (a, r) in parts))
    false_success = stats.poisson(15).sf(boundary - 1) if direction == "above" else stats.poisson(15).cdf(boundary)
    mirrored = {"direction": "above" if direction == "below" else "below", "threshold": 0.5, "probability": 0.8}
    for answer in (
        ask("gamma-poisson", "plan", prior=prior, rule=rule, true_value=truth, sizes=[7.5]),
        ask(
            "gamma-exponential",
            "plan",
            prior=prior,
            rule=mirrored,
            true_value=truth and 1 / truth,
            sizes=[7.5],
            quantity="mean_time",
        ),
    ):
        assert answer["curve"] == [
            {
                "size": 7.5,
                "probability_of_success": pytest.approx(chance, abs=1e-10),
                "false_success": pytest.approx(false_success, abs=1e-10),
                "boundary": boundary,
            }
        ]


@pytest.mark.parametrize(
    "prior", [{"mean": 1, "sd": 2}, mixture((0.8, {"mean": 1, "sd": 0.3}), (0.2, {"mean": 0, "sd": 5}))]
)
def test_a_normal_boundary_just_meets_the_rule(prior):
    rule = {"direction": "below", "threshold": 0.9, "probability": 0.95}
    (point,) = ask("normal-known-variance", "plan", prior=prior, data={"known_sd": 3}, rule=rule, sizes=[40])["curve"]
    final = ask(
        "normal-known-variance", prior=prior, data={"known_sd": 3, "n": 40, "mean": point["boundary"]}, thresholds=[0.9]
    )
    assert final["posterior"]["exceedance"][0]["below"] == pytest.approx(0.95, abs=1e-10)
    parts = [(part["weight"], part["prior"]) for part in prior.get("mixture", [{"weight": 1, "prior": prior}])]
    chance = sum(
        weight * stats.norm(part["mean"], np.hypot(part["sd"], 3 / 40**0.5)).cdf(point["boundary"])
        for weight, part in parts
    )
    assert point["probability_of_success"] == pytest.approx(chance, abs=1e-10)


@pytest.mark.parametrize(("direction", "second"), [("above", 0.36), ("below", 0.12)])
def test_every_criterion_must_hold(direction, second):
    """The first criterion binds in a small study, and the second in a large one."""
    rule = {"direction": direction, "threshold": 0.2, "probability": 0.95}
    also = [{"threshold": second, "probability": 0.5}]
    fields = {"prior": {"name": "jeffreys"}, "sizes": [5, 13, 40, 200], "true_values": [0.1, 0.4]}
    for point in ask("beta-binomial", "plan", rule=rule | {"also": also}, **fields)["curve"]:
        n, k = point["size"], np.arange(point["size"] + 1)
        tail = getattr(stats.beta(k + 0.5, n - k + 0.5), "sf" if direction == "above" else "cdf")
        wins = k[(tail(0.2) >= 0.95) & (tail(second) >= 0.5)]
        outcomes = [stats.betabinom(n, 0.5, 0.5), *(stats.binom(n, p) for p in (0.2, 0.1, 0.4))]
        assert [point["probability_of_success"], point["false_success"], *point["power"]] == pytest.approx(
            [each.pmf(wins).sum() for each in outcomes], abs=1e-10
        )


def test_an_improper_belief_has_powers_and_no_average():
    rule = {"direction": "above", "threshold": 0, "probability": 0.975}
    fields = {"prior": {"name": "jeffreys"}, "data": {"known_sd": 2}, "rule": rule}
    answer = ask("normal-known-variance", "plan", **fields, sizes=[16], true_values=[1], target=0.8, max_size=99)
    (point,) = answer["curve"]
    assert point["probability_of_success"] is None
    assert [point["false_success"], *point["power"]] == pytest.approx([0.025, stats.norm.sf(stats.norm.ppf(0.975) - 2)])
    assert answer["sample_size"]["first_reaches"] == 32  # (1.96 + 0.84)² · 2² / 1²
    assert refused("normal-known-variance", "plan", **fields, target=0.8, max_size=99)[0] == "#/true_values"


def test_an_improper_prior_does_not_size_a_one_hour_test():
    rule = {"direction": "above", "threshold": 500, "probability": 0.9}
    fields = {"quantity": "mean_time", "rule": rule, "true_value": 1000, "target": 0.8, "max_size": 20_000}
    assert "already meets" in refused("gamma-exponential", "plan", prior={"shape": 0.001, "rate": 0.001}, **fields)[1]
    # With no failure, the chi-square bound needs 500 · ln 10 hours.
    short, enough = ask("gamma-exponential", "plan", prior={"name": "uniform"}, **fields, sizes=[1151, 1152])["curve"]
    assert short["boundary"] is None
    assert (enough["boundary"], enough["false_success"]) == (0, pytest.approx(0.1, abs=2e-4))


@pytest.mark.parametrize("data", [None, {"events": 0, "total_time": 3}])
@pytest.mark.parametrize(
    ("quantity", "direction", "threshold"),
    [({"quantity": "mean_time"}, "above", 500), ({"quantity": "rate"}, "below", 0.002)],
)
def test_a_result_that_leaves_the_posterior_improper_cannot_pass(quantity, direction, threshold, data):
    rule = {"direction": direction, "threshold": threshold, "probability": 0.9}
    request = {"prior": {"name": "jeffreys"}, "data": data, "rule": rule, "sizes": [1], **quantity}
    pointer, detail = refused("gamma-exponential", "plan", **request)
    assert (pointer, '{"name": "uniform"}' in detail) == ("#/prior", True)
    opposite = rule | {"direction": "above" if direction == "below" else "below"}
    assert ask("gamma-exponential", "plan", **request | {"rule": opposite})["curve"][0]["boundary"] == 1
    assert ask("gamma-exponential", "plan", **request | {"prior": {"name": "uniform"}})["curve"][0]["boundary"] is None


def test_a_target_above_the_chance_that_the_claim_is_true_says_so():
    rule = {"direction": "above", "threshold": 0.6, "probability": 0.8}
    request = {"prior": {"name": "uniform"}, "rule": rule, "target": 0.8, "max_size": 300}
    answer = ask("beta-binomial", "plan", **request)
    assert answer["sample_size"] == {"first_reaches": None, "stays_above": None}
    assert "at most 50.0%" in answer["warnings"][0]["message"]
    assert not codes(ask("beta-binomial", "plan", **request, true_value=0.7))
    assert codes(ask("beta-binomial", "plan", **request, true_value=0.61)) == {"out-of-reach"}


def test_a_picture_draws_every_true_value():
    rule, values = {"direction": "above", "threshold": 0.3, "probability": 0.9}, [k / 20 for k in range(4, 13)]
    request = {"prior": {"name": "uniform"}, "rule": rule, "sizes": [20, 40], "true_values": values}
    picture = send("beta-binomial", "plan/plot", request, "svg").text
    assert all(f"If the true value is {value}" in picture for value in values)


def test_a_long_walk_keeps_its_accuracy():
    rule = {"direction": "above", "threshold": 0.3, "probability": 0.9}
    (point,) = ask("beta-binomial", "plan", prior={"name": "uniform"}, rule=rule, sizes=[300_000])["curve"]
    assert point["probability_of_success"] == pytest.approx(1 - point["boundary"] / 300_001, abs=1e-10)


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"rule": {"direction": "above", "threshold": 1.5, "probability": 0.9}}, "/rule/threshold"),
        ({"sizes": [2_000_000]}, "/sizes"),
        ({"sizes": [2.5]}, "/sizes/0"),
        ({"sizes": None}, "/sizes"),
        ({"target": 0.8}, "/max_size"),
        ({"target": 0.8, "max_size": 1e9}, "/max_size"),
        ({"true_value": -1}, "/true_value"),
        ({"true_values": [0.3, 40]}, "/true_values/1"),
    ],
)
def test_bad_plans(change, pointer):
    request = {
        "prior": {"name": "uniform"},
        "rule": {"direction": "above", "threshold": 0.5, "probability": 0.9},
        "sizes": [10],
    }
    assert refused("beta-binomial", "plan", **request | change)[0] == f"#{pointer}"


@pytest.mark.parametrize(("family", "path"), [route for route in ROUTES if route[1].endswith("plan")])
def test_the_examples_show_a_power_under_a_named_prior(family, path):
    examples = ROUTES[family, path].examples(FAMILIES[family]).values()
    assert any("looks" in example for example in examples)
    for example in examples:
        answer = ask(family, path, **example)
        assert (list(example["prior"]), answer["warnings"]) == (["name"], [])
        assert answer["curve"][-1]["power"][0] > 0.6
        if "target" in example:
            size = next(iter(answer["sample_size"].values()))
            assert ask(family, path, **example, sizes=[size])["curve"][0]["power"][0] == pytest.approx(0.81, abs=0.02)
        assert send(family, f"{path}/plot", example, "svg").status_code == 200
