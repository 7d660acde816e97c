"""Each accelerator, beside its reference method. Each test also checks that the accelerator did not decline."""

import numpy as np
import pytest
from scipy import special

from conjugate_api.analysis import close_ranking
from conjugate_api.analysis.contrasts import Difference, Ratio
from conjugate_api.analysis.ranking import Ranking
from conjugate_api.distributions.continuous.beta import Beta, LogitBeta
from conjugate_api.distributions.continuous.gamma import Gamma, LogGamma
from conjugate_api.distributions.continuous.revenue_per_visitor import RevenuePerVisitor
from conjugate_api.distributions.mixtures.column_quantile import column_quantile
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.distributions.univariate import Linked
from conjugate_api.integrated.one_parameter import ClosedForm, Peak, Unknown
from conjugate_api.integrated.rules import checked_log_sums, even_checks
from conjugate_api.models.hierarchical.binomial import BinomialUnits
from conjugate_api.models.hierarchical.population import Population
from conjugate_api.models.hierarchical.unit_posteriors import UnitPosteriors
from conjugate_api.numerics.integration.trapezoid import Bend, nodes_about_two_bends
from conjugate_api.numerics.smooth_columns import interpolated
from conjugate_api.numerics.smooth_runs import smooth_along_runs
from conjugate_api.numerics.special import incomplete_beta

TAILS = [(0.025, 0.975), (0.5, 0.5), (0.975, 0.025)]


@pytest.fixture(autouse=True)
def _infinities_are_values():
    with np.errstate(all="ignore"):
        yield


def beta(*shapes):
    return Beta(*np.array(shapes, float))


@pytest.mark.parametrize("contrast", [Difference, Ratio])
def test_a_convolved_contrast(contrast):
    pair = contrast(beta(80, 1420), beta(95, 1100))
    assert pair._convolution
    searched = [pair.gap_link.inverse(pair._search(*tails)) for tails in TAILS]
    assert pair.quantiles(TAILS) == pytest.approx(searched, rel=1e-8)
    assert pair.tails(searched[0]) == pytest.approx(pair.at(pair.gap_link.forward(searched[0]))[:2], abs=1e-9)


def test_a_rough_contrasts_interpolated_quantiles():
    pair, probits = Difference(beta(3, 40), beta(5, 20)), special.ndtri([0.025, 0.5, 0.975]).tolist()
    assert not pair._convolution
    searched = [pair._search(*tails) for tails in TAILS]
    assert pair._interpolate(probits, pair._guesses(probits)) == pytest.approx(searched, abs=1e-9)


@pytest.mark.parametrize("highest", [True, False])
def test_a_ranking_on_an_even_grid(highest):
    groups = [beta(80, 1420), beta(95, 1400), beta(70, 1380)]
    quick = close_ranking._on_even_grid(groups, highest)
    assert np.array(quick) == pytest.approx(np.array(Ranking(groups, highest).solve()), abs=1e-10)


def test_revenue_from_its_fourier_series():
    revenue = RevenuePerVisitor(beta(60, 900), np.float64(120), np.float64(5000))
    point = revenue.linked.quantile(0.1)
    assert revenue._series.tails(point) == pytest.approx((0.1, 0.9), abs=1e-7)


def test_a_mixtures_quantile_from_its_grid():
    linked = Mixture([0.3, 0.7], [beta(4, 30), beta(25, 60)]).linked
    root = linked.grid.quantile(0.1)
    assert abs(root.place - linked.search(0.1, 0.9)) <= root.error < 1e-7


def test_quantiles_of_a_column_of_mixtures():
    shapes = np.geomspace(0.3, 3000, 300)
    linked = Mixture([0.2, 0.8], [Gamma(shapes, shapes), Gamma(5 + shapes, 1 + shapes)]).linked
    quick = column_quantile(linked, linked.parts, linked.evaluate, (0.025, 0.975))
    assert quick == pytest.approx(linked.search(0.025, 0.975), abs=1e-10)


def test_a_long_column_of_quantiles():
    def standardised(scale):
        return np.log(scale**2 * special.gammaincinv(scale**-2, 0.025))

    scales = np.linspace(0.01, 0.5, 4000)
    assert interpolated(standardised, scales) == pytest.approx(standardised(scales), abs=1e-11)


