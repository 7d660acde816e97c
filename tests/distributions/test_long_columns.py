"""Long columns take quicker routes than single numbers, and must be as accurate."""

import mpmath
import numpy as np
import pytest
from scipy import special

from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.continuous.pareto import Pareto
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.numerics.elementwise import PIECE
from conjugate_api.numerics.smooth_columns import LONG, interpolated
from conjugate_api.numerics.special.uniform_expansion import small_tail


@pytest.mark.parametrize("kind", [Beta, Gamma, lambda df, scale: StudentT(df, 0.0, scale)])
@pytest.mark.parametrize("decades", [(-1, 12), (0, 3), (3, 7)])
@pytest.mark.parametrize("p", [0.025, 0.975, 1e-6])
@np.errstate(all="ignore")
def test_quantiles_equal_those_of_short_columns(kind, decades, p):
    first, second = 10 ** np.random.default_rng(0).uniform(*decades, (2, LONG))
    expected = kind(first[:500], second[:500]).quantile(p)
    np.testing.assert_allclose(kind(first, second).quantile(p)[:500], expected, rtol=3e-11)


def test_a_function_that_is_not_smooth_is_not_interpolated():
    x = np.linspace(0, 1.1, 12)
    assert np.isnan(interpolated(lambda x: abs(x - 0.4), x)).all()
    np.testing.assert_allclose(interpolated(lambda x, y: np.exp(x * y), x, x / 2), [*np.exp(x * x / 2)[:-1], np.nan])


@pytest.mark.parametrize("kind", [Beta, Gamma, Normal, Pareto])
@pytest.mark.parametrize("p", [0.025, 0.975, 1e-9])
@np.errstate(all="ignore")
def test_a_column_of_mixtures_has_each_ones_own_quantile(kind, p):
    rng = np.random.default_rng(0)
    first, weights = 10 ** rng.uniform(-1, 4, (2, 40)), rng.uniform(size=40)
    second = first * np.exp(rng.normal(size=(2, 40)) * np.logspace(-4, 0.5, 40))  # from nearly alike to far apart

    def quantile(rows):
        return Mixture([weights[rows], 1 - weights[rows]], [kind(*first[:, rows]), kind(*second[:, rows])]).quantile(p)

    np.testing.assert_allclose(quantile(slice(None)), [quantile(row) for row in range(40)], rtol=2e-10)


@pytest.mark.parametrize("decades", [(-3, 12), (0.5, 2.5), (2, 5)])
@np.errstate(all="ignore")
def test_beta_tails_equal_those_of_short_columns(decades):
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(*decades, (2, 2 * PIECE))
    x = special.expit(np.log(a / b) + rng.normal(size=a.size) * rng.choice([0, 1, 10], a.size) * np.sqrt(1 / a + 1 / b))
    expected = np.hstack([Beta(*part[:2]).tails(part[2]) for part in np.split(np.array([a, b, x]), 8, axis=1)])
    np.testing.assert_allclose(Beta(a, b).tails(x), expected, rtol=1e-9, atol=1e-200)


@pytest.mark.parametrize(("a", "b"), [(8, 900), (15, 15), (13.5, 1e9), (60, 25), (700, 4000)])
@np.errstate(all="ignore")
def test_the_uniform_expansion_is_accurate_wherever_it_gives_a_number(a, b):
    x = special.expit(np.log(a / b) + np.array([-20, -9, -3, -1, -0.1, 0, 0.4, 2, 5, 9, 20]) * np.sqrt(1 / a + 1 / b))
    tails = [(each, small_tail(np.float64(a), np.float64(b), (a + b) * each - a)) for each in x]
    found = [(each, tail) for each, tail in tails if tail == tail]
    assert found
    for each, tail in found:
        with mpmath.workdps(120):
            below = mpmath.betainc(a, b, 0, each, regularized=True)
            assert tail == pytest.approx(float(below if (a + b) * each < a else 1 - below), rel=1e-11, abs=0)
