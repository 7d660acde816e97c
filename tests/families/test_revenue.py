"""The shape of order values: taken from the data, recorded, and changed along a chain."""

import numpy as np
import pytest

import conjugate_api
from tests.calls import ask, close_to, codes, leaves, refused, upload

VAGUE = {"conversion": {"name": "uniform"}, "spend": {"name": "jeffreys"}}
STATED = VAGUE | {"spend": {"mean": 50, "sd": 20, "of": "order_value"}}
SPENDS = [12, 0, 80, 31, 0, 0, 9, 240, 18, 55]
TOTALS = {"visitors": 10, "orders": 7, "revenue": sum(SPENDS)}
SQUARES = sum(spend**2 for spend in SPENDS)


def order_value(prior, data):
    return ask("revenue", prior=prior, data=data, quantity="order_value")["posterior"]


@pytest.mark.parametrize("data", [{"values": SPENDS}, TOTALS | {"sum_squares": SQUARES}])
def test_the_shape_is_the_squared_mean_over_the_variance(data):
    orders = [spend for spend in SPENDS if spend]
    shape, params = np.mean(orders) ** 2 / np.var(orders, ddof=1), order_value(VAGUE, data)["params"]
    assert params["known_shape"] == pytest.approx(shape)
    assert params["spend"] == pytest.approx({"shape": 7 * shape, "rate": sum(SPENDS)})


@pytest.mark.parametrize("prior", [VAGUE, STATED])
def test_a_chain_of_small_batches_equals_one_update(prior):
    whole = order_value(prior, {"values": SPENDS})["params"]
    for part in (SPENDS[:3], [31], [0, 0], SPENDS[6:]):
        prior = order_value(prior, {"values": part})["params"]
    assert leaves(prior) == close_to(leaves(whole), rel=1e-12)


def test_a_new_shape_leaves_the_belief_about_order_value_where_it_was():
    first = order_value(VAGUE, TOTALS | {"known_shape": 2})
    for data in ({"known_shape": 0.5, "values": [0, 0]}, {"values": [0]}, None):
        assert order_value(first["params"], data)["interval"] == pytest.approx(first["interval"])


def test_a_spend_prior_says_what_it_describes():
    summary = order_value(STATED, None)
    assert (summary["mean"], summary["sd"]) == pytest.approx((50, 20))
    assert refused("revenue", prior=VAGUE | {"spend": {"mean": 50, "sd": 20}})[0] == "#/prior/spend/of"


def test_a_batch_and_a_table_take_each_row_s_own_shape_and_chain():
    data = {"visitors": [10, 5], "orders": [7, 0], "revenue": [sum(SPENDS), 0], "sum_squares": [SQUARES, 0]}
    first = ask("revenue", "batch", prior=STATED, data=data, quantity="order_value")["posterior"]
    second = ask("revenue", "batch", prior=first["params"], data=data, quantity="order_value")["posterior"]
    assert second["mean"] == pytest.approx([order_value(STATED, {"values": SPENDS * 2})["mean"], 50])
    file = "spend\n" + "\n".join(map(str, SPENDS))
    table = upload("revenue", file, prior=STATED, columns={"values": "spend"}, quantity="order_value").json()
    assert table["posterior"]["mean"] == pytest.approx(first["mean"][:1])


@pytest.mark.parametrize(
    ("data", "pointer", "advice"),
    [
        (TOTALS, "sum_squares", "known_shape"),
        (TOTALS | {"sum_squares": 5}, "sum_squares", "square each order"),
        ({"values": [9.99, 0, 9.99, 9.99]}, "known_shape", "all equal"),
        ({"values": [20, -20]}, "values/1", "refund"),
    ],
)
def test_refusals_name_the_way_out(data, pointer, advice):
    where, why = refused("revenue", prior=VAGUE, data=data)
    assert (where, advice in why) == (f"#/data/{pointer}", True)


def test_skewed_orders_refute_a_guessed_shape_and_are_covered_without_one():
    rng, truth = np.random.default_rng(1), np.exp(1.5**2 / 2)
    orders = rng.lognormal(0, 1.5, (4000, 600))
    assert "poor-fit" in codes(ask("revenue", prior=VAGUE, data={"known_shape": 0.6, "values": orders[0].tolist()}))
    data = {"visitors": 600, "orders": 600, "revenue": orders.sum(axis=1), "sum_squares": (orders**2).sum(axis=1)}
    interval = conjugate_api.batch("revenue", prior=VAGUE, data=data, quantity="order_value")["posterior"]["interval"]
    covered = np.mean((interval["lower"] < truth) & (truth < interval["upper"]))
    assert covered == pytest.approx(0.92, abs=0.01)  # as the manual says


def test_forgetting_equals_a_weight_on_the_earlier_orders():
    first, later = order_value(STATED, {"values": SPENDS})["params"], {"values": [5, 0, 70]}
    faded = ask("revenue", prior=first, data=later, forget={"keep": 0.5, "toward": STATED})["posterior"]["params"]
    discounted = order_value(order_value(STATED, {"values": SPENDS, "weight": 0.5})["params"], later)["params"]
    assert leaves(faded["conversion"]) == close_to(leaves(discounted["conversion"]))
    assert faded["shape_from"] == pytest.approx(discounted["shape_from"])


def test_a_shape_from_few_orders_is_warned_of_until_enough_have_joined_them():
    prior = {"conversion": {"name": "uniform"}, "spend": {"name": "jeffreys"}}
    data = {"values": [0, 0, 12, 31, 20, 55, 8]}
    first = ask("revenue", prior=prior, data=data)
    assert codes(first) == {"few-orders"}
    assert not codes(ask("revenue", prior=first["posterior"]["params"], data=data))
    assert not codes(ask("revenue", prior=prior, data=data | {"known_shape": 2}))
    columns = {"visitors": 900, "orders": [10, 9], "revenue": 500, "sum_squares": 40_000}
    (warning,) = ask("revenue", "batch", prior=prior, data=columns)["warnings"]
    assert warning["message"].startswith("In 1 of 2 rows (row 1) the shape")


@pytest.mark.parametrize(("orders", "coverage"), [(3, 0.8), (10, 0.9), (30, 0.94)])
def test_the_coverage_under_an_estimated_shape_is_as_the_manual_says(orders, coverage):
    values = np.random.default_rng(5).gamma(2, 0.5, (20_000, orders))
    data = {
        "visitors": 900,
        "orders": orders,
        "revenue": values.sum(1).tolist(),
        "sum_squares": (values**2).sum(1).tolist(),
    }
    prior = {"conversion": {"name": "uniform"}, "spend": {"name": "jeffreys"}}
    interval = ask("revenue", "batch", prior=prior, data=data, quantity="order_value")["posterior"]["interval"]
    assert np.mean(np.less(interval["lower"], 1) & np.greater(interval["upper"], 1)) == pytest.approx(
        coverage, abs=0.02
    )
