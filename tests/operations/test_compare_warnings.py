"""What a comparison says beside its numbers."""

import numpy as np
import pytest
from scipy import stats

from conjugate_api.families import FAMILIES
from conjugate_api.likelihoods.exact_test import Events, support_for_higher
from conjugate_api.operations.compare import COMPARE
from tests.calls import ask, codes, error_of, refused, send, upload

UNIFORM = {"name": "uniform"}


def arms(**counts):
    return {name: {"data": {"successes": int(k), "trials": int(n)}} for name, (k, n) in counts.items()}


def random_data(family, rng):
    size, level = int(10 ** rng.uniform(0.5, 3.3)), rng.uniform(0.02, 0.3)
    prior = {
        "beta-binomial": {"alpha": 10 ** rng.uniform(-0.5, 1.5), "beta": 10 ** rng.uniform(0, 2)},
        "gamma-poisson": {"shape": 10 ** rng.uniform(-0.5, 1.5), "rate": 10 ** rng.uniform(0, 2)},
        "normal": {"mu": 0.2, "kappa": 10 ** rng.uniform(-1, 1.5), "shape": 10 ** rng.uniform(0, 1.5), "scale": 3},
        "uniform": {"minimum": level / 2, "shape": 10 ** rng.uniform(-0.5, 2)},
    }[family]
    groups = {}
    for name in "ABCD"[: rng.integers(2, 5)]:
        n = int(size * rng.uniform(1, 3))
        groups[name] = {
            "data": {
                "beta-binomial": {"successes": int(rng.binomial(n, level)), "trials": n},
                "gamma-poisson": {"events": int(rng.poisson(n * level)), "exposure": n},
                "normal": {"n": n, "mean": rng.normal(level, n**-0.5), "sd": 1},
                "uniform": {"n": n, "maximum": level * rng.beta(n, 1)},
            }[family]
        }
    return prior, groups


def from_unequal_sizes(answer):
    return any("unequal sizes" in warning["message"] for warning in answer["warnings"])


def check_prior_decides(family, default, tries):
    rng, outcomes = np.random.default_rng(3), set()
    for _ in range(tries):
        prior, groups = random_data(family, rng)
        own, other = (ask(family, "compare", prior=each, groups=groups) for each in (prior, {"name": default}))
        move = max(abs(own["groups"][k]["probability_best"] - other["groups"][k]["probability_best"]) for k in groups)
        if not from_unequal_sizes(own):
            assert ("prior-decides" in codes(own)) == (move > 0.1), (prior, groups)
        assert not codes(other) or from_unequal_sizes(other)
        outcomes.add(move > 0.1)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("family", "default"),
    [("beta-binomial", "jeffreys"), ("gamma-poisson", "jeffreys"), ("normal", "reference"), ("uniform", "jeffreys")],
)
def test_prior_decides_just_when_the_default_prior_moves_a_chance(family, default):
    check_prior_decides(family, default, 80)


@pytest.mark.parametrize(
    "small", [{}, {"data": {"successes": 0, "trials": 0}}, {"data": {"successes": 0, "trials": 200}}]
)
def test_an_arm_with_little_or_no_traffic(small):
    body = {"prior": UNIFORM, "groups": arms(A=(10, 100_000)) | {"B": small}}
    assert codes(ask("beta-binomial", "compare", **body)) == {"prior-decides"}
    assert "prior-decides" in send("beta-binomial", "compare/plot", body, "svg").text


def test_a_life_test_with_no_failure_rests_on_its_prior():
    groups = {"A": {"data": {"events": 9, "total_time": 9000}}, "B": {"data": {"events": 0, "total_time": 10}}}
    (warning,) = ask("gamma-exponential", "compare", prior={"shape": 1, "rate": 20}, quantity="rate", groups=groups)[
        "warnings"
    ]
    assert (warning["code"], "B" in warning["message"]) == ("prior-decides", True)


@pytest.mark.parametrize(("total", "share"), [(30, 0.5), (400, 0.01), (20_000, 0.5), (1_000_000, 0.1)])
def test_the_split_is_refuted_below_one_in_a_thousand(total, share):
    units = stats.binom(total, share)
    for tail, warns in ((0.0003, True), (0.0008, False)):
        size = units.isf(tail) + warns
        groups, split = arms(A=(0, size), B=(0, total - size)), {"A": 100 * share, "B": 100 * (1 - share)}
        answer = ask("beta-binomial", "compare", prior=UNIFORM, groups=groups, split=split)
        assert ("sample-ratio-mismatch" in codes(answer)) == warns


