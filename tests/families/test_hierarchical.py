"""The hierarchical families, against product quadrature and closed forms."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from conjugate_api.families import FAMILIES
from tests.calls import ask, codes, mixture, refused, upload
from tests.families.populations import BinomialGrid, PoissonGrid

REFERENCE, EMPIRICAL = {"name": "reference"}, {"name": "empirical"}
TRAYS = {"successes": [14, 22, 9, 31, 18, 12], "trials": [40, 45, 38, 50, 42, 44]}


DEER = {"values": [2, 14, 0, 7, 31, 4, 9, 1, 12]}
HERDS = {"successes": [0], "trials": [150], "repeats": [20]}
WIDE = [-64, -48, *np.arange(-36, -12, 4), *np.arange(-12, 12, 1.5), 16, 24, 40, 64]
TAUS = [-19, -13, -9, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4.2]
WIDER_TAUS = [*TAUS, *range(6, 40, 3)]
NEAR_TRAYS = [-12, -5, -2, -1.2, -0.8, -0.6, -0.4, -0.2, 0, 0.5, 1.5, 4, 12]


def half_normal(scale):
    return {"spread": {"half_normal": scale}}


def upper_ends(answer):
    return [answer["posterior"]["marginals"][name]["interval"]["upper"] for name in ("mean", "spread", "new_unit")]


GRIDS = {
    "one unit": BinomialGrid({"successes": [3], "trials": [10]}, WIDE, TAUS),
    "six trays": BinomialGrid(TRAYS, NEAR_TRAYS, TAUS),
    "trays, with both priors": BinomialGrid(
        TRAYS, NEAR_TRAYS, TAUS, {"mean": {"alpha": 2, "beta": 9}} | half_normal(0.2)
    ),
    "a huge spread": BinomialGrid({"successes": [0, 50, 1, 49, 0], "trials": [50] * 5}, WIDE, TAUS),
    "rare events": BinomialGrid({"successes": [0, 1, 0, 2], "trials": [900, 1500, 400, 2000]}, WIDE, TAUS),
    "no success": BinomialGrid(HERDS, WIDE, TAUS),
    "no success, with a stated spread": BinomialGrid(HERDS, WIDE, WIDER_TAUS, half_normal(0.2)),
    "100,000 units": BinomialGrid(
        {"successes": [0, 1, 2, 3], "trials": [3] * 4, "repeats": [5e4, 3e4, 15e3, 5e3]},
        np.linspace(-1.15, -1.05, 5),
        np.linspace(0.08, 0.2, 5),
    ),
    "a mean that moves with the spread": BinomialGrid(
        {"successes": [0, 1, 30, 4e3, 2e5, 9e5], "trials": [1e6] * 6, "repeats": [2975, 5, 6, 8, 5, 1]},
        np.linspace(-14, -1, 27),
        np.linspace(2.2, 4.8, 14),
    ),
    "deer": PoissonGrid(DEER, [*WIDE, 0.75, 2, 2.5], [*TAUS, -0.5, 0.5]),
    "deer, with both priors": PoissonGrid(
        DEER, [*WIDE, 0.75, 2, 2.5], [*TAUS, -0.5, 0.5], {"mean": {"shape": 2, "rate": 0.5}} | half_normal(1)
    ),
    "every insect in one quadrat": PoissonGrid({"values": [0, 12], "repeats": [19, 1]}, WIDE, [*TAUS, 1.5]),
    "no event": PoissonGrid({"values": [0, 0], "exposures": [1, 30], "repeats": [9, 1]}, WIDE, TAUS),
    "no event, with a stated spread": PoissonGrid({"values": [0] * 3}, WIDE, TAUS, half_normal(1)),
    "no event, with a weak prior": PoissonGrid(
        {"values": [0], "repeats": [10]},
        [-600, -300, -150, -90, *WIDE[:-2]],
        TAUS,
        {"mean": {"shape": 0.05, "rate": 0.05}},
    ),
    "one event where many were expected": PoissonGrid(
        {"values": [0, 1], "repeats": [80, 1]}, WIDE[:-2], TAUS, {"mean": {"shape": 0.4, "rate": 0.3}}
    ),
}


def update_of(grid, **fields):
    family = "hierarchical-binomial" if isinstance(grid, BinomialGrid) else "hierarchical-poisson"
    return ask(family, prior=grid.prior or REFERENCE, data=grid.data, **fields)


@pytest.mark.parametrize("case", GRIDS)
def test_every_quantity_against_a_grid(case):
    grid = GRIDS[case]
    mean, spread, new_unit = update_of(grid)["posterior"]["marginals"].values()
    with np.errstate(all="ignore"):
        found = [
            grid.mean_below(mean["interval"]["upper"]),
            grid.spread_below(spread["interval"]["upper"]),
            grid.spread_below(spread["interval"]["lower"]),
        ]
        assert found == pytest.approx([0.975, 0.975, 0.025], abs=3e-7)
        point, p = (new_unit["median"], 0.5) if case == "a huge spread" else (new_unit["interval"]["upper"], 0.975)
        assert grid.unit_below(point) == pytest.approx(p, abs=3e-7)
        assert (spread["mean"], spread["sd"]) == pytest.approx(grid.moments(lambda u, v: (grid.spread(u, v), 0)))
        if isinstance(grid, PoissonGrid) and "mean" not in grid.prior:
            assert mean["mean"] is new_unit["mean"] is None
        else:
            assert (mean["mean"], mean["sd"]) == pytest.approx(
                grid.moments(lambda u, v: grid.unit(u, v, 0, 0).mean() * np.array([[[1]], [[0]]]))
            )
            assert (new_unit["mean"], new_unit["sd"]) == pytest.approx(grid.unit_moments())


@pytest.mark.parametrize("case", ["six trays", "deer, with both priors"])
def test_evidence_is_the_grids_total(case):
    grid = GRIDS[case]
    with np.errstate(all="ignore"):
        grid.nodes()
    assert update_of(grid, include=["evidence"])["log_marginal_likelihood"] == pytest.approx(grid.log_total, abs=1e-6)


@pytest.mark.parametrize("case", ["six trays", "no success", "deer"])
def test_draws_have_the_marginals_and_the_dependence(case):
    answer, grid = update_of(GRIDS[case], draws={"n": 40_000, "seed": 1}), GRIDS[case]
    for name, marginal in answer["posterior"]["marginals"].items():
        ends = marginal["interval"]["lower"], marginal["median"], marginal["interval"]["upper"]
        shares = [np.mean(np.array(answer["draws"][name]) < end) for end in ends]
        assert shares == pytest.approx([0.025, 0.5, 0.975], abs=0.007)
    with np.errstate(all="ignore"):
        u, v, masses = grid.nodes()
    drawn = np.cov(grid.link(answer["draws"]["mean"]), np.log(answer["draws"]["spread"]))
    exact = np.cov(u.ravel(), np.log(grid.spread(u, v)).ravel(), aweights=masses.ravel(), bias=True)
    assert drawn == pytest.approx(exact, abs=0.04 * np.sqrt(exact.diagonal().prod()), rel=0.05)


def test_a_new_units_successes_are_a_mixture_of_beta_binomials():
    grid = GRIDS["six trays"]
    predictive = update_of(grid, predict={"trials": 7, "thresholds": [4], "at": [2]})["predictive"]
    u, v, masses = grid.nodes()
    kept = v > -9  # With less spread, SciPy's beta-binomial is lost in rounding, and is the binomial anyway.
    counts = np.arange(8)[:, None]
    chances = stats.betabinom.pmf(counts, 7, *grid.shapes(u[kept], v[kept])) @ masses[kept]
    chances += stats.binom.pmf(counts, 7, special.expit(u[~kept])) @ masses[~kept]
    exact = stats.rv_discrete(values=(np.arange(8), chances / chances.sum()))
    found = predictive["exceedance"][0]["above"], predictive["probabilities"][0]["probability"]
    assert (*found, predictive["mean"], predictive["sd"]) == pytest.approx(
        (exact.sf(4), exact.pmf(2), exact.mean(), exact.std())
    )


def test_many_different_counts_are_condensed_without_loss():
    rng = np.random.default_rng(3)
    exposures = rng.uniform(0.5, 3, 150)
    data = {"values": rng.poisson(exposures * rng.gamma(4, 20, 150)).tolist(), "exposures": exposures.tolist()}
    grid = PoissonGrid(data, np.linspace(4, 4.8, 5), np.linspace(-1.2, -0.15, 5), {"mean": {"shape": 1, "rate": 0.01}})
    answer = update_of(grid, predict={"exposure": 2, "thresholds": [220], "at": [70]})
    assert grid.mean_below(upper_ends(answer)[0]) == pytest.approx(0.975, abs=1e-7)
    u, v, masses = grid.nodes()
    predictive, new_count = answer["predictive"], stats.nbinom(np.exp(-2 * v), 1 / (1 + 2 * np.exp(u + 2 * v)))
    assert predictive["exceedance"][0]["above"] == pytest.approx((masses * new_count.sf(220)).sum())
    assert predictive["probabilities"][0]["probability"] == pytest.approx((masses * new_count.pmf(70)).sum())
    assert (predictive["mean"], predictive["sd"]) == pytest.approx(grid.moments(lambda u, v: new_count.stats()))


@pytest.mark.parametrize(
    ("family", "data", "median", "upper"),
    [
        ("binomial", HERDS, (2e-5, 3e-4), (1e-3, 1e-2)),
        ("poisson", {"values": [0] * 19 + [12]}, (0.3, 1.2), (2, 30)),
        ("poisson", {"values": [0, 0, 1, 0]}, (0.12, 0.5), (1, 10)),
        ("poisson", {"values": [0] * 10}, (0, 0.05), (0.2, 1)),
    ],
)
def test_the_default_follows_rare_and_patchy_data(family, data, median, upper):
    posterior = ask(f"hierarchical-{family}", prior=REFERENCE, data=data)["posterior"]
    assert median[0] < posterior["median"] < median[1]
    assert upper[0] < posterior["interval"]["upper"] < upper[1]


def test_an_arm_with_every_harm_is_not_the_safer_one():
    harms = {"placebo": [0] * 4, "drug": [4, 6, 5, 5]}
    groups = {name: {"data": {"successes": each, "trials": [500] * 4}} for name, each in harms.items()}
    answer = ask("hierarchical-binomial", "compare", prior=REFERENCE, groups=groups, best="lowest")
    assert answer["groups"]["placebo"]["probability_best"] > 0.9


def test_the_default_does_not_depend_on_the_unit_of_exposure():
    hours, years = (
        upper_ends(ask("hierarchical-poisson", prior=REFERENCE, data={"values": [0, 2, 0], "exposures": [each] * 3}))
        for each in (8760, 1)
    )
    assert np.multiply(hours, [8760, 1, 8760]) == pytest.approx(years)


@pytest.mark.parametrize(("n", "origin"), [(4, 1e9), (12, 0), (100_000, 0)])
def test_precise_estimates_give_a_t_with_one_df_less(n, origin):
    values = origin + np.random.default_rng(n).normal(0, 3, n)
    answer = ask(
        "hierarchical-normal", prior=REFERENCE, data={"values": values.tolist(), "standard_errors": [1e-5] * n}
    )
    squares, t = ((values - origin).var() * n), stats.t.ppf(0.975, n - 2)
    scale, centre = np.sqrt(squares / (n - 2)), (values - origin).mean()
    exact = [
        centre + t * scale / n**0.5,
        np.sqrt(squares / stats.chi2.ppf(0.025, n - 2)),
        centre + t * scale * (1 + 1 / n) ** 0.5,
    ]
    assert np.subtract(upper_ends(answer), [origin, 0, origin]) == pytest.approx(exact, rel=1e-6)
    if n > 4:
        sds = np.sqrt([1 / n, 1 + 1 / n]) * scale * stats.t(n - 2).std()
        marginals = answer["posterior"]["marginals"]
        assert [marginals[name]["sd"] for name in ("mean", "new_unit")] == pytest.approx(sds)
        spread = stats.invgamma((n - 2) / 2, scale=squares / 2)
        mean = np.sqrt(squares / 2) / special.poch((n - 3) / 2, 0.5)
        assert marginals["spread"]["sd"] == pytest.approx(np.sqrt(spread.mean() - mean**2), rel=1e-5)


def test_four_studies_a_group_give_a_loss_though_a_new_unit_has_no_variance():
    values = np.array([0, 3, 4, 5])
    groups = {
        name: {"data": {"values": (values + shift).tolist(), "standard_errors": [1e-6] * 4}}
        for shift, name in enumerate("ab")
    }
    answer = ask("hierarchical-normal", "compare", prior=REFERENCE, groups=groups, quantity="new_unit")
    t = stats.t(2, scale=np.sqrt(values.var() * 5 / 2))
    loss = integrate.quad(lambda x: t.cdf(x) * t.sf(x - 1), -np.inf, np.inf)[0]
    assert answer["groups"]["a"]["expected_loss"] == pytest.approx(loss, rel=1e-6)


def test_a_difference_of_new_units_may_reach_nearly_to_one():
    data = {"a": {"successes": [9, 0, 0, 0, 0, 0, 0], "trials": [1300, 970, 640, 3800, 8400, 17_000, 1150]}}
    data["b"] = {"successes": [0] * 4, "trials": [18, 8, 6, 24]}
    groups = {name: {"data": each} for name, each in data.items()}
    answer = ask("hierarchical-binomial", "compare", prior=REFERENCE, groups=groups, control="a", quantity="new_unit")
    a, b = (
        ask("hierarchical-binomial", prior=REFERENCE, data=each, draws={"n": 40_000, "seed": seed})["draws"]["new_unit"]
        for seed, each in enumerate(data.values())
    )
    interval, gaps = answer["groups"]["b"]["versus_control"]["difference"]["interval"], np.subtract(b, a)
    assert [np.mean(gaps < interval["lower"]), np.mean(gaps > interval["upper"])] == pytest.approx(
        [0.025] * 2, abs=3e-3
    )


def test_with_no_spread_it_is_the_plain_family():
    answer = ask("hierarchical-binomial", prior={"spread": {"half_normal": 1e-6}}, data=TRAYS)
    assert upper_ends(answer)[::2] == pytest.approx([stats.beta.ppf(0.975, 106.5, 153.5)] * 2, rel=1e-6)


def test_a_mixture_for_the_mean_is_weighted_by_evidence():
    parts = [{"alpha": 2, "beta": 9}, {"alpha": 30, "beta": 30}]
    answer = ask("hierarchical-binomial", prior={"mean": mixture((1, parts[0]), (3, parts[1]))}, data=TRAYS)

    grids = [BinomialGrid(TRAYS, NEAR_TRAYS, TAUS, {"mean": part}) for part in parts]
    means = [grid.unit_moments()[0] for grid in grids]
    weights = special.softmax([np.log(weight) + grid.log_total for weight, grid in zip((1, 3), grids, strict=True)])
    assert answer["posterior"]["mean"] == pytest.approx(weights @ means, rel=1e-6)


@pytest.mark.parametrize(
    ("family", "plain", "data"),
    [
        ("hierarchical-binomial", "beta-binomial", TRAYS),
        ("hierarchical-poisson", "gamma-poisson", {"values": [2, 14, 0, 7, 31, 4, 9, 1, 12]}),
        ("hierarchical-normal", "normal-known-variance", {"values": [3, 9, 4, 1], "standard_errors": [1, 2, 2, 3]}),
    ],
)
def test_a_new_units_prior_is_close_to_it(family, plain, data):
    levels = np.linspace(0.01, 0.99, 50).tolist()
    answer = ask(family, prior=REFERENCE, data=data, quantity="new_unit", quantiles=levels, include=["new_unit_prior"])
    points = [each["value"] for each in answer["posterior"]["quantiles"]]
    tails = ask(plain, prior=answer["new_unit_prior"], thresholds=points)["posterior"]["exceedance"]
    assert [each["below"] for each in tails] == pytest.approx(levels, abs=0.002)
    assert len(answer["new_unit_prior"]["mixture"]) <= 6


def test_a_pole_too_high_to_round_is_the_mode():
    prior = {"mean": {"alpha": 98.56493352847649, "beta": 0.39269461626824886}}
    assert ask("hierarchical-binomial", prior=prior, quantity="new_unit")["posterior"]["mode"] == 1


def test_too_little_data_is_refused_with_its_cause():
    assert "one unit" in refused("hierarchical-poisson", prior=REFERENCE, data={"values": []})[1]
    assert refused("hierarchical-normal", prior=half_normal(1e154), data=STUDIES)[0] == "#/prior/spread/half_normal"
    assert (
        "three units"
        in refused("normal-known-variance", "batch", prior=EMPIRICAL, data={"n": 1, "mean": [1, 2], "known_sd": 1})[1]
    )
    assert (
        refused("hierarchical-binomial", prior=REFERENCE, data={"successes": [1, 5], "trials": [2, 4]})[0]
        == "#/data/successes/1"
    )


def test_an_outlier_among_a_few_units_cannot_hide_in_the_spread_that_it_causes():
    successes = [2, 9, 4, 7, 1, 5, 3, 11, 6, 4, 2, 8, 5, 3, 0, 6, 10, 4, 1]
    for last, expected in [(12, []), (55, ["poor-fit"])]:
        data = {"successes": [*successes, last], "trials": [100] * 20}
        assert list(codes(ask("hierarchical-binomial", prior=REFERENCE, data=data))) == expected


def test_a_very_weak_prior_keeps_the_whole_of_its_long_tail():
    """With no events, the mean's log has a tail thousands long, and a new unit from there has no events either."""
    prior = {"mean": {"shape": 0.001, "rate": 0.001}}
    answer = ask(
        "hierarchical-poisson", prior=prior, data={"values": [0] * 10}, thresholds=[1e-200], quantity="new_unit"
    )
    mean = ask("hierarchical-poisson", prior=prior, data={"values": [0] * 10}, thresholds=[1e-200], quantity="mean")
    # So far down, the mean's cdf is nearly that of Gamma(0.001, 10), and a unit differs from it by a modest factor.
    expected = stats.gamma(0.001, scale=0.1).sf(1e-200)
    above = [each["posterior"]["exceedance"][0]["above"] for each in (mean, answer)]
    assert above == pytest.approx([expected, expected], abs=0.03)


