"""A percentage sent for a probability is refused, wherever a threshold is taken."""

import pytest

from tests.calls import ask, error_of, refused, send

CLICKS = {"prior": {"name": "uniform"}, "data": {"successes": 20, "trials": 50}}
SHARES = {"prior": {"name": "uniform"}, "data": {"counts": {"a": 3, "b": 5}}}


@pytest.mark.parametrize(
    ("family", "operation", "body"),
    [
        ("beta-binomial", "update", CLICKS),
        ("beta-binomial", "plot", CLICKS),
        ("beta-binomial", "batch", CLICKS),
        ("dirichlet-multinomial", "update", SHARES),
    ],
)
@pytest.mark.parametrize(("slip", "meant"), [(25, "0.25"), (1, "0.01"), (-0.1, "0.25")])
def test_a_slip_is_refused(family, operation, body, slip, meant):
    answer = send(family, operation, body | {"thresholds": [0, slip]}, "png" if operation == "plot" else "json")
    pointer, detail = error_of(answer)
    assert pointer == "#/thresholds/1"
    assert f"send {meant}" in detail


def test_a_slip_in_a_column_names_its_row():
    body = {"prior": {"name": "uniform"}, "data": {"successes": [2, 3], "trials": 9}, "thresholds": [[0.25, 25]]}
    assert refused("beta-binomial", "batch", **body)[0] == "#/thresholds/0/1"


def test_other_quantities_take_any_threshold():
    answer = ask("beta-binomial", **CLICKS, predict={"trials": 1, "thresholds": [1]})
    assert answer["predictive"]["exceedance"][0]["above"] == 0
    assert ask("gamma-poisson", prior={"shape": 25, "rate": 1}, thresholds=[25])["posterior"]["exceedance"][0]["above"]
