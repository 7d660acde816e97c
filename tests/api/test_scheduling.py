"""Which requests the event loop keeps. That rests on the request alone, and on no clock."""

import json

import pytest

from conjugate_api.api.jobs import Job
from conjugate_api.api.scheduling import attempt_on_loop
from tests.calls import mixture

BETA, REFERENCE = {"alpha": 2, "beta": 3}, {"name": "reference"}
CLICKS = {"prior": BETA, "data": {"successes": 20, "trials": 100}}
VALUES = {"prior": REFERENCE, "data": {"values": [3, 5, 4, 8]}}

COUNTS, NO_COUNTS = {"events": 30, "exposure": 40}, {"events": 0, "exposure": 40}
GAMMA, VAGUE = {"shape": 2, "rate": 3}, {"shape": 0.001, "rate": 0.001}
SPENDING = {"conversion": BETA, "spend": GAMMA}
ORDERS = {"visitors": 900, "orders": 30, "revenue": 1500, "known_shape": 2}
SIX, TWO = {"values": [3, 5, 4, 8, 6, 5]}, {"values": [3, 5]}


def groups(count):
    return {"prior": BETA, "control": "0", "groups": {str(name): {"data": CLICKS["data"]} for name in range(count)}}


def arms(prior, *data, **options):
    groups = {str(name): {"data": each} for name, each in enumerate(data)}
    return {"prior": prior, "groups": groups, "control": "0"} | options


def labels(count):
    return {"prior": {"name": "uniform"}, "data": {"counts": {f"label {name}": 3 for name in range(count)}}}


@pytest.mark.parametrize(
    ("family", "operation", "short", "long"),
    [
        ("beta-binomial", "update", CLICKS | {"thresholds": [0.1] * 30}, CLICKS | {"quantiles": [0.1] * 1000}),
        ("beta-binomial", "update", {"prior": mixture(*[(1, BETA)] * 3)}, {"prior": mixture(*[(1, BETA)] * 50)}),
        ("beta-binomial", "update", CLICKS | {"predict": {}}, CLICKS | {"predict": {}, "include": ["hdi"]}),
        ("beta-binomial", "update", *(CLICKS | {"draws": {"n": n, "seed": 1}} for n in (100, 100_000))),
        ("beta-binomial", "compare", groups(4), groups(5)),
        ("beta-binomial", "compare", *(groups(count) | {"include": ["explanation"]} for count in (2, 3))),
        ("beta-binomial", "compare", groups(2) | {"level": 0.999}, groups(2) | {"level": 1 - 1e-12}),
        ("gamma-poisson", "compare", arms(GAMMA, COUNTS, COUNTS), arms(GAMMA, COUNTS, NO_COUNTS)),
        ("gamma-poisson", "compare", *(arms(mixture((1, GAMMA), (1, p)), COUNTS, COUNTS) for p in (GAMMA, VAGUE))),
        ("lognormal", "compare", *(arms(REFERENCE, SIX, other, quantity="median") for other in (SIX, TWO))),
        ("revenue", "compare", *(arms(SPENDING, *[ORDERS] * count) for count in (2, 3))),
        ("normal", "update", VALUES, VALUES | {"quantity": "quantile", "at": 0.9}),
        ("dirichlet-multinomial", "update", labels(4), labels(300)),
        ("dirichlet-multinomial", "update", *(labels(20) | {"draws": {"n": n, "seed": 1}} for n in (1000, 10_000))),
    ],
)
def test_a_short_request_stays_on_the_loop_and_a_long_one_leaves(family, operation, short, long):
    job = Job(family, operation, "json")
    assert attempt_on_loop(job, json.dumps(short).encode()).status == 200
    assert attempt_on_loop(job, json.dumps(long).encode()) is None


def test_a_family_that_needs_quadrature_always_leaves():
    assert attempt_on_loop(Job("weibull", "update", "json"), json.dumps(VALUES).encode()) is None
