"""A night's experiments in one `batch`, beside gbstats in a loop. `benchmarks.experiments` runs it."""

import numpy as np

from benchmarks.calibration import arms
from benchmarks.load import duration, encode, seconds_each, table
from benchmarks.strain import peak_megabytes
from benchmarks.timing import over_http
from tests.servers import serve

ROWS, MANY_ROWS, USERS = 5000, 100_000, 2000
METRICS = {
    "Conversions": arms.conversions,
    "Revenue": arms.revenue,
    "CUPED": arms.with_covariate,
    "Clicks per view": arms.clicks_per_view,
}
rng = np.random.default_rng(0)


def night(metric):
    """Each row is an experiment of its own, with its own true lift."""
    rows = [arms.experiments(rng, metric, rng.lognormal(0, 0.05), USERS, USERS, 1) for _ in range(ROWS)]
    data = {name: [row[name].item() for row in rows] for name in rows[0]}
    return {"prior": {"name": "jeffreys"}, "data": data, "thresholds": [0], "on_error": "skip"}


def disagreement(ours, peer, body):
    """The median gap between the two intervals' ends, as a share of the width. gbstats works on a linear scale."""
    interval = ours.client.post("/v1/lift/batch", json=body).json()["posterior"]["interval"]
    mine = np.array([interval["lower"], interval["upper"]], float)
    theirs = np.array([row["ci"] for row in peer.client.post("/lifts", json=body).json()]).T
    return np.nanmedian(abs(mine - theirs) / (mine[1] - mine[0]))


def contest(ours, peer, name, body):
    gap = disagreement(ours, peer, body)  # This warms up both servers too.
    plain = over_http(ours, "lift/batch", [body], 0.3)
    fitted = over_http(ours, "lift/batch", [body | {"prior": {"name": "empirical"}}], 0.3)
    theirs = seconds_each(peer, iter([encode("/lifts", body)]), 0)
    return name, duration(plain), duration(fitted), duration(theirs), f"{theirs / plain:.0f}", f"{gap:.1%}"


def memory(name, body):
    """How far the peak rises, over all the processes of a new server that has answered one row."""
    data = {field: column * (MANY_ROWS // ROWS) for field, column in body["data"].items()}
    with serve(job_processes=1) as server:
        over_http(server, "lift/batch", [body | {"data": {field: column[:1] for field, column in data.items()}}])
        before = sum(peak_megabytes(server))
        seconds = over_http(server, "lift/batch", [body | {"data": data}])
        return name, duration(seconds), f"{sum(peak_megabytes(server)) - before} MB"


def main(ours, peer):
    bodies = {name: night(metric) for name, metric in METRICS.items()}
    table(
        [f"{ROWS:,} lifts", "conjugate-api", "With `empirical`", "gbstats", "Ratio", "Gap between the intervals"],
        (contest(ours, peer, name, body) for name, body in bodies.items()),
    )
    table(
        [f"{MANY_ROWS:,} lifts", "Time", "Memory added"],
        (memory(name, bodies[name]) for name in ("Conversions", "CUPED")),
    )
