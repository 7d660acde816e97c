"""Each closed form for a mean, an sd or the mean of a reciprocal, against a sum or an integral of the density."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate

from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, GammaPower, InverseGamma
from conjugate_api.distributions.continuous.gamma_ratio import GammaRatio, SometimesZero
from conjugate_api.distributions.continuous.pareto import Pareto, UniformUnderPareto
from conjugate_api.distributions.continuous.revenue_per_visitor import RevenuePerVisitor
from conjugate_api.distributions.continuous.share import Survival
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.discrete.beta_binomial import BetaBinomial
from conjugate_api.distributions.discrete.beta_negative_binomial import BetaNegativeBinomial
from conjugate_api.distributions.discrete.negative_binomial import NegativeBinomial
from conjugate_api.distributions.mixtures.mixture import Mixture

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def made(kind, *params):
    return kind(*map(np.float64, params))


WITH_A_RECIPROCAL = {
    "beta": made(Beta, 4, 7),
    "gamma": made(Gamma, 5, 3),
    "inverse gamma": made(InverseGamma, 9, 3),
    "a power of a gamma": made(GammaPower, 6, 2, -0.5, 3),
    "pareto": made(Pareto, 2, 9),
    "survival": Survival(made(Gamma, 3, 5)),
    "mixture": Mixture([0.3, 0.7], [made(Gamma, 5, 3), made(Gamma, 40, 7)]),
}
CONTINUOUS = WITH_A_RECIPROCAL | {
    "student's t": made(StudentT, 9, 3, 2),
    "a ratio of gammas": made(GammaRatio, 3, 10, 4),
    "uniform under a pareto": UniformUnderPareto(made(Pareto, 2, 9)),
    "revenue per visitor": RevenuePerVisitor(made(Beta, 4, 7), np.float64(9), np.float64(30)),
}
COUNTS = {
    "beta-binomial": made(BetaBinomial, 30, 2, 5),
    "beta negative binomial": made(BetaNegativeBinomial, 3, 12, 5),
    "negative binomial": made(NegativeBinomial, 4, 2, 3),
}


def expected(distribution, power):
    def integrand(x):
        return x**power * np.exp(distribution.log_density(np.float64(x)))

    lowest, highest = distribution.support
    edges = np.unique([lowest, *(distribution.quantile(np.float64(p)) for p in (0.01, 0.5, 0.99)), highest])
    return sum(integrate.quad(integrand, *pair)[0] for pair in pairwise(edges))


@pytest.mark.parametrize("name", CONTINUOUS)
def test_the_mean_and_sd_of_a_continuous_distribution(name):
    distribution = CONTINUOUS[name]
    mean, square = expected(distribution, 1), expected(distribution, 2)
    assert [distribution.mean, distribution.sd] == pytest.approx([mean, np.sqrt(square - mean**2)], rel=1e-6)


@pytest.mark.parametrize("name", WITH_A_RECIPROCAL)
def test_the_mean_of_a_reciprocal(name):
    distribution = WITH_A_RECIPROCAL[name]
    assert distribution.reciprocal_mean == pytest.approx(expected(distribution, -1), rel=1e-6)


@pytest.mark.parametrize("name", COUNTS)
def test_the_mean_and_sd_of_counts(name):
    distribution = COUNTS[name]
    counts = np.arange(min(distribution.support[1], 5000) + 1.0)
    masses = np.exp(distribution.log_density(counts))
    mean = masses @ counts
    assert [distribution.mean, distribution.sd] == pytest.approx([mean, np.sqrt(masses @ (counts - mean) ** 2)])


def test_an_amount_that_is_sometimes_zero():
    amount = made(Gamma, 5, 3)
    mean, square = 0.2 * expected(amount, 1), 0.2 * expected(amount, 2)
    distribution = SometimesZero(np.float64(0.2), np.float64(0.8), amount)
    assert [distribution.mean, distribution.sd] == pytest.approx([mean, np.sqrt(square - mean**2)])
