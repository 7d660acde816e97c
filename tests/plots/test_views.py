"""What each view shows, held against SciPy and against hand calculations."""

import numpy as np
import pytest
from scipy import stats

from conjugate_api.families import FAMILIES
from conjugate_api.operations.compare import COMPARE_PLOT
from conjugate_api.operations.compare.chart import compare_plot
from conjugate_api.operations.update import PLOT
from conjugate_api.operations.update.chart import plot
from conjugate_api.plots import render
from tests.calls import refused, send
from tests.plots.test_plots import CLICKS, texts

JEFFREYS, REFERENCE = {"name": "jeffreys"}, {"name": "reference"}
VIEWS = ["predictive", "survival", "probability", "regression", "side_by_side", "shrinkage"]


def panel_of(name, view, **fields):
    family = FAMILIES[name]
    request = PLOT.validate(family, fields | {"figure": {"view": view}})
    with np.errstate(all="ignore"):
        return plot(request.view_of(family), request).panels[0]


@pytest.mark.parametrize("name", FAMILIES)
def test_every_view_is_drawn_or_refused_by_name(name):
    for view in VIEWS:
        response = send(name, "plot", FAMILIES[name].first_example | {"figure": {"view": view}}, "svg")
        may_refuse = view != "predictive" or not FAMILIES[name].prediction_form
        assert response.status_code == 200 or (may_refuse and "#/figure/view" in response.text), response.text


def test_new_counts_are_averaged_over_the_exposures_and_lie_over_the_histogram():
    data = {"values": [0, 3, 3, 9], "exposures": [1, 1, 3, 3]}
    panel = panel_of("gamma-poisson", "predictive", prior={"shape": 1, "rate": 2}, data=data)
    counts = np.arange(10)
    expected = (stats.nbinom(16, 10 / 11).pmf(counts) + stats.nbinom(16, 10 / 13).pmf(counts)) / 2
    assert panel.lines[0].y[1:20:2] == pytest.approx(expected)
    assert panel.bands[0].y[1:20:2].tolist() == [0.25, 0, 0, 0.5, 0, 0, 0, 0, 0, 0.25]


def test_new_units_are_averaged_over_the_sizes_of_those_seen():
    data = {"successes": [0, 1, 0, 2, 5], "trials": [1, 1, 6, 6, 6], "repeats": [250, 50, 60, 28, 12]}
    panel = panel_of("hierarchical-binomial", "predictive", prior=REFERENCE, data=data)

    def chance_of_none(trials):
        predict = {"trials": trials, "thresholds": [0]}
        answer = send("hierarchical-binomial", "update", {"prior": REFERENCE, "data": data, "predict": predict}).json()
        return 1 - answer["predictive"]["exceedance"][0]["above"]

    assert panel.lines[0].y[1] == pytest.approx(0.75 * chance_of_none(1) + 0.25 * chance_of_none(6))
    assert panel.bands[0].y[1] == 310 / 400


@pytest.mark.parametrize(("n", "drawn"), [(1, True), (5, False)])
def test_the_histogram_stays_when_one_value_is_predicted(n, drawn):
    panel = panel_of("normal", "predictive", prior=REFERENCE, data={"values": [1, 2, 4]}, predict={"n": n})
    assert bool(panel.bands) == drawn


def test_the_examples_show_each_view_where_it_is_expected():
    def views(name):
        return {each["figure"]["view"] for each in PLOT.examples(FAMILIES[name]).values() if "figure" in each}

    assert views("weibull") == {"predictive", "survival", "probability"}
    assert views("linear-regression") == {"regression", "side_by_side"}
    assert views("hierarchical-normal") == {"predictive", "shrinkage"}


def test_a_regression_has_its_outcome_named_and_its_years_written_as_years():
    figure = {"view": "regression", "y_label": "First flowers"}
    found = texts(
        send("linear-regression", "plot", FAMILIES["linear-regression"].first_example | {"figure": figure}, "svg")
    )
    assert {"First flowers", "2020"} <= set(found)


def test_a_comparison_gives_each_groups_probability_above_a_threshold():
    groups = {"a": {"prior": {"alpha": 1, "beta": 1}}, "b": {"prior": {"alpha": 2, "beta": 1}}}
    request = {"groups": groups, "control": "a", "thresholds": [0.5], "difference_thresholds": [0]}
    found = texts(send("beta-binomial", "compare/plot", request, "svg"))
    assert {"Threshold 0.5: a 50.0%, b 75.0% above", "Threshold 0: b 66.7% above"} <= set(found)


@pytest.mark.parametrize("shape", [1, 40])  # the first has a corner, and the second is smooth enough to convolve
def test_a_difference_is_drawn_with_its_density(shape):
    family, rates = FAMILIES["gamma-poisson"], {"a": 2, "b": 3}
    groups = {name: {"prior": {"shape": shape, "rate": rate}} for name, rate in rates.items()}
    (line,) = compare_plot(family, COMPARE_PLOT.validate(family, {"groups": groups, "control": "a"})).panels[1].lines
    a, b = (stats.gamma(shape, scale=1 / rate) for rate in rates.values())
    for gap, height in list(zip(line.x, line.y, strict=True))[::12]:
        assert height == pytest.approx(a.expect(lambda x, gap=gap: b.pdf(x + gap), lb=max(-gap, 0)), abs=1e-6)


def test_a_flat_prior_does_not_widen_a_comparisons_axis():
    family = FAMILIES["beta-binomial"]
    groups = {"a": {"data": {"successes": 80, "trials": 1500}}, "b": {"data": {"successes": 3, "trials": 40}}}
    chart = compare_plot(family, COMPARE_PLOT.validate(family, {"prior": {"name": "uniform"}, "groups": groups}))
    assert chart.panels[0].x_range[1] < 0.4


