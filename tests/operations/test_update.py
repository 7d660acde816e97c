import json

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

from tests.calls import ask, error_of, mixture, refused, send

FLAT, SOME = {"alpha": 1, "beta": 1}, {"successes": 1, "trials": 2}


@pytest.mark.parametrize(
    ("family", "prior", "params"),
    [
        ("beta-binomial", {"mean": 0.3, "sample_size": 20}, {"alpha": 6, "beta": 14}),
        ("beta-binomial", {"mean": 0.5, "sd": 0.25}, {"alpha": 1.5, "beta": 1.5}),
        ("beta-binomial", {"name": "jeffreys"}, {"alpha": 0.5, "beta": 0.5}),
        ("gamma-poisson", {"mean": 3, "sample_size": 4}, {"shape": 12, "rate": 4}),
        ("gamma-exponential", {"mean": 2, "sample_size": 4}, {"shape": 4, "rate": 2}),
        ("gamma-poisson", {"shape": 2, "scale": 4}, {"shape": 2, "rate": 0.25}),
        ("normal-known-mean", {"mean": 2, "sd": 1}, {"shape": 6, "scale": 10}),
        ("normal-known-variance", {"mean": 2, "variance": 9}, {"mean": 2, "sd": 3}),
    ],
)
def test_prior_forms(family, prior, params):
    assert ask(family, prior=prior)["posterior"]["params"] == pytest.approx(params)


@pytest.mark.parametrize("family", ["beta-binomial", "gamma-poisson", "normal-known-mean", "normal-known-variance"])
@pytest.mark.parametrize(
    "wish", [{0.5: 0.2, 0.9: 0.4}, {0.975: 0.9, 0.025: 1e-6}, {0.1: 0.5, 0.99: 0.50001}, {0.49: 0.01, 0.51: 0.99}]
)
def test_a_prior_from_quantiles_has_them(family, wish):
    prior = {"quantiles": [{"p": p, "value": value} for p, value in wish.items()]}
    quantiles = ask(family, prior=prior, quantiles=list(wish))["prior"]["quantiles"]
    assert {each["p"]: each["value"] for each in quantiles} == pytest.approx(wish, rel=1e-9)


@pytest.mark.parametrize(("s", "n"), [(0, 1), (7, 20), (3e7, 1e9), (5e11, 1e12), (1e12, 1e12)])
@pytest.mark.parametrize(("a", "b"), [(0.001, 0.001), (2, 50), (1e12, 1e12)])
def test_binomial_evidence_and_bayes_factors_at_any_size(s, n, a, b):
    with mp.workdps(50):
        evidence = mp.log(mp.binomial(n, s) * mp.beta(mp.mpf(a) + s, mp.mpf(b) + (n - s)) / mp.beta(a, b))
    answer = ask(
        "beta-binomial",
        prior={"alpha": a, "beta": b},
        data={"successes": s, "trials": n},
        include=["evidence"],
        alternative_priors={"flat": FLAT},
    )
    assert answer["log_marginal_likelihood"] == pytest.approx(float(evidence), rel=1e-9, abs=1e-9)
    assert answer["sensitivity"]["flat"]["log_bayes_factor"] == pytest.approx(
        float(-mp.log(n + 1) - evidence), rel=1e-9, abs=1e-9
    )


@pytest.mark.parametrize(("k", "t"), [(0, 5), (3, 1), (1e12, 1e12)])
@pytest.mark.parametrize(("a", "r"), [(0.001, 0.001), (1e9, 1e9)])
def test_poisson_evidence_at_any_size(k, t, a, r):
    with mp.workdps(50):
        p = mp.mpf(r) / (mp.mpf(r) + t)
        evidence = mp.loggamma(mp.mpf(a) + k) - mp.loggamma(a) - mp.loggamma(k + 1) + a * mp.log(p) + k * mp.log1p(-p)
    answer = ask(
        "gamma-poisson", prior={"shape": a, "rate": r}, data={"events": k, "exposure": t}, include=["evidence"]
    )
    assert answer["log_marginal_likelihood"] == pytest.approx(float(evidence), rel=1e-9, abs=1e-9)


def test_a_summary_that_hides_the_evidence_still_gives_bayes_factors():
    data, wide = {"known_sd": 2, "n": 4, "mean": 1}, {"mean": 0, "sd": 3}
    answer = ask(
        "normal-known-variance",
        prior={"mean": 0, "sd": 1},
        data=data,
        include=["evidence"],
        alternative_priors={"wide": wide},
    )
    assert answer["log_marginal_likelihood"] is None
    assert answer["sensitivity"]["wide"]["log_bayes_factor"] == pytest.approx(
        stats.norm(0, 10**0.5).logpdf(1) - stats.norm(0, 2**0.5).logpdf(1)
    )


