"""The families whose units have two arms."""

import mpmath
import numpy as np
import pytest
from scipy import optimize, special, stats

from conjugate_api import limits
from conjugate_api.families import FAMILIES
from conjugate_api.integrated.tabulated import Table
from conjugate_api.integrated.two_parameters import JointPosterior
from conjugate_api.likelihoods.two_arms import noncentral_hypergeometric
from tests.calls import ask, error_of, mixture, refused, send, upload
from tests.families.two_arms import Grid, odds_likelihood

ODDS, RATE = "hierarchical-odds-ratio", "hierarchical-rate-ratio"
REFERENCE = {"name": "reference"}
STATED = {"log_ratio": {"mean": 0.2, "sd": 1.5}, "spread": {"half_normal": 0.4}}
LEVELS = [0.5, 0.025, 0.975]


def units(family, *columns):
    return dict(zip(FAMILIES[family].data_form.kind.fields, columns, strict=True))


def tally(family, data):
    columns = [np.array(column, float) for column in data.values()]
    return FAMILIES[family].data_form.kind.tally(*columns, np.ones(columns[0].size))


def figures(summary):
    return [summary["median"], summary["interval"]["lower"], summary["interval"]["upper"]]


def codes(answer):
    return [warning["code"] for warning in answer["warnings"]]


TABLES = units(ODDS, [3, 0, 12, 7], [40, 25, 90, 7], [9, 4, 11, 3], [38, 27, 85, 8])
RATES = units(RATE, [4, 0, 13, 2], [2, 1.5, 3, 0.1], [17, 8, 9, 0], [5, 5, 4, 2])
CASES = {
    "tables with empty cells": (ODDS, TABLES, REFERENCE),
    "rates under a stated prior": (RATE, RATES, STATED),
    "all events in one arm": (RATE, units(RATE, [0, 0, 0], [1, 2, 1], [4, 9, 1], [1, 1, 1]), REFERENCE),
    "one table": (ODDS, units(ODDS, [2], [30], [9], [31]), {"spread": {"half_normal": 1}}),
}


@pytest.mark.parametrize(("family", "data", "prior"), CASES.values(), ids=CASES)
def test_every_figure_matches_a_grid(family, data, prior):
    grid, answer = Grid(data, prior), ask(family, prior=prior, data=data, include=["evidence", "units"])
    for quantity, summary in answer["posterior"]["marginals"].items():
        assert figures(summary) == pytest.approx(getattr(grid, quantity)(LEVELS), rel=3e-5), quantity
    assert answer["log_marginal_likelihood"] == pytest.approx(grid.log_evidence, abs=1e-5)
    for index, (mean, *found) in enumerate(zip(answer["units"]["mean"], *figures(answer["units"]), strict=True)):
        true_mean, *expected = grid.unit(index, LEVELS)
        assert found == pytest.approx(expected, rel=1e-3)
        assert mean is None or mean == pytest.approx(true_mean, rel=1e-3)


@pytest.mark.parametrize(
    ("family", "data", "prior"),
    [
        (RATE, RATES, STATED),
        # With no control events, the moments lie far beyond the bulk of the posterior.
        (RATE, units(RATE, [3, 5], [1, 1], [0, 0], [1, 1]), STATED | {"log_ratio": {"mean": 0, "sd": 3}}),
        # With two control events, the second moment barely exists.
        (ODDS, units(ODDS, [1, 1, 1], [30] * 3, [0, 0, 2], [30] * 3), {"spread": {"half_normal": 0.02}}),
    ],
)
def test_moments_match_a_grid(family, data, prior):
    grid, marginals = Grid(data, prior), ask(family, prior=prior, data=data)["posterior"]["marginals"]
    for quantity in ("ratio", "new_unit"):
        mean, square = (grid.moment(power, quantity == "new_unit") for power in (1, 2))
        assert marginals[quantity]["mean"] == pytest.approx(mean, rel=1e-5)
        assert marginals[quantity]["sd"] == pytest.approx(np.sqrt(square - mean**2), rel=1e-4)


def test_a_stated_prior_makes_the_ratio_lognormal():
    prior, expected = ask(RATE, prior=STATED, data=RATES)["prior"], stats.lognorm(1.5, scale=np.exp(0.2))
    assert [prior["mean"], prior["sd"], *figures(prior)] == pytest.approx(
        [expected.mean(), expected.std(), *expected.ppf(LEVELS)]
    )
    assert expected.pdf(prior["mode"] * np.array([0.999, 1, 1.001])).argmax() == 1


