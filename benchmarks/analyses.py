"""Cases for whole analyses: lifts, interim looks, meta-analyses, censored lifetimes, awkward rows, files and frames."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from benchmarks.calibration import arms
from benchmarks.cases import (
    BETA,
    EMPIRICAL,
    REFERENCE,
    RULE,
    SITES,
    UNITS,
    csv_file,
    estimates,
    lifetimes,
    regression,
    site_rows,
    view,
    xlsx_file,
)
from benchmarks.experiments import lift as two_arm_design
from benchmarks.headline import compare, counts, rng, update

JEFFREYS = {"name": "jeffreys"}
ALTERNATIVES = {"flat": {"name": "uniform"}, "sceptical": {"alpha": 50, "beta": 950}}


def lifts(metric, rows):
    """Up to 200 experiments of 2,000 users an arm, repeated to fill the rows."""
    data = arms.experiments(rng, metric, 1.05, 2000, 2000, min(rows, 200))
    columns = {name: np.resize(column, rows).tolist() if rows > 1 else column.item() for name, column in data.items()}
    return {"prior": JEFFREYS, "data": columns, "thresholds": [0]}


def odds_ratios(units):
    trials, baseline = rng.integers(50, 2000, units), rng.uniform(0.02, 0.3, units)
    odds = baseline / (1 - baseline) * rng.lognormal(-0.3, 0.3, units)
    return {
        "successes": rng.binomial(trials, odds / (1 + odds)).tolist(),
        "trials": trials.tolist(),
        "control_successes": rng.binomial(trials, baseline).tolist(),
        "control_trials": trials.tolist(),
    }


def rate_ratios(units):
    expected = rng.uniform(2, 60, units)
    return {
        "events": rng.poisson(expected * rng.lognormal(-0.3, 0.3, units)).tolist(),
        "control_events": rng.poisson(expected).tolist(),
    }


def with_outliers(rows):
    trials, rates = rng.integers(200, 2000, rows), rng.beta(50, 950, rows)
    rates[::100] = 0.6
    return {"successes": rng.binomial(trials, rates).tolist(), "trials": trials.tolist()}


def sparse(rows):
    trials = rng.integers(1, 200, rows)
    return {"successes": rng.binomial(trials, rng.beta(0.5, 200, rows)).tolist(), "trials": trials.tolist()}


def regression_file(terms, rows, groups=1):
    data = regression(terms, rows)["data"]
    frame = pd.DataFrame(data["x"] | {"y": data["y"], "group": np.arange(rows) % groups})
    request = {"prior": REFERENCE, "columns": {"y": "y", "x": list(data["x"])}, "quantity": "x0"}
    return request | {"file": frame.to_csv(index=False).encode()} | ({"group_by": "group"} if groups > 1 else {})


def next_row(terms):
    """One more row, for a prior in the form of an earlier answer's `params`."""
    earlier = np.column_stack([np.ones(100), rng.normal(size=(100, terms))])
    data = regression(terms, 1)["data"]
    prior = {"terms": ["intercept", *data["x"]], "mu": [0] + [1] * terms, "precision": (earlier.T @ earlier).tolist()}
    return {"prior": prior | {"shape": 50, "scale": 50}, "data": data}


def bandit(count):
    alpha, beta = rng.integers(1, 500, (2, count)).tolist()
    return {"prior": {"alpha": alpha, "beta": beta}, "draws": {"n": 1, "seed": 1}, "summaries": False}


def daily_looks(**rule):
    design = two_arm_design()
    return design | {"rule": {"direction": "above", "threshold": 0, **rule}, "sizes": [28_000], "looks": 28}


def of_units(make, units, **options):
    return lambda: {"prior": REFERENCE, "data": make(units)} | options


def site_frame(frame, rows):
    header, *cells = site_rows(rows)
    return SITES | {"file": frame(dict(zip(header, map(list, zip(*cells, strict=True)), strict=True)))}


