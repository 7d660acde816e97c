"""The same models in PyMC, each under the service's `reference` prior.

The argument names the family. For each line of JSON data, it prints the seconds for 4,000 draws, and their median.
"""

import json
import sys
import time

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt
from scipy.special import gammaln

AGM_STEPS = 6  # These converge to rounding while the second argument is under 10,000.


def arithmetic_geometric_mean(a, b):
    for _ in range(AGM_STEPS):
        a, b = (a + b) / 2, pt.sqrt(a * b)
    return a


def binomial(data):
    # Nearer to these ends, rounding ruins PyMC's beta-binomial density, and a chain that strays there takes seconds.
    tau = 1e-3 + pm.Exponential("tau", scale=1.5)
    mean, scaled = pm.Uniform("centre", 1e-3, 1 - 1e-3), data["trials"].mean() * tau**2
    variance = mean * (1 - mean)
    # The density of the mean is divided by 2K(-x) = π / AGM(1, √(1 + x)), where x = scaled / 4.
    total = np.pi / arithmetic_geometric_mean(1, pt.sqrt(1 + scaled / 4))
    pm.Potential("mean_prior", -pt.log(variance * (1 + scaled * variance)) / 2 - pt.log(total))
    alpha, beta = 1 / (tau**2 * (1 - mean)), 1 / (tau**2 * mean)
    pm.BetaBinomial("arms", n=data["trials"], alpha=alpha, beta=beta, observed=data["successes"])


def log_ratios(count):
    """The centred form, which nutpie samples faster than the non-centred one for trials of this size."""
    mean = pm.Flat("mean")
    pm.Potential("mean_prior", -pt.log(pt.cosh(mean / 2)))
    pm.Deterministic("centre", pt.exp(mean))
    return pm.Normal("log_ratios", mean, pm.Exponential("tau", scale=1), shape=count)


def rate_ratio(data):
    log_odds = log_ratios(13) + pt.log(data["exposure"] / data["control_exposure"])
    pm.Binomial("split", n=data["events"] + data["control_events"], logit_p=log_odds, observed=data["events"])


def odds_ratio(data):
    terms = pt.exp(data["log_weights"] + data["shifts"] * log_ratios(13)[data["trial"]])
    pm.Potential("tables", -pt.log(pt.zeros(13)[data["trial"]].inc(terms)).sum())


def other_tables(successes, trials, control_successes, control_trials):
    """Each table with a trial's margins: its trial, its shift from the table seen, and their relative probability."""
    cells = np.array([successes, trials - successes, control_successes, control_trials - control_successes])
    ranges = [np.arange(-min(a, d), min(b, c) + 1) for a, b, c, d in cells.T]
    trial, shifts = np.repeat(np.arange(len(ranges)), list(map(len, ranges))), np.concatenate(ranges)
    seen = cells[:, trial] + 1
    log_weights = (gammaln(seen) - gammaln(seen + np.outer([1, -1, -1, 1], shifts))).sum(axis=0)
    return {"trial": trial, "shifts": shifts.astype(float), "log_weights": log_weights}


state, prepare = {
    "hierarchical-binomial": (binomial, dict),
    "hierarchical-odds-ratio": (odds_ratio, other_tables),
    "hierarchical-rate-ratio": (rate_ratio, dict),
}[sys.argv[1]]
compiled = None
for seed, line in enumerate(sys.stdin):
    columns = prepare(**{name: np.array(column) for name, column in json.loads(line).items()})
    if compiled is None:
        with pm.Model() as model:
            state({name: pm.Data(name, column) for name, column in columns.items()})
        compiled = nutpie.compile_pymc_model(model)
    start = time.perf_counter()
    fitted = compiled.with_data(**{name: column.astype(model[name].dtype) for name, column in columns.items()})
    trace = nutpie.sample(fitted, draws=1000, chains=4, seed=seed, save_warmup=False, progress_bar=False)
    print(time.perf_counter() - start, float(trace.posterior["centre"].median()), flush=True)
