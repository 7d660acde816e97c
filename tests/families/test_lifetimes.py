"""Both lifetime families under every kind of censoring, against a grid that is written with SciPy alone."""

import numpy as np
import pytest
from scipy import special, stats

import conjugate_api
from benchmarks.calibration.cells import inspected, weibull
from benchmarks.calibration.sweep import plain
from conjugate_api.families import FAMILIES
from conjugate_api.integrated import level_curves
from conjugate_api.models.lifetimes import joint_fit
from tests.calls import ask, close_to, codes, leaves, refused
from tests.families.populations import gauss

WEIBULL, LOGNORMAL = "weibull", "lognormal-censored"
LAWS = {WEIBULL: stats.gumbel_l, LOGNORMAL: stats.norm}
SPREADS = {WEIBULL: "shape", LOGNORMAL: "log_sd"}
REFERENCE = {"name": "reference"}
both_families = pytest.mark.parametrize("family", LAWS)


def rows(*each):
    return dict(zip(("lower", "upper", "repeats"), map(list, zip(*each, strict=True)), strict=False))


INSPECTED = rows((0, 100, 2), (100, 200, 3), (200, 300, 6), (300, 400, 9), (400, None, 41))
MIXED = rows((0, 2, 4), (3, 3, 1), (4.5, 4.5, 2), (2, 6, 3), (5, 5.001, 1), (7, None, 2))
ONCE_EACH = rows((0, 10, 2), (10, None, 28), (0, 20, 9), (20, None, 21), (0, 40, 24), (40, None, 6))


class Grid:
    """The log of a time is μ + σ z. The axes are log σ, and the z of one time, with an edge where it is asked about."""

    def __init__(self, family, data, log_prior, widest=3.5):
        self.law, self.log_prior = LAWS[family], log_prior
        with np.errstate(divide="ignore"):
            self.ends = np.log([data["lower"], [np.inf if end is None else end for end in data["upper"]]])
        self.repeats = np.array(data["repeats"])
        v, self.across = gauss(np.arange(-2.5, widest + 0.1, 0.5))
        self.scale = np.exp(v)

    def log_masses(self, log_time, z, down):
        law, location = self.law, log_time - z * self.scale
        lower, upper = (self.ends[:, :, None, None] - location) / self.scale
        with np.errstate(all="ignore"):
            between = np.where(lower > 0, law.sf(lower) - law.sf(upper), law.cdf(upper) - law.cdf(lower))
            logs = np.log(np.where(lower == upper, law.pdf(lower) / self.scale, between))
        weights = np.log(np.outer(down, self.across * self.scale))
        return np.tensordot(self.repeats, logs, 1) + self.log_prior(location, self.scale) + weights

    def below(self, time, z_of_scale):
        """The probability that e^(μ + σ z) is below the time."""
        offsets, down = gauss(np.sinh(np.linspace(-4, 4, 41)) / 1.2)
        return special.softmax(self.log_masses(np.log(time), z_of_scale + offsets[:, None], down))[offsets > 0].sum()

    def whole(self, time):
        z, down = gauss(np.linspace(-6, 6, 25))
        return z[:, None], self.log_masses(np.log(time), z[:, None], down)


def power(c):
    return lambda _, scale: -c * np.log(scale)


def gamma_on(family, shape=6, rate=5):
    sign = -1 if family == WEIBULL else 1
    return lambda _, scale: stats.gamma.logpdf(scale**sign, shape, scale=1 / rate) + sign * np.log(scale)