def test_the_split_counts_units_and_not_what_came_of_them():
    lives = {"A": [1] * 60, "B": [1] * 5 + [0] * 55}
    groups = {name: {"data": {"values": [9] * 60, "observed": seen}} for name, seen in lives.items()}
    fields = {"prior": {"name": "jeffreys"}, "quantity": "rate", "split": {"A": 1, "B": 1}}
    assert "sample-ratio-mismatch" not in codes(ask("gamma-exponential", "compare", groups=groups, **fields))
    totals = {name: {"data": {"events": sum(seen), "total_time": 540}} for name, seen in lives.items()}
    assert refused("gamma-exponential", "compare", groups=totals, **fields)[0] == "#/split"


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"thresholds": [0.1, 25]}, "/thresholds/1"),
        ({"difference_thresholds": [-10]}, "/difference_thresholds/0"),
        ({"split": {"A": 1, "C": 1}}, "/split"),
        ({"split": {"A": 1, "B": 0}}, "/split/B"),
    ],
)
def test_slips(change, pointer):
    fields = {"prior": UNIFORM, "groups": arms(A=(4, 50), B=(9, 50)), "control": "A"}
    assert refused("beta-binomial", "compare", **fields, **change)[0] == f"#{pointer}"


def test_the_explanation_says_who_leads_how_surely_and_by_how_much():
    fields = {"prior": UNIFORM, "groups": arms(old=(50, 1000), new=(70, 1000)), "include": ["explanation"]}
    words = ask("beta-binomial", "compare", **fields, control="old")["explanation"]
    assert words.startswith("new leads:")
    assert all(figure in words for figure in ("97.0%", "about 0.0199", "about 39.5%"))
    words = ask("beta-binomial", "compare", **fields, control="old", best="lowest")["explanation"]
    assert words.startswith("old leads:")
    assert "minus that of new is about -0.0199" in words
    words = ask("beta-binomial", "compare", **fields | {"groups": arms(A=(2, 90), B=(0, 0))})["explanation"]
    assert words.startswith("These data do not say which")
    words = ask("beta-binomial", "compare", **fields | {"groups": arms(A=(50, 900), B=(52, 900))})["explanation"]
    assert words.startswith("No group is clearly ahead.")


def test_there_is_no_percentage_change_over_an_arm_with_no_events():
    groups = arms(A=(0, 1000), B=(9, 1000))
    answer = ask("beta-binomial", "compare", prior=UNIFORM, groups=groups, control="A", include=["explanation"])
    assert answer["explanation"].startswith("B leads:")
    assert "no events in A" in answer["explanation"]
    assert "against the control" not in answer["explanation"]


def test_the_groups_warnings_are_summed_up_at_the_top():
    groups = arms(A=(100, 1000), B=(570, 1000), C=(120, 1000))
    (warning,) = ask("beta-binomial", "compare", prior={"alpha": 40, "beta": 30}, groups=groups)["warnings"]
    assert (warning["code"], warning["message"][:3]) == ("prior-data-conflict", "A: ")
    assert warning["message"].endswith("The same warning holds for C.")


@pytest.mark.parametrize(
    "name", ["gamma-exponential", "weibull", "weibull-known-shape", "lognormal", "linear-regression"]
)
def test_what_to_rank_is_not_guessed(name):
    request = next(iter(COMPARE.examples(FAMILIES[name]).values()))
    assert send(name, "compare", request).status_code == 200
    unsaid = {field: value for field, value in request.items() if field not in ("quantity", "at")}
    assert refused(name, "compare", **unsaid)[0] == "#/quantity"


def test_nor_is_it_guessed_in_a_table():
    form = {"prior": {"name": "jeffreys"}, "columns": {"values": "Hours"}, "group_by": "Seal"}
    text = "Seal,Hours\nold,5\nold,8\nnew,20\nnew,31\n"
    assert error_of(upload("gamma-exponential", text, compare={}, **form))[0] == "#/compare/quantity"
    for said in ({"compare": {"quantity": "mean_time"}}, {"compare": {}, "quantity": "mean_time"}):
        answer = upload("gamma-exponential", text, **form, **said).json()
        assert answer["comparison"]["groups"]["new"]["probability_best"] > 0.8


JEFFREYS, REFERENCE = {"name": "jeffreys"}, {"name": "reference"}
NO_EVENTS = {  # for each family: a prior, the quantity, and the data for a size
    "beta-binomial": (UNIFORM, None, lambda n: {"successes": 0, "failures": n}),
    "gamma-poisson": (JEFFREYS, None, lambda n: {"events": 0, "exposure": n}),
    "dirichlet-multinomial": (JEFFREYS, "rare", lambda n: {"counts": {"common": n, "rare": 0}}),
    "hierarchical-binomial": (REFERENCE, None, lambda n: {"successes": [0, 0], "trials": [n, n]}),
    "hierarchical-poisson": ({"mean": {"shape": 1, "rate": 1}}, None, lambda n: {"values": [0], "exposures": [n]}),
    "beta-negative-binomial": (UNIFORM, None, lambda n: {"successes": 0, "failures": n}),
    "gamma-exponential": (UNIFORM, "mean_time", lambda n: {"events": 0, "total_time": n}),
}


