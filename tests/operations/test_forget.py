"""A faded belief is proportional to belief^keep · toward^(1 - keep)."""

import numpy as np
import pytest

from tests.calls import ask, close_to, leaves, refused
from tests.families.models import INTEGRATED, MODELS, part_of, sample


@pytest.mark.parametrize("name", [name for name in MODELS if name not in INTEGRATED])
def test_the_faded_density_is_a_weighted_geometric_mean(name):
    model = MODELS[name]
    learnt, toward = (
        ask(name, prior=model.prior, data=part_of(model.data, rows))["posterior"]["params"]
        for rows in (slice(2, 6), slice(2))
    )
    request = {"prior": learnt, "forget": {"keep": 0.7, "toward": toward}}
    answer = ask(name, data=model.data, **request)
    own, other, faded = map(model.belief, (learnt, toward, answer["prior"]["params"]))
    gaps = [faded.logpdf(x) - 0.7 * own.logpdf(x) - 0.3 * other.logpdf(x) for x in sample(faded, 5)]
    assert np.ptp(gaps) < 1e-9
    expected = ask(name, prior=answer["prior"]["params"], data=model.data)["posterior"]
    assert leaves(answer["posterior"]) == close_to(leaves(expected), rel=1e-9)


@pytest.mark.parametrize("name", INTEGRATED)
def test_a_belief_with_an_integrated_parameter_cannot_fade(name):
    model = MODELS[name]
    forget = {"keep": 0.9, "toward": model.prior}
    assert refused(name, prior=model.prior, data=model.data, forget=forget)[0] == "#/forget"


def test_names_are_matched_and_a_named_target_has_the_priors_categories():
    request = {"prior": {"alpha": {"a": 11, "b": 21, "c": 3}}, "data": {"values": ["a"]}}
    answer = ask("dirichlet-multinomial", forget={"keep": 0.5, "toward": {"name": "uniform"}}, **request)
    assert answer["posterior"]["params"] == {"alpha": {"a": 7, "b": 11, "c": 2}}
    forget = {"keep": 0.5, "toward": {"alpha": {"a": 1, "b": 1}}}
    assert refused("dirichlet-multinomial", forget=forget, **request)[0] == "#/forget/toward"
    prior = {"variables": ["x", "y"], "mean": [0, 10], "covariance": [[1, 0], [0, 1]]}
    forget = {"keep": 0.5, "toward": prior | {"variables": ["y", "x"]}}
    answer = ask("multivariate-normal-known-covariance", prior=prior, forget=forget)
    assert answer["posterior"]["params"]["mean"] == [5, 5]


@pytest.mark.parametrize("name", ["normal", "linear-regression"])
def test_fading_toward_the_reference_prior_discounts_the_data(name):
    reference, data = {"name": "reference"}, MODELS[name].data
    learnt = ask(name, prior=reference, data=data)["posterior"]["params"]
    faded = ask(name, prior=learnt, data=data, forget={"keep": 0.9, "toward": reference})["prior"]["params"]
    discounted = ask(name, prior=reference, data=data | {"weight": 0.9})["posterior"]["params"]
    assert leaves(faded) == close_to(leaves(discounted), rel=1e-9)


def test_each_row_of_a_batch_may_fade_at_its_own_pace():
    request = {"prior": {"alpha": 100, "beta": 900}, "data": {"successes": 5, "trials": 10}, "on_error": "skip"}
    answer = ask("beta-binomial", "batch", forget={"keep": [0.9, 1, 2], "toward": {"name": "uniform"}}, **request)
    assert answer["posterior"]["params"] == {"alpha": [95.1, 105, 100], "beta": [815.1, 905, 900]}
