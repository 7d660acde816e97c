"""A short run of the calibration benchmark."""

import pytest
from scipy import stats

from benchmarks.calibration import FAMILY_SCENARIOS, INTEGRATED_JOBS, PLUG_IN_JOBS, coverage
from conjugate_api.families import FAMILIES

RUNS = 40
OWN_MODELS = FAMILY_SCENARIOS[::2]


def least(scenario):
    """A sound 95% interval covers less than this in one seed of 500."""
    return stats.binom(runs := scenario.runs(RUNS), 0.95).ppf(0.002) / runs


def named(scenario):
    return scenario.family


def test_every_family_is_simulated():
    assert {scenario.family for scenario in OWN_MODELS} == set(FAMILIES)


@pytest.mark.parametrize("scenario", INTEGRATED_JOBS + OWN_MODELS, ids=named)
def test_intervals_hold_the_truth(scenario):
    assert coverage(scenario, RUNS)[0] >= least(scenario)


@pytest.mark.parametrize("scenario", PLUG_IN_JOBS, ids=named)
def test_a_run_this_short_tells_an_interval_that_is_too_narrow(scenario):
    assert coverage(scenario, RUNS)[0] < least(scenario)