@both_families
@pytest.mark.parametrize(
    ("data", "c", "time"),
    [(INSPECTED, 43 / 61, 300), (ONCE_EACH, 1.5, 20), (MIXED, None, 4)],
    ids=["inspected", "inspected once each", "every kind, under a stated prior"],
)
def test_every_quantity_against_a_grid(family, data, c, time):
    prior = {SPREADS[family]: {"shape": 6, "rate": 5}} if c is None else REFERENCE
    grid, law = Grid(family, data, gamma_on(family) if c is None else power(c)), LAWS[family]
    asked = {"prior": prior, "data": data}
    life, spread, mean, b10 = ask(family, quantity="quantile", at=0.1, **asked)["posterior"]["marginals"].values()
    z_of_mean = special.gammaln(1 + grid.scale) / grid.scale if family == WEIBULL else grid.scale / 2
    for found, z in [(life, 0), (mean, z_of_mean), (b10, law.ppf(0.1))]:
        ends = [grid.below(found["interval"][end], z) for end in ("lower", "upper")]
        assert ends == pytest.approx([0.025, 0.975], abs=1e-7)
    answer = ask(family, quantity="share_above", at=time, predict={"thresholds": [time]}, **asked)
    assert grid.below(time, law.isf(answer["posterior"]["interval"]["lower"])) == pytest.approx(0.025, abs=1e-7)
    z, logs = grid.whole(time)
    masses = special.softmax(logs)
    assert answer["posterior"]["mean"] == pytest.approx((masses * law.sf(z)).sum(), rel=1e-6)
    assert answer["predictive"]["exceedance"][0]["above"] == pytest.approx(answer["posterior"]["mean"], rel=1e-6)
    if family == LOGNORMAL and c == 1.5:
        assert spread["mean"] is None
    else:
        spreads = grid.scale ** (-1 if family == WEIBULL else 1)
        assert spread["mean"] == pytest.approx((masses * spreads).sum(), rel=1e-6)


@pytest.mark.parametrize("below_the_limit", [27, 5000])
def test_the_mean_of_amounts_that_are_seldom_detected(below_the_limit):
    """A small and a large sd of the logs then give the same mean, with little in between."""
    data = rows((0, 1, below_the_limit), (1.2, 1.2, 1), (1.5, 1.5, 1), (2.5, 2.5, 1))
    found = ask(LOGNORMAL, prior={"log_sd": {"shape": 6, "rate": 5}}, data=data, quantity="mean")["posterior"]
    grid = Grid(LOGNORMAL, data, gamma_on(LOGNORMAL))
    points = found["interval"]["lower"], found["median"], found["interval"]["upper"]
    assert [grid.below(each, grid.scale / 2) for each in points] == pytest.approx([0.025, 0.5, 0.975], abs=1e-5)


@pytest.mark.parametrize(
    "data",
    [rows((0, 1, 1), (0, 1.53, 1), (0.81, None, 1), (0.9, None, 1)), rows((0.65, 0.98, 5), (0.98, 1.3, 6))],
    ids=["a stretch of times suits all", "one time suits all"],
)
def test_units_that_may_all_be_alike_under_a_stated_prior(data):
    asked = {"prior": {"log_sd": {"shape": 4, "rate": 3}}, "data": data, "quantity": "share_above", "at": 8.6}
    share = ask(LOGNORMAL, **asked)["posterior"]["interval"]["upper"]
    grid = Grid(LOGNORMAL, data, lambda _, scale: 4 * np.log(scale) - 3 * scale)
    # The grid leaves out the smallest spreads, which hold about this much.
    assert grid.below(8.6, stats.norm.isf(share)) == pytest.approx(0.975, abs=1e-3)