RATIOS = {"hierarchical-odds-ratio": odds_ratios, "hierarchical-rate-ratio": rate_ratios}
CASES = {
    "lift of conversions": ("lift/update", lambda: lifts(arms.conversions, 1)),
    "lift with CUPED": ("lift/update", lambda: lifts(arms.with_covariate, 1)),
    "lift, a batch of 10,000 with CUPED": ("lift/batch", lambda: lifts(arms.with_covariate, 10**4)),
    "lift, a batch of 1,000, empirical": ("lift/batch", lambda: lifts(arms.conversions, 1000) | {"prior": EMPIRICAL}),
    "looks, 5 at one arm": (
        f"{BETA}/plan",
        lambda: {"prior": update()["prior"], "rule": RULE, "sizes": [500], "looks": 5},
    ),
    "looks, 28 at two arms": (f"{BETA}/compare/plan", lambda: daily_looks(probability=0.95)),
    "looks, the bar for 28": (f"{BETA}/compare/plan", lambda: daily_looks(false_success=0.05)),
    **{
        f"{family}, {units:,} units": (f"{family}/update", of_units(make, units))
        for family, make in RATIOS.items()
        for units in (8, 1000)
    },
    **{
        f"{family}, each of {units:,} units' estimates": (f"{family}/update", of_units(make, units, include=["units"]))
        for family, make in (UNITS | RATIOS).items()
        for units in (8, 200)
    },
    "forest plot of 12 estimates": ("hierarchical-normal/plot", of_units(estimates, 12, **view("shrinkage"))),
    "forest plot of 200 estimates": ("hierarchical-normal/plot", of_units(estimates, 200, **view("shrinkage"))),
    "forest plot of 12 odds ratios": ("hierarchical-odds-ratio/plot", of_units(odds_ratios, 12, **view("shrinkage"))),
    "probability plot of 20 lifetimes": ("weibull/plot", lambda: lifetimes(20) | view("probability")),
    "probability plot of 1,000 lifetimes": ("weibull/plot", lambda: lifetimes(1000) | view("probability")),
    "lognormal-censored, 20 lifetimes": ("lognormal-censored/update", lambda: lifetimes(20)),
    "lognormal-censored, 10,000 lifetimes": ("lognormal-censored/update", lambda: lifetimes(10_000)),
    **{
        f"empirical, {rows:,} {kind}": (f"{BETA}/batch", of_units(make, rows, prior=EMPIRICAL))
        for kind, make in (("rows with outliers", with_outliers), ("sparse rows", sparse))
        for rows in (100, 10**4)
    },
    "compare with alternative priors": (f"{BETA}/compare", lambda: compare() | {"alternative_priors": ALTERNATIVES}),
    "draws for 10,000 arms": (f"{BETA}/batch", lambda: bandit(10**4)),
    "regression, one more row of 5 terms": ("linear-regression/update", lambda: next_row(5)),
    "regression, one more row of 20 terms": ("linear-regression/update", lambda: next_row(20)),
    "regression table of 10,000 rows": ("linear-regression/table", lambda: regression_file(5, 10**4)),
    "regression table of 50 groups": ("linear-regression/table", lambda: regression_file(3, 5000, 50)),
    "columns of 30 CSV rows": ("columns", lambda: {"file": csv_file(30)}),
    "columns of 100,000 CSV rows": ("columns", lambda: {"file": csv_file(10**5)}),
    "columns of 10,000 xlsx rows": ("columns", lambda: {"file": xlsx_file(10**4)}),
}
# Only the library takes these.
FRAME_CASES = {
    f"frames, {name} in {library}": case
    for library, frame in {"pandas": pd.DataFrame, "polars": pl.DataFrame, "Arrow": pa.table}.items()
    for name, case in {
        "a batch of 100,000": (f"{BETA}/batch", lambda frame=frame: update() | {"data": frame(counts(10**5))}),
        "a table of 100,000": ("gamma-poisson/table", lambda frame=frame: site_frame(frame, 10**5)),
    }.items()
}
