"""A file gives what its numbers would give if they were typed in."""

import numpy as np
import pytest

from tests.calls import ask, codes, error_of, send, upload

REFERENCE = {"name": "reference"}
VISITS = "Site,Wood,Found,Missed\nA,x,3,7\nB,x,9,2\nA,x,4,6\nC,x,1,12\nD,y,5,5\nB,x,6,4\nA,y,2,9\n"
LINES = "Plot,Age,Fed,Mass\n" + "".join(
    f"{plot},{age},{fed},{mass}\n"
    for plot in "ab"
    for age, fed, mass in zip(
        range(1, 7), ["yes", "no"] * 3, np.random.default_rng(ord(plot)).integers(20, size=6), strict=True
    )
)


def test_failures_serve_for_trials_and_variances_for_standard_errors():
    for family, prior, data, same in [
        ("beta-binomial", {"name": "uniform"}, {"successes": 3, "failures": 7}, {"successes": 3, "trials": 10}),
        (
            "hierarchical-binomial",
            REFERENCE,
            {"successes": [3, 9], "failures": [7, 2]},
            {"successes": [3, 9], "trials": [10, 11]},
        ),
        (
            "hierarchical-normal",
            REFERENCE,
            {"values": [1, 5, 2, 4], "variances": [4, 9, 1, 4]},
            {"values": [1, 5, 2, 4], "standard_errors": [2, 3, 1, 2]},
        ),
    ]:
        first, second = (ask(family, prior=prior, data=each, predict={}) for each in (data, same))
        assert (first["posterior"], first["predictive"]) == (second["posterior"], second["predictive"])


@pytest.mark.parametrize(
    ("family", "columns", "data"),
    [
        (
            "hierarchical-binomial",
            {"successes": "Found", "failures": "Missed"},
            {"successes": [9, 15, 1, 5], "trials": [31, 21, 13, 10]},
        ),
        ("hierarchical-poisson", {"values": "Found"}, {"values": [9, 15, 1, 5], "exposures": [3, 2, 1, 1]}),
    ],
)
def test_a_units_rows_are_added_up(family, columns, data):
    answer = upload(family, VISITS, prior=REFERENCE, columns=columns, unit="Site", include=["new_unit_prior"]).json()
    typed = ask(family, prior=REFERENCE, data=data, include=["new_unit_prior"])
    assert (answer["posterior"]["median"], answer["rows_read"]) == ([typed["posterior"]["median"]], 7)
    assert answer["new_unit_prior"] == typed["new_unit_prior"]


def test_a_name_in_two_groups_is_two_units():
    form = {"prior": REFERENCE, "columns": {"values": "Found"}, "unit": "Site", "group_by": "Wood"}
    typed = ask("hierarchical-poisson", prior=REFERENCE, data={"values": [5, 2]})
    assert (
        upload("hierarchical-poisson", VISITS, **form).json()["posterior"]["median"][1] == typed["posterior"]["median"]
    )


def test_estimates_are_not_added_up_and_groups_of_one_are_told_about_unit():
    form = {"prior": REFERENCE, "columns": {"values": "Found", "variances": "Missed"}}
    assert "'A' on line 4" in error_of(upload("hierarchical-normal", VISITS, unit="Site", **form))[1]
    assert "`unit`" in error_of(upload("hierarchical-normal", VISITS, group_by=["Site", "Found"], **form))[1]


def test_a_regression_gives_each_groups_least_squares_line():
    form = {"prior": REFERENCE, "columns": {"y": "Mass", "x": ["Age", "Fed"]}, "quantity": "Age"}
    posterior = upload("linear-regression", LINES, group_by="Plot", **form).json()["posterior"]
    for number, plot in enumerate("ab"):
        masses = [int(line.split(",")[3]) for line in LINES.split() if line[0] == plot]
        fit = np.linalg.lstsq(np.column_stack([np.ones(6), np.arange(1, 7), [1, 0] * 3]), masses)[0]
        assert [posterior["marginals"][term]["mean"][number] for term in ("intercept", "Age", "Fed")] == pytest.approx(
            fit
        )
        assert posterior["mean"][number] == pytest.approx(fit[1])


def test_one_regression_chains_draws_and_is_checked():
    x = list(range(40))
    data = {"x": {"t": x}, "y": [(each - 20) ** 2 for each in x]}
    file = "t,y\n" + "".join(f"{t},{y}\n" for t, y in zip(x, data["y"], strict=True))
    asked = {"prior": REFERENCE, "draws": {"n": 3, "seed": 1}}
    answer = upload(
        "linear-regression", file, columns={"y": "y", "x": "t"}, constants={"intercept": False}, **asked
    ).json()
    typed = ask("linear-regression", data=data | {"intercept": False}, **asked)
    assert (answer["quantity"], answer["next_prior"]) == ("t", typed["posterior"]["params"])
    assert (answer["draws"]["t"], codes(answer)) == ([typed["draws"]["t"]], codes(typed))
    assert codes(answer)


def test_a_bad_predictor_is_quoted():
    form = {"prior": REFERENCE, "columns": {"y": "Mass", "x": ["Age", "Plot"]}}
    assert "'a' on line 2, in the column Plot" in error_of(upload("linear-regression", LINES, **form))[1]
    assert (
        error_of(upload("linear-regression", VISITS, **form | {"columns": {"y": "Found", "x": ["Missed", "Age"]}}))[0]
        == "#/columns/x/1"
    )


FOUND, MISSED = [3, 9, 4, 1, 5, 6, 2], [7, 2, 6, 12, 5, 4, 9]


@pytest.mark.parametrize(
    ("family", "view", "columns", "data"),
    [
        ("weibull", "survival", {"values": "Found"}, {"values": FOUND}),
        ("normal", "predictive", {"values": "Found"}, {"values": FOUND}),
        ("normal", "posterior", {"values": "Found"}, {"values": FOUND}),
        ("hierarchical-poisson", "shrinkage", {"values": "Found"}, {"values": FOUND}),
        ("linear-regression", "regression", {"y": "Found", "x": ["Missed"]}, {"y": FOUND, "x": {"Missed": MISSED}}),
    ],
)
def test_one_result_has_the_pictures_of_plot(family, view, columns, data):
    asked = {"prior": REFERENCE, "figure": {"view": view}}
    picture = upload(family, VISITS, "png", columns=columns, **asked)
    assert (picture.status_code, picture.content) == (200, send(family, "plot", asked | {"data": data}, "png").content)


def test_one_result_has_the_parts_of_update_and_several_say_why_not():
    asked = {
        "prior": {"shape": 2, "rate": 1},
        "include": ["explanation", "checks", "curves", "hdi", "evidence"],
        "thresholds": [4],
    }
    answer = upload("gamma-poisson", VISITS, columns={"values": "Found"}, **asked).json()
    typed = ask("gamma-poisson", data={"values": FOUND}, **asked)
    assert all(answer[part] == typed[part] for part in ("explanation", "checks", "curves"))
    assert answer["posterior"]["hdi"] == [typed["posterior"]["hdi"]]
    pointer, detail = error_of(upload("gamma-poisson", VISITS, columns={"values": "Found"}, group_by="Site", **asked))
    assert (pointer, "`group_by`" in detail) == ("#/include", True)
