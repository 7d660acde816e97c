"""Data frames in, and data frames out."""

import datetime
import io
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import conjugate_api
from conjugate_api import batch, table, update
from tests.notebook import check_notebook
from tests.servers import BIN

FLAT, JEFFREYS = {"name": "uniform"}, {"name": "jeffreys"}
SUCCESSES, TRIALS = pd.Series({"a": 30, "b": 20}), pd.Series({"b": 1000, "a": 100})
FRAMES = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])


def refusal_of(function, *family, **fields):
    with pytest.raises(conjugate_api.Refusal) as caught:
        function(*family, **fields)
    return caught.value.path, caught.value.detail


def params_of(answer):
    return {name: np.asarray(value).tolist() for name, value in answer["posterior"]["params"].items()}


def test_every_column_of_a_batch_is_paired_by_label_and_the_labels_name_the_rows():
    prior, thresholds = {"alpha": pd.Series({"b": 2, "a": 1}), "beta": 1}, [pd.Series({"b": 0.02, "a": 0.3})]
    answer = batch("beta-binomial", prior=prior, data={"successes": SUCCESSES, "trials": TRIALS}, thresholds=thresholds)
    assert (answer["ids"], params_of(answer)) == (["a", "b"], {"alpha": [31, 22], "beta": [71, 981]})
    assert answer["posterior"]["exceedance"][0]["threshold"].tolist() == [0.3, 0.02]
    assert list(TRIALS.index) == ["b", "a"]


def test_each_groups_data_are_paired_apart_from_other_lists():
    times, observed = pd.Series([5.0, 7.0, 1.0]), pd.Series([0, 0, 1], index=[2, 1, 0])
    groups = {"A": {"data": {"values": times, "observed": observed, "repeats": pd.Series([2, 1, 1])}}}
    groups["B"] = {"data": {"values": pd.Series({"x": 3.0})}}
    answer = conjugate_api.compare(
        "gamma-exponential", prior=JEFFREYS, groups=groups, quantity="rate", thresholds=pd.Series([1.0])
    )
    assert answer["groups"]["A"]["posterior"]["params"] == {"shape": 2, "rate": 18}


def test_a_regressions_rows_and_its_priors_terms_are_paired_by_label():
    x, y = pd.Series([1.0, 2, 3, 5]), pd.Series([2.0, 5, 5, 11])
    prior = {"terms": ["intercept", "x"], "precision": np.eye(2), "shape": 1, "scale": 1}
    plain = update("linear-regression", prior=prior | {"mu": [0, 2]}, data={"x": {"x": x.values}, "y": y.values})
    mu = pd.Series({"x": 2, "intercept": 0})
    labelled = update("linear-regression", prior=prior | {"mu": mu}, data={"x": {"x": x}, "y": y[::-1]})
    assert labelled["posterior"]["marginals"] == plain["posterior"]["marginals"]


def test_a_series_serves_as_named_values():
    row = pd.Series({"successes": 3, "trials": 10})
    assert params_of(update("beta-binomial", prior=pd.Series({"beta": 2, "alpha": 1}), data=row)) == {
        "alpha": 4,
        "beta": 9,
    }


@pytest.mark.parametrize(
    ("fields", "path", "words"),
    [
        ({"data": {"successes": SUCCESSES, "trials": TRIALS.rename({"b": "c"})}}, ("data", "trials"), "has 'b'"),
        ({"data": {"successes": SUCCESSES[:1], "trials": TRIALS}}, ("data", "trials"), "has 'b'"),
        ({"data": {"successes": SUCCESSES, "trials": TRIALS.rename({"b": "a"})}}, ("data", "trials"), "repeats"),
        ({"data": {"successes": SUCCESSES, "trials": TRIALS}, "ids": ["x", "y"]}, ("ids",), "no labels"),
        ({"data": {"successes": SUCCESSES, "trials": 100}, "ids": ["b", "a"]}, ("ids",), "another order"),
        ({"data": pd.DataFrame([[1, 2, 9]], columns=["successes", "successes", "trials"])}, ("data",), "same name"),
    ],
)
def test_what_cannot_be_paired_is_refused(fields, path, words):
    found, detail = refusal_of(batch, "beta-binomial", prior=FLAT, **fields)
    assert (found, words in detail) == (path, True)


