"""`lift`, against figures worked out from each user's own values, and against simulated experiments."""

import numpy as np
import pytest
from scipy import optimize, stats

import conjugate_api
from benchmarks.calibration import arms
from tests.calls import ask, close_to, codes, error_of, leaves, mixture, refused, send, upload
from tests.servers import ROOT

FLAT, SCEPTICAL = {"name": "jeffreys"}, {"mean": 0, "sd": 0.05}
COUNTS = {"successes": 130, "trials": 2000, "control_successes": 100, "control_trials": 2100}
ESTIMATE, ERROR = np.log(130 / 2000 * 2100 / 100), np.sqrt(1 / 130 - 1 / 2000 + 1 / 100 - 1 / 2100)


def sums_of(treatment, control, second=None):
    """Each arm is an array with a row of values, and a row of covariates or denominators."""
    data = {}
    for prefix, (y, x) in (("", treatment), ("control_", control)):
        found = arms.sums(y[None], **({second: x[None]} if second else {}))
        data |= {prefix + name: column.item() for name, column in found.items()}
    return data


def users(seed, n, factor=1.0):
    rng = np.random.default_rng(seed)
    x = rng.gamma(3, 2, n)
    return np.array([factor * x * rng.gamma(4, 0.25, n), x])


TREATMENT, CONTROL = users(1, 300, 1.4), users(2, 900)
MEANS, CUPED, RATIO = (sums_of(TREATMENT, CONTROL, second) for second in (None, "covariate", "denominator"))


def log_ratio(data):
    return ask("lift", prior=FLAT, data=data)["posterior"]["params"]


def of_means(treatment, control):
    return np.log(treatment[0].mean() / control[0].mean())


def of_ratios(treatment, control):
    return of_means(treatment, control) - of_means(treatment[1:], control[1:])


def by_regression(treatment, control):
    """Analysis of covariance: an intercept for each arm, and one slope on the centred covariate."""
    (y, x), treated = np.hstack([treatment, control]), np.repeat([1, 0], [treatment.shape[1], control.shape[1]])
    first, second, _ = np.linalg.lstsq(np.array([treated, 1 - treated, x - x.mean()]).T, y)[0]
    return np.log(first / second)


@pytest.mark.parametrize("factor", [1.4, 4])
@pytest.mark.parametrize(
    ("second", "statistic"), [(None, of_means), ("denominator", of_ratios), ("covariate", by_regression)]
)
def test_the_estimate_and_its_error_match_the_jackknife(second, statistic, factor):
    treatment = users(1, 300, factor)
    data = sums_of(treatment, CONTROL, second)
    without_one = [
        [statistic(np.delete(treatment, user, 1), CONTROL) for user in range(300)],
        [statistic(treatment, np.delete(CONTROL, user, 1)) for user in range(900)],
    ]
    error = np.sqrt(sum((len(each) - 1) * np.var(each) for each in without_one))
    assert log_ratio(data)["mean"] == pytest.approx(statistic(treatment, CONTROL), rel=1e-11)
    assert log_ratio(data)["sd"] == pytest.approx(error, rel=0.01)


def test_the_lift_is_a_lognormal_less_one():
    asked = {"thresholds": [0.1, -2], "include": ["hdi", "evidence"], "draws": {"n": 4000, "seed": 1}, "predict": {}}
    answer = ask("lift", prior=SCEPTICAL, data=COUNTS, **asked)
    variance = 1 / (0.05**-2 + ERROR**-2)
    mean, posterior = variance * ESTIMATE / ERROR**2, answer["posterior"]
    exact = stats.lognorm(variance**0.5, -1, np.exp(mean))
    mode = optimize.minimize_scalar(lambda x: -exact.logpdf(x), (0, 0.1), tol=1e-12).x
    assert [posterior[name] for name in ("mean", "sd", "median")] == pytest.approx(
        [exact.mean(), exact.std(), exact.median()], rel=1e-11
    )
    assert posterior["mode"] == pytest.approx(mode, rel=1e-6)
    assert [tail["above"] for tail in posterior["exceedance"]] == pytest.approx([exact.sf(0.1), 1], rel=1e-11)
    ((low, high),) = (each.values() for each in posterior["hdi"])
    assert [exact.cdf(high) - exact.cdf(low), exact.pdf(low)] == pytest.approx([0.95, exact.pdf(high)], rel=1e-8)
    assert stats.kstest(answer["draws"]["lift"], exact.cdf).pvalue > 0.01
    repeat = stats.lognorm(np.sqrt(variance + ERROR**2), -1, np.exp(mean))
    assert answer["predictive"]["interval"]["upper"] == pytest.approx(repeat.ppf(0.975), rel=1e-11)
    assert answer["influence"]["prior_sample_size"] == pytest.approx(4100 * (ERROR / 0.05) ** 2)


