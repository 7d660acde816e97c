"""Studies with several looks, against following every result and against published figures."""

from functools import cache

import numpy as np
import pytest
from scipy import signal, special, stats

from conjugate_api.studies.looks import sequential, two_arms
from conjugate_api.studies.two_arms.outcomes import ExposureArm, TrialsArm
from tests.calls import ask, codes, leaves, mixture, refused, send

UNIFORM = {"prior": {"name": "uniform"}}
AB = UNIFORM | {"groups": {"c": {}, "t": {}}, "control": "c"}
FLAT_MEAN = {"prior": {"name": "jeffreys"}, "data": {"known_sd": 2}}
ABOVE = {"direction": "above", "threshold": 0}


def row(family, operation, size, **fields):
    return ask(family, operation, sizes=[size], **fields)["curve"][0]


def follow(claims, gains, bars, futility=0):
    """The chances of success and futility at each look, from the claim's probability after every result there."""
    running, stops = np.ones((1,) * claims[0].ndim), []
    for claim, gain, bar in zip(claims, gains, np.broadcast_to(bars, len(claims)), strict=True):
        running = signal.convolve(running, gain)[tuple(map(slice, claim.shape))]
        wins, futile = claim >= bar - 1e-12, (claim < futility - 1e-12) & (claim is not claims[-1])
        stops.append([running[wins].sum(), running[futile].sum()])
        running = running * ~(wins | futile)
    return np.array(stops)


def assert_stops(point, case, expected, tolerance=1e-10):
    found = [[look["success"][case], look["futility"][case]] for look in point["looks"]]
    sizes = np.array([look["size"] for look in point["looks"]])
    assert np.array(found) == pytest.approx(expected, abs=tolerance)
    assert point["power"][case] == pytest.approx(expected[:, 0].sum(), abs=tolerance)
    ends = np.append(expected[:-1].sum(axis=1), 1 - expected[:-1].sum())
    assert point["expected_size"][case] == pytest.approx(ends @ sizes, abs=tolerance * sizes[-1])


def binomial_gains(sizes, truth):
    return [stats.binom.pmf(np.arange(gain + 1), gain, truth) for gain in np.diff(sizes, prepend=0)]


def one_arm_claims(sizes, direction, threshold=0.3):
    side = "sf" if direction == "above" else "cdf"
    return [getattr(stats.beta, side)(threshold, np.arange(n + 1) + 1, n - np.arange(n + 1) + 1) for n in sizes]


def log_choose(n, r):
    log_factorials = special.gammaln(np.arange(np.max(n) + 1) + 1)
    return log_factorials[n] - log_factorials[r] - log_factorials[n - r]


@cache
def group_is_higher(size, control_size):
    """Under uniform priors it is a hypergeometric tail, as in Fisher's test. Rows are the control's counts."""
    j, k = np.ogrid[: control_size + 1, : size + 1]

    steps = log_choose(j + k, k) + log_choose(size + control_size + 1 - j - k, size + 1 - k)
    return np.exp(steps - log_choose(size + control_size + 2, size + 1)).cumsum(axis=1)


def two_arm_gains(sizes, control_sizes, truth):
    return list(map(np.outer, binomial_gains(control_sizes, truth["c"]), binomial_gains(sizes, truth["t"])))


@pytest.mark.parametrize("direction", ["above", "below"])
@pytest.mark.parametrize(("size", "tolerance"), [(41, 1e-10), (1000, 1e-10), (20_000, 1e-5)])
def test_one_arm_of_trials(direction, size, tolerance):
    sizes, bars, truths = np.rint(size * np.array([0.2, 0.45, 1])).astype(int), [0.995, 0.98, 0.9], [0.3, 0.29, 0.32, 1]
    rule = {"direction": direction, "threshold": 0.3, "probability": bars, "futility": 0.25}
    point = row("beta-binomial", "plan", size, **UNIFORM, rule=rule, looks=[0.2, 0.45, 1], true_values=truths)
    claims = one_arm_claims(sizes, direction)
    for case, truth in enumerate(truths):
        assert_stops(point, case, follow(claims, binomial_gains(sizes, truth), bars, 0.25), tolerance)
    assert point["false_success"] == pytest.approx(sum(look["false_success"] for look in point["looks"]))
    assert (point["false_success"], point["probability_of_success"]) == (point["power"][0], None)
    nearest, other = (min, max) if direction == "above" else (max, min)
    for look, claim, bar in zip(point["looks"], claims, bars, strict=True):
        assert look["boundary"] == nearest(np.flatnonzero(claim >= bar), default=None)
        futile = np.flatnonzero(claim < 0.25) if look["size"] < size else []
        assert look["futility_boundary"] == other(futile, default=None)