def test_the_fit_checks_find_an_outlier_and_extra_zeros():
    counts = np.random.default_rng(5).negative_binomial(8, 0.3, 200).tolist()
    assert not codes(ask("hierarchical-poisson", prior=REFERENCE, data={"values": counts}))
    assert "poor-fit" in codes(ask("hierarchical-poisson", prior=REFERENCE, data={"values": [*counts, 400]}))
    assert "excess-zeros" in codes(ask("hierarchical-poisson", prior=REFERENCE, data={"values": counts + [0] * 60}))


@pytest.mark.parametrize(
    ("family", "fields"),
    [
        ("hierarchical-binomial", ["successes", "trials"]),
        ("hierarchical-normal", ["values", "standard_errors"]),
        ("weibull", ["values"]),
    ],
)
def test_a_table_updates_and_compares_its_groups(family, fields):
    pairs = list(zip(*TRAYS.values(), strict=True))
    text = "\n".join(["site,x,n", *(f"{'ab'[row % 2]},{x},{n}" for row, (x, n) in enumerate(pairs))])
    form = {"prior": REFERENCE, "columns": dict(zip(fields, "xn", strict=False)), "group_by": "site"}
    answer = upload(family, text, **form, compare={"quantity": FAMILIES[family].quantities[0]}).json()
    alone = ask(
        family, prior=REFERENCE, data=dict(zip(fields, map(list, zip(*pairs[1::2], strict=True)), strict=False))
    )
    assert answer["posterior"]["median"][1] == pytest.approx(alone["posterior"]["median"], rel=1e-12)
    assert answer["comparison"]["groups"]["b"]["posterior"]["interval"] == alone["posterior"]["interval"]
    assert "params" not in answer["posterior"]
    assert upload(family, text, "csv", **form).text.splitlines()[0].split(",")[1] == "median"


