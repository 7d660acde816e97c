"""The Weibull family, against a dense grid over the shape that shares no code with the service."""

import numpy as np
import pytest
from scipy import special

from tests.calls import ask, codes, refused

REFERENCE = {"name": "reference"}
LEVELS = [1e-4, 0.025, 0.5, 0.975]


class Grid:
    """Given the shape k, (unit / life)^k · total is a standard gamma variable whose shape is `count`."""

    def __init__(self, prior, data, low, high):
        self.unit = np.exp(np.log(data["values"]).mean())
        logs = np.log(np.divide(data["values"], self.unit))
        repeats = data.get("repeats", 1) * np.ones(logs.size) * data.get("weight", 1)
        failed = repeats * data.get("observed", 1)
        self.k = k = np.geomspace(low, high, 8001)
        censored = 1 - failed.sum() / repeats.sum()
        gamma, life = prior.get("shape", {"shape": censored, "rate": 0}), prior.get("life")
        log_mass = (gamma["shape"] + failed.sum() - (not life)) * np.log(k) - gamma["rate"] * k
        if life:
            logs = np.append(logs, np.log(life["guess"] / self.unit))
            repeats, failed = (np.append(each, life["failures"]) for each in (repeats, failed))
        self.count, self.log_total = failed.sum(), special.logsumexp(np.outer(k, logs), b=repeats, axis=1)
        self.mass = special.softmax(log_mass + k * (failed @ logs) - self.count * self.log_total)

    def hazard_above(self, time, log_hazard):
        """The probability that the cumulative hazard at a time passes a value."""
        with np.errstate(over="ignore"):
            gamma = np.exp(log_hazard + self.log_total - self.k * (np.log(time) - np.log(self.unit)))
        return self.mass @ special.gammaincc(self.count, gamma)

    def below(self, quantity, at, x):
        if quantity == "share_above":
            return self.hazard_above(at, np.log(-np.log(x)))
        if quantity == "mean_time":
            return self.hazard_above(x, self.k * special.gammaln(1 + 1 / self.k))
        return self.hazard_above(x, np.log(-np.log1p(-at)) if at else 0)

    def survival(self, time, power=1):
        logs = self.k * np.log(time / self.unit) + np.log(power) - self.log_total
        return self.mass @ np.exp(-self.count * np.logaddexp(0, logs))


def lifetimes(n, shape, life, censored_at=np.inf):
    times = life * np.random.default_rng(n).weibull(shape, n)
    return {"values": np.minimum(times, censored_at).tolist(), "observed": (times < censored_at).tolist()}


WEAR = {"shape": {"shape": 9, "rate": 3.5}}
CASES = {  # the prior, the data, the shapes that the grid covers, and a time to ask about
    "microseconds": (REFERENCE, lifetimes(12, 2, 1e-6), 1e-2, 30, 5e-7),
    "a billion": (REFERENCE, lifetimes(200, 0.7, 1e9, 8e8), 0.2, 2, 3e9),
    "1e-6 to 1e9 in one sample": (REFERENCE, {"values": np.geomspace(1e-6, 1e9, 9).tolist()}, 1e-4, 2, 1),
    "nearly equal": (REFERENCE, lifetimes(8, 400, 1e9), 0.1, 1e4, 0.999e9),
    "two failures": (REFERENCE, {"values": [3, 8]}, 1e-13, 100, 4),
    "rare failures": (
        REFERENCE,
        {"values": [50, 130, 170, 190, 200], "observed": [1, 1, 1, 1, 0], "repeats": [1, 1, 1, 1, 100_000]},
        1e-5,
        50,
        400,
    ),
    "100,000 failures": (REFERENCE, {"values": [1, 2, 3, 5], "repeats": [20_000, 40_000, 30_000, 10_000]}, 2, 2.5, 2),
    "one failure": (WEAR, {"values": [7]}, 1e-2, 30, 5),
    "no failure": (WEAR | {"life": {"guess": 900, "failures": 1}}, {"values": [500], "observed": [0]}, 1e-2, 30, 300),
    "discounted": ({"life": {"guess": 2, "failures": 3}}, lifetimes(9, 1.5, 3) | {"weight": 0.5}, 1e-3, 30, 1),
}


@pytest.mark.parametrize("case", CASES)
def test_every_quantity_against_a_grid(case):
    prior, data, low, high, time = CASES[case]
    grid = Grid(prior, data, low, high)
    for quantity, at in [("characteristic_life", None), ("mean_time", None), ("quantile", 0.1), ("share_above", time)]:
        posterior = ask("weibull", prior=prior, data=data, quantity=quantity, at=at, quantiles=LEVELS)["posterior"]
        finite = [each for each in posterior["quantiles"] if each["value"]]
        assert len(finite) >= 3
        for each in finite:
            assert grid.below(quantity, at, each["value"]) == pytest.approx(each["p"], rel=1e-6)
        assert (posterior["mean"] is None) == (quantity != "share_above")
    mean = grid.survival(time)
    assert posterior["mean"] == pytest.approx(mean, rel=1e-6)
    assert posterior["sd"] == pytest.approx(np.sqrt(grid.survival(time, 2) - mean**2), rel=1e-6)
    answer = ask("weibull", prior=prior, data=data, quantity="shape", predict={"thresholds": [time]})
    assert answer["predictive"]["exceedance"][0]["above"] == pytest.approx(mean, rel=1e-6)
    shape = grid.mass @ grid.k
    assert answer["posterior"]["mean"] == pytest.approx(shape, rel=1e-6)
    assert answer["posterior"]["variance"] == pytest.approx(grid.mass @ (grid.k - shape) ** 2, rel=1e-6)