def test_a_reliability_test_with_a_mixture_and_a_second_criterion():
    parts, times, k = [(0.7, 2, 1400), (0.3, 1, 100)], [1500, 3000, 4500], np.arange(80)
    claims, further = [], []
    for time in times:
        odds = np.array([w * stats.nbinom.pmf(k, a, r / (r + time)) for w, a, r in parts])
        for found, life in ((claims, 500), (further, 800)):
            tails = [stats.gamma.cdf(1 / life, a + k, scale=1 / (r + time)) for _, a, r in parts]
            found.append((odds * tails).sum(axis=0) / odds.sum(axis=0))
    claims = [np.where(more >= 0.6, claim, claim.clip(0, 0.5)) for claim, more in zip(claims, further, strict=True)]
    rule = ABOVE | {"threshold": 500, "probability": 0.9, "futility": 0.2}
    point = row(
        "gamma-exponential",
        "plan",
        4500,
        prior=mixture(*((w, {"shape": a, "rate": r}) for w, a, r in parts)),
        quantity="mean_time",
        rule=rule | {"also": [{"threshold": 800, "probability": 0.6}]},
        looks=3,
        true_values=[900],
    )
    assert_stops(point, 0, follow(claims, [stats.poisson.pmf(k, 1500 / 900)] * 3, 0.9, 0.2))


@pytest.mark.parametrize(
    ("direction", "size", "ratio", "futility", "tolerance"),
    [
        ("above", 30, 0.1, 0.3, 1e-10),
        ("below", 40, 2.5, 0.3, 1e-10),
        ("above", 1000, 1, 0.5, 1e-10),
        ("below", 1600, 1, 0.5, 1e-4),
        ("above", 100, 100, 0.1, 1e-4),
    ],
)
def test_two_arms_of_trials(direction, size, ratio, futility, tolerance):
    truths = [{"c": 0.4, "t": 0.4}, {"c": 0.35, "t": 0.39}, {"c": 0.5, "t": 0.46}]
    rule = {"direction": direction, "threshold": 0, "probability": 0.95, "futility": futility}
    fields = {"rule": rule, "looks": [0.1, 0.5, 1], "control_ratio": ratio, "true_values": truths}
    point = row("beta-binomial", "compare/plan", size, **AB, **fields)
    sizes, control_sizes = ([round(share * each) for share in (0.1, 0.5, 1)] for each in (size, size * ratio))
    assert [(look["size"], look["control_size"]) for look in point["looks"]] == [
        *zip(sizes, control_sizes, strict=True)
    ]
    higher = list(map(group_is_higher, sizes, control_sizes))
    claims = higher if direction == "above" else [1 - each for each in higher]
    for case, truth in enumerate(truths):
        expected = follow(claims, two_arm_gains(sizes, control_sizes, truth), 0.95, futility - 1e-10)
        assert_stops(point, case, expected, tolerance)
    assert point["false_success"] == point["power"][0]


@pytest.mark.parametrize(("size", "most", "tolerance"), [(500, 1300, 1e-10), (600, 1500, 2e-4)])
def test_two_arms_of_events(size, most, tolerance):
    """With equal exposures and uniform priors, the claim's probability is a negative binomial's tail."""
    k, rule = np.arange(most), {"direction": "below", "threshold": 0, "probability": 0.97, "futility": 0.2}
    fields = AB | {"rule": rule, "looks": 2, "true_values": [{"c": 2, "t": 1.85}]}
    both = k[:, None] + k
    claim = np.exp(log_choose(both, k) - (both + 1) * np.log(2)).cumsum(axis=0)
    gain = np.outer(*(stats.poisson.pmf(k, rate * size / 2) for rate in (2, 1.85)))
    expected = follow([claim, claim.copy()], [gain] * 2, 0.97, 0.2)
    assert_stops(row("gamma-poisson", "compare/plan", size, **fields), 0, expected, tolerance)


