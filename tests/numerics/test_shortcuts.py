"""Quick forms of long sums and series, against the long ones."""

import mpmath
import numpy as np
import pytest
from numpy.polynomial import chebyshev
from scipy import special

from conjugate_api.distributions.continuous.beta import LogitBeta
from conjugate_api.numerics.integration.gauss_rules import thinned
from conjugate_api.numerics.interpolation import with_straight_tails
from conjugate_api.numerics.multisets import LogMultisets


@pytest.mark.parametrize("top", [30, 1e6])
def test_multisets_keep_their_digits_at_any_shape(top):
    counts, shapes = np.geomspace(1, top, 250).round() - 1, np.geomspace(1e-20, 1e21, 9)
    with mpmath.workdps(40):
        exact = [
            float(mpmath.fsum(mpmath.log(mpmath.rf(shape, count) / mpmath.factorial(count)) for count in counts))
            for shape in shapes
        ]
    multisets = LogMultisets(counts, np.ones(counts.size))
    assert multisets.by_stirling(shapes) == pytest.approx(exact, rel=1e-13, abs=1e-9)
    assert multisets(np.log(shapes)) == pytest.approx(exact, rel=1e-13, abs=1e-9)


def test_the_table_of_multisets_follows_stirlings_form_between_its_points():
    multisets, log_shapes = LogMultisets(np.array([1.0, 7, 300]), np.array([5.0, 2, 1])), np.linspace(-36, 50, 5_003)
    assert multisets(log_shapes) == pytest.approx(multisets.by_stirling(np.exp(log_shapes)), rel=1e-14, abs=1e-12)


def test_a_logit_betas_rough_sd_is_just_above_its_sd():
    """A quantile's bracket comes from this figure, and would fail if it were too small."""
    a, b = np.geomspace(1e-6, 1e6, 50)[:, None], np.geomspace(1e-6, 1e6, 49)
    ratios = LogitBeta(a, b).rough_sd / np.sqrt(special.polygamma(1, a) + special.polygamma(1, b))
    assert 1 - 1e-15 < ratios.min() < ratios.max() < 1.008


def test_pieces_follow_their_series_and_then_its_tangents():
    edges = np.array([-3, 0.5, 2])
    series = [chebyshev.Chebyshev.interpolate(lambda x: x - np.exp(x), 23, edges[i : i + 2]).coef for i in (0, 1)]
    curve, x = with_straight_tails(edges, np.array(series)), np.linspace(-9, 9, 200)
    inner = x.clip(-3, 2)
    assert curve(x) == pytest.approx(inner - np.exp(inner) + (1 - np.exp(inner)) * (x - inner), abs=1e-9)


@pytest.mark.parametrize(("sd", "most_nodes"), [(0.05, 3), (0.4, 8), (5, 400)])
def test_thinned_nodes_average_a_normal_cdf(sd, most_nodes):
    scores, x = np.linspace(-8, 8, 400), np.linspace(-4, 4, 30)
    points = 7 + sd * scores, special.softmax(-(scores**2) / 2)
    nodes, weights = thinned(*points, 1.0, 1e-8) or points
    assert nodes.size <= most_nodes
    assert special.ndtr(x[:, None] + 7 - nodes) @ weights == pytest.approx(special.ndtr(x / np.hypot(1, sd)), abs=1e-8)
