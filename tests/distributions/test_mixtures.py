"""A mixture's quantiles and mode are read off polynomials where that is exact enough, and searched for elsewhere."""

import mpmath as mp
import numpy as np
import pytest

from tests.calls import ask, mixture
from tests.reference import exact

# For each kind: its family, its parameters' names, and the slope of its log density.
KINDS = {
    "beta": ("beta-binomial", ("alpha", "beta"), lambda a, b, x: (a - 1) / x - (b - 1) / (1 - x)),
    "gamma": ("gamma-poisson", ("shape", "rate"), lambda shape, rate, x: (shape - 1) / x - rate),
    "normal": ("normal-known-variance", ("mean", "sd"), lambda mean, sd, x: (mean - x) / sd**2),
}


def summarise(kind, parts, **options):
    family, names, _ = KINDS[kind]
    prior = mixture(*((weight, dict(zip(names, parameters, strict=True))) for weight, *parameters in parts))
    return ask(family, prior=prior, **options)["posterior"]


def assert_quantile(kind, parts, p, x):
    figures = [(weight, getattr(exact, kind)(*parameters, x)) for weight, *parameters in parts]
    miss = sum(weight * (below - p) for weight, (below, _, _) in figures)
    assert abs(miss) / sum(weight * mp.exp(log) for weight, (_, _, log) in figures) < 2e-10 * abs(x)


def slope(kind, parts, x):
    return sum(
        weight * mp.exp(getattr(exact, kind)(*parameters, x)[2]) * KINDS[kind][2](*parameters, mp.mpf(x))
        for weight, *parameters in parts
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seed", "largest"), list(enumerate([5, 30, 30, 300, 300, 1e4, 1e7, 1e11])))
def test_quantiles_and_the_mode_match_mpmath(kind, seed, largest):
    rng = np.random.default_rng(seed)
    parts = np.column_stack([rng.random(3), largest ** rng.uniform(0.1, 1, (3, 2))]).tolist()
    answer = summarise(kind, parts, quantiles=[1e-9, 2e-6, 0.025, 0.5, 0.999])
    for quantile in answer["quantiles"]:
        assert_quantile(kind, parts, quantile["p"], quantile["value"])
    assert slope(kind, parts, answer["mode"] * (1 - 2e-10)) > 0 > slope(kind, parts, answer["mode"] * (1 + 2e-10))


def test_a_quantile_where_the_density_is_slight():
    parts = [(0.088, 0.0037, 0.0004), (0.1, 0.5, 3e-5), (0.057, 6, 152)]
    assert_quantile("gamma", parts, 0.03, summarise("gamma", parts, quantiles=[0.03])["quantiles"][0]["value"])


def test_a_search_passes_through_tails_that_underflow():
    prior = mixture((0.84327416, {"shape": 0.001, "scale": 4.42}), (0.15672584, {"shape": 493361, "scale": 972.7947}))
    sds = np.linspace(0.0431, 0.0433, 400).tolist()
    answer = ask("normal-known-mean", prior=prior, quantity="sd", quantiles=[1e-12], thresholds=sds)["posterior"]
    assert min(tails["below"] for tails in answer["exceedance"]) == 0
    below, _, _ = exact.inverse_gamma(493361, 972.7947, answer["quantiles"][0]["value"] ** 2)
    assert float(0.15672584 * below) == pytest.approx(1e-12, rel=1e-6, abs=0)


def test_parts_with_one_centre_give_exactly_that_centre():
    answer = summarise("normal", [(0.8, 0, 0.3), (0.2, 0, 25)])
    assert (answer["median"], answer["mode"]) == (0, 0)


def test_quantiles_beside_the_jumps_of_a_pareto_mixture():
    prior = mixture((0.5, {"minimum": 2, "shape": 60}), (0.5, {"minimum": 9, "shape": 3}))
    ps = [2e-6, 1e-4, 0.01, 0.499, 0.50001, 0.501, 0.9]
    values = [quantile["value"] for quantile in ask("uniform", prior=prior, quantiles=ps)["posterior"]["quantiles"]]
    exact_values = [2 * (1 - 2 * p) ** (-1 / 60) if p < 0.5 else 9 * (2 - 2 * p) ** (-1 / 3) for p in ps]
    assert values == pytest.approx(exact_values, rel=1e-10)