def test_a_moment_that_does_not_exist_is_null():
    assert ask(RATE, prior=REFERENCE, data=RATES)["posterior"]["mean"] is None
    new_unit = ask(RATE, prior=STATED | {"spread": {"half_normal": 0.7}}, data=RATES, quantity="new_unit")["posterior"]
    assert new_unit["mean"] > 0
    assert new_unit["sd"] is None


@pytest.mark.parametrize(("scale", "exists"), [(1.5, True), (2.1, False)])
def test_one_unit_gives_the_ratio_a_mean_only_under_a_narrow_prior_for_the_spread(scale, exists):
    """Given τ, the mean grows as exp(τ² / 8), and the half-normal falls as exp(-τ² / (2 · scale²))."""
    answer = ask(RATE, prior={"spread": {"half_normal": scale}}, data=units(RATE, [6], [1], [9], [1]))
    assert (answer["posterior"]["mean"] is not None) == exists


# Niel-Weise, Stijnen and van den Broek's reviews of treated catheters (2007 and 2008), with the maximum-likelihood fits
# in Stijnen, Hamza and Özdemir (2010), tables III and VIII, as R's metafor reproduces them.
CATHETERS = {
    ODDS: (
        [
            [0, 1, 2, 0, 5, 1, 1, 1, 1, 1, 0, 0, 3, 6, 0, 0, 1, 4],
            [116, 44, 208, 130, 151, 98, 174, 74, 97, 113, 66, 70, 188, 187, 118, 252, 345, 64],
            [3, 3, 9, 7, 6, 4, 3, 2, 19, 2, 7, 1, 5, 11, 0, 1, 3, 1],
            [117, 35, 195, 136, 157, 139, 177, 39, 103, 122, 64, 58, 175, 180, 105, 262, 362, 69],
        ],
        (-1.353, 0.83),
    ),
    RATE: (
        [
            [7, 8, 3, 6, 1, 1, 17, 3, 2],
            [1344, 1600, 12012, 1536, 370, 729, 6760, 1107, 320],
            [11, 8, 14, 10, 1, 8, 15, 7, 3],
            [1988, 1461, 10962, 1503, 483, 913, 6840, 1015, 440],
        ],
        (-0.476, 0.35),
    ),
}


@pytest.mark.parametrize("family", CATHETERS)
@np.errstate(all="ignore")
def test_the_likelihood_peaks_at_the_published_fit(family):
    columns, (log_ratio, spread) = CATHETERS[family]
    model = tally(family, units(family, *columns)).posterior(None, None).model
    u, v = optimize.minimize(lambda point: -model.log_likelihood(*point[:, None])[0], [-1, -1], method="Nelder-Mead").x
    assert (round(u, 3), round(np.exp(v), 2)) == (log_ratio, spread)


@pytest.mark.parametrize("cells", [(0, 9, 4, 2), (30, 500, 45, 410), (700, 3e6, 950, 2e6), (2, 1e13, 11, 3e13)])
@np.errstate(all="ignore")
def test_a_tables_likelihood_matches_the_whole_sum(cells):
    a, b, c, d = map(int, cells)
    thetas = np.array([-12, -1, -0.6, 0, 3.0])
    with mpmath.workdps(40):
        ways = {k: mpmath.binomial(a + b, k) * mpmath.binomial(c + d, a + c - k) for k in range(a + c + 1)}
        sums = [mpmath.fsum(count * mpmath.exp((k - a) * theta) for k, count in ways.items()) for theta in thetas]
        expected = [float(mpmath.log(ways[a] / total)) for total in sums]
    found, *_ = noncentral_hypergeometric(np.array(cells, float)[:, None].repeat(thetas.size, axis=1), thetas)
    assert found == pytest.approx(expected, abs=3e-8)