@pytest.mark.parametrize("counts", [pd.Series([1, 2, 3], index=["1", "b", "1"]), {1: 1, "b": 2, "1": 3}])
def test_a_repeated_category_is_refused(counts):
    path, detail = refusal_of(update, "dirichlet-multinomial", prior=FLAT, data={"counts": counts})
    assert (path, "'1' more than once" in detail) == (("data", "counts"), True)


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (None, None),
        ([7, 3], [7, 3]),
        (["a", "a"], ["a", "a"]),
        (pd.to_datetime(["2026-05-01", "2026-05-02"]).as_unit("ns"), ["2026-05-01", "2026-05-02"]),
        (pd.date_range("2026-05-01", periods=2, freq="h"), ["2026-05-01T00:00:00", "2026-05-01T01:00:00"]),
        (pd.period_range("2026-05", periods=2, freq="M"), ["2026-05", "2026-06"]),
        (pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]), ["a / 1", "a / 2"]),
    ],
)
def test_an_index_becomes_ids_and_comes_back(index, ids):
    data = pd.DataFrame({"successes": [1, 4], "trials": 8}, index=index)
    answer = batch("beta-binomial", prior=FLAT, data=data)
    assert answer["ids"] == ids
    assert data.assign(mean=answer.to_frame()["mean"])["mean"].tolist() == [0.2, 0.5]


@pytest.mark.parametrize("unit", ["ns", "s", "D"])
def test_times_are_text_and_durations_are_refused_at_every_precision(unit):
    days = np.array(["2026-05-01", "2026-05-02"], f"datetime64[{unit}]")
    answer = batch("beta-binomial", prior=FLAT, data={"successes": [1, 4], "trials": 8}, ids=days)
    assert answer["ids"] == ["2026-05-01", "2026-05-02"]
    spans = np.array([1, 2], f"timedelta64[{unit}]")
    for values in (spans, list(spans), pd.Series(spans), pl.Series([datetime.timedelta(1)])):
        path, detail = refusal_of(update, "gamma-exponential", prior=JEFFREYS, data={"values": values})
        assert (path[:2], "Divide by the unit" in detail) == (("data", "values"), True)


@pytest.mark.parametrize(
    "values",
    [
        np.array([1.5, 2], np.longdouble),
        [np.longdouble(1.5), 2],
        [Decimal("1.50"), Decimal(2)],
        [Fraction(3, 2), 2],
        pd.Series([Decimal("1.5"), Decimal(2)]),
        pl.Series([Decimal("1.5"), Decimal("2.0")]),
        pl.Series([1.5, 2], dtype=pl.Float32),
        pa.array([1.5, 2]),
        {"a": 1.5, "b": 2}.values(),
    ],
)
def test_numbers_of_any_kind(values):
    assert params_of(update("gamma-exponential", prior=JEFFREYS, data={"values": values})) == {"shape": 2, "rate": 3.5}


def test_what_is_no_number_is_refused_by_name():
    (endless := [1]).append(endless)
    for values in ([Decimal("sNaN")], np.array([1j], np.clongdouble), pl.Series([1, None]), {1, 2}, endless):
        assert refusal_of(update, "gamma-exponential", prior=JEFFREYS, data={"values": values})[0][:2] == (
            "data",
            "values",
        )


@FRAMES
def test_a_frame_from_any_library_is_data_and_a_null_is_a_bad_row(frame):
    data = frame({"successes": [1, None, 4], "trials": [8, 8, 8]})
    means = batch("beta-binomial", prior=FLAT, data=data, on_error="skip").to_frame("polars")["mean"]
    assert means.to_list() == [0.2, None, 0.5]