def test_a_mixture_matches_a_grid():
    prior = mixture((4, {"mean": 0, "sd": 0.01}), (1, {"mean": 0, "sd": 0.3}))
    answer = ask("lift", prior=prior, data=COUNTS, include=["hdi", "curves"])
    u = np.linspace(-1, 1.5, 250_001)
    density = (4 * stats.norm.pdf(u, 0, 0.01) + stats.norm.pdf(u, 0, 0.3)) * stats.norm.pdf(u, ESTIMATE, ERROR)
    masses, lift, posterior = density / density.sum(), np.expm1(u), answer["posterior"]
    assert posterior["mean"] == pytest.approx(masses @ lift, rel=1e-8)
    assert posterior["variance"] == pytest.approx(masses @ (lift - masses @ lift) ** 2, rel=1e-8)
    assert posterior["mode"] == pytest.approx(lift[np.argmax(density / np.exp(u))], abs=1e-5)
    assert masses[lift < posterior["interval"]["upper"]].sum() == pytest.approx(0.975, abs=1e-5)
    assert np.trapezoid(answer["curves"]["posterior"], answer["curves"]["x"]) == pytest.approx(1, abs=0.01)


def coverage(metric, size, control, **options):
    """The share of experiments that are answered, and the share of those whose interval holds the truth."""
    rng = np.random.default_rng(size + control)
    parts = [arms.experiments(rng, metric, 1.1, size, control * size, 250, **options) for _ in range(12)]
    data = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    interval = conjugate_api.batch("lift", prior=FLAT, data=data, on_error="skip")["posterior"]["interval"]
    answered = np.isfinite(interval["lower"])
    return answered.mean(), ((interval["lower"] < 0.1) & (interval["upper"] > 0.1))[answered].mean()


@pytest.mark.parametrize("control", [1, 9])
@pytest.mark.parametrize(
    ("metric", "size"),
    [(arms.conversions, 600), (arms.revenue, 1500), (arms.with_covariate, 150), (arms.clicks_per_view, 200)],
)
def test_intervals_hold_the_true_lift(metric, size, control):
    answered, held = coverage(metric, size, control)
    assert answered > 0.9
    assert 0.93 < held < 0.97


def test_the_manuals_exceptions_to_that():
    assert coverage(arms.conversions, 300, 1)[1] > 0.97
    assert coverage(arms.revenue, 2000, 1, log_sd=1.5)[1] == pytest.approx(0.92, abs=0.01)


def test_skewed_revenue_from_few_orders_is_refused():
    """Answered, these would hold the truth only about 90% of the time."""
    data = arms.experiments(np.random.default_rng(0), arms.revenue, 1.1, 600, 5400, 300, log_sd=1.5)
    answer = conjugate_api.batch("lift", prior=FLAT, data=data, on_error="skip")
    assert np.isnan(answer["posterior"]["mean"]).all()
    assert "`compare`, in revenue" in answer["row_errors"][0]["detail"]


@pytest.mark.parametrize(
    ("second", "theirs"),
    [(None, [0.01238, 0.03125]), ("covariate", [0.0149, 0.02825]), ("denominator", [0.0149, 0.02824])],
)
def test_large_samples_agree_with_gbstats(second, theirs):
    """The intervals are from gbstats 0.8.0, called as in `benchmarks.gbstats_peer`."""
    data = sums_of(users(3, 60_000, 1.02), users(4, 60_000), second)
    interval = ask("lift", prior=FLAT, data=data)["posterior"]["interval"]
    assert [interval["lower"], interval["upper"]] == pytest.approx(theirs, abs=0.02 * np.ptp(theirs))


