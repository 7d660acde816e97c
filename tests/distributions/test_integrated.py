"""The quadrature engine, on mixtures that have a closed form."""

import numpy as np
import pytest
from scipy import stats

from conjugate_api.analysis.contrasts import Difference, Ratio
from conjugate_api.analysis.ranking import Ranking
from conjugate_api.distributions.continuous.gamma import Gamma
from conjugate_api.distributions.continuous.integrated import Integrated
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.links import IDENTITY, LOG
from conjugate_api.integrated.one_parameter import Peak, Unknown, highest_peak

LEVELS = [1e-6, 0.025, 0.5, 0.9, 1 - 1e-6]


@pytest.fixture(autouse=True)
def _infinities_are_values():
    with np.errstate(all="ignore"):
        yield


def log_gamma(shape, rate, depth=42):
    def log_density(u):
        offset = u - np.log(shape / rate)
        return shape * (offset - np.expm1(offset))

    return Unknown(log_density, highest_peak(log_density, np.zeros(1)), depth)


def gamma(shape, rate):
    table = log_gamma(shape, rate).table
    return Integrated(table, LOG, *table.moments(np.exp(table.points)))


@pytest.mark.parametrize(("shape", "rate"), [(0.05, 1), (1, 1e-9), (7, 3), (9e4, 1e3)])
def test_an_interpolated_density_has_its_quantiles_tails_and_moments(shape, rate):
    ours, exact = gamma(shape, rate), stats.gamma(shape, scale=1 / rate)
    assert [ours.quantile(p) for p in LEVELS] == pytest.approx(exact.ppf(LEVELS), rel=1e-6, abs=0)
    assert ours.tails(exact.isf(np.array([0.3, 1e-6])))[1] == pytest.approx([0.3, 1e-6], rel=1e-6, abs=0)
    assert (ours.mean, ours.sd, ours.mode) == pytest.approx((exact.mean(), exact.std(), max(shape - 1, 0) / rate))


def test_a_very_narrow_density_is_found_from_afar():
    exact = Gamma(np.float64(1e9), np.float64(1e3))  # SciPy's lower tail is wrong at this shape
    assert gamma(1e9, 1e3).quantile(np.array(LEVELS)) == pytest.approx(exact.quantile(np.array(LEVELS)), rel=1e-10)


@pytest.mark.parametrize("df", [1, 3, 40, 1e6])
def test_a_normal_with_its_precision_integrated_out_is_a_t(df):
    table = log_gamma(df / 2, df / 2).integrate_out(lambda u: Normal(5.0, np.exp(-u / 2)))
    ours = Integrated(table, IDENTITY, np.nan, np.inf)
    assert [ours.quantile(p) for p in LEVELS] == pytest.approx(stats.t(df, 5).ppf(LEVELS), rel=1e-6)
    assert ours.mode == pytest.approx(5)


@pytest.mark.parametrize("sd", [1e-7, 0.02, 50])
def test_a_conditional_may_be_far_narrower_than_the_unknown(sd):
    ours = Unknown(lambda u: -u * u / 2, Peak(0.3, 2), 42).integrate_out(lambda u: Normal(u, sd))
    assert ours.quantile(np.array(LEVELS)) == pytest.approx(stats.norm(0, np.hypot(1, sd)).ppf(LEVELS), abs=1e-6)


def test_it_is_ranked_and_contrasted_like_a_closed_form():
    shapes = [(3.0, 2.0), (40.0, 30.0)]
    ours, exact = [gamma(*each) for each in shapes], [Gamma(*np.array(each)) for each in shapes]
    assert np.array(Ranking(ours, True).solve()) == pytest.approx(np.array(Ranking(exact, True).solve()), abs=1e-7)
    for contrast in (Difference, Ratio):
        tails = [(0.025, 0.975), (0.5, 0.5)]
        assert contrast(*ours).quantiles(tails) == pytest.approx(contrast(*exact).quantiles(tails), abs=1e-6)
