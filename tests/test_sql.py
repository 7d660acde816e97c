"""The manual's queries, from a real database to an answer."""

import numpy as np
import pytest

from benchmarks.calibration import arms
from tests.calls import ask, refused
from tests.databases import queries_in
from tests.servers import ROOT

# The arm or ad, the user, and whether the view was clicked. Nothing is known of user 4, or of C.
VIEWS = [("A", 1, 1), ("A", 1, 0), ("A", 2, 0), ("A", 2, 1), ("A", 3, 0), ("A", 3, None), ("A", 4, None)]
VIEWS += [("B", 5, 1), ("C", 6, None)]


@pytest.fixture(params=[("BOOLEAN", bool), ("SMALLINT", int)], ids=["boolean", "integer"])
def impressions(request, database):
    column_type, convert = request.param
    rows = [(arm, arm, user, None if clicked is None else convert(clicked)) for arm, user, clicked in VIEWS]
    database.create("impressions", f"ad TEXT, arm TEXT, user_id INTEGER, clicked {column_type}", rows)
    return database


def test_totals_make_a_batch_even_when_a_group_has_only_nulls(impressions):
    data = impressions.select(queries_in("batches")[0])
    ids = data.pop("ad")
    answer = ask("beta-binomial", "batch", prior={"name": "uniform"}, data=data, ids=ids)
    assert (ids, answer["posterior"]["params"]) == (["A", "B", "C"], {"alpha": [3, 2, 1], "beta": [4, 1, 1]})
    assert ask("beta-binomial", "batch", prior={"name": "empirical"}, data=data)["rows"] == 3


def test_a_tally_of_users_makes_a_hierarchical_update(impressions):
    data = impressions.select(queries_in("lifts")[3])
    assert sorted(zip(*data.values(), strict=True)) == [("A", 0, 1, 1), ("A", 1, 2, 2), ("B", 1, 1, 1)]
    del data["arm"]
    assert 0 < ask("hierarchical-binomial", prior={"name": "reference"}, data=data)["posterior"]["median"] < 1


def test_the_example_program_runs_the_manuals_query():
    assert queries_in("batches")[0] in (ROOT / "examples/warehouse.py").read_text()


def paired(rows):
    """The sums of the arms `A` or `control`, and of one other, as `lift` takes them."""
    control = next(row for row, arm in enumerate(rows["arm"]) if arm in ("A", "control"))
    sums = {name: column for name, column in rows.items() if name not in ("experiment", "arm")}
    return {name: column[1 - control] for name, column in sums.items()} | {
        f"control_{name}": column[control] for name, column in sums.items()
    }


def test_orders_make_a_batch_of_lifts_and_the_sums_for_cuped(database):
    rng, treated = np.random.default_rng(0), np.arange(400) % 2
    assignments = [("x", ("control", "new")[arm], user, 10) for user, arm in enumerate(treated)]
    database.create("assignments", "experiment TEXT, arm TEXT, user_id INTEGER, assigned_at INTEGER", assignments)
    # The amounts are in cents, and their squares would overflow a column of integers.
    buyers, days, amounts = orders = rng.integers([[0], [5], [50_000]], [[400], [15], [90_000]], (3, 600))
    database.create("orders", "user_id INTEGER, ordered_at INTEGER, amount INTEGER", orders.T.tolist())
    y, x = (np.bincount(buyers, amounts * when, 400).reshape(-1, 2).T for when in (days >= 10, days < 10))
    data = database.select(queries_in("lifts")[0])
    assert (data.pop("experiment"), data.pop("arm")) == (["x"], ["new"])
    answer = ask("lift", "batch", prior={"name": "jeffreys"}, data=data)
    assert answer["posterior"]["params"]["mean"] == pytest.approx([np.log((y[1] > 0).sum() / (y[0] > 0).sum())])
    sums = database.select(queries_in("lifts")[1])
    for name, column in arms.sums(y, covariate=x).items():
        assert sums[name] == pytest.approx(column)
    assert ask("lift", prior={"name": "jeffreys"}, data=paired(sums))["posterior"]["sd"] > 0


def test_views_make_the_sums_of_a_ratio(impressions):
    sums = impressions.select(queries_in("lifts")[2])
    expected = arms.sums(np.array([[1, 1, 0]]), denominator=np.array([[2, 2, 1]]))
    assert {name: column[0] for name, column in sums.items()} == {"arm": "A"} | {
        name: column.item() for name, column in expected.items()
    }
    assert "too few users" in refused("lift", prior={"name": "jeffreys"}, data=paired(sums))[1]
