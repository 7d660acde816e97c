"""The engine for two parameters, on a model that gives it nothing but a density and guesses: a censored lognormal."""

import numpy as np
import pytest
from scipy import special, stats

from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.integrated.slices import Model, Slices
from conjugate_api.integrated.two_parameters import JointPosterior
from tests.families.populations import gauss

LOGS = np.log([12, 19, 23, 31, 44, 58, 90, 141])
LEVELS = np.array([1e-5, 0.025, 0.5, 0.975])


@pytest.fixture(autouse=True)
def _infinities_are_values():
    with np.errstate(all="ignore"):
        yield


class CensoredLognormal(Model):
    """u is the mean of the log lifetimes and v the log of their sd. Both are flat."""

    scan = np.arange(-4, 4, 0.5)

    def __init__(self, running=0):
        self.running = running

    def log_density(self, u, v):
        scores = (LOGS - u[..., None]) / np.exp(v[..., None])
        return (stats.norm.logpdf(scores) - v[..., None]).sum(axis=-1) + self.running * special.log_ndtr(
            -scores[..., -1]
        )

    def guess(self, v):
        return LOGS.mean(), np.exp(v) / np.sqrt(LOGS.size)

    def longest_spacing(self, v):
        return np.exp(v)


def test_with_no_censoring_it_gives_the_classical_distributions():
    posterior, n, sd = JointPosterior(CensoredLognormal()), LOGS.size, LOGS.std(ddof=1)
    error, z = sd / np.sqrt(n), special.ndtri(0.1)
    found = {
        stats.t(n - 1, LOGS.mean(), error): posterior.location,
        stats.t(n - 1, LOGS.mean(), np.hypot(sd, error)): posterior.predictive(lambda u, v: Normal(u, np.exp(v))),
        stats.nct(n - 1, z * np.sqrt(n), LOGS.mean(), error): posterior.linear(lambda v: (z * np.exp(v), 1.0)),
        stats.norm(0, 1 / np.sqrt(n)): posterior.linear(lambda v: (-LOGS.mean() * np.exp(-v), np.exp(-v))),
    }
    for exact, table in found.items():
        assert exact.cdf(table.quantile(LEVELS)) == pytest.approx(LEVELS, rel=1e-6)
    squares = (n - 1) * sd**2
    assert stats.chi2(n - 1).sf(squares / np.exp(2 * posterior.scale.table.quantile(LEVELS))) == pytest.approx(LEVELS)
    log_evidence = special.gammaln((n - 1) / 2) - (n - 1) / 2 * np.log(np.pi * squares) - np.log(2 * np.sqrt(n))
    assert posterior.log_evidence == pytest.approx(log_evidence, abs=1e-7)


@pytest.mark.parametrize("running", [5, 2000])
def test_censored_lifetimes_against_a_grid(running):
    model = CensoredLognormal(running)
    posterior, z = JointPosterior(model), special.ndtri(0.1)
    point = posterior.linear(lambda v: (z * np.exp(v), 1.0)).quantile(0.025)
    # On the grid, u is measured from the quantile's point in sds of the logs, so that the quantile is an edge.
    (score, down), (v, across) = gauss(np.linspace(-3, 13, 129)), gauss(np.linspace(-2.5, 7, 39))
    u = point + (score[:, None] - z) * np.exp(v)
    masses = special.softmax(model.log_density(u, v + 0 * u) + v + np.log(np.outer(down, across)))
    assert masses[score < 0].sum() == pytest.approx(0.025, rel=1e-6)


class NoEvents(Model):
    """u is the log of a gamma variable whose shape is ½: it has a long tail on one side, and a cliff on the other."""

    scan = np.zeros(1)

    def log_density(self, u, v):
        return u / 2 - np.exp(u) + 0 * v

    def guess(self, v):
        return 0.0, 1.0


def test_dense_nodes_end_soon_after_the_steep_side_of_a_slice():
    slices = Slices.found_from(NoEvents(), NoEvents.scan, 0.0, 1.0)
    (_, u, log_masses), _ = slices.dense_nodes(np.zeros(1), lambda _, u: 0.02 + 0 * u)
    assert 0 < u[-1] - np.log(stats.gamma(0.5).isf(1e-14)) < 1
    assert np.exp(log_masses) @ np.exp(u) == pytest.approx(0.5, rel=1e-10)
