"""A batch asks what an update asks."""

import csv

import numpy as np
import pytest
from scipy import stats

from conjugate_api.families import FAMILIES
from conjugate_api.operations.batch.request import takes_rows
from tests.calls import ask, close_to, leaves, mixture, refused, send
from tests.families.models import MODELS, part_of

row_families = pytest.mark.parametrize("name", [name for name in MODELS if takes_rows(FAMILIES[name])])
FLAT = {"alpha": 1, "beta": 1}


def summaries_of(name, *parts):
    model = MODELS[name]
    rows = [ask(name, prior=model.prior, data=part_of(model.data, part))["data"] for part in parts]
    return rows, {key: [row[key] for row in rows] for key in rows[0]}


def priors_of(name):
    prior = MODELS[name].prior
    if FAMILIES[name].several_parameters:
        return [prior]
    return [prior, mixture((1, prior), (2, {key: value * 1.7 for key, value in prior.items()}))]


def row_of(tree, row):
    return {path.removesuffix(f"/{row}"): value for path, value in leaves(tree).items() if path.endswith(f"/{row}")}


@row_families
def test_each_row_answers_as_an_update_does(name):
    rows, columns = summaries_of(name, slice(6), slice(0), slice(2))
    fields = FAMILIES[name].prediction_form.model_fields
    sizes = {size: [2, 7, 1] for size in fields.keys() - {"thresholds", "quantiles", "at"}}
    points = {"quantiles": [0.3], **({"at": [1]} if "at" in fields else {})}
    thresholds = [0.2, 0.5, 0.9]
    for prior in priors_of(name):
        asked = {"prior": prior, "quantiles": [0.05], "include": ["evidence"]}
        predict = sizes | points | {"thresholds": [thresholds]}
        batch = ask(name, "batch", data=columns, thresholds=[thresholds], predict=predict, **asked)
        for row, data in enumerate(rows):
            predict = {size: column[row] for size, column in sizes.items()} | points | {"thresholds": [thresholds[row]]}
            single = leaves(ask(name, data=data, thresholds=[thresholds[row]], predict=predict, **asked))
            got = row_of(batch, row)
            assert {"/predictive/quantiles/0/value", "/posterior/quantiles/0/value"} < got.keys()
            assert "/log_marginal_likelihood" in got
            assert got == close_to({path: single[path] for path in got}, rel=1e-9)


@row_families
def test_each_row_is_drawn_from_its_own_posterior(name):
    _, columns = summaries_of(name, slice(6), slice(2))
    for prior in priors_of(name):
        request = {"prior": prior, "data": columns, "quantiles": [0.3], "draws": {"n": 4000, "seed": 3}}
        answer = ask(name, "batch", **request)
        draws = np.array(answer["draws"][answer["quantity"]])
        below = answer["posterior"]["quantiles"][0]["value"] > draws.T
        assert below.mean(axis=0) == pytest.approx(0.3, abs=0.03)
        assert abs(stats.spearmanr(*draws).statistic) < 0.06


def test_rows_that_are_alike_are_drawn_apart_in_every_chunk():
    request = {"prior": FLAT, "data": {"successes": [1] * 40_000, "trials": 2}, "draws": {"n": 1, "seed": 1}}
    answer = ask("beta-binomial", "batch", summaries=False, **request)
    assert np.unique(answer["draws"]["probability"]).size == 40_000
    assert list(answer["posterior"]) == ["params"]
    assert answer["draws"] == ask("beta-binomial", "batch", **request)["draws"]


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"thresholds": [[0.1, None]]}, "/thresholds/0/1"),
        ({"thresholds": [0.1, [0.1]]}, "/thresholds/1"),
        ({"predict": {"trials": [3, 0]}}, "/predict/trials/1"),
        ({"predict": {"trials": [3, 4, 5]}}, "/predict/trials"),
        ({"draws": {"n": 1_000_001, "seed": 1}}, "/draws/n"),
        ({"prior": mixture(*[(1, FLAT)] * 50), "draws": {"n": 20_001, "seed": 1}}, "/draws/n"),
        ({"summaries": False, "quantiles": [0.5]}, "/quantiles"),
        ({"prior": mixture(*[(1, FLAT)] * 50), "predict": {"quantiles": [0.5] * 100}}, "/predict"),
    ],
)
def test_bad_questions(change, pointer):
    request = {"prior": FLAT, "data": {"successes": [1, 2], "trials": 4}} | change
    assert refused("beta-binomial", "batch", **request)[0] == f"#{pointer}"