def test_an_improper_prior_has_no_figures():
    answer = ask(
        "gamma-poisson",
        prior={"name": "jeffreys"},
        data={"events": 3, "exposure": 2},
        include=["evidence", "hdi"],
        thresholds=[1],
    )
    assert answer["posterior"]["params"] == {"shape": 3.5, "rate": 2}
    assert [answer["prior"][key] for key in ("mean", "median", "hdi")] == [None] * 3
    assert answer["log_marginal_likelihood"] is None


def test_moments_that_do_not_exist_are_null():
    prior = ask("normal-known-mean", prior={"shape": 0.001, "scale": 0.001})["prior"]
    assert (prior["mean"], prior["sd"], prior["interval"]["upper"]) == (None, None, None)
    assert ask("gamma-poisson", prior={"shape": 0.001, "rate": 0.001})["prior"]["interval"]["lower"] == 0


def test_a_normal_mixture_is_worth_its_fisher_information():
    def density(x, slope=False):
        return sum(
            w * stats.norm(m, s).pdf(x) * ((m - x) / s**2 if slope else 1) for w, m, s in [(0.7, 0, 1), (0.3, 2, 4)]
        )

    information = integrate.quad(lambda x: density(x, True) ** 2 / density(x), -40, 40, points=[-3, 0, 3])[0]
    prior = mixture((0.7, {"mean": 0, "sd": 1}), (0.3, {"mean": 2, "sd": 4}))
    influence = ask("normal-known-variance", prior=prior, data={"known_sd": 5})["influence"]
    assert influence["prior_sample_size"] == pytest.approx(25 * information, rel=1e-9)


def test_predictions_scale_with_exposure_and_sample_size():
    counts = ask("gamma-poisson", prior={"shape": 6, "rate": 2}, predict={"exposure": 10, "at": [25, 2.5, -1]})[
        "predictive"
    ]
    expected = stats.nbinom(6, 2 / 12)
    assert [counts["interval"]["lower"], counts["interval"]["upper"]] == list(expected.interval(0.95))
    assert [each["probability"] for each in counts["probabilities"]] == pytest.approx([expected.pmf(25), 0, 0])
    mean = ask("normal-known-variance", prior={"mean": 0, "sd": 3}, data={"known_sd": 8}, predict={"n": 4})[
        "predictive"
    ]
    assert mean["sd"] == pytest.approx(5)


def test_a_cdf_that_reaches_p_exactly_counts():
    predictive = ask("beta-binomial", prior=FLAT, predict={"trials": 9, "quantiles": [0.1, 0.3, 0.5, 0.7]})[
        "predictive"
    ]
    assert [each["value"] for each in predictive["quantiles"]] == [0, 2, 4, 6]


def test_a_seed_fixes_the_draws():
    draws = [ask("beta-binomial", prior=FLAT, draws={"n": 3, "seed": seed})["draws"] for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2]


def test_the_explanation_holds_this_requests_numbers():
    text = ask(
        "beta-binomial", prior={"alpha": 4, "beta": 3}, data={"successes": 20, "trials": 100}, include=["explanation"]
    )["explanation"]
    for phrase in ("Beta(4, 3)", "Beta(24, 83)", "95% chance", "0.151 and 0.308", "6.5%"):
        assert phrase in text


