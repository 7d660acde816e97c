"""How much of the queue a plan takes."""

import json

from conjugate_api.api.jobs import Job
from conjugate_api.api.scheduling import expected_seconds


def weight(operation, **fields):
    return expected_seconds(Job("beta-binomial", operation, "json", "application/json"), json.dumps(fields).encode())


def test_the_default_queue_holds_hundreds_of_ordinary_sizings():
    assert 200 * weight("compare/plan", target=0.8, max_size=1e7) < 32
    assert 200 * weight("plan", target=0.8, max_size=20_000) < 32


def test_plans_that_are_slow_take_a_whole_second():
    assert weight("plan", target=0.8, max_size=1e6) == 1
    assert weight("compare/plan", sizes=[1e7]) == 1
    assert weight("compare/plan", target=0.8, max_size=1e6, looks=28) == 1