@pytest.mark.parametrize("family", [ODDS, RATE])
@pytest.mark.parametrize("spread", [0, 0.3])
def test_huge_counts_give_the_normal_model(family, spread):
    rng, size = np.random.default_rng(1), np.full(6, 10**13)
    treated, control = rng.binomial(size, 0.1 * rng.lognormal(-0.5, spread, 6)), rng.binomial(size, 0.1)
    cells = np.array([treated, control, size - treated, size - control], float)
    if family == RATE:
        cells = cells[:2]
    estimates = {
        "values": (np.array([1, -1, -1, 1])[: len(cells)] @ np.log(cells)).tolist(),
        "variances": (1 / cells).sum(axis=0).tolist(),
    }
    normal = ask("hierarchical-normal", prior={"mean": STATED["log_ratio"], "spread": STATED["spread"]}, data=estimates)
    data = units(family, *(column.tolist() for column in (treated, size, control, size)))
    expected, found = figures(normal["posterior"]), np.log(figures(ask(family, prior=STATED, data=data)["posterior"]))
    assert found == pytest.approx(expected, abs=1e-4 * np.ptp(expected))


@np.errstate(all="ignore")
def test_the_table_agrees_with_the_model_that_it_stands_for():
    model = tally(ODDS, TABLES).posterior(None, None).model
    table, plain = JointPosterior(Table(model)), JointPosterior(model)
    assert table.log_evidence == pytest.approx(plain.log_evidence, abs=1e-6)
    levels = np.array([1e-8, 1e-6, 0.025, 0.5])
    assert table.location.tails(plain.location.quantile(levels))[0] == pytest.approx(levels, rel=1e-5, abs=1e-10)


def test_a_step_under_a_very_wide_prior_is_integrated_without_the_table():
    prior = {"log_ratio": {"mean": 0, "sd": 100}, "spread": {"half_normal": 1e-4}}
    u = np.linspace(-700, 10, 400_001)
    cdf = np.cumsum(stats.norm(0, 100).pdf(u) * special.expit(-u) ** 98)
    answer = ask(RATE, prior=prior, data={"events": [0], "control_events": [98]})
    assert np.log(figures(answer["posterior"])) == pytest.approx(np.interp(LEVELS, cdf / cdf[-1], u), abs=2e-3)


@pytest.mark.parametrize(("family", "data"), [(ODDS, TABLES), (RATE, RATES)])
def test_requests_chain_exactly_and_their_evidence_adds_up(family, data):
    def update(prior, rows, **weight):
        some = {name: column[rows] for name, column in data.items()}
        return ask(family, prior=prior, data=some | weight, include=["evidence"])

    whole, first = update(REFERENCE, slice(None)), update(REFERENCE, slice(2, None))
    second = update(first["posterior"]["params"], slice(2))
    assert second["posterior"] == whole["posterior"]
    evidence = [each["log_marginal_likelihood"] for each in (first, second, whole)]
    assert evidence[0] + evidence[1] == pytest.approx(evidence[2], abs=1e-6)
    half = update(REFERENCE, slice(None), weight=0.5)["posterior"]["params"]
    assert update(half, slice(None), weight=0.5)["posterior"] == whole["posterior"]


def test_a_mixture_is_weighted_by_its_evidence():
    parts = [{"mean": -1, "sd": 0.3}, {"mean": 0, "sd": 2}]

    def update(part):
        return ask(RATE, prior={"log_ratio": part}, data=RATES, include=["evidence"], thresholds=[0.6])

    alone, mixed = list(map(update, parts)), update(mixture((3, parts[0]), (1, parts[1])))
    weights = np.exp([each["log_marginal_likelihood"] for each in alone]) * [3, 1]
    tails = [each["posterior"]["exceedance"][0]["above"] for each in (*alone, mixed)]
    assert tails[2] == pytest.approx(np.average(tails[:2], weights=weights))


def test_draws_and_comparisons_follow_the_posterior():
    groups = {"all": {"data": RATES}, "some": {"data": {name: column[:2] for name, column in RATES.items()}}}
    answers = [
        ask(RATE, prior=REFERENCE, draws={"n": 40_000, "seed": 1 + (each == "all")}, **groups[each]) for each in groups
    ]
    for quantity, summary in answers[0]["posterior"]["marginals"].items():
        below = np.less.outer(answers[0]["draws"][quantity], figures(summary)).mean(axis=0)
        assert below == pytest.approx(LEVELS, abs=0.007)
    contrast = ask(RATE, "compare", prior=REFERENCE, groups=groups, control="some")["groups"]["all"]["versus_control"]
    ratios = np.divide(*(each["draws"]["ratio"] for each in answers))
    assert contrast["probability_better"] == pytest.approx((ratios > 1).mean(), abs=0.008)
    assert np.less.outer(ratios, figures(contrast["ratio"])).mean(axis=0) == pytest.approx(LEVELS, abs=0.007)


