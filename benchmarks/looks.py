"""A test with daily looks, beside a vectorised simulation of it. `make bench-experiments` runs this too."""

import time
import tracemalloc
from statistics import median

import numpy as np
from scipy import special

import conjugate_api
from benchmarks.load import duration, table

LOOKS, DAILY, STUDIES, BAR = 28, 1000, 100_000, 0.95
TRUTH = {"A": 0.05, "B": 0.055}


def plan(**rule):
    return conjugate_api.compare_plan(
        "beta-binomial",
        prior={"name": "uniform"},
        groups={"A": {}, "B": {}},
        control="A",
        rule={"direction": "above", "threshold": 0, **rule},
        sizes=[LOOKS * DAILY],
        looks=LOOKS,
        true_values=[TRUTH],
    )["curve"][0]


def simulated_power(seed=0):
    """One power only, where a plan gives false success too. Each posterior is taken to be normal, which is quickest."""
    rng, trials = np.random.default_rng(seed), DAILY * np.arange(1, LOOKS + 1) + 2
    a, b = ((rng.binomial(DAILY, rate, (STUDIES, LOOKS)).cumsum(axis=1) + 1) / trials for rate in TRUTH.values())
    z = (b - a) / np.sqrt((a * (1 - a) + b * (1 - b)) / (trials + 1))
    return (z >= special.ndtri(BAR)).any(axis=1).mean()


def measure(work):
    """The result, the median processor time, and the peak memory in MB."""
    times = []
    for _ in range(5):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    tracemalloc.start()
    result = work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return result, median(times), peak / 1e6


def main():
    measured = {
        f"Simulation of {STUDIES:,} studies: power": measure(simulated_power),
        "Plan: power, with false success": measure(lambda: plan(probability=BAR)["power"][0]),
        "Plan: the bar for 5% false success": measure(lambda: plan(false_success=0.05)["rule_probability"]),
    }
    one_plan = list(measured.values())[1][1]
    table(
        [f"{LOOKS} looks at {DAILY:,} visitors an arm each", "Result", "Time", "In plans", "Peak MB"],
        (
            (name, f"{result:.4f}", duration(seconds), f"{seconds / one_plan:.1f}", f"{megabytes:.0f}")
            for name, (result, seconds, megabytes) in measured.items()
        ),
    )


if __name__ == "__main__":
    main()
