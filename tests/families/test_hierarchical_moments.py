"""The moments and draws of the hierarchical families: which exist, and their values against grids and closed forms."""

import numpy as np
import pytest
from scipy import special, stats

from tests.calls import ask, mixture
from tests.families.populations import BinomialGrid, PoissonGrid, gauss

REFERENCE = {"name": "reference"}
WIDE = [-64, -48, *np.arange(-36, -12, 4), *np.arange(-12, 12, 1.5)]
TAUS = [-19, -13, -9, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4.2]


def studies(count):
    return {"values": [3, 9, 4, 1, 6, 5][:count], "standard_errors": [1, 2, 2, 3, 1, 2][:count]}


@pytest.mark.parametrize(
    ("prior", "count", "has_mean", "has_sd"),
    [
        (REFERENCE, 3, False, False),
        (REFERENCE, 4, True, False),
        (REFERENCE, 5, True, True),
        ({"mean": {"mean": 0, "sd": 9}}, 3, True, False),
        ({"mean": {"mean": 0, "sd": 9}}, 4, True, True),
    ],
)
def test_each_study_gives_the_spread_one_more_moment(prior, count, has_mean, has_sd):
    spread = ask("hierarchical-normal", prior=prior, data=studies(count), quantity="spread")["posterior"]
    assert (spread["mean"] is not None, spread["sd"] is not None) == (has_mean, has_sd)


def test_a_new_estimate_and_the_draws_of_normal_units():
    data, prior = studies(6), {"spread": {"half_normal": 4}}
    answer = ask(
        "hierarchical-normal", prior=prior, data=data, predict={"standard_error": 3}, draws={"n": 40_000, "seed": 1}
    )
    (mean, down), (tau, across) = gauss(np.linspace(-30, 40, 29)), gauss(np.linspace(0, 32, 17))
    mean = mean[:, None]
    logs = sum(stats.norm.logpdf(y, mean, np.hypot(s, tau)) for y, s in zip(*data.values(), strict=True))
    masses = special.softmax(logs + stats.halfnorm(scale=4).logpdf(tau) + np.log(np.outer(down, across)))
    of_mean, of_spread = (masses * (mean - (masses * mean).sum()) ** 2).sum(), (masses * tau**2).sum()
    assert answer["predictive"]["variance"] == pytest.approx(of_mean + of_spread + 9)
    drawn = [np.var(answer["draws"]["mean"]), np.var(answer["draws"]["new_unit"])]
    assert drawn == pytest.approx([of_mean, of_mean + of_spread], rel=0.04)


@pytest.mark.parametrize(
    ("family", "grid"),
    [
        ("binomial", BinomialGrid({"successes": [2, 0], "trials": [30, 40]}, [*WIDE, 20, 40], TAUS)),
        ("poisson", PoissonGrid({"values": [2, 0]}, [*WIDE, 20, 40], TAUS)),
    ],
)
def test_a_ratio_has_a_mean_only_if_the_control_has_an_event(family, grid):
    def mean_ratio(control):
        prior = {"mean": {"alpha": 3, "beta": 9} if family == "binomial" else {"shape": 1, "rate": 4}}
        groups = {"known": {"prior": prior}, "control": {"prior": REFERENCE, "data": control}}
        answer = ask(f"hierarchical-{family}", "compare", groups=groups, control="control")
        return answer["groups"]["known"]["versus_control"]["ratio"]["mean"]

    with np.errstate(all="ignore"):
        reciprocal, _ = grid.moments(lambda u, v: (1 / grid.unit(u, v, 0, 0).mean(), 0))
    assert mean_ratio(grid.data) == pytest.approx(0.25 * reciprocal, rel=1e-5)
    assert mean_ratio(grid.data | {grid.fields[0]: [0, 0]}) is None


@pytest.mark.parametrize("as_mixture", [False, True])
def test_the_expected_loss_of_a_spread_with_no_mean_against_one_with_no_sd(as_mixture):
    vague, v = {"mean": 0, "sd": 5}, np.linspace(-30, 200, 230_001)
    data = {"none": ([1, 2], 0.6), "one": ([1, 2, 5], 1)}

    def density_of_log_spread(values, weight):
        variance, count = 1 + np.exp(2 * v), weight * len(values)
        within = -count * np.log(variance) / 2 - count * np.var(values) / variance / 2
        of_mean = stats.norm.logpdf(np.mean(values), 0, np.sqrt(25 + variance / count)) + np.log(variance) / 2
        return special.softmax(v + within + of_mean)

    # The loss is the integral of P(none < x) · P(one > x) over the spread x.
    none, one = (density_of_log_spread(*each) for each in data.values())
    below, above = none.cumsum() - none / 2, one[::-1].cumsum()[::-1] - one / 2
    groups = {
        name: {"data": {"values": values, "standard_errors": [1] * len(values), "weight": weight}}
        for name, (values, weight) in data.items()
    }
    prior = {"mean": mixture((0.5, vague), (0.5, vague)) if as_mixture else vague}
    found = ask("hierarchical-normal", "compare", prior=prior, groups=groups, quantity="spread")["groups"]["none"]
    assert found["expected_loss"] == pytest.approx(np.trapezoid(below * above * np.exp(v), v), rel=1e-5)