def test_units_that_say_nothing_change_nothing_and_stand_for_a_new_unit():
    silent = units(ODDS, [0, 5, 0, 3], [20, 5, 0, 9], [0, 7, 2, 0], [30, 7, 10, 0])
    answer = ask(ODDS, prior=REFERENCE, data={name: silent[name] + TABLES[name] for name in TABLES}, include=["units"])
    assert answer["posterior"] == ask(ODDS, prior=REFERENCE, data=TABLES)["posterior"]
    assert (answer["data"], codes(answer)) == ({"units": 4}, [])
    assert answer["units"]["median"][:4] == pytest.approx([answer["posterior"]["marginals"]["new_unit"]["median"]] * 4)
    alone = ask(ODDS, prior=REFERENCE, data=silent, include=["units"])
    assert "No unit says anything" in alone["warnings"][0]["message"]
    # The reference prior is Beta(½, ½) on ratio / (1 + ratio).
    assert figures(alone["posterior"]) == pytest.approx(np.tan(np.pi / 2 * np.array(LEVELS)) ** 2, rel=1e-5)


def test_a_new_unit_where_a_narrow_spread_meets_a_slow_tail():
    data, prior = units(RATE, [2], [31], [0], [2]), {"spread": {"half_normal": 0.1}}
    found = ask(RATE, prior=prior, data=data, quantity="new_unit")["posterior"]
    assert figures(found) == pytest.approx(Grid(data, prior).new_unit(LEVELS), rel=1e-4)


def test_events_in_one_arm_give_only_a_bound():
    data = {"events": [0, 0, 0], "control_events": [4, 9, 1]}
    assert "only a bound" in ask(RATE, prior=REFERENCE, data=data)["warnings"][0]["message"]
    assert "prior-decides" not in codes(ask(RATE, prior=STATED, data=data))


def test_a_prior_far_from_the_data_conflicts():
    data = {"events": [40, 52, 47, 38], "control_events": [101, 95, 110, 99]}
    answer = ask(RATE, prior={"log_ratio": {"mean": 1, "sd": 0.2}, "spread": {"half_normal": 0.2}}, data=data)
    assert codes(answer) == ["prior-data-conflict"]
    assert not codes(ask(RATE, prior=STATED, data=data))


@np.errstate(all="ignore")
def test_each_units_own_interval_comes_from_its_exact_likelihood():
    family = FAMILIES[ODDS]
    best, lower, upper = family.own_estimates(family.data_form.model_validate(TABLES), 0.95)
    rows = list(zip(*TABLES.values(), strict=True))
    fits = [stats.contingency.odds_ratio([[a, n - a], [c, m - c]]) for a, n, c, m in rows]
    assert best[[0, 2]] == pytest.approx([fits[0].statistic, fits[2].statistic], rel=1e-6)
    peak, *ends = odds_likelihood(np.log([best[0], lower[0], upper[0]]), *rows[0])
    assert 2 * np.log(peak / ends) == pytest.approx([stats.chi2(1).ppf(0.95)] * 2)
    for row in (1, 3):  # These have an empty cell, and get Fisher's exact limit.
        assert best[row] == fits[row].statistic
        assert (lower[row], upper[row]) == pytest.approx(fits[row].confidence_interval(), rel=1e-6)


def test_the_forest_plot_names_each_unit_with_its_counts():
    request = {"prior": REFERENCE, "data": TABLES, "ids": list("ABCD"), "figure": {"view": "shrinkage"}}
    assert "3/40, 9/38" in send(ODDS, "plot", request, "svg").text


def test_failures_may_stand_for_trials():
    data = {"successes": [3, 0], "failures": [37, 25], "control_successes": [9, 4], "control_failures": [29, 23]}
    seen = ask(ODDS, prior=REFERENCE, data=data)["posterior"]["params"]["seen"]
    assert seen == units(ODDS, [0, 3], [25, 40], [4, 9], [27, 38]) | {"weights": [1, 1]}


