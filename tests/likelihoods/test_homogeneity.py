import numpy as np
import pytest
from scipy import stats

from conjugate_api.likelihoods.binomial import Binomial, UntilSuccesses
from conjugate_api.likelihoods.gamma import GammaRate, Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.homogeneity import row_checks
from conjugate_api.likelihoods.normal_sample import NormalSample
from conjugate_api.numerics.groups import Groups


def binomial(trials, p):
    def rows(rng, n, factor):
        sizes = np.ceil(n * trials)
        successes = rng.binomial(sizes.astype(int), np.minimum(p * factor, 1))
        return Binomial(successes * 1.0, sizes - successes)

    return rows


MODELS = {
    "binomial": binomial(10, 0.3),
    "rare": binomial(5, 0.02),
    "few trials": binomial(0.1, 0.5),
    "poisson": lambda rng, n, factor: Poisson(rng.poisson(n * factor) * 1.0, n),
    "until successes": lambda rng, n, factor: UntilSuccesses(n, rng.negative_binomial(n, 0.01 * factor) * 1.0),
    "stopped at events": lambda rng, n, factor: GammaRate(n, rng.gamma(n) / factor),
    "stopped at a time": lambda rng, n, factor: GammaRate(rng.poisson(n * factor) * 1.0, n),
    "known sd": lambda rng, n, factor: Gaussian(n, rng.normal(2 * factor, 2 / n**0.5), 2.0),
    "normal": lambda rng, n, factor: NormalSample(n + 1, rng.normal(factor, (n + 1) ** -0.5), rng.chisquare(n)),
}


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("rows", [3, 12])
@np.errstate(all="ignore")
def test_like_rows_seldom_fail_and_unlike_rows_often_do(model, rows):
    rng, groups = np.random.default_rng(5), Groups(np.full(4000, rows))
    n = rng.integers(1, 40, 4000 * rows) * 1.0

    def failing(factor):
        return np.mean(next(row_checks(model(rng, n, factor), groups)).p_value < 0.01)

    assert failing(1.0) < 0.016
    assert rows == 3 or failing(rng.choice([0.2, 1.8], n.size)) > 0.2


def test_normal_rows_get_the_analysis_of_variance_of_their_values():
    samples = [[1.0, 2, 4], [3.0, 7, 5, 6], [2.0, 9]]
    n, mean, variance = (np.array([figure(each) for each in samples], float) for figure in (len, np.mean, np.var))
    (check,) = row_checks(NormalSample(n, mean, n * variance), Groups([3]))
    assert (*check.statistic, *check.p_value) == pytest.approx(tuple(stats.f_oneway(*samples)))
