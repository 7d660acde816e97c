"""Closed forms at the edges: tails that barely have a mean, levels next to 1, and densities too narrow for doubles."""

import math

import pytest
from scipy import stats

from tests.calls import ask, mixture, refused


@pytest.mark.parametrize("excess", [0.1, 1e-3, 1e-6, 1e-11])
@pytest.mark.parametrize("best", ["highest", "lowest"])
def test_a_loss_beside_a_tail_that_barely_has_a_mean(excess, best):
    """The heavy group is always the higher, so the loss is the difference of the means."""
    shapes = 1 + excess, 1 + 10 * excess
    groups = {
        "heavy": {"prior": mixture(*((1, {"minimum": 10, "shape": shape}) for shape in shapes))},
        "light": {"prior": {"minimum": 1, "shape": 1000}},
    }
    answer = ask("uniform", "compare", groups=groups, best=best)["groups"]
    gap = sum(5 * shape / (shape - 1) for shape in shapes) - 1000 / 999
    losses = [answer[name]["expected_loss"] for name in ("heavy", "light")]
    assert losses[:: 1 if best == "highest" else -1] == pytest.approx([0, gap], rel=1e-10, abs=1e-10)


def test_a_loss_between_two_heavy_tails():
    """The lesser of two Paretos with one minimum is a Pareto with the sum of their shapes."""
    groups = {name: {"prior": {"minimum": 3, "shape": shape}} for name, shape in (("a", 1.0001), ("b", 1.5))}
    answer = ask("uniform", "compare", groups=groups)["groups"]
    least = 3 * 2.5001 / 1.5001
    assert answer["a"]["expected_loss"] == pytest.approx(9 - least, rel=1e-9)
    assert answer["b"]["expected_loss"] == pytest.approx(3 * 1.0001 / (1.0001 - 1) - least, rel=1e-9)


@pytest.mark.parametrize("x", [-7e-9, 1e-5, -0.99, 3])
def test_one_degree_of_freedom_is_cauchy(x):
    answer = ask("normal", prior={"mu": 0, "kappa": 1, "shape": 0.5, "scale": 0.5}, thresholds=[x])
    assert answer["posterior"]["exceedance"][0]["below"] == pytest.approx(0.5 + math.atan(x) / math.pi, abs=1e-15)


@pytest.mark.parametrize("level", [0.9999, 0.99999, 0.9999999, 1 - 1e-12])
def test_a_u_shaped_density_at_a_high_level(level):
    left, right = ask("beta-binomial", prior={"name": "jeffreys"}, include=["hdi"], level=level)["posterior"]["hdi"]
    edge = stats.arcsine.ppf(level / 2)
    assert [*left.values(), *right.values()] == pytest.approx([0, edge, 1 - edge, 1], abs=1e-10)


def test_two_peaks_at_a_low_level():
    prior = mixture((1, {"mean": -20, "sd": 1}), (1, {"mean": 20, "sd": 1}))
    pieces = ask("normal-known-variance", prior=prior, include=["hdi"], level=1e-7)["posterior"]["hdi"]
    reach = stats.norm.ppf(0.5 + 0.5e-7)
    ends = [end for piece in pieces for end in piece.values()]
    assert ends == pytest.approx([-20 - reach, -20 + reach, 20 - reach, 20 + reach], abs=1e-9)


def test_a_mixture_narrower_than_the_gap_between_doubles_is_refused():
    prior = mixture((1, {"mean": 1e18, "sd": 1}), (1, {"mean": 1e18, "sd": 2}))
    assert "too extreme" in refused("normal-known-variance", prior=prior)[1]


def test_a_comparison_of_rates_near_the_smallest_double():
    """A ratio of gammas with one rate is beta prime, whatever that rate is."""
    groups = {name: {"prior": {"shape": shape, "rate": 1e308}} for name, shape in (("a", 1e6), ("b", 1.001e6))}
    answer = ask("gamma-poisson", "compare", groups=groups, control="a")["groups"]["b"]["versus_control"]
    assert answer["probability_better"] == pytest.approx(stats.betaprime.sf(1, 1.001e6, 1e6), abs=1e-8)


def test_a_mean_whose_scale_overflows():
    prior = mixture(*[(1, {"shape": 1e6, "rate": 1e308})] * 2)
    data = {"known_shape": 4, "n": [0, 0], "sum": 0}
    answer = ask("gamma-known-shape", "batch", prior=prior, data=data, quantity="mean")
    assert answer["posterior"]["interval"]["upper"] == pytest.approx([4 / stats.gamma.ppf(0.025, 1e6) * 1e308] * 2)