@pytest.mark.parametrize(
    ("before", "last", "failed", "running", "shape"),
    [(3.8, 7.59, 70, 30, 1), (0.0077, 0.00963, 2, 28, 4)],
    ids=["the spread may be under 1e-14 of the interval", "the mean's integrand has two peaks"],
)
def test_failures_that_were_all_found_at_the_last_inspection(before, last, failed, running, shape):
    """The spread may be tiny, so the axes are log σ and the z of the last inspection."""
    v, across = gauss(np.arange(-24, 4, 0.25))
    scale, (steps, down) = np.exp(v), gauss(np.linspace(0, 1, 13))

    def mass_above(least_z):
        length = 6 - np.clip(least_z, -6, 6)
        z = 6 - length * steps[:, None]
        between = special.ndtr(z) - special.ndtr(z - np.log(last / before) / scale)
        prior = scale**shape * np.exp(-2 * shape * scale)
        return down @ (between**failed * special.ndtr(-z) ** running) @ (length * scale * prior * across)

    data = rows((before, last, failed), (last, None, running))
    posterior = ask(LOGNORMAL, prior={"log_sd": {"shape": shape, "rate": 2 * shape}}, data=data)["posterior"]
    for quantity, z in [("median", 0), ("mean", scale / 2)]:
        found = posterior["marginals"][quantity]
        points = found["interval"]["lower"], found["median"], found["interval"]["upper"]
        below = [mass_above(np.log(last / each) / scale + z) / mass_above(-6) for each in points]
        assert below == pytest.approx([0.025, 0.5, 0.975], abs=1e-7)


def test_the_mean_is_integrated_by_adaptive_panels_if_no_peak_is_found(monkeypatch):
    asked = {"prior": REFERENCE, "data": INSPECTED, "quantity": "mean"}
    about_peaks = conjugate_api.update(LOGNORMAL, **asked)["posterior"]["interval"]
    monkeypatch.setattr(level_curves._AlongCurves, "log_density", lambda _, t, x: t + 0 * x)
    assert conjugate_api.update(LOGNORMAL, **asked)["posterior"]["interval"] == pytest.approx(about_peaks, rel=1e-6)


def test_the_mean_life_of_units_that_were_each_inspected_once():
    """Its log has so long a tail that the integrand far out is much narrower than it is in the bulk."""
    data = plain(inspected(np.random.default_rng(11), 1, 20, weibull)[0])
    grid = Grid(WEIBULL, data | {"repeats": [1] * 20}, power(1.5), widest=15.5)
    median = ask(WEIBULL, prior=REFERENCE, data=data, quantity="mean_time")["posterior"]["median"]
    assert grid.below(median, special.gammaln(1 + grid.scale) / grid.scale) == pytest.approx(0.5, abs=1e-4)


def test_evidence_with_a_guess_at_the_life():
    def log_prior(location, scale):
        hazard = (5 / np.exp(location)) ** (1 / scale)
        return gamma_on(WEIBULL)(location, scale) + stats.gamma.logpdf(hazard, 2, scale=1 / 2) + np.log(hazard / scale)

    prior = {"shape": {"shape": 6, "rate": 5}, "life": {"guess": 5, "failures": 2}}
    expected = special.logsumexp(Grid(WEIBULL, MIXED, log_prior).whole(4)[1]) - np.log(3 * 4.5**2)
    answer = ask(WEIBULL, prior=prior, data=MIXED, include=["evidence"])
    assert answer["log_marginal_likelihood"] == pytest.approx(expected, abs=1e-6)


def test_other_models_gives_the_flat_bayes_factor_and_the_other_familys_own_answer():
    asked = {"data": INSPECTED, "quantity": "quantile", "at": 0.1, "include": ["other_models"]}
    weibull, lognormal = (ask(family, prior=REFERENCE, **asked) for family in LAWS)
    totals = [special.logsumexp(Grid(family, INSPECTED, power(0)).whole(300)[1]) for family in LAWS]
    other = weibull["other_models"][LOGNORMAL]
    assert other["log_bayes_factor"] == pytest.approx(totals[1] - totals[0], abs=1e-6)
    assert lognormal["other_models"][WEIBULL]["log_bayes_factor"] == -other["log_bayes_factor"]
    assert other["posterior"]["interval"] == lognormal["posterior"]["interval"]
    once = ask(WEIBULL, prior=REFERENCE, data=ONCE_EACH, include=["other_models"])
    assert once["other_models"] == {LOGNORMAL: {"log_bayes_factor": None}}


