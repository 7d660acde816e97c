import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, GammaPower, InverseGamma
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.mixtures.mixture import Mixture
from tests.reference import exact
from tests.reference.errors import DISTRIBUTIONS, errors, load, row_errors

REFERENCE = load()


@pytest.mark.parametrize("name", REFERENCE)
def test_tails_quantiles_and_densities_match_mpmath(name):
    assert row_errors(DISTRIBUTIONS[name], REFERENCE[name]).max() < 1e-9


@pytest.mark.parametrize("name", REFERENCE)
def test_columns_are_as_accurate_as_single_numbers(name):
    parameters, figures = np.array([row[0] for row in REFERENCE[name]]), np.array([row[1:] for row in REFERENCE[name]])
    assert errors(DISTRIBUTIONS[name](*parameters.T), *figures.T).max() < 1e-9


@pytest.mark.parametrize(
    ("name", "parameters", "p"),
    [
        ("beta", (1000, 9090), 0.975),
        ("beta", (1000, 2e8), 0.025),
        ("beta", (10, 1e9), 0.7),
        ("beta", (1e11, 1e11), 0.3),
        ("beta", (0.5, 1e9), 1 - 1e-12),
        ("beta", (1e15, 1e15), 1e-6),
        ("beta", (1e-12, 1e15), 1 - 1e-12),
        ("student_t", (4, 0, 1), 0.49999),
        ("gamma", (1e7, 1), 1e-7),
        ("gamma", (1e9, 1), 1e-12),
        ("gamma", (1e15, 1), 1e-12),
        ("gamma", (1e-12, 1), 1 - 1e-12),
    ],
)
def test_where_scipy_is_wrong_and_at_the_limits(name, parameters, p):
    distribution = DISTRIBUTIONS[name](*np.array(parameters, float))
    x = distribution.quantile(np.float64(p))
    below, above, log_density = getattr(exact, name)(*parameters, x)
    assert abs(below - mp.mpf(p)) / mp.exp(log_density) / abs(x) < 1e-9
    assert errors(distribution, x, float(below), float(above), float(log_density)).max() < 1e-9


@pytest.mark.parametrize("shape", [1e-3, 0.7, 2.5, 40, 1e6, 1e12])
@pytest.mark.parametrize("power", [0.5, -0.5, -1, -1 / 30, 3])
def test_moments_of_gamma_powers(shape, power):
    distribution = GammaPower(*np.array([shape, 3.0, power]))
    first, second = (
        mp.rf(mp.mpf(shape), k * mp.mpf(power)) / 3 ** (k * mp.mpf(power)) if shape + k * power > 0 else mp.inf
        for k in (1, 2)
    )
    assert distribution.mean == pytest.approx(float(first), rel=1e-10)
    assert distribution.sd == pytest.approx(float(mp.sqrt(second - first**2)) if second < mp.inf else np.inf, rel=1e-10)


def test_a_quantile_outlives_the_underflow_of_its_gamma():
    sd = InverseGamma(*np.array([0.001, 0.001])).raised(0.5)
    assert sd.quantile(0.7) == pytest.approx(float(mp.sqrt(0.001 / (0.3 * mp.gamma(1.001)) ** 1000)), rel=1e-9)


shapes = st.floats(-3, 12).map(lambda exponent: np.float64(10**exponent))
shapes |= shapes.map(np.ceil)
betas, gammas = st.builds(Beta, shapes, shapes), st.builds(Gamma, shapes, shapes)
continuous = st.one_of(
    betas,
    gammas,
    st.builds(InverseGamma, shapes, shapes),
    st.builds(StudentT, shapes, st.just(0.0), shapes),
    *(st.builds(Mixture, st.just([0.3, 0.7]), st.tuples(kind, kind)) for kind in (betas, gammas)),
)


@given(continuous)
def test_quantiles_are_ordered_and_invert_tails_that_sum_to_one(distribution):
    ps = np.array([1e-12, 1e-4, 0.025, 0.4, 0.975, 1 - 1e-9])
    xs = distribution.quantile(ps)
    assert (xs[:-1] <= xs[1:]).all()
    for p, x in zip(ps, xs, strict=True):
        assert sum(distribution.tails(x)) == pytest.approx(1, abs=1e-12)
        if 1e-300 < abs(x) < np.inf:
            slack = 1e-9 * abs(x)
            assert distribution.tails(x - slack)[0] <= p * (1 + 1e-12)
            assert distribution.tails(x + slack)[1] <= (1 - p) * (1 + 1e-12)