@pytest.mark.parametrize(
    ("name", "prior", "data", "params"),
    [
        (
            "beta-binomial",
            {"alpha": [2, 3, -1], "beta": 5},
            {"successes": [1, 9, 1], "trials": 2},
            {"alpha": [3, 3, None], "beta": [6, 5, None]},
        ),
        (
            "gamma-poisson",
            {"name": "jeffreys"},
            {"events": [1, None], "exposure": 2},
            {"shape": [1.5, None], "rate": [2, None]},
        ),
        (
            "weibull-known-shape",
            {"shape": 2, "scale": 5, "known_shape": 2},
            {"events": [1, None, 1, 1], "sum_powers": 4, "known_shape": [2, 2, 3, None]},
            {"shape": [3, 2, 2, 2], "scale": [9, 5, 5, 5], "known_shape": [2, 2, 2, 2]},
        ),
        (
            "weibull-known-shape",
            {"shape": 2, "scale": 5},
            {"events": [1, None], "sum_powers": 4, "known_shape": 2},
            {"shape": [3, 2], "scale": [9, 5], "known_shape": [2, 2]},
        ),
    ],
)
def test_a_skipped_row_keeps_its_prior_if_that_is_sound(name, prior, data, params):
    answer = ask(name, "batch", prior=prior, data=data, on_error="skip", draws={"n": 1, "seed": 1})
    assert answer["posterior"]["params"] == params
    assert answer["posterior"]["interval"]["lower"][1] is None
    assert answer["draws"][answer["quantity"]][1] == [None]


@row_families
def test_a_chain_goes_on_after_a_skipped_row(name):
    rows, columns = summaries_of(name, slice(6), slice(6))
    spoilt = columns | {(key := next(key for key in columns if not key.startswith("known"))): [rows[0][key], None]}
    for prior in priors_of(name):
        first = ask(name, "batch", prior=prior, data=spoilt, on_error="skip")["posterior"]
        second = ask(name, "batch", prior=first["params"], data=columns)["posterior"]
        assert second["interval"]["upper"][1] == pytest.approx(first["interval"]["upper"][0], rel=1e-9)


def test_a_skipped_revenue_row_takes_its_shape_from_later_orders():
    prior, data = MODELS["revenue"].prior, {"visitors": 50, "orders": 4, "revenue": 100, "sum_squares": 3000}
    first = ask("revenue", "batch", prior=prior, data=data | {"orders": [4, 99]}, on_error="skip")["posterior"]
    second = ask("revenue", "batch", prior=first["params"], data=data)["posterior"]
    assert row_of(second, 1) == close_to(row_of(first, 0), rel=1e-9)


def test_csv_has_a_column_for_each_figure():
    request = {
        "prior": FLAT,
        "data": {"successes": [1, 9], "trials": 2},
        "ids": ["a", "b"],
        "thresholds": [[0.5, 0.1]],
        "quantiles": [0.5],
        "predict": {"trials": 1, "at": [1]},
        "include": ["evidence"],
        "draws": {"n": 1, "seed": 1},
        "on_error": "skip",
    }
    good, bad = csv.DictReader(send("beta-binomial", "batch", request, "csv").content.decode("utf-8-sig").splitlines())
    for name in ("mean", "above_threshold_1", "quantile_0.5", "predicted_mean", "predicted_exactly_1"):
        assert float(good[name]) == pytest.approx(0.5)
    assert float(good["log_marginal_likelihood"]) == pytest.approx(np.log(1 / 3))
    assert 0 < float(good["draw_probability_1"]) < 1
    assert (bad["id"], bad["mean"], bad["posterior_alpha"], bad["warnings"]) == ("b", "", "1.0", "row-error")