def test_curves_are_the_densities():
    curves = ask(
        "beta-binomial", prior={"alpha": 4, "beta": 3}, data={"successes": 20, "trials": 100}, include=["curves"]
    )["curves"]
    x = np.array(curves["x"])
    assert curves["posterior"] == pytest.approx(stats.beta(24, 83).pdf(x))
    assert max(curves["likelihood"]) == pytest.approx(max(curves["posterior"]))
    assert x[np.argmax(curves["likelihood"])] == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize(
    ("change", "pointer", "advice"),
    [
        ({"data": {"successes": 3, "trials": 2}}, "/data/successes", "more than trials"),
        ({"data": {"successes": 1.00000001, "trials": 2}}, "/data/successes", "whole number"),
        ({"data": {"successes": "1", "trials": 2}}, "/data/successes", "quotes"),
        ({"data": {"successes": 1, "trials": 10**400}}, "/data/trials", "1e15"),
        ({"data": {"successes": 1}}, "/data/trials", "successes + trials; or successes + failures; or values"),
        ({"data": SOME | {"values": [1]}}, "/data", "exactly one"),
        ({"data": {"values": [1, True, 2]}}, "/data/values/2", "0, 1"),
        ({"data": SOME | {"weight": 0}}, "/data/weight", "at most 1"),
        ({"data": {"sucesses": 1}}, "/data/sucesses", "did you mean successes"),
        ({"prior": {"alpha": True, "beta": 1}}, "/prior/alpha", "not true or false"),
        ({"prior": {"alpha": float("nan"), "beta": 1}}, "/prior/alpha", "above 0"),
        ({"prior": {"mean": 0.5, "sd": 0.6}}, "/prior/sd", "= 0.5"),
        (
            {"prior": {"quantiles": [{"p": 0.5, "value": 0.4}, {"p": 0.9, "value": 0.2}]}},
            "/prior/quantiles",
            "larger p",
        ),
        (
            {"prior": {"quantiles": [{"p": 0.5, "value": 0.4}, {"p": 0.9, "value": 2}]}},
            "/prior/quantiles/1/value",
            "between 0 and 1",
        ),
        ({"prior": mixture((0, FLAT))}, "/prior/mixture", "sum above 0"),
        ({"prior": mixture(*[(1, FLAT)] * 51)}, "/prior/mixture", "50"),
        ({"alternative_priors": {"a/b": {"alpha": 1}}}, "/alternative_priors/a~1b/beta", "required"),
        ({"level": 95}, "/level", "0.95 for 95%"),
        ({"thresholds": [0.5] * 1001}, "/thresholds", "1,000"),
        ({"quantity": "rate"}, "/quantity", "probability"),
        ({"draws": {"n": 3}}, "/draws/seed", "required"),
        ({"predict": {"trials": 1_000_001}}, "/predict/trials", "1,000,000"),
        ({"figure": {"x_range": [1, 0]}}, "/figure/x_range", "low"),
    ],
)
def test_errors_point_at_the_field_and_say_how_to_mend_it(change, pointer, advice):
    found, detail = refused("beta-binomial", **{"prior": FLAT, "data": SOME} | change)
    assert found == f"#{pointer}"
    assert advice in detail


@pytest.mark.parametrize(
    ("family", "body", "pointer"),
    [
        ("gamma-poisson", {"prior": {"name": "jeffreys"}}, "/prior"),
        ("gamma-poisson", {"prior": mixture((1, {"name": "jeffreys"}))}, "/prior/mixture/0/prior"),
        (
            "gamma-poisson",
            {"prior": {"shape": 1, "rate": 1}, "data": {"values": [0, 1], "exposures": [0, 0]}},
            "/data/exposures/1",
        ),
        (
            "gamma-poisson",
            {"prior": {"shape": 1, "rate": 1}, "data": {"values": [0, 1], "exposures": [1]}},
            "/data/exposures",
        ),
        ("gamma-poisson", {"prior": {"shape": 1, "rate": 1e308}, "data": {"events": 1, "exposure": 1e308}}, "/data"),
        ("normal-known-variance", {"prior": {"mean": 0, "sd": 1}, "data": {"values": [1]}}, "/data/known_sd"),
        (
            "normal-known-mean",
            {"prior": {"shape": 1, "scale": 1}, "data": {"known_mean": 0, "values": [1e200]}},
            "/data/values",
        ),
        ("normal", {"prior": {"name": "reference"}, "data": {"values": [0.1, 0.1, 0.1]}}, "/prior"),
        ("uniform", {"prior": {"minimum": 1, "shape": 1}, "data": {"values": [1] * 2_000_001}}, "/data/values"),
    ],
)
def test_requests_with_no_answer_are_refused(family, body, pointer):
    assert refused(family, **body)[0] == f"#{pointer}"


@pytest.mark.parametrize(
    "text", [b"", b'{"prior": ', b"\xff\xfe{\x00", b'{"a": 1, "a": 2}', b"[" * 100_000, b'{"quantity": "\\ud800"}']
)
def test_broken_json_is_a_400(text):
    assert send("beta-binomial", "update", text).status_code == 400


def test_a_bom_nulls_and_whole_floats_are_accepted():
    body = {"prior": FLAT | {"mean": None}, "data": {"successes": 3.0, "trials": 4.0}, "thresholds": None}
    assert send("beta-binomial", "update", json.dumps(body).encode("utf-8-sig")).json()["data"] == {
        "successes": 3,
        "trials": 4,
    }
    assert error_of(send("beta-binomial", "update", []))[0] == "#"
