"""Where curves and bands land, read back from the pixels and held against SciPy's densities."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats

from tests.calls import send

BLUE, ORANGE, GREEN, BAND, AXIS = (0, 114, 178), (230, 159, 0), (0, 158, 115), (209, 230, 241), (68, 68, 68)
CLICKS = {"prior": {"alpha": 6, "beta": 3}, "data": {"successes": 8, "trials": 30}}
POSTERIOR = stats.beta(14, 25)


def points_by_colour(operation, request, y_top):
    """A function from a colour to the (x, y) of its pixels, in the units of axes from 0 to 1 and from 0 to y_top."""
    figure = {"x_range": [0, 1], "y_range": [0, y_top]}
    response = send("beta-binomial", operation, request | {"figure": figure}, "png")
    pixels = np.asarray(Image.open(io.BytesIO(response.content)), int)
    axes = (pixels == AXIS).all(axis=2)
    left = axes.sum(axis=0).argmax()
    top, bottom = np.flatnonzero(axes[:, left - 2])[[0, -1]]  # the ticks at both ends of the y axis
    right = np.flatnonzero(axes[bottom + 3])[-1]

    def points(colour, height=1):
        found = abs(pixels[top:bottom] - colour).max(axis=2) < 4
        rows, columns = np.nonzero(ndimage.binary_opening(found, np.ones((height, 1))))
        return (columns - left) / (right - left), y_top * (1 - rows / (bottom - top))

    return points


def assert_on_curve(x, y, height, y_top):
    grid = np.linspace(0, 1, 2000)
    assert x.size > 100
    assert np.hypot(x[:, None] - grid, (y[:, None] - height(grid)) / y_top).min(axis=1).max() < 0.01


def test_each_curve_follows_its_density():
    points, likelihood = points_by_colour("plot", CLICKS, 6), stats.beta(9, 23)
    assert_on_curve(*points(BLUE), POSTERIOR.pdf, 6)
    for colour, mark, height in [
        (ORANGE, 6 / 9, stats.beta(6, 3).pdf),
        (GREEN, 8 / 30, lambda x: likelihood.pdf(x) / likelihood.pdf(8 / 30) * POSTERIOR.pdf(13 / 37)),
    ]:
        x, y = points(colour)
        on_mark = abs(x - mark) < 0.004
        assert np.ptp(y[on_mark]) > 5
        assert_on_curve(x[~on_mark], y[~on_mark], height, 6)


def test_the_band_fills_the_interval_under_the_posterior():
    x, y = points_by_colour("plot", CLICKS, 6)(BAND, height=10)  # the soft edge of a line has this colour too
    assert [x.min(), x.max()] == pytest.approx(POSTERIOR.interval(0.95), abs=0.004)
    assert (y < POSTERIOR.pdf(x) + 0.1).all()
    assert y.max() > 0.95 * POSTERIOR.pdf(13 / 37)


def test_a_comparison_draws_each_group_in_its_own_colour():
    groups = {"A": {"prior": {"alpha": 14, "beta": 25}}, "B": {"prior": {"alpha": 20, "beta": 6}}}
    points = points_by_colour("compare/plot", {"groups": groups}, 6)
    assert_on_curve(*points(BLUE), POSTERIOR.pdf, 6)
    assert_on_curve(*points(GREEN), stats.beta(20, 6).pdf, 6)