STUDIES = {"values": [-2.1, -0.4, 1.9, 0.3, -1.2, 2.4], "standard_errors": [0.2] * 6}


@pytest.mark.parametrize(
    ("family", "prior", "data", "conflicts"),
    [
        ("normal", {"mean": {"mean": 10, "sd": 1}}, STUDIES, True),
        ("normal", {"mean": {"mean": 1, "sd": 0.01}}, STUDIES, False),  # far from the pooled mean, but units differ
        ("normal", {"spread": {"half_normal": 0.1}}, STUDIES, True),
        ("normal", {"spread": {"half_normal": 1}}, STUDIES, False),
        ("normal", {"spread": {"half_normal": 0.01}}, {"values": [0, 1, -1], "standard_errors": [1, 1, 1]}, False),
        ("poisson", {"mean": {"mean": 0.5, "sd": 0.1}, "spread": {"half_normal": 1}}, DEER, True),
        ("poisson", {"mean": {"mean": 8, "sd": 4}, "spread": {"half_normal": 1}}, DEER, False),
        ("poisson", {"mean": {"shape": 0.001, "rate": 0.001}}, DEER, False),
        ("binomial", {"mean": {"name": "uniform"}}, HERDS, False),
        ("binomial", {"mean": {"alpha": 10, "beta": 1e7}}, {"successes": [0] * 4, "trials": [50] * 4}, False),
    ],
)
def test_a_prior_that_the_units_refute_is_warned_of(family, prior, data, conflicts):
    assert ("prior-data-conflict" in codes(ask(f"hierarchical-{family}", prior=prior, data=data))) == conflicts


