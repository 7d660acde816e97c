"""The survival and probability views, and Turnbull's estimate behind them."""

import numpy as np
import pytest
from scipy import stats

from conjugate_api.models.lifetimes.tally import LifetimeTally
from conjugate_api.models.lifetimes.turnbull import turnbull
from tests.calls import ask, error_of, send
from tests.plots.test_plots import texts
from tests.plots.test_views import REFERENCE, panel_of

INSPECTED = {"lower": [0, 100, 200, 300], "upper": [100, 200, 300, None], "repeats": [2, 3, 5, 10]}


def test_turnbulls_estimate_has_the_greatest_likelihood():
    """It does just if no single time could gain by taking mass from the rest (Gentleman and Geyer 1994)."""
    rng = np.random.default_rng(0)
    lower = rng.integers(0, 40, 300) * (rng.random(300) < 0.8)
    upper = np.where(rng.random(300) < 0.2, np.inf, lower + rng.integers(0, 12, 300) + (lower == 0))
    with np.errstate(all="ignore"):
        steps = turnbull(LifetimeTally(lower * 1.0, upper, np.ones(300)))

    def holds(times):
        return ((lower[:, None] < times) | (lower == upper)[:, None] & (lower[:, None] == times)) & (
            times <= upper[:, None]
        )

    chances = holds(np.fmin(steps.ends, 99)) @ (steps.after - steps.before)
    assert (holds(np.arange(0.5, 100, 0.5)).T @ (1 / chances)).max() == pytest.approx(300, rel=1e-5)


def test_with_right_censoring_it_is_kaplan_meier():
    rng = np.random.default_rng(1)
    times, observed = rng.integers(1, 30, 80) * 1.0, rng.random(80) < 0.6
    with np.errstate(all="ignore"):
        steps = turnbull(LifetimeTally.of_times(times, observed, np.ones(80)))
    expected, ended = stats.ecdf(stats.CensoredData.right_censored(times, ~observed)).cdf, steps.ends < np.inf
    assert steps.after[ended] == pytest.approx(expected.evaluate(steps.ends[ended]))


def test_the_survival_view_follows_inspections_and_marks_the_quantile():
    asked = {"prior": REFERENCE, "data": INSPECTED, "quantity": "quantile", "at": 0.1}
    (own, _, marked), posterior = panel_of("weibull", "survival", **asked).lines, ask("weibull", **asked)["posterior"]
    assert np.interp([100, 200, 300], own.x, own.y) == pytest.approx([0.9, 0.75, 0.5], abs=1e-6)
    assert (own.x[-1], own.label) == (300, "The data alone (Turnbull)")
    interval = posterior["interval"]
    assert [*marked.x, *marked.y] == pytest.approx(
        [interval["lower"], posterior["median"], interval["upper"], *[0.9] * 3]
    )


def test_a_time_beyond_the_data_is_marked_and_kept_in_view():
    asked = {"prior": {"name": "jeffreys"}, "data": {"values": [2, 3, 5]}, "quantity": "share_above", "at": 40}
    panel = panel_of("gamma-exponential", "survival", **asked)
    assert panel.x_range[1] > 40
    assert panel.lines[-1].y == pytest.approx(np.exp(-40 * stats.gamma(3, scale=0.1).isf([0.025, 0.5, 0.975])))


def test_the_probability_plot_of_a_complete_lognormal_sample():
    values = np.array([12, 19, 23, 31, 44, 58, 90, 141])
    panel = panel_of("lognormal-censored", "probability", prior=REFERENCE, data={"values": values.tolist()})
    (points,), (band,), logs = panel.points, panel.bands, np.log(values)
    assert [*points.x, *points.y] == pytest.approx([*values, *(np.arange(8) + 0.5) / 8])
    # The band's edges are the classical limits, from the noncentral t.
    t = (np.log(band.x) - logs.mean()) / stats.sem(logs)
    assert stats.nct.cdf(t, 7, stats.norm.ppf(band.y) * 8**0.5) == pytest.approx(0.025, rel=1e-4)
    assert stats.nct.sf(t, 7, stats.norm.ppf(band.lower) * 8**0.5) == pytest.approx(0.025, rel=1e-4)


def test_the_probability_plot_has_a_point_for_each_inspection_and_percentages_on_its_axis():
    (points,) = panel_of("weibull", "probability", prior=REFERENCE, data=INSPECTED).points
    assert [*points.x, *points.y] == pytest.approx([100, 200, 300, 0.1, 0.25, 0.5], abs=1e-6)
    picture = send("weibull", "plot", {"prior": REFERENCE, "data": INSPECTED, "figure": {"view": "probability"}}, "svg")
    assert {"10%", "50%"} <= set(texts(picture))


@pytest.mark.parametrize("axis", ["x_range", "y_range"])
def test_an_axis_of_the_probability_plot_cannot_reach_zero(axis):
    figure = {"view": "probability", axis: [0, 0.5]}
    response = send("weibull", "plot", {"prior": REFERENCE, "data": INSPECTED, "figure": figure}, "png")
    assert error_of(response)[0] == f"#/figure/{axis}"
