"""Quantiles, shares and the lognormal mean, against SciPy's distributions and plain sums."""

import numpy as np
import pytest
from scipy import special, stats

from tests.calls import ask, mixture, refused, send
from tests.families.models import MODELS, part_of

LEVELS = [1e-5, 0.025, 0.5, 0.99]
ASKED = [
    *(
        (name, quantity, at)
        for name in ("gamma-exponential", "weibull-known-shape", "weibull", "normal", "lognormal")
        for quantity, at in (("quantile", 0.1), ("share_above", 3.0))
    ),
    ("lognormal", "mean", None),
]


def quantiles(family, prior, quantity, at=None, **more):
    posterior = ask(family, prior=prior, quantity=quantity, at=at, quantiles=LEVELS, **more)["posterior"]
    return np.array([each["value"] for each in posterior["quantiles"]]), posterior


def test_exponential_lifetimes_in_closed_form():
    prior, rate = {"shape": 4, "rate": 3000}, stats.gamma(4, scale=1 / 3000)
    assert quantiles("gamma-exponential", prior, "quantile", 0.1)[0] == pytest.approx(-np.log(0.9) / rate.isf(LEVELS))
    values, share = quantiles("gamma-exponential", prior, "share_above", 500)
    assert values == pytest.approx(np.exp(-500 * rate.isf(LEVELS)))
    mean, square = (rate.expect(lambda r, t=t: np.exp(-t * r), ub=0.05) for t in (500, 1000))
    assert (share["mean"], share["variance"], share["mode"]) == pytest.approx((mean, square - mean**2, np.exp(-3 / 5)))


def test_a_known_shape_and_a_mixture_are_exponential_on_their_own_scale():
    parts = [(1, 3, 40.0), (2, 0.7, 5.0)]
    exponential = mixture(*((w, {"shape": a, "rate": b}) for w, a, b in parts))
    weibull = mixture(*((w, {"shape": a, "scale": b, "known_shape": 2}) for w, a, b in parts))
    values, share = quantiles("weibull-known-shape", weibull, "share_above", 1.5)
    below = sum(w * stats.gamma(a, scale=1 / b).sf(-np.log(values) / 1.5**2) for w, a, b in parts) / 3
    assert below == pytest.approx(LEVELS)
    assert share["mean"] == pytest.approx(sum(w * (b / (b + 1.5**2)) ** a for w, a, b in parts) / 3)
    times = quantiles("gamma-exponential", exponential, "quantile", 0.1)[0]
    assert quantiles("weibull-known-shape", weibull, "quantile", 0.1)[0] == pytest.approx(np.sqrt(times))


@pytest.mark.parametrize(("n", "at"), [(2, 0.5), (3, 0.9), (10, 0.01), (300, 0.999)])
def test_a_normal_quantile_is_a_noncentral_t(n, at):
    exact = stats.nct(n - 1, special.ndtri(at) * n**0.5, loc=7, scale=2 / n**0.5)
    values, posterior = quantiles("normal", {"name": "reference"}, "quantile", at, data={"n": n, "mean": 7, "sd": 2})
    assert exact.cdf(values) == pytest.approx(LEVELS, rel=1e-6)
    assert posterior["mean"] == (pytest.approx(exact.mean()) if n > 2 else None)
    assert posterior["sd"] == (pytest.approx(exact.std()) if n > 3 else None)


@pytest.mark.parametrize(("kappa", "shape"), [(3, 1), (12, 5.5), (0.01, 40), (2000, 3), (1e10, 5e9)])
def test_a_lognormal_population_against_a_sum_over_its_variance(kappa, shape):
    prior = {"mu": 1, "kappa": kappa, "shape": shape, "scale": 0.04 * shape}
    u = np.linspace(-10 / shape**0.5 - 30 / shape, min(10 / shape**0.5, 5), 20_001)
    mass, sd = special.softmax(-shape * (np.expm1(u) - u)), 0.2 * np.exp(-u / 2)
    limit = np.exp(1.5)
    log_means = {  # the log mean at which each quantity is x
        ("mean", None): lambda x: np.log(x) - sd**2 / 2,
        ("quantile", 0.95): lambda x: np.log(x) - special.ndtri(0.95) * sd,
        ("share_above", limit): lambda x: 1.5 + special.ndtri(x) * sd,
    }
    for (quantity, at), log_mean in log_means.items():
        values, posterior = quantiles("lognormal", prior, quantity, at)
        for p, x in zip(LEVELS, values, strict=True):
            if x not in (0, 1):  # which is all that a double can say of some
                assert mass @ special.ndtr((log_mean(x) - 1) * kappa**0.5 / sd) == pytest.approx(p, rel=1e-6)
        assert (posterior["mean"] is None) == (quantity != "share_above")
    assert posterior["mean"] == pytest.approx(stats.t(2 * shape, 1, 0.2 * (1 + 1 / kappa) ** 0.5).sf(1.5), rel=1e-6)


