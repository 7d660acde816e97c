"""The hierarchical families and `empirical`, against product quadrature written with SciPy alone."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from conjugate_api.families import FAMILIES
from tests.calls import ask, codes, mixture, refused, upload

REFERENCE, EMPIRICAL = {"name": "reference"}, {"name": "empirical"}
TRAYS = {"successes": [14, 22, 9, 31, 18, 12], "trials": [40, 45, 38, 50, 42, 44]}


def gauss(*edges, order=48):
    x, w = np.polynomial.legendre.leggauss(order)
    half = np.diff(edges)[:, None] / 2
    return (np.array(edges[:-1])[:, None] + half * (x + 1)).ravel(), (half * w).ravel()


def grid(log_density, means, spreads, order=48):
    """Each node's mean, spread and probability, on panels with these edges."""
    (mean, mean_weights), (spread, spread_weights) = (
        gauss(*sorted(means), order=order),
        gauss(*sorted(spreads), order=order),
    )
    mean, spread = np.meshgrid(mean, spread)
    logs = log_density(mean[..., None], spread[..., None])
    return mean, spread, special.softmax(logs + np.log(np.outer(spread_weights, mean_weights)))


def closing_in(edges, place):
    """At a small spread a unit's cdf is a step in the mean, so the panels close in on it."""
    near = place * (1 + np.outer([-1, 1], 4.0 ** -np.arange(1, 6)).ravel())
    return [*edges, *near[(near > edges[0]) & (near < edges[-1])]]


def binomial_kernel(data):
    def log_density(mean, spread):
        size, pairs = spread**-2 - 1, (data["successes"], data["trials"])
        return stats.betabinom.logpmf(*pairs, mean * size, (1 - mean) * size) @ data.get(
            "repeats", np.ones(len(pairs[0]))
        )

    return log_density


def upper_ends(answer):
    return [answer["posterior"]["marginals"][name]["interval"]["upper"] for name in ("mean", "spread", "new_unit")]


@pytest.mark.parametrize(
    ("data", "means", "spreads"),
    [
        ({"successes": [3], "trials": [10]}, [0, 0.5, 1], [0, 1]),
        (TRAYS, [0, 0.3, 0.5, 1], [0, 0.2, 1]),
        ({"successes": [0, 50, 1, 49, 0], "trials": [50] * 5}, [0, 1], [0, 1]),
        ({"successes": [0, 1, 0, 2], "trials": [900, 1500, 400, 2000]}, [0, 1e-3, 0.01, 0.1, 1], [0, 0.01, 0.1, 1]),
        ({"successes": [0, 1, 2, 3], "trials": [3] * 4, "repeats": [5e4, 3e4, 15e3, 5e3]}, [0.24, 0.26], [0.42, 0.475]),
    ],
    ids=["one unit", "a few", "huge spread", "rare events", "100,000 units"],
)
def test_binomial_units(data, means, spreads):
    answer = ask("hierarchical-binomial", prior=REFERENCE, data=data)
    ends = upper_ends(answer)
    mean, spread, masses = grid(binomial_kernel(data), [*means, ends[0]], [*spreads, ends[1]])
    assert [masses[mean > ends[0]].sum(), masses[spread > ends[1]].sum()] == pytest.approx([0.025] * 2, abs=1e-7)
    assert answer["posterior"]["mean"] == pytest.approx((masses * mean).sum(), rel=1e-6)
    lower = answer["posterior"]["marginals"]["new_unit"]["interval"]["lower"]
    mean, spread, masses = grid(binomial_kernel(data), closing_in(means, lower), spreads)
    size = spread**-2 - 1
    assert (masses * special.betainc(mean * size, (1 - mean) * size, lower)).sum() == pytest.approx(0.025, abs=1e-6)


def test_a_mean_that_moves_with_the_spread():
    data = {"successes": [0, 1, 30, 4e3, 2e5, 9e5], "trials": [1e6] * 6, "repeats": [2975, 5, 6, 8, 5, 1]}
    median = ask("hierarchical-binomial", prior=REFERENCE, data=data)["posterior"]["median"]
    mean, _, masses = grid(binomial_kernel(data), [2e-5, 3e-4, median, 3e-3, 0.04], [0.1, 0.6, 0.9, 0.997])
    assert masses[mean < median].sum() == pytest.approx(0.5, abs=1e-7)


