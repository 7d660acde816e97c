"""Modes and highest-density regions, against brute force on scipy.stats densities."""

import numpy as np
import pytest
from scipy import stats

from tests.calls import ask, mixture

CASES = {
    "skewed": ("beta-binomial", {"alpha": 2, "beta": 9}, [(1, stats.beta(2, 9))], 1),
    "rising": ("beta-binomial", {"alpha": 3, "beta": 0.8}, [(1, stats.beta(3, 0.8))], 1),
    "u-shaped": ("beta-binomial", {"alpha": 0.4, "beta": 0.7}, [(1, stats.beta(0.4, 0.7))], 2),
    "nearly falling": ("gamma-poisson", {"shape": 1.05, "rate": 2}, [(1, stats.gamma(1.05, scale=0.5))], 1),
    "heavy": ("normal-known-mean", {"shape": 1.5, "scale": 2}, [(1, stats.invgamma(1.5, scale=2))], 1),
    "two bumps": (
        "beta-binomial",
        mixture((0.4, {"alpha": 20, "beta": 80}), (0.6, {"alpha": 70, "beta": 30})),
        [(0.4, stats.beta(20, 80)), (0.6, stats.beta(70, 30))],
        2,
    ),
    "a pole and a bump": (
        "gamma-poisson",
        mixture((0.3, {"shape": 0.5, "rate": 4}), (0.7, {"shape": 50, "rate": 10})),
        [(0.3, stats.gamma(0.5, scale=0.25)), (0.7, stats.gamma(50, scale=0.1))],
        2,
    ),
    "three bumps": (
        "normal-known-variance",
        mixture(*((1, {"mean": mean, "sd": sd}) for mean, sd in [(-9, 1), (0, 0.5), (12, 2)])),
        [(1 / 3, stats.norm(-9, 1)), (1 / 3, stats.norm(0, 0.5)), (1 / 3, stats.norm(12, 2))],
        3,
    ),
    "a sawtooth": (
        "uniform",
        mixture((1, {"minimum": 1, "shape": 8}), (1, {"minimum": 3, "shape": 40})),
        [(0.5, stats.pareto(8)), (0.5, stats.pareto(40, scale=3))],
        2,
    ),
}


@pytest.mark.parametrize(("family", "prior", "parts", "pieces"), CASES.values(), ids=CASES)
def test_the_region_holds_the_level_and_the_highest_points(family, prior, parts, pieces):
    def total(method, x):
        return sum(weight * getattr(part, method)(x) for weight, part in parts)

    posterior = ask(family, prior=prior, include=["hdi"], level=0.9)["posterior"]
    ends = np.array([[piece["lower"], piece["upper"]] for piece in posterior["hdi"]])
    assert len(ends) == pieces
    assert np.diff(total("cdf", ends)).sum() == pytest.approx(0.9, abs=1e-9)
    x = np.concatenate([part.ppf(np.linspace(1e-6, 1 - 1e-6, 20_000)) for _, part in parts])
    heights, inside = total("pdf", x), ((x >= ends[:, :1]) & (x <= ends[:, 1:])).any(axis=0)
    assert heights[inside].min() >= heights[~inside].max() * (1 - 1e-8)
    if posterior["mode"] is not None:
        assert total("pdf", posterior["mode"] * (1 + 1e-15 * (posterior["mode"] != 1))) >= heights.max() * (1 - 1e-12)


@pytest.mark.parametrize(
    ("alpha", "beta", "mode"),
    [(1, 1, None), (0.5, 0.5, None), (0.5, 3, 0), (1, 3, 0), (3, 1, 1), (1, 0.5, 1), (3, 5, 1 / 3)],
)
def test_modes_at_boundaries(alpha, beta, mode):
    assert ask("beta-binomial", prior={"alpha": alpha, "beta": beta})["posterior"]["mode"] == mode


def test_a_flat_density_gives_the_equal_tailed_interval():
    for prior in ({"name": "uniform"}, mixture((1, {"alpha": 1, "beta": 2}), (1, {"alpha": 2, "beta": 1}))):
        posterior = ask("beta-binomial", prior=prior, include=["hdi"])["posterior"]
        assert posterior["hdi"] == [pytest.approx({"lower": 0.025, "upper": 0.975})]
        assert posterior["mode"] is None


def test_counts_take_the_likeliest_values():
    predictive = ask("beta-binomial", prior={"alpha": 3, "beta": 9}, predict={"trials": 40}, include=["hdi"])[
        "predictive"
    ]
    masses = stats.betabinom(40, 3, 9).pmf(range(41))
    chosen = np.argsort(-masses)[: np.searchsorted(np.sort(masses)[::-1].cumsum(), 0.95) + 1]
    assert predictive["hdi"] == [{"lower": chosen.min(), "upper": chosen.max()}]
    assert predictive["mode"] == masses.argmax()


def test_a_region_leaves_out_a_part_with_next_to_no_weight():
    prior = mixture((1e-39, {"minimum": 2, "shape": 99}), (1, {"minimum": 5, "shape": 2}))
    posterior = ask("uniform", prior=prior, include=["hdi"], level=0.75)["posterior"]
    assert posterior["hdi"] == [pytest.approx({"lower": 5, "upper": 10})]


def test_a_region_whose_ends_overflow_has_null_ends():
    prior = {"mu": 7, "kappa": 1, "shape": 0.001, "scale": 0.001}
    assert ask("normal", prior=prior, include=["hdi"])["posterior"]["hdi"] == [{"lower": None, "upper": None}]


def test_a_region_keeps_all_of_a_spike_at_the_start_of_the_support():
    prior = mixture((0.75, {"minimum": 0.00094697, "shape": 1e7}), (0.25, {"minimum": 6, "shape": 0.005}))
    region = ask("uniform", prior=prior, include=["hdi"])["posterior"]["hdi"]
    assert region[-1]["upper"] == pytest.approx(6 * (0.25 / 0.05) ** 200, rel=1e-9)


def on_a_floor(bumps):
    return mixture(*((0.8 / len(bumps), {"alpha": a, "beta": b}) for a, b in bumps), (0.2, {"alpha": 1, "beta": 1}))


@pytest.mark.parametrize("bumps", [[(100, 300)], [(100, 900), (800, 200)]])
def test_a_region_that_reaches_a_flat_floor_follows_the_bumps_on_it(bumps):
    posterior = ask("beta-binomial", prior=on_a_floor(bumps), include=["hdi"])["posterior"]
    ends = np.array([[piece["lower"], piece["upper"]] for piece in posterior["hdi"]])
    parts = [stats.beta(*shapes) for shapes in bumps]
    cdf = 0.8 * np.mean([part.cdf(ends) for part in parts], axis=0) + 0.2 * ends
    assert np.diff(cdf).sum() == pytest.approx(0.95, abs=1e-9)
    assert len(ends) == len(bumps)
    assert np.ptp(np.logaddexp.reduce([part.logpdf(ends) for part in parts])) < 1e-7


def test_counts_on_a_flat_floor_follow_the_bump():
    answer = ask("beta-binomial", prior=on_a_floor([(100, 300)]), predict={"trials": 1000}, include=["hdi"])
    bump = stats.betabinom(1000, 100, 300).logpmf(range(1001))
    order = np.argsort(-bump)
    chosen = order[: np.searchsorted((0.8 * np.exp(bump[order]) + 0.2 / 1001).cumsum(), 0.95) + 1]
    assert answer["predictive"]["hdi"] == [{"lower": chosen.min(), "upper": chosen.max()}]