@pytest.mark.parametrize("values", [[3, 8], [1, 1.001, 1.003], [12, 19, 23, 31, 44, 58, 90, 141]])
@pytest.mark.parametrize(("quantity", "at"), [("mean", None), ("quantile", 0.9), ("share_above", 20)])
def test_with_no_censoring_it_is_the_lognormal(values, quantity, at):
    asked = {"prior": REFERENCE, "data": {"values": values}, "quantity": quantity, "at": at, "level": 0.6}
    plain, censored = (ask(family, **asked)["posterior"]["interval"] for family in ("lognormal", LOGNORMAL))
    assert censored == pytest.approx(plain, rel=2e-6)


def test_narrow_intervals_give_the_closed_form_for_exact_times():
    times = np.array([410, 640, 780, 950, 1080])
    exact, narrow = (
        ask(WEIBULL, prior=REFERENCE, data={"lower": times.tolist(), "upper": upper.tolist()})["posterior"]["marginals"]
        for upper in (times, times * (1 + 1e-11))
    )
    assert leaves(narrow) == close_to(leaves(exact), rel=1e-6)


def test_published_manganese_in_wells():
    """US EPA (2009), Unified Guidance, example 15-1. The manual of EnvStats gives the fit of greatest likelihood."""
    found = [12.1, 16.9, 21.6, 7.7, 53.6, 9.5, 45.9, 5.3, 12.6, 106.3, 34.5, 6.3, 11.9, 10, 77.2, 17.9, 22.7, 3.3, 8.4]
    # With each row seen a million times, the posterior closes in on that fit.
    data = rows((0, 5, 3e6), (0, 2, 3e6), *((value, value, 1e6) for value in found))
    median, log_sd, _ = ask(LOGNORMAL, prior=REFERENCE, data=data)["posterior"]["marginals"].values()
    assert [np.log(median["median"]), log_sd["median"]] == pytest.approx([2.215905, 1.356291], abs=2e-6)


def test_published_cracks_in_turbine_parts():
    """Nelson (1982), Applied Life Data Analysis, p. 415, beside SciPy's fit of greatest likelihood."""
    months, cracked = [0, 6.12, 19.92, 29.64, 35.4, 39.72, 45.24, 52.32, 63.48], [5, 16, 12, 18, 18, 2, 6, 17, 73]
    intervals = np.column_stack([months, [*months[1:], np.inf]]).repeat(cracked, axis=0)
    shape, _, life = stats.weibull_min.fit(stats.CensoredData(interval=intervals), 1.5, floc=0, scale=70)
    data = {"lower": months, "upper": [*months[1:], None], "repeats": [1e6 * count for count in cracked]}
    marginals = ask(WEIBULL, prior=REFERENCE, data=data)["posterior"]["marginals"]
    assert [marginals[name]["median"] for name in ("characteristic_life", "shape")] == pytest.approx(
        [life, shape], rel=1e-4
    )


@both_families
def test_intervals_chain_through_stored_params(family):
    first, second = ({name: column[part] for name, column in MIXED.items()} for part in (slice(1, 4), slice(4, None)))
    second = {name: [MIXED[name][0], *column] for name, column in second.items()}
    params = ask(family, prior=REFERENCE, data=first)["posterior"]["params"]
    chained, whole = ask(family, prior=params, data=second), ask(family, prior=REFERENCE, data=MIXED)
    assert chained["posterior"] == whole["posterior"]
    assert whole["posterior"]["params"]["seen"]["upper"][-1] is None
    assert ask(family, prior=whole["posterior"]["params"])["posterior"] == whole["posterior"]
    assert whole["data"] == {"n": 13, "events": 11, "left_censored": 4, "interval_censored": 4}


@both_families
def test_draws_follow_each_marginal(family):
    answer = ask(family, prior=REFERENCE, data=MIXED, quantity="share_above", at=4, draws={"n": 20_000, "seed": 1})
    for name, marginal in answer["posterior"]["marginals"].items():
        draws = np.array(answer["draws"][name], float)
        shares = [(draws < point).mean() for point in (marginal["interval"]["lower"], marginal["median"])]
        assert shares == pytest.approx([0.025, 0.5], abs=0.01)