def test_many_different_counts_are_condensed_without_loss():
    rng = np.random.default_rng(3)
    exposures = rng.uniform(0.5, 3, 150)
    values = rng.poisson(exposures * rng.gamma(4, 20, 150))
    data = {"values": values.tolist(), "exposures": exposures.tolist()}
    answer = ask("hierarchical-poisson", prior=REFERENCE, data=data, predict={"thresholds": [120], "at": [70]})
    ends = upper_ends(answer)

    def log_density(mean, spread):
        logs = stats.nbinom.logpmf(values, spread**-2, 1 / (1 + mean * exposures * spread**2))
        return logs.sum(axis=-1) - np.log(mean * (1 + spread**2))[..., 0]

    mean, spread, masses = grid(log_density, [55, ends[0], 120], [0.3, ends[1], 0.85], order=32)
    new_count = stats.nbinom(spread**-2, 1 / (1 + mean * spread**2))
    figures = [mean > ends[0], spread > ends[1], special.gammaincc(spread**-2, ends[2] / mean / spread**2)]
    assert [(masses * each).sum() for each in figures] == pytest.approx([0.025] * 3, abs=1e-7)
    assert answer["predictive"]["exceedance"][0]["above"] == pytest.approx((masses * new_count.sf(120)).sum(), rel=1e-6)
    assert answer["predictive"]["probabilities"][0]["probability"] == pytest.approx((masses * new_count.pmf(70)).sum())
    assert answer["posterior"]["mean"] is None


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


@pytest.mark.parametrize(("units", "events"), [(4, 1), (20, 40), (30, 9)])
def test_events_in_one_unit_alone(units, events):
    """With equal exposures, the flat prior on the log mean integrates out to a beta function."""

    def density(angle):  # of the spread's arctangent, which the half-Cauchy prior makes uniform
        shape = np.tan(angle) ** -2
        return np.prod([(shape + k) / (units * shape + k) * units for k in range(events)])

    answer = ask("hierarchical-poisson", prior=REFERENCE, data={"values": [0] * (units - 1) + [events]})
    spread = answer["posterior"]["marginals"]["spread"]
    ends = np.arctan([spread["interval"]["lower"], spread["median"], spread["interval"]["upper"], np.inf])
    *below, total = (integrate.quad(density, 0, end, epsabs=0)[0] for end in ends)
    assert np.divide(below, total) == pytest.approx([0.025, 0.5, 0.975], rel=1e-6)


@pytest.mark.parametrize(("zeros", "shape", "rate"), [(50, 1, 0.2), (100, 1, 0.2), (80, 0.4, 0.3)])
def test_one_event_where_the_prior_expects_many(zeros, shape, rate):
    prior, data = {"mean": {"shape": shape, "rate": rate}}, {"values": [0, 1], "repeats": [zeros, 1]}
    median = ask("hierarchical-poisson", prior=prior, data=data, quantity="spread")["posterior"]["median"]
    (log_mean, down), (log_spread, across) = gauss(-25, -12, -6, -2, 2, 8), gauss(-20, -5, 0, np.log(median), 7, 15)
    mean, spread = np.exp(log_mean)[:, None], np.exp(log_spread)
    odds = mean * spread**2
    likelihood = mean / (1 + odds) * np.exp(-(zeros + 1) * np.log1p(odds) / spread**2)
    masses = down @ (likelihood * mean**shape * np.exp(-rate * mean)) * spread / (1 + spread**2) * across
    assert masses[spread < median].sum() / masses.sum() == pytest.approx(0.5, abs=1e-6)


def test_with_no_spread_it_is_the_plain_family():
    answer = ask("hierarchical-binomial", prior={"spread": {"half_normal": 1e-6}}, data=TRAYS)
    assert upper_ends(answer)[::2] == pytest.approx([stats.beta.ppf(0.975, 107, 154)] * 2, rel=1e-6)


def test_a_mixture_for_the_mean_is_weighted_by_evidence():
    parts = [{"alpha": 2, "beta": 9}, {"alpha": 30, "beta": 30}]
    answer = ask("hierarchical-binomial", prior={"mean": mixture((1, parts[0]), (3, parts[1]))}, data=TRAYS)

    def log_density(mean, spread):
        return (
            binomial_kernel(TRAYS)(mean, spread)
            + np.log(stats.beta.pdf(mean, 2, 9) + 3 * stats.beta.pdf(mean, 30, 30))[..., 0]
        )

    mean, _, masses = grid(log_density, [0, 0.4, 1], [0, 0.2, 1])
    assert answer["posterior"]["mean"] == pytest.approx((masses * mean).sum(), rel=1e-6)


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