@FRAMES
def test_a_table_takes_a_frame_and_accounts_for_its_rows(frame):
    days = [datetime.timedelta(1)] * 5
    file = frame({"site": ["NA", 'a,"b"', "NA", "NA", None], "hours": [1.234, 2, 0.5, None, 1], "unused": days})
    answer = table("gamma-exponential", file=file, prior=JEFFREYS, columns={"values": "hours"}, group_by="site")
    assert (answer["ids"], params_of(answer)) == (["NA", 'a,"b"'], {"shape": [2, 1], "rate": [1.734, 2]})
    assert [row["line"] for row in answer["rows_skipped"]] == [5, 6]
    alone = table("beta-binomial", file=frame({"won": [True, None, False]}), prior=FLAT, columns={"values": "won"})
    assert (alone["rows_read"], len(alone["rows_skipped"])) == (2, 1)
    assert refusal_of(table, "gamma-exponential", file=file, prior=JEFFREYS, columns={"values": "unused"})[0] == (
        "file",
    )


def test_a_tables_index_names_its_rows_or_groups_and_its_prior_follows_them():
    file = pd.DataFrame({"won": [1, 4], "of": 8}, index=pd.Index(["b", "a"], name="team"))
    fields = {
        "columns": {"successes": "won", "trials": "of"},
        "prior": {"alpha": pd.Series({"a": 10, "b": 20}), "beta": 1},
    }
    for grouping in ({}, {"group_by": "team"}):
        answer = table("beta-binomial", file=file, **fields, **grouping)
        assert (answer["ids"], params_of(answer)["alpha"]) == (["b", "a"], [21, 14])
    assert refusal_of(table, "beta-binomial", file=file.rename({"a": "c"}), **fields)[0] == ("prior", "alpha")
    unnamed = table("beta-binomial", file=file.rename({"a": None}), **fields | {"prior": FLAT}, group_by="team")
    assert (unnamed["ids"], len(unnamed["rows_skipped"])) == (["b"], 1)
    assert "pathlib.Path" in refusal_of(table, "beta-binomial", file="teams.csv", **fields)[1]


COUNTS = {"prior": {"shape": 2, "rate": 1}, "data": {"events": [3, 5, 400], "exposure": 1}, "ids": ["=a", "b", 3]}
FILE = {"file": b"site,n\nA,3\nB,9\nA,40\nB,7", "columns": {"values": "n"}, "group_by": "site", "prior": JEFFREYS}


@pytest.mark.parametrize(
    ("function", "fields"),
    [
        (batch, COUNTS | {"thresholds": [4], "predict": {}, "draws": {"n": 2, "seed": 1}}),
        (conjugate_api.series, COUNTS | {"changes": {"probability": 0.1}}),
        (table, FILE | {"compare": {"control": "A"}}),
    ],
)
def test_a_frame_has_the_csvs_columns_even_after_pickling(function, fields):
    text = function("gamma-poisson", format="csv", **fields).replace(b"'=", b"=")
    saved = pd.read_csv(io.BytesIO(text)).fillna({"warnings": ""})
    frame = pickle.loads(pickle.dumps(function("gamma-poisson", **fields))).to_frame()
    pd.testing.assert_frame_equal(frame, saved, check_dtype=False, check_exact=True)


def test_groups_and_sizes_are_frames_too():
    groups = {"A": {"data": {"values": [3, 40]}}, "B": {"data": {"values": [9, 7]}}}
    frame = conjugate_api.compare("gamma-poisson", prior=JEFFREYS, groups=groups, control="A").to_frame()
    from_file = table("gamma-poisson", **FILE, compare={"control": "A"}).to_frame()
    shared = [name for name in from_file if not name.startswith(("posterior_", "warnings"))]
    pd.testing.assert_frame_equal(frame[shared], from_file[shared])
    rule = {"direction": "above", "threshold": 0.5, "probability": 0.9}
    curve = conjugate_api.plan("beta-binomial", prior=FLAT, rule=rule, sizes=[10], true_values=[0.5]).to_frame()
    assert curve.loc[0, ["size", "boundary", "power_1"]].tolist() == pytest.approx([10, 8, 56 / 1024])


def test_a_notebook_shows_a_picture():
    png, svg = (conjugate_api.plot("beta-binomial", prior=FLAT, format=kind) for kind in ("png", "svg"))
    assert (png._repr_png_()[:4], "<svg" in svg._repr_svg_(), len(repr(png)) < 40) == (b"\x89PNG", True, True)


def test_the_example_notebook_finds_the_fault_that_it_planted(tmp_path):
    check_notebook(BIN, tmp_path)