def test_a_mixture_of_like_priors_for_a_normal_mean_equals_one_of_them():
    part = {"mean": 0, "sd": 2}
    mixture = {"mixture": [{"weight": 0.3, "prior": part}, {"weight": 0.7, "prior": part}]}
    plain, mixed = (ask("hierarchical-normal", prior={"mean": each}, data=STUDIES) for each in (part, mixture))
    assert mixed["posterior"]["interval"] == pytest.approx(plain["posterior"]["interval"])


@pytest.mark.parametrize(
    "mean", [{"alpha": 3, "beta": 9}, mixture((1, {"alpha": 3, "beta": 9}), (1, {"name": "uniform"}))]
)
def test_a_predicted_region_ranks_at_most_5000_integrated_counts(mean):
    def region(trials):
        request = {"prior": {"mean": mean}, "data": TRAYS, "predict": {"trials": trials}, "include": ["hdi"]}
        return ask("hierarchical-binomial", **request)["predictive"]["hdi"]

    assert region(50)
    assert region(6000) is None


VAGUE_RATE, VAGUE_SHARE = {"shape": 0.001, "rate": 0.001}, {"alpha": 0.01, "beta": 0.01}


@pytest.mark.parametrize(
    ("kind", "mean", "data", "warns"),
    [
        ("binomial", VAGUE_SHARE, HERDS, True),
        ("binomial", VAGUE_SHARE, {"successes": [9, 12], "trials": [9, 12]}, True),
        ("binomial", VAGUE_SHARE, TRAYS, False),
        ("binomial", {"name": "jeffreys"}, HERDS, False),
        ("poisson", VAGUE_RATE, {"values": [0, 0, 0]}, True),
        ("poisson", mixture((1, VAGUE_RATE), (1, {"shape": 2, "rate": 1})), {"values": [0, 0, 0]}, True),
        ("poisson", VAGUE_RATE, {"values": [0, 1, 0]}, False),
    ],
)
def test_a_nearly_improper_mean_warns_until_the_data_make_up_for_it(kind, mean, data, warns):
    family = f"hierarchical-{kind}"
    assert ("prior-decides" in codes(ask(family, prior={"mean": mean}, data=data))) == warns
    if warns:
        assert not codes(ask(family, prior=REFERENCE, data=data))