@pytest.mark.parametrize(
    ("copies", "means", "spreads", "close"),
    [(1, [0, 0.3, 0.5, 1], [0, 0.1, 0.3, 1], 1e-6), (200, [0.36, 0.45], [0.17, 0.3], 1e-4)],
)
def test_empirical_rows_have_their_marginal_posteriors(copies, means, spreads, close):
    rows = {name: column * copies + [0] for name, column in TRAYS.items()}
    posterior = ask("beta-binomial", "batch", prior=EMPIRICAL, data=rows)["posterior"]
    kernel = binomial_kernel(TRAYS | {"repeats": [copies] * 6})
    for row in (2, 3, -1):
        mean, spread, masses = grid(kernel, closing_in(means, posterior["interval"]["lower"][row]), spreads)
        size = spread**-2 - 1
        a, b = mean * size + rows["successes"][row], (1 - mean) * size + rows["trials"][row] - rows["successes"][row]
        assert (masses * special.betainc(a, b, posterior["interval"]["lower"][row])).sum() == pytest.approx(
            0.025, abs=close
        )
        assert posterior["mean"][row] == pytest.approx((masses * a / (a + b)).sum(), rel=close)
        assert stats.beta(*(column[row] for column in posterior["params"].values())).std() == pytest.approx(
            posterior["sd"][row]
        )


@pytest.mark.parametrize("p", [0.975, 0.99999])
def test_many_rows_with_no_spread_stay_within_a_thousandth_of_their_width(p):
    successes = np.random.default_rng(2).binomial(2000, 0.05, 3000)
    data = {"successes": successes.tolist(), "trials": 2000}
    posterior = ask("beta-binomial", "batch", prior=EMPIRICAL, data=data, quantiles=[p])["posterior"]
    interval, quantile = posterior["interval"], posterior["quantiles"][0]["value"]
    values, repeats = np.unique(successes, return_counts=True)
    kernel = binomial_kernel({"successes": values, "trials": 2000, "repeats": repeats})
    mean, spread, masses = grid(kernel, np.linspace(0.0494, 0.0506, 5), [0, 0.015])
    size = spread**-2 - 1
    for row in (0, successes.argmax()):
        a, b = mean * size + successes[row], (1 - mean) * size + 2000 - successes[row]
        ends = quantile[row] + np.array([-1e-3, 1e-3]) * (interval["upper"][row] - interval["lower"][row])
        low, high = ((masses * special.betainc(a, b, end)).sum() for end in ends)
        assert low < p < high


def test_thousands_of_rows_with_ten_events_between_them():
    successes = [1] * 10 + [0] * 2990
    answer = ask("beta-binomial", "batch", prior=EMPIRICAL, data={"successes": successes, "trials": 150})
    kernel = binomial_kernel({"successes": [0, 1], "trials": 150, "repeats": [2990, 10]})
    mean, spread, masses = grid(kernel, [1e-7, 2e-5, 4e-5, 1e-4, 1e-3], [0, 0.005, 0.03, 0.1, 0.4])
    size = spread**-2 - 1
    for row in (0, -1):
        a, b = mean * size + successes[row], (1 - mean) * size + 150 - successes[row]
        upper = answer["posterior"]["interval"]["upper"][row]
        assert (masses * special.betainc(a, b, upper)).sum() == pytest.approx(0.975, abs=1e-4)


def test_rows_with_no_spread_are_exact_up_to_a_thousand():
    successes = np.random.default_rng(4).binomial(300, 0.2, 200)
    data = {"successes": successes.tolist(), "trials": 300}
    end = ask("beta-binomial", "batch", prior=EMPIRICAL, data=data)["posterior"]["interval"]["lower"][0]
    values, repeats = np.unique(successes, return_counts=True)
    kernel = binomial_kernel({"successes": values, "trials": 300, "repeats": repeats})
    mean, spread, masses = grid(kernel, closing_in([0.185, 0.215], end), [0, 0.01, 0.07], order=24)
    size = spread**-2 - 1
    a, b = mean * size + successes[0], (1 - mean) * size + 300 - successes[0]
    assert (masses * special.betainc(a, b, end)).sum() == pytest.approx(0.025, abs=1e-6)


def test_a_pole_too_high_to_round_is_the_mode():
    prior = {"mean": {"alpha": 98.56493352847649, "beta": 0.39269461626824886}}
    assert ask("hierarchical-binomial", prior=prior, quantity="new_unit")["posterior"]["mode"] == 1


def test_too_little_data_is_refused_with_its_cause():
    assert "one event" in refused("hierarchical-poisson", prior=REFERENCE, data={"values": [0, 0]})[1]
    assert (
        "three units"
        in refused("normal-known-variance", "batch", prior=EMPIRICAL, data={"n": 1, "mean": [1, 2], "known_sd": 1})[1]
    )
    assert (
        refused("hierarchical-binomial", prior=REFERENCE, data={"successes": [1, 5], "trials": [2, 4]})[0]
        == "#/data/successes/1"
    )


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
DEER = {"values": [2, 14, 0, 7, 31, 4, 9, 1, 12]}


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