def test_beta_quantiles_by_a_taylor_step():
    a, b, p = np.geomspace(2, 5000, 200), np.full(200, 300.0), np.full(200, 0.025)
    guess = incomplete_beta._first_guess(a, b, p)
    assert incomplete_beta._refine(a, b, p, guess, 3) == pytest.approx(
        incomplete_beta._search(a, b, p, guess), abs=1e-10
    )


def test_even_nodes_over_an_unknown():
    unknown = Unknown(lambda v: 6 * (v - np.exp(v)), Peak(0, 0.4))
    conditional, x = ClosedForm(lambda v: LogGamma(4.0, -2 * np.exp(-v), -np.exp(-v))), np.linspace(-15, 1, 9)
    logs, measure = unknown._checked_sums(conditional, unknown.rule(0.03))(x).T
    assert measure.max() < conditional.tolerance
    assert logs == pytest.approx(conditional.adaptive_log_density(x, unknown.table), abs=1e-7)


@pytest.mark.parametrize(("sd", "resolved"), [(1.0, True), (0.3, False)])
def test_the_fourier_measure_tells_a_peak_that_the_nodes_miss(sd, resolved):
    nodes = np.arange(-12.1, 12, 0.5)
    ((log_sum, measure),) = checked_log_sums(-0.5 * (nodes[None] / sd) ** 2, even_checks(nodes.size))
    error = abs(0.5 * np.exp(log_sum) / (sd * np.sqrt(2 * np.pi)) - 1)
    assert (measure < 1e-5) == (error < 1e-12) == resolved


def test_nodes_about_two_bends():
    """The integrand is a plateau from each of the second bends to the first."""
    starts = np.array([-3.0, -40, -5000])
    u, log_steps = nodes_about_two_bends(-6000, 10, Bend(0.0, 1.5), Bend(starts, np.full(3, 1.5)))
    totals = (special.expit(-3 * u) * special.expit(3 * (u - starts[:, None])) * np.exp(log_steps)).sum(axis=1)
    assert totals == pytest.approx(-starts / -np.expm1(3 * starts), rel=1e-8)


@pytest.mark.parametrize("kind", [LogitBeta, lambda first, second: LogGamma(first, -np.log(second), 1.0)])
def test_a_table_of_densities_as_a_product_of_matrices(kind):
    nodes, x = kind(np.geomspace(0.01, 1e4, 30), np.geomspace(3, 2e4, 30)), np.linspace(-9, 1, 40)
    assert nodes.log_density_table(x) == pytest.approx(Linked.log_density_table(nodes, x), rel=1e-10, abs=1e-9)


def test_a_short_rule_for_the_units():
    rng = np.random.default_rng(1)
    trials = rng.integers(100, 3000, 600) * 1.0
    units = BinomialUnits.tally(rng.binomial(trials.astype(int), 0.05) * 1.0, trials, np.ones(600))
    rules = UnitPosteriors(Population(units), 0.95)
    assert rules.rule.weights.size < rules.reference.weights.size / 5
    short, full = (
        np.array(rules.under(rule, units.values[::10], units.sizes[::10]).interval(0.95))
        for rule in (rules.rule, rules.reference)
    )
    assert (abs(short - full) < 1e-3 * (full[1] - full[0])).all()


def test_two_members_at_each_spread_keep_three_moments_of_a_skewed_posterior():
    units = BinomialUnits.tally(np.array([0.0, 1, 2]), np.full(3, 400.0), np.array([30.0, 2, 1]))
    ((_, posterior),) = Population(units).posteriors
    weights, members, shares = posterior.few_populations(12)
    table = posterior.mean.table
    for power in (1, 2, 3):
        moment = weights @ (shares * members.mean**power).sum(axis=0).ravel()
        assert moment == pytest.approx(table.weights @ special.expit(table.points) ** power, rel=1e-3)


def test_a_function_along_runs_of_rows():
    runs, x = np.repeat([0.0, 1, 2], [3000, 1, 2000]), np.concatenate([np.linspace(-4, 4, n) for n in (3000, 1, 2000)])
    exact, asked = special.expit(x) + runs, []

    def function(rows):
        asked.extend(rows)
        return exact[rows]

    assert smooth_along_runs(function, runs, x, lambda *_: 1e-4) == pytest.approx(exact, abs=5e-5)
    assert len(asked) < x.size / 10
