"""Two-arm designs, against going through every pair of results."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from conjugate_api import limits
from conjugate_api.studies.two_arms import boundary, counts
from tests.calls import ask, codes, mixture, refused, send

UNIFORM = {"prior": {"name": "uniform"}, "groups": {"c": {}, "t": {}}, "control": "c"}
# The tanh-sinh rule on (0, 1), which copes with a pole or a corner at either end.
STEPS = np.arange(-3.2, 3.21, 1 / 16)
SHARES = special.expit(np.pi * np.sinh(STEPS))
WEIGHTS = SHARES * (1 - SHARES) * np.pi * np.cosh(STEPS) / 16


def rule_of(direction, *criteria):
    first, *others = ({"threshold": threshold, "probability": probability} for threshold, probability in criteria)
    return {"direction": direction, **first, "also": others}


def design(family, control, group, **fields):
    return ask(family, "compare/plan", groups={"c": control, "t": group}, control="c", **fields)


def beta_arm(parts, size):
    """For each component: its weight times the probability of each result, and its posterior after each."""
    k = np.arange(size + 1)
    return [
        (w * stats.betabinom(size, a, b).pmf(k), stats.beta(a + k[:, None], b + size - k[:, None])) for w, a, b in parts
    ]


def gamma_arm(parts, size):
    k = np.arange(45)
    return [
        (w * stats.nbinom(a, r / (r + size)).pmf(k), stats.gamma(a + k[:, None], scale=1 / (r + size)))
        for w, a, r in parts
    ]


def successes(control, group, direction, criteria):
    """Whether each (control's result, group's result) succeeds, and its prior-predictive probability."""
    joint = np.outer(sum(mass for mass, _ in control), sum(mass for mass, _ in group))
    wins = np.ones(joint.shape, bool)
    for gap, probability in criteria:
        above = 0
        for control_mass, y in control:
            for group_mass, x in group:
                # The group is surely above the control's values before `start`, and surely not after `end`.
                start, end = y.cdf(-gap), y.cdf(x.support()[1].max() - gap)
                values = y.ppf((start + (end - start) * SHARES).clip(1e-15, 1 - 1e-15))
                tails = start + (end - start) * (x.sf(values[:, None] + gap) @ WEIGHTS)
                above = above + np.outer(control_mass, group_mass) * tails
        wins &= (above if direction == "above" else joint - above) >= (probability - 1e-11) * joint
    return wins, joint


def random_rule(rng, scale):
    criteria = [
        (rng.choice([0, rng.uniform(-scale, scale)]), rng.uniform(0.4, 0.97)) for _ in range(rng.integers(1, 3))
    ]
    return rng.choice(["above", "below"]), criteria


def random_parts(rng, first, second):
    return [
        (w, 10 ** rng.uniform(*first), 10 ** rng.uniform(*second)) for w in rng.dirichlet(np.ones(rng.integers(1, 3)))
    ]


def check_small_trial(seed):
    rng = np.random.default_rng(seed)
    parts = [random_parts(rng, (-0.4, 1.1), (-0.2, 1.1)) for _ in "ct"]
    control_size, size = rng.integers([0, 1], 19).tolist()
    direction, criteria = random_rule(rng, 0.3)
    wins, joint = successes(beta_arm(parts[0], control_size), beta_arm(parts[1], size), direction, criteria)
    truths = [*rng.random((2, 2)).tolist(), [0, 1]]
    (point,) = design(
        "beta-binomial",
        *({"prior": mixture(*((w, {"alpha": a, "beta": b}) for w, a, b in each))} for each in parts),
        rule=rule_of(direction, *criteria),
        sizes=[size],
        control_ratio=control_size / size,
        true_values=[{"c": c, "t": t} for c, t in truths],
    )["curve"]
    powers = [
        stats.binom(control_size, c).pmf(np.arange(control_size + 1))
        @ wins
        @ stats.binom(size, t).pmf(np.arange(size + 1))
        for c, t in truths
    ]
    assert point["control_size"] == control_size
    assert [point["probability_of_success"], *point["power"]] == pytest.approx([joint[wins].sum(), *powers], abs=1e-10)


def check_small_exposure(seed):
    rng = np.random.default_rng(seed)
    parts = [random_parts(rng, (-0.4, 0.6), (0.4, 0.7)) for _ in "ct"]
    control_size, size = rng.uniform(0.3, 1.8, 2)
    direction, criteria = random_rule(rng, 0.5)
    wins, joint = successes(gamma_arm(parts[0], control_size), gamma_arm(parts[1], size), direction, criteria)
    c, t = rng.uniform(0, 4, 2)
    (point,) = design(
        "gamma-poisson",
        *({"prior": mixture(*((w, {"shape": a, "rate": r}) for w, a, r in each))} for each in parts),
        rule=rule_of(direction, *criteria),
        sizes=[size],
        control_ratio=control_size / size,
        true_values=[{"c": c, "t": t}],
    )["curve"]
    power = stats.poisson(c * control_size).pmf(np.arange(45)) @ wins @ stats.poisson(t * size).pmf(np.arange(45))
    assert [point["probability_of_success"], *point["power"]] == pytest.approx([joint[wins].sum(), power], abs=1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_small_random_trials(seed):
    check_small_trial(seed)


@pytest.mark.parametrize("seed", range(3))
def test_small_random_exposures(seed):
    check_small_exposure(seed)


@pytest.mark.parametrize(("direction", "ratio"), [("above", 1), ("below", 0.4), ("above", 3)])
def test_an_interpolated_boundary_is_exact(direction, ratio, monkeypatch):
    """With whole shapes, P(X > Y) is a hypergeometric tail, as in Fisher's test."""
    if ratio != 1:  # even a poor interpolation is mended, so long as it owns up to its error

        def poor(stretch, series=None, error=0, **fields):
            return boundary_piece(
                stretch, series=None if series is None else series + 0.002, error=error + 0.03, **fields
            )

        boundary_piece = boundary.Piece
        monkeypatch.setattr(boundary, "Piece", poor)
    size = 1500
    control_size = round(ratio * size)
    j, k = np.arange(control_size + 1), np.arange(size + 1)
    low, high = np.full(j.size, -1), np.full(j.size, size + 1)
    while (high - low > 1).any():
        middle = ((low + high + 1) // 2).clip(0, size)
        above = stats.hypergeom.cdf(middle, size + control_size + 2, middle + j + 1, size + 1)
        enough = above >= (0.9 if direction == "above" else 0.1)
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    wins = (k >= high[:, None]) == (direction == "above")
    (point,) = ask(
        "beta-binomial",
        "compare/plan",
        **UNIFORM,
        rule=rule_of(direction, (0, 0.9)),
        sizes=[size],
        control_ratio=ratio,
        true_values=[{"c": 0.3, "t": 0.31}],
    )["curve"]
    power = stats.binom(control_size, 0.3).pmf(j) @ wins @ stats.binom(size, 0.31).pmf(k)
    assert [point["probability_of_success"], *point["power"]] == pytest.approx([wins.mean(), power], abs=1e-10)


@pytest.mark.parametrize("direction", ["above", "below"])
@pytest.mark.parametrize("size", [7, 200_000])
def test_a_tie_meets_the_rule(direction, size):
    (point,) = ask("beta-binomial", "compare/plan", **UNIFORM, rule=rule_of(direction, (0, 0.5)), sizes=[size])["curve"]
    assert point["probability_of_success"] == pytest.approx(0.5 + 0.5 / (size + 1), abs=1e-10)


@pytest.mark.parametrize("as_integrals", [False, True])
def test_events_under_a_vague_prior(as_integrals, monkeypatch):
    """Equal gamma rates make P(X > Y) a beta's tail at 1/2. Integrals in place of sums miss far less than they may."""
    if as_integrals:
        monkeypatch.setattr(counts, "LONGEST_SUM", 256)
        monkeypatch.setattr(counts, "PIECE_ERROR", 1e-6)
    events = stats.nbinom(0.5, 0.001 / 4.001)
    j = np.arange(110_000.0)
    cutoffs = np.ceil(special.btdtria(0.05, j + 0.5, 0.5) - 0.5)
    prior = {"prior": {"shape": 0.5, "rate": 0.001}}
    (point,) = design("gamma-poisson", prior, prior, rule=rule_of("above", (0, 0.95)), sizes=[4])["curve"]
    assert point["probability_of_success"] == pytest.approx(
        events.pmf(j) @ events.sf(cutoffs - 1), abs=1e-7 if as_integrals else 1e-9
    )


def test_ten_million_an_arm_is_near_the_normal_limit():
    fields = {"rule": rule_of("above", (0, 0.975)), "sizes": [1e7], "true_values": [{"c": 2, "t": 2.001}]}
    prior = {"prior": {"shape": 0.001, "rate": 0.001}}
    (point,) = design("gamma-poisson", prior, prior, **fields)["curve"]
    assert point["power"] == pytest.approx(
        [stats.norm.sf(stats.norm.ppf(0.975) - 0.001 / (4.001 / 1e7) ** 0.5)], abs=1e-4
    )


def test_flat_normal_arms_have_the_textbook_power_and_size():
    control, group = ({"prior": {"name": "jeffreys"}, "data": {"known_sd": sd}} for sd in (3, 5))
    fields = {"rule": rule_of("above", (0.2, 0.975)), "control_ratio": 1.5, "true_values": [{"c": 10, "t": 11}]}
    answer = design("normal-known-variance", control, group, **fields, sizes=[0, 75], target=0.9, max_size=10_000)
    z, variance = stats.norm.ppf([0.975, 0.9]), 25 + 9 / 1.5
    assert answer["sample_size"]["reaches"] == np.ceil(z.sum() ** 2 * variance / 0.8**2)
    power = pytest.approx(stats.norm.sf(z[0] - 0.8 / (variance / 75) ** 0.5), abs=1e-10)
    alpha = pytest.approx(0.025, abs=1e-10)
    assert answer["curve"] == [
        {"size": 0, "control_size": 0, "probability_of_success": None, "false_success": 0, "power": [0]},
        {"size": 75, "control_size": 112.5, "probability_of_success": None, "false_success": alpha, "power": [power]},
    ]


@pytest.mark.parametrize(("sd", "ratio"), [(2, 0.5), (1e-3, 0.5), (2, 0), (2, 4)])
def test_a_normal_control_with_a_robust_prior(sd, ratio):
    weights, means, sds, size = np.array([0.8, 0.2]), np.array([1, 0]), np.array([0.2, 3]), 20
    group_sd, criteria = (1 / sd**2 + size / 4) ** -0.5, [(0, 0.95), (-0.5, 0.5)]
    error = 2 / (ratio * size) ** 0.5 if ratio else 1e9

    def succeeds(y):
        odds = weights * stats.norm.pdf(y, means, np.hypot(sds, error))
        after = (sds**-2 + error**-2) ** -0.5
        centres, spreads = after**2 * (means / sds**2 + y / error**2), np.hypot(after, group_sd)
        most = min(
            optimize.brentq(
                lambda m, g=gap, p=p: odds @ special.ndtr((g + centres - m) / spreads) / odds.sum() - p,
                -50,
                50,
                xtol=1e-15,
            )
            for gap, p in criteria
        )
        return special.ndtr(((most / group_sd**2 - 0.4 / sd**2) * 4 / size - 0.1) / (4 / size) ** 0.5)

    def integrand(z):
        return succeeds(0.9 + error * z) * stats.norm.pdf(z)

    expected = integrate.quad(integrand, -8, 8, epsabs=1e-10, epsrel=0, limit=200)[0] if ratio else succeeds(0)
    prior = mixture(*((w, {"mean": int(m), "sd": s}) for w, m, s in zip(weights, means, sds, strict=True)))
    (point,) = design(
        "normal-known-variance",
        {"prior": prior, "data": {"known_sd": 2}},
        {"prior": {"mean": 0.4, "sd": sd}, "data": {"known_sd": 2}},
        rule=rule_of("below", *criteria),
        sizes=[size],
        control_ratio=ratio,
        true_values=[{"c": 0.9, "t": 0.1}],
    )["curve"]
    assert point["power"] == pytest.approx([expected], abs=1e-8)


@pytest.mark.parametrize(
    ("truths", "target"), [([{"c": 0.05, "t": 0.055}], 0.8), ([{"c": 0.2, "t": 0.6}], 0.9), (None, 0.4)]
)
def test_the_size_found_reaches_the_target_and_the_one_below_does_not(truths, target):
    fields = UNIFORM | {"rule": rule_of("above", (0, 0.975)), "true_values": truths}
    size = ask("beta-binomial", "compare/plan", **fields, target=target, max_size=1e7)["sample_size"]["reaches"]
    curve = ask("beta-binomial", "compare/plan", **fields, sizes=[size - 1, size])["curve"]
    short, enough = (point["power"][0] if truths else point["probability_of_success"] for point in curve)
    assert short < target <= enough


def test_a_target_out_of_reach():
    answer = ask("beta-binomial", "compare/plan", **UNIFORM, rule=rule_of("above", (0, 0.9)), target=0.6, max_size=500)
    assert answer["sample_size"] == {"reaches": None, "control_size": None}
    assert answer["curve"][-1]["size"] == 500
    assert codes(answer) == {"out-of-reach"}


@pytest.mark.parametrize("truths", [None, [{"c": 50, "t": 50}]])
def test_a_target_out_of_reach_among_many_events_is_not_refused(truths):
    arm, search = {"prior": {"mean": 50, "sd": 25}}, {"target": 0.8, "max_size": 1e6}
    answer = design("gamma-poisson", arm, arm, rule=rule_of("above", (0, 0.95)), true_values=truths, **search)
    assert (answer["sample_size"]["reaches"], codes(answer)) == (None, {"out-of-reach"})


def test_a_control_that_would_stay_improper_is_refused():
    request = UNIFORM | {"prior": {"name": "jeffreys"}, "rule": rule_of("below", (0, 0.9)), "sizes": [10]}
    assert refused("gamma-poisson", "compare/plan", **request, control_ratio=0)[0] == "#/control_ratio"


def test_a_picture_draws_every_true_value():
    truths = [{"c": 0.2, "t": k / 10} for k in range(1, 9)]
    request = UNIFORM | {"rule": rule_of("above", (0, 0.9)), "sizes": [10, 20], "true_values": truths}
    picture = send("beta-binomial", "compare/plan/plot", request, "svg").text
    assert all(f"If t is {each['t']} and" in picture for each in truths)


@pytest.mark.parametrize(
    ("change", "pointer", "words"),
    [
        ({"rule": rule_of("above", (-10, 0.9))}, "/rule/threshold", "send -0.1"),
        ({"rule": rule_of("above", (0, 0.9), (5, 0.5))}, "/rule/also/0/threshold", "send 0.05"),
        ({"rule": rule_of("above", (-0.9, 0.9)), "target": 0.8, "max_size": 99}, "/target", "already"),
        ({"true_values": [{"c": 0.1}]}, "/true_values/0", "each of"),
        ({"true_values": [{"c": 5, "t": 0.1}]}, "/true_values/0/c", "between 0 and 1"),
        ({"control": "z"}, "/control", "one of the groups"),
        ({"groups": {"c": {}, "t": {}, "u": {}}}, "/groups", "2"),
        ({"sizes": [2e7]}, "/sizes/0", "10,000,000"),
        ({"sizes": [1e7], "control_ratio": 2}, "/control_ratio", "10,000,000"),
    ],
)
def test_bad_designs(change, pointer, words):
    request = UNIFORM | {"rule": rule_of("above", (0, 0.9)), "sizes": [10]} | change
    found, detail = refused("beta-binomial", "compare/plan", **request)
    assert found == f"#{pointer}"
    assert words in detail


def test_too_much_work_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "STUDY_WORK", 20_000)
    request = UNIFORM | {"rule": rule_of("above", (0, 0.9))}
    ask("beta-binomial", "compare/plan", **request, sizes=[10])
    assert refused("beta-binomial", "compare/plan", **request, sizes=[10] * 50)[0] == "#/sizes"