def test_a_long_tail_of_counts_leaves_each_count_its_own_bar():
    data = {"values": [0, 0, 3, 0, 9, 1, 0, 0, 2, 14, 0, 1]}
    assert panel_of("hierarchical-poisson", "predictive", prior=REFERENCE, data=data).bands[0].y[1] == 0.5


def test_censored_times_get_no_histogram():
    data = {"values": [1, 2, 3], "observed": [1, 1, 0]}
    assert not panel_of("gamma-exponential", "predictive", prior=JEFFREYS, data=data).bands


def test_a_survival_curve_its_band_and_kaplan_meier():
    data = {"values": [2, 3, 5, 10], "observed": [1, 0, 1, 1], "repeats": [1, 2, 1, 1]}
    panel = panel_of("gamma-exponential", "survival", prior=JEFFREYS, data=data)
    (steps, mean), (band,), (slow, fast) = panel.lines, panel.bands, stats.gamma(3, scale=1 / 23).interval(0.95)
    assert mean.y == pytest.approx((1 + mean.x / 23) ** -3)
    assert [*band.lower, *band.y] == pytest.approx([*np.exp(-fast * band.x), *np.exp(-slow * band.x)])
    assert np.interp([1, 2.5, 4, 7], steps.x, steps.y) == pytest.approx([1, 0.8, 0.8, 0.4])


def test_a_regression_line_and_its_bands_are_those_of_least_squares():
    x, y = np.arange(2018.0, 2025), np.array([112, 109, 110, 105, 107, 102, 101])
    panel = panel_of("linear-regression", "regression", prior=REFERENCE, data={"x": {"t": x.tolist()}, "y": y.tolist()})
    fit, along = stats.linregress(x, y), panel.lines[0].x
    line, leverage = fit.intercept + fit.slope * along, 1 / 7 + (along - 2021) ** 2 / 28
    width = stats.t(5).ppf(0.975) * fit.stderr * 28**0.5
    assert [band.y - line for band in panel.bands] == [
        pytest.approx(width * np.sqrt(leverage + noise)) for noise in (1, 0)
    ]
    assert panel.points[0].y.tolist() == y.tolist()


def test_categories_stand_side_by_side():
    data = {"counts": {"a": 2, "b": 9, "c": 4}}
    forest = panel_of("dirichlet-multinomial", "side_by_side", prior={"name": "uniform"}, data=data).forest
    assert forest.names == ["b", "c", "a"]
    assert forest.intervals.uppers == pytest.approx(stats.beta([10, 5, 3], [8, 13, 15]).ppf(0.975))


def test_only_plot_has_views():
    groups = {"a": {}, "b": {}}
    pointer, _ = refused("beta-binomial", "plot", **CLICKS, figure={"view": "pie"})
    response = send(
        "beta-binomial", "compare/plot", {"prior": JEFFREYS, "groups": groups, "figure": {"view": "survival"}}, "png"
    )
    assert pointer == response.json()["errors"][0]["pointer"] == "#/figure/view"


@pytest.mark.parametrize(
    ("name", "fields", "legend"),
    [
        ("beta-binomial", CLICKS | {"thresholds": [0.25]}, "Threshold 0.25: 25.4% above"),
        (
            "gamma-exponential",
            {"prior": {"shape": 2, "rate": 1400}, "quantity": "mean_time"},
            "Posterior: Inverse-gamma(shape 2, scale 1400)",
        ),
        (
            "normal",
            {"prior": {"mu": 1, "kappa": 4, "shape": 3, "scale": 12}},
            "Posterior: Student t(df 6, location 1, scale 1)",
        ),
    ],
)
def test_the_legend_names_what_is_drawn(name, fields, legend):
    assert legend in texts(send(name, "plot", fields, "svg"))


@pytest.mark.parametrize("operation", ["plot", "compare/plot"])
def test_warnings_are_drawn(operation):
    data = {"values": [0, 1, 0, 40, 2, 0, 55, 1]}
    fields = (
        {"data": data} if operation == "plot" else {"groups": {"a": {"data": data}, "b": {"data": {"values": [9, 8]}}}}
    )
    assert "Warning, overdispersion" in " ".join(
        texts(send("gamma-poisson", operation, fields | {"prior": JEFFREYS}, "svg"))
    )


@pytest.mark.parametrize(("title", "noted"), [("Größe", False), ("\U00016fe4", True), ("日本語 हिन्दी", False)])
def test_a_png_uses_installed_fonts_or_says_that_it_has_none(monkeypatch, program, title, noted):
    if "日" in title and not render.lettering.drawable(title):
        program("Noto's fonts")
    notes = []
    monkeypatch.setattr(render, "_draw_warnings", lambda _, texts, __: notes.extend(texts) or 0)
    send("beta-binomial", "plot", CLICKS | {"figure": {"title": title}}, "png")
    assert (render.NO_GLYPH in notes) == noted


def test_points_are_moved_to_the_other_predictors_means():
    a, b = np.array([1, 2, 3, 4, 5, 6]), np.array([3, 0, 4, 1, 5, 8])
    y = 2 * a + 10 * b + np.array([0.1, -0.2, 0.1, 0.3, -0.1, 0])
    data = {"x": {"b": b.tolist(), "a": a.tolist()}, "y": y.tolist()}
    panel = panel_of("linear-regression", "regression", prior=REFERENCE, data=data, quantity="a")
    slope = np.linalg.lstsq(np.column_stack([np.ones(6), a, b]), y)[0][2]
    assert panel.points[0].y == pytest.approx(y - slope * (b - 3.5))
