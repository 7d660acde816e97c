"""The surprise against sums and integrals of each model's own prior-predictive distribution."""

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, InverseGamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.continuous.pareto import Pareto
from conjugate_api.distributions.joint.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.distributions.mixtures.mixture import MixtureBelief
from conjugate_api.likelihoods.binomial import Binomial, UntilSuccesses
from conjugate_api.likelihoods.gamma import GammaRate, GammaScale, Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.normal_sample import NormalSample
from conjugate_api.likelihoods.uniform import Maximum
from conjugate_api.numerics.special.beta_comparison import beta_exceeds


@pytest.fixture(autouse=True)
def _infinities_are_values():
    with np.errstate(all="ignore"):
        yield


def made(kind, *numbers):
    return kind(*map(np.float64, numbers))


def twice_smaller(at_most, at_least):
    return np.minimum(2 * np.minimum(at_most, at_least), 1)


def summed(a, c, d, b):
    """P(Beta(a, c) > Beta(d, b)) and its complement, which for a whole d is a finite sum."""
    with mp.workdps(120):
        a, c, b, total = mp.mpf(a), mp.mpf(c), mp.mpf(b), 0
        term = mp.beta(a, c + b) / mp.beta(a, c)
        for j in range(int(d)):
            total, term = total + term, term * (b + j) * (a + j) / ((j + 1) * (a + b + c + j))
        return float(1 - total), float(total)


def test_one_beta_exceeds_another_for_shapes_of_every_size():
    rng, shapes = np.random.default_rng(0), []
    for index in range(150):
        d = np.ceil(10 ** rng.uniform(-0.5, 3))
        a, c, b = 10 ** rng.uniform(-3 if index % 2 else 0, rng.choice([1, 3, 5, 12]), 3)
        central = c * d / a * np.exp(2 * rng.normal() * min(1, np.sqrt(1 / a + 1 / c + 1 / d)))
        shapes.append((a, c, d, np.clip(central, 1e-3, 1e12) if index % 3 else b))
    shapes += [(500.5, 900.2, 450, 790.1), (2e9, 3e9, 600, 950.5)]
    exact = np.array([summed(*each) for each in shapes])
    assert np.transpose(beta_exceeds(*np.transpose(shapes))[:2]) == pytest.approx(exact, rel=1e-9, abs=1e-105)
    alone = [beta_exceeds(*np.array(each))[:2] for each in shapes]
    assert np.array(alone) == pytest.approx(exact, rel=1e-9, abs=1e-105)


@pytest.mark.parametrize("least", [0.01, 1.5, 4, 30.5, 150.5, 399.5])
def test_the_fraction_goes_deep_enough_where_it_is_slowest(least):
    """That is near the centre, with the other shapes huge. Each is worked out alone, so has only its own depth."""
    for z in (0.01, 0.5, 1, 2, 4):
        shapes = least, 1e9, 1000, 1e9 * 1000 / (max(least, 1) + z * max(least, 1) ** 0.5)
        assert beta_exceeds(*np.array(shapes))[:2] == pytest.approx(summed(*shapes), rel=3e-11, abs=0)


def test_a_flat_prior_spreads_a_trillion_trials_evenly():
    assert made(Binomial, 1e11, 9e11).surprise(made(Beta, 1, 1)) == pytest.approx(2 * (1e11 + 1) / (1e12 + 1), rel=1e-9)


@pytest.mark.parametrize(("alpha", "beta", "n"), [(11, 32, 40), (0.5, 0.5, 1), (0.01, 7.7, 300), (900.5, 2000.5, 3000)])
def test_every_count_of_successes(alpha, beta, n):
    k = np.arange(n + 1.0)
    masses = stats.betabinom.pmf(k, n, alpha, beta)
    exact, prior = twice_smaller(masses.cumsum(), masses[::-1].cumsum()[::-1]), made(Beta, alpha, beta)
    assert Binomial(k, n - k).surprise(prior) == pytest.approx(exact, rel=1e-9, abs=1e-100)
    # The cheap bound may stand in only where it changes no verdict.
    one_prior = Binomial(k, n - k).surprise_below(prior, np.full(n + 1, 0.02))
    own_priors = Binomial(k, n - k).surprise_below(Beta(alpha + 0 * k, beta + 0 * k), 0.02)
    one_by_one = np.array([Binomial(each, n - each).surprise_below(prior, 0.02) for each in k])
    for screened, digits in ((one_prior, 1e-9), (own_priors, 1e-9), (one_by_one, 1e-4)):
        assert screened[exact < 0.02] == pytest.approx(exact[exact < 0.02], rel=digits, abs=1e-100)
        assert ((screened < 0.02) == (exact < 0.02)).all()


@pytest.mark.parametrize(
    ("likelihood", "prior", "predictive"),
    [
        (lambda k: Poisson(k, np.float64(1.5)), made(Gamma, 7.5, 0.8), stats.nbinom(7.5, 0.8 / 2.3)),
        (lambda k: UntilSuccesses(np.float64(4), k), made(Beta, 9, 20), stats.betanbinom(4, 9, 20)),
    ],
)
def test_counts_with_no_upper_end(likelihood, prior, predictive):
    k = np.arange(50.0)
    exact = twice_smaller(predictive.cdf(k), predictive.sf(k - 1))
    assert likelihood(k).surprise(prior) == pytest.approx(exact, rel=1e-8)


def maximum_below(x):
    return integrate.quad(lambda bound: min(x / bound, 1) ** 5 * stats.pareto.pdf(bound, 3, scale=2), 2, np.inf)[0]


@pytest.mark.parametrize(
    ("likelihood", "prior", "tail"),
    [
        (made(GammaRate, 10, 20), made(Gamma, 2, 1400), stats.betaprime.cdf(20 / 1400, 10, 2)),
        (made(GammaRate, 0, 50), made(Gamma, 20, 20), (20 / 70) ** 20),
        (made(GammaScale, 10, 45, 0.5), made(InverseGamma, 20, 20), stats.f.sf(9, 10, 40)),
        (made(Gaussian, 4, 5, 2), made(Normal, 1, 1), stats.norm.sf(4 / 2**0.5)),
        (made(NormalSample, 9, 2, 8), NormalInverseGamma(0, 9, made(InverseGamma, 9, 9)), stats.t.sf(18**0.5, 18)),
        (made(Maximum, 5, 1), made(Pareto, 2, 3), maximum_below(1)),
        (made(Maximum, 5, 4), made(Pareto, 2, 3), 1 - maximum_below(4)),
    ],
)
def test_continuous_totals(likelihood, prior, tail):
    assert likelihood.surprise(prior) == pytest.approx(2 * tail, rel=1e-6, abs=0)


def test_a_mixture_adds_its_components_tails():
    k = np.arange(21.0)
    masses = 0.8 * stats.betabinom.pmf(k, 20, 128, 387) + 0.2 * stats.betabinom.pmf(k, 20, 1, 1)
    prior = MixtureBelief([0.8, 0.2], [made(Beta, 128, 387), made(Beta, 1, 1)])
    exact = twice_smaller(masses.cumsum(), masses[::-1].cumsum()[::-1])
    assert Binomial(k, 20 - k).surprise(prior) == pytest.approx(exact, rel=1e-9)


def test_no_data_are_no_surprise_and_an_improper_prior_has_none():
    rows = Poisson(np.array([0.0, 3, 3]), np.array([0.0, 1, 1]))
    surprise = rows.surprise(Gamma(np.array([2, 0.5, 1]), np.array([1.0, 0, 1])))
    assert surprise == pytest.approx([1, np.nan, 0.25], nan_ok=True)
