"""The summaries that a database gives, sent to `normal` and `revenue`."""

import numpy as np
import pytest

from tests.calls import ask, refused, upload

REFERENCE, PRIOR = {"name": "reference"}, {"mu": 1, "kappa": 2, "shape": 3, "scale": 4}
VALUES = np.array([2.5, -1.25, 4.0, 7.5, 3.25])
FORMS = [
    lambda x: {"n": x.size, "sum": x.sum(), "sum_squares": x @ x},
    lambda x: {"n": x.size, "mean": x.mean(), "variance": x.var(ddof=1)},
]


def params(data, prior=REFERENCE):
    return ask("normal", prior=prior, data=data)["posterior"]["params"]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_equals_the_raw_values_in_an_update_a_table_and_a_series(form):
    expected, halves = params({"values": VALUES.tolist()}), [form(VALUES[:2]), form(VALUES[2:])]
    assert params(form(VALUES)) == pytest.approx(expected)
    text = "\n".join(",".join(map(str, row)) for row in [["site", *halves[0]], *(["A", *h.values()] for h in halves)])
    table = upload("normal", text, prior=REFERENCE, columns={name: name for name in halves[0]}, group_by="site").json()
    assert table["posterior"]["params"]["scale"] == pytest.approx([expected["scale"]])
    steps = {name: [half[name] for half in halves] for name in halves[0]}
    assert ask("normal", "series", prior=REFERENCE, data=steps)["next_prior"] == pytest.approx(expected)


@pytest.mark.parametrize("spread", ["sd", "variance"])
def test_only_an_idle_row_may_have_a_null_mean(spread):
    data = {"n": [0, 2], "mean": [None, 1], spread: [None, 1]}
    assert ask("normal", "batch", prior=PRIOR, data=data)["posterior"]["params"]["scale"] == [4, 4.5]
    assert params({"n": 0, "mean": None, spread: None}, PRIOR) == PRIOR
    assert refused("normal", "batch", prior=PRIOR, data=data | {"n": [1, 2]})[0] == "#/data/mean/0"
    assert refused("normal", "batch", prior=PRIOR, data=data | {spread: [None, None]})[0] == f"#/data/{spread}/1"


@pytest.mark.parametrize(
    ("n", "total", "squares", "cause"),
    [(4, 20, 99, "fits no data"), (1, 3, 10, "fits no data"), (5, 5e9 + 16, (5e9 + 16) ** 2 / 5 + 40, "digits")],
)
def test_sums_that_are_impossible_or_rounded_away_are_refused(n, total, squares, cause):
    pointer, detail = refused("normal", prior=PRIOR, data={"n": n, "sum": total, "sum_squares": squares})
    assert pointer == "#/data/sum_squares"
    assert cause in detail


def test_equal_values_are_no_fault_beside_a_prior_on_the_spread():
    sums = {"n": 2, "sum": 19.98, "sum_squares": 199.6002}
    assert params(sums, PRIOR) == pytest.approx(params({"values": [9.99, 9.99]}, PRIOR))


@pytest.mark.parametrize(
    ("changes", "family"), [({}, "beta-binomial"), ({"sum_squares": 2994}, "beta-binomial"), ({"visitors": 20}, "lift")]
)
def test_revenue_names_the_family_for_a_fixed_price_or_repeat_orders(changes, family):
    data = {"visitors": 1000, "orders": 30, "revenue": 299.7} | changes
    prior = {"conversion": {"name": "jeffreys"}, "spend": {"name": "jeffreys"}}
    assert family in refused("revenue", prior=prior, data=data)[1]
