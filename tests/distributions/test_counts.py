"""Counts whose probability is beta, against exact fractions and mpmath."""

from fractions import Fraction
from itertools import accumulate, product
from math import comb, prod

import mpmath as mp
import numpy as np
import pytest

from conjugate_api.distributions.discrete.beta_binomial import MOST_TABULATED, BetaBinomial, beta_binomial
from conjugate_api.distributions.discrete.beta_negative_binomial import BetaNegativeBinomial
from conjugate_api.errors import Refusal
from conjugate_api.families import FAMILIES
from conjugate_api.operations.batch import BATCH
from conjugate_api.operations.batch.sizes import check_sizes
from tests.calls import ask, mixture, refused

SHAPES = [Fraction(1, 2), Fraction(1), Fraction(2), Fraction(5, 2), Fraction(61, 2)]


def exact_probabilities(trials, alpha, beta):
    def rising(shape, count):
        return prod(shape + step for step in range(count))

    total = rising(alpha + beta, trials)
    return [comb(trials, k) * rising(alpha, k) * rising(beta, trials - k) / total for k in range(trials + 1)]


@pytest.mark.parametrize("kind", [BetaBinomial, beta_binomial])
@pytest.mark.parametrize("trials", [1, 3, 19, 39, 199])
@np.errstate(all="ignore")
def test_quantiles_and_modes_are_exact_where_a_sum_or_two_heights_tie(kind, trials):
    for alpha, beta in product(SHAPES, repeat=2):
        masses, counts = exact_probabilities(trials, alpha, beta), kind(*np.array([trials, alpha, beta], float))
        for p in (Fraction(1, 40), Fraction(1, 4), Fraction(1, 2), Fraction(39, 40)):
            expected = next(k for k, total in enumerate(accumulate(masses)) if total >= p)
            assert counts.inverse(np.float64(p), np.float64(1 - p)) == expected, (alpha, beta, p)
        has_none = alpha == beta == 1 or (alpha == beta < 1 < trials)
        np.testing.assert_equal(counts.mode, np.nan if has_none else masses.index(max(masses)))


@np.errstate(all="ignore")
def test_a_tail_of_more_trials_than_are_tabulated():
    trials, alpha, beta = 2 * MOST_TABULATED, mp.mpf(2.5), mp.mpf(900)
    below = sum(mp.binomial(trials, k) * mp.beta(alpha + k, beta + trials - k) for k in range(61))
    tails = beta_binomial(*np.array([trials, alpha, beta], float)).tails(np.float64(60))
    assert tails[0] == pytest.approx(float(below / mp.beta(alpha, beta)), rel=1e-9)


@pytest.mark.parametrize("count", [1e30, 1e61, 1e250])
@np.errstate(all="ignore")
def test_the_far_tail_of_failures_before_one_success(count):
    with mp.workdps(400):
        above = float(mp.beta(0.01, 3 + mp.mpf(count) + 1) / mp.beta(0.01, 3))
    failures = BetaNegativeBinomial(*np.array([1, 0.01, 3]))
    assert failures.tails(np.float64(count)) == pytest.approx((1 - above, above), rel=1e-12)
    assert failures.inverse(np.float64(1 - above), np.float64(above)) == pytest.approx(count, rel=1e-9)


@pytest.mark.parametrize(("name", "most"), [("beta-binomial", 480_000), ("beta-negative-binomial", 49_000)])
def test_a_batch_predicts_as_many_rows_as_the_manual_says(name, most):
    def request(rows):
        return {"prior": {"alpha": [30] * rows, "beta": 1}, "predict": {}, "summaries": False}

    assert ask(name, "batch", **request(most))["predictive"]["interval"]["upper"] == [1] * most
    assert "the limit is" in refused(name, "batch", **request(most + most // 20))[1]


@pytest.mark.parametrize(("name", "most"), [("beta-binomial", 3000), ("beta-negative-binomial", 200)])
def test_a_batch_predicts_as_many_quantiles_as_the_manual_says(name, most):
    family = FAMILIES[name]

    def check(quantiles):
        fields = {"prior": mixture(*[(1, {"alpha": 3, "beta": 1})] * 50), "predict": {"quantiles": [0.5] * quantiles}}
        check_sizes(family, BATCH.validate(family, fields), family.data_form(), None, 1)

    check(most // 50)
    with pytest.raises(Refusal, match="too much work"):
        check(most // 40)