@both_families
@pytest.mark.parametrize("kind", ["intervals", "once each", "few failures"])
def test_the_interpolated_likelihood_agrees_with_the_sum(family, kind, monkeypatch):
    rng = np.random.default_rng(3)
    times, ages = rng.weibull(2, 30), rng.uniform(0.2, 1.6, 30) / (2.5 if kind == "few failures" else 1)
    lower = np.floor(times / ages * 4) * ages / 4 if kind != "once each" else 0 * ages
    upper = lower + ages / 4 if kind != "once each" else ages
    data = {"lower": np.where(times < ages, lower, ages), "upper": np.where(times < ages, upper, np.inf)}
    built, build = [], joint_fit.interpolated_likelihood
    monkeypatch.setattr(joint_fit, "interpolated_likelihood", lambda *given: built.append(build(*given)) or built[-1])
    quick = conjugate_api.update(family, prior=REFERENCE, data=data)["posterior"]["marginals"]
    assert built[0] or kind == "few failures"
    monkeypatch.setattr(joint_fit, "interpolated_likelihood", lambda *_: None)
    summed = conjugate_api.update(family, prior=REFERENCE, data=data)["posterior"]["marginals"]
    assert leaves(quick) == close_to(leaves(summed), rel=1e-6)


@pytest.mark.parametrize(("family", "spread", "seed"), [(WEIBULL, 0.5, 0), (LOGNORMAL, 2, 1)])
def test_a_few_failures_at_single_inspections_under_a_narrow_prior(family, spread, seed):
    rng = np.random.default_rng(seed)
    times, ages = rng.weibull(0.5, 30), 0.005 * rng.uniform(0.3, 2, 30)
    data = rows(*((0, age, 1) if time < age else (age, None, 1) for time, age in zip(times, ages, strict=True)))
    prior = {SPREADS[family]: {"shape": 100, "rate": 100 / spread}}
    found = ask(family, prior=prior, data=data)["posterior"]["interval"]
    grid = Grid(family, data, gamma_on(family, 100, 100 / spread))
    assert [grid.below(found[end], 0) for end in ("lower", "upper")] == pytest.approx([0.025, 0.975], abs=1e-7)


@both_families
@pytest.mark.parametrize(
    ("data", "pointer", "words"),
    [
        (rows((1, 2), (5, 4), (6, 9)), "#/data/upper/1", "runs backwards"),
        ({"lower": [1, 2], "upper": [2, "open"]}, "#/data/upper/1", "not text"),
        (rows((0, 0), (1, 2)), "#/data/upper/0", "above 0"),
        ({"lower": [1, 2, 3], "upper": [2, 3]}, "#/data/upper", "lower has 3"),
        ({"lower": [1, 2]}, "#/data/upper", "is required"),
        ({"values": [1], "lower": [1], "upper": [2]}, "#/data", "exactly one"),
        (rows((5, None), (9, None)), "#/prior", "no unit has failed"),
        (rows((0, 5), (0, 9)), "#/prior", "every value is left-censored"),
        (rows((0, 100, 3), (100, None, 17)), "#/prior", "one inspection"),
        (rows((1, 2, 5), (2, 3, 4)), "#/prior", "one time could be every unit's"),
        (rows((0, 1, 19), (3, 3, 1)), "#/prior", "two values that are not left-censored"),
    ],
)
def test_what_has_no_answer_is_told_the_cause(family, data, pointer, words):
    found, detail = refused(family, prior=REFERENCE, data=data)
    assert found == pointer
    assert words in detail
    if "its `mean` and `sd`" in detail and "`life`" not in detail:
        assert ask(family, prior={SPREADS[family]: {"mean": 1, "sd": 0.3}}, data=data)["posterior"]["median"] > 0


