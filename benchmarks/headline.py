"""The service beside its peers: `make bench`. No two requests in a run are the same."""

import sys
import time
from itertools import islice
from statistics import median

import numpy as np

from benchmarks.load import duration, encode, megabytes, seconds_each, table
from tests.servers import free_port, running, serve

ROUNDS, SECONDS = 5, 0.8
rng = np.random.default_rng(0)


def counts(rows=None):
    trials = np.round(10 ** rng.uniform(1, 5, rows)).astype(int)
    return {
        "successes": np.array(rng.binomial(trials, rng.uniform(0.01, 0.3, rows))).tolist(),
        "trials": trials.tolist(),
    }


def prior():
    return {"alpha": rng.uniform(1.5, 5), "beta": rng.uniform(5, 30)}


def update():
    return {"prior": prior(), "data": counts(), "thresholds": [rng.uniform(0.01, 0.3)]}


def batch():
    return update() | {"data": counts(100_000)}


def compare():
    trials, rate = int(10 ** rng.uniform(2.5, 5)), rng.uniform(0.02, 0.3)
    groups = {
        name: {"data": {"successes": int(rng.binomial(trials, rate * rng.uniform(0.95, 1.05))), "trials": trials}}
        for name in "ABC"
    }
    return {"prior": prior(), "groups": groups}


# Name, our operation, the peer's route, a request, requests in flight, and the most that one round sends.
CONTESTS = [
    ("Update", "update", "update", update, 8, 10_000),
    ("Update, beside an empty endpoint", "update", "empty", update, 8, 20_000),
    ("Batch of 100,000 rows", "batch", "batch", batch, 1, 10),
    ("Compare three arms", "compare", "compare", compare, 4, 4000),
    ("Compare with a control", "compare", "compare", lambda: compare() | {"control": "A"}, 1, 1000),
    ("Plot, 800 by 500 PNG", "plot", "plot", update, 1, 200),
]


def contest(ours, peer, name, operation, route, request, connections, most):
    """`ours` holds a server for each HTTP parser."""
    bodies = [request() for _ in range(most * (ROUNDS + 1))]
    paths = [*((server, f"/v1/beta-binomial/{operation}") for server in ours), (peer, f"/{route}")]
    sides = [(server, iter([encode(path, body) for body in bodies])) for server, path in paths]
    _warm_up, *rounds = (
        [seconds_each(server, islice(requests, most), SECONDS, connections) for server, requests in sides]
        for _ in range(ROUNDS + 1)
    )
    *mine, theirs = map(median, zip(*rounds, strict=True))
    times = (f"{duration(each)} ({1 / each:,.0f}/s)" for each in (*mine, theirs))
    return name, *times, *(f"{theirs / each:.2f}" for each in mine)


def peer_server():
    port, options = free_port(), ["--http", "httptools", "--no-access-log"]
    return running([sys.executable, "-m", "uvicorn", "benchmarks.peers:app", "--port", str(port), *options], port)


def main(wanted=""):
    started = time.perf_counter()
    with serve(job_processes=1) as ours:
        print(f"Start-up: {time.perf_counter() - started:.1f} s. Idle: {megabytes(ours)[0]:.0f} MB resident.")
        with serve(job_processes=1, http_parser="httptools") as behind_proxy, peer_server() as peer:
            table(
                ["Request", "h11 (default)", "httptools", "Peer", "Ratio with h11", "Ratio with httptools"],
                (contest([ours, behind_proxy], peer, *each) for each in CONTESTS if wanted in each[0]),
            )
        print("\nIdle afterwards: {:.0f} MB, and {:.0f} MB in its job process.".format(*megabytes(ours)))


if __name__ == "__main__":
    main(*sys.argv[1:])