@pytest.mark.parametrize(("family", "arm"), [("beta-binomial", TrialsArm), ("gamma-poisson", ExposureArm)])
def test_large_counts_follow_the_bend_of_a_narrow_component(family, arm, monkeypatch):
    robust = mixture((0.8, {"mean": 0.4, "sample_size": 60_000}), (0.2, {"mean": 0.5, "sample_size": 2}))
    fields = AB | {
        "prior": {"name": "jeffreys"},
        "groups": {"c": {"prior": robust}, "t": {}},
        "rule": ABOVE | {"probability": 0.5},
        "control_ratio": 100,
        "looks": 2,
        "true_values": [{"c": 0.405, "t": 0.405}],
    }
    rough = row(family, "compare/plan", 220, **fields)
    monkeypatch.setattr(arm, "few_variance", np.inf)
    assert rough["power"] == pytest.approx(row(family, "compare/plan", 220, **fields)["power"], abs=2e-4)


def test_a_crossing_near_a_whole_count_is_solved_again_where_it_holds_mass(monkeypatch):
    """The group has so few events that one pair of counts on the wrong side would move the answer by 0.001."""
    fields = AB | {"prior": {"shape": 1, "rate": 100}, "rule": ABOVE | {"probability": 0.95}, "looks": 12}
    fields |= {"control_ratio": 100, "true_values": [{"c": 0.01, "t": 0.01525}, {"c": 0.01525, "t": 0.01525}]}
    rough = row("gamma-poisson", "compare/plan", 1463, **fields)
    monkeypatch.setattr(ExposureArm, "few_variance", np.inf)
    assert leaves(rough["looks"]) == pytest.approx(
        leaves(row("gamma-poisson", "compare/plan", 1463, **fields)["looks"]), abs=1e-4
    )


def test_pocock_and_armitage():
    fields = FLAT_MEAN | {"looks": 5}
    pocock = row("normal-known-variance", "plan", 150, **fields, rule=ABOVE | {"false_success": 0.025})
    assert special.ndtri(pocock["rule_probability"]) == pytest.approx(2.413, abs=5e-4)
    # A two-sided test stops on the low side too. Futility is not counted at the last look, so symmetry gives that side.
    repeated = row(
        "normal-known-variance", "plan", 150, **fields, rule=ABOVE | {"probability": 0.975, "futility": 0.025}
    )
    assert 2 * repeated["false_success"] == pytest.approx(0.142, abs=5e-4)


def test_normal_arms_against_the_multivariate_normal():
    shares, bars = np.array([0.3, 0.35, 1]), [0.999, 0.99, 0.97]
    fields = {"rule": ABOVE | {"threshold": 0.1, "probability": bars}, "looks": shares.tolist()}
    correlation = np.sqrt(np.minimum.outer(shares, shares) / np.maximum.outer(shares, shares))
    points = {2 / 10: row("normal-known-variance", "plan", 100, **FLAT_MEAN, **fields, true_values=[0.6])}
    for ratio in (0.1, 1, 7):
        groups = {"groups": {"c": FLAT_MEAN, "t": FLAT_MEAN}, "control": "c", "control_ratio": ratio}
        points[0.2 * (1 + 1 / ratio) ** 0.5] = row(
            "normal-known-variance", "compare/plan", 100, **groups, **fields, true_values=[{"c": 1000, "t": 1000.6}]
        )
    for error, point in points.items():
        scores = stats.multivariate_normal(0.5 / error * shares**0.5, correlation, seed=0, abseps=1e-6, releps=0)
        assert point["power"] == pytest.approx([1 - scores.cdf(special.ndtri(bars))], abs=1e-5)


def test_a_single_look_at_a_robust_normal_control_is_the_plan_without_looks():
    control = FLAT_MEAN | {"prior": mixture((0.8, {"mean": 1, "sd": 0.1}), (0.2, {"mean": 0, "sd": 3}))}
    fields = {"groups": {"c": control, "t": FLAT_MEAN}, "control": "c", "control_ratio": 0.5}
    fields |= {"rule": ABOVE | {"probability": 0.95}, "true_values": [{"c": 1.8, "t": 2.3}]}
    plain, looked = (row("normal-known-variance", "compare/plan", 60, **fields, looks=looks) for looks in (None, 1))
    assert looked["power"] == pytest.approx(plain["power"], abs=1e-4)


@pytest.mark.parametrize("size", [1e5, 1e7])
def test_very_many_visitors_reach_the_normal_limit(size):
    fields = {"rule": ABOVE | {"false_success": 0.025}, "looks": 5, "true_values": [{"c": 0.3, "t": 0.3}]}
    point = row("beta-binomial", "compare/plan", size, **AB, **fields)
    assert special.ndtri(point["rule_probability"]) == pytest.approx(2.413, abs=2e-3)
    assert 0.0249 < point["false_success"] <= 0.025


