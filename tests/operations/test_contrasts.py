"""Differences and ratios against a control, against plain quadrature."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats

from conjugate_api.analysis.close_ranking import rank
from conjugate_api.analysis.convolution import convolve
from conjugate_api.analysis.ranking import Ranking
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, InverseGamma
from conjugate_api.distributions.continuous.pareto import Pareto
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.links import IDENTITY, LOG
from conjugate_api.distributions.mixtures.mixture import Mixture
from tests.calls import ask, mixture, refused


def versus(family, control, group, **options):
    groups = {"control": {"prior": control}, "group": {"prior": group}}
    return ask(family, "compare", groups=groups, control="control", **options)["groups"]["group"]["versus_control"]


def figures(gap):
    """Each value that the answer gives, with the probability that it puts below it."""
    tail = (1 - gap["interval"]["level"]) / 2
    quantiles = [(gap["interval"]["lower"], tail), (gap["median"], 0.5), (gap["interval"]["upper"], 1 - tail)]
    return quantiles + [(each["threshold"], each["below"]) for each in gap["exceedance"]]


def average(function, over, *cuts):
    edges = np.unique([1e-15, 1 - 1e-15, *over.cdf(cuts)])
    return sum(
        integrate.tanhsinh(lambda q: function(over.ppf(q)), *ends, minlevel=7).integral for ends in pairwise(edges)
    )


@pytest.mark.parametrize("counts", [(6, 9, 90), (14, 11, 400), (40, 55, 70), (1000, 1060, 20_000), (3e6, 3.002e6, 1e8)])
def test_smooth_betas(counts):
    a, b, trials = counts
    control, group = stats.beta(a, trials - a), stats.beta(b, trials - b)
    answer = versus(
        "beta-binomial",
        {"alpha": a, "beta": trials - a},
        {"alpha": b, "beta": trials - b},
        difference_thresholds=[group.std(), 0.9],
        ratio_thresholds=[1.001, 1e-3],
    )
    for kind, apply in (("difference", np.add), ("ratio", np.multiply)):
        for value, below in figures(answer[kind]):
            expected = average(lambda y, f=apply, v=value: group.cdf(f(y, v)), control)
            assert below == pytest.approx(expected, abs=3e-10)


def test_a_narrow_bump_of_little_weight_is_not_missed():
    prior = mixture((1 - 1e-6, {"mean": 0, "sd": 1}), (1e-6, {"mean": 2.01, "sd": 1e-5}))
    answer = versus("normal-known-variance", {"mean": 0, "sd": 1}, prior)
    assert answer["probability_better"] == pytest.approx(0.5 * (1 - 1e-6) + 1e-6 * stats.norm.cdf(2.01), abs=1e-11)


@np.errstate(all="ignore")
def test_ordinary_arms_are_convolved_and_rough_ones_are_not():
    def beta(*shapes):
        return Beta(*np.array(shapes, float))

    robust = Mixture([0.7, 0.3], [beta(60, 200), beta(25, 60)])
    for scale in (IDENTITY, LOG):
        assert convolve(beta(51, 951), beta(71, 931), scale)
        assert convolve(robust, beta(30, 70), scale)
        assert not convolve(beta(1, 1), beta(71, 931), scale)


@pytest.mark.parametrize(
    ("control", "group"),
    [
        ((400, 10, 0.2), (400, 10.3, 0.3)),
        ((9, 10, 1), (5, -2, 3)),
        ((3, 11, 1), (30, 9, 0.01)),
        ((0.9, 900, 1), (2, 5, 40)),
    ],
)
@pytest.mark.parametrize("level", [0.95, 0.9999])
def test_the_lift_of_a_normal_mean(control, group, level):
    """The control may be negative, with a probability of up to 0.001, and that turns the inequality round."""
    priors = [{"mu": mu, "kappa": 1, "shape": df / 2, "scale": sd**2 * df / 2} for df, mu, sd in (control, group)]
    ratio = versus("normal", *priors, ratio_thresholds=[1.01, 40], level=level)["ratio"]
    assert ratio["mean"] is None
    x, y = stats.t(*group), stats.t(*control)
    for value, below in figures(ratio):
        expected = average(lambda v, r=value: np.where(v > 0, x.cdf(r * v), x.sf(r * v)), y, 0, group[1] / value)
        assert below == pytest.approx(expected, abs=1e-9, rel=1e-7 if below < 1e-3 else 0)


def test_a_control_that_may_be_negative_has_no_ratio():
    assert "ratio" in versus("normal-known-variance", {"mean": 3.1, "sd": 1}, {"mean": -1, "sd": 1})
    groups = {"A": {"prior": {"mean": 3.08, "sd": 1}}, "B": {"prior": {"mean": 9, "sd": 1}}}
    assert (
        "ratio"
        not in ask("normal-known-variance", "compare", groups=groups, control="A")["groups"]["B"]["versus_control"]
    )
    pointer, _ = refused("normal-known-variance", "compare", groups=groups, control="A", ratio_thresholds=[1])
    assert pointer == "#/ratio_thresholds"


@pytest.mark.parametrize("highest", [True, False])
@np.errstate(all="ignore")
def test_an_even_grid_ranks_as_adaptive_panels_do(highest):
    rng, used = np.random.default_rng(5), 0
    for index in range(150):
        count, size = 10 ** rng.uniform(0.3, 6), rng.integers(2, 9)
        shapes, scales = count * rng.uniform(0.8, 1.2, size), 1 + rng.uniform(0, 3, size) / count**0.5
        groups = [
            [Beta(a, 4 * a * b), Gamma(a, a * b), InverseGamma(a, a * b), StudentT(a, b, count**-0.5), Pareto(b, a)][
                index % 5
            ]
            for a, b in zip(shapes, scales, strict=True)
        ]
        (chances, losses), (exact_chances, exact_losses) = rank(groups, highest), Ranking(groups, highest).solve()
        assert chances == pytest.approx(exact_chances, abs=1e-10)
        assert losses == pytest.approx(exact_losses, abs=1e-9 * np.ptp(groups[0].interval(0.95)))
        used += chances != exact_chances
    assert used > 70
