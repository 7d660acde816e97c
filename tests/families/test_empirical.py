"""`empirical`, against product quadrature, and against the truth in seeded simulations."""

import numpy as np
import pytest
from scipy import special, stats

import conjugate_api
from tests.calls import refused
from tests.families.populations import BinomialGrid, PoissonGrid, gauss

EMPIRICAL = {"name": "empirical"}
TRAYS = {"successes": [14, 22, 9, 31, 18, 12], "trials": [40, 45, 38, 50, 42, 44]}
TAUS = [-16, -10, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4]


def posterior_of(family, quantiles=None, **data):
    return conjugate_api.batch(family, prior=EMPIRICAL, data=data, quantiles=quantiles)["posterior"]


def tally(fields, *columns):
    rows, repeats = np.unique(np.column_stack(columns), axis=0, return_counts=True)
    return dict(zip(fields, rows.T, strict=True)) | {"repeats": repeats}


def assert_row_matches(grid, posterior, row, value, size):
    """The upper end and any quantile are within a thousandth of the interval's width, and so are the moments."""
    lower, upper = posterior["interval"]["lower"][row], posterior["interval"]["upper"][row]
    close = 1e-3 * (upper - lower)
    with np.errstate(all="ignore"):
        for p, point in [(0.975, upper), *((each["p"], each["value"][row]) for each in posterior["quantiles"])]:
            assert grid.unit_below(point - close, value, size) < p < grid.unit_below(point + close, value, size)
        moments = posterior["mean"][row], posterior["sd"][row]
        assert moments == pytest.approx(grid.unit_moments(value, size), abs=close / 4)


def test_a_few_rows_have_their_marginal_posteriors():
    rows = {name: [*column, 0] for name, column in TRAYS.items()}
    posterior = posterior_of("beta-binomial", [0.025], **rows)
    grid = BinomialGrid(TRAYS, [-8, -3, -1.2, -0.6, -0.2, 0.4, 2, 8], TAUS)
    for row in (2, -1):
        assert_row_matches(grid, posterior, row, rows["successes"][row], rows["trials"][row])
        matched = stats.beta(*(column[row] for column in posterior["params"].values()))
        assert (matched.mean(), matched.std()) == pytest.approx((posterior["mean"][row], posterior["sd"][row]))


def test_many_rows_with_no_spread():
    successes = np.random.default_rng(2).binomial(2000, 0.05, 3000)
    posterior = posterior_of("beta-binomial", [0.99999], successes=successes, trials=2000)
    data = tally(BinomialGrid.fields, successes, 0 * successes + 2000)
    grid = BinomialGrid(data, special.logit([0.0494, 0.05, 0.0506]), [-12, -8, -6, -5, -4, -3.3, -2.6])
    assert_row_matches(grid, posterior, successes.argmax(), successes.max(), 2000)


def test_many_rows_of_many_sizes_with_three_events_between_them():
    exposures, events = np.geomspace(0.1, 30, 90).repeat(10), np.zeros(900)
    events[[500, 700, 890]] = 1
    posterior = posterior_of("gamma-poisson", events=events, exposure=exposures)
    grid = PoissonGrid(tally(PoissonGrid.fields, events, exposures), [-16, -11, -9, -7.5, -6, -3, 3], TAUS[1:])
    for row in (615, 890):
        assert_row_matches(grid, posterior, row, events[row], exposures[row])


def test_each_normal_rows_sd_holds_the_doubt_about_the_mean():
    values, errors = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])
    posterior = posterior_of("normal-known-variance", n=1, mean=values, known_sd=errors)
    (mean, down), (tau, across) = gauss([-300, -60, -15, 0, 8, 16, 30, 80, 300]), gauss([0, 5, 12, 25, 60, 200, 2000])
    mean, tau = mean[:, None, None], tau[:, None]
    logs = stats.norm.logpdf(values, mean, np.hypot(errors, tau)).sum(axis=-1)
    masses = special.softmax(logs + np.log(np.outer(down, across)))[..., None]
    variances = 1 / (errors**-2.0 + tau**-2)
    means = variances * (values / errors**2 + mean / tau**2)
    exact = (masses * means).sum(axis=(0, 1))
    assert posterior["mean"] == pytest.approx(exact, abs=1e-3)
    assert posterior["sd"] == pytest.approx(
        np.sqrt((masses * (variances + (means - exact) ** 2)).sum(axis=(0, 1))), rel=1e-3
    )


@pytest.mark.parametrize("healthy", [5, 20, 200, 20_000])
def test_one_failing_service_keeps_its_own_evidence(healthy):
    failures = np.random.default_rng(healthy).binomial(100_000, 0.001, healthy)
    posterior = posterior_of("beta-binomial", successes=[*failures, 20], trials=[100_000] * healthy + [100])
    assert 0.15 < posterior["mean"][-1] < 0.21
    assert np.quantile(posterior["mean"][:-1], [0.01, 0.99]) == pytest.approx(0.001, rel=0.25)


def test_a_row_far_below_the_rest_keeps_its_own_evidence():
    events = np.random.default_rng(1).poisson(1000, 300)
    posterior = posterior_of("gamma-poisson", events=[*events, 3], exposure=1)
    assert posterior["interval"]["upper"][-1] < 12
    assert np.median(posterior["sd"]) < 12  # A row's own data alone would leave 32.


EFFECTS = {
    "normal": lambda rng, n: rng.normal(0, 1.5, n),
    "heavy tails": lambda rng, n: rng.standard_t(3, n),
    "sparse": lambda rng, n: rng.normal(0, 5, n) * (rng.random(n) < 0.1),
}


@pytest.mark.parametrize("effects", EFFECTS)
def test_intervals_hold_the_truth_in_all_rows_and_in_clear_ones(effects):
    rng = np.random.default_rng(7)
    truths, errors = EFFECTS[effects](rng, 10_000), rng.uniform(0.5, 1.5, 10_000)
    estimates = rng.normal(truths, errors)
    interval = posterior_of("normal-known-variance", n=1, mean=estimates, known_sd=errors)["interval"]
    holds = (interval["lower"] <= truths) & (truths <= interval["upper"])
    assert holds.mean() > 0.94
    assert holds[abs(estimates) > 3 * errors].mean() > 0.92


def test_sparse_counts_of_any_size_are_answered():
    rng = np.random.default_rng(3)
    exposures, rates = rng.lognormal(0, 1, 20_000), rng.gamma(1, 0.03, 20_000)
    interval = posterior_of("gamma-poisson", events=rng.poisson(rates * exposures), exposure=exposures)["interval"]
    assert np.mean((interval["lower"] <= rates) & (rates <= interval["upper"])) > 0.9


def test_rows_with_no_event_at_all_are_answered():
    assert posterior_of("gamma-poisson", events=[0] * 30, exposure=10)["interval"]["upper"] == pytest.approx(
        0.02, abs=0.015
    )


def test_an_exposure_beyond_reason_is_refused():
    assert (
        "extreme"
        in refused("gamma-poisson", "batch", prior=EMPIRICAL, data={"events": [1, 2, 3], "exposure": [1, 1e300, 2]})[1]
    )
