"""A/B tests beside gbstats, designs in units of one comparison, and daily looks: `make bench-experiments`."""

import sys

import numpy as np

from benchmarks import lifts, looks
from benchmarks.headline import contest, prior, rng
from benchmarks.load import duration, table
from benchmarks.timing import over_http, varied
from tests.calls import mixture
from tests.servers import free_port, running, serve

RULE = {"direction": "above", "threshold": 0, "probability": 0.975}
UNIFORM = {"prior": {"name": "uniform"}, "groups": {"A": {}, "B": {}}, "control": "A", "rule": RULE}


def two_arms():
    """Arms of 1,000 to 50,000 trials."""
    trials, rate = int(1000 * 50 ** rng.random()), rng.uniform(0.02, 0.3)
    groups = {
        name: {"data": {"successes": int(rng.binomial(trials, rate * rng.uniform(0.95, 1.05))), "trials": trials}}
        for name in "AB"
    }
    return {"prior": prior(), "groups": groups, "control": "A"}


def arms_of(prior, data):
    size = int(10 ** rng.uniform(2.5, 5))
    return {"prior": prior, "groups": {name: {"data": data(size)} for name in "AB"}, "control": "A"}


def means():
    return arms_of({"name": "reference"}, lambda n: {"n": n, "mean": rng.normal(20, 15 / n**0.5), "sd": 15})


def revenue():
    def data(visitors):
        orders = int(rng.binomial(visitors, 0.08))
        return {"known_shape": 2, "visitors": visitors, "orders": orders, "revenue": rng.gamma(2 * orders, 25)}

    return arms_of({"conversion": {"name": "uniform"}, "spend": {"shape": 3, "rate": 60}}, data)


def small_trial():
    """A control with a robust prior of five parts."""
    shapes = [*np.array([[34, 103], [19, 42], [12, 56], [2.3, 5.5]]) * rng.uniform(0.9, 1.1), (1, 1)]
    robust = mixture(*zip((0.37, 0.15, 0.15, 0.13, 0.2), ({"alpha": a, "beta": b} for a, b in shapes), strict=True))
    return UNIFORM | {
        "groups": {"A": {"prior": robust}, "B": {"prior": {"alpha": 0.5, "beta": 1}}},
        "rule": RULE | {"probability": 0.95},
        "sizes": [24],
        "control_ratio": 0.25,
        "true_values": [{"A": 0.25, "B": 0.25}, {"A": 0.5, "B": 0.5}, {"A": 0.25, "B": 0.6}],
    }


def lift():
    return UNIFORM | {"true_values": [{"A": 0.05, "B": 0.055 + rng.uniform(-1e-5, 1e-5)}]}


CASES = {
    "Two arms with a control": ("beta-binomial/compare", two_arms),
    "Two normal means with a control": ("normal/compare", means),
    "Two revenues with a control": ("revenue/compare", revenue),
    "A design of 24 against 6": ("beta-binomial/compare/plan", small_trial),
    "The size for 5% against 5.5%": ("beta-binomial/compare/plan", lambda: lift() | {"target": 0.8, "max_size": 1e6}),
    "A design of 10,000,000 an arm": ("beta-binomial/compare/plan", lambda: lift() | {"sizes": [1e7]}),
}


def main(gbstats_python):
    port = free_port()
    command = [gbstats_python, "-m", "uvicorn", "benchmarks.gbstats_peer:app", "--port", str(port), "--no-access-log"]
    with serve(job_processes=1, http_parser="httptools") as ours, running(command, port) as peer:
        table(
            ["Two arms with a control", "conjugate-api", "gbstats", "Ratio"],
            (contest([ours], peer, f"{n} in flight", "compare", "compare", two_arms, n, 2000) for n in (1, 8)),
        )
        lifts.main(ours, peer)
        times = {name: over_http(ours, route, varied(make), 0.5) for name, (route, make) in CASES.items()}
        unit = next(iter(times.values()))
        table(
            ["Request", "Time", "Two-arm comparisons"],
            ((name, duration(seconds), f"{seconds / unit:,.1f}") for name, seconds in times.items()),
        )
    looks.main()


if __name__ == "__main__":
    main(*sys.argv[1:])