def test_large_samples_agree_with_compare():
    groups = {"A": {"data": {"successes": 5000, "trials": 10**5}}, "B": {"data": {"successes": 5400, "trials": 10**5}}}
    ratio = ask("beta-binomial", "compare", prior=FLAT, groups=groups, control="A")["groups"]["B"]["versus_control"]
    data = {"successes": 5400, "trials": 10**5, "control_successes": 5000, "control_trials": 10**5}
    interval = ask("lift", prior=FLAT, data=data)["posterior"]["interval"]
    for end in ("lower", "upper"):
        assert interval[end] + 1 == pytest.approx(ratio["ratio"]["interval"][end], abs=1e-4)


@pytest.mark.parametrize(
    ("data", "changes", "field", "cause"),
    [
        (COUNTS, {"successes": 9}, "successes", "`compare`, in beta-binomial"),
        (COUNTS, {"control_successes": 2095}, "control_successes", "10 failures"),
        (COUNTS, {"control_successes": 0, "control_trials": 0}, "control_successes", "`compare`"),
        (COUNTS, {"successes": 2001}, "successes", "more than trials"),
        (MEANS, {"control_sum_squares": 30_000}, "control_sum_squares", "fits no data"),
        (MEANS, {"n": 0}, "sum_squares", "fits no data"),
        (MEANS, {"sum": 1e200}, "sum_squares", "fits no data"),
        (MEANS, {"sum": -MEANS["sum"]}, "sum", "above 0"),
        (MEANS, {"sum": 0, "sum_squares": 0}, "sum", "`compare`"),
        (MEANS, {"n": 12, "sum": 60, "sum_squares": 330}, "sum", "too few users"),
        (MEANS, {"sum_squares": MEANS["sum"] ** 2 / 3}, "sum", "a few large values"),
        (CUPED, {"covariate_sum_squares": 1}, "covariate_sum_squares", "fits no data"),
        (CUPED, {"control_sum_products": 1e6}, "control_sum_products", "correlation"),
        (RATIO, {"sum_products": 0}, "sum_products", "correlation"),
        (RATIO, {"denominator_sum": 0, "denominator_sum_squares": 0, "sum_products": 0}, "denominator_sum", "few"),
        (RATIO, {"denominator_sum_squares": RATIO["denominator_sum"] ** 2 * 2}, "denominator_sum_squares", "fits no"),
    ],
)
def test_impossible_and_thin_sums_are_refused_by_name(data, changes, field, cause):
    pointer, detail = refused("lift", prior=SCEPTICAL, data=data | changes)
    assert pointer == f"#/data/{field}"
    assert cause in detail


@pytest.mark.parametrize("written", [float, lambda x: float(f"{x:.6g}"), lambda x: float(np.float32(x))])
@pytest.mark.parametrize("offset", [0, 1e2, 1e3, 1e4, 1e6, 1e9])
def test_sums_that_have_lost_their_digits_are_right_or_refused(offset, written):
    treatment, control = TREATMENT + offset, CONTROL + offset
    data = {name: written(value) for name, value in sums_of(treatment, control).items()}
    response = send("lift", "update", {"prior": FLAT, "data": data})
    if offset > (1e6 if written is float else 1e2) and response.status_code == 422:
        assert "sum_squares" in error_of(response)[0]
    else:
        error = np.hypot(*(stats.sem(arm[0]) / arm[0].mean() for arm in (treatment, control)))
        assert response.json()["posterior"]["params"]["sd"] == pytest.approx(error, rel=0.05)


def test_a_covariate_that_never_varies_adjusts_nothing():
    for constant in (0, 0.1):
        same = (np.array([arm[0], np.full_like(arm[0], constant)]) for arm in (TREATMENT, CONTROL))
        assert log_ratio(sums_of(*same, "covariate")) == pytest.approx(log_ratio(MEANS))