def test_a_new_unit_is_right_where_a_vague_mean_spans_one_half():
    """A narrow population is narrowest at a mean of ½, which here lies far from the peak of the mean."""
    trials, threshold, scale = 10, 0.2, 0.1

    def weight(u, spread, figure):
        m, size = special.expit(u), spread**-2 - 1
        a, b = m * size, special.expit(-u) * size
        likelihood = np.prod((b + np.arange(trials)) / (size + np.arange(trials)))
        return (m * special.expit(-u)) ** 0.01 * likelihood * figure(a, b)

    def total(figure, beyond):
        def given(spread):
            marks = special.logit(threshold) + spread * np.array([-12, 0, 12])
            inner = integrate.quad(weight, -40, 40, (spread, figure), points=marks, epsabs=0, epsrel=1e-8, limit=200)[0]
            return (inner + beyond) * np.exp(-((spread / scale) ** 2) / 2)

        return integrate.quad(given, 0, 0.8, points=[0.01, 0.1, 0.3], epsabs=0, epsrel=1e-7)[0]

    # Below a logit of -40, the likelihood is 1 and a new unit is below the threshold.
    expected = total(lambda a, b: special.betaincc(a, b, threshold), 0) / total(lambda *_: 1, np.exp(-0.4) / 0.01)
    request = {"prior": {"mean": VAGUE_SHARE, **half_normal(scale)}, "data": {"successes": [0], "trials": [trials]}}
    answer = ask("hierarchical-binomial", **request, quantity="new_unit", thresholds=[threshold])
    assert answer["posterior"]["exceedance"][0]["above"] == pytest.approx(expected, rel=1e-6)
