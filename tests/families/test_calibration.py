"""A short run of the calibration benchmark."""

import pytest
from scipy import stats

from benchmarks.calibration.cells import CELLS
from benchmarks.calibration.departures import FAMILY_SCENARIOS, INTEGRATED_JOBS, PLUG_IN_JOBS, coverage
from benchmarks.calibration.sweep import measure
from conjugate_api.families import FAMILIES
from conjugate_api.schemas.default_prior import default_name

RUNS = 40
OWN_MODELS = FAMILY_SCENARIOS[::2]


def least(scenario):
    """A sound 95% interval covers less than this in one seed of 500."""
    return stats.binom(runs := scenario.runs(RUNS), 0.95).ppf(0.002) / runs


def named(scenario):
    return scenario.family


def test_every_family_is_simulated():
    with_a_default = {name for name, family in FAMILIES.items() if default_name(family.prior_form)}
    assert {cell.family for cell in CELLS} >= with_a_default
    assert {each.family for each in (*CELLS, *OWN_MODELS)} == set(FAMILIES)


@pytest.mark.parametrize("family", dict.fromkeys(cell.family for cell in CELLS))
def test_a_slice_of_the_sweep(family):
    """The cells of a family are pooled, since each has too few runs here to say much by itself."""
    results = [measure(cell, 20) for cell in CELLS if cell.family == family and "outlier" not in cell.setting]
    intervals = sum(result.intervals for result in results)
    most = stats.binom(intervals, 0.035).isf(0.001)
    assert sum(result.too_high * result.intervals for result in results) <= most
    assert sum(result.too_low * result.intervals for result in results) <= most
    assert max(result.distance for result in results) < 0.3


@pytest.mark.parametrize("scenario", INTEGRATED_JOBS + OWN_MODELS, ids=named)
def test_intervals_hold_the_truth(scenario):
    assert coverage(scenario, RUNS)[0] >= least(scenario)


@pytest.mark.parametrize("scenario", PLUG_IN_JOBS, ids=named)
def test_a_run_this_short_tells_an_interval_that_is_too_narrow(scenario):
    assert coverage(scenario, RUNS)[0] < least(scenario)
