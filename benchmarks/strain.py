"""The service under strain: `python -m benchmarks.strain [latency|soak|flood|limits]`."""

import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.cases import BETA, GAMMA, MIXTURE, RULE, SITES, arms, csv_file, regression, xlsx_file
from benchmarks.headline import batch, counts, rng, update
from benchmarks.load import connect, duration, encode, megabytes, receive, seconds_each, table
from benchmarks.timing import request_to
from conjugate_api.families import FAMILIES
from tests.calls import ROUTES, mixture
from tests.servers import serve


def peak_megabytes(server):
    """The server's and its workers' greatest resident memory so far, on Linux."""
    peaks = [
        Path(f"/proc/{each.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        for each in (server.process, *server.children())
    ]
    return int(peaks[0]) // 1024, sum(map(int, peaks[1:])) // 1024


def latency():
    """Small updates, while batches and plots arrive back to back."""
    with serve() as server, ThreadPoolExecutor() as threads:
        heavy = [
            itertools.repeat(encode(f"/v1/{BETA}/{path}", body))
            for path, body in (("batch", batch()), ("plot", update()))
        ]
        list(threads.map(lambda requests: seconds_each(server, requests, 1, 2), heavy))
        alone = seconds_each(server, heavy[0], 1)
        loads, waits = [threads.submit(seconds_each, server, requests, 8) for requests in heavy], []
        with connect(server) as connection:
            while not loads[0].done():
                request, started = encode(f"/v1/{BETA}/update", update()), time.perf_counter()
                connection.sendall(request)
                receive(connection)
                waits.append(time.perf_counter() - started)
                if len(waits) % 100 == 0:
                    server.client.get("/healthz").raise_for_status()
                time.sleep(0.001)
        assert all(load.result() for load in loads)
        middle, slow = map(duration, np.quantile(waits, [0.5, 0.99]))
        print(f"One batch alone: {duration(alone)}. {len(waits):,} updates: median {middle}, 99th percentile {slow}.")


def soak(rounds=6, seconds=15):
    """Every example of every route, over and over."""
    bodies = [
        request_to(f"{name}/{path}", body)
        for (name, path), operation in ROUTES.items()
        for body in operation.examples(FAMILIES[name]).values()
    ]
    small = [encode(f"/v1/{BETA}/update", update()) for _ in range(2000)]
    requests = itertools.cycle([*bodies, *small, encode(f"/v1/{BETA}/batch", batch())])
    with serve() as server:
        rows = (
            (
                turn * seconds,
                f"{seconds / seconds_each(server, requests, seconds, 2):,.0f}",
                *(f"{size:.0f}" for size in megabytes(server)),
            )
            for turn in range(1, rounds + 1)
        )
        table(["Seconds", "Requests", "Server (MB)", "Job processes (MB)"], rows)


def flood(uploads=40):
    """Many bodies of nearly 64 MiB at once."""
    body = b'{"prior": {"alpha": 1, "beta": 1}}'.ljust(60 * 2**20)
    with serve() as server, ThreadPoolExecutor(uploads) as threads:
        statuses = list(
            threads.map(lambda _: server.client.post(f"/v1/{BETA}/update", content=body).status_code, range(uploads))
        )
        print(
            {status: statuses.count(status) for status in set(statuses)},
            "Peak MB of server and workers:",
            peak_megabytes(server),
        )


def parts(count):
    return mixture(*((1, {"alpha": a, "beta": b}) for a, b in 10 ** rng.uniform(-1, 4, (count, 2))))


def costly():
    """Requests at the limits, chosen to be slow."""
    points = rng.uniform(0.001, 0.999, 1000).tolist()
    asked = {"thresholds": points, "quantiles": points}
    alternatives = {"prior": parts(50), "alternative_priors": {str(index): parts(50) for index in range(20)}}
    yield (
        "update: 21 mixtures of 50, 1,000 quantiles, hdi",
        f"{BETA}/update",
        alternatives | asked | {"include": ["hdi"]},
    )
    yield (
        "update: 1,000,000 trials from 10 components",
        f"{BETA}/update",
        {"prior": parts(10), "predict": asked | {"trials": 1e6}, "include": ["hdi"]},
    )
    yield (
        "update: 2,000,000 lifetimes",
        "gamma-exponential/update",
        {"prior": GAMMA, "data": {"values": rng.exponential(size=2 * 10**6).tolist()}},
    )
    yield "update: 200 terms, 29,000 rows", "linear-regression/update", regression(200, 29_000)
    wide = {"variables": [f"v{index}" for index in range(200)], "df": 300, "scale": np.eye(200).tolist()}
    yield (
        "update: draws of 200 variances",
        "multivariate-normal-known-mean/update",
        {"prior": wide, "draws": {"n": 10_000, "seed": 1}},
    )
    shares = {"alpha": {str(index): 10 ** rng.uniform(-3, 5) for index in range(1000)}}
    yield (
        "update: 1,000 categories, 20 alternatives",
        "dirichlet-multinomial/update",
        {"prior": shares, "alternative_priors": {str(index): shares for index in range(20)}},
    )
    yield (
        "plot: 4,000 px square, 21 mixtures of 50",
        f"{BETA}/plot",
        alternatives | {"thresholds": points, "figure": {"width": 4000, "height": 4000}},
    )
    vague = {
        "prior": {"alpha": 0.001, "beta": 0.001},
        "groups": {str(index): {} for index in range(100)},
        "control": "0",
    }
    yield (
        "compare: 100 vague groups, 280 thresholds",
        f"{BETA}/compare",
        vague | {"difference_thresholds": points[:280]},
    )
    yield (
        "compare: 100 mixtures of 10, with a control",
        f"{BETA}/compare",
        arms(100) | {"prior": parts(10), "control": "0", "difference_thresholds": points[:10]},
    )
    yield (
        "plan: a search to 1,000,000",
        f"{BETA}/plan",
        {"prior": {"name": "uniform"}, "rule": RULE, "target": 0.5, "max_size": 1e6},
    )
    yield "batch: 1,000,000 rows", f"{BETA}/batch", update() | {"data": counts(10**6)}
    yield (
        "batch: 2,000,000 rows, 2 thresholds, empirical",
        f"{BETA}/batch",
        {"prior": {"name": "empirical"}, "data": counts(2 * 10**6), "thresholds": [0.1, 0.2]},
    )
    yield (
        "batch: 1,000 rows with one event, empirical",
        f"{BETA}/batch",
        {"prior": {"name": "empirical"}, "data": {"successes": [1] + [0] * 999, "trials": list(range(5, 1005))}},
    )
    yield (
        "batch: 60 predicted quantiles, a mixture of 50",
        f"{BETA}/batch",
        {"prior": parts(50), "data": counts(2), "predict": {"trials": 1e6, "quantiles": points[:60]}},
    )
    yield "batch: 666,000 rows, a mixture of 3", f"{BETA}/batch", {"prior": MIXTURE, "data": counts(666_000)}
    yield (
        "table: 2,000,000 rows and groups",
        "gamma-poisson/table?format=csv",
        SITES | {"file": csv_file(2 * 10**6, 2 * 10**6)},
    )
    yield "table: 500,000 xlsx rows", "gamma-poisson/table", SITES | {"file": xlsx_file(500_000)}


def limits(*wanted):
    def measure(name, route, body):
        with serve(job_processes=1) as server:
            return name, duration(seconds_each(server, iter([request_to(route, body)]), 0)), *peak_megabytes(server)

    table(
        ["Request", "Time", "Server peak (MB)", "Job peak (MB)"],
        (measure(*case) for case in costly() if case[0].startswith(wanted or "")),
    )


if __name__ == "__main__":
    for name in sys.argv[1:2] or ["latency", "soak", "flood", "limits"]:
        {"latency": latency, "soak": soak, "flood": flood, "limits": limits}[name](*sys.argv[2:])