@pytest.mark.parametrize("name", NO_EVENTS)
def test_no_events_in_either_arm_name_no_leader(name):
    prior, quantity, data = NO_EVENTS[name]
    groups = {"A": {"data": data(99_000)}, "B": {"data": data(1000)}}
    for best in ("highest", "lowest"):
        answer = ask(name, "compare", prior=prior, groups=groups, quantity=quantity, best=best, include=["explanation"])
        assert from_unequal_sizes(answer) or 0.4 < answer["groups"]["A"]["probability_best"] < 0.6
        assert "leads" not in answer["explanation"]


@pytest.mark.parametrize(("counts", "sizes"), [((0, 0), (10, 990)), ((1, 20), (100, 9900)), ((10, 480), (10, 500))])
def test_the_exact_test_is_the_mid_p_given_the_total(counts, sizes):
    given_total = {
        True: stats.hypergeom(sum(sizes), sum(counts), sizes[0]),
        False: stats.binom(sum(counts), sizes[0] / sum(sizes)),
    }
    for in_trials, law in given_total.items():
        own, other = (Events(*np.float64(each), in_trials) for each in zip(counts, sizes, strict=True))
        with np.errstate(all="ignore"):
            support = support_for_higher(own, other)
        assert support == pytest.approx(law.cdf(counts[0]) - law.pmf(counts[0]) / 2, abs=1e-9)


@pytest.mark.parametrize("prior", [UNIFORM, JEFFREYS])
def test_equal_arms_of_unequal_size_seldom_get_an_unwarned_winner(prior):
    """By enumeration of the small arm's events. A 95% bar alone would name it in nearly every test of the rarest."""
    for expected in (0.01, 0.03, 0.2, 0.7, 1.5):  # events in the small arm
        false_winner = 0
        for events in range(8):
            groups = arms(A=(round(99 * expected), 99_000), B=(events, 1000))
            answer = ask("beta-binomial", "compare", prior=prior, groups=groups)
            if answer["groups"]["B"]["probability_best"] >= 0.95 and not codes(answer):
                false_winner += stats.poisson.pmf(events, expected)
        assert false_winner < 0.07, expected


@pytest.mark.parametrize("counts", [((99, 99_000), (12, 1000)), ((0, 99_000), (2, 1000)), ((0, 1000), (2, 1000))])
def test_a_lead_that_the_data_give_is_not_warned_of(counts):
    assert not codes(ask("beta-binomial", "compare", prior=UNIFORM, groups=arms(A=counts[0], B=counts[1])))


@pytest.mark.parametrize(("orders", "value", "warns"), [(2, 60, True), (2, 900, False), (6, 60, False)])
def test_revenue_from_a_small_arms_few_orders(orders, value, warns):
    prior = {"conversion": UNIFORM, "spend": {"mean": 60, "sd": 300, "of": "order_value"}}
    totals = {"A": (99_000, 60, 3600), "B": (1000, orders, orders * value)}
    groups = {
        name: {"data": dict(zip(("visitors", "orders", "revenue"), each, strict=True)) | {"known_shape": 8}}
        for name, each in totals.items()
    }
    answer = ask("revenue", "compare", prior=prior, groups=groups)
    assert answer["groups"]["B"]["probability_best"] > 0.95
    assert from_unequal_sizes(answer) == warns


def test_more_data_for_the_group_that_is_named_end_the_warning():
    (warning,) = ask("beta-binomial", "compare", prior=UNIFORM, groups=arms(A=(10, 99_000), B=(0, 1000)))["warnings"]
    assert "Gather more data for B" in warning["message"]
    answer = ask("beta-binomial", "compare", prior=UNIFORM, groups=arms(A=(10, 99_000), B=(6, 59_400)))
    assert (codes(answer), round(answer["groups"]["B"]["probability_best"], 1)) == (set(), 0.5)


def test_daily_peeking_names_a_false_winner():
    """The manual's figures. At these counts a normal approximation gives the same chances, and is far quicker."""
    visitors = 1000 * np.arange(1, 29)
    a, b = np.random.default_rng(0).binomial(1000, 0.05, (2, 20_000, 28)).cumsum(axis=-1)
    chances = stats.norm.cdf((b - a) / np.sqrt((a + b) * (1 - (a + b) / (2 * visitors))))
    for day in (0, 6, 27):
        groups = arms(A=(a[0, day], visitors[day]), B=(b[0, day], visitors[day]))
        exact = ask("beta-binomial", "compare", prior=UNIFORM, groups=groups)["groups"]["B"]["probability_best"]
        assert exact == pytest.approx(chances[0, day], abs=0.003)
    assert (chances >= 0.95).any(axis=1).mean() == pytest.approx(0.23, abs=0.01)
    assert (chances[:, -1] >= 0.95).mean() == pytest.approx(0.05, abs=0.005)
    assert (chances >= 0.993).any(axis=1).mean() < 0.05