def test_the_mean_ratio_of_shapes_counts_the_far_tail_of_small_shapes():
    groups = {"A": {"values": [3, 8], "repeats": [2, 2], "weight": 0.55}, "B": lifetimes(12, 2, 5)}
    first, second = Grid(REFERENCE, groups["A"], 1e-60, 100), Grid(REFERENCE, groups["B"], 1e-2, 30)
    fields = {"groups": {name: {"data": data} for name, data in groups.items()}, "control": "A", "quantity": "shape"}
    answer = ask("weibull", "compare", prior=REFERENCE, **fields)
    expected = (second.mass @ second.k) * (first.mass @ (1 / first.k))
    assert answer["groups"]["B"]["versus_control"]["ratio"]["mean"] == pytest.approx(expected, rel=1e-5)


def test_a_sure_shape_gives_the_known_shape_family():
    data, asked = lifetimes(7, 2, 100, 120), {"quantity": "quantile", "at": 0.1}
    unknown = ask("weibull", prior={"shape": {"mean": 2, "sd": 1e-5}}, data=data, **asked)
    known = ask("weibull-known-shape", prior={"name": "jeffreys"}, data=data | {"known_shape": 2}, **asked)
    assert unknown["posterior"]["interval"] == pytest.approx(known["posterior"]["interval"], rel=1e-7)


def test_params_are_a_tally_that_ignores_order_and_spelling():
    rows = {"values": [5, 2, 5, 0, 5, 9], "observed": [1, 1, 0, 0, 1, 1]}
    tally = {"values": [9, 5, 5, 2, 4], "observed": [1, 1, 0, 1, 1], "repeats": [1, 2, 1, 1, 0]}
    one, other = (ask("weibull", prior=REFERENCE, data=data)["posterior"] for data in (rows, tally))
    assert one == other
    seen = {"values": [2, 5, 5, 9], "observed": [1, 0, 1, 1], "repeats": [1, 1, 2, 1]}
    assert one["params"] == REFERENCE | {"seen": seen}


@pytest.mark.parametrize(
    ("prior", "data", "pointer", "words"),
    [
        (REFERENCE, {"values": [3, 9], "observed": [1, 0]}, "#/prior", "`shape` prior"),
        (REFERENCE, {"values": [4, 4, 4]}, "#/prior", "before the longest"),
        (WEAR, {"values": [3, 9], "observed": [0, 0]}, "#/prior", "`life` prior"),
        (REFERENCE, {"values": [3, 0, 9]}, "#/data/values/1", "time 0"),
        (REFERENCE, {"values": [3, 4, 9], "observed": [1, 1]}, "#/data/observed", "one to one"),
        (WEAR | {"seen": {"values": [1, 2], "observed": [1], "repeats": [1, 1]}}, {}, "#/prior/seen/observed", "many"),
    ],
)
def test_what_has_no_answer_is_told_the_way_out(prior, data, pointer, words):
    found, detail = refused("weibull", prior=prior, data=data)
    assert found == pointer
    assert words in detail


def test_two_failure_modes_are_a_poor_fit_and_one_is_not():
    early, late = lifetimes(40, 0.5, 100)["values"], lifetimes(60, 8, 1000)["values"]
    assert codes(ask("weibull", prior=REFERENCE, data={"values": early + late})) == {"poor-fit"}
    assert not codes(ask("weibull", prior=REFERENCE, data={"values": late}))


@pytest.mark.parametrize(
    ("family", "constants"), [("gamma-exponential", {}), ("weibull-known-shape", {"known_shape": 1})]
)
def test_a_refuted_shape_names_this_family(family, constants):
    (warning,) = ask(family, prior={"name": "jeffreys"}, data=lifetimes(60, 8, 1000) | constants)["warnings"]
    assert "the weibull family" in warning["message"]


@pytest.mark.parametrize(
    ("prior", "warns"),
    [
        (WEAR | {"life": {"guess": 900, "failures": 3}}, False),
        (WEAR | {"life": {"guess": 0.1, "failures": 3}}, True),  # in years, where the data are in hours
        ({"shape": {"mean": 0.7, "sd": 0.1}}, True),
        ({"shape": {"shape": 0.001, "rate": 0.001}, "life": {"guess": 1, "failures": 0.001}}, False),
    ],
)
def test_a_prior_at_odds_with_the_lifetimes_is_a_conflict(prior, warns):
    assert ("prior-data-conflict" in codes(ask("weibull", prior=prior, data=lifetimes(30, 2.5, 1000)))) == warns


def test_a_life_with_an_endless_tail_is_drawn_up_to_its_median():
    data = {"values": [90, 140, 150], "observed": [1, 1, 0], "repeats": [1, 1, 200]}
    answer = ask("weibull", prior={"shape": {"shape": 0.01, "rate": 0.01}}, data=data, include=["curves"])
    assert answer["curves"]["x"][-1] == pytest.approx(answer["posterior"]["median"], rel=0.1)


@pytest.mark.parametrize(("count", "thresholds"), [(100, 11), (10, 320)])
def test_a_comparison_that_could_pass_the_deadline_is_refused(count, thresholds):
    groups = {f"g{i}": {"data": {"values": [400, 610, 750, 820, 990, 1100 + i]}} for i in range(count)}
    request = {"groups": groups, "control": "g0", "ratio_thresholds": np.linspace(0.5, 2, thresholds).tolist()}
    pointer, why = refused("weibull", "compare", prior={"name": "reference"}, quantity="characteristic_life", **request)
    assert (pointer, "too much work" in why) == ("#/groups", True)