@pytest.mark.parametrize(
    ("data", "words"), [({"values": [4, 4, 4, 4]}, "all equal"), (rows((100, 200, 5)), "a smaller `sd`")]
)
def test_a_prior_that_lets_alike_units_be_equal_is_refused(data, words):
    assert words in refused(LOGNORMAL, prior={"log_sd": {"shape": 2, "rate": 2}}, data=data)[1]
    assert ask(LOGNORMAL, prior={"log_sd": {"mean": 1, "sd": 0.25}}, data=data)["posterior"]["median"] > 0


def recorded(family, rng, n, kind):
    times = np.exp(LAWS[family].rvs(size=n, random_state=rng) / 2)
    if kind == "inspected":
        return {"lower": np.floor(4 * times) / 4, "upper": np.floor(4 * times + 1) / 4}
    if kind == "undetected":
        return {"lower": np.where(times < 0.4, 0, times), "upper": np.maximum(times, 0.4)}
    return {"values": np.minimum(times, 1.8), "observed": times < 1.8}


@pytest.mark.parametrize("kind", ["running", "inspected", "undetected"])
@pytest.mark.parametrize(("wrong", "right"), [(WEIBULL, LOGNORMAL), (LOGNORMAL, WEIBULL)])
def test_a_poor_fit_names_the_better_family_and_its_advice_works(wrong, right, kind):
    asked = {"prior": REFERENCE, "data": recorded(right, np.random.default_rng(0), 800, kind)}
    asked |= {"quantity": "quantile", "at": 0.01}
    first, second = (conjugate_api.update(family, **asked) for family in (wrong, right))
    assert f"send the same `data` to {right}, with the prior named `reference`" in first["warnings"][0]["message"]
    assert not second["warnings"]
    truth, intervals = np.exp(LAWS[right].ppf(0.01) / 2), (each["posterior"]["interval"] for each in (first, second))
    assert [each["lower"] < truth < each["upper"] for each in intervals] == [False, True]


@both_families
def test_two_failure_modes_are_not_sent_to_the_other_family(family):
    rng = np.random.default_rng(0)
    answer = ask(family, prior=REFERENCE, data={"values": [*rng.lognormal(0, 0.2, 40), *rng.lognormal(3, 0.2, 40)]})
    assert codes(answer) == {"poor-fit"}
    assert "mixed failure modes" in answer["warnings"][0]["message"]


@pytest.mark.parametrize(("family", "kind"), [(WEIBULL, "inspected"), (WEIBULL, "running"), (LOGNORMAL, "undetected")])
def test_sound_data_seldom_fail_the_fit_check(family, kind):
    rng, form, p_values = np.random.default_rng(1), FAMILIES[family].data_form, []
    for _ in range(300):
        data = form.model_construct(**recorded(family, rng, 40, kind))
        with np.errstate(all="ignore"):
            p_values += [check.p_value[0] for check in data.fit_checks(data.whole_sample)]
    assert (np.array(p_values) < 0.01).mean() < 0.025
    assert 0.04 < (np.array(p_values) < 0.1).mean() < 0.15


def test_weibayes_with_no_failure_is_the_classical_limit():
    data = {"known_shape": 2, "values": [100, 200, 300], "observed": [0, 0, 0]}
    answer = ask("weibull-known-shape", prior={"name": "uniform"}, data=data, quantiles=[0.05])
    assert answer["posterior"]["quantiles"][0]["value"] == pytest.approx(np.sqrt(140_000 / -np.log(0.05)))
    assert "`uniform`" in refused("weibull-known-shape", prior={"name": "jeffreys"}, data=data)[1]


def test_the_days_on_which_cracks_were_found_overstate_b10_life_as_the_manual_says():
    found = {"values": [250, 500, 750, 1000, 1000], "observed": [1, 1, 1, 1, 0], "repeats": [1, 4, 7, 9, 39]}
    assert round(ask(WEIBULL, prior=REFERENCE, data=found, quantity="quantile", at=0.1)["posterior"]["median"]) == 684