def test_the_moments_of_a_tiny_share_come_from_its_far_tail():
    """Two new values both lie above the limit with a probability that has Craig's form."""
    n, limit = 400, 14
    data = {"n": n, "mean": 0, "sd": 1}
    share = ask("normal", prior={"name": "reference"}, data=data, quantity="share_above", at=limit)["posterior"]
    h, widest = limit / (1 + 1 / n) ** 0.5, np.arctan((1 + 2 / n) ** 0.5)
    nodes, weights = special.roots_legendre(400)
    both = weights @ (1 + (h / np.sin(widest * (1 + nodes) / 2)) ** 2 / (n - 1)) ** (-(n - 1) / 2) * widest / 2 / np.pi
    assert share["mean"] == pytest.approx(stats.t(n - 1).sf(h), rel=1e-6, abs=0)
    assert share["variance"] == pytest.approx(both - share["mean"] ** 2, rel=1e-6, abs=0)


@pytest.mark.parametrize(("name", "quantity", "at"), ASKED)
def test_draws_comparisons_and_plots_agree(name, quantity, at):
    model = MODELS[name]
    asked = {"prior": model.prior, "quantity": quantity, "at": at}
    groups = {"all": {"data": model.data}, "some": {"data": part_of(model.data, slice(3))}}
    answers = [ask(name, **asked, **group, draws={"n": 10_000, "seed": i}) for i, group in enumerate(groups.values())]
    first, second = (np.array(answer["draws"][quantity], float) for answer in answers)
    assert (first < answers[0]["posterior"]["interval"]["upper"]).mean() == pytest.approx(0.975, abs=0.006)
    compared = ask(name, "compare", **asked, groups=groups, control="some")["groups"]["all"]
    assert compared["probability_best"] == pytest.approx((first > second).mean(), abs=0.02)
    gap = compared["versus_control"]["difference"]["interval"]["upper"]
    assert (first - second < gap).mean() == pytest.approx(0.975, abs=0.006)
    assert send(name, "plot", asked | groups["all"], "svg").status_code == 200


@pytest.mark.parametrize(("name", "quantity", "at"), [each for each in ASKED if each[0] != "weibull"])
def test_a_batch_row_equals_an_update(name, quantity, at):
    model = MODELS[name]
    asked = {"prior": model.prior, "quantity": quantity, "at": at, "thresholds": [0.6]}
    singles = [ask(name, **asked, data=part_of(model.data, slice(n))) for n in (6, 3)]
    columns = {key: [single["data"][key] for single in singles] for key in singles[0]["data"]}
    rows = ask(name, "batch", **asked, data=columns)["posterior"]
    assert rows["interval"]["lower"] == pytest.approx([single["posterior"]["interval"]["lower"] for single in singles])
    assert rows["exceedance"][0]["above"] == pytest.approx([s["posterior"]["exceedance"][0]["above"] for s in singles])


def test_only_the_quantity_asked_for_is_added():
    plain, asked = (
        ask("lognormal", prior=MODELS["lognormal"].prior, draws={"n": 1, "seed": 0}, **more)
        for more in ({}, {"quantity": "mean"})
    )
    assert list(plain["posterior"]["marginals"]) == list(plain["draws"]) == ["median", "log_mean", "log_variance"]
    assert list(asked["posterior"]["marginals"]) == list(asked["draws"]) == [*plain["draws"], "mean"]


def test_a_prior_too_vague_to_describe_still_gives_a_posterior():
    vague = {"mu": 0, "kappa": 0.001, "shape": 0.001, "scale": 0.001}
    asked = {"prior": vague, "data": {"n": 20, "log_mean": 1, "log_sd": 0.5}, "quantity": "mean"}
    answer = ask("lognormal", **asked)
    assert answer["prior"]["median"] is None
    assert answer["posterior"]["median"] == pytest.approx(np.exp(1.125), rel=0.01)
    assert send("lognormal", "plot", asked, "svg").status_code == 200
    compared = {"prior": vague, "groups": {name: {"data": asked["data"]} for name in "ab"}, "quantity": "mean"}
    assert send("lognormal", "compare/plot", compared, "svg").status_code == 200


@pytest.mark.parametrize(
    ("name", "quantity", "at", "words"),
    [
        ("normal", "quantile", None, "is required"),
        ("normal", "quantile", 10, "0.1 for B10"),
        ("lognormal", "share_above", 0, "above 0"),
        ("lognormal", "mean", 0.5, "only for"),
        ("gamma-exponential", None, 0.5, "only for"),
    ],
)
def test_at_must_suit_the_quantity(name, quantity, at, words):
    pointer, detail = refused(name, prior=MODELS[name].prior, quantity=quantity, at=at)
    assert pointer == "#/at"
    assert words in detail
