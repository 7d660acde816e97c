"""The forest plot of a hierarchical family's units."""

import numpy as np
import pytest
from scipy import stats

from conjugate_api import limits
from conjugate_api.families.hierarchical_poisson import HierarchicalPoissonFamily
from conjugate_api.plots.canvas import Canvas
from conjugate_api.plots.ticks import log_ticks
from tests.calls import ask, error_of, send, upload
from tests.plots.test_plots import texts
from tests.plots.test_views import REFERENCE, panel_of

VIEW = {"view": "shrinkage"}
SCHOOLS = {"values": [28, 8, -3, 7, -1, 1, 18, 12], "standard_errors": [15, 10, 16, 11, 9, 11, 10, 18]}
TRAYS = {"successes": [2, 30, 0, 14, 0, 2], "trials": [10, 50, 40, 14, 0, 10]}


def panel(kind, data, prior=REFERENCE, **fields):
    with np.errstate(all="ignore"):
        return panel_of(f"hierarchical-{kind}", "shrinkage", prior=prior, data=data, **fields)


def picture(kind, data, figure=None, **fields):
    request = {"prior": REFERENCE, "data": data, "figure": VIEW | (figure or {}), **fields}
    return send(f"hierarchical-{kind}", "plot", request, "svg")


def test_the_rows_are_the_units_as_sent_with_the_figures_of_update():
    asked = {"ids": ["f", "e", 4, "c", "b", "a"], "level": 0.8}
    forest = panel("binomial", TRAYS, **asked).forest
    answer = ask("hierarchical-binomial", prior=REFERENCE, data=TRAYS, include=["units"], **asked)
    units, marginals = answer["units"], answer["posterior"]["marginals"]
    assert forest.names == ["f", "e", "4", "c", "b", "a"]
    expected = [units["median"], units["interval"]["lower"], units["interval"]["upper"]]
    assert np.array(forest.intervals[1:]) == pytest.approx(np.array(expected))
    for row, each in zip(forest.summaries, (marginals["mean"], marginals["new_unit"]), strict=True):
        assert row[2:] == pytest.approx((each["median"], each["interval"]["lower"], each["interval"]["upper"]))


def test_a_proportions_own_interval_is_exact_and_no_trials_give_none():
    own = np.array(panel("binomial", TRAYS, level=0.9).forest.own[1:]).T
    for drawn, successes, trials in zip(own, *TRAYS.values(), strict=True):
        test = trials and stats.binomtest(successes, trials)
        expected = [test.statistic, *test.proportion_ci(0.9)] if test else [np.nan] * 3
        assert drawn == pytest.approx(expected, nan_ok=True)


def test_a_rates_own_interval_leaves_each_poisson_tail_its_share():
    counts, exposures = np.array([0, 3, 40]), np.array([2, 0.5, 10])
    own = panel("poisson", {"values": counts.tolist(), "exposures": exposures.tolist()}).forest.own
    assert own.centres.tolist() == [0, 6, 4]
    assert stats.poisson.cdf(counts, own.uppers * exposures) == pytest.approx(0.025)
    assert own.lowers[0] == 0
    assert stats.poisson.sf(counts - 1, own.lowers * exposures)[1:] == pytest.approx(0.025)


def test_the_names_and_figures_are_written_out():
    written = texts(picture("normal", SCHOOLS, {"y_label": "School"}, ids=list("ABCDEFGH")))
    own, shrunken = "28.0 (-1.4 to 57.4)", "10.2 (-2.1 to 31.6)"
    figures = {text.replace("-", "\N{MINUS SIGN}") for text in (own, shrunken)}
    assert {"School", "A", "H", "Overall", "Predicted", *figures} <= set(written)
    assert {"30/50", "no estimate"} <= set(texts(picture("binomial", TRAYS)))


def test_a_narrow_picture_keeps_the_shrunken_figures_and_a_short_one_its_foot():
    written = texts(picture("binomial", TRAYS, {"width": 360}))
    assert ("Shrunken" in written, "Own data" in written) == (True, False)
    written = texts(picture("poisson", {"values": [3, 5, 9] * 100}, {"height": 400}))
    assert {"Overall", "Predicted"} <= set(written)
    assert len(written) < 120