@pytest.mark.parametrize("direction", ["above", "below"])
@pytest.mark.parametrize("sizes", [[48], [16, 32, 48], [100, 200]])
@pytest.mark.parametrize("operation", ["plan", "compare/plan"])
def test_the_bar_is_the_least_that_holds_false_success(operation, sizes, direction):
    if operation == "plan":
        fields, threshold = UNIFORM, 0.3
        claims, gains = one_arm_claims(sizes, direction), binomial_gains(sizes, 0.3)
    else:
        fields, threshold = AB | {"true_values": [{"c": 0.3, "t": 0.5}]}, 0
        claims = [abs((direction == "below") - group_is_higher(n, n)) for n in sizes]
        gains = two_arm_gains(sizes, sizes, {"c": 0.3, "t": 0.3})
    rule, futility = {"direction": direction, "threshold": threshold}, 0.2 * (len(sizes) > 1)
    if futility:
        fields, rule = fields | {"looks": len(sizes)}, rule | {"futility": futility}
    point = row("beta-binomial", operation, sizes[-1], **fields, rule=rule | {"false_success": 0.05})
    bar = point["rule_probability"]
    held, exceeded = (follow(claims, gains, each, futility)[:, 0].sum() for each in (bar, bar - 1e-8))
    assert held <= 0.05 < exceeded
    assert point["false_success"] == pytest.approx(held, abs=1e-10)
    again = row("beta-binomial", operation, sizes[-1], **fields, rule=rule | {"probability": bar})
    assert again["false_success"] == pytest.approx(held, abs=1e-10)


@pytest.mark.parametrize("direction", ["above", "below"])
def test_one_look_at_flat_means_needs_the_textbook_bar_and_size(direction):
    rule, gap = {"direction": direction, "threshold": 0, "false_success": 0.025}, 1 if direction == "above" else -1
    search = {"rule": rule, "target": 0.8, "max_size": 1000}
    one = ask("normal-known-variance", "plan", **FLAT_MEAN, **search, true_values=[gap])
    groups = {"groups": {"c": FLAT_MEAN, "t": FLAT_MEAN}, "control": "c", "true_values": [{"c": 0, "t": gap}]}
    two = ask("normal-known-variance", "compare/plan", **groups, **search)
    assert (one["sample_size"]["first_reaches"], two["sample_size"]["reaches"]) == (32, 63)  # (1.96 + 0.84)² · 2²
    bars = [one["curve"][0]["rule_probability"], two["sample_size"]["rule_probability"]]
    assert bars == pytest.approx([0.975, 0.975], abs=1e-7)


@pytest.mark.parametrize("bar", [{"probability": 0.97, "futility": 0.1}, {"false_success": 0.05}])
def test_one_arm_finds_both_ends_of_the_sawtooth(bar):
    fields = UNIFORM | {"rule": ABOVE | {"threshold": 0.2} | bar, "looks": 4, "true_values": [0.4]}
    curve = ask("beta-binomial", "plan", **fields, sizes=list(range(4, 91)))["curve"]
    powers = np.array([point["power"][0] for point in curve[30:]])
    target = powers[np.diff(powers).argmin() :][:2].mean()  # half-way down the deepest tooth
    short = [point["size"] for point in curve if point["power"][0] < target]
    first = next(point["size"] for point in curve if point["size"] not in short)
    assert first < short[-1]
    answer = ask("beta-binomial", "plan", **fields, target=target, max_size=90)
    assert answer["sample_size"] == {"first_reaches": first, "stays_above": short[-1] + 1}
    assert codes(ask("beta-binomial", "plan", **fields, target=target, max_size=first - 1)) == {"out-of-reach"}


def test_two_arms_get_the_bar_and_the_size_together():
    fields = AB | {"rule": ABOVE | {"false_success": 0.05}, "looks": 4, "true_values": [{"c": 0.05, "t": 0.055}]}
    answer = ask("beta-binomial", "compare/plan", **fields, target=0.8, max_size=1e6)
    size, bar = answer["sample_size"]["reaches"], answer["sample_size"]["rule_probability"]
    short, enough = ask("beta-binomial", "compare/plan", **fields, sizes=[size - 1, size])["curve"]
    assert short["power"][0] < 0.8 <= enough["power"][0]
    assert (enough["rule_probability"], answer["true_values"]) == (bar, fields["true_values"])