def test_conversions_may_be_sent_as_sums():
    data = {"n": 2000, "sum": 13, "sum_squares": 13, "control_n": 2100, "control_sum": 11, "control_sum_squares": 11}
    assert log_ratio(data) == pytest.approx(log_ratio(COUNTS | {"successes": 13, "control_successes": 11}), rel=1e-3)


@pytest.mark.parametrize("data", [COUNTS, MEANS, CUPED, RATIO])
def test_a_batch_row_is_an_update_and_an_idle_row_keeps_its_prior(data):
    columns = {name: [value, 0] for name, value in data.items()}
    answer, single = ask("lift", "batch", prior=SCEPTICAL, data=columns), ask("lift", prior=SCEPTICAL, data=data)
    assert answer["posterior"]["mean"] == pytest.approx([single["posterior"]["mean"], np.expm1(0.05**2 / 2)])
    assert refused("lift", "batch", prior=SCEPTICAL, data=columns, predict={})[0] == "#/predict"
    assert "improper-rows" in codes(ask("lift", "batch", prior=FLAT, data=columns))


def test_empirical_gives_the_lift_of_each_rows_log_ratio():
    data = arms.experiments(np.random.default_rng(3), arms.conversions, 1.0, 4000, 4000, 10)
    data["successes"] = data["successes"] + np.array([0] * 8 + [40, 160])
    asked = {"prior": {"name": "empirical"}, "data": data}
    lift = conjugate_api.batch("lift", **asked, thresholds=[0.1])["posterior"]
    ps = np.linspace(0.005, 0.995, 100)
    logs = conjugate_api.batch("lift", **asked, quantity="log_ratio", thresholds=[np.log(1.1)], quantiles=ps)
    logs, values = logs["posterior"], np.expm1([each["value"] for each in logs["posterior"]["quantiles"]])
    assert lift["interval"]["upper"] == pytest.approx(np.expm1(logs["interval"]["upper"]), abs=1e-3)
    assert lift["exceedance"][0]["above"] == pytest.approx(logs["exceedance"][0]["above"], abs=1e-3)
    assert lift["mean"] == pytest.approx(values.mean(axis=0), abs=1e-3)
    assert lift["sd"] == pytest.approx(values.std(axis=0), rel=0.03)


def test_a_table_pools_rows_that_are_too_thin_alone():
    text = "test,won,seen,won_before,seen_before\n" + "A,6,100,5,105\n" * 19 + "A,16,100,5,105\n"
    form = {"prior": FLAT, "columns": dict(zip(COUNTS, ["won", "seen", "won_before", "seen_before"], strict=True))}
    answer = upload("lift", text, **form, group_by="test").json()
    assert leaves(answer["posterior"]["params"]) == close_to({"/mean/0": ESTIMATE, "/sd/0": ERROR})
    assert answer["warnings"] == []
    assert error_of(upload("lift", text, **form, group_by="test", compare={}))[0] == "#/compare"


@pytest.mark.parametrize(
    ("last", "expected"), [("2000,100000,1000,100000", set()), ("1000,10000,990,10000", {"poor-fit"})]
)
def test_pooled_rows_warn_just_when_their_lifts_differ(last, expected):
    text = f"test,{','.join(COUNTS)}\nA,4000,10000,2000,10000\nA,{last}\n"
    answer = upload("lift", text, prior=FLAT, columns={name: name for name in COUNTS}, group_by="test").json()
    assert codes(answer) == expected


def test_shrinkage_cuts_the_exaggeration_of_winners_as_the_manual_says():
    rng = np.random.default_rng(0)
    ratios = rng.lognormal(0, 0.03, 5000)
    data = arms.experiments(rng, arms.conversions, ratios, 20_000, 20_000, ratios.size)
    for name in ("jeffreys", "empirical"):
        posterior = conjugate_api.batch("lift", prior={"name": name}, data=data, thresholds=[0])["posterior"]
        won = posterior["exceedance"][0]["above"] > 0.95
        row = f"| `{name}` | {won.sum()} | {posterior['mean'][won].mean():.1%} | {ratios[won].mean() - 1:.1%} |"
        assert row in (ROOT / "docs/lifts.md").read_text()