def test_a_wider_picture_makes_room_beside_long_names():
    ids = [f"The trial of the Medical Research Council, part {part}" for part in range(6)]
    narrow, wide = (texts(picture("binomial", TRAYS, {"width": width}, ids=ids)) for width in (800, 1100))
    assert {"Own data", "Successes"} - set(narrow)
    assert {"Own data", "Successes", ids[0]} <= set(wide)


def test_earlier_units_count_toward_the_population_and_get_no_row():
    first, second = ({name: column[part] for name, column in SCHOOLS.items()} for part in (slice(6), slice(6, 8)))
    prior = ask("hierarchical-normal", prior=REFERENCE, data=first)["posterior"]["params"]
    chained, whole = panel("normal", second, prior).forest, panel("normal", SCHOOLS).forest
    assert chained.names == ["1", "2"]
    assert chained.intervals.uppers == pytest.approx(whole.intervals.uppers[6:])
    assert chained.summaries == whole.summaries


def test_only_thresholds_on_the_units_own_scale_are_marked():
    for quantity, marked in (("new_unit", [5]), ("spread", [])):
        marks = panel("normal", SCHOOLS, quantity=quantity, thresholds=[5]).marks
        assert [mark.value for mark in marks if mark.style == "threshold"] == marked


def test_a_row_says_how_many_units_it_stands_for():
    assert panel("poisson", {"values": [0, 4], "repeats": [1200, 1]}).forest.names == ["1 (1,200 units)", "2"]


def test_a_vague_unit_runs_off_the_axis_and_a_precise_outlier_does_not():
    data = {"values": [*SCHOOLS["values"], 900], "standard_errors": [*SCHOOLS["standard_errors"], 5000]}
    low, high = panel("normal", data).x_range
    assert -60 < low < -34.4
    assert 57.4 < high < 90
    data["standard_errors"][-1] = 5
    assert panel("normal", data).x_range[1] > 909


@pytest.mark.parametrize(("x_range", "left", "right"), [([-40, 60], 0, 0), ([-40, 50], 0, 1), ([-30, 45], 1, 2)])
def test_an_interval_that_runs_off_the_axis_ends_in_an_arrow(monkeypatch, x_range, left, right):
    shapes = []
    monkeypatch.setattr(Canvas, "fill", lambda _, x, *__, **___: shapes.append(x))
    picture("normal", SCHOOLS, {"x_range": x_range})
    directions = [np.sign(x[1] - x[0]) for x in shapes if len(x) == 3]
    assert (directions.count(-1), directions.count(1)) == (left, right)


def test_ratios_get_a_log_axis_that_holds_one(monkeypatch):
    monkeypatch.setattr(HierarchicalPoissonFamily, "units_are_ratios", True)
    data, dots = {"values": [20, 200, 2000]}, []
    assert 0 < panel("poisson", data).x_range[0] < 1
    monkeypatch.setattr(Canvas, "dots", lambda _, x, *__: dots.append(x))
    picture("poisson", data)
    first, second = np.diff(dots[-2])
    assert first == pytest.approx(second)
    assert error_of(picture("poisson", data, {"x_range": [0, 5]}))[0] == "#/figure/x_range"


def test_a_log_axis_has_as_many_round_ticks_as_fit():
    assert [text for _, text in log_ticks((0.15, 6), 8)] == ["0.2", "0.5", "1", "2", "5"]
    assert [text for _, text in log_ticks((0.005, 200), 6)] == ["0.01", "0.1", "1", "10", "100"]
    assert [value for value, _ in log_ticks((0.5, 1e9), 5)] == [1, 1e3, 1e6, 1e9]


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_figures_stay_short_in_any_unit(scale):
    data = {name: [scale * each for each in column] for name, column in SCHOOLS.items()}
    assert "Shrunken" in texts(picture("normal", data))


@pytest.mark.parametrize("data", [None, dict.fromkeys(TRAYS, [1] * (limits.FOREST_ROWS + 1))])
def test_no_units_and_too_many_are_refused(data):
    assert error_of(picture("binomial", data))[0] == "#/figure/view"


def test_a_files_units_are_named_and_summed():
    text = "site,n\nMoor,3\nFen,11\nMoor,2\nHeath,0\n"
    drawn = upload(
        "hierarchical-poisson", text, "svg", prior=REFERENCE, columns={"values": "n"}, unit="site", figure=VIEW
    )
    typed = picture("poisson", {"values": [5, 11, 0], "exposures": [2, 1, 1]}, ids=["Moor", "Fen", "Heath"])
    assert (drawn.status_code, drawn.content) == (200, typed.content)