@pytest.mark.parametrize(
    ("family", "changes", "pointer"),
    [
        (ODDS, {"data": TABLES | {"control_successes": [9, 28, 11, 3]}}, "#/data/control_successes/1"),
        (ODDS, {"data": TABLES | {"control_trials": [38, 27]}}, "#/data/control_trials"),
        (RATE, {"data": RATES | {"exposure": [2, 0, 0, 1]}}, "#/data/exposure/2"),
        (RATE, {"prior": {"log_ratio": {"name": "jeffreys"}}}, "#/prior/log_ratio"),
        (RATE, {"predict": {"thresholds": [1]}}, "#/predict"),
        (RATE, {"data": {name: [*range(1, limits.TWO_ARM_UNITS + 2)] for name in RATES}}, "#/data"),
    ],
)
def test_bad_requests_name_their_field(family, changes, pointer):
    assert refused(family, **{"prior": REFERENCE, "data": RATES} | changes)[0] == pointer


VISITS = "site,plot,n,hours\nA,mown,3,1\nA,rough,17,5\nB,rough,8,5\nA,mown,1,1\nB,mown,0,1.5\nC,mown,6,2\n"
BY_ARM = {"columns": {"events": "n", "exposure": "hours"}, "unit": "site", "arm": "plot", "control": "rough"}


def test_a_file_may_have_both_arms_in_a_row_or_a_row_for_each_visit():
    data = {name: column[:2] for name, column in RATES.items()}
    expected = [ask(RATE, prior=REFERENCE, data=data)["posterior"]["median"]]
    wide = upload(RATE, "a,b,c,d\n4,2,17,5\n0,1.5,8,5", prior=REFERENCE, columns=units(RATE, *"abcd")).json()
    long = upload(RATE, VISITS, prior=REFERENCE, include=["units"], **BY_ARM).json()
    assert wide["posterior"]["median"] == long["posterior"]["median"] == pytest.approx(expected)
    assert (long["units"]["ids"], codes(long)) == (["A", "B", "C"], ["one-arm"])
    assert "'C'" in long["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("file", "changes", "pointer", "cause"),
    [
        (VISITS, {"control": "wild"}, "#/control", "'mown', 'rough'"),
        (VISITS, {"control": None}, "#/control", "required"),
        (VISITS, {"unit": None}, "#/unit", "required"),
        (VISITS, {"arm": None, "control": None}, "#/columns", "`arm`"),
        (VISITS, {"columns": {"events": "n", "control_events": "hours"}}, "#/columns/control_events", "`arm`"),
        (VISITS + "C,grazed,1,1", {}, "#/arm", "it has 3"),
        (VISITS + "C,rough,1,0", {}, "#/file", "above 0 where there are events"),
    ],
)
def test_arms_that_cannot_be_paired_are_refused(file, changes, pointer, cause):
    fields = {name: value for name, value in (BY_ARM | changes).items() if value}
    found, detail = error_of(upload(RATE, file, prior=REFERENCE, **fields))
    assert found == pointer
    assert cause in detail


@pytest.mark.parametrize("events", [0, 1, 5])
def test_the_expected_loss_of_a_group_with_no_mean_against_one_with_no_sd(events):
    prior = {"spread": {"half_normal": 0.25}}
    data = {"none": units(RATE, [events], [1], [0], [1]), "one": units(RATE, [1], [1], [1], [1])}
    groups = ask(RATE, "compare", prior=prior, groups={name: {"data": each} for name, each in data.items()})["groups"]
    none, one = (Grid(each, prior, reach=60) for each in data.values())
    # The loss is the integral of P(none < x) · P(one > x) over the ratio x.
    (below, _), (_, above) = none.tails, one.tails
    assert groups["none"]["expected_loss"] == pytest.approx((below * above) @ np.exp(one.u) * one.step, rel=1e-5)
    assert groups["one"]["expected_loss"] is None


def test_groups_are_compared_when_a_far_tail_levels_off_where_its_table_ends():
    prior = {"spread": {"half_normal": 0.6}}
    data = {"a": units(ODDS, [0] * 3, [200] * 3, [1, 0, 0], [1000] * 3), "b": units(ODDS, [1], [200], [1], [1000])}
    groups = ask(ODDS, "compare", prior=prior, groups={name: {"data": each} for name, each in data.items()})["groups"]
    a, b = (Grid(each, prior, reach=60) for each in data.values())
    below, _ = a.tails
    assert groups["b"]["probability_best"] == pytest.approx(below @ b.masses.sum(axis=0), rel=1e-6)
