"""Likelihoods add, scale and slice."""

import numpy as np
import orjson
import pytest

from conjugate_api.families import FAMILIES
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import GammaRate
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
