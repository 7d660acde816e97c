"""The manual's queries, from a real database to an answer."""

import pytest

from tests.calls import ask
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
    data = impressions.select(queries_in("hierarchical")[0])
    assert sorted(zip(*data.values(), strict=True)) == [("A", 0, 1, 1), ("A", 1, 2, 2), ("B", 1, 1, 1)]
    del data["arm"]
    assert 0 < ask("hierarchical-binomial", prior={"name": "reference"}, data=data)["posterior"]["median"] < 1


def test_the_example_program_runs_the_manuals_query():
    assert queries_in("batches")[0] in (ROOT / "examples/warehouse.py").read_text()
