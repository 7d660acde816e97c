"""Likelihoods add, scale and slice."""

import mpmath as mp
import numpy as np
import orjson
import pytest

from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.joint.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.families import FAMILIES
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import GammaRate
from conjugate_api.likelihoods.normal_sample import NormalSample
from conjugate_api.likelihoods.orders import Orders
from conjugate_api.operations.common.inference import infer
from tests.calls import close_to, leaves
from tests.families.models import MODELS, part_of


def inference(name, rows):
    family, model = FAMILIES[name], MODELS[name]
    return infer(family, family.prior_form(**model.prior), family.data_form(**part_of(model.data, rows)))


def numbers(belief):
    return leaves(orjson.loads(orjson.dumps(belief.params, np.ascontiguousarray, orjson.OPT_SERIALIZE_NUMPY)))


@pytest.mark.parametrize("name", MODELS)
def test_a_sum_is_the_likelihood_of_all_the_data(name):
    whole, first, rest = (inference(name, rows) for rows in (slice(None), slice(2), slice(2, None)))
    half = whole.likelihood.scaled(0.5)
    for likelihood in (first.likelihood + rest.likelihood, half + half):
        assert numbers(likelihood.update(whole.prior)) == close_to(numbers(whole.posterior), rel=1e-10)


def test_a_slice_takes_rows_and_keeps_constants():
    orders = np.array([1.0, 2.0, 3.0])
    whole = Orders(Binomial(orders, 10 * orders), GammaRate(orders, 7 * orders, 0.5))
    assert whole[1] == Orders(Binomial(2, 20), GammaRate(2, 14, 0.5))
    assert whole[orders > 1].spend.total.tolist() == [14, 21]


@pytest.mark.parametrize("n", [1, 199, 1e9])
@pytest.mark.parametrize("shape", [1e-3, 2500, 1e9])
@pytest.mark.parametrize("variance", [1, 1e200])
@np.errstate(all="ignore")
def test_normal_evidence_keeps_its_digits_at_every_size(n, shape, variance):
    mean, squares, scale = 0.3 * variance**0.5, (n - 1) * variance, shape * variance
    prior = NormalInverseGamma(0.0, 2.0, InverseGamma(np.float64(shape), np.float64(scale)))
    with mp.workdps(50):
        half, a = mp.mpf(n) / 2, mp.mpf(shape)
        after = mp.mpf(scale) + mp.mpf(squares) / 2 + half / (1 + half) * mp.mpf(mean) ** 2
        exact = mp.loggamma(a + half) - mp.loggamma(a) + a * mp.log(scale) - (a + half) * mp.log(after)
        peak = half * (mp.log(2 * half / squares) - 1) if squares else 0
        exact = float(exact - mp.log(1 + half) / 2 - peak)
    assert NormalSample(*np.array([n, mean, squares])).log_evidence(prior) == pytest.approx(exact, rel=2e-11, abs=2e-11)