@pytest.mark.parametrize(
    ("change", "rule", "pointer", "words"),
    [
        ({"looks": [0.5, 0.3, 1]}, {}, "/looks", "ascending"),
        ({"looks": [0.5, 0.9]}, {}, "/looks", "end at 1"),
        ({"looks": [10, 20, 30]}, {}, "/looks/0", "share of the size"),
        ({"looks": [0.9999, 1]}, {}, "/looks", "at least 0.001"),
        ({"looks": 101}, {}, "/looks", "to 100"),
        ({"looks": 31}, {}, "/looks", "no new data"),
        ({"sizes": [0]}, {}, "/looks", "no new data"),
        ({}, {"futility": 0.95}, "/rule/futility", "not be above"),
        ({"looks": None}, {"futility": 0.1}, "/rule/futility", "needs `looks`"),
        ({}, {"probability": [0.99, 0.9]}, "/rule/probability", "one for each look"),
        ({}, {"false_success": 0.05}, "/rule/false_success", "only one"),
        ({}, {"probability": None}, "/rule/probability", "false_success"),
        ({"true_values": None}, {}, "/true_values", "is required"),
        ({"control_size": 6}, {}, "/control_size", "control_ratio is 0.25"),
        ({}, {"probability": None, "false_success": 0.05, "threshold": -0.5}, "/true_values/0", "no possible value"),
        (
            {"groups": {"c": {"prior": {"alpha": 100, "beta": 900}}, "t": {"prior": {"alpha": 900, "beta": 100}}}},
            {"probability": None, "false_success": 0.05},
            "/rule/false_success",
            "any bar",
        ),
    ],
)
def test_bad_looks(change, rule, pointer, words):
    request = AB | {"sizes": [30], "looks": 3, "true_values": [{"c": 0.2, "t": 0.4}]} | change
    found, detail = refused("beta-binomial", "compare/plan", **request, rule=ABOVE | {"probability": 0.9} | rule)
    assert found == f"#{pointer}"
    assert words in detail


def test_too_much_work_is_refused_before_it_starts(monkeypatch):
    monkeypatch.delattr(sequential.Sequential, "stops")
    monkeypatch.delattr(two_arms.TwoArmBoundary, "cutoffs")
    fields = {"rule": ABOVE | {"false_success": 0.05}, "looks": 100, "true_values": [{"c": 0.3, "t": 0.31}]}
    pointer, detail = refused("beta-binomial", "compare/plan", **AB, **fields, sizes=list(range(900, 1000)))
    assert (pointer, "fewer looks" in detail) == ("#/sizes", True)


@pytest.mark.parametrize("rule", [{"probability": 0.9}, {"false_success": 0.05}])
def test_a_picture_of_one_size_and_one_look_marks_its_false_success(rule):
    request = UNIFORM | {"rule": ABOVE | {"threshold": 0.2} | rule, "sizes": [40]}
    rate = ask("beta-binomial", "plan", **request)["curve"][0]["false_success"]
    assert f"False success: {rate:.1%}" in send("beta-binomial", "plan/plot", request, "svg").text


def test_extreme_numbers_are_answered_or_refused():
    request = AB | {"rule": ABOVE | {"false_success": 0.05}, "sizes": [40], "looks": 2}
    assert "too extreme" in refused("gamma-poisson", "compare/plan", **request, true_values=[{"c": 1e15, "t": 1}])[1]
    request["rule"] |= {"futility": 1 - 1e-12}
    (point,) = ask("gamma-poisson", "compare/plan", **request, true_values=[{"c": 1, "t": 1}])["curve"]
    assert point["rule_probability"] >= 1 - 1e-12


def test_pictures_show_the_boundaries_and_the_power_at_each_true_value():
    rule = ABOVE | {"threshold": 0.2, "probability": 0.97, "futility": 0.1}
    one = UNIFORM | {"rule": rule, "sizes": [40], "looks": 4, "true_values": [0.4]}
    history = {"groups": {"c": {"prior": {"alpha": 11, "beta": 32}}, "t": {}}, "true_values": [{"c": 0.25, "t": 0.6}]}
    two = AB | one | history | {"rule": rule | {"threshold": 0}}
    for operation, request, words in (
        ("plan", one, "True probability"),
        ("compare/plan", two, "True probability of c"),
    ):
        power = ask("beta-binomial", operation, **request)["curve"][0]["power"][0]
        picture = send("beta-binomial", f"{operation}/plot", request, "svg").text
        for text in ("Success at or above", "Stop for futility at or below", "False success", f": {power:.1%}", words):
            assert text in picture
